"""Lock files. They are read, and never edited."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.pins.pin import Pin


class Lock(NamedTuple):
    manifest: str  # the file that it is made from
    upgrade: str  # what moves the locked version of `{package}`
    refresh: str  # what only takes in a changed manifest


_EXPORT = "Write it again with the tool that made it"
_LOCKS = {
    r"uv\.lock": Lock(
        "pyproject.toml", "Run `uv lock --upgrade-package {package}`", "Run `uv lock`"
    ),
    r"poetry\.lock": Lock("pyproject.toml", "Run `poetry update {package}`", "Run `poetry lock`"),
    r"pdm\.lock": Lock(
        "pyproject.toml", "Run `pdm update {package}`", "Run `pdm lock --update-reuse`"
    ),
    r"Pipfile\.lock": Lock("Pipfile", "Run `pipenv update {package}`", "Run `pipenv lock`"),
    r"pixi\.lock": Lock("pixi.toml", "Run `pixi update {package}`", "Run `pixi lock`"),
    r"pylock(\.[^.]+)?\.toml|requirements.*\.lock": Lock("", _EXPORT + ", upgrading {package}", ""),
    r"conda-lock\.ya?ml": Lock("", "Run `conda-lock --update {package}`", ""),
}
_NAMES = re.compile("|".join(_LOCKS))
HASHED = Lock("", "Run `pip-compile --generate-hashes --upgrade-package {package}`", "")

# A lock file is large, and a program wrote it: patterns are as sure as a parser, and far faster.
_ENTRIES = (
    r"""^name = "([^"\n]++)"\s+version = "([^"\n]++)""",  # TOML
    r""""([\w.-]++)": \{[^{}]*?"version": "==([^"\n]++)""",  # JSON
    r"""^[- ] name: (\S++)\s+version: '?([^\s']++)""",  # YAML
    r"^- conda: \S+/([\w.-]+)-(\d[^\s/-]*+)-[^\s/-]++\r?$",  # a conda package's address
    r"^([\w.-]++)(?:\[[^\]\n]*+\])?==([\w.!+]++)",  # a requirements file
)


def lock_named(name: str) -> Lock | None:
    if not _NAMES.fullmatch(name):
        return None
    return next(lock for pattern, lock in _LOCKS.items() if re.fullmatch(pattern, name))


def in_lock(text: str) -> Iterator[Pin]:
    for pattern in _ENTRIES:
        for entry in re.finditer(pattern, text, re.MULTILINE):
            yield Pin(entry[1], *entry.span(2), "locked")
