"""Where each string value of a TOML document lies, which `tomllib` does not tell."""

import re
from collections.abc import Iterator

ELEMENT = "[]"  # stands in a key path for a position in an array

_KEY_PART = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_KEY = rf"(?:{_KEY_PART})(?:[ \t]*\.[ \t]*(?:{_KEY_PART}))*+"
_TOKEN = re.compile(
    rf"""\#.* | (?P<key>{_KEY})[ \t]*=
    | (?P<quote>\"\"\"|")(?P<basic>(?s:\\.|.)*?)(?P=quote)
    | (?P<tick>'''|')(?P<literal>(?s:.)*?)(?P=tick)
    | [\[\]{{}}\n]""",
    re.VERBOSE,
)


def toml_strings(text: str) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """The key path of each string, and the span between its quotes."""
    table: tuple[str, ...] = ()
    path: tuple[str, ...] | None = None  # of the value being read
    containers: list[tuple[str, ...]] = []
    at = 0
    while token := _TOKEN.search(text, at):
        at = token.end()
        if token["key"]:
            path = (containers[-1] if containers else table) + _parts(token["key"])
        elif path is None:
            if token[0] == "[" and (header := re.compile(_KEY).search(text, at)):
                table, at = _parts(header[0]), header.end()
        elif token["quote"] or token["tick"]:
            yield path, *token.span("basic" if token["quote"] else "literal")
        elif token[0] in ("[", "{"):
            path += (ELEMENT,) * (token[0] == "[")
            containers.append(path)
        elif token[0] in ("]", "}") and containers:
            containers.pop()
            path = containers[-1] if containers else None
        elif token[0] == "\n" and not containers:
            path = None


def _parts(key: str) -> tuple[str, ...]:
    return tuple(part.strip("\"'") for part in re.findall(_KEY_PART, key))
