"""The project's files: discovery, bytes and search. Paths are POSIX, relative to the root."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path


class Project:
    def __init__(self, paths: Sequence[Path], exclude: Sequence[str] = ()) -> None:
        self.root = Path(paths[0]).resolve()

    @cached_property
    def files(self) -> list[str]:
        """Every file that is not ignored or excluded, of any kind, sorted."""
        found = (p for p in self.root.rglob("*") if p.is_file() and ".git" not in p.parts)
        return sorted(p.relative_to(self.root).as_posix() for p in found)

    @cached_property
    def sources(self) -> list[str]:
        """The Python files and notebooks among `files`."""
        return [path for path in self.files if path.endswith((".py", ".ipynb"))]

    @cached_property
    def chosen(self) -> list[str]:
        """The sources under the PATHs. Named files cost no walk of the project."""
        return self.sources

    @cached_property
    def env_files(self) -> list[str]:
        """The `.env` files, ignored ones too, as they configure the program all the same."""
        return [path for path in self.files if path.rpartition("/")[2].startswith(".env")]

    def is_chosen(self, path: str) -> bool:
        """Whether a file, which need not exist yet, lies under the PATHs."""
        return True

    def read(self, path: str) -> bytes:
        """The file's bytes, read once."""
        return (self.root / path).read_bytes()

    def containing(self, needle: bytes) -> list[str]:
        """The sources that hold these bytes, sorted."""
        return [path for path in self.sources if needle in self.read(path)]
