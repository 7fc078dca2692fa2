"""Read, search and lower the project's code, each part at most once and only when needed."""

import re
from collections.abc import Callable, Iterable

from migrate_responses.documents import Unreadable, open_document
from migrate_responses.project import Project
from migrate_responses.syntax.source import Part, Source
from migrate_responses.syntax.tree import Node, Tree


class Loader:
    def __init__(self, project: Project, lower: Callable[[Part, Node], None]) -> None:
        self.project = project
        self.tree = Tree()
        self.failed: dict[str, str] = {}  # path to the reason
        self.roots: dict[Part, Node | None] = {}
        self._lower = lower
        self._sources: dict[str, Source | None] = {}
        self._unsearched: dict[tuple[str, str], list[str]] = {}

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            try:
                self._sources[path] = Source(path, open_document(path, self.project.read(path)))
            except (Unreadable, OSError) as error:
                self._sources[path], self.failed[path] = None, str(error)
        return self._sources[path]

    def load(self, part: Part) -> bool:
        """Lower the part and those around it; False if one cannot be parsed."""
        if part not in self.roots:
            self.roots[part] = None
            if part.outer is None or self.load(part.outer):
                try:
                    root = self.tree.parse(part, self.roots[part.outer] if part.outer else None)
                except Unreadable as error:
                    self.failed[part.source.path] = str(error)
                else:
                    self.roots[part] = root
                    self._lower(part, root)
        return self.roots[part] is not None

    def parsed(self, source: Source) -> list[Node]:
        """The roots of the file's parts that are lowered so far, the module first."""
        parts = [source.top]
        for part in parts:
            parts += [inner for inner in part.inner if self.roots.get(inner)]
        return [root for part in parts if (root := self.roots.get(part))]

    def load_file(self, path: str) -> bool:
        source = self.source(path)
        return source is not None and self.load(source.top)

    def load_matching(self, part: Part, pattern: str) -> bool:
        """Lower those of the part and its inner parts whose text matches."""
        matches = re.compile(pattern).finditer(part.source.text, part.start, part.end)
        parts = dict.fromkeys(part.at(found.start()) for found in matches)
        loaded = [self.load(inner) for inner in parts]
        return all(loaded)

    def load_in(self, paths: Iterable[str], pattern: str) -> list[str]:
        """Lower what matches in these files, and return those that cannot be read."""
        return [
            path
            for path in paths
            if (source := self.source(path)) is None or not self.load_matching(source.top, pattern)
        ]

    def search(
        self, word: str, pattern: str, where: Callable[[str], bool] | None = None
    ) -> list[str]:
        """Like `load_in`, over the files that hold the word and satisfy `where`."""
        if (word, pattern) not in self._unsearched:
            quick = re.compile(pattern.encode())
            self._unsearched[word, pattern] = [
                path
                for path in self.project.containing(word.encode())
                if path.endswith(".ipynb") or quick.search(self.project.read(path))
            ]
        left = self._unsearched[word, pattern]
        paths = [path for path in left if where is None or where(path)]
        unread = self.load_in(paths, pattern)
        done = set(paths).difference(unread)
        self._unsearched[word, pattern] = [path for path in left if path not in done]
        return unread


def word(name: str) -> str:
    """A pattern for the whole name. It starts with a literal, which the engine finds fast."""
    return rf"{name}(?<!\w{name})(?!\w)"
