"""Whether code outside a module may take a name from it, so that the name has to stay."""

import posixpath
import re

from migrate_responses.engine.context import Context
from migrate_responses.flow.core.imports import module_name
from migrate_responses.queries import testcode
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.imports import Import


def is_taken(context: Context, path: str, name: str, is_import: bool) -> bool:
    """`is_import` says that the module itself only imports the name."""
    if not path.endswith(".py"):
        return False
    if _is_published(context, path, name, is_import) or _is_patched(context, path, name):
        return True
    importers = context.graph.imports.importers(path)
    return any(_takes(context, importer, each, path, name) for importer, each in importers)


def _is_published(context: Context, path: str, name: str, is_import: bool) -> bool:
    """A package offers its modules' public definitions, and what its `__init__.py` imports."""
    modules = context.graph.imports
    if name.startswith("_") or (is_import and not path.endswith("__init__.py")):
        return False
    if "closed-world" in context.settings.allow or testcode.is_collected(path):
        return False
    marker = posixpath.join(posixpath.dirname(path), "__init__.py")
    is_module = marker in context.project.sources or bool(modules.importers(path))
    return is_module and modules.is_packaged(path)


def _is_patched(context: Context, path: str, name: str) -> bool:
    """Whether a string such as "app.llm.NAME" names it."""
    project = context.project
    target = re.compile(rf"""["'.]{re.escape(module_name(path))}[.:]{name}["'.]""".encode())
    others = (each for each in project.containing(name.encode()) if each != path)
    return any(target.search(project.read(each)) for each in others)


def _takes(context: Context, importer: str, statement: Import, path: str, name: str) -> bool:
    source = context.graph.source(importer)
    if source is None:
        return True
    found = context.graph.imports.find(importer, statement.module, statement.level)
    if statement.name and path in found:  # `from module import ...`
        if statement.name != "*":
            return statement.name == name
        if any(each.local == name for each in imports.in_file(context.project, importer)):
            return False
        is_passed_on = importer.endswith("__init__.py") and (
            context.graph.imports.is_taken_from(importer, name)
        )
        return is_passed_on or nodes.is_variable_in(source.blanked, name)
    local = re.escape(statement.local)
    as_attribute = rf"\b{local}(?:\.\w+)*\.{name}\b"
    by_string = rf"""\b{local}(?:\.\w+)*,\s*["']{name}["']"""  # as in `patch.object` and `getattr`
    lines = (line for line in source.blanked.splitlines() if not line.lstrip().startswith("from "))
    return any(re.search(as_attribute, line) for line in lines if name in line) or bool(
        re.search(by_string, source.text)
    )
