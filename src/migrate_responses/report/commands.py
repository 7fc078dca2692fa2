"""Commands to paste into a shell, which repeat the arguments of the run."""

import os
import shlex
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from migrate_responses.report.run import Run
from migrate_responses.report.safe import mask

_PROGRAM = "migrate-responses"
_NOT_FOR_VERIFY = ("--strict", "--verbose")


def again(run: Run, *more: str) -> tuple[str, ...]:
    return _PROGRAM, *run.arguments, *more


def verify(run: Run, *more: str) -> tuple[str, ...]:
    options = (word for word in run.arguments if word not in _NOT_FOR_VERIFY)
    return _PROGRAM, "verify", *options, *more, "--", "COMMAND"


def probe() -> tuple[str, ...]:
    return _PROGRAM, "probe", "URL", "--model", "MODEL", "--key-env", "NAME"


def check(run: Run) -> tuple[str, ...]:
    """Of the same files. The flags that freed calls have done their work by then."""
    paths = takewhile(lambda word: not word.startswith("--"), run.arguments)
    excluded = (word for pair in pairwise(run.arguments) if pair[0] == "--exclude" for word in pair)
    return _PROGRAM, *paths, *excluded, "--check", "--strict"


def lines(command: Iterable[str], width: int) -> Sequence[str]:
    words = list(map(mask, command))
    if not words:
        return []
    if os.name == "nt":  # its shells agree on double quotes, but not on continuing a line
        return [" ".join(f'"{word}"' if set(word) & set(" ,*") else word for word in words)]
    found = words[:1]
    for piece in _options_with_values(map(shlex.quote, words[1:])):
        if len(found[-1]) + len(f" {piece} \\") <= width:
            found[-1] += f" {piece}"
        else:
            found[-1] += " \\"
            found.append(f"  {piece}")
    return found


def _options_with_values(words: Iterable[str]) -> list[str]:
    pieces: list[str] = []
    for word in words:
        follows_an_option = bool(pieces) and pieces[-1].startswith("--") and " " not in pieces[-1]
        if follows_an_option and not word.startswith("--"):
            pieces[-1] += f" {word}"
        else:
            pieces.append(word)
    return pieces
