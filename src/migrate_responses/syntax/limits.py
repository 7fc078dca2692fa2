"""How deep code may be. Past these limits the parser would refuse it, crawl or crash."""

import re
from dataclasses import dataclass

from migrate_responses.syntax.blanking import blank

MOST_BRACKETS = 200  # open at once; CPython's own limit
MOST_STRINGS = 3_000  # joined into one; LibCST's own limit
MOST_OPERATORS = 5_000  # applied one upon another, counting each `.`, call and subscript
MOST_BRANCHES = 700  # `elif`s in one function

_TOKEN = re.compile(r"[][(){},;\n]|[-+*/%|&^@<>.~]+|\b(?:and|or|if|for|not|await|lambda)\b")
_JOINED = re.compile(r'"++(?:[\s\\]*+\w{0,2}"++)*+')


@dataclass
class _Level:
    """The code between two brackets."""

    chain: int = 0  # operators in the current item
    inner: int = 0  # depth of the deepest bracket in that item
    deepest: int = 0  # of the items before it

    def end_item(self) -> int:
        self.deepest, self.chain, self.inner = max(self.deepest, self.chain + self.inner), 0, 0
        return self.deepest


def exceeded(code: str, blanked: str) -> str | None:
    """The limit that this code is past, if any. `blanked` shows the fields of its f-strings."""
    if len(code) <= MOST_BRACKETS:
        return None
    if blanked.count("elif") > MOST_BRANCHES:
        return f"more than {MOST_BRANCHES:,} `elif` branches"
    if blanked.count('"') > 2 * MOST_STRINGS:
        for joined in _JOINED.findall(blank(code)):
            if len(re.findall('"+', joined)) > MOST_STRINGS:
                return f"more than {MOST_STRINGS:,} strings joined into one"
    is_short = len(blanked) - blanked.count(" ") - blanked.count('"') <= MOST_OPERATORS
    if is_short and sum(map(blanked.count, "([{")) <= MOST_BRACKETS:
        return None
    return _nesting(blanked)


def _nesting(blanked: str) -> str | None:
    levels = [level := _Level()]
    for token in _TOKEN.findall(blanked.replace("\\\n", "")):
        if token in "([{":
            level.chain += 1
            levels.append(level := _Level())
            if len(levels) - 1 > MOST_BRACKETS:
                return f"more than {MOST_BRACKETS} nested brackets"
        elif token in ")]}" and len(levels) > 1:
            depth, level = levels.pop().end_item(), levels[-1]
            level.inner = max(level.inner, depth)
        elif token in ",;" or (token == "\n" and len(levels) == 1):
            level.end_item()
        elif token != "\n":
            level.chain += 1 if token.isalpha() else len(token)
        if level.chain + level.inner > MOST_OPERATORS:
            return f"an expression of more than {MOST_OPERATORS:,} operators"
    return None
