"""How tightly rendered code binds, and how tightly its place needs it to."""

import re
from enum import IntEnum

import libcst as cst

from migrate_responses.rewrite.brackets import outermost
from migrate_responses.syntax.tree import Node, Tree


class Precedence(IntEnum):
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
    Precedence.TUPLE: r",|\b(?:for|yield)\b",
    Precedence.WALRUS: ":=",
    Precedence.LAMBDA: r"\blambda\b",
    Precedence.CONDITIONAL: r"\belse\b",
    Precedence.OR: r"\bor\b",
    Precedence.AND: r"\band\b",
    Precedence.NOT: r"^\W*not\b",
    Precedence.COMPARISON: r"[=!]=|(?<![<>])[<>](?![<>])|\b(?:in|is)\b",
    Precedence.ARITHMETIC: r"[-+*/%@&|^~<>]",
    Precedence.AWAIT: r"\bawait\b",
}
_NEEDS: dict[type[Node], Precedence] = {
    cst.Attribute: Precedence.ATOM,
    cst.Subscript: Precedence.ATOM,
    cst.Call: Precedence.ATOM,
    cst.Await: Precedence.ATOM,
    cst.BinaryOperation: Precedence.AWAIT,
    cst.StarredElement: Precedence.ARITHMETIC,
    cst.StarredDictElement: Precedence.ARITHMETIC,
    cst.Comparison: Precedence.ARITHMETIC,
    cst.ComparisonTarget: Precedence.ARITHMETIC,
    cst.CompFor: Precedence.OR,
    cst.CompIf: Precedence.OR,
    cst.IfExp: Precedence.OR,
    cst.FormattedStringExpression: Precedence.CONDITIONAL,
    cst.If: Precedence.WALRUS,
    cst.While: Precedence.WALRUS,
}


def precedence_of(code: str) -> Precedence:
    if _PLAIN.fullmatch(code) or _PLAIN.fullmatch(outline := outermost(code)):
        return Precedence.ATOM
    return next(
        (level for level, sign in _SIGNS.items() if re.search(sign, outline)), Precedence.ATOM
    )


def needed_at(tree: Tree, node: Node, has: Precedence) -> Precedence:
    """What code in this node's place needs, to go without parentheses."""
    parent = tree.parent(node)
    if isinstance(parent, cst.BooleanOperation):
        # Where `and` meets `or`, parentheses spare the reader the rule.
        own = Precedence.OR if isinstance(parent.operator, cst.Or) else Precedence.AND
        return own if has == own else Precedence.NOT
    if isinstance(parent, cst.UnaryOperation):
        return Precedence.NOT if isinstance(parent.operator, cst.Not) else Precedence.AWAIT
    if isinstance(parent, cst.IfExp) and node is parent.orelse:
        return Precedence.CONDITIONAL
    return _NEEDS.get(type(parent), Precedence.LAMBDA) if parent else Precedence.LAMBDA


def needed_between(before: str, after: str) -> Precedence:
    """What an expression between these pieces of code needs, to go without parentheses."""
    before, after = before.rstrip(), after.lstrip()
    if after.startswith((".", "(", "[")) or before.endswith("await"):
        return Precedence.ATOM
    if before.endswith("*") or re.match(r"[-+*/%<>=!]|(?:is|in|not)\b", after):
        return Precedence.AWAIT
    if re.search(r"\b(?:and|not)\Z", before) or re.match(r"and\b", after):
        return Precedence.NOT
    if re.search(r"\b(?:or|if|in)\Z", before) or re.match(r"(?:or|if|else)\b", after):
        return Precedence.OR
    return Precedence.LAMBDA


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
