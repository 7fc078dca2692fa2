"""A Python file, decoded as the interpreter would decode it."""

import tokenize
from functools import cached_property

from migrate_responses.files.documents.base import Unreadable
from migrate_responses.files.documents.lines import normalise, restore_ends


class Script:
    is_notebook = False

    def __init__(self, data: bytes) -> None:
        head = data[: data.find(b"\n", data.find(b"\n") + 1) + 1 or None]  # two lines or more
        try:
            self._encoding, _ = tokenize.detect_encoding(iter(head.splitlines(True)).__next__)
            self._original = data.decode(self._encoding)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"bad encoding: {error}") from error
        if self._original.encode(self._encoding, "replace") != data:
            raise Unreadable(f"bad encoding: {self._encoding} would not write the same bytes back")
        self.text = normalise(self._original)

    def encode(self, text: str) -> bytes:
        return restore_ends(self._original, text).encode(self._encoding)

    def locate(self, line: int) -> tuple[int | None, int]:
        return None, line

    def written(self, line: int) -> str:
        return self._lines[line - 1]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")
