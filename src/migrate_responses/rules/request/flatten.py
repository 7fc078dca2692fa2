"""Lift a nested dict's items into the dict around it, as tools, formats and parts need."""

from collections.abc import Iterable

import libcst as cst

from migrate_responses.flow.model import Container
from migrate_responses.rewrite.edits import Append, CannotRewrite, Inline, Items, Operand, Template
from migrate_responses.rules import options, shapes, unseen
from migrate_responses.rules.context import Context
from migrate_responses.rules.options import Option, Options
from migrate_responses.rules.steps import Steps, Then

Defaults = dict[str, str]


def changes(container: Container, keys: Iterable[str], what: str) -> Then:
    return Then(shapes.rekeyed, container, frozenset(keys), what)


def kind_of(context: Context, fields: Options) -> str | None:
    """The dict's one `type`."""
    kinds = {kind for option in fields["type"] for kind in context.graph.strings(option.cell)}
    return kinds.pop() if len(kinds) == 1 else None


def flatten(context: Context, nested: Option, defaults: Defaults, what: str) -> Steps:
    """Replace the item by its value's items, and add the defaults that are missing."""
    assert nested.home is not None
    if not nested.is_item:
        raise CannotRewrite(nested.node, f"`{nested.name}` is set after {what} is made")
    values = context.present(nested.cell)
    inner = [options.of_dict(context, v) for v in values if isinstance(v, Container)]
    keys = {nested.name, *defaults, *(option.name for fields in inner for option in fields)}
    yield changes(nested.home, keys, what)
    if is_inline(context, nested) and not inner[0].unseen:
        yield Inline(nested.node, nested.value)
        yield from add_defaults(context, inner[0], defaults)
        return
    # The dict is made elsewhere and keeps its shape; a copy of its items is spread here.
    for value in values:
        if isinstance(value, Container) and not _is_complete(context, value, nested):
            raise CannotRewrite(nested.node, f"`{nested.name}` is filled in after {what} is made")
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


def add_defaults(context: Context, fields: Options, defaults: Defaults) -> Steps:
    """Complete a dict where it is made. A key that is only set later still gets its default."""
    made = fields.dicts[0].node
    written = [option for option in fields if option.holder is made]
    if not written:
        raise CannotRewrite(made or fields.dicts[0].entries[0].node, "this is not a plain dict")
    for key, value in defaults.items():
        present = [option for option in written if option.name == key]
        if not present:
            spread = next(context.tree.within(written[0].holder, cst.StarredDictElement), None)
            is_own = spread is not None and context.tree.parent(spread) is made
            yield Append(written[0].holder, written[0].like(key, value), spread if is_own else None)
        for option in present:
            if value != "None" and context.may_be_absent(option.cell):
                yield from options.or_else(context, option, value)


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


def _is_complete(context: Context, inner: Container, nested: Option) -> bool:
    """Whether nothing is put into the inner dict after the copy would be taken."""
    tree, here = context.tree, context.tree.spot(nested.node)
    for entry in context.graph.own_entries(inner):
        spot = tree.spot(entry.node)
        if (
            inner.node
            and not tree.holds(inner.node, entry.node)
            and not isinstance(entry.node, cst.Arg)
        ):
            scopes = [
                tree.enclosing(node, cst.FunctionDef)
                for node in (entry.node, nested.node, inner.node)
            ]
            in_maker = scopes[0] is scopes[2] and scopes[0] is not scopes[1]
            if not in_maker and (spot.source is not here.source or spot.start > here.start):
                return False
    return True


def _has(fields: Options, key: str) -> bool:
    return any(option.holder is fields.dicts[0].node for option in fields[key])
