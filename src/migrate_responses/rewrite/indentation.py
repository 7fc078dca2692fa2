"""Keep continuation lines in step with code that moves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from migrate_responses.rewrite.brackets import OPENERS, indent_of, lines, spans_lines
from migrate_responses.syntax.blanking import BRACKET, blank

_SLOPPY = 3  # columns by which a line may fall short of the bracket that it aligns with


def shift(code: str, old: str, new: str) -> str:
    """Change the indentation of the continuation lines, but not within strings."""
    if old == new or "\n" not in code:
        return code
    first, *others = lines(code)
    moved = (new + line[len(old) :] if line and line.startswith(old) else line for line in others)
    return "\n".join([first, *moved])


def move(code: str, old: str, new: str) -> str:
    """Re-indent an expression that stood after the text `old` on its line, and now after `new`."""
    column = " " * len(old)
    if spans_lines(code) and all(line.startswith(column) for line in lines(code)[1:]):
        return shift(code, column, " " * len(new))
    return shift(code, indent_of(old), indent_of(new))


def realign(new: list[str], old: list[str]) -> list[str]:
    """The new lines of a statement, aligned with their brackets as the old ones were.

    Edits leave the indentation of a line alone, so that tells which bracket it belonged to.
    """
    offsets: dict[int, int] = {}
    for line, bracket, _ in _walk(old):
        if bracket and bracket.column and _columns(line) >= bracket.column - _SLOPPY:
            offsets.setdefault(_columns(line), _columns(line) - bracket.column)
    walked = list(_walk(new)) if offsets else []
    for line, bracket, _ in reversed(walked):
        if bracket and bracket.column and (indent := _columns(line)) in offsets:
            bracket.moved = bracket.column + offsets[indent] - indent
    aligned = []
    for line, bracket, opened in walked:
        moved = 0
        if bracket:
            moved = bracket.line_moved + bracket.moved * (_columns(line) > bracket.line_indent)
        for each in opened:
            each.line_moved = moved
        aligned.append(_moved(line, moved))
    return aligned or new


def realign_comments(new: list[str], old: list[str]) -> Iterator[str]:
    """The new lines, with the comments that stood in one column still in it."""
    columns = {comment: len(line) - len(comment) for line in old if (comment := _beside(line))}
    counts, unchanged = Counter(columns.values()), set(old)
    padded = {columns[c] for line in old if (c := _beside(line)) and line.endswith(f"   {c}")}
    for line in new:
        comment = _beside(line)
        column = columns.get(comment, 0)
        if column in padded and counts[column] > 1 and line not in unchanged:
            line = f"{line.removesuffix(comment).rstrip()}  ".ljust(column) + comment
        yield line


def _beside(line: str) -> str:
    end = len(blank(line).rstrip()) if "#" in line else 0
    return line[end:].lstrip() if end else ""


@dataclass
class _Bracket:
    column: int  # of the code that follows it on its line; 0 if there is none
    line_indent: int
    line_moved: int = 0
    moved: int = 0  # along its line


def _walk(code: list[str]) -> Iterator[tuple[str, _Bracket | None, list[_Bracket]]]:
    """Each line, the bracket that it starts in, and those that it opens."""
    stack: list[_Bracket] = []
    for line in code:
        blanked, around, opened = blank(line).rstrip(), stack[-1] if stack else None, []
        for found in BRACKET.finditer(blanked):
            if found[0] in OPENERS:
                column = len(line[: found.end()].rpartition("\n")[2].expandtabs(4))
                opened.append(_Bracket(column * (found.end() < len(blanked)), _columns(line)))
                stack.append(opened[-1])
            elif stack:
                stack.pop()
        yield line, around if line.strip() else None, opened


def _columns(line: str) -> int:
    return len(indent_of(line).expandtabs(4))


def _moved(line: str, columns: int) -> str:
    if not columns:
        return line
    tabs = len(line) - len(line.lstrip("\t"))
    total = max(_columns(line) + columns, 0)
    tabs = min(tabs, total // 4)
    return "\t" * tabs + " " * (total - 4 * tabs) + line.lstrip(" \t")
