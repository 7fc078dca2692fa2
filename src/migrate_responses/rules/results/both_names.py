"""Code that asks an object for a field under both APIs' names, and does the same with either.

Such code is reduced twice, to what runs for an object of each API. It can stay if the two agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Use
from migrate_responses.flow.queries import paths
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_CHOOSING = (cst.Call, cst.BooleanOperation, cst.IfExp, cst.If, cst.Try, cst.IndentedBlock)
_CONDITIONAL = (
    cst.BooleanOperation, cst.IfExp, cst.BaseCompoundStatement, cst.BaseComp, cst.Lambda,
)  # fmt: skip
_Reduced = tuple[object, ...]
_NONE, _ZERO = ("literal", "None"), ("literal", "0")
_TRUTH: dict[_Reduced, bool] = {
    ("literal", "True"): True,
    ("literal", "False"): False,
    _NONE: False,
}


class _Missing(Exception):
    """The code surely raises AttributeError."""


class _Unsure(Exception):
    """It may."""


def suits_both(context: Context, use: Use, renamed: Mapping[str, str]) -> bool:
    """Whether the use lies in code that these renamed fields make no difference to."""
    tree, subject = context.tree, use.cell.node
    if subject is None or not nodes.dotted(subject):
        return False
    old = _Reducer(context, subject, renamed, {name: name for name in renamed})
    new = _Reducer(context, subject, renamed, {new: name for name, new in renamed.items()})
    for outer in (use.node, *tree.ancestors(use.node)):
        if isinstance(outer, cst.FunctionDef):
            break
        if isinstance(outer, _CHOOSING) and any(n in tree.text(outer) for n in renamed.values()):
            try:
                if old.reduce(outer) == new.reduce(outer):
                    return True
            except (_Missing, _Unsure):
                continue
    return False


@dataclass
class _Reducer:
    context: Context
    subject: Node
    renamed: Mapping[str, str]
    present: Mapping[str, str]  # the fields that this API has, each with its name on Chat

    def __post_init__(self) -> None:
        self.reduce = cache(self._reduce)  # each enclosing statement reduces the inner ones again

    def _reduce(self, node: Node) -> _Reduced:
        if read := self._read(node):
            return read
        if nodes.is_literal(node):
            return "literal", repr(nodes.literal(node))
        if isinstance(node, cst.Else):
            return self.reduce(node.body)
        if isinstance(node, cst.BaseSuite | cst.SimpleStatementLine):
            return self._block(node)
        if (known := self._none_test(node)) is not None:
            return "literal", str(known)
        if isinstance(node, cst.If | cst.IfExp):
            holds = _TRUTH.get(self.reduce(node.test))
            if holds is not None:
                taken = node.body if holds else node.orelse
                return self.reduce(taken) if taken else ()
        if isinstance(node, cst.BooleanOperation) and isinstance(node.operator, cst.Or):
            return self._first_truthy(node)
        if isinstance(node, cst.Try) and (handler := self._fallback(node)):
            try:
                self.reduce(node.body.body[0])
            except _Missing:
                return self.reduce(handler.body)
            return self._unless_missing(node.body)
        return self._unless_missing(node) if isinstance(node, _CONDITIONAL) else self._parts(node)

    def _block(self, block: cst.BaseSuite | cst.SimpleStatementLine) -> _Reduced:
        """The statements that run, as one flat list that ends at the first `return`."""
        found: list[object] = []
        for statement in block.body:
            reduced = self.reduce(statement)
            found += reduced[1:] if reduced[:1] in ((), ("block",)) else [reduced]
            last = found[-1] if found else None
            if isinstance(last, tuple) and last[0] in (cst.Return, cst.Continue):
                break
        return "block", *found

    def _none_test(self, node: Node) -> bool | None:
        """The result of `not probe` or `probe is None`, where the API decides it."""
        if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not):
            holds = _TRUTH.get(self.reduce(node.expression))
            return None if holds is None else not holds
        if not isinstance(node, cst.Comparison) or not _is_probe(node.left):
            return None
        right, read = node.comparisons[0], self._read(node.left)
        is_count = read is not None and read[0] == "field" and not str(read[1]).endswith("details")
        if not nodes.is_none(right.comparator) or not (is_count or read == _NONE):
            return None
        return is_count == isinstance(right.operator, cst.IsNot | cst.NotEqual)

    def _parts(self, node: Node) -> _Reduced:
        words = (getattr(node, field.name) for field in fields(node))
        children = self.context.tree.children(node)
        return type(node), *(w for w in words if isinstance(w, str)), *map(self.reduce, children)

    def _unless_missing(self, node: Node) -> _Reduced:
        try:
            return self._block(node) if isinstance(node, cst.BaseSuite) else self._parts(node)
        except _Missing:
            raise _Unsure from None

    def _read(self, node: Node) -> _Reduced | None:
        """`subject.field`, or `getattr` or `hasattr` of it, for one of the renamed fields."""
        given: list[Node] = [a.value for a in node.args] if isinstance(node, cst.Call) else []
        if isinstance(node, cst.Attribute):
            owner: Node = node.value
            name: str | None = node.attr.value
        elif _is_probe(node):
            owner, name = given[0], nodes.string(given[1])
        else:
            return None
        if name not in (*self.renamed, *self.renamed.values()):
            return None
        if not paths.is_same(self.context.graph, owner, self.subject):
            return None
        if nodes.dotted(getattr(node, "func", None)) == "hasattr":
            return "literal", str(name in self.present)
        default = [self.reduce(each) for each in given[2:]]
        if name in self.present:
            return "field", self.present[str(name)]
        if not default:
            raise _Missing
        return default[0]

    def _first_truthy(self, node: cst.BooleanOperation) -> _Reduced:
        left = self.reduce(node.left)
        if left in (_NONE, _ZERO):
            return self.reduce(node.right)
        try:
            right = self.reduce(node.right)
        except _Missing:
            raise _Unsure from None
        if left[0] == "or" and left[2] == _NONE:
            left = left[1] if isinstance(left[1], tuple) else left
        is_count = left[0] == "field" and not str(left[1]).endswith("details")
        return left if is_count and right == _ZERO else ("or", left, right)

    def _fallback(self, node: cst.Try) -> cst.ExceptHandler | None:
        """The one handler, if it is for AttributeError and the body has no effects to repeat."""
        tree, handlers = self.context.tree, node.handlers
        if len(handlers) != 1 or node.orelse or node.finalbody:
            return None
        caught = tree.text(handlers[0].type) if handlers[0].type else "AttributeError"
        is_plain = all(map(_is_probe, tree.within(node.body, cst.Call, cst.NamedExpr)))
        is_caught = "AttributeError" in caught or caught == "Exception"
        return handlers[0] if is_plain and is_caught else None


def _is_probe(node: Node) -> bool:
    is_call = isinstance(node, cst.Call) and len(node.args) > 1
    return is_call and nodes.dotted(getattr(node, "func", None)) in ("getattr", "hasattr")
