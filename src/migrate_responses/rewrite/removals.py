"""Close the gaps that removed statements leave."""

import re

from migrate_responses.files.documents import CELL_END
from migrate_responses.rewrite import brackets
from migrate_responses.syntax.blanking import blank

REMOVED = "\0x\0"  # source never holds NUL
_BESIDE_ANOTHER = re.compile(rf"{REMOVED}[ \t]*;[ \t]*(?=[^\s#])|[ \t]*;[ \t]*{REMOVED}")
_ALONE = re.compile(rf"([ \t\f]*){REMOVED}[ \t;]*(#.*)?")


def close_up(text: str) -> str:
    """Drop the marked statements. An emptied block gets a `pass`, and no gap grows."""
    if REMOVED not in text:
        return text
    lines = brackets.lines(_BESIDE_ANOTHER.sub("", text))
    kept: list[str] = []
    spare = 0  # blank lines above a removed statement, which those below it need not repeat
    for number, line in enumerate(lines):
        found = _ALONE.fullmatch(line) if REMOVED in line else None
        if found and _empties_block(kept, lines, number):
            kept.append(line.replace(REMOVED, "pass"))
        elif found and found[2]:
            kept.append(found[1] + found[2])
        elif found:
            spare = _close_gap(kept, lines, number)
            continue
        elif spare and not line.strip() and number < len(lines) - 1:
            spare -= 1
            continue
        else:
            kept.append(line.replace(REMOVED, "pass"))
        spare = 0
    return "\n".join(kept)


def _close_gap(kept: list[str], lines: list[str], number: int) -> int:
    """Trim the blank lines above a removed line, and say how many below it are to go."""
    above = next((count for count, line in enumerate(reversed(kept)) if line.strip()), len(kept))
    previous = kept[-above - 1] if above < len(kept) else CELL_END
    rest = (lines[at] for at in range(number + 1, len(lines)))
    following = next((line for line in rest if line.strip()), CELL_END)
    if following == CELL_END or _is_outside(following, lines[number]):
        del kept[len(kept) - above :]
        return 0
    is_first = previous == CELL_END or _code(previous).endswith(":")
    return len(lines) if is_first else above


def _empties_block(kept: list[str], lines: list[str], number: int) -> bool:
    previous = next(filter(None, map(_code, reversed(kept))), "")
    rest = (lines[at] for at in range(number + 1, len(lines)))
    return previous.endswith(":") and _is_outside(next(filter(_code, rest), ""), lines[number])


def _is_outside(line: str, inner: str) -> bool:
    return len(brackets.indent_of(line)) < len(brackets.indent_of(inner))


def _code(line: str) -> str:
    return blank(line).strip()
