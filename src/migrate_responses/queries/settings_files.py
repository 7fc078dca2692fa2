"""The values that a project writes down outside its code: env files, settings and manuals.

Templates are often not valid in their format, and their optional lines are commented out. So
these readers go by tokens and lines, and never fail.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.outcome import Place

Keys = tuple[str | None, ...]  # the way to a value, outermost first; None is a computed key

_LARGEST = 100_000  # bytes; a larger file holds data
_TEMPLATE = r"(?:[._-](?:example|sample|template|tmpl|dist|default))?$"
_KEYED = re.compile(rf"\.(ya?ml|toml|json[c5]?|ini|cfg|conf|properties){_TEMPLATE}")
_SCRIPT = re.compile(
    rf"(?:\.(?:sh|ps1|bat|cmd|tf|tfvars|service|env)|^env|^Dockerfile.*|^[^.]*file){_TEMPLATE}"
)
_MANUAL = re.compile(r"(?i)^readme|^(?!change|history|news).*\.(?:md|rst)$")
_OF_TESTS = re.compile(
    r"(?:^|/)(?:tests?|testdata|fixtures|cassettes)/|(?:^|[/.])test[._]?env|\.test$"
)

_VALUE = r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#`"',;=][^\s`"',;]*))?"""
_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]|\\.)*+)("?)(\s*+:)?|[{}]|-?\d[\d.]*+|\n')
_SECTION = re.compile(r"\s*\[+([^\]]+)\]")
_LINE = re.compile(rf"""([\s#;-]*+)["']?([\w.-]++)["']?[ \t]*+[:=][ \t]*+{_VALUE}""")
_WITH_DEFAULT = re.compile(r"\$\{\w+:?[-=](.*)\}")
_NOTHING = ("null", "~", "None")


class Sign(NamedTuple):
    """A value that the project suggests. It may be a secret: show only what a rule recognises."""

    name: str  # the variable or key
    text: str  # empty if the variable is offered without a value
    place: Place

    @property
    def where(self) -> str:
        return f"{self.place.path}, line {self.place.line}"


def is_manual(path: str) -> bool:
    return _MANUAL.search(posixpath.basename(path)) is not None


@remembered_for_the_project
def of_variable(context: Context, name: str) -> list[Sign]:
    """Each value given to an environment variable, in commented lines and manuals too."""
    paths = holding(context, name)
    return [sign for path in paths for sign in _assignments(path, _text(context, path), name)]


def of_keys(context: Context, keys: Keys, files: frozenset[str] = frozenset()) -> list[Sign]:
    """The values under these keys, in the named files and their templates or else in any."""
    signs = []
    for path in holding(context, str(keys[-1])):
        name = posixpath.basename(path)
        if is_keyed_file(name) and (not files or any(_is_variant(name, file) for file in files)):
            signs += [sign for way, sign in _entries(context, path) if _ends_alike(keys, way)]
    return signs


def holding(context: Context, text: str) -> list[str]:
    return [path for path in _files(context) if text.encode() in context.project.read(path)]


def is_keyed_file(name: str) -> bool:
    return _KEYED.search(name) is not None


@remembered_for_the_project
def _files(context: Context) -> list[str]:
    project = context.project
    paths = dict.fromkeys(project.env_files)
    for path in project.files:
        name = posixpath.basename(path)
        if not name.endswith(".py") and (
            _KEYED.search(name) or _SCRIPT.search(name) or is_manual(name)
        ):
            paths[path] = None
    return [p for p in paths if not _OF_TESTS.search(p) and project.is_small(p, _LARGEST)]


def _text(context: Context, path: str) -> str:
    data = context.project.read(path)
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _assignments(path: str, text: str, name: str) -> Iterator[Sign]:
    """`NAME=x`, `NAME: x`, `ENV NAME x`, `${NAME:-x}`, and `name: NAME` above `value: x`."""
    joints = r"""["']?[ \t]*=[ \t]*|:-"""
    if not is_manual(path):
        joints += r"""|["']?,?\s+"?value"?[ \t]*[:=][ \t]*|["']?[ \t]*:[ \t]*"""
    word = re.escape(name)
    pattern = rf"(?:(?<![\w$.]){word}(?:{joints})|\b(?:ENV|setx) {word}[ \t]+){_VALUE}"
    if is_manual(path):  # or a sentence, or a row of a table, that goes on to give a URL
        pattern += rf"|(?<![\w$.]){word}\b[^\n]{{0,120}}?(?<!\]\()(https?://[^\s`|)\"',;]+)"
    line, counted = 1, 0
    for found in re.finditer(pattern, text):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        yield Sign(name, _value(found.groups()), Place(path, line))


def _value(groups: tuple[str | None, ...]) -> str:
    value = next(filter(None, groups), "")
    value = value if "{" in value else value.rstrip("}")
    default = _WITH_DEFAULT.fullmatch(value)
    return default[1] if default else "" if value in _NOTHING else value


@remembered_for_the_project
def _entries(context: Context, path: str) -> list[tuple[Keys, Sign]]:
    read = _json_entries if ".json" in posixpath.basename(path) else _line_entries
    return [
        (keys, Sign(str(keys[-1]), value, Place(path, line)))
        for keys, value, line in read(_text(context, path))
        if keys and value
    ]


def _json_entries(text: str) -> Iterator[tuple[Keys, str, int]]:
    keys: list[str] = []
    line = 1
    for token in _JSON_TOKEN.finditer(text):
        line += token[0].count("\n")
        if token[0] == "{":
            keys.append("")
        elif token[0] == "}":
            del keys[-1:]
        elif token[3]:
            keys[-1:] = [token[1]]
        elif token[0] != "\n":
            yield tuple(keys), token[0] if token[1] is None else token[1], line


def _line_entries(text: str) -> Iterator[tuple[Keys, str, int]]:
    """YAML, which nests by indentation, and TOML and INI, which nest by sections."""
    section: list[str] = []
    parents: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if header := _SECTION.match(line):
            section, parents = header[1].replace('"', "").split("."), []
        elif found := _LINE.match(line):
            depth = len(found[1].replace("# ", "", 1))
            parents = [parent for parent in parents if parent[0] < depth]
            keys = (*section, *(key for _, key in parents), *found[2].split("."))
            if value := _value(found.groups()[2:]):
                yield keys, value, number
            else:
                parents.append((depth, found[2]))


def _is_variant(name: str, wanted: str) -> bool:
    """`config.example.json` and `sample_config.json` both stand for `config.json`."""
    return wanted.lstrip(".").partition(".")[0] in name


def _ends_alike(wanted: Keys, found: Keys) -> bool:
    pairs = zip(reversed(wanted), reversed(found), strict=False)
    return all(key is None or other in (key, "DEFAULT") for key, other in pairs)
