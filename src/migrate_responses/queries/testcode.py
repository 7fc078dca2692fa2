"""Which files are a project's tests, or exist only to serve them."""

import re

from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.flow.core.imports import module_name
from migrate_responses.flow.core.walk import reach
from migrate_responses.syntax import blanking, imports
from migrate_responses.syntax.tree import Node

_COLLECTED = re.compile(r"(^|/)(tests?(_[^/]*)?|[^/]*_tests?|conftest)\.py$")
_DATA = re.compile(r"(?:.*/)?(?:test_?data|tests?/(?:.*/)?(?:data|fixtures|samples|snapshots))/")
_FRAMEWORKS = ("pytest.", "pytest_", "unittest.", "mock.", "django.test.")
_MAKES_REQUESTS = re.compile(
    r"\.completions\.(?:create|parse|stream)\(\s*+(?!\))|OpenAI\(|Completion\.a?create\("
    r"|(?:requests|httpx)\.(?:post|request|Session|Client|AsyncClient)\("
)


@remembered_for_the_project
def test_files(context: Context) -> dict[str, None]:
    """The files that a test runner collects, or that import one."""
    project = context.project
    found = {path for path in project.sources if is_collected(path)}
    for needle in (b"pytest", b"unittest"):
        others = (path for path in project.containing(needle) if path not in found)
        found.update(path for path in others if _imports_a_framework(context, path))
    return dict.fromkeys(sorted(found))


@remembered_for_the_project
def is_test_data(context: Context, path: str) -> bool:
    """Whether the file lies among the samples that tests read, and no other code imports those."""
    folder = _DATA.match(path)
    if folder is None or is_collected(path):
        return False
    importers = context.graph.imports.importers
    leading = reach([path], lambda each: (importer for importer, _ in importers(each)))
    return all(each.startswith(folder[0]) for each in leading)


def is_collected(path: str) -> bool:
    return _COLLECTED.search(path) is not None


def _imports_a_framework(context: Context, path: str) -> bool:
    return any(
        not each.level and f"{each.dotted}.".startswith(_FRAMEWORKS)
        for each in imports.in_file(context.project, path)
    )


def holds(context: Context, node: Node | None) -> bool:
    """Whether the node is in test code."""
    return node is not None and is_test_file(context, context.tree.source(node).path)


@remembered_for_the_project
def is_test_file(context: Context, path: str) -> bool:
    """A test, or a module that makes no requests and that only tests import."""
    project, tests = context.project, test_files(context)
    if path in tests or not tests:
        return path in tests
    if module_name(path).encode() not in _imported_words(context):
        return False
    if _makes_requests(project.read(path)):
        return False
    return context.graph.imports.is_only_imported_by(path, tests)


def _makes_requests(data: bytes) -> bool:
    text = data.decode("latin-1")
    return bool(_MAKES_REQUESTS.search(text) and _MAKES_REQUESTS.search(blanking.blank(text)))


@remembered_for_the_project
def _imported_words(context: Context) -> set[bytes]:
    """The words on the tests' lines of imports: a needle, which spares most modules the search."""
    line = re.compile(rb"\n[ \t]*+(?:from|import) ([^\n#(]*+(?:\([^)]*+)?)")
    texts = (b"\n" + context.project.read(path) for path in test_files(context))
    lines = {found for text in texts for found in line.findall(text)}
    return set(re.findall(rb"\w+", b" ".join(lines)))
