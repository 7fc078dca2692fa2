"""Which files and parts hold a word: by a scan at first, and by an index once that pays."""

import re
from collections import Counter

from migrate_responses.files.project import Project
from migrate_responses.syntax.source import Part

_SCANS_BEFORE_INDEXING = 300  # the index costs about that many
_BEFORE_A_BRACKET = re.compile(rb"\b((?:def )?\w++)\(")


class Words:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._asked: set[str] = set()
        self._calls: dict[str, Counter[bytes]] = {}
        self._scans: Counter[Part] = Counter()
        self._parts: dict[Part, dict[str, dict[Part, None]]] = {}

    def files(self, word: str) -> list[str]:
        """All the files with the whole word, which may start with a dot, and perhaps others."""
        self._asked.add(word)
        name = word.removeprefix(".")
        if len(self._asked) > _SCANS_BEFORE_INDEXING and name.isascii() and name.isidentifier():
            return self._project.with_word(name.encode())
        return self._project.containing(word.encode())

    def parts(self, outer: Part, word: str) -> list[Part]:
        """Parts within this one that cover each mention of the word in its code."""
        name = word.removeprefix(".")
        self._scans[outer] += 1
        if not name.isidentifier() or self._scans[outer] <= _SCANS_BEFORE_INDEXING:
            return [outer] if outer.source.text.find(word, outer.start, outer.end) >= 0 else []
        if outer not in self._parts:
            index = self._parts[outer] = {}
            for found in re.compile(r"\w+").finditer(outer.source.blanked, outer.start, outer.end):
                index.setdefault(found[0], {})[outer.at(found.start())] = None
        return list(self._parts[outer].get(name, ()))

    def calls(self, path: str) -> Counter[bytes]:
        """How often each `name` and each `def name` stands before a bracket in the file's text."""
        if path not in self._calls:
            self._calls[path] = Counter(_BEFORE_A_BRACKET.findall(self._project.read(path)))
        return self._calls[path]
