"""Tell an installed library from the project's own code of the same name."""

import posixpath

from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.files.project import ancestry


def is_the_projects(context: Context, importer: str, package: str) -> bool:
    """Whether this file's import of the name finds a module or a package of the project's."""
    found = _beside_or_above(context, posixpath.dirname(importer), package)
    return found is not None and (found != importer or found.endswith("/__init__.py"))


@remembered_for_the_project
def _beside_or_above(context: Context, folder: str, package: str) -> str | None:
    """One that lies inside another package has a longer name, and a bare folder hides nothing."""
    at = context.graph.imports.at
    for root in ancestry(folder):
        path = at(root, package)
        is_in_a_package = bool(root) and at(root, "__init__") is not None
        if path and path.endswith(".py") and not is_in_a_package:
            return path
    return None
