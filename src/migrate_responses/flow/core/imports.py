"""Find the project's file for a module name, without knowing how the program is started."""

import posixpath
import re
import sys
from collections import defaultdict
from functools import cached_property

from migrate_responses.files.project import Project, ancestry

_PACKAGING = re.compile(rb"^\[(project|tool\.poetry|metadata)\]|\bsetup\s*\(", re.MULTILINE)


class Resolver:
    def __init__(self, project: Project, packages: frozenset[str]) -> None:
        self.project = project
        self.packages = packages | sys.stdlib_module_names
        self._files = frozenset(project.files)
        self._found: dict[tuple[str, str], list[str]] = {}

    @cached_property
    def _folders(self) -> frozenset[str]:
        direct = {posixpath.dirname(path) for path in self.project.sources}
        return frozenset(folder for path in direct for folder in ancestry(path))

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """For each top-level name, the folders that hold a module or folder of that name."""
        roots = defaultdict(list)
        scripts = (path[:-3] for path in self.project.sources if path.endswith(".py"))
        for path in sorted({*scripts, *self._folders}):
            folder, _, name = path.rpartition("/")
            roots[name].append(folder)
        return roots

    def at(self, folder: str, name: str) -> str | None:
        """The file, or the folder of a namespace package, for a dotted name below a folder."""
        stem = posixpath.join(folder, *name.split(".")).rstrip("/")
        for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py"):
            if path in self._files:
                return path
        return stem if stem in self._folders else None

    def find(self, importer: str, name: str, level: int = 0) -> list[str]:
        """What an import may refer to; nothing for a module from outside the project."""
        folder = posixpath.dirname(importer)
        if level:
            found = self.at(ancestry(folder)[:level][-1], name)
            return [] if found is None else [found]
        if (folder, name) not in self._found:
            self._found[folder, name] = self._find(folder, name)
        return [path for path in self._found[folder, name] if path != importer]

    def _find(self, folder: str, name: str) -> list[str]:
        top = name.partition(".")[0]
        near = ancestry(folder)
        ranked: dict[tuple[bool, bool, bool, int], list[str]] = defaultdict(list)
        for root in self._roots.get(top, ()):
            path = self.at(root, name)
            is_package = bool(root) and f"{root}/__init__.py" in self._files
            if path is None or (is_package and root not in near):
                continue
            if top in self.packages and (is_package or root not in near or self._wraps(root, top)):
                continue
            shared = len(set(ancestry(root)).intersection(near))
            ranked[not path.endswith(".py"), is_package, root not in near, -shared].append(path)
        return ranked[min(ranked)] if ranked else []

    def _wraps(self, root: str, name: str) -> bool:
        """Whether the namesake of an installed package cannot be a stand-in for it."""
        path = self.at(root, name)
        if path is None or path != posixpath.join(root, f"{name}.py"):
            return True
        imports_it = rf"(?m)^\s*(from|import) {name}\b".encode()
        return bool(re.search(imports_it, self.project.read(path)))

    def is_packaged(self, path: str) -> bool:
        return any(folder in self._packaged for folder in ancestry(posixpath.dirname(path)))

    @cached_property
    def _packaged(self) -> frozenset[str]:
        names = ("pyproject.toml", "setup.cfg", "setup.py")
        return frozenset(
            posixpath.dirname(path)
            for path in self.project.files
            if posixpath.basename(path) in names and _PACKAGING.search(self.project.read(path))
        )


def package_folder(path: str) -> str | None:
    """The folder of a package's submodules."""
    if posixpath.basename(path) == "__init__.py":
        return posixpath.dirname(path)
    return None if path.endswith((".py", ".ipynb")) else path
