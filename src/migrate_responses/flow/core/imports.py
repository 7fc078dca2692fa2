"""Which file an import means, and who imports a file, however the program is started."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

from migrate_responses.files.project import Project, ancestry
from migrate_responses.flow.core.words import Words
from migrate_responses.syntax import imports
from migrate_responses.syntax.imports import Import

_IMPORTS_BY_NAME = (b"import_module", b"sys.modules", b"__import__")
_SETTINGS_OF_PYTEST = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_ADDS_TO_PATH = re.compile(rb"(?:sys\.path\.(?:insert|append)\(|pythonpath[ \t]*=)([^\n#]*)")
_LAST_NAME = re.compile(rb"""(?<![\w-])([\w-]++)/?(?=["' \r]|$)""")
_PACKAGING = re.compile(rb"^\[(project|tool\.poetry|metadata)\]|\bsetup\s*\(", re.MULTILINE)


class Resolver:
    def __init__(self, project: Project, packages: frozenset[str]) -> None:
        self.project = project
        self.packages = packages | sys.stdlib_module_names
        self._files = frozenset(project.files)
        self._found: dict[tuple[str, str, int], list[str]] = {}
        self.words = Words(project)
        self._may_import: dict[str, set[str]] = {}
        self._importers: dict[str, list[tuple[str, Import]]] = {}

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
        if (folder, name, level) not in self._found:
            self._found[folder, name, level] = self._find(folder, name, level)
        return [path for path in self._found[folder, name, level] if level or path != importer]

    def targets(self, importer: str, statement: Import) -> list[str]:
        """The project's modules that an import runs, with the packages above them."""
        if statement.package and statement.package not in self._roots:
            return []
        parts = statement.dotted.removesuffix("*").strip(".").split(".")
        names = (".".join(parts[:length]) for length in range(not statement.level, len(parts) + 1))
        return [path for name in names for path in self.find(importer, name, statement.level)]

    def package_folder(self, path: str) -> str | None:
        """The folder of a package's submodules."""
        if posixpath.basename(path) == "__init__.py":
            return posixpath.dirname(path)
        return None if path in self._files else path

    def may_import(self, path: str) -> set[str]:
        """The files that name the module, or lie in its package and so need not."""
        if path not in self._may_import:
            name, folder = module_name(path), self.package_folder(path)
            found = set(self.words.files(name if name.isidentifier() else "__main__"))
            if folder is not None:
                found.update(each for each in self.project.sources if each.startswith(folder))
            self._may_import[path] = found
        return self._may_import[path]

    def may_hold_module(self, path: str, importer: str) -> bool:
        """False if the file only takes names from the module, and so has no name for it."""
        data, name = self.project.read(importer), module_name(path)
        statements = imports.in_file(self.project, importer)
        naming = [each for each in statements if name in each.dotted.split(".")]
        if not naming or any(word in data for word in _IMPORTS_BY_NAME):
            return True
        if any(each.name is None and each.package in self._roots for each in statements):
            return True
        return not all(
            each.name and path in self.find(importer, each.module, each.level) for each in naming
        )

    def importers(self, path: str) -> list[tuple[str, Import]]:
        """The imports that run this module, each with the file that it stands in."""
        if path not in self._importers:
            self._importers[path] = list(self._imports_of(path))
        return self._importers[path]

    def is_only_imported_by(self, path: str, files: Container[str]) -> bool:
        """Whether these files import the module and no others do. The first other one ends it."""
        are_among = (importer in files for importer, _ in self._imports_of(path))
        return next(are_among, False) and all(are_among)

    def _imports_of(self, path: str) -> Iterator[tuple[str, Import]]:
        return (
            (importer, each)
            for importer in sorted(self.may_import(path) - {path})
            if self._may_run(path, importer)
            for each in imports.in_file(self.project, importer)
            if (each.level or module_name(path) in each.dotted)
            and path in self.targets(importer, each)
        )

    def _may_run(self, path: str, importer: str) -> bool:
        """A file outside the module's own package must name it in an import."""
        name, folder = module_name(path), self.package_folder(path)
        if not name.isidentifier() or (folder is not None and importer.startswith(folder)):
            return True
        return imports.may_name(self.project, importer, name)

    def is_taken_from(self, path: str, name: str) -> bool:
        """Whether another file may get this name from the module.

        It imports the name, or it mentions it and imports everything or the module itself.
        """
        word = re.compile(rb"%s(?<!\w%s)(?!\w)" % ((re.escape(name.encode()),) * 2))
        for importer, each in self.importers(path):
            is_source = path in self.find(importer, each.module, each.level)
            if each.name == name and is_source:
                return True
            is_whole = each.name in (None, "*") or not is_source
            if is_whole and word.search(self.project.read(importer)):
                return True
        return False

    def _find(self, folder: str, name: str, level: int) -> list[str]:
        if level:
            found = self.at(ancestry(folder)[:level][-1], name)
            return [] if found is None else [found]
        top = name.partition(".")[0]
        near = ancestry(folder)
        ranked: dict[tuple[bool, bool, bool, int], list[str]] = defaultdict(list)
        for root in self._roots.get(top, ()):
            path = self.at(root, name)
            is_package = bool(root) and f"{root}/__init__.py" in self._files
            if path is None or (is_package and root not in near and not self._is_on_path(root)):
                continue
            if top in self.packages and (is_package or root not in near or self._wraps(root, top)):
                continue
            shared = len(set(ancestry(root)).intersection(near))
            ranked[not path.endswith(".py"), is_package, root not in near, -shared].append(path)
        return ranked[min(ranked)] if ranked else []

    def _is_on_path(self, folder: str) -> bool:
        """Whether modules are imported from this folder, although it has an `__init__.py`."""
        name = posixpath.basename(folder)
        return name == "src" or folder in self._packaged or name.encode() in self._added_to_path

    @cached_property
    def _added_to_path(self) -> frozenset[bytes]:
        """The last names in the paths that code or pytest's settings put on `sys.path`."""
        project = self.project
        settings = (p for p in project.files if posixpath.basename(p) in _SETTINGS_OF_PYTEST)
        texts = map(project.read, (*project.containing(b"sys.path"), *settings))
        lines = (line for text in texts for line in _ADDS_TO_PATH.findall(text))
        return frozenset(name for line in lines for name in _LAST_NAME.findall(line))

    def _wraps(self, root: str, name: str) -> bool:
        """Whether the namesake of an installed package cannot be a stand-in for it."""
        path = self.at(root, name)
        if path is None or path != posixpath.join(root, f"{name}.py"):
            return True
        return any(each.package == name for each in imports.in_file(self.project, path))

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


def module_name(path: str) -> str:
    """The last part of the module's dotted name."""
    return posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
