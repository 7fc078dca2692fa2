"""From a place in text that a first step has edited, back to the user's own line."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache

from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.outcome import Change, Finding, Place
from migrate_responses.syntax.source import Source


class Places:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._changes = {change.path: change for change in changes}
        self._lines = cache(self._lines_of)

    def place(self, place: Place) -> Place:
        if place.path not in self._changes:
            return place
        return self._lines(place.path).get((place.cell, place.line), place)

    def finding(self, finding: Finding) -> Finding:
        trail = tuple(map(self.place, finding.trail))
        return finding._replace(place=self.place(finding.place), trail=trail)

    def _lines_of(self, path: str) -> dict[tuple[int | None, int], Place]:
        change = self._changes[path]
        try:
            old, new = (_places(path, data or b"") for data in (change.before, change.after))
        except Unreadable:
            return {}
        before, after = ([place.source.strip() for place in each] for each in (old, new))
        blocks, found = SequenceMatcher(None, before, after, autojunk=False).get_opcodes(), {}
        for tag, start, end, new_start, new_end in blocks:
            for number, place in enumerate(new[new_start:new_end]):
                replaced = old[start:end] or old[max(start - 1, 0) :][:1]
                match = replaced[number] if tag == "equal" else _likest(place, replaced)
                found[place.cell, place.line] = match
        return found


def _places(path: str, data: bytes) -> list[Place]:
    source, found, offset = Source(path, open_document(path, data)), [], 0
    for line in source.text.removesuffix("\n").split("\n"):
        found.append(source.place(offset))
        offset += len(line) + 1
    return found


def _likest(place: Place, among: list[Place]) -> Place:
    return max(
        among, key=lambda each: SequenceMatcher(None, each.source, place.source).quick_ratio()
    )
