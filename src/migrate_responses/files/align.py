"""Finds the lines that two versions of a file share, in close to linear time.

difflib alone is quadratic or worse on a large file with many edits. Here, lines that are unique
in both versions pin them together (patience diff), and difflib sees only the short gaps between.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_SHORT = 100  # lines on both sides of a gap together

Lines = Sequence[bytes]


def shared_lines(old: Lines, new: Lines) -> Iterator[tuple[int, int]]:
    """Pairs of indexes of equal lines, rising on both sides."""
    i = j = 0
    for next_i, next_j in [*_anchors(old, new), (len(old), len(new))]:
        for x, y in _within_gap(old[i:next_i], new[j:next_j]):
            yield i + x, j + y
        if next_i < len(old):
            yield next_i, next_j
        i, j = next_i + 1, next_j + 1


def _anchors(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """The longest run of unique lines that keep their order."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: j for j, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1}
    pairs = [(i, where[line]) for i, line in enumerate(old) if line in where]
    ends: list[int] = []  # for each length, the least index at which a run can end
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def _within_gap(old: Lines, new: Lines) -> Iterator[tuple[int, int]]:
    if old != new and len(old) + len(new) <= _SHORT:
        for i, j, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
            yield from ((i + step, j + step) for step in range(size))
        return
    i = j = 0
    while match := _nearest_match(old, new, i, j):
        yield match
        i, j = match[0] + 1, match[1] + 1


def _nearest_match(old: Lines, new: Lines, i: int, j: int) -> tuple[int, int] | None:
    """Reads both sides in step, so it costs no more than the lines that it passes over."""
    seen_old: dict[bytes, int] = {}
    seen_new: dict[bytes, int] = {}
    while i < len(old) or j < len(new):
        if i < len(old):
            if old[i] in seen_new:
                return i, seen_new[old[i]]
            seen_old.setdefault(old[i], i)
        if j < len(new):
            if new[j] in seen_old:
                return seen_old[new[j]], j
            seen_new.setdefault(new[j], j)
        i, j = i + 1, j + 1
    return None
