"""The bracket structure of rendered code, which has no tree."""

import re
from collections.abc import Iterator

from migrate_responses.syntax.blanking import BRACKET, blank

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


def pairs(blanked: str) -> Iterator[tuple[int, int]]:
    """The offsets of the outermost brackets. One that stays open is paired with the end."""
    depth = opening = 0
    for found in BRACKET.finditer(blanked):
        if found[0] in OPENERS:
            opening, depth = opening if depth else found.start(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                yield opening, found.start()
    if depth:
        yield opening, len(blanked)


def outermost(code: str) -> str:
    """The code blanked, and with underscores for all that is within brackets."""
    blanked, pieces, done = blank(code), [], 0
    for opening, closing in pairs(blanked):
        pieces += [blanked[done : opening + 1], "_" * (closing - opening - 1)]
        done = closing
    return "".join([*pieces, blanked[done:]])


def depth_change(blanked: str) -> int:
    return sum(map(blanked.count, OPENERS)) - sum(map(blanked.count, CLOSERS))


def lines(code: str) -> list[str]:
    """The lines, counting a multi-line string as part of its first."""
    return cut(code, [found.span() for found in re.finditer("\n", blank(code))])


def cut(code: str, spans: list[tuple[int, int]]) -> list[str]:
    """What is left between these stretches."""
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(code)]
    return [code[start:end] for start, end in zip(starts, ends, strict=True)]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def spans_lines(code: str) -> bool:
    """Whether the code has a line break that only brackets around it allow."""
    return "\n" in code and "\n" in outermost(code).replace("\\\n", "")


def hangs(code: str) -> bool:
    """Whether the code opens a bracket at the end of its first line and closes it on its own."""
    first, *others = blank(code).split("\n")
    is_closed = bool(others) and others[-1].lstrip().startswith(CLOSERS)
    return is_closed and first.rstrip().endswith(OPENERS)
