"""Which files state requirements, and where in each kind of file they are."""

import re
from collections.abc import Iterator

from migrate_responses.pins.commands import in_commands
from migrate_responses.pins.locks import in_lock, lock_named
from migrate_responses.pins.pin import NAME, PYTHON, REQUIREMENT, Finder, Pin, pin_of
from migrate_responses.pins.toml_strings import ELEMENT, KeyPath, toml_strings

_LINE_START = r"(?:^|(?<=\r))[\ufeff \t]*+"
_LINE = re.compile(_LINE_START + REQUIREMENT, re.MULTILINE)
_IN_STRING = re.compile(rf"[ \t]*{REQUIREMENT}")
_URL_LINE = re.compile(_LINE_START + r"(?:-e[ \t]+)?((?:git\+|https?:)\S*)", re.MULTILINE)
_NAME_IN_URL = re.compile(r"#egg=([\w.-]+)|/([\w-]+?)(?:-python)?(?:\.git)?(?:@[^#]*)?/?$")
_CFG_SECTION = re.compile(r"^\ufeff?\[(?:options|testenv)[^\n]*(?:\n(?!\[).*)*", re.MULTILINE)
_CFG_LINE = re.compile(rf"^(?:[\w.-]+[ \t]*=)?[ \t]*+(?<=[= \t]){REQUIREMENT}", re.MULTILINE)
_PYTHON_REQUIRES = re.compile(r"""python_requires[ \t]*=[ \t]*["']?([<>=~][^"'\r\n]*)""")
_PYTHON_VERSION = re.compile(r"\A\ufeff?(?:python-)?(\d\.\d[\d.]*)")
_PYTHON_STRING = re.compile(r"""#.*|(?P<quote>'''|\"\"\"|['"])(?P<text>(?s:\\.|.)*?)(?P=quote)""")
_CONDA_LINE = re.compile(
    rf"""^[ \t]*-[ \t]+["']?(?:[\w/-]+::)?{NAME}[ \t]*"""
    r"""(?:(?P<url>@)|(?P<specifier>(?:[<>=!~\d][^#;"'\r\n]*?)?)[ \t]*(?=[#;"'\r\n]|$))""",
    re.MULTILINE,
)
_SCRIPT_BLOCK = re.compile(r"^\ufeff?# /// script\r?\n((?:#.*\n)+?)# ///\r?$", re.MULTILINE)
_INCLUDE = re.compile(
    _LINE_START + r"(?:-[rc]|--requirement|--constraint)[ \t=]*([^\s#]+)", re.MULTILINE
)
_DEPENDENCY_TABLE = re.compile(r"dependenc|packages$|^deps$|^sources$")
_COMMAND_FILE = re.compile(
    r"(?:Docker|Container|Make|[Jj]ust|Proc)file|\.(?:dockerfile|sh|bat|ps1)$"
)
_YAML_WITH_COMMANDS = re.compile(r"\.github/|\.circleci/|compose|gitlab-ci|pipelines|build|render")


def finder_for(path: str) -> Finder | None:
    """How to read this file, if its name is that of a file with requirements."""
    folder, _, name = path.rpartition("/")
    if name in _BY_NAME or name.endswith(".py"):
        return _BY_NAME.get(name)
    if lock_named(name):
        return in_lock
    if name.endswith((".txt", ".in")):
        named = f"{folder.rpartition('/')[2]}/{name}".lower()
        return in_requirements if "requirements" in named or "constraints" in named else None
    if name.endswith((".yml", ".yaml")):
        if re.search(r"environment|conda|^env\b", name) and ".github/" not in path:
            return _in_conda
        return in_commands if _YAML_WITH_COMMANDS.search(path) else None
    return in_commands if _COMMAND_FILE.search(name) and not name.endswith(".md") else None


def includes(text: str) -> list[str]:
    """The files that a requirements file takes in with `-r` and `-c`."""
    return _INCLUDE.findall(text)


def in_requirements(text: str) -> Iterator[Pin]:
    is_hashed = re.search(r"^[^#\n]*--hash[= ]", text, re.MULTILINE)
    for pin in map(pin_of, _LINE.finditer(text)):
        yield pin._replace(kind="locked") if is_hashed and pin.kind == "specifier" else pin
    for line in _URL_LINE.finditer(text):
        if name := _NAME_IN_URL.search(line[1]):
            yield Pin(name[1] or name[2], *line.span(1), "url")


def in_script(text: str) -> Iterator[Pin]:
    """In the inline metadata of PEP 723."""
    if block := _SCRIPT_BLOCK.search(text):
        uncommented = re.sub(r"(?m)^#", " ", block[1])
        yield from _in_toml(" " * block.start(1) + uncommented)


def _in_toml(text: str) -> Iterator[Pin]:
    for path, start, stop in toml_strings(text):
        requirement = _IN_STRING.match(text, start, stop)
        if path is None:
            if requirement and requirement["specifier"]:
                yield pin_of(requirement)._replace(kind="manual")
        elif path[-1] == "requires-python" or path == ("requires", "python_version"):
            yield Pin(PYTHON, start, stop)
        elif (keys := _below_dependencies(path)) is None:
            continue
        elif path[-1] == ELEMENT:
            if requirement and keys[-1:] != ["extras"]:
                yield pin_of(requirement)
        elif keys and keys[1:] in ([], ["version"]):
            yield Pin(keys[0], start, stop)
        elif len(keys) == 2 and keys[1] in ("git", "url", "path", "file"):
            yield Pin(keys[0], start, stop, "url")


def _below_dependencies(path: KeyPath) -> list[str] | None:
    """The keys that follow a table or an array of dependencies, if the path leads through one."""
    for depth, key in enumerate(path, 1):
        if _DEPENDENCY_TABLE.search(key):
            return [key for key in path[depth:] if key != ELEMENT]
    return None


def _in_setup_cfg(text: str) -> Iterator[Pin]:
    for section in _CFG_SECTION.finditer(text):
        yield from map(pin_of, _CFG_LINE.finditer(text, *section.span()))
    yield from _python(_PYTHON_REQUIRES, text)


def _in_setup_py(text: str) -> Iterator[Pin]:
    for string in _PYTHON_STRING.finditer(text):
        for match in _LINE.finditer(string["text"] or ""):
            yield pin_of(match, string.start("text"))
    yield from _python(_PYTHON_REQUIRES, text)


def _in_conda(text: str) -> Iterator[Pin]:
    return map(pin_of, _CONDA_LINE.finditer(text))


def _in_python_version(text: str) -> Iterator[Pin]:
    return _python(_PYTHON_VERSION, text)


def _python(pattern: re.Pattern[str], text: str) -> Iterator[Pin]:
    return (Pin(PYTHON, *match.span(1)) for match in pattern.finditer(text))


_BY_NAME: dict[str, Finder] = {
    **dict.fromkeys(("pyproject.toml", "Pipfile", "pixi.toml", "hatch.toml", "tox.toml"), _in_toml),
    **dict.fromkeys(("setup.cfg", "tox.ini"), _in_setup_cfg),
    **dict.fromkeys(("setup.py", "noxfile.py"), _in_setup_py),
    **dict.fromkeys((".python-version", "runtime.txt"), _in_python_version),
}
