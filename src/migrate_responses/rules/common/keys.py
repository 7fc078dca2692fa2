"""Rename or remove an option, along with the other code that names it in a dict of options."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, restring
from migrate_responses.engine.steps import Problem, Reshapes, Steps, Then
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Cell, Container
from migrate_responses.flow.queries import paths
from migrate_responses.queries import declared, effects
from migrate_responses.rewrite import comments
from migrate_responses.rewrite.edits import (
    Above,
    CannotRewrite,
    Edit,
    Items,
    Replace,
    Template,
    Unused,
    Wrap,
)
from migrate_responses.rules.common import shapes
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHAT = "a dict of options"
_EVALUATE_AT_ONCE = (
    cst.Arg, cst.Element, cst.DictElement, cst.Attribute, cst.Subscript, cst.Await, cst.Call,
)  # fmt: skip
SYNONYMS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def rename(context: Context, option: Option, name: str, same_value: bool = True) -> Steps:
    yield option.rename(name)
    if option.chosen_key:
        yield from _key_is_fixed(context, option.chosen_key)
    yield from changes(context, option, name if same_value else None)
    for home in _homes(option):
        parameters = context.tree.parent(home.node) if isinstance(home.node, cst.Param) else None
        if parameters and any(
            p.name.value == name for p in context.tree.within(parameters, cst.Param)
        ):
            message = f"`{option.name}` becomes `{name}`, which this function takes for itself"
            yield Problem("shared-shape", parameters, message)


def remove(context: Context, option: Option) -> Steps:
    yield from discard(context, option)
    yield from changes(context, option)
    for name in context.tree.within(option.value, cst.Name):
        yield from _unused(context, name)


def discard(context: Context, option: Option) -> Iterator[Edit]:
    """Take the option out. If computing its value has an effect, that stays as a statement."""
    value = option.value
    if not effects.acts(context, value):
        yield from _explained(context, option, option.remove())
        return
    statement = context.tree.enclosing(option.node, cst.BaseSmallStatement)
    if statement is None or any(context.tree.within(value, cst.NamedExpr)):
        raise CannotRewrite(option.node, f"`{option.name}` must go, but its value has an effect")
    if isinstance(option.node, cst.Subscript):
        yield Replace(statement, (value,))
    elif option.is_item and _can_go_first(context, option, statement):
        yield from (option.remove(), Wrap(statement, (value, "\n"), ()))
    else:
        raise CannotRewrite(option.node, f"`{option.name}` must go, but its value has an effect")


def _explained(context: Context, option: Option, removal: Edit) -> Iterator[Edit]:
    """Comments outlive the code that they are about, so say what stood there."""
    spot = context.tree.spot(removal.node)
    inside = spot.source.comments_in(spot.start, spot.end)
    note = f"# `{option.name}` was set here; Responses does without it."
    if isinstance(removal, Replace) and (inside or comments.around(context.tree, removal.node)):
        yield Above(removal.node, note)
    yield removal


def merge(context: Context, first: Option, second: Option, name: str, value: Template) -> Steps:
    """One item for two of the same call or display, where the order of evaluation allows it."""
    between = items_between(context, first.node, second.node)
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


def items_between(context: Context, one: Node, other: Node) -> list[Node]:
    """What is evaluated between two items of a call or a display."""
    items = _items(context.tree.parent(one))
    low, high = sorted((items.index(one), items.index(other)))
    return [evaluated(item) for item in items[low + 1 : high]]


def _items(holder: Node | None) -> list[Node]:
    return list(getattr(holder, "args", None) or getattr(holder, "elements", ()))


def evaluated(item: Node) -> Node:
    """The item's value; or the item, if it also reads the contents of that."""
    is_spread = isinstance(item, cst.StarredElement | cst.StarredDictElement)
    if is_spread or (isinstance(item, cst.Arg) and item.star):
        return item
    return getattr(item, "value", item)


def ignored_parameter(context: Context, option: Option) -> Steps:
    """A note on the parameter that fed an option which is gone."""
    if parameter := declared.parameter(context, option.cell):
        message = f"{context.code(parameter)} is now ignored: Responses has no `{option.name}`"
        yield Problem("ignored-parameter", parameter, message, severity="note")


def _can_go_first(context: Context, option: Option, statement: Node) -> bool:
    """Whether the value is always computed, and may be so before the rest of its statement."""
    tree, earlier, inner = context.tree, list[Node](), option.node
    line = tree.parent(statement)
    if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
        return False
    for outer in tree.ancestors(option.node):
        if outer is statement:
            break
        if isinstance(outer, cst.Call | cst.Dict | cst.List) and inner is not _callee(outer):
            items = _items(outer)
            earlier += map(evaluated, items[: items.index(inner)])
            if (callee := _callee(outer)) and not nodes.dotted(callee):
                earlier.append(callee)
        elif not isinstance(outer, _EVALUATE_AT_ONCE):
            return False
        inner = outer
    is_simple = isinstance(statement, cst.Assign | cst.AnnAssign | cst.Return | cst.Expr)
    return is_simple and effects.can_pass(context, option.value, earlier)


def _callee(node: Node) -> Node | None:
    return node.func if isinstance(node, cst.Call) else None


def _key_is_fixed(context: Context, key: Node) -> Steps:
    """A literal takes the place of the expression that chose the key."""
    if effects.acts(context, key):
        raise CannotRewrite(key, "the choice of this key has an effect")
    if isinstance(key, cst.Name):
        for binding in paths.bindings(context.graph, key):
            value = nodes.assigned_value(context.tree, binding.node) if binding.node else None
            if binding.node and value and not effects.acts(context, value):
                yield from _if_private(context, binding.node, key)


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
    if not graph.knows(name) or nodes.is_literal(name):
        return
    for value in graph.origins(name):
        target = nodes.assigned_name(tree, value.node) if value.node else None
        if value.node and target and target.value == name.value:
            is_exported = any(use.kind == "exported" for use in graph.uses(value))
            if not is_exported and not any(tree.within(value.node, cst.Call)):
                yield from _if_private(context, target, name)


def _if_private(context: Context, target: Node, read: cst.Name) -> Steps:
    """Offer an assignment for removal, unless another file may use its name."""
    tree = context.tree
    line, path = nodes.statement_of(tree, target), tree.source(read).path
    if tree.source(target).path != path or len(getattr(line, "body", ())) != 1:
        return
    is_local = tree.enclosing(target, cst.FunctionDef, cst.ClassDef) is not None
    if is_local or context.project.containing(read.value.encode()) == [path]:
        yield Unused(target, read.value)
