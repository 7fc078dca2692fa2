"""Which files can run in one process: those that some file imports, directly or not."""

from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.flow.core.imports import module_name
from migrate_responses.flow.core.walk import reach
from migrate_responses.queries import testcode
from migrate_responses.syntax import imports

_MOST_IMPORTERS = 20  # two files that each have more are taken to share one
_MOST_FILES = 400  # whose imports are read for one answer


def run_together(context: Context, one: str, other: str) -> bool:
    if one == other:
        return True
    above_one, above_other = _leading_to(context, one), _leading_to(context, other)
    if above_one and above_other:
        return not above_one.isdisjoint(above_other)
    starts, target = (above_one, other) if above_one else (above_other, one)
    run = _run_by(context, starts)
    return not starts or target in run or len(run) > _MOST_FILES


@remembered_for_the_project
def is_beyond_the_tests(context: Context, path: str) -> bool:
    """Whether only scripts that a person starts can run the file, and no test names it."""
    project, index, tests = context.project, context.graph.imports, testcode.test_files(context)
    above = _leading_to(context, path)
    if not above or any(each in tests for each in project.containing(module_name(path).encode())):
        return False
    for each in above:
        importers = {importer for importer, _ in index.importers(each)}
        is_script = each.endswith(".ipynb") or b"__main__" in project.read(each)
        if not (importers or is_script) or not tests.keys().isdisjoint([each, *importers]):
            return False
    return True


@remembered_for_the_project
def _leading_to(context: Context, path: str) -> frozenset[str]:
    """The file and all that import it; nothing if they are too many.

    Tests are left out: they import what no program does together.
    """
    index, seen = context.graph.imports, {path}

    def importers(each: str) -> list[str]:
        if len(seen) <= _MOST_IMPORTERS and len(index.may_import(each)) > _MOST_FILES:
            seen.update(index.may_import(each))
        found = index.importers(each) if len(seen) <= _MOST_IMPORTERS else ()
        programs = [importer for importer, _ in found if not testcode.is_collected(importer)]
        seen.update(programs)
        return programs

    reach([path], importers)
    return frozenset(seen if len(seen) <= _MOST_IMPORTERS else ())


@remembered_for_the_project
def _run_by(context: Context, starts: frozenset[str]) -> set[str]:
    found = set(starts)

    def imported(path: str) -> set[str]:
        targets = _imported_by(context, path) if len(found) <= _MOST_FILES else set()
        found.update(targets)
        return targets

    reach(sorted(starts), lambda path: sorted(imported(path)))
    return found


@remembered_for_the_project
def _imported_by(context: Context, path: str) -> set[str]:
    project, targets = context.project, context.graph.imports.targets
    statements = imports.in_file(project, path) if project.is_source(path) else ()
    return {target for each in statements for target in targets(path, each)}
