"""Where each kind of file states its requirement on `openai`."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from migrate_responses.pins.toml_strings import ELEMENT, toml_strings


class Pin(NamedTuple):
    start: int  # the span of the specifier, which is empty for a bare name
    stop: int
    kind: Literal["specifier", "url", "locked"] = "specifier"
    word: int | None = None  # where the requirement starts, if it is an unquoted shell word


Finder = Callable[[str], Iterator[Pin]]


class Lock(NamedTuple):
    manifest: str
    upgrade: str  # the command that moves the locked version
    refresh: str  # the command that only takes in a changed manifest


LOCKS = {
    "uv.lock": Lock("pyproject.toml", "uv lock --upgrade-package openai", "uv lock"),
    "poetry.lock": Lock("pyproject.toml", "poetry update openai", "poetry lock"),
    "pdm.lock": Lock("pyproject.toml", "pdm update openai", "pdm lock --update-reuse"),
    "Pipfile.lock": Lock("Pipfile", "pipenv update openai", "pipenv lock"),
}
UPGRADE_HASHES = "pip-compile --generate-hashes --upgrade-package openai"

_CLAUSE = r"[<>=!~]=?=?[ \t]*v?\d[\w.*+!]*"
_SPECIFIER = rf"{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*"
_NAME = r"(?P<name>(?i:openai))(?:[ \t]*\[[^\]\n]*\])?"
_REQUIREMENT = (
    rf"{_NAME}[ \t]*(?:(?P<url>@)|\(?[ \t]*(?P<specifier>(?:{_SPECIFIER})?)[ \t]*\)?"
    r"[ \t]*(?=[;#\\\r\n]|--|$))"
)
_LINE_START = r"(?:^|(?<=\r))[\ufeff \t]*"
_LINE = re.compile(_LINE_START + _REQUIREMENT, re.MULTILINE)
_IN_STRING = re.compile(rf"[ \t]*{_REQUIREMENT}")
_VCS_LINE = re.compile(
    _LINE_START + r"(?:-e[ \t]+)?(?P<url>(?:git\+|https?:)\S*(?:#egg=openai|/openai-python)"
    r"(?:\.git)?(?![\w-]))",
    re.MULTILINE,
)
_CFG_SECTION = re.compile(r"^\ufeff?\[options[^\n]*(?:\n(?!\[).*)*", re.MULTILINE)
_CFG_LINE = re.compile(rf"^(?:[\w.-]+[ \t]*=)?[ \t]*(?<=[= \t]){_REQUIREMENT}", re.MULTILINE)
_PYTHON_STRING = re.compile(r"""#.*|(?P<quote>'''|\"\"\"|['"])(?P<text>(?s:\\.|.)*?)(?P=quote)""")
_CONDA_LINE = re.compile(
    rf"""^[ \t]*-[ \t]+["']?(?:[\w/-]+::)?{_NAME}[ \t]*"""
    r"""(?:(?P<url>@)|(?P<specifier>(?:[<>=!~\d][^#;"'\r\n]*?)?)[ \t]*(?=[#;"'\r\n]|$))""",
    re.MULTILINE,
)
_LOCKED = re.compile(
    r'(?:^name = "openai"\s+version = "|"openai": \{[^{}]*?"version": "==)(?P<specifier>[^"]+)',
    re.MULTILINE,
)
_SCRIPT_BLOCK = re.compile(r"^\ufeff?# /// script\r?\n((?:#.*\n)+?)# ///\r?$", re.MULTILINE)
_INSTALL = re.compile(r"^[ \t]*(?:[%!].*?\b)?(?:pip3?|conda)\b.* install (?:\\\r?\n|.)*", re.M)
_SHELL_WORD = re.compile(
    rf"""(?<=[\s"']){_NAME}(?P<specifier>[ \t]*{_SPECIFIER}|)(?=[\s"';]|$)""",
)
_INCLUDE = re.compile(
    _LINE_START + r"(?:-[rc]|--requirement|--constraint)[ \t=]*([^\s#]+)", re.MULTILINE
)


def finder_for(path: str) -> Finder | None:
    """How to read this file, if its name is that of a manifest or a lock file."""
    if not path.endswith((".txt", ".in", ".toml", ".lock", ".yml", ".yaml", *_BY_NAME)):
        return None
    file = PurePosixPath(path)
    if file.suffix in (".txt", ".in"):
        named = re.search("requirements|constraints", f"{file.parent.name}/{file.name}".lower())
        return in_requirements if named else None
    if file.suffix in (".yml", ".yaml"):
        return _in_conda if re.search(r"environment|conda|^env\b", file.name) else None
    return _in_lock if file.name in LOCKS else _BY_NAME.get(file.name)


def includes(text: str) -> list[str]:
    """The files that a requirements file takes in with `-r` and `-c`."""
    return _INCLUDE.findall(text)


def in_requirements(text: str) -> Iterator[Pin]:
    hashed = re.search(r"^[^#\n]*--hash[= ]", text, re.MULTILINE)
    for match in [*_LINE.finditer(text), *_VCS_LINE.finditer(text)]:
        pin = _pin(match)
        yield pin._replace(kind="locked") if hashed and pin.kind == "specifier" else pin


def of_package(text: str, name: str) -> Iterator[Pin]:
    """The lines of a requirements file that name another package."""
    spelled = name.replace("-", "[-_.]")
    line = _LINE_START + _REQUIREMENT.replace("openai", spelled)
    return map(_pin, re.finditer(line, text, re.MULTILINE))


def in_script(text: str) -> Iterator[Pin]:
    """In the inline metadata of PEP 723."""
    if block := _SCRIPT_BLOCK.search(text):
        uncommented = re.sub(r"(?m)^#", " ", block[1])
        yield from _in_toml(" " * block.start(1) + uncommented)


def in_cell(text: str) -> Iterator[Pin]:
    """In a notebook's `%pip install` lines."""
    for command in _INSTALL.finditer(text):
        for match in _SHELL_WORD.finditer(text, *command.span()):
            quoted = text[match.start() - 1] in "\"'"
            yield Pin(*match.span("specifier"), word=None if quoted else match.start())


def _pin(match: re.Match[str], offset: int = 0) -> Pin:
    is_url = match.groupdict().get("url")
    start, stop = match.span("url" if is_url else "specifier")
    return Pin(start + offset, stop + offset, "url" if is_url else "specifier")


def _in_toml(text: str) -> Iterator[Pin]:
    for path, start, stop in toml_strings(text):
        if not re.search(r"dependenc|packages\b|uv\.sources", ".".join(path)):
            continue
        keys = [key.lower() for key in path if key != ELEMENT]
        if path[-1] == ELEMENT:
            if keys[-1] != "extras" and (match := _IN_STRING.match(text, start, stop)):
                yield _pin(match)
        elif keys[-1] == "openai" or keys[-2:] == ["openai", "version"]:
            yield Pin(start, stop)
        elif keys[-2:-1] == ["openai"] and keys[-1] in ("git", "url", "path", "file"):
            yield Pin(start, stop, "url")


def _in_setup_cfg(text: str) -> Iterator[Pin]:
    for section in _CFG_SECTION.finditer(text):
        yield from map(_pin, _CFG_LINE.finditer(text, *section.span()))


def _in_setup_py(text: str) -> Iterator[Pin]:
    for string in _PYTHON_STRING.finditer(text):
        for match in _LINE.finditer(string["text"] or ""):
            yield _pin(match, string.start("text"))


def _in_conda(text: str) -> Iterator[Pin]:
    return map(_pin, _CONDA_LINE.finditer(text))


def _in_lock(text: str) -> Iterator[Pin]:
    return (Pin(*match.span("specifier"), "locked") for match in _LOCKED.finditer(text))


_BY_NAME: dict[str, Finder] = {
    "pyproject.toml": _in_toml,
    "Pipfile": _in_toml,
    "setup.cfg": _in_setup_cfg,
    "setup.py": _in_setup_py,
}
