"""The files that git tracks, read from its index.

Running git instead would fail where it is missing or distrusts the folder's owner, as in many
containers, and a repository's own settings can make it run other programs.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

_HEADER = 12  # bytes: "DIRC", the version and the number of entries
_STAT = 40  # bytes at the start of an entry, before its hash and its flags
_HAS_MORE_FLAGS = 0x40


class Tracked:
    """The repository in `folder` (empty, or ending in a slash). It is read on first use."""

    def __init__(self, root: Path, folder: str) -> None:
        self._dot_git, self._folder = root / folder / ".git", folder

    def holds(self, path: str) -> bool:
        """Whether git tracks this file, or any file in this folder, whose path ends in a slash."""
        wanted = os.fsencode(path.removeprefix(self._folder))
        at = bisect_left(self._paths, wanted)
        following = self._paths[at] if at < len(self._paths) else b""
        return following.startswith(wanted) if path.endswith("/") else following == wanted

    @cached_property
    def _paths(self) -> list[bytes]:
        try:
            git = self._dot_git
            if git.is_file():  # a worktree or a submodule
                git = git.parent / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
            indexes = [git / "index", *git.glob("sharedindex.*")]
            hash_size = _hash_size(git)
            return sorted(p for index in indexes for p in _entries(index.read_bytes(), hash_size))
        except (OSError, ValueError, IndexError):  # no index, or one that git cannot read either
            return []


def _hash_size(git: Path) -> int:
    shared = git.parent.parent if (git / "commondir").exists() else git
    config = (shared / "config").read_bytes()
    return 32 if re.search(rb"(?i)objectformat *= *sha256", config) else 20


def _entries(index: bytes, hash_size: int) -> Iterator[bytes]:
    version, count = int.from_bytes(index[4:8]), int.from_bytes(index[8:_HEADER])
    start, path = _HEADER, b""
    for _ in range(count):
        flags = start + _STAT + hash_size
        name = flags + (4 if index[flags] & _HAS_MORE_FLAGS else 2)
        if version < 4:
            end = index.index(0, name)
            path = index[name:end]
            start += (end - start + 8) & ~7  # entries are padded to eight bytes
        else:  # so many bytes are dropped from the path before, and the rest is added
            dropped, name = _number(index, name)
            end = index.index(0, name)
            path = path[: len(path) - dropped] + index[name:end]
            start = end + 1
        yield path


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A number in git's encoding of seven bits a byte, and the offset after it."""
    value = data[at] & 0x7F
    while data[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | data[at] & 0x7F
    return value, at + 1
