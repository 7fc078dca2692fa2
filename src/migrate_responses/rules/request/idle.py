"""Definitions that no caller passes today. The parameter keeps taking them in chat's shape."""

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Steps
from migrate_responses.rewrite.edits import Helper, Wrap
from migrate_responses.rules.common import keys

_FLAT = Helper(
    "_flat",
    lambda _: (
        '''\
def _flat(nested: ${typing.Any}) -> ${typing.Any}:
    """A tool choice or a response format, in the shape that Responses takes."""
    if not isinstance(nested, dict):
        return nested
    kind = nested.get("type", "function")
    return {"type": kind, **nested.get(kind, nested)}
'''
    ),
)
_FLAT_TOOL = '{"type": "function", "strict": False, **tool["function"]}'


def tools(context: Context, option: Option) -> Steps:
    yield from keys.changes(context, option)
    if options.may_be_absent(context, option):
        yield Wrap(option.value, (), (" or []",), loose=True)
    yield Wrap(option.value, (f"[{_FLAT_TOOL} for tool in ",), ("]",))


def flattened(context: Context, option: Option, default: str) -> Steps:
    """A tool choice or a format, with the default that stands in for None."""
    yield from keys.changes(context, option)
    fallback = f" or {default}" if options.may_be_absent(context, option) else ""
    yield Wrap(option.value, (_FLAT, "("), (f"){fallback}",), inner=True)
