"""Rename or remove an option, along with the other code that names it in a dict of options."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, restring
from migrate_responses.engine.steps import Problem, Reshapes, Steps, Then
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Cell, Container
from migrate_responses.rewrite.edits import Unused
from migrate_responses.rules.common import shapes
from migrate_responses.syntax import nodes

_WHAT = "a dict of options"
SYNONYMS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def rename(context: Context, option: Option, name: str, same_value: bool = True) -> Steps:
    yield option.rename(name)
    yield from changes(context, option, name if same_value else None)
    for home in _homes(option):
        parameters = context.tree.parent(home.node) if isinstance(home.node, cst.Param) else None
        if parameters and any(
            p.name.value == name for p in context.tree.within(parameters, cst.Param)
        ):
            message = f"`{option.name}` becomes `{name}`, which this function takes for itself"
            yield Problem("shared-shape", parameters, message)


def remove(context: Context, option: Option) -> Steps:
    if any(context.tree.within(option.value, cst.NamedExpr)):
        yield Problem("cannot-rewrite", option.node, f"`{option.name}` also assigns a name")
    yield option.remove()
    yield from changes(context, option)
    for name in context.tree.within(option.value, cst.Name):
        yield from _unused(context, name)


def changes(context: Context, option: Option, name: str | None = None) -> Steps:
    """The option goes or gets another value; or, given a name, keeps its value under that."""
    if option.home is None:
        return
    for home in _homes(option):
        yield Then(_key_changes, home, option.name, name)
    if isinstance(option.node, cst.Arg):  # the call may have more than one callee
        if any(target.role == "bind" for target in option.cell.targets):
            message = f"another function that this may call takes `{option.name}` by name"
            yield Problem("shared-shape", option.node, message)
        for use in option.cell.uses:
            yield from shapes.handed_on(context, use, f"`{option.name}`")


def _homes(option: Option) -> list[Container]:
    owners = (target.owner for target in option.cell.targets) if option.home else ()
    return list(dict.fromkeys(owner for owner in owners if isinstance(owner, Container)))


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
    """Whether a read of the key sees this dict alone, and no key that gets the same name."""
    entries = context.graph.entries(container)
    merges = key in SYNONYMS and any(entry.key == SYNONYMS[key] for entry in entries)
    return context.present(read) == [container] and not merges


def _unused(context: Context, name: cst.Name) -> Steps:
    """A plain constant that only this file knows may go with its last use."""
    tree, graph = context.tree, context.graph
    is_read = graph.knows(name) and not nodes.is_literal(name)
    for value in graph.origins(name) if is_read else ():
        target = nodes.assigned_name(tree, value.node) if value.node else None
        if not value.node or not target or target.value != name.value:
            continue
        line, path = nodes.statement_of(tree, target), tree.source(name).path
        is_local = tree.enclosing(target, cst.FunctionDef, cst.ClassDef) is not None
        if tree.source(target).path == path and len(getattr(line, "body", ())) == 1:
            if is_local or context.project.containing(name.value.encode()) == [path]:
                if not any(tree.within(value.node, cst.Call)):
                    yield Unused(target, name.value)
