"""The one editor for comma-separated items: arguments, elements, parameters, imported names."""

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
        if "\\\n" in blanked and blanked.count("\n") == blanked.count("\\\n"):
            return cls(text[:at], text[at:])  # to Python, that is one line
        if "\n" in text[:at]:  # a leading comma, or one on a line of its own
            text, at = "," + text[: at - 1] + text[at:].lstrip(" "), 1
        first, *others = text[at:].split("\n")
        return cls(text[:at], first, tuple(others[:-1]), others[-1] if others else None)

    @property
    def comments(self) -> list[str]:
        return [line[line.index("#") :] for line in (self.rest, *self.lines) if "#" in line]

    def indented(self, indent: str) -> "Gap":
        lines = tuple(line.strip() and indent + line.lstrip() for line in self.lines)
        return replace(self, lines=lines, indent=None if self.indent is None else indent)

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

    def explode(self, indent: str, closing: Gap) -> None:
        """Give each item a line of its own."""
        between = [Gap(",", "", (), indent)] * (len(self.items) - 1)
        self.gaps = [Gap(indent=indent), *between, Gap(closing.comma, indent=closing.indent)]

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
            merged = after if is_last and not before.comments else before
        elif after.indent is not None:
            merged = before if index == 0 and not is_last and not after.comments else after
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
