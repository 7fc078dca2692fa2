"""Indentation, quotes, parentheses and displaced comments."""

import re
from functools import lru_cache

import libcst as cst

from migrate_responses.syntax.outline import blank
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree

# Source never holds NUL, so these marks can wait in rendered text until its lines are known.
REMOVED = "\0\0"
_COMMENT = re.compile(r"\0(\d+)\0")
_REMOVED_LINE = re.compile(r"(?m)((?:^[ \t]*\n){0,2})^([ \t]*)\0\0[ \t]*(#.*)?(?:\n|\Z)")
_ATOMS = (
    cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.BaseString, cst.BaseNumber, cst.List,
    cst.Dict, cst.Set, cst.BaseComp,
)  # fmt: skip
_TAKE_ANY_EXPRESSION = (
    cst.Arg, cst.Element, cst.DictElement, cst.BaseSmallStatement, cst.BaseCompoundStatement,
    cst.FormattedStringExpression, cst.Index, cst.Yield, cst.NamedExpr, cst.BaseComp, cst.Lambda,
    cst.CompIf, cst.CompFor, cst.IfExp, cst.Param,
)  # fmt: skip


def comment_mark(offset: int) -> str:
    return f"\0{offset}\0"


def settle(text: str, source: Source) -> str:
    """Put each displaced comment above its line, and close up removed statements."""
    if "\0" not in text:
        return text
    pieces, done, blanked = [], 0, blank(text)
    while found := _COMMENT.search(text, done):
        start = blanked.rfind("\n", 0, found.start()) + 1
        while start > done and blanked[start - 2 : start] == "\\\n":
            start = blanked.rfind("\n", 0, start - 1) + 1
        end = blanked.find("\n", found.end()) + 1 or len(text)
        start = max(start, done)
        line = text[start:end]
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        above = (f"{indent}{source.comments[int(at)]}\n" for at in _COMMENT.findall(line))
        pieces += [text[done:start], *above, _COMMENT.sub("", line)]
        done = end
    text = "".join([*pieces, text[done:]])
    while REMOVED in text:
        text, count = _REMOVED_LINE.subn(_close_up, text)
        text = text if count else text.replace(REMOVED, "pass")
    return text


def _close_up(found: re.Match[str]) -> str:
    gap, indent, comment = found.groups("")
    if comment:
        return f"{gap}{indent}{comment}\n"
    following = found.string[found.end() : found.end() + 2]
    blanks = len(following) - len(following.lstrip("\n")) if following else 2
    return "".join(gap.splitlines(keepends=True)[blanks:])


def shift(code: str, old: str, new: str) -> str:
    """Change the indentation of the continuation lines, but not within strings."""
    if old == new or "\n" not in code:
        return code
    starts = [found.end() for found in re.finditer(rf"\n(?={old}[ \t]*[^\n])", blank(code))]
    ends = [*starts, len(code)]
    pieces = (code[start + len(old) : end] for start, end in zip(starts, ends[1:], strict=True))
    return new.join([code[: ends[0]], *pieces])


def realign(code: str, column: int, moved: int) -> str:
    """Keep lines aligned with a bracket that starts at or after a column, which has moved."""
    first, _, rest = blank(code).partition("\n")
    if not moved or first.rstrip().endswith(("(", "[", "{")) or not rest.startswith(" " * column):
        return code
    return shift(code, " " * max(-moved, 0), " " * max(moved, 0))


@lru_cache(maxsize=8)
def indent_unit(source: Source) -> str:
    found = re.search(r"(?m)^[a-z][^\n]*: *\n\s*?([ \t]+)\S", source.blanked)
    return found[1] if found else "    "


@lru_cache(maxsize=8)
def usual_quote(source: Source) -> str:
    openings = [source.text[found.start()] for found in re.finditer('"+', source.blanked)]
    return "'" if openings.count("'") > openings.count('"') else '"'


def quote_at(tree: Tree, node: Node) -> str:
    """The quote for a new string: like its neighbours, and unlike an f-string around it."""
    around = [n.quote for n in tree.ancestors(node) if isinstance(n, cst.FormattedString)]
    if single := [quote for quote in around if len(quote) == 1]:
        return "'" if single[0] == '"' else '"'
    for outer in (node, *tree.ancestors(node)):
        if isinstance(outer, cst.BaseStatement):
            break
        for string in tree.within(outer, cst.SimpleString):
            if len(string.quote) == 1 and not tree.enclosing(string, cst.FormattedString):
                return string.quote
    return usual_quote(tree.source(node))


def is_atom(node: Node) -> bool:
    return isinstance(node, _ATOMS) or bool(getattr(node, "lpar", None))


def takes_any_expression(tree: Tree, node: Node) -> bool:
    """Whether an `or` or a comparison could stand here without parentheses."""
    parent = tree.parent(node)
    if isinstance(parent, cst.BooleanOperation):
        return isinstance(parent.operator, cst.Or)
    return isinstance(parent, _TAKE_ANY_EXPRESSION)


def inner_span(tree: Tree, node: Node) -> tuple[int, int]:
    """The node's offsets without grouping parentheses."""
    spot = tree.spot(node)
    start, end, blanked = spot.start, spot.end, spot.source.blanked
    if isinstance(node, cst.BaseExpression) and not isinstance(node, cst.Tuple | cst.GeneratorExp):
        for _ in node.lpar:
            inside = blanked[start + 1 : end - 1]
            start, end = end - 1 - len(inside.lstrip()), start + 1 + len(inside.rstrip())
    return start, end
