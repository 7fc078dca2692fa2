"""Read what a run printed: without the parts that depend on the source text or the clock."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate_responses.verify import contents
from migrate_responses.verify.runs import Run

_TRACEBACK = "Traceback (most recent call last):"
_BETWEEN_TRACEBACKS = ("During handling of the above", "The above exception was")
_GROUP = "  + Exception Group "  # before the traceback of one, whose lines have a margin
_MARGIN = re.compile(r"^ +\| ?", re.MULTILINE)
_FRAME = re.compile(r'^  File "(.+)", line (\d+), in .+\n(?:    (.*))?', re.MULTILINE)
_PYTEST_HEADING = re.compile(r"[=_-]{3,} (.+) [=_-]{3,}")
# pytest's sections that quote source code or count its lines.
_PYTEST_DETAILS = (
    "FAILURES",
    "ERRORS",
    "warnings summary",
    "slowest",
    "coverage",
    "tests coverage",
)
# litellm prints this for some of the errors that it raises.
_HELP_BANNER = re.compile(rb"\n\x1b\[1;31mGive Feedback / Get Help: .*\nLiteLLM\.Info: .*\n\n")
_INCIDENTAL = (
    (re.compile(r"(?:/deployments/[\w.-]{1,64})?/chat/completions|/responses\b"), "/<endpoint>"),
    (re.compile(r"(?<![\d.])\d{1,6}\.\d{1,20} ?(?:ms|s|secs?|seconds)\b"), "<time>"),
    (re.compile(r"(?<=\.py)(?::|\", line )\d+"), ":<line>"),
    (re.compile(r"(?<=[\w>]):\d+(?= - )"), ":<line>"),  # as loguru writes it
    (re.compile(r"(?<= at )0x[0-9a-f]+"), "<address>"),
    (re.compile(r"^((?:FAILED|ERROR) \S+::\S+) - .*"), r"\1"),
    (
        re.compile(r"^\[gw\d+\] \[ *\d+%\] "),
        "",
    ),  # which worker of pytest-xdist ran a test, and when
)


class Line(NamedTuple):
    text: str
    end: int  # how many bytes had been printed by its end


class Crash(NamedTuple):
    """An exception that nothing caught."""

    kind: str
    message: str
    frames: list[tuple[str, int, str]]  # file, line and its source; innermost last


def lines(run: Run, stream: str, known_warnings: Collection[str]) -> list[Line]:
    data = _HELP_BANNER.sub(b"", run.printed[stream])
    if stream == "error output" and crash(run):
        data = data.partition(_TRACEBACK.encode())[0].removesuffix(_GROUP.encode())
    for warning in run.notes.get("warning", ()):
        if _headline(warning) in known_warnings:  # with its place before, and that line's source
            text = re.escape(warning.encode("utf-8", "backslashreplace"))
            data = re.sub(rb"(?m)^.*: %b\n(?:  .*\n)?" % text, b"", data)
    return list(_without_source(_split(data)))


def warnings(run: Run) -> set[str]:
    """What libraries warned of, such as a keyword that the migration removes."""
    return set(map(_headline, run.notes.get("warning", ())))


def file_lines(data: bytes | None) -> list[Line]:
    if data is None:
        return [Line("(no such file)", 0)]
    return list(_without_source(_split(contents.readable(data))))


def crash(run: Run) -> Crash | None:
    _, found, trace = run.text("error output").rpartition(_TRACEBACK)
    if not run.status or not found:
        return None
    trace = _MARGIN.sub("", trace)
    last = next((line for line in trace.splitlines() if line[:1].strip()), "")
    frames = [(file, int(line), source) for file, line, source in _FRAME.findall(trace)]
    return Crash(last.partition(":")[0].rpartition(".")[2], last, frames)


def _headline(warning: str) -> str:
    return warning.partition("\n")[0]


def _split(data: bytes) -> Iterator[Line]:
    end = 0
    for line in data.split(b"\n"):
        end += len(line)
        yield Line(line.decode("utf-8", "backslashreplace"), end)
        end += 1


def _without_source(given: Iterator[Line]) -> Iterator[Line]:
    in_details = in_traceback = after_traceback = after_warning = False
    for line in given:
        text = line.text
        if len(text) < 500 and (heading := _PYTEST_HEADING.fullmatch(text)):
            if (is_details := heading[1].startswith(_PYTEST_DETAILS)) or text.startswith("="):
                in_details = is_details
        if in_details:
            continue
        if in_traceback or text.endswith(_TRACEBACK):
            in_traceback = text.endswith(_TRACEBACK) or text.startswith(" ")
            after_traceback = True
            continue
        if after_traceback and (not text or text.startswith(_BETWEEN_TRACEBACKS)):
            continue
        if not (after_warning and text.startswith("  ")):
            for pattern, placeholder in _INCIDENTAL:
                text = pattern.sub(placeholder, text)
            yield Line(text, line.end)
        after_traceback, after_warning = False, "Warning: " in text
