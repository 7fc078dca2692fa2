"""The graph's parts: cells hold values, edges copy them, and uses act on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import libcst as cst

from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Part
from migrate_responses.syntax.tree import Node

T = TypeVar("T")
Key = str | int | None  # None: not known
Hook = Callable[[], object]
Role = Literal["value", "read", "bind", "merge", "heap"]
UseKind = Literal[
    # Uses that the graph follows.
    "attribute", "set-attribute", "item", "set-item", "delete", "slice", "iterate", "enter",
    "call", "copy", "internal",
    # Uses that look at the value and end there.
    "test", "compare", "contains", "length", "isinstance", "has", "keys", "reorder",
    # Uses that take the whole value, with all that it holds, out of sight.
    "argument", "format", "stored", "returned", "exported", "unmodelled",
]  # fmt: skip
ESCAPES: frozenset[UseKind] = frozenset(
    {"argument", "format", "stored", "returned", "exported", "unmodelled"}
)
GAP = "\0"  # in a string, a stretch that cannot be known
NO_VALUE = "<no value>"  # the root of a placeholder, where nothing is seen to arrive
Reason = Literal["uncalled", "exported", "unseen"]

# Most lists of a graph stay empty, so they all start as this one. Extend them with `grown`.
_EMPTY: Any = ()


def grown(items: list[T], item: T) -> list[T]:
    """The list with one more item: the same list, unless it was empty."""
    if not items:
        return [item]
    items.append(item)
    return items


class Cell:
    """An expression, a binding of a name, or a slot of an object."""

    __slots__ = (
        "accepts", "annotation", "feeds", "load", "maker", "node", "on_hold", "on_want", "owner",
        "role", "sources", "targets", "uses", "values", "wanted",
    )  # fmt: skip

    def __init__(self, node: Node | None = None, role: Role = "value") -> None:
        self.node = node
        self.role = role
        self.values: dict[Value, None] = {}
        self.sources: list[Cell] = _EMPTY
        self.targets: list[Cell] = _EMPTY
        self.uses: list[Use] = _EMPTY  # those that act on this cell's values
        self.feeds: list[Use] = _EMPTY  # those that pass this cell's values on, such as calls
        self.wanted = False
        self.maker: Use | None = None
        self.owner: Value | None = None  # the holder of a slot, or the partial of an argument
        self.annotation: Node | None = None
        self.accepts: Callable[[Value], bool] | None = None
        self.load: Hook | None = None  # parses the code that fills the cell
        self.on_want: list[Hook] = _EMPTY
        self.on_hold: Hook | None = None  # runs when a tracked value first arrives

    def once_wanted(self, hook: Hook) -> None:
        """For a new cell. Any other may be wanted already, and takes `Solver.when_wanted`."""
        self.on_want = grown(self.on_want, hook)


class Argument(NamedTuple):
    cell: Cell
    node: Node | None = None
    name: str | None = None
    star: str = ""


class Call(NamedTuple):
    node: Node
    arguments: tuple[Argument, ...]
    result: Cell

    @property
    def positional(self) -> list[Argument]:
        return [a for a in self.arguments if a.name is None and a.star != "**"]

    def keyword(self, name: str, position: int | None = None) -> Argument | None:
        named = next((a for a in self.arguments if a.name == name), None)
        if named is None and position is not None and position < len(self.positional):
            return self.positional[position]
        return named


@dataclass(eq=False, slots=True)
class Use:
    """Something done to the values of a cell."""

    kind: UseKind
    node: Node
    cell: Cell
    action: Callable[["Value"], object] | None = None  # None: what Python does for this kind
    result: Cell | None = None
    key: Key = None  # the attribute, item or keyword
    call: Call | None = None
    given: Cell | None = None  # what is stored; for an argument, what is called
    nested: bool = False  # the value goes there inside a container
    key_cell: Cell | None = None  # of a subscript or of `get`
    seen: "set[Value] | Value | None" = None  # what it has acted on, which is seldom more than one

    @property
    def key_node(self) -> Node | None:
        return self.key_cell.node if self.key_cell else None

    @property
    def calls(self) -> list[Call]:
        """The calls that what this reads, such as a method, takes part in."""
        return [use.call for use in self.result.uses if use.call] if self.result else []


class Value:
    def __init__(self, node: Node | None) -> None:
        self.node = node
        self.tracked = False
        self.cells: list[Cell] = _EMPTY
        self.on_track: list[Hook] = _EMPTY


class Constant(Value):
    @cached_property
    def value(self) -> object:
        return nodes.literal(self.node) if self.node else None


class Computed(Value):
    """A string, number or truth value made by an operator or an f-string."""

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, cst.BaseString)


class Text(Computed):
    """A string that a method of another has made."""

    is_text = True


TEXT_METHOD = "str.<method>"  # the path of a method that makes a text from a text


class Outside(Value):
    """A value made by code that the graph does not see."""

    def __init__(
        self,
        node: Node | None,
        path: str | None = None,
        root: str | None = None,
        use: Use | None = None,
        reason: Reason = "unseen",
    ) -> None:
        super().__init__(node)
        self.path = path  # its dotted name, if it is reached from an import by attributes alone
        self.root = root or path  # the last such name on the way; None if it came from nowhere
        self.use = use  # what made it from another value
        self.reason = reason


class AnyModule(Outside):
    """A module imported by a computed name, which may be one of the project's."""


class Modelled(Outside):
    """An object of a library, with what its model knows of calling it or reading from it."""

    def __init__(
        self,
        node: Node,
        root: str,
        use: Use | None = None,
        on_call: Callable[[Call], object] | None = None,
        on_read: Callable[[Use], bool] | None = None,  # False: the result is unseen as well
    ) -> None:
        super().__init__(node, None, root, use)
        self.on_call = on_call
        self.on_read = on_read


@dataclass(eq=False)
class Entry:
    """One place that puts something into a container."""

    key: Key
    value: Cell
    node: Node  # an element, an argument, a subscript that is assigned, a comprehension, a yield
    key_node: Node | None = None
    unseen: bool = False  # it stands for all the contents of something unseen


class Holder(Value):
    """A value with slots."""

    def __init__(self, node: Node | None) -> None:
        super().__init__(node)
        self.slots: dict[Key, Cell] = {}  # under None: what was stored under an unknown key
        self.everything: Cell | None = None


ContainerKind = Literal["list", "tuple", "iterator", "dict", "namespace", "future"]


class Container(Holder):
    def __init__(self, node: Node | None, shape: ContainerKind) -> None:
        super().__init__(node)
        self.shape = shape
        self.keys = Cell(node)
        self.contents = Cell(node)  # wanted when all that is put into the container must be known
        self.entries: list[Entry] = []
        self.includes: dict[Container, frozenset[str]] = {}  # copied from these, less these keys
        self.included_by: list[Container] = []
        self.fields: tuple[str, ...] = ()  # a named tuple's, by position

    @property
    def keyed(self) -> bool:
        return self.shape in ("dict", "namespace")


class Module(Holder):
    def __init__(self, path: str) -> None:
        super().__init__(None)
        self.path = path  # a file, or the folder of a namespace package
        self.bound: set[str] = set()
        self.imports: dict[str, str] = {}  # local name to dotted name
        self.exports: dict[str, Node] = {}  # what others who install the project may use
        self.stars: list[Module | str] = []
        self.starred_by: list[Module] = []
        self.overrides: dict[str, list[tuple[Module, Cell]]] = {}  # by a later `import *`


class Class(Holder):
    node: cst.ClassDef

    def __init__(self, node: cst.ClassDef, part: Part) -> None:
        super().__init__(node)
        self.part = part
        self.bases: list[Cell] = []
        self.decorators: list[Cell] = []
        self.bound: set[str] = set()
        self.fields: dict[str, cst.AnnAssign] = {}
        self.instance = Instance(self)
        self.selves = Cell(node)  # what `self` is in its methods
        self.classes = Cell(node)  # what `cls` is
        self.public = Cell(node)  # its public members, in a project that others can install
        self.lineage: Lineage | None = None
        self.children: list[Class] | None = None
        self.initialiser: Function | None = None  # of a record


class Lineage(NamedTuple):
    order: list[Class]  # the project's classes in which a member is looked up
    outside: frozenset[str]  # the other bases and the decorators


class Instance(Holder):
    """All the instances of one class."""

    def __init__(self, of: Class) -> None:
        super().__init__(of.node)
        self.of = of


@dataclass(eq=False)
class Parameter:
    name: str
    cell: Cell
    positional: bool = True
    default: Cell | None = None
    hint: Cell | None = None  # what its annotation names
    injected: bool = False  # a framework supplies it from code in the project


Binding = Literal["plain", "static", "class", "property", "setter"]


class Function(Value):
    node: Node

    def __init__(self, node: Node, owner: Class | None) -> None:
        super().__init__(node)
        self.owner = owner
        self.binding: Binding = "plain"
        self.parameters: list[Parameter] = []
        self.rest: Container | None = None
        self.options: Container | None = None
        self.returns = Cell(node, "heap")
        self.yields: Container | None = None
        self.receiver: Parameter | None = None
        self.bound: dict[Value, Bound] = {}  # by receiver
        self.calls: list[Call] = []
        self.forwarding = False  # a decorator that leaves arguments and results as they are
        self.opened: set[Reason] = set()


class Bound(Value):
    """A callable with leading arguments: a bound method or a partial."""

    def __init__(self, node: Node | None, callee: Cell, arguments: tuple[Argument, ...]) -> None:
        super().__init__(node)
        self.callee = callee
        self.arguments = arguments
        self.is_partial = isinstance(node, cst.Call)


class Method(Value):
    """A method of a built-in container."""

    def __init__(self, node: Node, container: Container, name: str) -> None:
        super().__init__(node)
        self.container = container
        self.name = name


class Super(Value):
    def __init__(self, node: Node, of: Class) -> None:
        super().__init__(node)
        self.of = of


def call_of(value: Value, function: str) -> Call | None:
    """The call of this outside function that made the value, if it has a positional argument."""
    use = value.use if isinstance(value, Outside) and value.root == function else None
    is_direct = use and any(getattr(callee, "path", None) == function for callee in use.cell.values)
    return use.call if use and is_direct and use.call and use.call.positional else None


def is_none(value: Value) -> bool:
    return isinstance(value, Constant) and value.value is None


def is_falsy(value: Value) -> bool:
    return isinstance(value, Constant) and not value.value
