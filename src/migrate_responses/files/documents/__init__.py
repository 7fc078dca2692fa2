"""Python files and notebooks as plain Python text, and that text back as the file's bytes."""

from migrate_responses.files.documents.base import Document, Unreadable
from migrate_responses.files.documents.notebook import CELL_END, Notebook
from migrate_responses.files.documents.script import Script

__all__ = ["CELL_END", "Document", "Unreadable", "open_document"]


def open_document(path: str, data: bytes) -> Document:
    """Read a Python file or a notebook, or raise `Unreadable`."""
    if b"\0" in data:
        raise Unreadable("it holds NUL bytes")
    return Notebook(data) if path.endswith(".ipynb") else Script(data)
