"""Report a double that cannot follow its call. A double is rewritten whole or not at all."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from migrate_responses.doubles.model import EVERY_WAY, Obstacle, Ways
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Step
from migrate_responses.queries.doubles import stale
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Operand, pieces_of
from migrate_responses.syntax.tree import Node


def problem(context: Context, site: Site, obstacle: Obstacle) -> Problem:
    """`--allow stale-tests` lifts it, unless an allowed way leaves the test working."""
    found = replace(stale(obstacle.node, obstacle.message), fix=obstacle.fix)
    for way in EVERY_WAY[EVERY_WAY.index(site.how) + 1 :]:
        flag = "--allow routing" if way == "routed" else "--allow adapters"
        if way not in obstacle.ways and way in site.route.rules and context.settings.grants(flag):
            return replace(found, flag=None, final=False)
    return found


def all_or_nothing(
    context: Context,
    site: Site,
    ways: Ways,
    rule: Callable[..., Iterable[Step]],
    *arguments: Hashable,
) -> list[Step]:
    """All of the rule's steps, or else the reason why the double stays as it is."""
    try:
        steps = list(rule(context, *arguments))
        _check_moves(context, steps)
    except CannotRewrite as error:
        message = f"{error}: {context.code(error.node)}"
        return [problem(context, site, Obstacle(error.node, message, ways))]
    return steps


def _check_moves(context: Context, steps: Iterable[Step]) -> None:
    """Code may move within its file only."""
    source = context.tree.source
    for edit in (step for step in steps if isinstance(step, Edit)):
        for piece in pieces_of(edit):
            node = piece.node if isinstance(piece, Operand) else piece
            if isinstance(node, Node) and source(node) is not source(edit.node):
                raise CannotRewrite(node, "this part of the double is written in another file")
