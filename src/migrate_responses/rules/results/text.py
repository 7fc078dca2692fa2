"""`message.content` becomes `output_text`, which is "" where the content was None."""

import libcst as cst

from migrate_responses.flow.model import ESCAPES, Outside, Use, Value
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.results import kinds, reading
from migrate_responses.rules.sites import sites_given
from migrate_responses.rules.steps import Steps
from migrate_responses.syntax import nodes


def content(context: Context, use: Use) -> Steps:
    yield from reading.rename(context, use, "message", "output_text")
    test = nodes.presence_test(context.tree, use.node)
    if test and test[0] is not use.node:
        yield reading.by_truth(context, *test, use.node)
    elif keeps_none(context, use):
        yield Wrap(use.node, (), (" or None",), loose=True)


@remembered
def keeps_none(context: Context, read: Use) -> bool:
    """Whether the program tells None from "", or records the text of turns that often have none."""
    tree, parent = context.tree, context.tree.parent(read.node)
    is_defaulted = isinstance(parent, cst.BooleanOperation) and parent.left is read.node
    if is_defaulted or isinstance(parent, cst.Attribute) or nodes.presence_test(tree, read.node):
        return False
    found = kinds.sources(context, read.cell, "message")
    is_often_none = found.offer("tools") or found.offer("functions")
    for value in context.graph.results(read):
        for use in context.graph.uses(value):
            if use.kind == "isinstance" and "str" in tree.text(use.node).partition(",")[2]:
                return not _is_guarded(context, read)
            if use.kind == "compare" and _tells_none(context, use):
                return not _is_guarded(context, read)
            if is_often_none and use.kind in ESCAPES and not sites_given(context, use):
                if not _is_guarded(context, read) and not _is_guarded(context, use):
                    return True
    return False


def may_be_none(context: Context, value: Value) -> bool:
    """Whether this is the text of a reply that keeps its None."""
    use = value.use if isinstance(value, Outside) else None
    if use is None or use.key != "content" or use.kind != "attribute":
        return False
    return bool(kinds.sources(context, use.cell, "message").sites) and keeps_none(context, use)


def _tells_none(context: Context, use: Use) -> bool:
    compared = nodes.comparison(context.tree, use.node)
    return compared is not None and (nodes.is_none(compared[2]) or nodes.string(compared[2]) == "")


def _is_guarded(context: Context, use: Use) -> bool:
    """Whether the expression stands under `if` itself."""
    tree = context.tree
    node = use.node if use.kind == "attribute" else use.cell.node
    if node is None or use.nested:
        return False
    guards = (n for n in tree.ancestors(node) if isinstance(n, cst.If | cst.IfExp))
    return any(tree.text(g.test) == tree.text(node) and tree.holds(g.body, node) for g in guards)
