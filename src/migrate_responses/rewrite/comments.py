"""Keep the comments of removed code: each leaves a mark, and is printed at that mark's line."""

import re

from migrate_responses.rewrite import brackets
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree

MARK = re.compile(r"\0(-?\d+)\0")  # source never holds NUL
PRAGMA = re.compile(r"#\s*(?:noqa|nosec|type:|pyright:|pylint:|pragma:|fmt:)", re.IGNORECASE)
_ALONE = re.compile(r"[ \t,]*(?:\n|\Z)")


class Ledger:
    """Sees to it that each comment of a file is printed once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.printed: set[int] = set()  # by offset
        self._added: list[str] = []

    def marks(self, offsets: list[int]) -> str:
        """Marks for those of these comments that are not printed yet."""
        return "".join(f"\0{at}\0" for at in offsets if at not in self.printed)

    def new_mark(self, comment: str) -> str:
        self._added.append(comment)
        return f"\0{-len(self._added)}\0"

    def settle(self, text: str) -> str:
        """Put each marked comment above its line, or beside it if it instructs a tool."""
        if not MARK.search(text):
            return text
        statements: list[list[str]] = [[]]
        for line in brackets.lines(text):
            statements[-1].append(line)
            if not line.endswith("\\") or not blank(line).endswith("\\"):
                statements.append([])
        return "\n".join(self._settled("\n".join(joined)) for joined in statements[:-1])

    def _settled(self, line: str) -> str:
        if "\0" not in line:
            return line
        numbers = [int(number) for number in MARK.findall(line)]
        line, above = MARK.sub("", line), []
        for at in sorted(set(numbers) - self.printed, key=lambda at: (at < 0, abs(at))):
            self.printed.add(at)
            comment = self._source.comments[at] if at >= 0 else self._added[-at - 1]
            if PRAGMA.match(comment) and blank(line) == blank(line).rstrip() != "":
                line += f"  {comment}"
            else:
                above.append(f"{brackets.indent_of(line)}{comment}\n")
        return "".join([*above, line])


def around(tree: Tree, item: Node) -> list[int]:
    """The offsets of the comments on the lines above an item, and of the one beside it."""
    spot = tree.spot(item)
    source, start = spot.source, spot.start
    while start and source.blanked[start - 1].isspace():
        start -= 1
    start = min(source.line_end(start), spot.start) if start else 0
    alone = _ALONE.match(source.blanked, spot.end)
    ranges = [(start, spot.start), (spot.end, alone.end() if alone else spot.end)]
    return [offset for low, high in ranges for offset in source.comments_in(low, high)]


def start_with_comments(tree: Tree, statement: Node) -> int:
    """The start of a statement's line, or of the comments that lead directly to it."""
    source = tree.source(statement)
    start = source.line_start(tree.spot(statement).start)
    for offset in reversed(around(tree, statement)):
        if source.line_end(offset) + 1 == start and not source.is_fixed_comment(offset):
            start = source.line_start(offset)
    return start
