"""A reader can be edited only if all that it reads changes shape with it."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Needs, Problem, Reshapes, Steps, Then
from migrate_responses.flow.model import Cell
from migrate_responses.flow.queries import paths
from migrate_responses.queries import unseen
from migrate_responses.queries.kinds import Kind, Sources, sources
from migrate_responses.rules.results import splitting
from migrate_responses.syntax.tree import Node


def exclusive(context: Context, cell: Cell, kind: Kind) -> Steps:
    """Code that reads this cell is edited, so only migrated results may arrive."""
    assert cell.node is not None
    if split := splitting.around(context, cell.node):
        yield Then(splitting.apply, split)
        for binding in split.bindings:
            yield from _only(context, sources(context, binding, "result"), cell.node)
    else:
        yield from _only(context, sources(context, cell, kind), cell.node)


def _only(context: Context, found: Sources, read: Node) -> Steps:
    yield from (Needs(site, read) for site in found.sites)
    if len(found.messages) > 1:
        yield Reshapes()
    for value, at in found.foreign[:3]:
        cause = context.graph.causes(value)[0]
        origin = cause.node or at.node or read
        other = "an unseen value" if origin is read else context.code(origin)
        message = f"{context.code(read)} may also be {other}, which keeps its shape"
        flag = unseen.CLOSED_WORLD if unseen.is_only_from_other_projects(context, value) else None
        trail = (origin, *paths.trail(value, at))
        code = "public-api" if flag else "mixed-reader"
        yield Problem(code, read, message, flag, trail=trail)
