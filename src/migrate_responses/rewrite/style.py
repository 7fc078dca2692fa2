"""The habits of a file and its project that new code follows."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from migrate_responses.syntax.blanking import blank, literals
from migrate_responses.syntax.source import Source

_SETTINGS = (".ruff.toml", "ruff.toml", "pyproject.toml", "setup.cfg", ".flake8", "tox.ini")
_WIDTH = re.compile(r"(?m)^[ \t]*(?:max[-_])?line[-_]length[ \t]*=[ \t]*(\d{2,3})\b")
_INDENT = re.compile(r"(?m)^indent-width[ \t]*=[ \t]*(\d)\b")
_TARGET = re.compile(
    r"""(?m)^(?:target-version|(?:requires-)?python)[ \t]*=[ \t\["']*(?:py3|[>=~^ ]+3\.)(\d+)"""
)
_USUAL_WIDTHS = (88, 100, 120)


class Style:
    def __init__(self, source: Source, read: Callable[[str], str]) -> None:
        """`read` gives the text of a file in the project, or nothing."""
        self._source, self._read = source, read

    @cached_property
    def width(self) -> int:
        """The configured line length, else the usual one that the file's own lines suggest."""
        if self._configured_width:
            return self._configured_width
        text, blanked, longest = self._source.text, self._source.blanked, 0
        for line in re.finditer(rf"(?m)^.{{{_USUAL_WIDTHS[0]}}}.+", text):
            length = len(blanked[line.start() : line.end()].rstrip())
            # A formatter would have broken a line with a comma in it, but not one long string.
            if length > longest and ", " in blanked[line.start() : line.end()]:
                longest = length if ", " in blank(line[0]).rstrip() else longest
        return next((width for width in _USUAL_WIDTHS if width >= longest), _USUAL_WIDTHS[-1])

    @property
    def may_be_formatted(self) -> bool:
        """Whether a formatter would use this width."""
        return self.width == (self._configured_width or _USUAL_WIDTHS[0])

    @cached_property
    def _configured_width(self) -> int | None:
        return next(self._settings(_WIDTH), None)

    @cached_property
    def indent(self) -> str:
        """One level: that of the first block, or else of the first hanging bracket."""
        for opening in (":", "[([{]"):
            pattern = rf"(?m)^[\w)][^\n]*{opening} *\n(?:[ \t]*\n)*([ \t]+)\S"
            if found := re.search(pattern, self._source.blanked):
                return found[1]
        return " " * next(self._settings(_INDENT), 4)

    @cached_property
    def quote(self) -> str:
        text = self._source.text
        openings = (text[each.start : each.start + 3] for each in literals(text))
        counts = Counter(opening[0] for opening in openings if opening != opening[0] * 3)
        return "'" if counts["'"] > counts['"'] else '"'

    @cached_property
    def has_unions(self) -> bool:
        """Whether `T | None` is the way to write an optional type."""
        if re.search(r"\| None\b|import annotations", self._source.blanked):
            return True
        return not self.has_optionals and next(self._settings(_TARGET), 0) >= 10

    @cached_property
    def has_optionals(self) -> bool:
        return "Optional[" in self._source.blanked

    @cached_property
    def has_magic_commas(self) -> bool:
        """Whether a comma before a closing bracket keeps the items on lines of their own."""
        return not self._is_set("skip-magic-trailing-comma", "true")

    @cached_property
    def has_one_import_a_line(self) -> bool:
        return self._is_set("force-single-line", "true")

    @cached_property
    def mixes_imports(self) -> bool:
        """Whether `import a` and `from b import c` are sorted together, by module."""
        return self._is_set("force-sort-within-sections", "true")

    @cached_property
    def has_two_lines_after_imports(self) -> bool:
        return self._is_set("lines-after-imports", "2")

    @property
    def configures_imports(self) -> bool:
        """Whether the project's import sorter departs from the defaults in a way known here."""
        known = (self.has_one_import_a_line, self.mixes_imports, self.has_two_lines_after_imports)
        return any(known) or self._is_set("split-on-trailing-comma", "false")

    @cached_property
    def ruff_lint(self) -> dict[str, Any]:
        """The nearest settings of Ruff's linter, from its own table and from the one above."""
        import tomllib

        for path in self._settings_paths():
            with suppress(KeyError, TypeError, ValueError):
                if path.endswith(".toml") and (text := self._read(path)):
                    table = tomllib.loads(text)
                    table = table if path.endswith("ruff.toml") else table["tool"]["ruff"]
                    return {**table, **dict(table).get("lint", {})}
        return {}

    def _is_set(self, key: str, value: str) -> bool:
        """In Ruff's spelling or in that of isort and Black."""
        pattern = re.compile(
            rf"(?mi)^(?:[\w.]+\.)?{key.replace('-', '[-_]')}[ \t]*=[ \t]*{value}\b"
        )
        return any(map(pattern.search, self._settings_texts()))

    def _settings(self, pattern: re.Pattern[str]) -> Iterator[int]:
        """The numbers that the pattern finds in the settings."""
        return (int(found) for text in self._settings_texts() for found in pattern.findall(text))

    def _settings_texts(self) -> Iterator[str]:
        return map(self._read, self._settings_paths())

    def _settings_paths(self) -> Iterator[str]:
        """The settings files that may stand above the file, the nearest first."""
        folder = self._source.path
        while folder:
            folder = posixpath.dirname(folder)
            yield from (posixpath.join(folder, name) for name in _SETTINGS)
