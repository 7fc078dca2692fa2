"""A notebook as one Python module, so that names can be followed across its cells."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from migrate_responses.files.documents.base import Unreadable
from migrate_responses.files.documents.cells import CodeCells
from migrate_responses.files.documents.lines import normalise, restore_ends
from migrate_responses.files.documents.magics import Disguised

CELL_END = "# <<< end of notebook cell >>>"


class Notebook:
    is_notebook = True

    def __init__(self, data: bytes) -> None:
        self._file = CodeCells(data)
        self._sources = [normalise(cell.source) for cell in self._file.cells]
        if any(CELL_END in source or "\0" in source for source in self._sources):
            raise Unreadable(f"a cell holds NUL bytes or the reserved comment {CELL_END!r}")
        self._disguised = [Disguised(source) for source in self._sources]
        self._starts = list(accumulate((s.count("\n") + 2 for s in self._sources), initial=1))
        self.text = _join([cell.text for cell in self._disguised])

    def encode(self, text: str) -> bytes:
        *parts, rest = text.split(f"{CELL_END}\n")
        if rest.strip() or len(parts) != len(self._disguised):
            raise ValueError("an edit moved the boundary of a notebook cell")
        sources = []
        for cell, disguised, part in zip(self._file.cells, self._disguised, parts, strict=True):
            edited = part.rstrip(" \t").removesuffix("\n")
            if edited == disguised.text:
                sources.append(cell.source)
            else:
                sources.append(restore_ends(cell.source, disguised.restore(edited)))
        return self._file.encode(sources)

    def locate(self, line: int) -> tuple[int | None, int]:
        if not self._sources:
            return None, line
        index = min(bisect_right(self._starts, line), len(self._sources)) - 1
        return self._file.cells[index].number, line - self._starts[index] + 1

    def written(self, line: int) -> str:
        return self._lines[line - 1]

    @cached_property
    def _lines(self) -> list[str]:
        return _join(self._sources).split("\n")


def _join(cells: list[str]) -> str:
    return "".join(f"{cell}\n{CELL_END}\n" for cell in cells)
