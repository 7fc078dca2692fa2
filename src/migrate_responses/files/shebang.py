"""Python scripts that only their first line gives away, such as `bin/deploy`."""

import re

_SUFFIXES = ("cgi", "fcgi", "wsgi", "pyw")
_LONGEST_LINE = 256  # bytes: what Linux reads of it
_RUNS_PYTHON = re.compile(
    rb"#!.*?\b(?:(?:python|pypy)[\d.]*[tw]?(?:\s|$)"
    rb"|uv run\b.* (?:--script|-s)\b|(?:uv|pipx) run\s*$)"
)


def may_be_script(path: str) -> bool:
    """Judged by the name alone."""
    _, dot, suffix = path.rpartition(".")
    return not dot or "/" in suffix or suffix in _SUFFIXES


def has_python_shebang(file: str) -> bool:
    try:
        with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
            start = opened.read(_LONGEST_LINE)
    except OSError:  # nothing says that it is Python
        return False
    return _RUNS_PYTHON.match(start.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0]) is not None
