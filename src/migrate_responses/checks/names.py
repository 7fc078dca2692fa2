"""What the names in a file refer to and what they are called with, read from its text alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.syntax.source import Source

_BRACKET = re.compile(r"[][(){}]")
_OPENING = re.compile(r"[ \t]*\(")


class Mention(NamedTuple):
    path: str  # its dotted name, with the import's alias undone
    start: int
    end: int


def mentions(source: Source, package: str, wanted: tuple[str, ...]) -> Iterator[Mention]:
    """The uses in code of these members of a package, which is given as a pattern."""
    code = source.blanked
    statements = list(_imports(code, package))
    bound = dict(pair for statement in statements for pair in _bound(statement, package, wanted))
    member = rf"(?:\.\w+)*?\.(?:{'|'.join(wanted)})"
    for name, path in bound.items():
        rest = "" if path.rpartition(".")[2] in wanted else member
        for found in re.finditer(rf"{name}(?<![\w.]{name})({rest})\b", code):
            if not any(each.start() <= found.start() < each.end() for each in statements):
                yield Mention(path + found[1], *found.span())


def imports(source: Source, package: str) -> bool:
    return any(_imports(source.blanked, package))


def arguments(source: Source, end: int) -> slice | None:
    """The stretch of the argument list that opens at this offset, if one does."""
    opening = _OPENING.match(source.blanked, end)
    if opening is None:
        return None
    depth = 1
    for bracket in _BRACKET.finditer(source.blanked, opening.end()):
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


def _imports(code: str, package: str) -> Iterator[re.Match[str]]:
    names = r"(?:[ \t]*\([^)]*\)|(?:[^\n;\\]|\\\n)+)"
    yield from re.finditer(rf"from[ \t]+(?P<module>(?:{package})\b[\w.]*)[ \t]+import{names}", code)
    for found in re.finditer(rf"import[ \t](?:[\w. \t]+,)*[ \t]*(?:{package})\b[^\n;]*", code):
        if not re.search(r"\bfrom\b", code[code.rfind("\n", 0, found.start()) + 1 : found.start()]):
            yield found


def _bound(
    statement: re.Match[str], package: str, wanted: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    module = statement.groupdict().get("module")
    listed = re.split(r"\bimport\b", statement[0], maxsplit=1)[1]
    for name, alias in re.findall(r"([\w.]+|\*)(?:\s+as\s+(\w+))?", listed):
        if module and name == "*":
            yield from ((each, f"{module}.{each}") for each in wanted)
        elif module and name in wanted:
            yield alias or name, f"{module}.{name}"
        elif not module and re.match(rf"(?:{package})\b", name):
            top = name.partition(".")[0]
            yield (alias, name) if alias else (top, top)
