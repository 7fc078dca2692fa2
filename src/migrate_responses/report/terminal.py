"""The text format: the diff on standard output and the report on standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from migrate_responses.outcome import Outcome
from migrate_responses.report import text
from migrate_responses.report.console import emit, is_terminal, width_of
from migrate_responses.report.layout import Line
from migrate_responses.report.prepare import prepare
from migrate_responses.report.run import Run
from migrate_responses.report.safe import harmless, mask

_DIFF_STYLES = {"file": "bold", "hunk": "cyan", "context": "", "removed": "red", "added": "green"}


def show(outcome: Outcome, run: Run) -> None:
    report = text.lines(prepare(outcome, run.root, Path.cwd()), run, width_of(sys.stderr))
    if outcome.changes and not run.written and not run.check:
        report = _show_diff(outcome, run) + report
    print_lines(sys.stderr, report)


def _show_diff(outcome: Outcome, run: Run) -> list[Line]:
    """Returns the lines with which the report should open."""
    from migrate_responses.report.diff import applies_from, patch_lines

    start = applies_from(outcome.changes, run.root)
    patch = patch_lines(outcome.changes, run.root, start)
    if is_terminal(sys.stdout):
        print_lines(sys.stdout, ((_readable(line), _DIFF_STYLES[kind]) for kind, line in patch))
        return [("", "")]
    emit(sys.stdout, b"".join(line for _, line in patch))
    if start == Path.cwd():
        return []
    return [(f"Run `git apply` on this patch in {harmless(str(start))}", "bold"), ("", "")]


def _readable(line: bytes) -> str:
    line = line.removesuffix(b"\n").removesuffix(b"\r")
    return harmless(mask(line.decode("utf-8", "backslashreplace")))


def print_lines(stream: TextIO, lines: Iterable[Line]) -> None:
    if not is_terminal(stream):
        emit(stream, "".join(f"{line}\n" for line, _ in lines))
        return
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    # Segments are neither parsed as markup nor laid out, which is also what makes them cheap.
    segments = []
    for line, style in lines:
        printable = line.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
        segments += [Segment(printable, Style.parse(style) if style else None), Segment.line()]
    Console(file=stream).print(Segments(segments), crop=False)
