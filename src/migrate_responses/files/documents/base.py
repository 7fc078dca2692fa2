"""What Python files and notebooks have in common."""

from typing import Protocol


class Unreadable(Exception):
    """The bytes are not a Python file or a notebook. The message names the cause."""


class Document(Protocol):
    text: str  # Python source, with "\n" line ends and no BOM
    is_notebook: bool

    def encode(self, text: str) -> bytes:
        """The file's bytes for an edited `text`. Whatever was not edited keeps its bytes."""

    def locate(self, line: int) -> tuple[int | None, int]:
        """The cell, if any, and the line within it, for a line of `text`. All count from 1."""

    def written(self, line: int) -> str:
        """A line of `text` as the user wrote it, which differs where a magic is disguised."""
