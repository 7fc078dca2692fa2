"""Apply the edits that add, remove or lift the items of a call, a display or an import."""

import re
from dataclasses import replace

import libcst as cst

from migrate_responses.rewrite import comments, sequences
from migrate_responses.rewrite.comments import MARK
from migrate_responses.rewrite.edits import CannotRewrite, Inline, Items
from migrate_responses.rewrite.indentation import shift
from migrate_responses.rewrite.precedence import inner_span
from migrate_responses.rewrite.printer import Printer
from migrate_responses.rewrite.sequences import Gap, Sequence
from migrate_responses.syntax.tree import Node, Tree

_KEYWORD = re.compile(r"(\w+)\s*=(?!=)")


def sequence_of(printer: Printer, node: Node) -> Sequence:
    """The node's items and the gaps around them, as edited."""
    items = sequences.items_of(node)
    gaps = [_gap(printer, *span) for span in _gap_spans(printer.tree, node)]
    sequence = Sequence([""] * len(items), gaps)
    originals: list[Node | None] = list(items)
    for append in printer.index.appends.get(node, ()):
        index = len(originals) if append.before is None else originals.index(append.before)
        sequence.insert(index, printer.expand(append.item, items[-1] if items else node))
        originals.insert(index, None)
    marks = ""
    for index, item in reversed(list(enumerate(originals))):
        edit = printer.index.own.get(item) if item else None
        if isinstance(edit, Inline):
            _inline(printer, sequence, index, edit)
        elif isinstance(edit, Items):
            gap = sequence.gaps[index]
            if edit.note and gap.indent is not None and comments.around(printer.tree, edit.node):
                sequence.gaps[index] = replace(gap, lines=(*gap.lines, gap.indent + edit.note))
            sequence.splice(index, [printer.expand(each, edit.node) for each in edit.items])
            spot = printer.tree.spot(edit.node)
            marks = printer.displaced(spot.start, spot.end) + marks
        elif item:
            sequence.items[index] = printer.render(item)
        if marks and index < len(sequence.items):
            sequence.items[index], marks = marks + sequence.items[index], ""
    if marks:
        sequence.gaps[0] = replace(sequence.gaps[0], comma=marks)
    if isinstance(node, cst.Tuple) and len(sequence.items) == 1:
        sequence.gaps[1] = replace(sequence.gaps[1], comma=",")
    _check_keywords(node, sequence)
    return sequence


def _check_keywords(node: Node, sequence: Sequence) -> None:
    named = (_KEYWORD.match(MARK.sub("", item)) for item in sequence.items)
    keywords = [found[1] for found in named if found]
    if len(set(keywords)) < len(keywords):
        raise CannotRewrite(node, "the call would be given a keyword twice")


def _gap_spans(tree: Tree, node: Node) -> list[tuple[int, int]]:
    spots = [tree.spot(item) for item in sequences.items_of(node)]
    low, high = sequences.interior(tree, node, *inner_span(tree, node))
    starts, ends = [low, *(s.end for s in spots)], [*(s.start for s in spots), high]
    return list(zip(starts, ends, strict=True))


def _gap(printer: Printer, start: int, end: int) -> Gap:
    """The gap, less the comments that move with an item."""
    source = printer.source
    moved = [at for at in source.comments_in(start, end) if at in printer.index.moved]
    text, blanked = printer.copy(start, end), source.blanked[start:end]
    printer.ledger.printed.difference_update(moved)
    for offset in reversed(moved):
        low, high = len(text[: offset - start].rstrip()), source.line_end(offset) - start
        text, blanked = text[:low] + text[high:], blanked[:low] + blanked[high:]
    return Gap.parse(text, blanked)


def _inline(printer: Printer, outer: Sequence, index: int, edit: Inline) -> None:
    """Put the inner node's items in place of one, at the outer items' indentation."""
    tree, source, inner = printer.tree, printer.source, sequence_of(printer, edit.inner)
    spot, opening, closing = tree.spot(edit.node), inner.gaps[0], inner.gaps[-1]
    is_one_line = all(gap.indent is None for gap in outer.gaps)
    if is_one_line and opening.indent is not None and closing.indent is not None:
        outer.explode(opening.indent, closing)
    separator = outer.separator(index)
    old = source.indent_at(spot.start) if opening.indent is None else opening.indent
    items, between = inner.items, inner.gaps[1:-1]
    if (new := separator.indent) is not None:
        items = [shift(item, old, new) for item in items]
        between = [separator if gap.indent is None else gap.indented(new) for gap in between]
    after, homeless = outer.gaps[index + 1], opening.comments
    if after.indent is not None and not after.rest.strip() and inner.items:
        lines = closing.indented(new or after.indent).lines + after.lines
        outer.gaps[index + 1] = replace(after, rest=closing.rest.rstrip(), lines=lines)
    elif inner.items:
        homeless += closing.comments
    marks = printer.displaced(spot.start, spot.end) + "".join(
        map(printer.ledger.new_mark, homeless)
    )
    first, *others = items or ["**{}"]
    outer.splice(index, [marks + first, *others], between)
