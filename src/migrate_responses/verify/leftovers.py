"""End the command and whatever it left running, such as a server."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

_STILL_SECONDS, _MOST_SECONDS = 0.5, 3


def let_finish(living: Path, printed: Callable[[], object]) -> None:
    """A server that was told to end still has last words, which one run must not get alone."""
    start = changed = time.monotonic()
    seen = printed()
    while sys.platform != "win32" and any(map(_is_locked, living.iterdir())):
        now = time.monotonic()
        if (latest := printed()) != seen:
            seen, changed = latest, now
        if now - changed > _STILL_SECONDS or now - start > _MOST_SECONDS:
            return
        time.sleep(0.02)


def stop(process: subprocess.Popen[bytes], living: Path) -> None:
    """`living` has a file for each Python process, named by its id and locked while it lives.

    So one that left the command's process group is found, and an id that is reused is spared.
    """
    if sys.platform == "win32":
        process.kill()
    else:
        _kill_group(process.pid)
        for file in living.iterdir():
            if _is_locked(file):
                with contextlib.suppress(ProcessLookupError):
                    _kill_group(os.getpgid(int(file.name)))
            file.unlink()
    process.wait()


def _kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if group != os.getpgrp():
            os.killpg(group, signal.SIGKILL)


def _is_locked(file: Path) -> bool:
    import fcntl

    with file.open("ab") as opened:
        try:
            fcntl.lockf(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False
