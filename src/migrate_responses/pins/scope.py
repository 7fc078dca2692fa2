"""Which manifests govern a source file."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from migrate_responses.files.project import Project, ancestry
from migrate_responses.pins.commands import in_commands
from migrate_responses.pins.environment import Environment, allowed_by
from migrate_responses.pins.formats import finder_for, in_requirements, includes
from migrate_responses.pins.inline import inline_manifests
from migrate_responses.pins.manifest import Manifest
from migrate_responses.pins.specifier import Range

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class Scopes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = set(project.files)
        self._homes: dict[str, list[str]] = defaultdict(list)
        for path in filter(finder_for, project.files):
            self._homes[_home(path)].append(path)
        self._manifests: dict[str, Manifest | None] = {}
        self._found_above: dict[tuple[str, str], list[Manifest]] = {}
        self._found_branches: dict[str | None, dict[str, list[str]]] = {}
        self._environments: dict[tuple[str, str], Environment] = {}

    def environment(self, source: str, package: str) -> Environment:
        """The source's own requirements, and those of the folders above it and beside those."""
        if (source, package) not in self._environments:
            own = inline_manifests(source, self._project.read(source))
            folder = posixpath.dirname(source)
            found = [*own, *self._above(folder, package), *self._beside(folder, package)]
            self._environments[source, package] = Environment(tuple(dict.fromkeys(found)))
        return self._environments[source, package]

    def _above(self, folder: str, package: str) -> list[Manifest]:
        """A farther folder whose pin on the package contradicts a nearer one is for other code."""
        if (folder, package) not in self._found_above:
            manifests: list[Manifest] = []
            nearer = Range()
            for home in ancestry(folder):
                group = self._with_includes(self._homes.get(home, ()))
                listed = allowed_by(_lists(group), package).range
                if listed.is_empty or not nearer.overlap(listed).is_empty:
                    manifests += group
                    nearer = nearer if listed.is_empty else nearer.overlap(listed)
            self._found_above[folder, package] = manifests
        return self._found_above[folder, package]

    def _beside(self, folder: str, package: str) -> list[Manifest]:
        """Install commands there always count; lists only if no folder above names the package."""
        is_listed = allowed_by(_lists(self._above(folder, package)), package).is_named
        branches = self._branches(None if is_listed else package)
        manifests = []
        for home in (home for branch in ancestry(folder) for home in branches.get(branch, ())):
            paths = self._homes[home]
            if is_listed:
                paths = [path for path in paths if finder_for(path) is in_commands]
            group = self._with_includes(paths)
            if home not in ancestry(folder) and allowed_by(group, package).is_named:
                manifests += group
        return manifests

    def _branches(self, package: str | None) -> dict[str, list[str]]:
        """Folders such as `deploy/` that are no project of their own, by the nearest one that is.

        Such a folder holds no code or, given a package, only scripts that never name it.
        """
        if package not in self._found_branches:
            folders = {posixpath.dirname(path) for path in self._owning(package)}
            projects = {"", *(each for folder in folders for each in ancestry(folder))}
            branches = self._found_branches[package] = defaultdict(list)
            for home in sorted(self._homes.keys() - projects):
                branches[next(each for each in ancestry(home) if each in projects)].append(home)
        return self._found_branches[package]

    def _owning(self, package: str | None) -> list[str]:
        """The files that make their folder a project."""
        project = self._project
        if package is None:
            return project.sources
        word = package.partition("-")[0].encode()
        naming = (path for path in project.containing(b"") if word in project.read(path).lower())
        built = (path for path in project.files if posixpath.basename(path) in _BUILD_FILES)
        with_code = {folder for path in project.sources for folder in ancestry(path)}
        return [*naming, *(path for path in built if posixpath.dirname(path) in with_code)]

    def _with_includes(self, paths: Iterable[str]) -> list[Manifest]:
        queue = list(paths)
        found: dict[str, Manifest] = {}
        while queue:
            path = queue.pop()
            if path not in found and (manifest := self._read(path)):
                found[path] = manifest
                if manifest.find is in_requirements:
                    for name in includes(manifest.text):
                        queue.append(posixpath.normpath(posixpath.join(path, "..", name)))
        return [found[path] for path in sorted(found)]

    def _read(self, path: str) -> Manifest | None:
        if path in self._files and path not in self._manifests:
            try:
                data = self._project.read(path)
                self._manifests[path] = Manifest(path, data, finder_for(path) or in_requirements)
            except (OSError, UnicodeError):  # no installer reads it either
                self._manifests[path] = None
        return self._manifests.get(path)


def _lists(manifests: list[Manifest]) -> list[Manifest]:
    """Those that list requirements, as opposed to running an installer."""
    return [manifest for manifest in manifests if manifest.find is not in_commands]


def _home(path: str) -> str:
    """The folder that a manifest speaks for."""
    folder = posixpath.dirname(path)
    parent, name = posixpath.split(folder)
    return parent if name in ("requirements", "constraints") else folder
