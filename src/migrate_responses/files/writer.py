"""Applies changes all or nothing: every file is staged beside its target, then renamed."""

import os
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from migrate_responses.outcome import Change

# The signals that end a process unless it handles them, and that come from outside it.
_ENDING = ("INT", "TERM", "HUP", "QUIT", "BREAK", "ALRM", "VTALRM", "XCPU", "USR1", "USR2")


class WriteError(Exception):
    """The changes were not applied. The message says why, and what state the files are in."""


class _Staged(NamedTuple):
    change: Change
    target: Path
    new: Path
    old: Path | None  # a copy made in advance, so that undoing needs no room on the disk


def write(root: Path, changes: Sequence[Change]) -> None:
    """Apply every change, or raise WriteError and leave the files as they were."""
    transaction = _Transaction(root)
    current = ""
    with deferred_signals() as signals:
        try:
            staged = []
            for change in changes:
                current = change.path
                staged.append(transaction.stage(change))
            for item in staged:
                current = item.change.path
                transaction.commit(item)
                if signals:
                    raise KeyboardInterrupt
        except BaseException as error:
            state = transaction.undo()
            if isinstance(error, KeyboardInterrupt):
                raise WriteError(f"interrupted. {state}") from error
            if isinstance(error, OSError):
                reason = error.strerror or error
                raise WriteError(f"cannot write {current}: {reason}. {state}") from error
            raise
        transaction.remove_scratch()


class _Transaction:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._scratch: set[Path] = set()
        self._folders: list[Path] = []
        self._committed: list[_Staged] = []

    def stage(self, change: Change) -> _Staged:
        target = self._root / change.path
        _verify(change, target)
        if change.before is None:
            for folder in reversed(target.parents):
                if not folder.exists():
                    folder.mkdir()
                    self._folders.append(folder)
            return _Staged(change, target, self._beside(target, change.after, None), None)
        status = target.stat()
        new = self._beside(target, change.after, status)
        old = self._beside(target, change.before, status)
        os.utime(old, ns=(status.st_atime_ns, status.st_mtime_ns))
        return _Staged(change, target, new, old)

    def commit(self, item: _Staged) -> None:
        _verify(item.change, item.target)
        item.new.replace(item.target)
        self._committed.append(item)

    def undo(self) -> str:
        """Put everything back, and describe the result."""
        stuck = []
        for item in reversed(self._committed):
            try:
                if item.old:
                    item.old.replace(item.target)
                else:
                    item.target.unlink()
            except OSError:
                self._scratch -= {item.old}
                original = f" (the original is beside it, in {item.old.name})" if item.old else ""
                stuck.append(item.change.path + original)
        self.remove_scratch()
        for folder in reversed(self._folders):
            with suppress(OSError):
                folder.rmdir()
        return f"Could not restore {', '.join(stuck)}." if stuck else "No file was changed."

    def remove_scratch(self) -> None:
        for path in self._scratch:
            with suppress(OSError):
                path.chmod(stat.S_IWRITE)  # Windows does not delete a read-only file
            with suppress(OSError):
                path.unlink()

    def _beside(self, target: Path, data: bytes, like: os.stat_result | None) -> Path:
        path = target.with_name(f".migrate-responses-{os.urandom(8).hex()}.tmp")
        with path.open("xb") as file:
            self._scratch.add(path)
            if like:
                if hasattr(os, "chown"):
                    with suppress(OSError):  # only a privileged user may give a file away
                        os.chown(path, like.st_uid, like.st_gid)
                path.chmod(stat.S_IMODE(like.st_mode))
            file.write(data)
        return path


def _verify(change: Change, target: Path) -> None:
    if Path(os.path.realpath(target)) != target:
        raise OSError("it is reached through a link, or lies outside the project")
    if change.before is None:
        if target.exists():
            raise OSError("it already exists")
    elif target.read_bytes() != change.before:
        raise OSError("it has changed since it was read")
    elif not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        # Renaming over it would succeed, as that needs only the folder to be writable.
        raise OSError("it is read-only. Make it writable, and run again")


def _signals_to_defer() -> list[signal.Signals]:
    """One that is ignored, as `nohup` does with SIGHUP, stays ignored."""
    if threading.current_thread() is not threading.main_thread():
        return []
    known = (number for number in signal.Signals if number.name.removeprefix("SIG") in _ENDING)
    return [number for number in known if signal.getsignal(number) not in (signal.SIG_IGN, None)]


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect interrupts instead of raising them, so that none lands between two steps."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in _signals_to_defer()
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
