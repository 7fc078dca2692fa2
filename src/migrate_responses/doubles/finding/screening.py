"""How the graph treats the objects that tests make."""

import re
from functools import partial

import libcst as cst

from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries.mocks import Action
from migrate_responses.flow.lower import containers, methods
from migrate_responses.flow.model import Class, Container, Entry, Outside, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS

# The whole of a class that is a home-made `SimpleNamespace`, with its strings blanked.
_NAMESPACE = re.compile(
    r"""class \w+:[\s"]*def __init__\(self, \*\*(\w+)[^)]*\)[^:]*:\s*"""
    r"(self\.__dict__(\.update\(\1\)| = \1)"
    r"|for (\w+), (\w+) in \1\.items\(\):\s*setattr\(self, \4, \5\))\s*"
)


@remembered
def screen(context: Context) -> None:
    """A double stops at `.chat.completions` and `.choices`: it is mended from its own side."""
    if not testcode.test_files(context):
        return
    flow = context.graph.flow
    actions = dict(flow.semantics.actions)
    actions["attribute"] = partial(_read, context, actions["attribute"])
    actions["call"] = partial(_call, context, actions["call"])
    flow.semantics = flow.semantics._replace(actions=actions)


def _read(context: Context, usual: Action, flow: Flow, use: Use, value: Value) -> None:
    if use.key in ("chat", "choices") and _is_screened(context, use) and is_double(context, value):
        flow.at_last(partial(_if_empty, flow, use, value))
    else:
        usual(flow, use, value)


def _is_screened(context: Context, use: Use) -> bool:
    parent = context.tree.parent(use.node)
    is_resource = isinstance(parent, cst.Attribute) and parent.attr.value == "completions"
    if not testcode.holds(context, use.node):
        return use.key == "choices" or is_resource
    method = context.tree.parent(parent) if parent and is_resource else None
    if not isinstance(method, cst.Attribute) or method.attr.value not in METHODS:
        return False
    return isinstance(context.tree.parent(method), cst.Call)


def _if_empty(flow: Flow, use: Use, value: Value) -> None:
    if use.result and not use.result.values:
        flow.derive(use, value)


def _call(context: Context, usual: Action, flow: Flow, use: Use, value: Value) -> None:
    """`type("Name", (), fields)()`, named tuples and keyword bags are namespaces."""
    call = use.call
    assert call is not None
    is_type = getattr(value, "path", None) == "type" and len(call.arguments) == 3
    if is_type and testcode.holds(context, use.node):
        made = containers.new(flow, call.node, "namespace", call.result)
        containers.copy_into(flow, made, call.arguments[2].cell, call.node)
    elif (names := _tuple_fields(flow, value)) and testcode.holds(context, use.node):
        made = containers.new(flow, call.node, "namespace", call.result)
        for position, argument in enumerate(call.arguments):
            name = None if argument.star else argument.name or names[position % len(names)]
            containers.write(flow, made, Entry(name, argument.cell, argument.node or call.node))
    elif isinstance(value, Container) and value.shape == "namespace" and not call.arguments:
        flow.add(call.result, value)
    elif isinstance(value, Class) and _is_namespace(value) and is_double(context, value):
        methods.fill(flow, call, containers.new(flow, call.node, "namespace", call.result))
    else:
        usual(flow, use, value)


def _tuple_fields(flow: Flow, value: Value) -> list[str]:
    """The fields of a class that `namedtuple` made."""
    is_tuple = isinstance(value, Outside) and value.root == members.NAMED_TUPLE and not value.path
    made = value.node if is_tuple and isinstance(value.node, cst.Call) else None
    strings = flow.tree.within(made.args[1], cst.SimpleString) if made and made.args[1:] else ()
    return [name for string in strings for name in re.findall(r"\w+", string.raw_value)]


def _is_namespace(of: Class) -> bool:
    return bool(_NAMESPACE.fullmatch(of.part.source.blanked, of.part.start, of.part.end))
