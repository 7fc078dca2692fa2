"""Which files can run in one process: those that some file imports, directly or not."""

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.queries import testcode


def run_together(context: Context, one: str, other: str) -> bool:
    return one == other or not _leading_to(context, one).isdisjoint(_leading_to(context, other))


@remembered
def _leading_to(context: Context, path: str) -> set[str]:
    """Tests are left out: they import what no program does together."""

    def importers(each: str) -> list[str]:
        found = (importer for importer, _ in context.graph.imports.importers(each))
        return [importer for importer in found if not testcode.is_collected(importer)]

    return set(reach([path], importers))
