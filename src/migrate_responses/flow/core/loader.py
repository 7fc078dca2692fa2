"""Read, search and lower the project's code, each part at most once and only when needed."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import Any

import libcst as cst

from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.files.project import Project
from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.imports import Resolver
from migrate_responses.flow.core.memory import Memory
from migrate_responses.flow.core.words import Words
from migrate_responses.syntax import imports
from migrate_responses.syntax.source import Part, Source
from migrate_responses.syntax.tree import Node, Tree

_SCANNED_FOR_ONE = 4_000  # bytes that can be searched in the time that one is lowered


class InCode(str):
    """A pattern that does not match in comments or in the text of strings."""

    __slots__ = ()


class Parsed:
    """The files read and the parts parsed so far, which any number of graphs can share."""

    def __init__(self, project: Project, earlier: Tree | None = None) -> None:
        self.project = project
        self.tree = Tree(earlier)
        self.failed: dict[str, str] = {}  # path to the reason
        # For each optional question, the places where it was answered and where it led too far.
        self.optional: dict[str, tuple[set[Node | None], set[Node | None]]] = defaultdict(
            lambda: (set(), set())
        )
        self.answers: dict[Hashable, Any] = {}  # those that hold no part of any one graph
        self.memory = Memory()
        self._resolver: Resolver | None = None
        self._sources: dict[str, Source | None] = {}
        self._roots: dict[Part, Node | None] = {}

    def resolver(self, packages: frozenset[str]) -> Resolver:
        self._resolver = self._resolver or Resolver(self.project, packages)
        return self._resolver

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            try:
                self._sources[path] = Source(path, open_document(path, self.project.read(path)))
            except (Unreadable, OSError) as error:
                self._sources[path], self.failed[path] = None, str(error)
        return self._sources[path]

    def opened(self, path: str) -> Source | None:
        return self._sources.get(path)

    def root(self, part: Part) -> Node | None:
        if part not in self._roots:
            try:
                outer = self.root(part.outer) if part.outer else None
                block = outer.body if isinstance(outer, cst.ClassDef) else outer
                self._roots[part] = self.tree.parse(part, block)
            except Unreadable as error:
                self._roots[part], self.failed[part.source.path] = None, str(error)
        return self._roots[part]


class Loader:
    def __init__(
        self, parsed: Parsed, words: Words, budget: Budget, lower: Callable[[Part, Node], None]
    ) -> None:
        self.project, self.tree, self.failed = parsed.project, parsed.tree, parsed.failed
        self.source = parsed.source
        self.roots: dict[Part, Node | None] = {}
        self._budget = budget
        self._whole: set[Part] = set()  # those with nothing left to lower
        self._matched: dict[tuple[Part, str], bool] = {}
        self._words = words
        self._parsed = parsed
        self._lower = lower
        self._unsearched: dict[tuple[str, str], set[str]] = {}

    def load(self, part: Part) -> bool:
        """Lower the part and those around it; False if one cannot be parsed."""
        if part not in self.roots:
            self.roots[part] = None
            if part.outer is None or self.load(part.outer):
                self._budget.spend(_size(part))
                if root := self._parsed.root(part):
                    self.roots[part] = root
                    self._lower(part, root)
        return self.roots[part] is not None

    def load_at(self, source: Source, offset: int) -> Node | None:
        """Lower the part that holds the offset, and give its root if it can be parsed."""
        part = source.top.at(offset)
        return self.roots[part] if self.load(part) else None

    def load_file(self, path: str) -> bool:
        source = self.source(path)
        return source is not None and self.load(source.top)

    def load_matching(self, part: Part, pattern: str, word: str = "") -> bool:
        """Lower those of the part and its inner parts whose text matches.

        If every match holds some whole word, giving it speeds up the search.
        """
        if (part, pattern) in self._matched:
            return self._matched[part, pattern]
        if part in self._whole or not self._budget.is_patient():
            return True
        text = part.source.blanked if isinstance(pattern, InCode) else part.source.text
        matches = (
            match
            for each in self._words.parts(part, word)  # with none, the pattern is not compiled
            for match in re.compile(pattern).finditer(text, each.start, each.end)
        )
        loaded: list[bool] = []
        for inner in dict.fromkeys(part.at(match.start()) for match in matches):
            if not self._budget.is_patient():
                return all(loaded)
            loaded.append(self.load(inner))
        if loaded and self._is_whole(part):
            self._whole.add(part)
        return self._matched.setdefault((part, pattern), all(loaded))

    def _is_whole(self, part: Part) -> bool:
        return bool(self.roots.get(part)) and all(map(self._is_whole, reversed(part.inner)))

    def load_in(self, paths: Iterable[str], pattern: str, word: str = "") -> list[str]:
        """Lower what matches in these files, and return those that cannot be read."""
        return [
            path
            for path in paths
            if (source := self.source(path)) is None
            or not self.load_matching(source.top, pattern, word)
        ]

    def containing(self, word: str) -> list[str]:
        """The files that hold the word."""
        if not self._budget.may_search():
            return []
        if not self.project.has_searched(word.encode()):
            self._budget.searches -= self.project.size // _SCANNED_FOR_ONE
        return self._words.files(word)

    def search(
        self,
        word: str,
        pattern: str,
        among: Set[str] | None = None,
        where: Callable[[str], bool] | None = None,
    ) -> list[str]:
        """Like `load_in`, over the files that hold the word, are `among` and satisfy `where`."""
        if (word, pattern) not in self._unsearched:
            self._unsearched[word, pattern] = set(self.containing(word))
        left = self._unsearched[word, pattern]
        paths = sorted(left if among is None else left & among)
        unmatched = {path for path in paths if not self._may_match(path, pattern)}
        paths = [path for path in paths if path not in unmatched and (not where or where(path))]
        whole_word = word if isinstance(pattern, InCode) else ""
        unread = self.load_in(self._while_affordable(paths), pattern, whole_word)
        left -= unmatched.union(paths).difference(unread)
        return unread

    def _may_match(self, path: str, pattern: str) -> bool:
        """Judged from its bytes, unless the file is open already or they are a notebook's JSON."""
        if self._parsed.opened(path) or path.endswith(".ipynb"):
            return True
        return re.search(pattern.encode(), self.project.read(path)) is not None

    def matches(self, word: str, pattern: str) -> list[tuple[Source, int]]:
        """Where the pattern matches in lowered code, in the files that hold the word."""
        found = []
        for path in self.project.containing(word.encode()):
            if (source := self._parsed.opened(path)) and source.top in self.roots:
                offsets = (match.start() for match in re.finditer(pattern, source.text))
                found += [(source, at) for at in offsets if self.roots.get(source.top.at(at))]
        return found

    def load_imports(self, paths: Iterable[str], name: str) -> list[str]:
        """Lower the imports of this name in these files, and return those that cannot be read."""
        unread = []
        for path in self._while_affordable(paths):
            offsets = [i.start for i in imports.in_file(self.project, path) if i.name == name]
            source = self.source(path)
            if source is None or None in [self.load_at(source, offset) for offset in offsets]:
                unread.append(path)
        return unread

    def _while_affordable(self, paths: Iterable[str]) -> Iterator[str]:
        """The files of a search, each charged with what is lowered before the next is taken."""
        for path in paths:
            if not self._budget.may_search():
                return
            before = self._budget.spent
            yield path
            self._budget.searches -= self._budget.spent - before


def word(name: str) -> str:
    """A pattern for the whole name. It starts with a literal, which the engine finds fast."""
    return rf"{name}(?<!\w{name})(?!\w)"


def _size(part: Part) -> int:
    """Its bytes of code: comments, indentation and the text of strings cost next to nothing."""
    own = part.own(part.source.blanked, "")
    return len(own) - own.count(" ") - own.count('"')
