"""The one editor for comma-separated items: arguments, elements, parameters, imported names."""

import re
from dataclasses import dataclass, replace

import libcst as cst

from migrate_responses.syntax.tree import Node, Tree


@dataclass(frozen=True)
class Gap:
    """The text between two items, or between an item and a bracket."""

    comma: str = ""  # with any space before it
    rest: str = ""  # of the line, a comment included
    lines: tuple[str, ...] = ()  # whole lines: comments and blanks
    indent: str | None = None  # None if the gap is within one line

    @classmethod
    def parse(cls, text: str, blanked: str) -> "Gap":
        at = blanked.find(",") + 1
        if "\n" in text[:at]:  # a leading comma, or one on a line of its own
            text, at = "," + text[: at - 1] + text[at:].lstrip(" "), 1
        first, *others = text[at:].split("\n")
        return cls(text[:at], first, tuple(others[:-1]), others[-1] if others else None)

    @property
    def has_comments(self) -> bool:
        return "#" in "".join((self.rest, *self.lines))

    def shifted(self, old: str, new: str) -> "Gap":
        lines = tuple(new + line.removeprefix(old) if line.strip() else line for line in self.lines)
        indent = None if self.indent is None else new + self.indent.removeprefix(old)
        return replace(self, lines=lines, indent=indent)

    def __str__(self) -> str:
        lines = () if self.indent is None else (*self.lines, self.indent)
        return "\n".join((self.comma + self.rest, *lines))


class Sequence:
    """Items as text, with the gap before each and one after the last."""

    def __init__(self, items: list[str], gaps: list[Gap]) -> None:
        self.items = items
        self.gaps = gaps

    def __str__(self) -> str:
        pairs = zip(self.gaps, [*self.items, ""], strict=True)
        return "".join(f"{gap}{item}" for gap, item in pairs)

    def separator(self, index: int) -> Gap:
        """What goes between the item at this index and a new neighbour."""
        before, after = self.gaps[index : index + 2]
        is_last = index == len(self.items) - 1
        if before.indent is not None and (after.indent is not None or is_last):
            return Gap(",", "", (), before.indent)
        if index == 0 and not is_last and after.indent is not None:
            return Gap(",", "", (), after.indent)
        return Gap(",", " ")

    def splice(self, index: int, items: list[str], between: list[Gap] | None = None) -> None:
        """Put any number of items in place of one."""
        if not items:
            self._remove(index)
            return
        separator = self.separator(index)
        gaps = between or [separator] * (len(items) - 1)
        self.items[index : index + 1] = items
        self.gaps[index + 1 : index + 1] = gaps

    def insert(self, index: int, item: str) -> None:
        if not self.items:
            self.items, self.gaps = [item], [Gap(), self.gaps[0]]
        elif index == 0:
            self.splice(0, [item, self.items[0]])
        else:
            separator, after = self.separator(index - 1), self.gaps[index]
            if separator.indent is not None and after.indent is not None:
                separator, after = replace(separator, rest=after.rest), replace(after, rest="")
            self.items.insert(index, item)
            self.gaps[index : index + 1] = [separator, after]

    def _remove(self, index: int) -> None:
        before, after = self.gaps[index : index + 2]
        is_last = index == len(self.items) - 1
        if before.indent is not None and after.indent is not None:
            beside = (before.indent + after.rest.strip(),) if "#" in after.rest else ()
            merged = replace(before, lines=before.lines + beside + after.lines, indent=after.indent)
        elif before.indent is not None:
            merged = after if is_last and not before.has_comments else before
        elif after.indent is not None:
            merged = before if index == 0 and not is_last and not after.has_comments else after
        else:
            merged = before if index == 0 else after
        del self.items[index]
        self.gaps[index : index + 2] = [replace(merged, comma=after.comma if index else "")]


def items_of(node: Node) -> list[Node]:
    if isinstance(node, cst.Call):
        return list(node.args)
    if isinstance(node, cst.ImportFrom | cst.Import):
        return [] if isinstance(node.names, cst.ImportStar) else list(node.names)
    if isinstance(node, cst.Parameters):
        return [child for child in node.children if not isinstance(child, cst.Comma)]
    return list(getattr(node, "elements", ()))


def interior(tree: Tree, node: Node, start: int, end: int) -> tuple[int, int]:
    """The offsets between the brackets; `start` and `end` leave out grouping parentheses."""
    blanked = tree.source(node).blanked
    if isinstance(node, cst.Call):
        return blanked.index("(", tree.spot(node.func).end) + 1, end - 1
    if isinstance(node, cst.Parameters):
        return start, end
    if isinstance(node, cst.ImportFrom) and node.lpar:
        return blanked.index("(", start) + 1, end - 1
    if isinstance(node, cst.ImportFrom | cst.Import):
        return tree.spot(items_of(node)[0]).start, end
    if isinstance(node, cst.Tuple) and not node.lpar:
        return start, end
    return start + 1, end - 1


def comments_around(tree: Tree, item: Node) -> list[int]:
    """The offsets of the comments on the lines above an item, and of the one beside it."""
    spot = tree.spot(item)
    source, start = spot.source, spot.start
    while start and source.blanked[start - 1].isspace():
        start -= 1
    start = min(source.line_end(start), spot.start)
    alone = re.compile(r"[ \t,]*(\n|\Z)").match(source.blanked, spot.end)
    ranges = [(start, spot.start), (spot.end, alone.end() if alone else spot.end)]
    return [offset for low, high in ranges for offset in source.comments_in(low, high)]
