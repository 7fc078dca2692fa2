"""Rename or merge options, along with the other code that names them in a dict of options."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, restring
from migrate_responses.engine.steps import Problem, Reshapes, Steps, Then
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Cell, Container, Entry
from migrate_responses.queries import effects, order
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Items,
    Template,
)
from migrate_responses.rules.common import leftovers, shapes

_WHAT = "a dict of options"
SYNONYMS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def rename(context: Context, option: Option, name: str, same_value: bool = True) -> Steps:
    yield option.rename(name)
    if option.chosen_key:
        yield from leftovers.chosen_key(context, option.chosen_key)
    yield from changes(context, option, name if same_value else None)
    for home in shapes.homes(context, option.cell) if option.home else ():
        parameters = context.tree.parent(home.node) if isinstance(home.node, cst.Param) else None
        if parameters and any(
            p.name.value == name for p in context.tree.within(parameters, cst.Param)
        ):
            message = f"`{option.name}` becomes `{name}`, which this function takes for itself"
            yield Problem("shared-shape", parameters, message)


def merge(context: Context, first: Option, second: Option, name: str, value: Template) -> Steps:
    """One item for two of the same call or display, where the order of evaluation allows it."""
    between = order.items_between(context, first.node, second.node)
    if effects.can_pass(context, second.value, between):
        kept, gone = first, second
    elif effects.can_pass(context, first.value, between):
        kept, gone = second, first
    else:
        reason = f"`{first.name}` and `{second.name}` must become one `{name}`"
        raise CannotRewrite(second.node, f"{reason}, but what is between them has an effect")
    yield from (Items(kept.node, (kept.like(name, *value),)), Items(gone.node))
    for each in (first, second):
        yield from changes(context, each)


def changes(context: Context, option: Option, name: str | None = None) -> Steps:
    """Check the other code that uses the option's dict.

    Given a `name`, the option keeps its value under that, and reads of it follow. Otherwise it
    goes or gets another value, and nothing else may read it.
    """
    if option.home is None:
        return
    for home in shapes.homes(context, option.cell):
        if option.chosen_key and option.name in SYNONYMS:
            yield from (Then(_key_changes, home, either, None) for either in SYNONYMS)
        else:
            yield Then(_key_changes, home, option.name, name)
    if isinstance(option.node, cst.Arg):
        yield from shapes.other_callees(context, option.name, option.cell, option.node)


def _key_changes(context: Context, container: Container, old: str, new: str | None) -> Steps:
    graph = context.graph
    yield Reshapes()
    for use in graph.uses(container):
        key = key_of(use) if use.kind in shapes.KEYED else ""
        if use.kind in ESCAPES:
            yield from shapes.handed_on(context, use, _WHAT)
        elif key == old and new and use.key_node and _can_follow(context, container, use.cell, old):
            yield restring(use.key_node, new)
        elif key in (None, old, new or old) or use.kind in ("keys", "iterate", "compare"):
            if not shapes.is_none_test(context, use):
                message = f"`{old}` must change, but {_WHAT} that has it is also read"
                yield Problem("shared-shape", use.node, f"{message} at {context.code(use.node)}")
    for copy in container.included_by:
        if old not in copy.includes[container]:
            yield Then(_key_changes, copy, old, new)


def _can_follow(context: Context, container: Container, read: Cell, key: str) -> bool:
    """Whether a read of the key sees this dict alone, and only keys that get the new name."""
    entries = context.graph.entries(container)
    merges = key in SYNONYMS and any(entry.key == SYNONYMS[key] for entry in entries)
    if merges or context.present(read) != [container]:
        return False
    return all(_is_sent(context, entry) for entry in entries if entry.key == key)


def _is_sent(context: Context, entry: Entry) -> bool:
    """Whether the entry gets to a call as an option, in its own dict or in a copy."""

    def copies(of: Container) -> list[Container]:
        context.graph.cells(of)
        return [copy for copy in of.included_by if entry.key not in copy.includes[of]]

    dicts = reach(shapes.homes(context, entry.value), copies)
    return any(sites_given(context, use) for each in dicts for use in context.graph.uses(each))
