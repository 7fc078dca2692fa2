"""A copy of the project that is set to the old or the new code before each run.

Both run at one path, so a program that prints where it is prints the same.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

# How a version differs from the files on disk: the bytes at each path, or None for no file.
Version = Mapping[str, bytes | None]

_CACHES = {
    ".coverage", ".git", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache",
    "__pycache__", "coverage.xml", "htmlcov",
}  # fmt: skip
_INSTALLED = (".nox", ".tox", "node_modules")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_Stamp = tuple[int, int, int, int]


class Workspace:
    def __init__(self, project: Path, scratch: Path) -> None:
        self.project, self._scratch = project, scratch
        self.root = scratch / "copy" / (project.name or "project")
        self.shared: list[Path] = []  # environments and node_modules: linked, not copied
        self._version: Version = {}
        self._stamps: dict[str, _Stamp] = {}
        self._originals: set[str] = set()
        self._folders: set[str] = set()
        self._copy_folder("")
        (self.root / ".git").mkdir()  # empty: it marks the root, and keeps git from the real one
        self._stamps = dict(self._scan())

    def reset(self, version: Version) -> None:
        """Undo what the last run did, and put this version in place."""
        now = dict(self._scan())
        touched = {
            path for path in {*now, *self._stamps} if now.get(path) != self._stamps.get(path)
        }
        stale = touched | self._version.keys() | version.keys()
        for path in stale & now.keys():
            (self.root / path).unlink()
        for folder in sorted(set(self._subfolders()) - self._folders, reverse=True):
            shutil.rmtree(self.root / folder, ignore_errors=True)
        for folder in self._folders:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        for path in stale:
            self._place(path, version)
        self._version, self._stamps = version, dict(self._scan())

    def written(self) -> dict[str, bytes | None]:
        """The files that the run made or changed, and None for those that it removed."""
        now = dict(self._scan())
        files: dict[str, bytes | None] = dict.fromkeys(self._stamps.keys() - now.keys())
        for path, stamp in now.items():
            if stamp != self._stamps.get(path) and stat.S_ISREG(stamp[0]):
                files[path] = (self.root / path).read_bytes()
        return files

    def read(self, path: str, version: Version) -> bytes | None:
        if path in version:
            return version[path]
        file = self.project / path
        return file.read_bytes() if path in self._originals and file.is_file() else None

    def _place(self, path: str, version: Version) -> None:
        if path not in version:
            if path in self._originals:
                self._copy_entry(path)
            return
        if (data := version[path]) is None:
            return
        target = self.root / path
        if not target.parent.resolve().is_relative_to(self.root):
            return  # below a link, where a write would leave the copy
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        original = self.project / path
        is_program = os.access(original, os.X_OK) if original.exists() else data.startswith(b"#!")
        target.chmod(0o755 if is_program else 0o644)

    def _copy_folder(self, folder: str) -> None:
        (self.root / folder).mkdir(parents=True)
        self._folders.add(folder)
        for entry in (self.project / folder).iterdir():
            path = folder + entry.name
            if entry.name in _CACHES or entry == self._scratch or not os.access(entry, os.R_OK):
                continue
            if entry.is_symlink() or entry.is_file() or _is_shared(entry):
                self._originals.add(path)
                self._copy_entry(path)
            elif entry.is_dir():
                self._copy_folder(path + "/")

    def _copy_entry(self, path: str) -> None:
        source, target = self.project / path, self.root / path
        real = Path(os.path.realpath(source))
        if source.is_symlink() and real.is_relative_to(self.project):
            target.symlink_to(self.root / real.relative_to(self.project))
        elif source.is_symlink() or source.is_dir():
            target.symlink_to(real)
            self.shared += [real] if real.is_relative_to(self.project) else []
        else:
            shutil.copy2(source, target)

    def _walk(self, folder: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
        with os.scandir(self.root / folder) as found:
            entries = [entry for entry in found if entry.name not in _CACHES]
        for entry in entries:
            yield folder + entry.name, entry
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(f"{folder}{entry.name}/")

    def _subfolders(self) -> Iterator[str]:
        return (f"{path}/" for path, entry in self._walk() if entry.is_dir(follow_symlinks=False))

    def _scan(self) -> Iterator[tuple[str, _Stamp]]:
        for path, entry in self._walk():
            if not entry.is_dir(follow_symlinks=False):
                facts = entry.stat(follow_symlinks=False)
                yield path, (facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ino)


def _is_shared(entry: Path) -> bool:
    is_environment = any((entry / marker).exists() for marker in _ENVIRONMENT_MARKERS)
    return is_environment or entry.name in _INSTALLED
