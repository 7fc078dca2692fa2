"""Remove an option, and keep its effects and the sense of its comments."""

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import declared, effects, order
from migrate_responses.rewrite import comments
from migrate_responses.rewrite.edits import (
    Above,
    CannotRewrite,
    Edit,
    Items,
    Replace,
    Wrap,
)
from migrate_responses.rules.common import keys, leftovers


def remove(context: Context, option: Option) -> Steps:
    yield from discard(context, option)
    yield from keys.changes(context, option)
    for name in context.tree.within(option.value, cst.Name):
        yield from leftovers.constant(context, name)


def discard(context: Context, option: Option) -> Steps:
    """Take the option out. If computing its value has an effect, that stays as a statement."""
    value = option.value
    if not effects.acts(context, value):
        yield from _explained(context, option, option.remove())
        yield from leftovers.local(context, value)
        return
    statement = context.tree.enclosing(option.node, cst.BaseSmallStatement)
    if statement is None or any(context.tree.within(value, cst.NamedExpr)):
        raise CannotRewrite(option.node, f"`{option.name}` must go, but its value has an effect")
    if isinstance(option.node, cst.Subscript):
        yield Replace(statement, (value,))
    elif option.is_item and order.can_go_first(context, option, statement):
        yield from (option.remove(), Wrap(statement, (value, "\n"), ()))
    else:
        raise CannotRewrite(option.node, f"`{option.name}` must go, but its value has an effect")


def ignored_parameter(context: Context, option: Option) -> Steps:
    """A note on the parameter that fed an option which is gone."""
    if parameter := declared.parameter(context, option.cell):
        message = f"{context.code(parameter)} is now ignored: Responses has no `{option.name}`"
        yield Problem("ignored-parameter", parameter, message, severity="note")


def _explained(context: Context, option: Option, removal: Edit) -> Iterator[Edit]:
    """Comments outlive the code that they are about, so say what stood there."""
    spot = context.tree.spot(removal.node)
    inside = spot.source.comments_in(spot.start, spot.end)
    note = f"# `{option.name}` was set here; Responses does without it."
    if isinstance(removal, Replace) and (inside or comments.around(context.tree, removal.node)):
        yield Above(removal.node, note)
    yield replace(removal, note=note) if isinstance(removal, Items) else removal
