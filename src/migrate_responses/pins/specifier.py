"""Raise a version specifier, in the syntax of pip, Poetry or conda, keeping how it is written."""

import re

from packaging.version import InvalidVersion, Version

_CLAUSE = re.compile(
    r"(?P<operator>[<>=!~^]*)(?P<gap>[ \t]*)v?(?P<version>\d[\w.+!]*?)(?P<wild>\.?\*)?"
    r"(?P<build>=\w[\w*]*)?(?![\w.+*])"
)
_ALTERNATIVES = re.compile(r"\s*\|\|?\s*")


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
