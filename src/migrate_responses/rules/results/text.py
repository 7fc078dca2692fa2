"""`message.content` becomes `output_text`, which is "" where the content was None."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import ESCAPES, Outside, Use, Value
from migrate_responses.queries import doubles, kinds, missing_text, none_errors, result_uses
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import Replace, Wrap
from migrate_responses.rules.common import helpers
from migrate_responses.rules.results import branches, reading
from migrate_responses.syntax import nodes


def content(context: Context, use: Use) -> Steps:
    if missing_text.must_be_exact(context, use):
        helper = helpers.content(kinds.sources(context, use.cell, "message").may_call())
        yield from reading.replace(context, use, "message", helper, "(", reading.base(use), ")")
        return
    yield from reading.rename(context, use, "message", "output_text")
    test = nodes.presence_test(context.tree, use.node)
    if test and test[0] is not use.node:
        yield reading.by_truth(context, *test, use.node)
    elif keeps_none(context, use):
        yield Wrap(use.node, (), (" or None",), loose=True)
    elif (default := empty_default(context, use)) and _is_always_text(context, use):
        yield Replace(default, (use.node,))


@remembered
def keeps_none(context: Context, read: Use) -> bool:
    """Whether the program tells None from "", or records the text of turns that often have none."""
    if missing_text.must_be_exact(context, read):
        return True
    if none_errors.is_known_present(context, read.node):
        return False
    if nodes.presence_test(context.tree, read.node):
        return False
    values = context.graph.results(read)
    if any(None in missing_text.compared_with(context, value) for value in values):
        return True
    found = kinds.sources(context, read.cell, "message")
    is_often_none = any(
        _may_offer(context, found, option, field) and not branches.rules_out(context, read, field)
        for option, field in (("tools", "tool_calls"), ("functions", "function_call"))
    )
    return is_often_none and any(_is_recorded(context, value) for value in values)


def _is_recorded(context: Context, value: Value) -> bool:
    """Whether the text, None included, goes anywhere out of sight but back to the model."""
    for use in context.graph.uses(value):
        if use.kind in ESCAPES and not sites_given(context, use):
            if use.nested or not none_errors.is_shielded(context, value, use.cell):
                return True
    return False


def _may_offer(context: Context, found: kinds.Sources, option: str, field: str) -> bool:
    """Options that are out of sight are taken to offer tools if the program looks for calls."""
    is_sought = (field in result_uses.of(context, site).reads for site in found.sites)
    return found.offer(option) or (found.is_open() and any(is_sought))


def may_be_none(context: Context, value: Value) -> bool:
    """Whether this is the text of a reply that keeps its None."""
    use = value.use if isinstance(value, Outside) else None
    if use is None or use.key != "content" or use.kind != "attribute":
        return False
    return bool(kinds.sources(context, use.cell, "message").sites) and keeps_none(context, use)


def empty_default(context: Context, read: Use) -> cst.BooleanOperation | None:
    """The `text or ""` that the read starts."""
    parent = context.tree.parent(read.node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or):
        return parent if parent.left is read.node and nodes.string(parent.right) == "" else None
    return None


def _is_always_text(context: Context, read: Use) -> bool:
    """Whether only the SDK's `output_text` is read here; a test's double may still give None."""
    found = kinds.sources(context, read.cell, "message")
    is_faked = any(doubles.is_faked(context, site) for site in found.sites)
    only_replies = all(kinds.is_kind(context, v, "message") for v in context.present(read.cell))
    return isinstance(read.node, cst.Attribute) and only_replies and not is_faked
