"""Patterns in `.gitignore` syntax. pathspec translates them; they are matched all at once."""

import re
from collections.abc import Iterable

_GROUP = re.compile(r"\(\?P<\w+>")


class Patterns:
    """The lines of one ignore file, which lies in `folder` (empty, or ending in a slash)."""

    def __init__(self, lines: Iterable[str], folder: str = "") -> None:
        self._start = len(folder)
        by_name: list[tuple[str, tuple[int, bool]]] = []
        by_path: list[tuple[str, tuple[int, bool]]] = []
        for number, line in enumerate(lines):
            line = line if line.endswith("\\ ") else line.rstrip()
            glob = line.removeprefix("!")
            if glob.strip("/") and not line.startswith("#") and (regex := _translate(glob)):
                rules = by_path if is_anchored(glob) else by_name
                rules.append((regex, (number, glob == line)))
        self._by_name, self._by_path = _Alternatives(by_name), _Alternatives(by_path)

    def verdict(self, path: str, name: str) -> bool | None:
        """Whether the entry itself is ignored; None if no line speaks of it.

        A folder's path and name end in a slash. The folders above it are the caller's concern.
        """
        by_name, by_path = self._by_name.last(name), self._by_path.last(path[self._start :])
        last = max(by_name, by_path) if by_name and by_path else by_name or by_path
        return last[1] if last else None


class _Alternatives:
    """One expression for many rules: trying each in turn is too slow on a large tree."""

    def __init__(self, rules: list[tuple[str, tuple[int, bool]]]) -> None:
        self._rules = rules[::-1]
        self._match = re.compile("|".join(f"{regex}()" for regex, _ in self._rules)).fullmatch

    def last(self, subject: str) -> tuple[int, bool] | None:
        """The line number and verdict of the last rule that matches."""
        match = self._match(subject)
        return self._rules[match.lastindex - 1][1] if match and match.lastindex else None


def is_anchored(glob: str) -> bool:
    """Whether a pattern names a path from its own folder, rather than a name at any depth."""
    return "/" in glob.rstrip("/")


def _translate(glob: str) -> str | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    # pathspec abbreviates a final wildcard to an expression that matches only part of a path.
    parts = glob.strip("/").split("/")
    if parts[-1] == "**":
        parts.append("?*")
    elif parts[-1] == "*":
        parts[-1] = "?*"
    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(
            "/" + "/".join(parts) + ("/" if glob.endswith("/") else "")
        )
        if regex and re.search(r"\[.*-", glob):
            re.compile(regex)  # pathspec lets a range that runs backwards through
    except (ValueError, re.error):  # git passes over a malformed line too
        return None
    return regex and _GROUP.sub("(?:", regex).removeprefix("^")
