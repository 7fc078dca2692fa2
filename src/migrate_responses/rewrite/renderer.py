"""Print a file with its edits. Only the edited nodes and their ancestors are visited."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from migrate_responses.rewrite import brackets, comments, quotes, removals, sequences, statements
from migrate_responses.rewrite.comments import MARK, Ledger
from migrate_responses.rewrite.edits import (
    Bare,
    Below,
    Comments,
    Edit,
    Helper,
    Imported,
    Operand,
    Replace,
    Template,
    Unwrap,
    Verbatim,
)
from migrate_responses.rewrite.enclosing import enclosed
from migrate_responses.rewrite.indentation import move, shift
from migrate_responses.rewrite.index import Index
from migrate_responses.rewrite.names import Names
from migrate_responses.rewrite.placement import Insertion
from migrate_responses.rewrite.precedence import (
    Precedence,
    inner_span,
    needed_between,
)
from migrate_responses.rewrite.resequencing import sequence_of
from migrate_responses.syntax.tree import Node

_TO_ITSELF = re.compile(r"(\w+) *= *\1")
_AND_ITSELF = re.compile(r"(\w+) and \1")


class _Printed(NamedTuple):
    code: str
    comments: set[int]


class Renderer:
    def __init__(
        self, names: Names, edits: Iterable[Edit], insertions: Iterable[Insertion] = ()
    ) -> None:
        self.tree, self.source = names.tree, names.source
        self.index, self.ledger = Index(self.tree, edits), Ledger(self.source)
        self._names, self.style = names, names.style
        self._skips: dict[int, int] = {}  # stretches after a node that its edit has dealt with
        self._insertions = sorted(insertions, key=lambda insertion: insertion.offset)
        self._functions: dict[Node, _Printed] = {}

    def reuse(self, earlier: "Renderer", new_edits: Iterable[Edit]) -> None:
        """Take over the functions that it printed, unless new edits or insertions touch them."""
        touched = Index(self.tree, new_edits).dirty
        for node, printed in earlier._functions.items():
            spot = self.tree.spot(node)
            if node not in touched and not any(
                spot.start <= offset <= spot.end for offset, _ in self._insertions
            ):
                self._functions[node] = printed

    def module(self, root: Node) -> str:
        text = self.source.text
        first = "".join(lines for offset, lines in self._insertions if not offset)
        last = "".join(f"\n{lines[:-1]}" for at, lines in self._insertions if at > len(text))
        rendered = first + self._splice(root, 0, len(text)) + last
        return removals.close_up(self.ledger.settle(rendered))

    def copy(self, start: int, end: int) -> str:
        """The text as it is, with the lines that are inserted into it."""
        start = min(self._skips.get(start, start), end)
        self.ledger.printed.update(self.source.comments_in(start, end))
        pieces = []
        if self._insertions:
            low, high = (
                bisect_right(self._insertions, at, key=lambda each: each.offset)
                for at in (start, end)
            )
            for offset, lines in self._insertions[low:high]:
                pieces += [self.source.text[start:offset], lines]
                start = offset
        return "".join([*pieces, self.source.text[start:end]])

    def displaced(self, start: int, end: int) -> str:
        """Marks for the comments in this stretch that nothing has printed or will."""
        inside = self.source.comments_in(start, end)
        return self.ledger.marks([at for at in inside if at not in self.index.moved])

    def render(self, node: Node) -> str:
        """The node's code, with the parentheses that it needs in its own place."""
        return self._function(node) if type(node) is cst.FunctionDef else self._placed(node, None)

    def _function(self, node: Node) -> str:
        """Its code is kept, unless printing it reached any comment or text outside it."""
        printed, spot = self.ledger.printed, self.tree.spot(node)
        if known := self._functions.get(node):
            printed.update(known.comments)
            return known.code
        before, code = len(printed), self._placed(node, None)
        own = printed.intersection(self.source.comments_in(spot.start, spot.end))
        is_apart = len(printed) == before + len(own) and spot.end not in self._skips
        if is_apart and not MARK.search(code):
            self._functions[node] = _Printed(code, own)
        return code

    def expand(self, template: Template, at: Node) -> str:
        lead = self.source.leading_to(self.tree.spot(at).start)
        base, code = brackets.indent_of(lead), ""
        for number, piece in enumerate(template):
            if isinstance(piece, str):
                piece = self._names.with_builtins(piece, at).replace("\t", self.style.indent)
                if '"' in piece:
                    quote = quotes.quote_near(self.tree, at) or self.style.quote
                    piece = piece.replace('"', quote)
                code += piece.replace("\n", f"\n{base}")
            elif isinstance(piece, Verbatim):
                code += piece.text
            elif isinstance(piece, Imported | Helper):
                code += self._names.spell(piece, at)
            elif isinstance(piece, Comments):
                code += self.ledger.marks(comments.around(self.tree, piece.item))
            else:
                node = piece.node if isinstance(piece, Operand | Bare) else piece
                following = next(iter(template[number + 1 :]), "")
                needs = needed_between(code, following if isinstance(following, str) else "")
                if isinstance(piece, Operand) and not code.endswith("*"):
                    needs = Precedence.ATOM
                elif len(template) == 1 and isinstance(at, cst.BaseExpression):
                    needs = Precedence.WALRUS  # the place that it takes over decides
                old = self.source.leading_to(self.tree.spot(node).start)
                new = brackets.lines(MARK.sub("", lead + code))[-1]
                code += move(self._placed(node, needs), old, new)
        return code

    def _placed(self, node: Node, needs: Precedence | None) -> str:
        """The node's code for a place that `needs` this precedence; None is its own place."""
        spot, (start, end) = self.tree.spot(node), inner_span(self.tree, node)
        code = self._edited(node, start, end)
        if isinstance(node, cst.BooleanOperation) and (twice := _AND_ITSELF.fullmatch(code)):
            code = twice[1]
        if isinstance(node, cst.BaseExpression):
            is_changed = node in self.index.own or node in self.index.wraps
            if is_changed or needs is not None:
                code = enclosed(self, node, code, needs)
            else:
                code = self.copy(spot.start, start) + code + self.copy(end, spot.end)
        else:
            wraps, below = self.index.wraps.get(node, ()), ""
            is_line = bool(wraps) and isinstance(node, cst.SimpleStatementLine)
            has_comment = is_line and bool(self.source.comments_in(end, self.source.line_end(end)))
            for wrap in wraps:
                code, after = self.expand(wrap.before, node) + code, self.expand(wrap.after, node)
                if has_comment and after.startswith("\n"):  # the comment stays with its statement
                    below += after
                else:
                    code += after
            if isinstance(node, cst.FormattedStringExpression):
                code = quotes.as_field(self.tree, node, code)
            elif isinstance(node, cst.Assign) and _TO_ITSELF.fullmatch(MARK.sub("", code)):
                code = "".join(found[0] for found in MARK.finditer(code)) + removals.REMOVED
            elif isinstance(node, cst.SimpleStatementLine | cst.Decorator):
                code = self._laid_out(code, start, end)
            if below:
                code += self._rest_of_line(spot.end) + below
            if node in self.index.below:
                code += self._followers(self.index.below[node])
        return "".join(map(self.ledger.new_mark, self.index.above.get(node, ()))) + code

    def _edited(self, node: Node, start: int, end: int) -> str:
        edit = self.index.own.get(node)
        if isinstance(edit, Replace):
            is_statement = isinstance(node, cst.BaseStatement | cst.BaseSmallStatement)
            code = self.expand(edit.template, node) or removals.REMOVED * is_statement
            return self.displaced(start, end) + code
        if isinstance(edit, Unwrap):
            return self._unwrapped(edit.block, start, end)
        if node in self.index.resequenced:
            low, high = sequences.interior(self.tree, node, start, end)
            head = self._splice(node, start, low)
            return head + str(sequence_of(self, node)) + self.copy(high, end)
        if header_end := self._header_end(node):
            header = self._laid_out(self._splice(node, start, header_end), start, header_end)
            return header + self._splice(node, header_end, end)
        return self._splice(node, start, end)

    def _rest_of_line(self, offset: int) -> str:
        """The text up to the line's end, which is then not copied again."""
        end = self.source.line_end(offset)
        text = self.copy(offset, end)
        self._skips[offset] = end
        return text

    def _followers(self, edit: Below) -> str:
        """The rest of the node's line, then the statements. An unedited copy has the comments."""
        source, spot = self.source, self.tree.spot(edit.node)
        lines, indent = [self._rest_of_line(spot.end)], source.indent_at(spot.start)
        for statement in edit.statements:
            at = self.tree.spot(statement)
            if edit.edited:
                code = self.render(statement)
            else:
                above = comments.start_with_comments(self.tree, statement)
                lines += [source.comments[each] for each in source.comments_in(above, at.start)]
                code = source.text[at.start : source.line_end(at.end)]
            lines.append(shift(code, source.indent_at(at.start), indent))
        return f"\n{indent}".join(lines)

    def _unwrapped(self, block: Node, start: int, end: int) -> str:
        spot, source = self.tree.spot(block), self.source
        code = self._splice(block, spot.start, spot.end)
        if spot.end < end:  # the comment beside the last line belongs to the block that goes
            code += self.copy(spot.end, source.line_end(spot.end))
            self._skips[end] = source.line_end(end)
            end = self._skips[end]
        code = shift(code, source.indent_at(spot.start), source.indent_at(start))
        return self.displaced(start, end) + code

    def _header_end(self, node: Node) -> int | None:
        """The end of a compound statement's colon, or of the statements beside that."""
        block = getattr(node, "body", None)
        if not isinstance(block, cst.BaseSuite):
            return None
        spot = self.tree.spot(block)
        if isinstance(block, cst.SimpleStatementSuite):
            return spot.end
        return self.source.blanked.rindex(":", 0, spot.start) + 1

    def _laid_out(self, code: str, start: int, end: int) -> str:
        text, indent = self.source.text, self.source.indent_at(start)
        beside = text[end : self.source.line_end(end)]
        return statements.lay_out(code, text[start:end], indent, beside, self.style)

    def _splice(self, node: Node, start: int, end: int) -> str:
        """The text between these offsets, with the node's edited children rendered."""
        spots = sorted(map(self.tree.spot, self.index.dirty.get(node, ())), key=lambda s: s.start)
        pieces = []
        for spot in spots:
            if spot.node in self.index.taken:
                above = comments.start_with_comments(self.tree, spot.node)
                pieces.append(self.copy(start, above).rstrip())
                self._skips[spot.end], start = self.source.line_end(spot.end), spot.end
            elif start <= spot.start and spot.end <= end:
                code = self.render(spot.node)
                gap = self.copy(start, spot.start)
                is_gone = not MARK.sub("", code) and not self.source.comments_in(start, spot.start)
                pieces += [gap.rstrip() if is_gone else gap, code]
                start = spot.end
        return "".join([*pieces, self.copy(start, end)])
