"""Assignments that may be left without a use when an option goes."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.queries import paths
from migrate_responses.queries import effects
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Unused,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def constant(context: Context, name: cst.Name) -> Steps:
    """A plain constant that only this file knows may go with its last use."""
    tree, graph = context.tree, context.graph
    if not graph.knows(name) or nodes.is_literal(name):
        return
    for value in graph.origins(name):
        target = nodes.assigned_name(tree, value.node) if value.node else None
        if value.node and target and target.value == name.value:
            is_exported = any(use.kind == "exported" for use in graph.uses(value))
            if not is_exported and not any(tree.within(value.node, cst.Call)):
                yield from _if_private(context, target, name)


def local(context: Context, read: Node) -> Steps:
    """A function's variable that is assigned once, by code that cannot fail, goes with its use."""
    tree, graph = context.tree, context.graph
    if not isinstance(read, cst.Name) or nodes.is_literal(read) or not graph.knows(read):
        return
    bindings = paths.bindings(graph, read)
    target = bindings[0].node if len(bindings) == 1 else None
    value = nodes.assigned_value(tree, target) if target else None
    if target is None or value is None or tree.enclosing(target, cst.FunctionDef) is None:
        return
    if not any(tree.within(value, cst.Call, cst.Subscript)) and not effects.acts(context, value):
        yield from _if_private(context, target, read)


def chosen_key(context: Context, key: Node) -> Steps:
    """A literal takes the place of the expression that chose the key."""
    if effects.acts(context, key):
        raise CannotRewrite(key, "the choice of this key has an effect")
    if isinstance(key, cst.Name):
        for binding in paths.bindings(context.graph, key):
            value = nodes.assigned_value(context.tree, binding.node) if binding.node else None
            if binding.node and value and not effects.acts(context, value):
                yield from _if_private(context, binding.node, key)


def _if_private(context: Context, target: Node, read: cst.Name) -> Steps:
    """Offer an assignment for removal, unless another file may use its name."""
    tree = context.tree
    line, path = nodes.statement_of(tree, target), tree.source(read).path
    if tree.source(target).path != path or len(getattr(line, "body", ())) != 1:
        return
    is_local = tree.enclosing(target, cst.FunctionDef, cst.ClassDef) is not None
    if is_local or not context.graph.imports.is_taken_from(path, read.value):
        yield Unused(target, read.value)
