"""Lift a nested dict's items into the dict around it, as tools, formats and parts need."""

from collections.abc import Iterable
from itertools import chain

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Steps, Then
from migrate_responses.flow.model import Container, Use, Value
from migrate_responses.flow.queries import paths
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import (
    Append,
    CannotRewrite,
    Inline,
    Items,
    Operand,
    Replace,
    Template,
)
from migrate_responses.rules.common import shapes
from migrate_responses.syntax.tree import Node

Defaults = dict[str, str]


def changes(
    container: Container, keys: Iterable[str], what: str, followed: frozenset[Use] = frozenset()
) -> Then:
    return Then(shapes.rekeyed, container, frozenset(keys), what, followed)


def kind_of(context: Context, fields: Options) -> str | None:
    """The dict's one `type`."""
    kinds = {kind for option in fields["type"] for kind in context.graph.strings(option.cell)}
    return kinds.pop() if len(kinds) == 1 else None


def flatten(
    context: Context,
    nested: Option,
    defaults: Defaults,
    what: str,
    followed: frozenset[Use] = frozenset(),
) -> Steps:
    """Replace the item by its value's items, and add the defaults that are missing."""
    assert nested.home is not None
    values = context.present(nested.cell)
    inner = [options.of_dict(context, v) for v in values if isinstance(v, Container)]
    keys = {nested.name, *defaults, *(option.name for fields in inner for option in fields)}
    yield changes(nested.home, keys, what, followed)
    if not nested.is_item:
        yield from _merged_later(context, nested, defaults, what)
        return
    if is_inline(context, nested) and not inner[0].unseen:
        yield Inline(nested.node, nested.value)
        yield from add_defaults(context, inner[0], defaults)
        return
    # The dict is made elsewhere and keeps its shape; a copy of its items is spread here.
    for value in values:
        if not is_complete(context, value, nested.value):
            raise CannotRewrite(nested.node, f"`{nested.name}` is filled in after {what} is made")
    yield from _unset_to_default(context, chain(*inner), defaults)
    certain = len(inner) == len(values)
    missing = {
        k: v for k, v in defaults.items() if not (certain and all(_has(f, k) for f in inner))
    }
    spread: Template = ("**", Operand(nested.value))
    if isinstance(nested.node, cst.Arg) and missing:
        spread = (
            "**{" + "".join(f'"{k}": {v}, ' for k, v in missing.items()) + "**",
            *spread[1:],
            "}",
        )
        missing = {}
    yield Items(nested.node, (*(nested.like(key, value) for key, value in missing.items()), spread))


def _merged_later(context: Context, nested: Option, defaults: Defaults, what: str) -> Steps:
    """`outer["key"] = {...}` becomes `outer.update({...})`."""
    statement = context.tree.enclosing(nested.node, cst.Assign)
    inner = context.graph.origins(nested.value)
    if (
        statement is None
        or not isinstance(nested.node, cst.Subscript)
        or not isinstance(nested.value, cst.Dict)
    ):
        raise CannotRewrite(nested.node, f"`{nested.name}` is set after {what} is made")
    assert isinstance(inner[0], Container)
    yield Replace(statement, (nested.node.value, ".update(", nested.value, ")"))
    yield from add_defaults(context, options.of_dict(context, inner[0]), defaults)


def add_defaults(context: Context, fields: Options, defaults: Defaults) -> Steps:
    """Complete a dict where it is made. A key that is only set later still gets its default."""
    made = fields.dicts[0].node
    written = [option for option in fields if option.holder is made]
    if not written:
        raise CannotRewrite(made or fields.dicts[0].entries[0].node, "this is not a plain dict")
    for key, value in defaults.items():
        if not any(option.name == key for option in written):
            spread = next(context.tree.within(written[0].holder, cst.StarredDictElement), None)
            is_own = spread is not None and context.tree.parent(spread) is made
            yield Append(written[0].holder, written[0].like(key, value), spread if is_own else None)
    yield from _unset_to_default(context, written, defaults)


def _unset_to_default(context: Context, given: Iterable[Option], defaults: Defaults) -> Steps:
    for option in given:
        if defaults.get(option.name, "None") != "None" and options.may_be_absent(context, option):
            yield from options.or_else(context, option, defaults[option.name])


def unseen_keys(
    context: Context, fields: Options, code: str, what: str, flag: str | None = None
) -> Steps:
    for value, cell in fields.unseen:
        yield from unseen.source(context, value, cell, code, what, flag)


def is_inline(context: Context, nested: Option) -> bool:
    """Whether the value is written in place, in the same style as the dict around it."""
    values = context.present(nested.cell)
    if (
        len(values) != 1
        or not isinstance(values[0], Container)
        or values[0].node is not nested.value
    ):
        return False
    same_style = cst.Call if isinstance(nested.node, cst.Arg) else cst.Dict
    is_set_later = any(context.tree.parent(e.node) is not nested.value for e in values[0].entries)
    return isinstance(nested.value, same_style) and not is_set_later


def is_complete(context: Context, value: Value, copied: Node) -> bool:
    """Whether every change to the dict is made before the expression `copied` reads it."""
    tree, graph = context.tree, context.graph
    if isinstance(value, Container) and isinstance(value.node, cst.Param):
        return True
    if isinstance(value, Container):
        changed = [entry.node for entry in graph.own_entries(value)]
    else:
        changed = [option.node for option in options.written_into(context, value)]
    changed = [node for node in changed if not (value.node and tree.holds(value.node, node))]
    changed += [use.node for use in graph.uses(value) if use.kind == "delete" or _takes_out(use)]
    way = paths.route(value, graph.cell(copied)) if changed else []
    reads = [copied, *(cell.node for cell in way if cell.role == "read" and cell.node)]
    return all(_precedes(context, node, reads, value.node) for node in changed)


def _takes_out(use: Use) -> bool:
    return use.kind == "attribute" and use.key in ("pop", "popitem", "clear")


def _precedes(context: Context, change: Node, reads: list[Node], made: Node | None) -> bool:
    tree = context.tree
    scope = tree.enclosing(change, cst.FunctionDef, cst.Module)
    beside = [n for n in reads if tree.enclosing(n, cst.FunctionDef, cst.Module) is scope]
    if not beside:  # it is filled in where it is made, and a function reads it later
        return made is not None and tree.enclosing(made, cst.FunctionDef, cst.Module) is scope
    return tree.spot(change).start < max(tree.spot(read).start for read in beside)


def _has(fields: Options, key: str) -> bool:
    return any(option.holder is fields.dicts[0].node for option in fields[key])
