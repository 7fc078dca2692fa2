"""One file's text, its lines, and the parts that it is parsed in."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from migrate_responses.files.documents import CELL_END, Document
from migrate_responses.outcome import Place
from migrate_responses.syntax import outline
from migrate_responses.syntax.blanking import BRACKET, blank
from migrate_responses.syntax.outline import Definition

_HASH = re.compile("#")
_NEAR = 10_000  # characters


class Source:
    def __init__(self, path: str, document: Document) -> None:
        self.path = path
        self.document = document
        self.text = document.text
        self.comments: dict[int, str] = {}  # by offset, for the parts parsed so far

    @cached_property
    def blanked(self) -> str:
        return blank(self.text, show_fields=True)

    @cached_property
    def top(self) -> "Part":
        return Part(self, None, None)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def leading_to(self, offset: int) -> str:
        """The line up to the offset, counting a multi-line string as part of its first line."""
        return self.text[self.blanked.rfind("\n", 0, offset) + 1 : offset].lstrip("\f")

    def open_brackets(self, offset: int) -> Iterator[int]:
        """The offsets of the brackets around this one, from the inside, as far as they are near."""
        depth, start = 0, max(0, offset - _NEAR)
        for found in BRACKET.finditer(self.blanked[start:offset][::-1]):
            depth += 1 if found[0] in ")]}" else -1
            if depth < 0:
                depth = 0
                yield offset - found.end()

    def indent_at(self, offset: int) -> str:
        line = self.leading_to(offset)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def comments_in(self, start: int, end: int) -> list[int]:
        """The offsets of the comments in a stretch of text that has been parsed."""
        marks = _HASH.finditer(self.text, start, end)
        return [found.start() for found in marks if found.start() in self.comments]

    def is_fixed_comment(self, offset: int) -> bool:
        """Whether a comment is tied to its place: a shebang, a coding line, the end of a cell."""
        comment = self.comments[offset]
        return comment == CELL_END or bool(re.match(r"#!|#.*coding[:=]|# ///", comment))

    def cell_start(self, offset: int) -> int:
        """The start of the notebook cell that holds the offset; in a script, 0."""
        end = self.text.rfind(CELL_END, 0, offset) if self.document.is_notebook else -1
        return 0 if end < 0 else self.line_end(end) + 1

    def place(self, offset: int) -> Place:
        number = bisect_right(self._line_starts, offset)
        cell, line = self.document.locate(number)
        return Place(self.path, line, cell, self.document.written(number))


class Part:
    """A module, class or outermost function, less the definitions directly in it."""

    def __init__(self, source: Source, definition: Definition | None, outer: "Part | None") -> None:
        self.source = source
        self.definition = definition
        self.outer = outer
        self.start = definition.start if definition else 0
        self.end = definition.end if definition else len(source.text)

    @cached_property
    def inner(self) -> list["Part"]:
        if self.definition and not self.definition.is_class:
            return []
        found = outline.definitions(self.source.blanked, self.definition)
        return [Part(self.source, definition, self) for definition in found]

    def at(self, offset: int) -> "Part":
        """The innermost part that holds the offset."""
        index = bisect_right(self.inner, offset, key=lambda part: part.start) - 1
        if index >= 0 and offset < self.inner[index].end:
            return self.inner[index].at(offset)
        return self

    def own(self, text: str, placeholder: str) -> str:
        """This part's stretch of the text, with the placeholder for each inner part."""
        starts = [self.start, *(part.end for part in self.inner)]
        ends = [*(part.start for part in self.inner), self.end]
        return placeholder.join(text[start:end] for start, end in zip(starts, ends, strict=True))
