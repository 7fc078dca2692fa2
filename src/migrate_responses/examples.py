"""Markdown and `.http` files whose examples show Chat Completions. This needs no LibCST."""

import re
from collections.abc import Iterator

from migrate_responses.files.project import Project
from migrate_responses.outcome import Finding, Place

_MARKDOWN = (".md", ".mdx", ".markdown")
_REQUESTS = (".http", ".rest")
_LARGEST = 1_000_000  # bytes
_CALL = re.compile(
    r"chat\.completions\.(?:create|parse|stream)\(|ChatCompletion\.a?create\(|/chat/completions\b"
)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)(.*)")
_KEEP = re.compile(r"migrate-responses:\s*keep\b")


def notes(project: Project) -> Iterator[Finding]:
    """One for each file under the PATHs, at its first example."""
    for path in project.chosen_with(_MARKDOWN + _REQUESTS):
        if project.is_small(path, _LARGEST) and b"ompletion" in project.read(path):
            text = project.read(path).decode("utf-8-sig", "replace")
            code = _fenced(text) if path.endswith(_MARKDOWN) else _uncommented(text)
            shown = [(number, line) for number, line in code if _CALL.search(line)]
            if shown and not _KEEP.search(text):
                more = f", like {len(shown) - 1} more in the file" if shown[1:] else ""
                place = Place(path, shown[0][0], None, shown[0][1].rstrip("\r"))
                message = f"this example uses Chat Completions{more}"
                yield Finding("chat-example", "note", place, message)


def _fenced(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines in blocks of code."""
    opening = ""
    for number, line in enumerate(text.split("\n"), 1):
        fence = _FENCE.match(line)
        if not opening:
            opening = fence[1] if fence and "`" not in fence[2] else ""
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
        else:
            yield number, line


def _uncommented(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(text.split("\n"), 1)
    return ((number, line) for number, line in lines if not line.lstrip().startswith(("#", "//")))
