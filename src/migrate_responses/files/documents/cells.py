"""The code cells of a notebook's JSON, found and replaced in place so that nothing else moves."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from migrate_responses.files.documents.base import Unreadable

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_SPELLED_LINE = re.compile(r"(?:[^\\]++|\\[^n])*+\\n|.+")
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.")


class CodeCell(NamedTuple):
    number: int  # from 1, among cells of every kind
    source: str
    start: int  # the span of the source's JSON value
    stop: int


class CodeCells:
    """The Python cells of a notebook. One in another language has none."""

    def __init__(self, data: bytes) -> None:
        try:
            self._json = data.decode("utf-8")
            notebook = json.loads(self._json.removeprefix("\ufeff"))
        except UnicodeError as error:
            raise Unreadable(f"bad encoding: {error}") from error
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"broken notebook JSON: {error}") from error
        try:
            self.cells = list(self._find(notebook)) if _is_python(notebook) else []
        except (AttributeError, KeyError, TypeError) as error:
            raise Unreadable("broken notebook JSON: it has no cells in nbformat 4") from error

    def _find(self, notebook: Any) -> Iterator[CodeCell]:
        if not isinstance(notebook["cells"], list):
            raise TypeError
        start, _ = self._members(self._json.index("{"))["cells"]
        spans = self._children(start)
        for number, (cell, (_, at, _)) in enumerate(zip(notebook["cells"], spans, strict=True), 1):
            if cell["cell_type"] == "code":
                yield CodeCell(number, "".join(cell["source"]), *self._members(at)["source"])

    def _children(self, opening: int) -> Iterator[tuple[Any, int, int]]:
        """Each value and key, with its span, in the valid array or object that opens here."""
        stop = opening + 1
        while (gap := _GAP.match(self._json, stop)) and self._json[gap.end()] not in "]}":
            value, stop = _DECODER.raw_decode(self._json, gap.end())
            yield value, gap.end(), stop

    def _members(self, opening: int) -> dict[str, tuple[int, int]]:
        children = self._children(opening)
        return {key[0]: value[1:] for key, value in zip(children, children, strict=True)}

    def encode(self, sources: Sequence[str]) -> bytes:
        """The notebook with these sources, one for each of `cells`."""
        pieces, done, only_ascii = [], 0, self._json.isascii()
        for cell, source in zip(self.cells, sources, strict=True):
            if source != cell.source:
                old = self._json[cell.start : cell.stop]
                pieces += [self._json[done : cell.start], _respell(old, source, only_ascii)]
                done = cell.stop
        return "".join([*pieces, self._json[done:]]).encode("utf-8")


def _is_python(notebook: Any) -> bool:
    metadata = notebook.get("metadata") or {}
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return "python" in str(kernel.get("language") or info.get("name") or "python").lower()


def _respell(old: str, source: str, only_ascii: bool) -> str:
    """Write `source` as JSON in the manner of `old`: its layout and its choice of escapes."""
    strings = list(_STRING.finditer(old))
    spelled = [line for string in strings for line in _SPELLED_LINE.findall(string[1])]
    samples: list[str] = [*_ESCAPE.findall(old), *spelled]
    known = {json.loads(f'"{sample}"'): sample for sample in samples}

    def spell(text: str) -> str:
        if text in known:
            return known[text]
        if len(text) > 1:
            return "".join(map(spell, text))
        return json.dumps(text, ensure_ascii=only_ascii)[1:-1]

    lines = [spell(line) for line in _LINE.findall(source)]
    if old.startswith('"'):
        return f'"{"".join(lines)}"'
    if not strings or not lines:
        return "[" + ", ".join(f'"{line}"' for line in lines) + "]"
    opening, closing = old[: strings[0].start()], old[strings[-1].end() :]
    comma = old[strings[0].end() : strings[1].start()] if strings[1:] else "," + opening[1:]
    return opening + comma.join(f'"{line}"' for line in lines) + closing
