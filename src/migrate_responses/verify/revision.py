"""The project at a git revision, read without touching the repository."""

import os
import subprocess
from pathlib import Path

from migrate_responses.verify.workspace import Version

_PLAIN_FILES = (b"100644", b"100755")


class RevisionError(Exception):
    pass


def at_revision(root: Path, revision: str) -> Version:
    """How the files at the revision differ from those on disk. Ignored files count as unchanged."""
    if revision.startswith("-"):
        raise RevisionError(f"{revision!r} is not a revision")
    tree = _git(root, "rev-parse", "--revs-only", f"{revision}^{{tree}}").decode().strip()
    if not tree.isalnum():
        raise RevisionError(f"{revision!r} is not a revision")
    untracked = _git(root, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
    version: dict[str, bytes | None] = {
        os.fsdecode(path): None for path in untracked if path and not path.endswith(b"/")
    }
    # Unlike `git diff`, this never refreshes the index.
    fields = _git(root, "diff-index", "-z", "--relative", "--no-renames", tree, "--").split(b"\0")
    for facts, name in zip(fields[::2], fields[1::2], strict=False):
        mode, _, blob, *_ = facts.removeprefix(b":").split()
        if mode in _PLAIN_FILES:
            version[os.fsdecode(name)] = _git(root, "cat-file", "blob", blob.decode())
        elif int(mode) == 0:
            version[os.fsdecode(name)] = None
    return version


def _git(root: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise RevisionError("git is not installed") from error
    if done.returncode:
        raise RevisionError(os.fsdecode(done.stderr).strip())
    return done.stdout
