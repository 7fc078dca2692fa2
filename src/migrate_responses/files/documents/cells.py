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


class CodeCells:
    """The Python cells of a notebook. One in another language has none."""

    def __init__(self, data: bytes) -> None:
        self._data = data  # decoded, its outputs could take four times the memory
        try:
            notebook = json.loads(data.decode("utf-8-sig"))
        except UnicodeError as error:
            raise Unreadable(f"bad encoding: {error}") from error
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"broken notebook JSON: {error}") from error
        try:
            self.cells = list(_code_cells(notebook)) if _is_python(notebook) else []
        except (AttributeError, KeyError, TypeError) as error:
            raise Unreadable("broken notebook JSON: it has no cells in nbformat 4") from error

    def encode(self, sources: Sequence[str]) -> bytes:
        """The notebook with these sources, one for each of `cells`."""
        text = self._data.decode("utf-8")
        pieces, done, only_ascii = [], 0, text.isascii()
        listed = _members(text, text.index("{"))["cells"][0] if self.cells else None
        openings = [] if listed is None else [start for _, start, _ in _children(text, listed)]
        for cell, source in zip(self.cells, sources, strict=True):
            if source != cell.source:
                start, stop = _members(text, openings[cell.number - 1])["source"]
                pieces += [text[done:start], _respell(text[start:stop], source, only_ascii)]
                done = stop
        return "".join([*pieces, text[done:]]).encode("utf-8")


def _code_cells(notebook: Any) -> Iterator[CodeCell]:
    if not isinstance(notebook["cells"], list):
        raise TypeError
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "code":
            yield CodeCell(number, "".join(cell["source"]))


def _children(text: str, opening: int) -> Iterator[tuple[Any, int, int]]:
    """Each value and key, with its span, in the valid array or object that opens here."""
    stop = opening + 1
    while (gap := _GAP.match(text, stop)) and text[gap.end()] not in "]}":
        value, stop = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), stop


def _members(text: str, opening: int) -> dict[str, tuple[int, int]]:
    """The span of each value in the object that opens here."""
    children = _children(text, opening)
    return {key[0]: value[1:] for key, value in zip(children, children, strict=True)}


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
