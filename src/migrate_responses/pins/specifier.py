"""Version specifiers in the syntax of pip, Poetry or conda: what one allows, and raising it."""

import re
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

_CLAUSE = re.compile(
    r"(?P<operator>[<>=!~^]*)(?P<gap>[ \t]*)v?(?P<version>\d[\w.+!]*?)(?P<wild>\.?\*)?"
    r"(?P<build>=\w[\w*]*)?(?![\w.+*])"
)
_ALTERNATIVES = re.compile(r"\s*\|\|?\s*")
_NO_START, _NO_END = Version("0"), Version("9999!0")


class Range(NamedTuple):
    """The versions from `start` up to, but not including, `end`."""

    start: Version = _NO_START
    end: Version = _NO_END

    @property
    def is_empty(self) -> bool:
        return self.start >= self.end

    def overlap(self, other: "Range") -> "Range":
        return Range(max(self.start, other.start), min(self.end, other.end))

    def ends_with(self, version: Version) -> bool:
        return self.end == _just_after(version)


def range_of(specifier: str) -> Range:
    """The narrowest range that holds every version that the specifier allows."""
    alternatives = []
    for alternative in _ALTERNATIVES.split(specifier):
        allowed = Range()
        for clause in _CLAUSE.finditer(alternative):
            allowed = allowed.overlap(_range_of_clause(clause))
        alternatives.append(allowed)
    return Range(min(each.start for each in alternatives), max(each.end for each in alternatives))


def _range_of_clause(clause: re.Match[str]) -> Range:
    try:
        operator, version = clause["operator"], Version(clause["version"])
    except InvalidVersion:
        return Range()
    digits = version.release
    if operator == "!=":
        return Range()
    if operator.startswith("<"):
        return Range(end=_just_after(version) if operator == "<=" else version)
    if operator.startswith(">"):
        return Range(version)
    if clause["wild"] or operator == "=":
        fixed = len(digits)
    elif operator == "~=":
        fixed = max(len(digits) - 1, 1)
    elif operator == "~":
        fixed = min(len(digits), 2)
    elif operator == "^":
        fixed = next((count for count, digit in enumerate(digits, 1) if digit), len(digits))
    else:
        return Range(version, _just_after(version))
    end = (*digits[: fixed - 1], digits[fixed - 1] + 1)
    return Range(version, Version(".".join(map(str, end))))


def _just_after(version: Version) -> Version:
    """A local label sorts after its release and before the next one."""
    return Version(f"{version.public}+end")


def raise_specifier(specifier: str, floor: Version) -> str:
    """A specifier that starts at `floor` or later, and is this one wherever that will do."""
    if separator := _ALTERNATIVES.search(specifier):
        raised = (raise_specifier(part, floor) for part in _ALTERNATIVES.split(specifier))
        return separator[0].join(dict.fromkeys(raised))
    clauses = list(_CLAUSE.finditer(specifier))
    lower_bounds = [clause for clause in clauses if not clause["operator"].startswith(("<", "!"))]
    try:
        if any(Version(clause["version"]) >= floor for clause in lower_bounds):
            return specifier
        result = _CLAUSE.sub(lambda clause: _raise_clause(clause, floor), specifier)
    except InvalidVersion:
        return specifier
    if result == specifier and not lower_bounds:
        return specifier
    starts = (c for c in _CLAUSE.finditer(result) if not c["operator"].startswith(("<", "!")))
    if any(Version(clause["version"]) >= floor for clause in starts):
        return result
    return f"{result},>={floor}" if lower_bounds else f">={floor},{result}"


def _raise_clause(clause: re.Match[str], floor: Version) -> str:
    operator, gap, version = clause["operator"], clause["gap"], Version(clause["version"])
    if operator == "!=":
        return clause[0]
    if operator.startswith("<"):
        admits_floor = version > floor or (version == floor and operator == "<=")
        return clause[0] if admits_floor else f"<{gap}{floor.major + 1}"
    if clause["wild"] or operator == "~=":
        # The number of digits sets the width of the range.
        digits = ".".join(map(str, floor.release[: len(version.release)]))
        return f"{operator}{gap}{digits}{clause['wild'] or ''}"
    return f"{'>=' if operator == '>' else operator}{gap}{floor}"
