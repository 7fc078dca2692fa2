"""The graph under construction, and the operations that code is lowered to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.loader import Loader, Parsed
from migrate_responses.flow.core.solver import Solver
from migrate_responses.flow.model import (
    NO_VALUE,
    Argument,
    Call,
    Cell,
    Class,
    Function,
    Holder,
    Key,
    Modelled,
    Module,
    Outside,
    Use,
    UseKind,
    Value,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Part
from migrate_responses.syntax.tree import Node

Model = Callable[["Flow", Call], object]  # what a call of a library function does
_LONGEST_PATH = 8


class Semantics(NamedTuple):
    """What Python does, supplied from above so that the modules that say it can build on this."""

    actions: Mapping[UseKind, Callable[["Flow", Use, Value], object]]
    slots: Mapping[type, Callable[["Flow", Any, Key, Cell], object]]
    lower: Callable[["Flow", Part, Node], None]
    functions: Mapping[str, Model]
    stores: frozenset[str]  # dotted names of global stores that libraries offer
    is_library: Callable[[str], bool]  # whether a file of the project counts as unseen code
    resources: frozenset[str]  # attributes whose reads are followed even if no owner arrives
    packages: frozenset[str]  # surely installed, whatever the project names its own files


class Flow(Solver):
    def __init__(self, parsed: Parsed, semantics: Semantics, budget: Budget) -> None:
        super().__init__(budget, semantics.actions)
        self.semantics = semantics
        self.resolver = parsed.resolver(semantics.packages)
        self.loader = Loader(parsed, self.resolver.words, budget, partial(semantics.lower, self))
        self.tree = self.loader.tree
        self.cells: dict[int, Cell] = {}  # by the id of an expression, a target or a parameter
        self.classes: list[Class] = []
        self.forwarding: set[Node] = set()  # calls and returns that decorated functions bypass
        self.defaults: set[Node] = set()  # expressions that are the default of a setting
        self.functions: dict[int, Function] = {}  # by the id of the node
        self.waiting: dict[Part, Any] = {}  # the scope and the name of each part not yet lowered
        self.receivers: dict[Cell, Class] = {}  # the cells that read `self`, `cls` or `super()`
        self.named: dict[tuple[UseKind, Key], list[tuple[Use, Class | None]]] = defaultdict(list)
        self._watched: dict[tuple[UseKind, Key], set[Class | None]] = defaultdict(set)
        self.wrappers: dict[Node, int] = {}  # functions that lead to a subject, by how many calls
        self.is_in_tests: Callable[[Node], bool] = lambda _: False
        self._made: dict[object, Any] = {}

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        """The result of `make` on the first call with this key."""
        if key not in self._made:
            self._made[key] = None
            self._made[key] = make()
        return self._made[key]

    def module(self, path: str) -> Module:
        found: Module = self.once(("module", path), partial(Module, path))
        return found

    def candidates(self, *key: object) -> Cell:
        """A cell in which guesses meet: whatever is added reaches each use, now or later."""
        cell: Cell = self.once(("candidates", key), Cell)
        self.want(cell)
        return cell

    def holding(self, value: Value, node: Node | None = None) -> Cell:
        return self.add(Cell(node or value.node), value)

    def use(
        self,
        kind: UseKind,
        node: Node,
        cell: Cell,
        *,
        result: Cell | None = None,
        key: Key = None,
        given: Cell | None = None,
        call: Call | None = None,
        nested: bool = False,
        key_cell: Cell | None = None,
        inputs: Iterable[Cell] = (),
    ) -> Use:
        if key_cell and key_cell.node and nodes.is_literal(key_cell.node):
            written = nodes.literal(key_cell.node)
            key = int(written) if isinstance(written, int | float) else str(written)
        use = Use(kind, node, cell, None, result, key, call, given, nested, key_cell)
        if kind == "attribute" and key in self.semantics.resources and result:
            self.when_wanted(result, partial(self.at_last, partial(self._if_no_owner, use)))
        return self.attach(use, inputs)

    def _if_no_owner(self, use: Use) -> None:
        if use.result and not use.result.values:
            self.add(use.cell, Outside(use.cell.node, root=NO_VALUE))

    def read(self, kind: UseKind, node: Node, cell: Cell, key: Key = None) -> Cell:
        """A new cell for an attribute, item, slice or element of the cell's values."""
        result = Cell(node)
        self.use(kind, node, cell, result=result, key=key)
        return result

    def each(
        self, node: Node, cell: Cell, result: Cell | None, action: Callable[[Value], object]
    ) -> None:
        """Run an action, which fills `result`, on each of the cell's values."""
        self.attach(Use("internal", node, cell, action, result))

    def call(
        self, node: Node, callee: Cell, arguments: Iterable[Argument], result: Cell | None = None
    ) -> Cell:
        call = Call(node, tuple(arguments), result or Cell(node))
        inputs = [argument.cell for argument in call.arguments]
        if (callee, call) not in self._made:
            self._made[callee, call] = None
            self.attach(Use("call", node, callee, result=call.result, call=call), inputs)
        return call.result

    def derive(self, use: Use, value: Value, result: Cell | None = None) -> None:
        """Give the use an unseen result. There is one per place, so chains cannot multiply."""
        if isinstance(value, Modelled) and value.on_read and use.kind in ("attribute", "item"):
            if value.on_read(use):
                return
        path, root = None, value.root if isinstance(value, Outside) else ""
        named = isinstance(value, Outside) and value.path and value.path.count(".") < _LONGEST_PATH
        if named and use.kind == "attribute" and use.key:
            path = root = f"{root}.{use.key}"
        made = self.once((use, path, root), partial(Outside, use.node, path, root, use))
        if cell := result or use.result:
            self.add(cell, made)

    def slot(self, holder: Holder, key: Key) -> Cell:
        if key not in holder.slots:
            cell = holder.slots[key] = Cell(holder.node, "heap")
            cell.owner = holder
            if key is not None:
                self.link(self.slot(holder, None), cell)
            if holder.everything:
                self.link(cell, holder.everything)
            self.semantics.slots[type(holder)](self, holder, key, cell)
        return holder.slots[key]

    def everything(self, holder: Holder) -> Cell:
        if holder.everything is None:
            self.slot(holder, None)
            holder.everything = Cell(holder.node, "heap")
            for cell in list(holder.slots.values()):
                self.link(cell, holder.everything)
        return holder.everything

    def index(self, use: Use, receiver: Class | None = None) -> None:
        """File an attribute use under its name; `receiver` is the class if it is on `self`."""
        self.named[use.kind, use.key].append((use, receiver))
        if receiver in self._watched.get((use.kind, use.key), ()):
            self.want(use.cell)

    def watch(self, kind: UseKind, name: Key, classes: Iterable[Class] = ()) -> None:
        """Resolve every use of this attribute, but for those on `self` in other classes."""
        for key in (name, None):
            watched = self._watched[kind, key]
            if new := {None, *classes} - watched:
                watched |= new
                for use, receiver in self.named[kind, key]:
                    if receiver in new:
                        self.want(use.cell)

    def lose(self, cell: Cell, kind: UseKind, unread: list[str]) -> None:
        """Files that may read or write this slot cannot be parsed."""
        if unread and cell.node and kind == "attribute":
            self.use("unmodelled", cell.node, cell, key=unread[0])
        elif unread:
            self.add(cell, Outside(cell.node))
