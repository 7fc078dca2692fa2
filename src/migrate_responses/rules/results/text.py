"""`message.content` becomes `output_text`, which is "" where the content was None."""

import libcst as cst

from migrate_responses.doubles import parts
from migrate_responses.doubles.survey import survey
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import ESCAPES, Outside, Use, Value
from migrate_responses.queries import kinds
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import Replace, Wrap
from migrate_responses.rules.results import branches, reading
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def content(context: Context, use: Use) -> Steps:
    yield from reading.rename(context, use, "message", "output_text")
    test = nodes.presence_test(context.tree, use.node)
    if test and test[0] is not use.node:
        yield reading.by_truth(context, *test, use.node)
    elif keeps_none(context, use):
        yield Wrap(use.node, (), (" or None",), loose=True)
    elif (default := _defaulted(context, use)) and nodes.string(default.right) == "":
        yield from [Replace(default, (use.node,))] if _is_always_text(context, use) else ()


@remembered
def keeps_none(context: Context, read: Use) -> bool:
    """Whether the program tells None from "", or records the text of turns that often have none."""
    tree, parent = context.tree, context.tree.parent(read.node)
    if _defaulted(context, read) or nodes.presence_test(tree, read.node):
        return False
    if isinstance(parent, cst.Attribute):
        return is_caught(context, parent) and not _is_guarded(context, read)
    found = kinds.sources(context, read.cell, "message")
    is_often_none = any(
        _may_offer(context, found, option, field) and not branches.rules_out(context, read, field)
        for option, field in (("tools", "tool_calls"), ("functions", "function_call"))
    )
    for value in context.graph.results(read):
        for use in context.graph.uses(value):
            if use.kind == "isinstance" and "str" in tree.text(use.node).partition(",")[2]:
                return not _is_guarded(context, read)
            fails = use.kind in ("attribute", "length") and is_caught(context, use.node)
            tells = use.kind in ("compare", "test") and _tells_none(context, use)
            if fails or (tells and (is_often_none or not _only_ends_a_loop(context, value, use))):
                return not _is_guarded(context, read)
            if is_often_none and use.kind in ESCAPES and not sites_given(context, use):
                if not _is_guarded(context, read) and not _is_guarded(context, use):
                    return True
    return False


def _may_offer(context: Context, found: kinds.Sources, option: str, field: str) -> bool:
    """Options that are out of sight are taken to offer tools if the program looks for calls."""
    is_sought = (field in parts.of(context, site).reads for site in found.sites)
    return found.offer(option) or (found.is_open() and any(is_sought))


def may_be_none(context: Context, value: Value) -> bool:
    """Whether this is the text of a reply that keeps its None."""
    use = value.use if isinstance(value, Outside) else None
    if use is None or use.key != "content" or use.kind != "attribute":
        return False
    return bool(kinds.sources(context, use.cell, "message").sites) and keeps_none(context, use)


def _defaulted(context: Context, read: Use) -> cst.BooleanOperation | None:
    """The `text or default` that the read starts."""
    parent = context.tree.parent(read.node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or):
        return parent if parent.left is read.node else None
    return None


def _is_always_text(context: Context, read: Use) -> bool:
    """Whether only the SDK's `output_text` is read here; a test's double may still give None."""
    found, doubles = kinds.sources(context, read.cell, "message"), survey(context)
    is_faked = any(doubles.covering.get(site) or doubles.replies.get(site) for site in found.sites)
    only_replies = all(kinds.is_kind(context, v, "message") for v in context.present(read.cell))
    return isinstance(read.node, cst.Attribute) and only_replies and not is_faked


def _tells_none(context: Context, use: Use) -> bool:
    tree, parent = context.tree, context.tree.parent(use.node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.And):
        kept = (v for v in context.graph.origins(parent.right) if parent.left is use.node)
        onward = (each for value in kept for each in context.graph.uses(value))
        return any(each.kind == "compare" and _tells_none(context, each) for each in onward)
    compared = nodes.comparison(tree, use.node)
    others: list[Node] = (
        [case.pattern for case in parent.cases] if isinstance(parent, cst.Match) else []
    )
    others += [compared[2]] if compared else []
    written = (node for other in others for node in tree.within(other, cst.Name, cst.SimpleString))
    return any(nodes.is_none(node) or nodes.string(node) == "" for node in written)


def _only_ends_a_loop(context: Context, value: Value, test: Use) -> bool:
    """Whether this is `while text is None`, and the loop itself needs the text to be a string."""
    tree, graph = context.tree, context.graph
    loop = tree.enclosing(test.node, cst.While)
    if loop is None or not tree.holds(loop.test, test.node):
        return False
    reads = (u for u in graph.uses(value) if u.kind == "attribute" and not _is_guarded(context, u))
    ways = (node for read in reads for node in (read.node, *graph.callers(read.node)))
    return any(tree.holds(loop.body, node) for node in ways)


def is_caught(context: Context, node: Node) -> bool:
    """Whether a handler around the node names the errors that using None raises."""
    tree = context.tree
    tries = (n for n in tree.ancestors(node) if isinstance(n, cst.Try) and tree.holds(n.body, node))
    caught = (tree.text(h.type) for each in tries for h in each.handlers if h.type)
    return any("AttributeError" in names or "TypeError" in names for names in caught)


def _is_guarded(context: Context, use: Use) -> bool:
    """Whether the expression stands under `if` itself."""
    tree = context.tree
    node = use.node if use.kind == "attribute" else use.cell.node
    if node is None or use.nested:
        return False
    guards = (n for n in tree.ancestors(node) if isinstance(n, cst.If | cst.IfExp))
    return any(tree.text(g.test) == tree.text(node) and tree.holds(g.body, node) for g in guards)
