"""Every place where a file names something of the `openai` package."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Outside, Use
from migrate_responses.queries import mentions
from migrate_responses.sdk import legacy
from migrate_responses.syntax import imports
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.tree import Node


class Reference(NamedTuple):
    node: Node  # an imported name, or an attribute of the module or of one of its namespaces
    value: Outside

    @property
    def name(self) -> str:
        """As in the tables of `sdk.legacy`. That of the module itself is empty."""
        return legacy.name_of(self.value.path or "")

    @property
    def is_namespace(self) -> bool:
        return self.name in ("", *legacy.NAMESPACES, "openai_object")


def sdk_imports(context: Context, path: str) -> list[Import]:
    return [each for each in imports.in_file(context.project, path) if each.package == "openai"]


@remembered
def starting_in(context: Context, path: str) -> list[Reference]:
    """The file's imported names, and what is read from them, be it in other files."""
    found = list(dict.fromkeys(_imported(context, path)))
    followed: set[Outside] = set()
    for reference in found:
        if reference.is_namespace and reference.value not in followed:
            followed.add(reference.value)
            for use in uses(context, reference.value):
                if use.kind == "attribute" and use.key:
                    wanted = f"{reference.value.path}.{use.key}"
                    read = (value for value in context.graph.results(use) if value.path == wanted)
                    found += [Reference(use.node, value) for value in read]
    return found


def uses(context: Context, value: Outside) -> list[Use]:
    """Annotations aside, which are rewritten by their spelling."""
    found = dict.fromkeys(context.graph.uses(value))
    return [use for use in found if not context.tree.enclosing(use.node, cst.Annotation)]


def _imported(context: Context, path: str) -> Iterator[Reference]:
    """The module may also come from another of the project's."""
    tree, graph = context.tree, context.graph
    named = (i for i in imports.in_file(context.project, path) if "openai" in (i.package, i.name))
    words = {"openai", *(each.local for each in named)} - {"*"}
    pattern, source = rf"\b(?:{'|'.join(map(re.escape, words))})\b", graph.source(path)
    if source is None or not re.search(pattern, source.blanked):  # only in strings and comments
        return
    for node in mentions.in_file(context, path, pattern):
        if not isinstance(node, cst.Name) or tree.enclosing(node, cst.Annotation):
            continue
        parent = tree.parent(node)
        read = parent if isinstance(parent, cst.Attribute) and parent.attr is node else node
        if graph.knows(read) and graph.cell(read).role != "bind":
            for value in graph.origins(read):
                if isinstance(value, Outside) and isinstance(value.node, cst.ImportAlias):
                    if (value.path or "").partition(".")[0] == "openai":
                        yield Reference(read, value)
