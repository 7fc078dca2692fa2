"""Whether the files with calls are Python from end to end, as only their parts get parsed."""

import re
from collections.abc import Collection

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem
from migrate_responses.plan.units import Unit
from migrate_responses.syntax.tree import Node
from migrate_responses.syntax.validity import syntax_error

_CALL = re.compile(rb"\.completions\b\s*[.)\r\n\\]")


@remembered
def is_sound(context: Context, path: str) -> bool:
    source, failed = context.graph.source(path), context.graph.unreadable
    if source and path not in failed and syntax_error(source.text) is not None:
        failed[path] = "it has a syntax error"
    return path not in failed


def unreadable(context: Context, node: Node) -> Problem:
    path = context.tree.source(node).path
    message = f"{path} cannot be edited: {context.graph.unreadable[path]}"
    return Problem("not-analysed", node, message)


def check_unwritten(context: Context, units: list[Unit], written: Collection[str]) -> None:
    """Find the syntax errors beside calls. A rewritten file has compiled, so it has none."""
    project, failed = context.project, context.graph.unreadable
    for path in project.chosen:
        if path not in written and path not in project.unreadable:
            if _CALL.search(project.read(path)):
                is_sound(context, path)
    for unit in units:
        if not any(p.code == "not-analysed" for each in unit.problems.values() for p in each):
            nodes = (site.node for site in unit.sites)
            if broken := next((n for n in nodes if context.tree.source(n).path in failed), None):
                unit.block(unreadable(context, broken))
