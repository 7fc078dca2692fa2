"""The import statements of a file, read without parsing it."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.files.project import Project
from migrate_responses.syntax.blanking import blank

_SPACE = r"(?:[ \t]|\\\n)"
_STATEMENT = re.compile(
    rf"[\n;:][ \t\f]*+(?P<statement>(?:from\b(?P<origin>(?:{_SPACE}|\.|(?!import\b)\w++)*+))?"
    rf"import\b{_SPACE}*+(?:\((?P<bracketed>[^()]*+)\)|(?P<plain>(?:[^\n;\\]|\\\n)*+)))"
)
_NAME = re.compile(r"([\w.]++|\*)(?:[\s\\]++as[\s\\]++(\w++))?")
_ONLY_NAMES = re.compile(rb"[\s\w,.)\\\x80-\xff]*+(?:[#;]|\Z)")
_PROSE = re.compile(rb"\b(?!from\b|as\b)\w++ (?!as\b)\w")
_PLAIN_IMPORT = re.compile(rb"(?:^|[;:\r\xbf])[ \t\f]*+import\b")
_DEFINITION = re.compile(r"\n(?:def|class) ")
_READ: WeakKeyDictionary[Project, dict[str, list["Import"]]] = WeakKeyDictionary()


class Import(NamedTuple):
    """One name of an import statement."""

    level: int  # the dots of a relative import
    module: str  # `a.b` in both `import a.b` and `from a.b import c`
    name: str | None  # `c` or `*`; None for a plain `import`
    alias: str | None
    start: int  # of the whole statement
    end: int

    @property
    def dotted(self) -> str:
        """What is imported, without the dots of a relative import."""
        return ".".join(filter(None, (self.module, self.name)))

    @property
    def package(self) -> str | None:
        """The first part of an absolute name."""
        return None if self.level else self.module.partition(".")[0]

    @property
    def local(self) -> str:
        """The name that this binds."""
        return self.alias or self.name or self.module.partition(".")[0]


def in_code(blanked: str) -> Iterator[Import]:
    """The imports at any depth of a text whose comments and strings are blanked, in order."""
    for found in _STATEMENT.finditer("\n" + blanked):
        start, end = (offset - 1 for offset in found.span("statement"))
        origin = found["origin"] and re.sub(r"[\s\\]", "", found["origin"])
        for name, alias in _NAME.findall(found["bracketed"] or found["plain"] or ""):
            if origin is None:
                yield Import(0, name, None, alias or None, start, end)
            else:
                module = origin.lstrip(".")
                yield Import(len(origin) - len(module), module, name, alias or None, start, end)


def in_file(project: Project, path: str) -> list[Import]:
    """The imports of a script or notebook, read once. One that cannot be decoded has none."""
    known = _READ.setdefault(project, {})
    if path not in known:
        try:
            text = open_document(path, project.read(path)).text
        except (Unreadable, OSError):
            text = ""
        known[path] = list(in_code(blank(text, stop=_end_of_imports(text))))
    return known[path]


def naming(project: Project, word: str) -> Iterator[tuple[str, Import]]:
    """Each import in the project whose dotted name has this word as a part, with its file."""
    for path in project.containing(word.encode()):
        if may_name(project, path, word):
            named = (each for each in in_file(project, path) if word in each.dotted.split("."))
            yield from ((path, each) for each in named)


def of_package(project: Project, name: str) -> Iterator[tuple[str, Import]]:
    """Each absolute import in the project that starts with this name, with its file."""
    for path in project.containing(name.encode()):
        if may_name(project, path, name, is_first=True):
            yield from ((path, each) for each in in_file(project, path) if each.package == name)


def may_name(project: Project, path: str, word: str, is_first: bool = False) -> bool:
    """Whether the word stands on a line that could be part of an import. This reads only bytes.

    With `is_first`, it must start a dotted name.
    """
    if path.endswith(".ipynb"):
        return True
    data, name, end = project.read(path), re.escape(word.encode()), 0
    before = rb"[\w.]" if is_first else rb"\w"
    for found in re.finditer(rb"%s(?<!%s%s)(?!\w)" % (name, before, name), data):
        if found.start() >= end:
            end = data.find(b"\n", found.end()) + 1 or len(data)
            line = data[data.rfind(b"\n", 0, found.start()) + 1 : end]
            is_continued = data.endswith((b"\\\n", b"\\\r\n"), 0, end - len(line))
            if is_continued or (_starts_a_name(line, name) if is_first else _holds_names(line)):
                return True
    return False


def _starts_a_name(line: bytes, name: bytes) -> bool:
    return bool(_PLAIN_IMPORT.search(line) or re.search(rb"from[ \t]++%s" % name, line))


def _holds_names(line: bytes) -> bool:
    if b"import" in line:
        return True
    names = _ONLY_NAMES.match(line)
    return names is not None and not _PROSE.search(names[0])


def _end_of_imports(text: str) -> int:
    """Most files import at their top, so most of their text need not be blanked."""
    definition = _DEFINITION.search(text, text.rfind("import ") + 1)
    return definition.start() if definition and "import(" not in text else len(text)
