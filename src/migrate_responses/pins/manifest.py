"""One file's requirements on `openai`, and that file with them raised."""

import codecs
import re
from collections.abc import Iterable

from packaging.version import Version

from migrate_responses.files.documents.cells import CodeCells
from migrate_responses.outcome import Place
from migrate_responses.pins.formats import (
    Finder,
    Pin,
    in_cell,
    in_requirements,
    in_script,
    of_package,
)
from migrate_responses.pins.specifier import raise_specifier

# These codecs leave a BOM in the text, so that it is written back.
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# From a version of the SDK on: a package that it requires, and the oldest version that will do.
_DEPENDENCIES = (
    ("1.66", "typing-extensions", "4.11.0"),
    ("1.66", "jiter", "0.4.0"),
    ("2.8", "jiter", "0.10.0"),
    ("3.77", "typing-extensions", "4.14.0"),
    ("3.77", "jiter", "0.16.0"),
    ("3.77", "anyio", "4.10.0"),
)


class Manifest:
    def __init__(self, path: str, data: bytes, find: Finder) -> None:
        self.path, self.data, self._find = path, data, find
        self._encoding = _UTF_16.get(data[:2], "utf-8")
        self.text = data.decode(self._encoding, "surrogateescape")
        self.pins = sorted(find(self.text), key=lambda pin: pin.start)

    def is_too_old(self, pin: Pin, floor: Version) -> bool:
        specifier = self.text[pin.start : pin.stop]
        return raise_specifier(specifier, floor) != specifier

    def raised(self, floor: Version) -> bytes:
        text = _raise_all(self.text, self.pins, floor)
        if text != self.text and self._find is in_requirements:
            text = _raise_dependencies(text, floor)
        return self.data if text == self.text else text.encode(self._encoding, "surrogateescape")

    def place(self, pin: Pin) -> Place:
        line = self.text.count("\n", 0, pin.start)
        source = self.text.split("\n")[line].strip("\ufeff\r")
        return Place(self.path, line + 1, source=source.encode(errors="replace").decode())


def raise_inline(path: str, data: bytes, floor: Version) -> bytes:
    """A source file with the requirements that it states for itself raised."""
    if not path.endswith(".ipynb"):
        return (
            _raise_script(Manifest(path, data, in_script), floor)
            if b"# /// script" in data
            else data
        )
    if not re.search(rb"(?:pip3?|conda) ", data):
        return data
    notebook = CodeCells(data)
    sources = (cell.source for cell in notebook.cells)
    return notebook.encode([_raise_all(source, in_cell(source), floor) for source in sources])


def _raise_script(script: Manifest, floor: Version) -> bytes:
    """No comment may be lost, so a floor on a line of its own gains a line below it."""
    pins = [pin for pin in script.pins if pin.kind == "specifier"]
    floors = [
        pin for pin in pins if re.fullmatch(r"\s*>=?[\w. ]+", script.text[pin.start : pin.stop])
    ]
    if len(floors) < len(pins) or not pins:
        return script.raised(floor)
    if not all(script.is_too_old(pin, floor) for pin in pins):
        return script.data
    last = pins[-1]
    start, end = script.text.rfind("\n", 0, last.start) + 1, script.text.find("\n", last.stop) + 1
    line = script.text[start:end]
    if not re.fullmatch(r"#\s*[\"'][^\"']*[\"'],\s*", line):
        return script.raised(floor)
    raised = _raise_all(
        line, [last._replace(start=last.start - start, stop=last.stop - start)], floor
    )
    return (script.text[:end] + raised + script.text[end:]).encode(errors="surrogateescape")


def _raise_dependencies(text: str, sdk: Version) -> str:
    """A frozen list must also admit what that version of the SDK requires."""
    for since, name, floor in _DEPENDENCIES:
        pins = (pin for pin in of_package(text, name) if sdk >= Version(since))
        frozen = [pin for pin in pins if re.search("==|~=|<", text[pin.start : pin.stop])]
        text = _raise_all(text, frozen, Version(floor))
    return text


def _raise_all(text: str, pins: Iterable[Pin], floor: Version) -> str:
    for pin in reversed([pin for pin in pins if pin.kind == "specifier"]):
        old = text[pin.start : pin.stop]
        start, new = pin.start, raise_specifier(old, floor)
        if pin.word is not None and new != old and re.search("[<>]", new):
            start, new = pin.word, f'"{text[pin.word : pin.start]}{new}"'  # or the shell redirects
        text = text[:start] + new + text[pin.stop :]
    return text
