"""A requirement as a span of text, and the patterns that every file format shares."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

PYTHON = "python"  # the interpreter's version is treated as one more package

CLAUSE = r"[<>=!~]=?=?[ \t]*v?\d[\w.*+!]*+"
SPECIFIER = rf"{CLAUSE}(?:[ \t]*,[ \t]*{CLAUSE})*+"
NAME = r"(?P<name>[A-Za-z0-9][\w.-]*+)(?:[ \t]*+\[[^\[\]\n]*+\])?"
REQUIREMENT = (
    rf"{NAME}[ \t]*+(?:(?P<url>@)|\(?[ \t]*+(?P<specifier>(?:{SPECIFIER})?)[ \t]*+\)?"
    r"[ \t]*+(?=[;#\\\r\n]|--|$))"
)

# Only a "specifier" is edited. A "manual" one is where an edit would not be safe.
PinKind = Literal["specifier", "url", "locked", "manual"]


class Pin(NamedTuple):
    name: str  # as it is written
    start: int  # the span of the specifier, which is empty for a bare name
    stop: int
    kind: PinKind = "specifier"
    word: int | None = None  # where the requirement starts, if it is an unquoted shell word


Finder = Callable[[str], Iterator[Pin]]


def pin_of(match: re.Match[str], offset: int = 0) -> Pin:
    """From a match with the groups of `REQUIREMENT`, in text that starts at `offset`."""
    kind: PinKind = "url" if match.groupdict().get("url") else "specifier"
    start, stop = match.span(kind)
    return Pin(match["name"], start + offset, stop + offset, kind)


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
