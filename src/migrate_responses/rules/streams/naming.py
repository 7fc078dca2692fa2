"""A loop that now gets text in place of chunks names its variable accordingly."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.queries import paths
from migrate_responses.rewrite.edits import Bare, Edit, Replace, remove, text
from migrate_responses.rules.results import aliases
from migrate_responses.rules.streams.survey import Reads
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_SUIT_TEXT = ("text", "piece", "part", "token", "content", "word", "delta")


def tidy(context: Context, loop: Node, stream: Node, reads: Reads, is_text: bool) -> list[Edit]:
    """`is_text` says that the variable is never None, so an `or ""` after it goes."""
    tree = context.tree
    values = [_with_default(context, read) if is_text else read for read in reads.fields]
    whole = tree.parent(loop)
    if isinstance(loop, cst.CompFor) and isinstance(whole, cst.GeneratorExp | cst.ListComp):
        passes_all = all(condition.test in reads.levels for condition in loop.ifs)
        if [whole.elt] == values and passes_all and not whole.lpar and not loop.inner_for_in:
            if isinstance(whole, cst.GeneratorExp):
                return [Replace(whole, (Bare(stream),))]
            if not loop.asynchronous:
                return [Replace(whole, ("list(", Bare(stream), ")"))]
    target = getattr(loop, "target", None)
    readers = paths.readers(context.graph, target) if isinstance(target, cst.Name) else None
    if not isinstance(target, cst.Name) or readers is None:
        return []
    edits: list[Edit] = []
    if alias := next(filter(None, (_alias(context, loop, value) for value in values)), None):
        name, binding = alias.value, tree.parent(alias)
        is_walrus = isinstance(binding, cst.NamedExpr)
        line = nodes.statement_of(tree, alias)
        edits.append(text(binding, name) if binding and is_walrus else remove(line))
    elif target.value in _SUIT_TEXT or len(list(tree.within(loop, cst.For, cst.CompFor))) > 1:
        return []
    else:
        name = aliases.free_name(context, loop, *("text",) * is_text, "piece", "text_piece")
    return [*edits, *(text(node, name) for node in (target, *readers))]


def _with_default(context: Context, read: Node) -> Node:
    parent = context.tree.parent(read)
    is_or = isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or)
    return (
        parent if parent and is_or and nodes.string(getattr(parent, "right", None)) == "" else read
    )


def _alias(context: Context, loop: Node, value: Node) -> cst.Name | None:
    """The name that the value is given, if the loop itself can bind it instead."""
    tree, parent = context.tree, context.tree.parent(value)
    name = parent.target if isinstance(parent, cst.NamedExpr) else nodes.assigned_name(tree, value)
    if not isinstance(name, cst.Name) or not isinstance(loop, cst.For):
        return None
    if not isinstance(parent, cst.NamedExpr):
        line = nodes.statement_of(tree, name)
        if len(getattr(line, "body", ())) > 1 or len(getattr(tree.parent(line), "body", ())) < 2:
            return None
    readers = paths.readers(context.graph, name)
    namesakes = (each for each in tree.within(loop, cst.Name) if each.value == name.value)
    variables = {each for each in namesakes if context.graph.knows(each)}
    return name if readers is not None and variables == {name, *readers} else None
