"""Which files are a project's tests, or exist only to serve them."""

import posixpath
import re

from migrate_responses.engine.context import Context, remembered
from migrate_responses.syntax import blanking
from migrate_responses.syntax.tree import Node

_COLLECTED = re.compile(r"(^|/)(tests?(_[^/]*)?|[^/]*_tests?|conftest)\.py$")
_IMPORTS_A_FRAMEWORK = re.compile(
    rb"(?m)^[ \t]*(?:from|import) (?:[\w., ]*, ?)?(?:pytest|unittest|mock|django\.test)"
)
_MAKES_REQUESTS = re.compile(r"\.completions\.(?:create|parse|stream)\(|OpenAI\(")


@remembered
def test_files(context: Context) -> dict[str, None]:
    """The files that a test runner collects, or that import one."""
    project = context.project
    found = {path for path in project.sources if is_collected(path)}
    for needle in (b"pytest", b"unittest"):
        others = (path for path in project.containing(needle) if path not in found)
        found.update(path for path in others if _IMPORTS_A_FRAMEWORK.search(project.read(path)))
    return dict.fromkeys(sorted(found))


def is_collected(path: str) -> bool:
    return _COLLECTED.search(path) is not None


def module_name(path: str) -> str:
    return posixpath.basename(posixpath.splitext(path)[0].removesuffix("/__init__"))


def holds(context: Context, node: Node | None) -> bool:
    """Whether the node is in test code."""
    return node is not None and is_test_file(context, context.tree.source(node).path)


@remembered
def is_test_file(context: Context, path: str) -> bool:
    """A test, or a module that makes no requests and that only tests import."""
    project, tests = context.project, test_files(context)
    if path in tests or not tests or _makes_requests(project.read(path)):
        return path in tests
    name = re.escape(module_name(path)).encode()
    if not re.search(rb"\b%s\b" % name, _imports_of_tests(context)):
        return False
    imports_it = re.compile(rb"(?m)^[ \t]*(?:from|import) [^\n#]*\b%s\b" % name)
    mentioning = project.containing(module_name(path).encode())
    return not any(
        other not in tests and other != path and imports_it.search(project.read(other))
        for other in mentioning
    )


def _makes_requests(data: bytes) -> bool:
    text = data.decode("latin-1")
    return bool(_MAKES_REQUESTS.search(text) and _MAKES_REQUESTS.search(blanking.blank(text)))


@remembered
def _imports_of_tests(context: Context) -> bytes:
    line = re.compile(rb"\n[ \t]*(?:from|import) ([^\n#]*)")
    texts = (b"\n" + context.project.read(path) for path in test_files(context))
    return b"\n".join({found for text in texts for found in line.findall(text)})
