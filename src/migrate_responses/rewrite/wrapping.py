"""Break up a line that an edit has made too long, if the edit allows it."""

import re
from collections.abc import Iterator

from migrate_responses.rewrite import layout
from migrate_responses.syntax.outline import blank
from migrate_responses.syntax.source import Source

MAY_WRAP = "\0+"  # in a template: the line that it ends up on may be broken at its brackets
_WIDTH = 100
_ASSIGNMENT = re.compile(r"\s*[\w.\[\]]+ = ")


def wrap(text: str, source: Source) -> str:
    if MAY_WRAP not in text:
        return text
    marked = [MAY_WRAP in line for line in text.split("\n")]
    text, unit = text.replace(MAY_WRAP, ""), layout.indent_unit(source)
    lines, start, blanked = [], 0, blank(text)
    for line, may_wrap in zip(text.split("\n"), marked, strict=True):
        code = blanked[start : start + len(line)].rstrip()
        broken = list(_broken(line[: len(code)], code, unit)) if may_wrap else []
        lines += [broken[0] + line[len(code) :], *broken[1:]] if len(broken) > 1 else [line]
        start += len(line) + 1
    return "\n".join(lines)


def _broken(line: str, blanked: str, unit: str) -> Iterator[str]:
    """`blanked` is the line without the contents of its strings."""
    flat = _outermost(blanked)
    indent = line[: len(line) - len(line.lstrip())]
    brackets = re.finditer(r"[(\[{](_+)[)\]}]", flat)
    widest = max(brackets, key=lambda found: len(found[1]), default=None)
    assignment = _ASSIGNMENT.match(flat)
    if len(line) > _WIDTH and assignment and " else " in flat:
        start, end, ends = assignment.end(), len(line), ("(", ")")
    elif len(line) > _WIDTH and widest:
        start, end, ends = *widest.span(1), ("", "")
    else:
        yield line
        return
    yield line[:start] + ends[0]
    inner, indented = _outermost(blanked[start:end]), indent + unit
    is_list = "," in inner and not re.search(r"\b(for|lambda)\b", inner)
    fits = len(indented) + end - start <= _WIDTH
    cuts = [] if fits else re.finditer(", " if is_list else r" (?=else )", inner)
    starts = [start, *(start + found.end() for found in cuts)]
    for low, high in zip(starts, [*starts[1:], end], strict=True):
        comma = "," * (is_list and not fits and high == end and not inner.endswith(","))
        item, bare = (indented + each[low:high].rstrip() + comma for each in (line, blanked))
        yield from _broken(item, bare, unit)
    yield indent + ends[1] + line[end:]


def _outermost(blanked: str) -> str:
    """The code with underscores for all that is within a pair of brackets."""
    characters, opened = list(blanked), []
    for at, character in enumerate(blanked):
        if character in "([{":
            opened.append(at)
        elif character in ")]}" and opened:
            start = opened.pop() + 1
            characters[start:at] = "_" * (at - start)
    return "".join(characters)
