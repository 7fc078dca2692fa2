"""Where a source can import an added module from, judged by the imports that work today."""

import os
import posixpath
import re
import sys
from functools import lru_cache
from typing import NamedTuple

from migrate_responses.files.project import Project, ancestry
from migrate_responses.syntax import imports
from migrate_responses.syntax.imports import Import

# Files that say how a program is started or shipped.
_LAUNCHER = re.compile(
    r"(?:\.(?:toml|cfg|ini|ya?ml|json|sh|bat|ps1|md|conf|service)|setup\.py|[Mm]akefile|[Jj]ustfile"
    r"|Procfile|(?:Docker|Container)file(?:\.\w+)?)$"
)
_PLUGIN_MANIFESTS = ("manifest.json", "__manifest__.py")  # of Home Assistant and Odoo
_LARGEST_LAUNCHER = 100_000
_LOADS_BY_NAME = (
    b"import_module(", b"__import__(", b"load_extension", b"spec_from_file_location(", b"run_path(",
)  # fmt: skip
_LISTS = re.compile(rb"\b(?:listdir|scandir|iterdir|glob|iter_modules)\(")
_WALKS = re.compile(rb"\b(?:walk|rglob|walk_packages)\(")
_TOOLING = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest|setup|noxfile|conf)\.py$")
_RUNS = re.compile(
    rb"""\A#!|^if __name__ == ["']__main__|^(?:for|while|with|print|st|asyncio|main)\b(?! *[=:])""",
    re.MULTILINE,
)
_INSTALLED = sys.stdlib_module_names | {"openai"}


class Location(NamedTuple):
    folder: str
    prefix: str  # what precedes the module's name in the import
    also_script: bool = False  # the source may be loaded with or without its package


@lru_cache(maxsize=256)
def place(project: Project, source: str) -> Location:
    folder = posixpath.dirname(source)
    if not source.endswith(".py"):  # a notebook, or a script without a suffix
        return Location(folder, "")
    uses_streamlit = any(each.package == "streamlit" for each in imports.in_file(project, source))
    if uses_streamlit and (home := _app_folder(project, source)) is not None:
        return Location(home, "")
    usual, loaded = _by_imports(project, source), _as_a_plugin(project, source)
    return loaded if loaded and loaded.folder != usual.folder else usual


def is_bound_to_its_neighbours(project: Project, source: str) -> bool:
    """Whether the source only works beside the project's other modules, so may need one more."""
    location = place(project, source)
    if not source.endswith(".py") or location.also_script:
        return False
    if location != _by_imports(project, source):
        return False
    if location.prefix:
        return _is_member(project, source) or any(
            each.level or location.prefix.startswith(f"{each.package}.")
            for each in imports.in_file(project, source)
        )
    # A list of modules to install, or of files to copy, would leave out a new one.
    name = re.escape(posixpath.basename(source))
    listed = re.compile(os.fsencode(rf"py[-_]modules|(?:COPY|ADD) [^\n]{{0,200}}\b{name}"))
    is_listed = any(listed.search(data) for data in _launchers(project))
    return _is_on_the_path(project, source) and not is_listed


@lru_cache(maxsize=256)
def _by_imports(project: Project, source: str) -> Location:
    folder, own = posixpath.dirname(source), imports.in_file(project, source)
    top = _top_package(project, folder)
    reach = max((each.level for each in own), default=0)
    home = _shipped_part(project, top, folder)
    dotted = posixpath.basename(top) + home.removeprefix(top).replace("/", ".")
    by_name = Location(home, f"{dotted}.")
    is_absolute = bool(top) and any(_names_package(project, top, each) for each in own)
    if is_absolute and (not reach or folder != home):
        return by_name
    if not reach and (beside := _outside_a_package(project, source, top)):
        return beside
    if not reach and home not in ("", folder) and _imports_itself(project, top):
        return by_name  # linters frown on `from ..`
    parts = folder.split("/") if folder else []
    level = len(parts) - home.count("/") if top else min(max(reach, 1), len(parts) + 1)
    return Location("/".join(parts[: len(parts) - level + 1]), "." * level)


def _shipped_part(project: Project, top: str, folder: str) -> str:
    """The package between these that is installed by itself: a plugin, or part of a namespace."""
    below = [each for each in ancestry(folder)[::-1] if top and each.startswith(f"{top}/")]
    packages = [each for each in below if f"{each}/__init__.py" in project.sources]
    for package in packages:
        if any((project.root / package / name).is_file() for name in _PLUGIN_MANIFESTS):
            return package
    has_modules = any(f"{top}/{name}.py" in project.sources for name in _children(project, top))
    return packages[0] if packages and not has_modules else top


def _outside_a_package(project: Project, source: str, top: str) -> Location | None:
    """The place beside a source that is not surely loaded as a part of a package."""
    folder, name = posixpath.split(source)
    is_on_path = _is_on_the_path(project, source)
    may_be_run = name != "__main__.py" and bool(_RUNS.search(project.read(source)))
    either_way = Location(folder, ".", also_script=True)
    if _is_member(project, source):
        return either_way if name != "__init__.py" and (may_be_run or is_on_path) else None
    if is_on_path or not folder:
        return Location(folder, "")
    if posixpath.join(folder, "__init__.py") not in project.sources:
        is_either = not may_be_run and _is_imported_through(project, folder, top)
        return either_way if is_either else Location(folder, "")
    siblings = (path for path in project.sources if posixpath.dirname(path) == folder)
    is_package = top and not any(_imports_a_sibling(project, path) for path in siblings)
    return None if is_package and not may_be_run else either_way


def _is_imported_through(project: Project, folder: str, top: str) -> bool:
    """Whether other modules are imported with this folder as their package."""
    name = posixpath.basename(top)
    dotted = name + folder.removeprefix(top).replace("/", ".")
    found = imports.of_package(project, name) if top else []
    return any(each.dotted.startswith(f"{dotted}.") for _, each in found)


def _as_a_plugin(project: Project, source: str) -> Location | None:
    """A folder whose files are loaded by name takes no other module, nor is it on `sys.path`."""
    if _RUNS.search(project.read(source)) or _is_on_the_path(project, source):
        return None
    for loader in _loaders(project):
        home, prefix, _ = _by_imports(project, loader)
        below = [each for each in ancestry(source)[1:] if home in ancestry(each)[1:]]
        if below and _loads(project.read(loader), source, below):
            return Location(home, "." * (len(below) + 1) if prefix[:1] == "." else prefix)
    return None


def _loads(loader: bytes, source: str, folders: list[str]) -> bool:
    """Whether the code names the source's file, or lists a folder that holds it."""
    listed = folders if _WALKS.search(loader) else folders[:1] if _LISTS.search(loader) else []
    names = [re.escape(posixpath.basename(each)) for each in listed]
    patterns = [rf"""["'./]{name}["'./]|\b{name}\.__(path|file)__""" for name in names]
    patterns.append(rf"""["'/]{re.escape(posixpath.basename(source))}["']""")
    return any(re.search(os.fsencode(pattern), loader) for pattern in patterns)


@lru_cache(maxsize=256)
def _loaders(project: Project) -> list[str]:
    found = (path for word in _LOADS_BY_NAME for path in project.containing(word))
    return sorted({path for path in found if path.endswith(".py") and not _TOOLING.search(path)})


@lru_cache(maxsize=1)
def _launchers(project: Project) -> list[bytes]:
    paths = (path for path in project.files if _LAUNCHER.search(path))
    return [project.read(path) for path in paths if project.is_small(path, _LARGEST_LAUNCHER)]


def _app_folder(project: Project, page: str) -> str | None:
    """Where the Streamlit script that runs this page lies: only that folder is on `sys.path`."""
    folder, name = posixpath.split(page)
    for app in project.containing(os.fsencode(name)):
        home, data = posixpath.dirname(app), project.read(app)
        below = os.fsencode(re.escape(page.removeprefix(f"{home}/")))
        is_above = page.startswith(f"{home}/".lstrip("/")) and home != folder
        if is_above and b"streamlit" in data and re.search(rb"""["'](\./)?%s["']""" % below, data):
            return home
    parent, last = posixpath.split(folder)
    return parent if last == "pages" else None


@lru_cache(maxsize=256)
def _top_package(project: Project, folder: str) -> str:
    """The nearest enclosing folder that the project imports by its bare name.

    An `__init__.py` proves nothing: stray ones lie above many an import root.
    """
    parent, name = posixpath.split(folder)
    found = imports.of_package(project, name) if folder else []
    is_named = any(_names_package(project, folder, each) for _, each in found)
    if not folder or (is_named and not _is_in_a_wider_package(project, folder)):
        return folder
    return _top_package(project, parent)


def _is_in_a_wider_package(project: Project, folder: str) -> bool:
    """Its modules import a folder above it, so its bare name may well be a library's."""
    return any(
        path.startswith(f"{folder}/") and _names_package(project, outer, each)
        for outer in ancestry(folder)[1:-1]
        if posixpath.basename(outer) != posixpath.basename(folder)
        for path, each in imports.of_package(project, posixpath.basename(outer))
        if not _TOOLING.search(path)
    )


@lru_cache(maxsize=256)
def _imports_itself(project: Project, folder: str) -> bool:
    """Whether the package's own modules import it by name, so that this always works."""
    found = imports.of_package(project, posixpath.basename(folder))
    inside = (each for path, each in found if path.startswith(f"{folder}/"))
    return any(_names_package(project, folder, each) for each in inside)


def _names_package(project: Project, folder: str, statement: Import) -> bool:
    """Whether this imports the folder, as opposed to a library or a module of the same name."""
    name, _, rest = statement.dotted.partition(".")
    if statement.level or name != posixpath.basename(folder):
        return False
    children = _children(project, folder)
    if "__init__" in children and name not in children and name not in _INSTALLED:
        return True
    return rest.partition(".")[0] in children


@lru_cache(maxsize=256)
def _children(project: Project, folder: str) -> frozenset[str]:
    """The names of the modules and packages in a folder."""
    prefix = f"{folder}/".lstrip("/")
    inside = (path.removeprefix(prefix) for path in project.sources if path.startswith(prefix))
    return frozenset(path.partition("/")[0].removesuffix(".py") for path in inside)


@lru_cache(maxsize=256)
def _is_member(project: Project, source: str) -> bool:
    """Whether something loads the source as a part of a package."""
    folder, stem = posixpath.split(source.removesuffix(".py"))
    if stem in ("__init__", "__main__"):
        return bool(folder)
    dotted = f"{posixpath.basename(folder)}.{stem}"
    for importer, each in imports.naming(project, stem):
        is_beside = each.level and ancestry(importer)[1:][: each.level][-1] == folder
        if f".{dotted}." in f".{each.dotted}." or (is_beside and each.dotted.split(".")[0] == stem):
            return True
    if not folder:
        return False
    word = re.escape(os.fsencode(dotted))
    named, quoted = re.compile(rb"\b%s\b" % word), re.compile(rb"""["'][\w.]*\b%s\b""" % word)
    scripts = map(project.read, project.containing(os.fsencode(dotted)))
    return any(map(quoted.search, scripts)) or any(map(named.search, _launchers(project)))


@lru_cache(maxsize=256)
def _is_on_the_path(project: Project, source: str) -> bool:
    """Whether imports by bare names show that the source's folder is on `sys.path`."""
    stem = posixpath.basename(source).removesuffix(".py")
    if _imports_a_sibling(project, source):
        return True
    if stem in _INSTALLED or stem == posixpath.basename(posixpath.dirname(source)):
        return False
    found = imports.of_package(project, stem)
    return any(path != source and each.module == stem for path, each in found)


def _imports_a_sibling(project: Project, source: str) -> bool:
    folder, name = posixpath.split(source)
    siblings = _children(project, folder) - _INSTALLED - {name.removesuffix(".py")}
    return any(each.package in siblings for each in imports.in_file(project, source))
