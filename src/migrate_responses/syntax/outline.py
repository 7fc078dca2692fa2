"""Find the definitions in a file without parsing it, so that only those in use get parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MOST_BRACKETS = 200  # open at once; CPython's own limit
MOST_TERMS = 5_000  # in one chain of operators or joined strings

_LITERAL = re.compile(
    r"#[^\n]*+"
    r'|"(?:""(?:[^"\\]++|\\.|"(?!""))*+"""|(?:[^"\\\n]++|\\.)*+")'
    r"|'(?:''(?:[^'\\]++|\\.|'(?!''))*+'''|(?:[^'\\\n]++|\\.)*+')",
    re.DOTALL,
)
_HEADER = re.compile(r"(?:async[ \t]+)?(def|class)[ \t]+(\w+)")
_INDENTED = re.compile(r"\n\f*([ \t]+)(?=\S)")
_PUNCTUATION = re.compile(r'[][(){},\n]|[-+*/%|&^.~]|"+|\b(?:and|or|if|not|lambda)\b')


class Definition(NamedTuple):
    name: str
    is_class: bool
    start: int  # of the first decorator, if any
    header: int  # of the `def` or `class`
    end: int
    indent: str


def blank(text: str) -> str:
    """The same length of text, with comments as spaces and strings as runs of quotes."""
    return _LITERAL.sub(lambda found: (" " if found[0][0] == "#" else '"') * len(found[0]), text)


def definitions(blanked: str, within: Definition | None = None) -> list[Definition]:
    """The functions and classes directly in a module, or in the body of a class."""
    if within is None:
        if _depth(blanked, 0, len(blanked)):
            return []  # broken, or nested f-strings: the parser will have to read it whole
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


def too_deep(blanked: str) -> str | None:
    """The limit that this code exceeds, if any: past these the parser would crash or crawl."""
    if len(blanked) < 2 * MOST_BRACKETS:
        return None
    outer: list[int] = []
    terms = 0
    for token in _PUNCTUATION.findall(blanked.replace("\\\n", "")):
        if token in "([{":
            outer.append(terms + 1)
            terms = 0
            if len(outer) > MOST_BRACKETS:
                return f"more than {MOST_BRACKETS} nested brackets"
        elif token in ")]}":
            terms = outer.pop() if outer else 0
        elif token == "," or (token == "\n" and not outer):
            terms = 0
        elif token != "\n":
            terms += 1
            if terms > 2 * MOST_TERMS:
                return f"an expression of more than {MOST_TERMS:,} terms"
    return None


def _line_starts(
    blanked: str, pattern: re.Pattern[str], start: int, end: int
) -> Iterator[re.Match[str]]:
    """The matches that are not within brackets or after a backslash."""
    depth = 0
    for found in pattern.finditer(blanked, start, end):
        depth += _depth(blanked, start, found.start())
        start = found.start()
        if not depth and blanked[start - 1 : start] != "\\":
            yield found


def _depth(blanked: str, start: int, end: int) -> int:
    piece = blanked[start:end]
    return sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
