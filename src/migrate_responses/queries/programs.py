"""Which files can run in one process: those that some file imports, directly or not."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from migrate_responses.engine.context import Context, remembered
from migrate_responses.files.project import ancestry
from migrate_responses.queries import testcode

# In a notebook's JSON, a line of code starts after a quote.
_IMPORT = re.compile(
    rb'(?m)^[ \t"]*(?:from +(\.*)([\w.]*) +)?import +(?:\(([^)]*)|((?:\\\r?\n|[\w., *])*))'
)
_NAME = re.compile(rb"(?:^|,)(?:\s|\\|#.*)*([\w.]+)")


def run_together(context: Context, one: str, other: str) -> bool:
    """A glance leaves the question to the pass in full, as it takes every file to answer."""
    if one == other or context.graph.loader.is_partial:
        return one == other
    return not _leading_to(context, one).isdisjoint(_leading_to(context, other))


@remembered
def _leading_to(context: Context, path: str) -> set[str]:
    importers, found, pending = _importers(context), {path}, [path]
    for each in pending:
        pending += importers[each] - found
        found |= importers[each]
    return found


@remembered
def _importers(context: Context) -> dict[str, set[str]]:
    """Tests are left out: they import what no program does together."""
    importers: dict[str, set[str]] = defaultdict(set)
    for path in context.project.containing(b"import"):
        for imported in () if testcode.is_collected(path) else _imports(context, path):
            packages = (posixpath.join(folder, "__init__.py") for folder in ancestry(imported))
            for each in (imported, *packages):
                importers[each].add(path)
    return importers


def _imports(context: Context, path: str) -> Iterator[str]:
    find = context.graph.flow.resolver.find
    for dots, module, bracketed, plain in _IMPORT.findall(context.project.read(path)):
        names = [b".".join(filter(None, (module, n))) for n in _NAME.findall(bracketed or plain)]
        for name in [module, *names] if dots or module else names:
            yield from find(path, name.decode(), len(dots))
