"""Where a file uses a part of the SDK that a later version has lost."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.budget import TooFar
from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Outside
from migrate_responses.outcome import Place
from migrate_responses.sdk.floors import Removed
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node

_MOST_EFFORT = 300_000  # for each file


@remembered
def files_that_may_use(context: Context, removed: Removed) -> list[str]:
    """Found by their bytes alone."""
    spellings = (*removed.attributes, *removed.keywords, *removed.imports)
    found: set[str] = set()
    for spelling in spellings:
        needle, *others = sorted(spelling.encode().split(b"."), key=_rarity, reverse=True)
        for path in context.project.containing(needle):
            if all(word in context.project.read(path) for word in others):
                found.add(path)
    return sorted(found)


def _rarity(word: bytes) -> tuple[bool, int]:
    """Spellings that hold `openai` share one search of the project."""
    return word == b"openai", len(word)


@remembered
def first_use(context: Context, removed: Removed, path: str) -> Place | None:
    graph = context.graph.aside(_MOST_EFFORT)
    source = graph.source(path)
    if source is None:
        return None
    prefixes = tuple(f"{name}." for name in removed.imports)
    for each in imports.in_file(context.project, path):
        if not each.level and f"{each.dotted}.".startswith(prefixes):
            return source.place(each.start)
    words = {spelling.rpartition(".")[2] for spelling in (*removed.attributes, *removed.keywords)}
    if not words:
        return None
    seen: set[int] = set()
    for word in re.finditer(rf"\b(?:{'|'.join(words)})\b", source.blanked):
        try:
            root = graph.load_at(source, word.start())
            if root is not None and id(root) not in seen:
                seen.add(id(root))
                if use := next(_uses(graph, removed, root), None):
                    return graph.tree.place(use)
        except TooFar:  # it may be one
            return source.place(word.start())
    return None


def _uses(graph: Graph, removed: Removed, root: Node) -> Iterator[Node]:
    tree = graph.tree
    for node in tree.within(root, cst.Attribute):
        if _is_among(graph, node.value, node.attr.value, removed.attributes):
            yield node
    for call in tree.within(root, cst.Call):
        resource = call.func.value if isinstance(call.func, cst.Attribute) else call.func
        for keyword in filter(None, (argument.keyword for argument in call.args)):
            if _is_among(graph, resource, keyword.value, removed.keywords):
                yield keyword


def _is_among(graph: Graph, owner: Node, name: str, spellings: tuple[str, ...]) -> bool:
    """Whether `owner.name` is one of the spellings. One that names no owner fits any."""
    owners = {each.rpartition(".")[0] for each in spellings if each.endswith(f".{name}")}
    if not owners or "" in owners:
        return bool(owners)
    if isinstance(owner, cst.Attribute) and owner.attr.value in owners:
        return True
    if not graph.knows(owner):
        return False
    outside = (value for value in graph.origins(owner) if isinstance(value, Outside))
    return any(each.path in owners or (each.use and each.use.key in owners) for each in outside)
