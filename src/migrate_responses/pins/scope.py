"""Which manifests govern a source file."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from migrate_responses.files.project import Project, ancestry
from migrate_responses.pins.formats import finder_for, in_requirements, includes
from migrate_responses.pins.manifest import Manifest


class Scopes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = set(project.files)
        self._homes: dict[str, list[str]] = defaultdict(list)
        for path in filter(finder_for, project.files):
            self._homes[_home(path)].append(path)
        self._manifests: dict[str, Manifest | None] = {}
        self._governing: dict[str, list[Manifest]] = {}

    def governing(self, source: str) -> list[Manifest]:
        """The manifests and lock files that name `openai` for this source."""
        folder = posixpath.dirname(source)
        if folder not in self._governing:
            above = set(ancestry(source)[1:])
            found = self._naming_openai(above)
            self._governing[folder] = found or self._naming_openai(self._without_code(above))
        return self._governing[folder]

    def _without_code(self, above: set[str]) -> Iterator[str]:
        """Folders such as `deploy/`, which branch off `above` and are no project of their own."""
        for home, paths in self._homes.items():
            if not self._code_folders.intersection(ancestry(paths[0])[1:]) - above:
                yield home

    @cached_property
    def _code_folders(self) -> set[str]:
        return {folder for source in self._project.sources for folder in ancestry(source)[1:]}

    def _naming_openai(self, homes: Iterable[str]) -> list[Manifest]:
        queue = [path for home in homes for path in self._homes.get(home, ())]
        found: dict[str, Manifest] = {}
        while queue:
            path = queue.pop()
            if path not in found and (manifest := self._read(path)):
                found[path] = manifest
                for name in includes(manifest.text):
                    queue.append(posixpath.normpath(posixpath.join(path, "..", name)))
        return [manifest for _, manifest in sorted(found.items()) if manifest.pins]

    def _read(self, path: str) -> Manifest | None:
        if path in self._files and path not in self._manifests:
            try:
                data = self._project.read(path)
                self._manifests[path] = Manifest(path, data, finder_for(path) or in_requirements)
            except UnicodeError:  # cut short in UTF-16: no installer reads it either
                self._manifests[path] = None
        return self._manifests.get(path)


def _home(path: str) -> str:
    """The folder that a manifest speaks for."""
    folder = posixpath.dirname(path)
    parent, name = posixpath.split(folder)
    return parent if name in ("requirements", "constraints") else folder
