"""What the names in a file refer to and what they are called with, read from its text alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate_responses.syntax.blanking import BRACKET
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.source import Source

_OPENING = re.compile(r"[ \t]*\(")


class Mention(NamedTuple):
    path: str  # its dotted name, with the import's alias undone
    start: int
    end: int


def mentions(
    source: Source, imported: Iterable[Import], wanted: tuple[str, ...]
) -> Iterator[Mention]:
    """The uses in code of these members of what the imports bind."""
    statements = list(imported)
    code = source.blanked if statements else ""
    member = rf"(?:\.\w+)*?\.(?:{'|'.join(wanted)})"
    for name, path in dict(pair for each in statements for pair in _bound(each, wanted)).items():
        rest = "" if path.rpartition(".")[2] in wanted else member
        for found in re.finditer(rf"{name}(?<![\w.]{name})({rest})\b", code):
            is_definition = code.endswith(("def ", "class "), 0, found.start())
            if not is_definition and not any(s.start <= found.start() < s.end for s in statements):
                yield Mention(path + found[1], *found.span())


def arguments(source: Source, end: int) -> slice | None:
    """The stretch of the argument list that opens at this offset, if one does."""
    opening = _OPENING.match(source.blanked, end)
    if opening is None:
        return None
    depth = 1
    for bracket in BRACKET.finditer(source.blanked, opening.end()):
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            return slice(opening.end(), bracket.start())
    return None


def literal_at(source: Source, offset: int) -> slice | None:
    """The stretch of the string literal that holds this offset, quotes included."""
    code = source.blanked
    if code[offset] != '"':
        return None
    line = code.rfind("\n", 0, offset) + 1
    rest = re.compile('"+').match(code, offset)
    assert rest is not None
    return slice(line + len(code[line:offset].rstrip('"')), rest.end())


def without_comments(source: Source, stretch: slice) -> str:
    pairs = zip(source.text[stretch], source.blanked[stretch], strict=True)
    return "".join(" " if shown == " " else written for written, shown in pairs)


def _bound(statement: Import, wanted: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The local names that it binds, each with the dotted name that it stands for."""
    if statement.name == "*":
        yield from ((name, f"{statement.module}.{name}") for name in wanted)
    elif statement.name or statement.alias:
        yield statement.local, statement.dotted
    else:
        yield statement.local, statement.local
