"""Names and their reaching definitions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.model import Cell, Class, Function, Module, Value
from migrate_responses.syntax.nodes import assigned_value, is_literal

Bindings = dict[str, Cell]


class Frame:
    """The bindings made along one path through a block."""

    def __init__(self, outer: "Frame | None", is_loop: bool = False) -> None:
        self.outer = outer
        self.bindings: Bindings = {}
        self.is_loop = is_loop  # its bindings join the loop's entry with its repeats
        self.ended = False  # by return, raise, break or continue
        self.repeats: list[Bindings] = []
        self.breaks: list[Bindings] = []


class Scope:
    def __init__(
        self, flow: Flow, owner: Module | Class | Function, outer: "Scope | None", shared: set[str]
    ) -> None:
        self.flow = flow
        self.owner = owner
        self.outer = outer
        self.module: Scope = outer.module if outer else self
        self.shared = shared  # names that other scopes rebind, so that any binding may reach
        self.frame = Frame(None)
        self.overlays: list[Bindings] = list(outer.overlays) if outer else []  # of comprehensions
        self.declared: dict[str, Scope] = {}  # by `global` and `nonlocal`
        self.log: list[tuple[str, Cell]] = []
        self.bound: set[str] = set() if isinstance(owner, Function) else owner.bound
        self._variables: Bindings = {}
        self._unresolved: list[tuple[str, Cell, bool]] | None = []

    def bind(self, name: str, cell: Cell) -> None:
        if name in self.declared:
            home = self.declared[name]
            while name in home.declared or (home.outer and name not in home.bound):
                home = home.declared.get(name) or home.outer or home
            self.flow.link(cell, home.variable(name))
            return
        self.bound.add(name)
        self.frame.bindings[name] = cell
        self.log.append((name, cell))
        self.flow.link(cell, self.variable(name))

    def read(self, name: str) -> Cell:
        for overlay in reversed(self.overlays):
            if name in overlay:
                return overlay[name]
        if name in self.declared:
            return self.declared[name].anywhere(name)
        if self._unresolved is None or name in self.shared:
            return self.anywhere(name)
        return self.reaching(self.frame, name)

    def narrow(self, name: str, accepts: Callable[[Value], bool]) -> None:
        """On this path the name holds only some of its values."""
        if any(name in overlay for overlay in self.overlays):
            return
        narrowed = Cell(None, "merge")
        narrowed.accepts = accepts
        self.frame.bindings[name] = self.flow.link(self.read(name), narrowed)

    def widen(self, name: str) -> Cell:
        """From here on, the name may also hold what is put into the cell that this gives."""
        wider = Cell(None, "merge")
        self.flow.link(self.read(name), wider)
        self.bind(name, wider)
        return wider

    def constants(self) -> list[str]:
        """The names that have been assigned a literal."""
        bound = ((name, cell.node) for name, cell in self.log if cell.node)
        values = ((name, assigned_value(self.flow.tree, node)) for name, node in bound)
        return list(dict.fromkeys(name for name, value in values if value and is_literal(value)))

    def variable(self, name: str) -> Cell:
        """The cell of all the name's bindings in this scope."""
        if not isinstance(self.owner, Function):
            return self.flow.slot(self.owner, name)
        return self._variables.setdefault(name, Cell(None, "heap"))

    def anywhere(self, name: str) -> Cell:
        """What the name may hold at any time, as a nested function sees it."""
        cell = Cell(None, "merge")
        self._resolve(name, cell, True)
        return cell

    def reaching(self, frame: Frame, name: str) -> Cell:
        while name not in frame.bindings:
            if frame.outer is None or frame.is_loop:
                cell = frame.bindings[name] = Cell(None, "merge")
                if frame.outer:
                    self.flow.link(self.reaching(frame.outer, name), cell)
                else:
                    self._resolve(name, cell, False)
                break
            frame = frame.outer
        return frame.bindings[name]

    @contextmanager
    def branch(self, is_loop: bool = False) -> Iterator[Frame]:
        outer = self.frame
        self.frame = Frame(outer, is_loop)
        yield self.frame
        self.frame = outer

    def merge(self, paths: list[Bindings]) -> None:
        """Go on from the end of any of these paths; with none, this path ends too."""
        self.frame.ended |= not paths
        merged = {}
        for name in dict.fromkeys(name for path in paths for name in path):
            cells = {path.get(name) or self.reaching(self.frame, name): None for path in paths}
            merged[name] = self.joined(list(cells))
        self.frame.bindings.update(merged)

    def joined(self, cells: list[Cell]) -> Cell:
        if len(cells) == 1:
            return cells[0]
        joined = Cell(None, "merge")
        for cell in cells:
            self.flow.link(cell, joined)
        return joined

    def leave_loop(self, repeat: bool) -> None:
        bindings: Bindings = {}
        frame: Frame | None = self.frame
        while frame and not frame.is_loop:
            bindings, frame = frame.bindings | bindings, frame.outer
        if frame and not self.frame.ended:
            (frame.repeats if repeat else frame.breaks).append(bindings)
        self.frame.ended = True

    def finish(self) -> None:
        unresolved, self._unresolved = self._unresolved or [], None
        for name, cell, own in unresolved:
            self._resolve(name, cell, own)

    def _resolve(self, name: str, cell: Cell, own: bool) -> None:
        """Link a name that no binding reaches; which scope has it is known only at the end."""
        if self._unresolved is not None:
            self._unresolved.append((name, cell, own))
        elif name in self.declared:
            self.declared[name]._resolve(name, cell, True)
        elif name in self.bound and (own or isinstance(self.owner, Function)):
            if own:
                self.flow.link(self.variable(name), cell)
        elif self.outer is not None:
            self.enclosing._resolve(name, cell, True)
        elif name not in self.bound:
            self.flow.link(self.variable(name), cell)

    @property
    def enclosing(self) -> "Scope":
        outer = self.outer or self
        return outer.enclosing if isinstance(outer.owner, Class) else outer
