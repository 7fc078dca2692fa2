"""Line ends: taken off for editing, and put back line by line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_END = re.compile(r"\r\n?|\n")


def normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def restore_ends(original: str, edited: str) -> str:
    """Give `edited` the line ends of `original`. A new line takes its neighbour's."""
    if "\r" not in original:
        return edited
    ends = _END.findall(original)
    if len(set(ends)) == 1:
        return edited.replace("\n", ends[0])
    old, (*new, last) = _END.split(original)[:-1], edited.split("\n")
    origins = _origins(old, new, rough=True)
    return "".join(line + ends[max(at, 0)] for line, at in zip(new, origins, strict=True)) + last


def _origins(old: list[str], new: list[str], *, rough: bool) -> Iterator[int]:
    """For each new line, the index of the old line that it is, replaces or follows.

    The rough pass overlooks frequent lines to stay fast; an exact one pairs what it leaves.
    """
    for kind, start, stop, first, end in SequenceMatcher(None, old, new, rough).get_opcodes():
        if rough and kind == "replace":
            yield from (start + at for at in _origins(old[start:stop], new[first:end], rough=False))
        else:
            yield from (min(start + step, stop - 1) for step in range(end - first))
