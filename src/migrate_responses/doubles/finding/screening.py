"""Keep doubles out of the program's own reads, so that rules see only the real objects there."""

from functools import partial

import libcst as cst

from migrate_responses.doubles.objects import nesting
from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.libraries.testcode import Tests
from migrate_responses.flow.model import Use, Value
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS


@remembered
def screen(context: Context) -> None:
    """A double stops at `.chat.completions` and `.choices`: it is rewritten from its own side."""
    if testcode.test_files(context):
        tests = Tests(partial(testcode.holds, context), partial(_stops, context))
        context.graph.describe_tests(tests)


def _stops(context: Context, use: Use, value: Value) -> bool:
    is_on_the_way = use.key in ("chat", "choices") and _is_the_programs(context, use)
    return is_on_the_way and is_double(context, value)


@remembered
def _is_the_programs(context: Context, use: Use) -> bool:
    """Whether the read leads to a request or into its result, and does not set up a double."""
    parent = context.tree.parent(use.node)
    is_resource = isinstance(parent, cst.Attribute) and parent.attr.value == "completions"
    if not testcode.holds(context, use.node):
        return use.key == "choices" or is_resource
    method = context.tree.parent(parent) if parent and is_resource else None
    if not isinstance(method, cst.Attribute) or method.attr.value not in METHODS:
        return False
    call = context.tree.parent(method)
    if not isinstance(call, cst.Call) or not call.args:  # `mock.create()` only names its reply
        return False
    return nesting.assignment(context, nesting.climb(context, call)[1]) is None
