"""The values of a setting in a deployment: those that only a test passes are left out."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.flow.model import Value
from migrate_responses.queries import signs, testcode
from migrate_responses.queries.signs import Sign


def strings(context: Context, option: Option) -> set[str]:
    """Like `Graph.strings`. What nothing but tests supplies is unknown."""
    if testcode.holds(context, option.node):
        return context.graph.strings(option.cell)
    return context.graph.strings(option.cell, lambda value: not testcode.holds(context, value.node))


def leaves(context: Context, option: Option) -> list[Value]:
    """The values that arrive, with those that went into the strings among them."""
    found = context.graph.leaves(option.cell)
    return found if testcode.holds(context, option.node) else _outside_tests(context, found)


def suggested(context: Context, option: Option) -> list[Sign]:
    """What the project's settings suggest for the option, or for a part of it."""
    found = (sign for value in leaves(context, option) for sign in signs.of_value(context, value))
    return list(dict.fromkeys(found))


def _outside_tests(context: Context, values: list[Value]) -> list[Value]:
    return [value for value in values if not testcode.holds(context, value.node)]
