"""Compare two texts, leaving out what differs between two runs of the old program too."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate_responses.files.align import shared_lines

_SEPARATORS = re.compile(r"([^\w.:+-]+)")
_NONE = re.compile(r"None|null")


class Hunk(NamedTuple):
    start: int  # the index of the first old line
    removed: Sequence[str]
    added: Sequence[str]

    def shown(self) -> list[str]:
        return [f"- {line}" for line in self.removed] + [f"+ {line}" for line in self.added]


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """The stretches that differ. One with as many lines on both sides is given line by line."""
    for stretch in _stretches(old, new):
        if len(stretch.removed) != len(stretch.added):
            yield stretch
            continue
        for index, (a, b) in enumerate(zip(stretch.removed, stretch.added, strict=True)):
            if a != b:
                yield Hunk(stretch.start + index, [a], [b])


def steady_hunks(old: Sequence[str], again: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """The hunks between `old` and `new` that the old program's second run does not explain."""
    if old == new or (old != again and sorted(old) == sorted(new)):
        return
    variants: dict[int, str] = {}
    unsteady: set[int] = set()
    for noise in hunks(old, again):
        if len(noise.removed) == len(noise.added):
            variants[noise.start] = noise.added[0]
        else:
            unsteady.update(_span(noise))
    for hunk in hunks(old, new):
        if unsteady.issuperset(_span(hunk)):
            continue
        if len(hunk.removed) == len(hunk.added) and hunk.start in variants:
            if _varies_alike(hunk.removed[0], variants[hunk.start], hunk.added[0]):
                continue
        yield hunk


def is_none_as_empty(old: Sequence[str], again: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the only steady change is that `None` or `null` has become empty text."""
    before, after = (len(_NONE.findall("\n".join(text))) for text in (old, new))
    bare = (list(map(_bare, text)) for text in (old, again, new))
    return before > after and not any(steady_hunks(*bare))


def line_in(new: Sequence[str], old: Sequence[str], line: int, sign: str) -> int:
    """Where a line of the old text, counted from 1, stands in the new one.

    Among the lines that replace it, the nearest that holds `sign` is taken.
    """
    shift = 0
    for hunk in _stretches(old, new):
        if hunk.start >= line:
            break
        if line <= hunk.start + len(hunk.removed):
            wanted = line - hunk.start
            signed = [number for number, text in enumerate(hunk.added, 1) if sign in text]
            offered = signed or range(1, len(hunk.added) + 1) or [1]
            return hunk.start + shift + min(offered, key=lambda n: abs(n - wanted))
        shift += len(hunk.added) - len(hunk.removed)
    return line + shift


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    i = j = 0
    for next_i, next_j in [*shared_lines(_encoded(old), _encoded(new)), (len(old), len(new))]:
        if (i, j) != (next_i, next_j):
            yield Hunk(i, old[i:next_i], new[j:next_j])
        i, j = next_i + 1, next_j + 1


def _bare(text: str) -> str:
    return _NONE.sub("", text).replace("''", "").replace('""', "")


def _encoded(lines: Sequence[str]) -> list[bytes]:
    return [line.encode("utf-8", "backslashreplace") for line in lines]


def _span(hunk: Hunk) -> range:
    return range(hunk.start, hunk.start + len(hunk.removed) + 1)


def _varies_alike(old: str, again: str, new: str) -> bool:
    """Whether the new line keeps every word on which the two old lines agree."""
    first, second, third = (_SEPARATORS.split(line) for line in (old, again, new))
    if len(first) == len(second) == len(third):
        return all(a != b or a == c for a, b, c in zip(first, second, third, strict=True))
    head, tail = _in_common(first, second), _in_common(first[::-1], second[::-1])
    return _in_common(first, third) >= head and _in_common(first[::-1], third[::-1]) >= tail


def _in_common(first: list[str], second: list[str]) -> int:
    """How many words two lists start with alike."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
