"""How tightly rendered code binds, and how tightly its place needs it to."""

import re
from enum import IntEnum

import libcst as cst

from migrate_responses.rewrite.brackets import outermost
from migrate_responses.syntax.tree import Node, Tree


class Binding(IntEnum):
    TUPLE = 0  # also a generator or a `yield`
    WALRUS = 1
    LAMBDA = 2
    CONDITIONAL = 3
    OR = 4
    AND = 5
    NOT = 6
    COMPARISON = 7
    ARITHMETIC = 8
    AWAIT = 9
    ATOM = 10


_PLAIN = re.compile(r"(?!(?:yield|not|await)\b)[\w.]*(?:[([{]_*[])}])?")
_SIGNS = {
    Binding.TUPLE: r",|\b(?:for|yield)\b",
    Binding.WALRUS: ":=",
    Binding.LAMBDA: r"\blambda\b",
    Binding.CONDITIONAL: r"\belse\b",
    Binding.OR: r"\bor\b",
    Binding.AND: r"\band\b",
    Binding.NOT: r"^\W*not\b",
    Binding.COMPARISON: r"[=!]=|(?<![<>])[<>](?![<>])|\b(?:in|is)\b",
    Binding.ARITHMETIC: r"[-+*/%@&|^~<>]",
    Binding.AWAIT: r"\bawait\b",
}
_NEEDS: dict[type[Node], Binding] = {
    cst.Attribute: Binding.ATOM,
    cst.Subscript: Binding.ATOM,
    cst.Call: Binding.ATOM,
    cst.Await: Binding.ATOM,
    cst.BinaryOperation: Binding.AWAIT,
    cst.StarredElement: Binding.ARITHMETIC,
    cst.StarredDictElement: Binding.ARITHMETIC,
    cst.Comparison: Binding.ARITHMETIC,
    cst.ComparisonTarget: Binding.ARITHMETIC,
    cst.CompFor: Binding.OR,
    cst.CompIf: Binding.OR,
    cst.IfExp: Binding.OR,
    cst.FormattedStringExpression: Binding.CONDITIONAL,
    cst.If: Binding.WALRUS,
    cst.While: Binding.WALRUS,
}


def binding(code: str) -> Binding:
    if _PLAIN.fullmatch(code) or _PLAIN.fullmatch(outline := outermost(code)):
        return Binding.ATOM
    return next((level for level, sign in _SIGNS.items() if re.search(sign, outline)), Binding.ATOM)


def needed_at(tree: Tree, node: Node, has: Binding) -> Binding:
    """What code in this node's place needs, to go without parentheses."""
    parent = tree.parent(node)
    if isinstance(parent, cst.BooleanOperation):
        # Where `and` meets `or`, parentheses spare the reader the rule.
        own = Binding.OR if isinstance(parent.operator, cst.Or) else Binding.AND
        return own if has == own else Binding.NOT
    if isinstance(parent, cst.UnaryOperation):
        return Binding.NOT if isinstance(parent.operator, cst.Not) else Binding.AWAIT
    if isinstance(parent, cst.IfExp) and node is parent.orelse:
        return Binding.CONDITIONAL
    return _NEEDS.get(type(parent), Binding.LAMBDA) if parent else Binding.LAMBDA


def needed_between(before: str, after: str) -> Binding:
    """What an expression between these pieces of code needs, to go without parentheses."""
    before, after = before.rstrip(), after.lstrip()
    if after.startswith((".", "(", "[")) or before.endswith("await"):
        return Binding.ATOM
    if before.endswith("*") or re.match(r"[-+*/%<>=!]|(?:is|in|not)\b", after):
        return Binding.AWAIT
    if re.search(r"\b(?:and|not)\Z", before) or re.match(r"and\b", after):
        return Binding.NOT
    if re.search(r"\b(?:or|if|in)\Z", before) or re.match(r"(?:or|if|else)\b", after):
        return Binding.OR
    return Binding.LAMBDA


def inner_span(tree: Tree, node: Node) -> tuple[int, int]:
    """The node's offsets without grouping parentheses."""
    spot = tree.spot(node)
    start, end, blanked = spot.start, spot.end, spot.source.blanked
    if isinstance(node, cst.BaseExpression):
        own = isinstance(node, cst.Tuple | cst.GeneratorExp)
        for _ in node.lpar[own:]:
            inside = blanked[start + 1 : end - 1]
            start, end = (
                end - 1 - len(inside.lstrip(" \t\n\f\\")),
                start + 1 + len(inside.rstrip(" \t\n\f\\")),
            )
    return start, end
