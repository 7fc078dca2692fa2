"""Hide comments and strings, so that a regular expression sees only code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

BRACKET = re.compile(r"[][(){}]")  # for blanked text
_LITERAL = re.compile(
    r"#[^\n]*+"
    r'|"(?:""(?:[^"\\]++|\\.|"(?!""))*+"""|(?:[^"\\\n]++|\\.)*+")?'
    r"|'(?:''(?:[^'\\]++|\\.|'(?!''))*+'''|(?:[^'\\\n]++|\\.)*+')?",
    re.DOTALL,
)
_FORMATTED = re.compile(r"""(?i:(?<=\b[ft])|(?<=\br[ft])|(?<=\b[ft]r))('''|\"\"\"|'|")""")
_ENDS_A_PREFIX = "fFtTrR"  # of a string that may have fields
_IN_TEXT = re.compile(r"""\\N\{[\w -]+\}|\\[^{}]|\{\{|[{\n"']""")
_IN_FIELD = re.compile(r"""[][(){}:#"']|!(?!=)""")


class Literal(NamedTuple):
    """A comment, or a string without its prefix."""

    start: int
    end: int
    fields: tuple[tuple[int, int], ...] = ()  # the expressions of an f-string or t-string


def literals(text: str) -> Iterator[Literal]:
    at, is_sound = 0, True
    while found := _LITERAL.search(text, at):
        start, at = found.span()
        if is_sound and text[start - 1] in _ENDS_A_PREFIX:
            if literal := _literal(text, found):
                at = literal.end
                yield literal
                continue
            is_sound = False  # after one endless field, do not search for more ends
        yield Literal(start, at)


def blank(text: str, *, show_fields: bool = False, stop: int | None = None) -> str:
    """The same length of text, with comments as spaces and strings as runs of quotes.

    With `show_fields`, each expression in an f-string stays, on one line and between braces.
    With `stop`, the result ends at that offset.
    """
    pieces, done = [], 0
    for start, end, fields in literals(text):
        if stop is not None and start >= stop:
            break
        pieces.append(text[done:start])
        filler = " " if text[start] == "#" else '"'
        for low, high in fields if show_fields else ():
            code = blank(text[low:high], show_fields=True).replace("\n", " ")
            pieces += [filler * (low - 1 - start), "{", code, "}"]
            start = high + 1
        pieces.append(filler * (end - start))
        done = end
    return "".join([*pieces, text[done:stop]])[:stop]


def _literal(text: str, plain: re.Match[str]) -> Literal | None:
    """The literal that opens here, or None if it has a field that never ends."""
    opening = _FORMATTED.match(text, plain.start())
    if opening is None:
        return Literal(*plain.span())
    quote, at = opening[0], opening.end()
    fields: list[tuple[int, int]] = []
    while found := _IN_TEXT.search(text, at):
        at = found.end()
        if text.startswith(quote, found.start()):
            return Literal(plain.start(), found.start() + len(quote), tuple(fields))
        if found[0] == "\n" and len(quote) == 1:
            break
        if found[0] == "{":
            if (end := _field_end(text, at)) is None:
                break
            fields.append((at, end))
            at = end
    return None


def _field_end(text: str, at: int) -> int | None:
    depth = 0
    while found := _IN_FIELD.search(text, at):
        at = found.end()
        if inner := _LITERAL.match(text, found.start()):
            if (literal := _literal(text, inner)) is None:
                break
            at = literal.end
        elif not depth and found[0] in "}:!":
            return found.start()
        else:
            depth += (found[0] in "([{") - (found[0] in ")]}")
    return None
