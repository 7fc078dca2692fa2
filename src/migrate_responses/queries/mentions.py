"""Find the code that mentions a word, for questions that start from a name and not a value."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from migrate_responses.engine.context import Context
from migrate_responses.queries import testcode
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

Where = Callable[[Source, int], bool]


def nodes(
    context: Context,
    word: str,
    pattern: str,
    in_tests: bool = True,
    witness: re.Pattern[bytes] | None = None,
    where: Where | None = None,
) -> Iterator[Node]:
    """The innermost node at the start of each match, in the files that hold the word.

    The pattern only narrows down what is parsed. The caller judges the nodes. With a `witness`,
    a file must match that too, and with `where` each match's offset must pass that test.
    """
    for path in context.graph.files_with(word):
        if witness and not witness.search(context.project.read(path)):
            continue
        if not path.endswith(".ipynb") and not re.search(
            pattern.encode(), context.project.read(path)
        ):
            continue
        if in_tests or _is_production(context, path):
            yield from in_file(context, path, pattern, where)


def in_file(
    context: Context, path: str, pattern: str, where: Where | None = None
) -> Iterator[Node]:
    """The same for one file."""
    source = context.graph.source(path)
    if source is None:
        return
    for found in re.finditer(pattern, source.text):
        if where and not where(source, found.start()):
            continue
        root = context.graph.load_at(source, found.start())
        before = context.tree.between(root, 0, found.start() + 1) if root else []
        around = (before[-1], *context.tree.ancestors(before[-1])) if before else ()
        yield from islice((n for n in around if context.tree.spot(n).end > found.start()), 1)


def _is_production(context: Context, path: str) -> bool:
    """A module that imports `unittest.mock` is no test if the program imports it."""
    if not testcode.is_test_file(context, path):
        return True
    importers = () if testcode.is_collected(path) else context.graph.imports.importers(path)
    return any(not testcode.is_test_file(context, importer) for importer, _ in importers)
