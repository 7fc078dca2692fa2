"""Quotes for new strings, and the fields of f-strings, which allow little before Python 3.12."""

import libcst as cst

from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.syntax.blanking import literals
from migrate_responses.syntax.tree import Node, Tree

_OTHER = {'"': "'", "'": '"'}


def quote_near(tree: Tree, node: Node) -> str | None:
    """The quote of the nearest string in the node's statement that was free to choose one."""
    for outer in (node, *tree.ancestors(node)):
        if isinstance(outer, cst.BaseStatement):
            break
        for string in tree.within(outer, cst.SimpleString):
            is_free = len(string.quote) == 1 and _OTHER[string.quote] not in string.value
            if is_free and not tree.enclosing(string, cst.FormattedString):
                return string.quote
    return None


def requote(code: str, old: str, new: str) -> str:
    """Change the quotes of the short strings that do not hold the new one."""
    pieces, done = [], 0
    for start, end, _ in literals(code):
        inside = code[start + 1 : end - 1]
        if code[start] == old and old not in inside and new not in inside:
            pieces += [code[done:start], new, inside, new]
            done = end
    return "".join([*pieces, code[done:]])


def as_field(tree: Tree, field: cst.FormattedStringExpression, code: str) -> str:
    """The edited `{...}` of an f-string, needing no newer Python than it did."""
    old, string = tree.text(field), tree.enclosing(field, cst.FormattedString)
    quote = string.quote if string else '"'
    if quote in _OTHER and quote not in old:
        code = requote(code, quote, _OTHER[quote])
    banned = (quote, "\\", "\n") if quote in _OTHER else (quote, "\\")
    if any(text in code and text not in old for text in banned):
        raise CannotRewrite(field, "the new code would not fit in this f-string")
    code = code.replace("{{", "{ {", 1) if code.startswith("{{") else code
    return _with_label(tree, field, code) if field.equal else code


def _with_label(tree: Tree, field: cst.FormattedStringExpression, code: str) -> str:
    """`{x=}` prints its own code, so the old code becomes text."""
    old = tree.text(field)
    after = old[tree.spot(field.expression).end - tree.spot(field).start :]
    rest = after.lstrip(") ").removeprefix("=").lstrip()
    label = old[1 : -len(rest)]
    string = tree.enclosing(field, cst.FormattedString)
    if string is None or any(text in label for text in (string.quote, "\\", "\n")):
        raise CannotRewrite(field, "this f-string prints the code that would change")
    shown = "!r}" if rest == "}" else rest
    return label.replace("{", "{{").replace("}", "}}") + code[: -len(after)] + shown
