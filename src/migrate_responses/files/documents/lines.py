"""Line ends: taken off for editing, and put back line by line."""

import re
from collections.abc import Iterator

from migrate_responses.files.align import shared_lines

_END = re.compile(r"\r\n?|\n")


def normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def restore_ends(original: str, edited: str) -> str:
    """Give `edited` the line ends of `original`. A new line takes its neighbour's."""
    if "\r" not in original:
        return edited
    ends = _END.findall(original)
    if len(set(ends)) == 1:
        return edited.replace("\n", ends[0])
    old, (*new, last) = _END.split(original)[:-1], edited.split("\n")
    origins = _origins(old, new)
    return "".join(line + ends[max(at, 0)] for line, at in zip(new, origins, strict=True)) + last


def _origins(old: list[str], new: list[str]) -> Iterator[int]:
    """For each new line, the index of the old line that it is, replaces or follows."""
    shared = shared_lines(
        *([line.encode(errors="replace") for line in each] for each in (old, new))
    )
    old_done = new_done = 0
    for at_old, at_new in [*shared, (len(old), len(new))]:
        yield from (min(old_done + step, at_old - 1) for step in range(at_new - new_done))
        if at_new < len(new):
            yield at_old
        old_done, new_done = at_old + 1, at_new + 1
