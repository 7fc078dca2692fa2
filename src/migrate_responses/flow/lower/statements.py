"""Lower assignments and control flow."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import libcst as cst

from migrate_responses.files.documents import CELL_END
from migrate_responses.flow.lower import containers, hierarchy, narrowing
from migrate_responses.flow.lower.expressions import Expressions
from migrate_responses.flow.lower.scopes import Bindings, Frame
from migrate_responses.flow.model import (
    Cell,
    Class,
    Computed,
    Container,
    Function,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_SWALLOWS = re.compile(r"suppress|[rR]aises|move_on")


class Statements(Expressions):
    @abstractmethod
    def define(self, node: Node) -> bool:
        """Lower the statement if it is a definition or an import."""

    def block(self, body: Iterable[Node]) -> None:
        for node in body:
            lower = _LOWER.get(type(node))
            may_define = lower is None or type(node) is cst.Expr
            if not (may_define and self.define(node)) and lower:
                lower(self, node)

    def _line(self, node: cst.SimpleStatementLine) -> None:
        self.block(node.body)

    def _expression(self, node: cst.Expr) -> None:
        cell, spot = self.value(node.value), self.flow.tree.spot(node)
        if spot.source.document.is_notebook and not spot.source.indent_at(spot.start):
            end = spot.source.text.find(CELL_END, spot.end)
            if not spot.source.blanked[spot.end : end].strip():  # the notebook displays it
                self.flow.use("format", node.value, cell)

    def _assign(self, node: cst.Assign) -> None:
        cell = self.value(node.value)
        for target in node.targets:
            self.assign(target.target, cell)

    def _declare(self, node: cst.AnnAssign) -> None:
        owner, target = self.scope.owner, node.target
        if isinstance(owner, Class) and isinstance(target, cst.Name):
            owner.fields[target.value] = node
            for call in self.flow.tree.within(node.annotation, cst.Call):
                if (nodes.dotted(call.func) or "").endswith(("Field", "conint")):
                    self.flow.link(self.value(call), self.flow.slot(owner, target.value))
        if node.value:
            self.assign(target, self.value(node.value), node.annotation)
        elif isinstance(target, cst.Name) and not isinstance(owner, Class):
            self.scope.variable(target.value).annotation = node.annotation

    def _update(self, node: cst.AugAssign) -> None:
        flow, result = self.flow, Cell(node)
        old, more, plain = self.value(node.target), self.value(node.value), Computed(node)

        def grow(value: Value) -> None:
            if isinstance(value, Container):
                containers.copy_into(flow, value, more, node)
            else:
                flow.once(
                    id(node),
                    partial(
                        self.combine,
                        node,
                        [more],
                        result,
                        isinstance(node.operator, cst.AddAssign | cst.BitOrAssign),
                    ),
                )
            flow.add(result, value if isinstance(value, Container) else plain)
            if isinstance(value, Instance):
                flow.add(result, value)

        self.own_addition(node, old, more)
        flow.attach(Use("copy", node, old, grow, result), [more])
        self.assign(node.target, result)

    def _return(self, node: cst.Return) -> None:
        if node.value and node in self.flow.forwarding:
            self.value(node.value)
        elif node.value and isinstance(self.scope.owner, Function):
            self.flow.link(self.value(node.value), self.scope.owner.returns)
        self.scope.frame.ended = True

    def _raise(self, node: cst.Raise) -> None:
        if node.exc:
            self.value(node.exc)
        self.scope.frame.ended = True

    def _assert(self, node: cst.Assert) -> None:
        self.sink("test", node.test)
        self.sink("format", node.msg)
        narrowing.assume(self.flow, self.scope, node.test, True)

    def _delete(self, node: cst.Del) -> None:
        for target in getattr(node.target, "elements", [node]):
            inner = node.target if target is node else target.value
            if isinstance(inner, cst.Subscript):
                index = nodes.index_of(inner)
                key = self.value(index) if index else None
                self.flow.use("delete", inner, self.value(inner.value), key_cell=key)
            elif isinstance(inner, cst.Name):
                self.assign(inner, Cell(inner))

    def _share(self, node: cst.Global | cst.Nonlocal) -> None:
        home = self.scope.module if isinstance(node, cst.Global) else self.scope.enclosing
        if home is not self.scope:
            self.scope.declared.update((item.name.value, home) for item in node.names)

    def _if(self, node: cst.If) -> None:
        self.sink("test", node.test)
        with self.scope.branch() as taken:
            narrowing.assume(self.flow, self.scope, node.test, True)
            self.block(node.body.body)
        with self.scope.branch() as other:
            narrowing.assume(self.flow, self.scope, node.test, False)
            if node.orelse:
                self.block(
                    [node.orelse] if isinstance(node.orelse, cst.If) else node.orelse.body.body
                )
        self.scope.merge(_live(taken, other))

    def _loop(self, node: cst.For | cst.While) -> None:
        scope = self.scope
        if isinstance(node, cst.For):
            elements = self.flow.read("iterate", node, self.value(node.iter))
        with scope.branch(is_loop=True) as head, scope.branch():
            if isinstance(node, cst.For):
                self.assign(node.target, elements)
            else:
                self.sink("test", node.test)
                head.repeats.append(dict(scope.frame.bindings))
                narrowing.assume(self.flow, self.scope, node.test, True)
            self.block(node.body.body)
            scope.leave_loop(repeat=True)
        for path in head.repeats:
            for name, cell in path.items():
                self.flow.link(cell, scope.reaching(head, name))
        with scope.branch() as ending:
            ending.bindings.update(head.bindings)
            ending.ended = isinstance(node, cst.While) and nodes.dotted(node.test) == "True"
            self.block(node.orelse.body.body if node.orelse else ())
        scope.merge([*_live(ending), *(head.bindings | path for path in head.breaks)])

    def _jump(self, node: cst.Break | cst.Continue) -> None:
        self.scope.leave_loop(repeat=isinstance(node, cst.Continue))

    def _try(self, node: cst.Try | cst.TryStar) -> None:
        scope, start = self.scope, len(self.scope.log)
        with scope.branch() as body:
            self.block(node.body.body)
            last = node.body.body[-1]  # if that binds a name, nothing is left that could raise
            is_final = isinstance(last, cst.SimpleStatementLine) and len(last.body) == 1
            midway = [
                (name, cell)
                for name, cell in scope.log[start:]
                if not (
                    is_final
                    and cell.node
                    and self.flow.tree.enclosing(cell.node, cst.Assign, cst.NamedExpr)
                    is getattr(last, "body", [None])[0]
                )
            ]
            self.block(node.orelse.body.body if node.orelse else ())
        frames = [body]
        for handler in node.handlers:
            with scope.branch() as frame:
                self._interrupt(midway)
                kinds = self.value(handler.type) if handler.type else None
                if kinds and handler.name:
                    self.assign(handler.name.name, self._caught(handler, kinds))
                self.block(handler.body.body)
            frames.append(frame)
        paths = _live(*frames)
        if node.finalbody:
            with scope.branch() as final:
                self._interrupt(scope.log[start:])
                start = len(scope.log)
                self.block(node.finalbody.body.body)
            rebound = {name: scope.reaching(final, name) for name, _ in scope.log[start:]}
            paths = [path | rebound for path in paths]
        scope.merge(paths)

    def _caught(self, handler: Node, kinds: Cell) -> Cell:
        flow, error = self.flow, Cell(handler)

        def catch(kind: Value) -> None:
            if isinstance(kind, Container):
                flow.each(handler, flow.everything(kind), error, catch)
            elif isinstance(kind, Class):
                for each in hierarchy.descendants(flow, kind):
                    flow.add(error, each.instance)
            else:
                flow.add(error, flow.once(handler, partial(Outside, handler, root="")))

        flow.each(handler, kinds, error, catch)
        return error

    def _interrupt(self, made: list[tuple[str, Cell]]) -> None:
        """An exception may have come after any of these bindings, or before them all."""
        scope, cells = self.scope, defaultdict(list)
        for name, cell in made:
            cells[name].append(cell)
        for name, bound in cells.items():
            scope.frame.bindings[name] = scope.joined([scope.reaching(scope.frame, name), *bound])

    def _with(self, node: cst.With) -> None:
        for item in node.items:
            entered = self.flow.read("enter", item, self.value(item.item))
            if item.asname:
                self.assign(item.asname.name, entered)
        if not any(_SWALLOWS.search(self.flow.tree.text(item.item)) for item in node.items):
            self.block(node.body.body)
            return
        start = len(self.scope.log)
        with self.scope.branch():
            self.block(node.body.body)
        self._interrupt(self.scope.log[start:])

    def _match(self, node: cst.Match) -> None:
        tree, subject = self.flow.tree, self.value(node.subject)
        shapes = (cst.MatchClass, cst.MatchMapping, cst.MatchList, cst.MatchTuple)
        frames = []
        for case in node.cases:
            named = tree.within(case.pattern, cst.MatchAs, cst.MatchStar, cst.MatchMapping)
            captures = [getattr(p, "name", None) or getattr(p, "rest", None) for p in named]
            takes_apart = any(captures) or any(tree.within(case.pattern, *shapes))
            self.flow.use("unmodelled" if takes_apart else "compare", node.subject, subject)
            with self.scope.branch() as frame:
                for name in filter(None, captures):
                    self.assign(name, self.flow.holding(Outside(case.pattern)))
                self.sink("test", case.guard)
                self.block(case.body.body)
            frames.append(frame)
        self.scope.merge([{}, *_live(*frames)])


def _live(*frames: Frame) -> list[Bindings]:
    return [frame.bindings for frame in frames if not frame.ended]


_LOWER: dict[type, Callable[[Statements, Any], None]] = {
    cst.SimpleStatementLine: Statements._line,
    cst.Expr: Statements._expression,
    cst.Assign: Statements._assign,
    cst.AnnAssign: Statements._declare,
    cst.AugAssign: Statements._update,
    cst.Return: Statements._return,
    cst.Raise: Statements._raise,
    cst.Assert: Statements._assert,
    cst.Del: Statements._delete,
    cst.If: Statements._if,
    cst.With: Statements._with,
    cst.Match: Statements._match,
    **dict.fromkeys((cst.Global, cst.Nonlocal), Statements._share),
    **dict.fromkeys((cst.For, cst.While), Statements._loop),
    **dict.fromkeys((cst.Break, cst.Continue), Statements._jump),
    **dict.fromkeys((cst.Try, cst.TryStar), Statements._try),
}
