"""What goes around an expression: the wraps that edits ask for, and parentheses."""

import re

import libcst as cst

from migrate_responses.rewrite import brackets
from migrate_responses.rewrite.comments import MARK
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rewrite.indentation import shift
from migrate_responses.rewrite.precedence import (
    Precedence,
    inner_span,
    needed_at,
    needed_between,
    precedence_of,
)
from migrate_responses.rewrite.printer import Printer
from migrate_responses.rewrite.wrapping import split_at
from migrate_responses.syntax.tree import Node

_NESTING = (*brackets.OPENERS, '":', "':")


def enclosed(printer: Printer, node: Node, code: str, needs: Precedence | None) -> str:
    """An expression with its wraps, and with parentheses only where they have a use."""
    spot, (start, end) = printer.tree.spot(node), inner_span(printer.tree, node)
    opening, closing = printer.copy(spot.start, start), printer.copy(end, spot.end)
    has_layout = "\n" in opening + closing or (opening != "" and brackets.spans_lines(code))
    for wrap in printer.index.wraps.get(node, ()):
        if has_layout and wrap.before == ("*",):
            code, opening, closing = opening + code + closing, "", ""
        code = _wrapped(printer, code, wrap)
    if has_layout:
        return opening + code + closing
    has = precedence_of(MARK.sub("", code))
    if needs is None:
        had = precedence_of(printer.source.text[start:end])
        was_spare = bool(opening) and had >= needed_at(printer.tree, node, had)
        needs = min(needed_at(printer.tree, node, has), Precedence.ATOM if opening else had)
        if was_spare and not isinstance(printer.tree.parent(node), cst.BooleanOperation):
            return opening + code + closing
    elif not opening and isinstance(node, cst.GeneratorExp) and not node.lpar:
        needs = Precedence.ATOM
    return f"({code})" if has < needs else code


def _wrapped(printer: Printer, code: str, wrap: Wrap) -> str:
    """A bracket around code that hangs over several lines gets lines of its own."""
    before, after = (printer.expand(side, wrap.node) for side in (wrap.before, wrap.after))
    if precedence_of(MARK.sub("", code)) < needed_between(before, after):
        code = f"({code})"
    opener = max(map(before.rfind, brackets.OPENERS))
    is_nested = before.rstrip().endswith(_NESTING) and after.endswith(brackets.CLOSERS)
    outer = printer.source.indent_at(printer.tree.spot(wrap.node).start)
    is_stacked = brackets.spans_lines(code) and brackets.indent_of(brackets.lines(code)[1]) == outer
    if not is_nested or opener < 0 or not (brackets.hangs(code) or is_stacked):
        return before + code + after
    inner = outer + printer.style.indent
    inside = before[opener + 1 :] + shift(code, outer, inner) + after[:-1]
    items = split_at(inside, ", ") if " for " not in brackets.outermost(inside) else [inside]
    is_display = before[opener] == "{" or re.search(r"(?<![]\w)])\[\Z", before[: opener + 1])
    has_comma = len(items) > 1 or bool(is_display)
    lines = f",\n{inner}".join(items) + "," * has_comma
    return f"{before[: opener + 1]}\n{inner}{lines}\n{outer}{after[-1]}"
