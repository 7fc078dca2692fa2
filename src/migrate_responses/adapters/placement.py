"""Where a source can import an added module from, judged by the imports that work today."""

import os
import posixpath
import re
import sys
from functools import lru_cache
from typing import NamedTuple

from migrate_responses.files.project import Project, ancestry

_LAUNCHERS = ("pyproject.toml", "setup.cfg", "setup.py", "Dockerfile", "Procfile", "Makefile")
_LOADS_BY_NAME = (
    b"import_module(", b"__import__(", b"load_extension", b"spec_from_file_location(", b"run_path(",
)  # fmt: skip
_LISTS = re.compile(rb"\b(?:listdir|scandir|iterdir|glob|iter_modules)\(")
_WALKS = re.compile(rb"\b(?:walk|rglob|walk_packages)\(")
_TOOLING = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest|setup|noxfile|conf)\.py$")
_MAIN_GUARD = re.compile(rb"""\A#!|^if __name__ == ["']__main__""", re.MULTILINE)
_WORK_ON_IMPORT = re.compile(rb"^(?:for|while|with|print|st|asyncio|main)\b(?! *[=:])", re.M)
_RELATIVE = re.compile(rb"^[ \t]*from +(\.+)", re.MULTILINE)
_ABSOLUTE = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)


class Placement(NamedTuple):
    folder: str
    prefix: str  # what precedes the module's name in the import
    also_script: bool = False  # the source is imported from its package, and run by its path too


@lru_cache(maxsize=256)
def place(project: Project, source: str) -> Placement:
    folder = posixpath.dirname(source)
    if source.endswith(".ipynb"):
        return Placement(folder, "")
    if b"streamlit" in project.read(source) and (home := _app_folder(project, source)) is not None:
        return Placement(home, "")
    usual, loaded = _by_imports(project, source), _as_a_plugin(project, source)
    return loaded if loaded and loaded.folder != usual.folder else usual


def _as_a_plugin(project: Project, source: str) -> Placement | None:
    """A folder whose files are loaded by name takes no other module, nor is it on `sys.path`."""
    for loader in _loaders(project):
        home, prefix, _ = _by_imports(project, loader)
        below = [each for each in ancestry(source)[1:] if home in ancestry(each)[1:]]
        if below and _loads(project.read(loader), source, below):
            if not _is_top_level(project, source):
                return Placement(home, "." * (len(below) + 1) if prefix[:1] == "." else prefix)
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


@lru_cache(maxsize=256)
def _by_imports(project: Project, source: str) -> Placement:
    (folder, name), data = posixpath.split(source), project.read(source)
    top = _top_package(project, folder)
    reach = max(map(len, _RELATIVE.findall(data)), default=0)
    if not reach and top and _package_import(project, top).search(data):
        return Placement(top, f"{posixpath.basename(top)}.")
    if not reach and not _is_member(project, source):
        in_package = posixpath.join(folder, "__init__.py") in project.sources
        if not (folder and in_package) or _is_top_level(project, source):
            return Placement(folder, "")
    if not reach and name != "__main__.py" and _MAIN_GUARD.search(data):
        return Placement(folder, ".", also_script=True)
    parts = folder.split("/") if folder else []
    level = len(parts) - top.count("/") if top else min(max(reach, 1), len(parts) + 1)
    return Placement("/".join(parts[: len(parts) - level + 1]), "." * level)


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
    if not folder or _mentioned(project, name, _package_import(project, folder)):
        return folder
    return _top_package(project, parent)


@lru_cache(maxsize=256)
def _package_import(project: Project, folder: str) -> re.Pattern[bytes]:
    """An import of this folder, as opposed to one of a library or a module of the same name."""
    inside = (path[len(folder) + 1 :] for path in project.sources if path.startswith(f"{folder}/"))
    children = {path.partition("/")[0].removesuffix(".py") for path in inside}
    name = posixpath.basename(folder)
    child = "|".join(map(re.escape, sorted(children)))
    rest = rf"(?:\.| +import +\(?\s*)(?:{child})"
    if "__init__" in children and name not in {*children, *sys.stdlib_module_names, "openai"}:
        rest = ""
    return _statement(rf"(?:from|import) +{re.escape(name)}{rest}\b")


def _is_member(project: Project, source: str) -> bool:
    """Whether something loads the source as a part of a package."""
    *folders, stem = source.removesuffix(".py").split("/")
    if not folders or stem in ("__init__", "__main__"):
        return bool(folders)
    package, module = re.escape(folders[-1]), re.escape(stem)
    names = rf"import +(?:\([^)]*|[^\n(]*)\b{module}\b"
    dotted = rf"\b{package}\.{module}\b"
    imports = (
        rf"(?:from|import) +[\w.]*{dotted}|from +[\w.]*\b{package} +{names}"
        rf"""|from +\.+(?:{module}\b| +{names})|.*["'][\w.]*{dotted}"""
    )
    launchers = (path for path in project.files if path.endswith(_LAUNCHERS))
    return _mentioned(project, stem, _statement(imports)) or any(
        re.search(os.fsencode(dotted), project.read(path)) for path in launchers
    )


def _is_top_level(project: Project, source: str) -> bool:
    """Whether the source is run by its path, or lies in a folder that is on `sys.path`."""
    folder, name = posixpath.split(source)
    data = project.read(source)
    if _MAIN_GUARD.search(data) or _WORK_ON_IMPORT.search(data):
        return True
    imported = {module.decode() for module in _ABSOLUTE.findall(data)} - {"openai"}
    siblings = {f"{folder}/{module}.py" for module in imported - sys.stdlib_module_names}
    stem = name.removesuffix(".py")
    by_bare_name = _statement(rf"(?:from|import) +{re.escape(stem)}(?![\w.])")
    return not siblings.isdisjoint(project.sources) or _mentioned(project, stem, by_bare_name)


def _statement(pattern: str) -> re.Pattern[bytes]:
    """At the start of a line, also one that a notebook holds as a JSON string."""
    return re.compile(os.fsencode(rf'(?m)^[ \t]*"?(?:{pattern})'))


def _mentioned(project: Project, word: str, pattern: re.Pattern[bytes]) -> bool:
    return any(pattern.search(project.read(p)) for p in project.containing(os.fsencode(word)))
