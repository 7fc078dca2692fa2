"""Find the definitions in a file without parsing it, so that only those in use get parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = re.compile(r"(?:async[ \t]+)?(def|class)[ \t]+(\w+)")
_INDENTED = re.compile(r"\n\f*([ \t]+)(?=\S)")


class Definition(NamedTuple):
    name: str
    is_class: bool
    start: int  # of the first decorator, if any
    header: int  # of the `def` or `class`
    end: int
    indent: str


def definitions(blanked: str, within: Definition | None = None) -> list[Definition]:
    """The functions and classes directly in a module, or in the body of a class."""
    if within is None:
        if _depth(blanked):
            return []  # broken: the parser will read it whole, and say so
        indent, start, end = "", 0, len(blanked)
    else:
        first = next(_line_starts(blanked, _INDENTED, within.header, within.end), None)
        if first is None:
            return []
        indent, start, end = first[1], within.header, within.end
    level = re.compile(rf"\n\f*{indent}(?=\S)")
    starts = [found.end() for found in _line_starts(blanked, level, start, end)]
    if within is None and blanked[:1].strip():
        starts.insert(0, 0)
    found, decorated = [], None
    for begin, following in zip(starts, [*starts[1:], end], strict=False):
        if blanked[begin] == "@":
            decorated = begin if decorated is None else decorated
            continue
        if header := _HEADER.match(blanked, begin):
            stop = begin + len(blanked[begin:following].rstrip())
            opening = begin if decorated is None else decorated
            found.append(Definition(header[2], header[1] == "class", opening, begin, stop, indent))
        decorated = None
    return found


def _line_starts(
    blanked: str, pattern: re.Pattern[str], start: int, end: int
) -> Iterator[re.Match[str]]:
    """The matches that are not within brackets or after a backslash."""
    brackets = 0
    for found in pattern.finditer(blanked, start, end):
        brackets += _depth(blanked[start : found.start()])
        start = found.start()
        if not brackets and blanked[start - 1 : start] != "\\":
            yield found


def _depth(blanked: str) -> int:
    """How many more brackets the text opens than it closes."""
    count = blanked.count
    return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")
