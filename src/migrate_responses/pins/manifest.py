"""The requirements in one file or notebook cell, and that text with some of them raised."""

import codecs
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from packaging.version import Version

from migrate_responses.outcome import Place
from migrate_responses.pins.formats import in_script
from migrate_responses.pins.pin import Finder, Pin, normalised
from migrate_responses.pins.specifier import Range, raise_specifier, range_of

# These codecs leave a BOM in the text, so that it is written back.
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_TABLE = re.compile(r"(?m)^\[([\w.-]+)\]")


class Requirement(NamedTuple):
    manifest: "Manifest"
    pin: Pin

    @property
    def specifier(self) -> str:
        return self.manifest.text[self.pin.start : self.pin.stop]

    @property
    def is_known(self) -> bool:
        """Whether the text tells the versions, which a URL or a shell variable does not."""
        return self.pin.kind != "url" and "$" not in self.specifier

    @property
    def range(self) -> Range:
        return range_of(self.specifier) if self.is_known else Range()

    @property
    def place(self) -> Place:
        text = self.manifest.text
        line = text.count("\n", 0, self.pin.start)
        source = text.split("\n")[line].strip("\ufeff\r").encode(errors="replace").decode()
        return Place(self.manifest.path, line + 1, self.manifest.cell, source)

    @property
    def is_optional(self) -> bool:
        """Whether it belongs to an extra or a group, which an installation may leave out."""
        before = self.manifest.text[: self.pin.start]
        table = "".join(_TABLE.findall(before)[-1:])
        is_in_an_extra = any(word in table for word in ("optional", "extras", "group", "dev"))
        return is_in_an_extra or "extras_require" in before or "optional" in self.place.source

    def is_too_old(self, floor: Version) -> bool:
        """Whether it must change to rule out what is older. One with no bound gets the newest."""
        return self.is_known and raise_specifier(self.specifier, floor) != self.specifier


class Manifest:
    def __init__(self, path: str, data: bytes, find: Finder, cell: int | None = None) -> None:
        self.path, self.find, self.cell = path, find, cell
        self._encoding = _UTF_16.get(data[:2], "utf-8")
        self.text = data.decode(self._encoding, "surrogateescape")

    def requirements(self, package: str) -> list[Requirement]:
        """Those on one package, in order. A text without its name is not parsed."""
        if package.partition("-")[0] not in self._lowercase:
            return []
        return self._by_package.get(package, [])

    @cached_property
    def _lowercase(self) -> str:
        return f"{self.path}\n{self.text}".lower()

    @cached_property
    def _by_package(self) -> dict[str, list[Requirement]]:
        found = defaultdict(list)
        for pin in sorted(self.find(self.text), key=lambda pin: pin.start):
            found[normalised(pin.name)].append(Requirement(self, pin))
        return found

    def raised(self, floors: Mapping[str, Version]) -> bytes:
        edits = [edit for package, floor in floors.items() for edit in self._edits(package, floor)]
        text = self.text
        for start, stop, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[stop:]
        return text.encode(self._encoding, "surrogateescape")

    def to_raise(self, package: str, floor: Version) -> list[Requirement]:
        """The requirements that can be edited, and must be."""
        editable = [each for each in self.requirements(package) if each.pin.kind == "specifier"]
        old = [each for each in editable if each.is_too_old(floor)]
        has_added_line = len(old) < len(editable) and self._gains_a_line(editable)
        return [] if has_added_line else old

    def _edits(self, package: str, floor: Version) -> list[tuple[int, int, str]]:
        old = self.to_raise(package, floor)
        if not old or not self._gains_a_line(old):
            return [self._edit(requirement, floor) for requirement in old]
        start, stop, new = self._edit(old[-1], floor)
        first, end = self.text.rfind("\n", 0, start) + 1, self.text.find("\n", stop) + 1
        return [(end, end, self.text[first:start] + new + self.text[stop:end])]

    def _edit(self, requirement: Requirement, floor: Version) -> tuple[int, int, str]:
        pin, new = requirement.pin, raise_specifier(requirement.specifier, floor)
        if pin.word is not None and re.search("[<>]", new):  # a shell would redirect
            return pin.word, pin.stop, f'"{self.text[pin.word : pin.start]}{new}"'
        return pin.start, pin.stop, new

    def _gains_a_line(self, requirements: list[Requirement]) -> bool:
        """Inline metadata is comments, and none may be lost: a new floor goes below the old."""
        return self.find is in_script and all(
            re.fullmatch(r"\s*>=?[\w. ]+", each.specifier)
            and re.fullmatch(r"#\s*[\"'][^\"']*[\"'],\s*", each.place.source)
            for each in requirements
        )
