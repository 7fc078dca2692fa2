"""The project's files: discovery, bytes and search. Paths are POSIX, relative to the root."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate_responses.files.git_index import Tracked
from migrate_responses.files.ignore import Patterns
from migrate_responses.files.root import find_root
from migrate_responses.files.shebang import has_python_shebang, may_be_script

SOURCE_SUFFIXES = (".py", ".ipynb")
_SKIPPED_FOLDERS = frozenset(
    {".git", ".ipynb_checkpoints", ".tox", "__pycache__", "node_modules", "site-packages"}
)
_LARGE_NOTEBOOK = 50_000  # bytes
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

_Ignores = tuple[Patterns, ...]  # the deepest, which has the last word, first


class _Listing(NamedTuple):
    files: list[str]
    env_files: list[str]
    links: list[str]


class Project:
    """A folder's path ends in a slash here, and the root's is empty."""

    def __init__(self, paths: Sequence[Path], exclude: Sequence[str] = ()) -> None:
        self.root = find_root(paths)
        self.unreadable: dict[str, str] = {}  # sources and folders, each with the reason
        self.outside: list[Path] = []  # PATHs that are links out of the project
        self._base = os.path.join(self.root, "")  # noqa: PTH118
        self._exclude = Patterns(exclude) if exclude else None
        self._bytes: dict[str, bytes] = {}
        self._hits: dict[bytes, list[str]] = {}
        self._listings: dict[str, _Listing] = {}
        self._patterns: dict[str, _Ignores] = {}
        self._scripts: dict[str, bool] = {}
        self._named_files: set[str] = set()
        self._named_folders: tuple[str, ...] = ()
        for path in paths:
            self._choose(path)

    @cached_property
    def files(self) -> list[str]:
        """Every file that git does not ignore and that is not excluded, of any kind, sorted."""
        return sorted({*self._listing("").files, *self._under_paths()})

    @cached_property
    def sources(self) -> list[str]:
        """The Python files and notebooks among `files`."""
        return list(filter(self.is_source, self.files))

    @cached_property
    def chosen(self) -> list[str]:
        """The sources under the PATHs. Named files cost no walk of the project."""
        return sorted(set(filter(self.is_source, self._under_paths())))

    def chosen_with(self, suffixes: tuple[str, ...]) -> list[str]:
        """The files of other kinds under the PATHs."""
        return sorted({path for path in self._under_paths() if path.endswith(suffixes)})

    @cached_property
    def env_files(self) -> list[str]:
        """The `.env` files, ignored ones too, as they configure the program all the same."""
        folders = ("", *self._named_folders)
        return sorted({path for folder in folders for path in self._listing(folder).env_files})

    @cached_property
    def skipped_links(self) -> list[str]:
        """The links under the PATHs that lead to a source or a folder outside the project."""
        links = {link for folder in self._named_folders for link in self._listing(folder).links}
        return sorted(filter(self._leads_to_other_code, links))

    def is_source(self, path: str) -> bool:
        """Whether it is a Python file, a notebook, or a script with a Python shebang."""
        if path.endswith(SOURCE_SUFFIXES):
            return True
        if not may_be_script(path):
            return False
        if path not in self._scripts:
            self._scripts[path] = has_python_shebang(self._base + path)
        return self._scripts[path]

    def is_chosen(self, path: str) -> bool:
        """Whether a file, which need not exist yet, lies under the PATHs."""
        if path in self._named_files:
            return True
        return path.startswith(self._named_folders) and not self._is_excluded(path)

    @property
    def is_all_chosen(self) -> bool:
        """Whether the root is one of the PATHs."""
        return "" in self._named_folders

    def is_named(self, path: str) -> bool:
        """Whether the file is a PATH itself, as each is that a hook passes."""
        return path in self._named_files

    def read(self, path: str) -> bytes:
        """The file's bytes, read once. Raises OSError."""
        if path not in self._bytes:
            with open(self._base + path, "rb", buffering=0) as file:  # noqa: PTH123
                self._bytes[path] = file.readall()
        return self._bytes[path]

    def edited(self, contents: Mapping[str, bytes]) -> "Project":
        """The project as it would be with these bytes in those of its files."""
        other = copy(self)
        other._bytes, other._hits = {**self._bytes, **contents}, {}
        for derived in ("_contents", "_words", "size", "script_size"):
            vars(other).pop(derived, None)
        return other

    def is_small(self, path: str, limit: int) -> bool:
        """Whether the file can be read, and has at most this many bytes."""
        try:
            return os.path.getsize(self._base + path) <= limit and bool(self.read(path))  # noqa: PTH202
        except OSError:
            return False

    def containing(self, needle: bytes) -> list[str]:
        """The sources that hold these bytes, sorted. Those it cannot read go in `unreadable`."""
        if needle not in self._hits:
            self._hits[needle] = [path for path, data in self._contents if needle in data]
        return list(self._hits[needle])

    def with_word(self, word: bytes) -> list[str]:
        """The sources that hold this whole word, from an index that is made on first use."""
        return list(self._words.get(word, ()))

    @cached_property
    def _words(self) -> dict[bytes, list[str]]:
        spaces = bytes(c if chr(c).isalnum() or c == ord("_") else ord(" ") for c in range(128))
        index: dict[bytes, list[str]] = {}
        for path, data in self._contents:
            text = data.replace(b"\\n", b" ") if path.endswith(".ipynb") else data
            for word in set(text.translate(spaces.ljust(256)).split()):
                index.setdefault(word, []).append(path)
        return index

    def has_searched(self, needle: bytes) -> bool:
        return needle in self._hits

    @cached_property
    def size(self) -> int:
        """The bytes in all the sources."""
        return sum(len(data) for _, data in self._contents)

    @cached_property
    def script_size(self) -> int:
        """The bytes in all but the notebooks; most of a notebook is its output."""
        return sum(len(data) for path, data in self._contents if not path.endswith(".ipynb"))

    @cached_property
    def _contents(self) -> list[tuple[str, bytes]]:
        contents = []
        for path in self.sources:
            try:
                data = self.read(path)
                contents.append((path, _without_outputs(data) if path.endswith(".ipynb") else data))
            except OSError as error:
                self.unreadable[path] = error.strerror or str(error)
        return contents

    def _choose(self, given: Path) -> None:
        """Naming a path overrides `.gitignore`, but not `exclude`."""
        real = Path(os.path.realpath(given))
        if not real.is_relative_to(self.root):
            self.outside.append(given)
            return
        path = "/".join(real.relative_to(self.root).parts)
        if real.is_dir():
            folder = path and path + "/"
            if not self._is_excluded(folder):
                self._named_folders += (folder,)
        elif real.is_file() and not self._is_excluded(path) and not self._is_installed(path):
            self._named_files.add(path)

    def _under_paths(self) -> Iterator[str]:
        yield from self._named_files
        for folder in self._named_folders:
            yield from self._listing(folder).files

    def _leads_to_other_code(self, link: str) -> bool:
        target = Path(os.path.realpath(self._base + link))
        is_code = link.endswith(SOURCE_SUFFIXES) or os.path.isdir(target)  # noqa: PTH112
        return is_code and not target.is_relative_to(self.root)

    def _is_excluded(self, path: str) -> bool:
        exclude = self._exclude
        return exclude is not None and any(exclude.verdict(*step) for step in _steps(path))

    def _is_installed(self, path: str) -> bool:
        """Whether a file lies in a folder that a walk would not enter, such as an environment."""
        return any(
            name[:-1] in _SKIPPED_FOLDERS
            or any(os.path.lexists(self._base + folder + mark) for mark in _ENVIRONMENT_MARKERS)
            for folder, name in _steps(path)
            if name.endswith("/")
        )

    def _listing(self, folder: str) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = self._walk(folder)
        return self._listings[folder]

    def _walk(self, top: str) -> _Listing:
        """Links are not followed: what they reach inside the project is found where it lies."""
        found = _Listing([], [], [])
        pending = [(top, self._inherited(top), Tracked(self.root, ""), False)]
        while pending:
            folder, ignores, tracked, is_in_ignored = pending.pop()
            entries = self._entries(folder)
            if folder != top and any(marker in entries for marker in _ENVIRONMENT_MARKERS):
                continue
            if folder and ".git" in entries:
                tracked = Tracked(self.root, folder)
            if ".gitignore" in entries:
                ignores = self._ignore_file(folder) + ignores
            for name, entry in entries.items():
                if is_folder := entry.is_dir(follow_symlinks=False):
                    if name in _SKIPPED_FOLDERS or _is_junction(entry):
                        continue
                    name += "/"
                path = folder + name
                if self._exclude and self._exclude.verdict(path, name):
                    continue
                if _is_env_name(name) and os.path.isfile(entry):  # noqa: PTH113
                    found.env_files.append(path)
                is_ignored = is_in_ignored or (bool(ignores) and _is_ignored(ignores, path, name))
                if is_ignored and not tracked.holds(path):
                    continue
                if is_folder:
                    pending.append((path, ignores, tracked, is_ignored))
                elif entry.is_file(follow_symlinks=False) and name != ".git":
                    found.files.append(path)
                elif entry.is_symlink() and name not in _SKIPPED_FOLDERS:
                    found.links.append(path)
        return found

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(self._base + folder) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self.unreadable[folder or "./"] = error.strerror or str(error)
            return {}

    def _inherited(self, top: str) -> _Ignores:
        """The ignore files above a folder; none of those that would hide the folder itself."""
        ignores = self._ignore_file("", ".git/info/exclude")
        for folder, name in _steps(top):
            ignores = self._ignore_file(folder.removesuffix(name)) + ignores
            if _is_ignored(ignores, folder, name):
                ignores = ()
        return ignores

    def _ignore_file(self, folder: str, name: str = ".gitignore") -> _Ignores:
        path = folder + name
        if path not in self._patterns:
            try:
                text = self.read(path).decode("utf-8-sig", "surrogateescape")
            except OSError:  # git goes on without it too
                text = ""
            lines = [line for line in text.splitlines() if line and not line.startswith("#")]
            self._patterns[path] = (Patterns(lines, folder),) if lines else ()
        return self._patterns[path]


def _without_outputs(notebook: bytes) -> bytes:
    """The text of a large notebook's code. The rest would slow down every search."""
    if len(notebook) < _LARGE_NOTEBOOK:
        return notebook
    import json

    try:
        cells = [cell for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]
        return "\n".join("".join(cell["source"]) for cell in cells).encode(errors="replace")
    except (ValueError, LookupError, TypeError, RecursionError):
        return notebook


def _steps(path: str) -> Iterator[tuple[str, str]]:
    """The path and name of each folder on the way, then of the entry itself."""
    start = 0
    while start < len(path):
        end = path.find("/", start) + 1 or len(path)
        yield path[:end], path[start:end]
        start = end


def _is_ignored(ignores: _Ignores, path: str, name: str) -> bool:
    for patterns in ignores:
        if (verdict := patterns.verdict(path, name)) is not None:
            return verdict
    return False


def _is_env_name(name: str) -> bool:
    return name.startswith(".env") or name.endswith(".env")


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows has a second kind of link, which passes for a folder."""
    return os.name == "nt" and Path(entry.path).resolve() != Path(entry.path)


def ancestry(path: str) -> list[str]:
    """The path and the folders above it, up to the root, which is ``""``."""
    return [path, *ancestry(path.rpartition("/")[0])] if path else [""]
