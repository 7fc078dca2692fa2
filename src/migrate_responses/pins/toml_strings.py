"""Where each string value of a TOML document lies.

`tomllib` gives no positions. So each string is swapped for its number before the document is
parsed, and the numbers in the parsed document lead back to the text.
"""

import re
from collections.abc import Iterator

ELEMENT = "[]"  # stands in a key path for a position in an array

KeyPath = tuple[str, ...]

_COMMENT_OR_STRING = re.compile(
    r"""\#.* | \"\"\"((?:[^"\\]++|\\(?s:.)|"(?!""))*+)\"\"\" | '''((?:[^']++|'(?!''))*+)'''
    | "((?:[^"\\\n]++|\\.)*+)"? | '([^'\n]*+)'?""",
    re.VERBOSE,
)


def toml_strings(text: str) -> list[tuple[KeyPath | None, int, int]]:
    """The key path of each string, and the span between its quotes.

    The paths are None if `tomllib` rejects the document, which a newer installer may accept.
    """
    import tomllib

    spans: dict[str, tuple[int, int]] = {}

    def numbered(token: re.Match[str]) -> str:
        if token.lastindex is None:
            return ""
        number = f"#{len(spans)}"  # no bare key looks like this
        spans[number] = token.span(token.lastindex)
        return f'"{number}"'

    def strings_in(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, int, int]]:
        if isinstance(value, str):
            yield path, *spans[value]
        elif isinstance(value, list):
            for item in value:
                yield from strings_in(item, (*path, ELEMENT))
        elif isinstance(value, dict):
            for key, item in value.items():
                name = text[slice(*spans[key])] if key in spans else key
                yield from strings_in(item, (*path, name))

    try:
        document = tomllib.loads(_COMMENT_OR_STRING.sub(numbered, text).lstrip("\ufeff"))
    except tomllib.TOMLDecodeError:
        return [(None, *span) for span in spans.values()]
    return list(strings_in(document, ()))
