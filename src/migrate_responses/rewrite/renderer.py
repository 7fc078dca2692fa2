"""Print a file with its edits. Only the edited nodes and their ancestors are visited."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import libcst as cst

from migrate_responses.rewrite import layout, sequences
from migrate_responses.rewrite.edits import (
    EXCLUSIVE,
    Append,
    Bare,
    CannotRewrite,
    Comments,
    Edit,
    Helper,
    Imported,
    Inline,
    Items,
    Operand,
    Replace,
    Template,
    Unwrap,
    Verbatim,
    Wrap,
)
from migrate_responses.rewrite.sequences import Gap, Sequence
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree

Namer = Callable[[Imported | Helper, Node], str]


class Renderer:
    def __init__(self, tree: Tree, source: Source, edits: Iterable[Edit], namer: Namer) -> None:
        self.tree, self.source, self.namer = tree, source, namer
        self.own: dict[int, Edit] = {}
        self.wraps: dict[int, list[Wrap]] = defaultdict(list)
        self.appends: dict[int, list[Append]] = defaultdict(list)
        self.dirty: dict[int, list[Node]] = {}  # each node's children that have edits within
        self.resequenced: set[int] = set()
        self.printed: set[int] = set()  # offsets of comments
        self.moved: set[int] = set()
        for edit in dict.fromkeys(edits):
            self._file(edit)

    def module(self, root: Node, insertions: Iterable[tuple[int, str]] = ()) -> str:
        """The whole text, with whole lines added at offsets between top-level statements."""
        pieces, done = [], 0
        for offset, lines in sorted(insertions, key=lambda insertion: insertion[0]):
            pieces += [self._splice(root, done, offset), lines]
            done = offset
        pieces.append(self._splice(root, done, len(self.source.text)))
        return layout.settle("".join(pieces), self.source)

    def _file(self, edit: Edit) -> None:
        node = edit.node
        if isinstance(edit, EXCLUSIVE) and self.own.setdefault(id(node), edit) is not edit:
            raise CannotRewrite(node, "two rewrites disagree about this code")
        if isinstance(edit, Wrap):
            self.wraps[id(node)].append(edit)
        elif isinstance(edit, Append):
            self.appends[id(node)].append(edit)
            self.resequenced.add(id(node))
        elif isinstance(edit, Items | Inline):
            self.resequenced.add(id(self.tree.parent(node)))
            for piece in (p for item in getattr(edit, "items", ()) for p in item):
                if isinstance(piece, Comments):
                    self.moved.update(sequences.comments_around(self.tree, piece.item))
        children: list[Node] = []
        for current in (node, *self.tree.ancestors(node)):
            known = id(current) in self.dirty
            self.dirty.setdefault(id(current), []).extend(children)
            if known:
                break
            children = [current]

    def _copy(self, start: int, end: int) -> str:
        self.printed.update(self.source.comments_in(start, end))
        return self.source.text[start:end]

    def _splice(self, node: Node, start: int, end: int) -> str:
        """The text between these offsets, with the node's edited children rendered."""
        spots = sorted(map(self.tree.spot, self.dirty.get(id(node), ())), key=lambda s: s.start)
        pieces = []
        for spot in spots:
            if start <= spot.start and spot.end <= end:
                pieces += [self._copy(start, spot.start), self._render(spot.node)]
                start = spot.end
        return "".join([*pieces, self._copy(start, end)])

    def _render(self, node: Node, bare: bool = False, operand: bool = False) -> str:
        spot = self.tree.spot(node)
        start, end = layout.inner_span(self.tree, node)
        code, loose = self._edited(node, start, end)
        enclosed = start != spot.start and not bare
        tight = not loose and (id(node) in self.own or layout.is_atom(node)) and start == spot.start
        for wrap in sorted(self.wraps.get(id(node), ()), key=lambda w: not (w.loose or w.inner)):
            if wrap.loose and not tight and not isinstance(node, cst.BooleanOperation | cst.Call):
                code = f"({code})"
            code = self._expand(wrap.before, node) + code + self._expand(wrap.after, node)
            loose, tight = wrap.loose, not wrap.loose
        if enclosed:
            return self._copy(spot.start, start) + code + self._copy(end, spot.end)
        if (operand and not tight) or (loose and not layout.takes_any_expression(self.tree, node)):
            return f"({code})"
        return code

    def _edited(self, node: Node, start: int, end: int) -> tuple[str, bool]:
        edit = self.own.get(id(node))
        if isinstance(edit, Replace):
            code = self._expand(edit.template, node) if edit.template else self._removal(node)
            return self._displaced(start, end) + code, edit.loose
        if isinstance(edit, Unwrap):
            code = self._unwrapped(edit)
            return self._displaced(start, end) + code, False
        head_end = self._head_end(node)
        if id(node) in self.resequenced:
            low, high = sequences.interior(self.tree, node, start, end)
            head = self._splice(node, start, head_end or low)
            tail = self._copy(head_end or low, low) + str(self._sequence(node))
            tail += self._copy(high, end)
        elif head_end and id(node) in self.dirty:
            head, tail = self._splice(node, start, head_end), self._splice(node, head_end, end)
        else:
            return self._splice(node, start, end), False
        if head_end and "\n" not in self.source.text[start:head_end]:
            column = head_end - self.source.line_start(head_end)
            tail = layout.realign(tail, column, len(head) - (head_end - start))
        return head + tail, False

    def _head_end(self, node: Node) -> int | None:
        """The end of the callee or key, whose length decides where aligned lines begin."""
        head = getattr(node, "func", None) or getattr(node, "keyword", None)
        head = node.key if isinstance(node, cst.DictElement) else head
        return self.tree.spot(head).end if isinstance(head, cst.CSTNode) else None

    def _displaced(self, start: int, end: int) -> str:
        """Marks for the comments in this stretch that nothing has printed."""
        inside = self.source.comments_in(start, end)
        lost = [at for at in inside if at not in self.printed and at not in self.moved]
        self.printed.update(lost)
        return "".join(map(layout.comment_mark, lost))

    def _removal(self, node: Node) -> str:
        block = self.tree.parent(node)
        if not isinstance(node, cst.BaseStatement):
            return "pass" if isinstance(node, cst.BaseSmallStatement) else ""
        if isinstance(block, cst.IndentedBlock) and node is block.body[0]:
            if all(self.own.get(id(other)) == Replace(other, ()) for other in block.body):
                return "pass"
        return layout.REMOVED

    def _unwrapped(self, edit: Unwrap) -> str:
        block, spot = self.tree.spot(edit.block), self.tree.spot(edit.node)
        code = self._splice(edit.block, block.start, block.end)
        return layout.shift(
            code, self.source.indent_at(block.start), self.source.indent_at(spot.start)
        )

    def _expand(self, template: Template, at: Node) -> str:
        base = indent = self.source.indent_at(self.tree.spot(at).start)
        code = ""
        for piece in template:
            if isinstance(piece, str):
                piece = (
                    piece.replace('"', layout.quote_at(self.tree, at)) if '"' in piece else piece
                )
                if "\n" in piece:
                    piece = piece.replace("\t", layout.indent_unit(self.source))
                    last = piece.rpartition("\n")[2]
                    indent = base + last[: len(last) - len(last.lstrip())]
                code += piece.replace("\n", f"\n{base}")
            elif isinstance(piece, Verbatim):
                code += piece.text
            elif isinstance(piece, Imported | Helper):
                code += self.namer(piece, at)
            elif isinstance(piece, Comments):
                code += "".join(
                    map(layout.comment_mark, sequences.comments_around(self.tree, piece.item))
                )
            else:
                node = piece.node if isinstance(piece, Operand | Bare) else piece
                moved = self._render(node, isinstance(piece, Bare), isinstance(piece, Operand))
                code += layout.shift(
                    moved, self.source.indent_at(self.tree.spot(node).start), indent
                )
        return code

    def _gap(self, start: int, end: int) -> Gap:
        text, blanked = self._copy(start, end), self.source.blanked[start:end]
        for offset in reversed(self.source.comments_in(start, end)):
            if offset in self.moved:
                low, high = (
                    len(text[: offset - start].rstrip()),
                    self.source.line_end(offset) - start,
                )
                text, blanked = text[:low] + text[high:], blanked[:low] + blanked[high:]
        return Gap.parse(text, blanked)

    def _sequence(self, node: Node) -> Sequence:
        items = sequences.items_of(node)
        sequence = Sequence([""] * len(items), [self._gap(*g) for g in self._gaps(node)])
        originals: list[Node | None] = list(items)
        for append in self.appends.get(id(node), ()):
            index = len(originals) if append.before is None else originals.index(append.before)
            sequence.insert(index, self._expand(append.item, items[-1] if items else node))
            originals.insert(index, None)
        marks = ""
        for index, item in reversed(list(enumerate(originals))):
            edit = self.own.get(id(item))
            if isinstance(edit, Inline):
                self._inline(sequence, index, edit)
            elif isinstance(edit, Items):
                sequence.splice(index, [self._expand(each, edit.node) for each in edit.items])
                spot = self.tree.spot(edit.node)
                marks = self._displaced(spot.start, spot.end) + marks
            elif item:
                sequence.items[index] = self._render(item)
            if marks and index < len(sequence.items):
                sequence.items[index], marks = marks + sequence.items[index], ""
        if marks:
            sequence.gaps[0] = replace(sequence.gaps[0], comma=marks)
        if isinstance(node, cst.Tuple) and len(sequence.items) == 1:
            sequence.gaps[1] = replace(sequence.gaps[1], comma=",")
        return sequence

    def _gaps(self, node: Node) -> list[tuple[int, int]]:
        spots = [self.tree.spot(item) for item in sequences.items_of(node)]
        low, high = sequences.interior(self.tree, node, *layout.inner_span(self.tree, node))
        starts, ends = [low, *(s.end for s in spots)], [*(s.start for s in spots), high]
        return list(zip(starts, ends, strict=True))

    def _inline(self, outer: Sequence, index: int, edit: Inline) -> None:
        spot, inner = self.tree.spot(edit.node), self._sequence(edit.inner)
        separator, old = outer.separator(index), inner.gaps[0].indent
        items, between = inner.items, inner.gaps[1:-1]
        if separator.indent is not None and old is not None:
            items = [layout.shift(item, old, separator.indent) for item in items]
            between = [gap.shifted(old, separator.indent) for gap in between]
        elif separator.indent is not None:
            between = [separator if gap.indent is None else gap for gap in between]
        opening, *_, closing = self._gaps(edit.inner) * 2
        self.printed.difference_update(self.source.comments_in(*opening))
        after, beside = outer.gaps[index + 1], inner.gaps[-1]
        if after.indent is not None and not after.rest.strip():
            lines = beside.shifted(old or "", separator.indent or "").lines + after.lines
            outer.gaps[index + 1] = replace(after, rest=beside.rest.rstrip(), lines=lines)
        else:
            self.printed.difference_update(self.source.comments_in(*closing))
        first, *others = items or ["**{}"]
        outer.splice(index, [self._displaced(spot.start, spot.end) + first, *others], between)
