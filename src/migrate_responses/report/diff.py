"""Changes as a patch that `git apply` takes, exact to the byte."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from migrate_responses.files.align import Lines, shared_lines
from migrate_responses.files.root import relative
from migrate_responses.outcome import Change

_CONTEXT = 3
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')

LineKind = Literal["file", "hunk", "context", "removed", "added"]
PatchLine = tuple[LineKind, bytes]


class _Edit(NamedTuple):
    old: range
    new: range


def patch_lines(changes: Sequence[Change], root: Path, start: Path) -> Iterator[PatchLine]:
    """The patch that `git apply` takes when it is run in `start`."""
    top = _git_top(start) or start
    for change in sorted(changes, key=lambda change: change.path):
        if change.before == change.after:
            continue
        path = relative(root / change.path, top)
        yield from (("file", line + b"\n") for line in _header(path, change))
        # Only a line feed ends a line, for git: not a form feed or a lone carriage return.
        old, new = (io.BytesIO(data).readlines() for data in (change.before or b"", change.after))
        for edits in _hunks(old, new):
            yield from _hunk_lines(old, new, edits)


def applies_from(changes: Sequence[Change], root: Path) -> Path:
    """The working directory, unless git would pass over some of the changes from there."""
    here = Path.cwd()
    return here if all((root / item.path).is_relative_to(here) for item in changes) else root


def _git_top(start: Path) -> Path | None:
    """Within a repository, git reads a patch's paths from the top, wherever it is run."""
    for folder in (start, *start.parents):
        if any(os.path.isfile(folder / name) for name in (".git", ".git/HEAD")):  # noqa: PTH113
            return folder
    return None


def _header(path: str, change: Change) -> Iterator[bytes]:
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s" % (old, new)
    if change.before is None:
        yield b"new file mode 100644"
    if change.before or change.after:
        end = b"\t" if " " in path else b""
        yield b"--- " + (b"/dev/null" if change.before is None else old + end)
        yield b"+++ " + new + end


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _hunks(old: Lines, new: Lines) -> list[list[_Edit]]:
    hunks: list[list[_Edit]] = []
    i = j = 0
    for next_i, next_j in [*shared_lines(old, new), (len(old), len(new))]:
        if next_i > i or next_j > j:
            if not hunks or i - hunks[-1][-1].old.stop > 2 * _CONTEXT:
                hunks.append([])
            hunks[-1].append(_Edit(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1
    return hunks


def _hunk_lines(old: Lines, new: Lines, edits: list[_Edit]) -> Iterator[PatchLine]:
    first, last = edits[0], edits[-1]
    lead, tail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    old_span = _span(first.old.start - lead, last.old.stop + tail)
    new_span = _span(first.new.start - lead, last.new.stop + tail)
    yield "hunk", b"@@ -%s +%s @@\n" % (old_span, new_span)
    position = first.old.start - lead
    for edit in edits:
        yield from _signed("context", b" ", old[position : edit.old.start])
        yield from _signed("removed", b"-", old[edit.old.start : edit.old.stop])
        yield from _signed("added", b"+", new[edit.new.start : edit.new.stop])
        position = edit.old.stop
    yield from _signed("context", b" ", old[position : position + tail])


def _span(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + 1 if stop > start else start, stop - start)


def _signed(kind: LineKind, sign: bytes, lines: Lines) -> Iterator[PatchLine]:
    for line in lines:
        if line.endswith(b"\n"):
            yield kind, sign + line
        else:
            yield kind, sign + line + b"\n"
            yield "context", b"\\ No newline at end of file\n"
