"""Whether a loop over chunks does nothing that matters for a chunk that has no text."""

from typing import Literal

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.queries import paths
from migrate_responses.rules.results.choices import emptiness_test
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

State = Literal["none", "empty", "object", "true", "false", "unknown"]
_FALSY = ("none", "empty", "false")
_WITHOUT_EFFECT = ("sleep", "flush")


class Idle:
    """Runs the loop's body in the abstract, with the chunk's content None."""

    def __init__(self, context: Context, loop: Node, contents: set[Node], parts: set[Node]) -> None:
        """`contents` are the reads of the text; `parts` the expressions on the way to it."""
        self.context, self.tree, self.loop = context, context.tree, loop
        self.contents, self.parts = contents, parts
        self.names: dict[str, State] = {}
        self.gathered: set[str] = set()  # the variables that text is added to

    def holds(self) -> bool:
        if isinstance(self.loop, cst.For):
            return self._block(self.loop.body) is not None
        whole = self.tree.parent(self.loop)
        if not isinstance(self.loop, cst.CompFor) or self.loop.inner_for_in:
            return False
        if any(self._state(condition.test) in _FALSY for condition in self.loop.ifs):
            return True
        return isinstance(whole, cst.BaseSimpleComp) and self._state(whole.elt) == "empty"

    def _block(self, block: Node) -> bool | None:
        """None if it has an effect, else whether control goes on past it."""
        for statement in getattr(block, "body", ()):
            if (goes_on := self._statement(statement)) is not True:
                return goes_on
        return True

    def _statement(self, node: Node) -> bool | None:
        if isinstance(node, cst.SimpleStatementLine):
            return self._block(node)
        if isinstance(node, cst.If):
            return self._if(node)
        if isinstance(node, cst.For) and node.iter in self.parts:
            return None if self._block(node.body) is None else True
        if isinstance(node, cst.Try) and not node.finalbody and not node.orelse:
            return self._block(node.body)
        if isinstance(node, cst.Continue | cst.Pass):
            return isinstance(node, cst.Pass)
        if isinstance(node, cst.AugAssign) and self._state(node.value) == "empty":
            self.gathered.add(self.tree.text(node.target))
            return True
        if isinstance(node, cst.Assign | cst.AnnAssign) and node.value:
            target = nodes.assigned_name(self.tree, node.value)
            return True if target and self._binds(target, node.value) else None
        return True if isinstance(node, cst.Expr) and self._is_idle(node.value) else None

    def _if(self, node: cst.If) -> bool | None:
        state = self._state(node.test)
        if state == "unknown":  # about the text so far, so it was decided on the last piece
            is_about_text = any(
                self.tree.text(n) in self.gathered
                for n in self.tree.within(node.test, cst.BaseExpression)
            )
            return True if is_about_text and not node.orelse and self._leaves(node.body) else None
        if state not in _FALSY:
            return self._block(node.body)
        if isinstance(node.orelse, cst.If):
            return self._if(node.orelse)
        return self._block(node.orelse.body) if node.orelse else True

    def _leaves(self, block: cst.BaseSuite) -> bool:
        last = getattr(block.body[-1], "body", [block.body[-1]])
        return isinstance(last, tuple | list) and isinstance(last[-1], cst.Break | cst.Return)

    def _binds(self, target: Node, value: Node) -> bool:
        state = self._state(value)
        self.names[self.tree.text(target)] = state
        reads = paths.reads(self.context.graph, target)
        return state != "unknown" and all(self.tree.holds(self.loop, read) for read in reads)

    def _is_idle(self, node: Node) -> bool:
        if isinstance(node, cst.Await):
            return self._is_idle(node.expression)
        if isinstance(node, cst.Yield):
            return node.value is not None and self._state(node.value) == "empty"
        if not isinstance(node, cst.Call):
            return False
        name = (nodes.dotted(node.func) or "").rpartition(".")[2]
        given = [self._state(argument.value) for argument in node.args if not argument.keyword]
        if name == "print":
            ends = [nodes.string(a.value) for a in node.args if nodes.dotted(a.keyword) == "end"]
            return given == ["empty"] and ends == [""]
        return name in _WITHOUT_EFFECT or (given == ["empty"] and name in ("write", "append"))

    def _state(self, node: Node) -> State:
        if node in self.contents or nodes.is_none(node):
            return "none"
        if node in self.parts or self._is_guard(node) is True:
            return "object"
        if self._is_guard(node) is False:
            return "false"
        if isinstance(node, cst.Name):
            return self.names.get(node.value, "unknown")
        if isinstance(node, cst.NamedExpr):
            return self._state(node.value) if self._binds(node.target, node.value) else "unknown"
        if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not):
            inner = self._state(node.expression)
            return inner if inner == "unknown" else "true" if inner in _FALSY else "false"
        if isinstance(node, cst.BooleanOperation):
            left, right = self._state(node.left), self._state(node.right)
            is_and = isinstance(node.operator, cst.And)
            if left == "unknown":
                return "false" if is_and and right in _FALSY else "unknown"
            return left if (left in _FALSY) == is_and else right
        if isinstance(node, cst.IfExp) and (test := self._state(node.test)) != "unknown":
            return self._state(node.orelse if test in _FALSY else node.body)
        if isinstance(node, cst.Comparison) and (
            found := nodes.presence_test(self.tree, node.left)
        ):
            if (left := self._state(node.left)) != "unknown" and found[0] is node:
                return "true" if (left != "none") == found[1] else "false"
        return "empty" if nodes.string(node) == "" else "unknown"

    def _is_guard(self, node: Node) -> bool | None:
        """The result of `len(chunk.choices) > 0` and the like."""
        for part in self.parts:
            if self.tree.holds(node, part) and isinstance(node, cst.Comparison | cst.Call):
                if (found := emptiness_test(self.context, part)) and found[0] is node:
                    return found[1]
        return None
