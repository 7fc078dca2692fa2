"""A read of a field is one thing, be it written `x.name`, `x["name"]` or `x.get("name")`."""

from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Outside, Use, Value, call_of
from migrate_responses.sdk import result_shape
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DUMPS_AS_TEXT = ("model_dump_json", "to_json", "json")


@remembered
def by_key(context: Context, use: Use) -> Use | None:
    """`x["k"]` and `x.get("k")` as a use of the kind `attribute`, and `"k" in x` as one of `has`.

    Its node is the whole read, and it alone among such uses has a `key_node`.
    """
    if use.kind == "item" and isinstance(use.key, str):
        return replace(use, kind="attribute")
    if use.kind == "contains" and isinstance(use.key, str):
        compared = nodes.comparison(context.tree, use.node)
        return replace(use, kind="has", node=compared[0]) if compared else None
    if use.kind != "attribute" or use.key != "get" or use.result is None:
        return None
    call = next((each for each in use.result.uses if each.call), None)
    given = call.call.positional if call and call.call else []
    name = nodes.string(given[0].cell.node) if given else None
    if call is None or name is None:
        return None
    return replace(call, kind="attribute", cell=use.cell, key=name, key_cell=given[0].cell)


def default_of(read: Use) -> Node | None:
    """The last argument of `x.get("k", default)` or `getattr(x, "k", default)`."""
    given = read.node.args if isinstance(read.node, cst.Call) else ()
    return given[-1].value if len(given) == (2 if read.key_node else 3) else None


def step(context: Context, use: Use) -> tuple[Use, str]:
    """The use that takes a value from its holder, and that read's name in `sdk.result_shape`."""
    if use.kind == "call" and use.cell.maker:
        keyed = by_key(context, use.cell.maker)
        return (keyed, str(keyed.key)) if keyed else (use.cell.maker, f"{use.cell.maker.key}()")
    if use.kind == "slice":
        return use, result_shape.SLICE
    if use.kind == "iterate" or (use.kind == "item" and not isinstance(use.key, str)):
        return use, result_shape.ELEMENT
    return use, str(use.key)


def written(node: Node) -> tuple[Node, str] | None:
    """The object and the field's name, if the expression has the form of a read."""
    if isinstance(node, cst.Attribute):
        return node.value, node.attr.value
    if isinstance(node, cst.Subscript) and (key := nodes.string(nodes.index_of(node))):
        return node.value, key
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) and node.args:
        key = nodes.string(node.args[0].value) if node.func.attr.value == "get" else None
        return (node.func.value, key) if key else None
    return None


@remembered
def indexed_dump(context: Context, value: Value) -> Use | None:
    """The method that made this dict of an object, if it is complete and only read by key."""
    graph = context.graph
    loads = call_of(value, "json.loads")
    call = loads.positional[0].cell.node if loads else value.node
    if not isinstance(value, Outside) or not isinstance(call, cst.Call):
        return None
    names = _DUMPS_AS_TEXT if loads else result_shape.DUMPS
    if not isinstance(call.func, cst.Attribute) or call.func.attr.value not in names:
        return None
    if any(nodes.dotted(argument.keyword) not in ("mode", "indent") for argument in call.args):
        return None
    uses = graph.uses(value)
    is_declared = any(cell.annotation for cell in graph.cells(value))
    if is_declared or not uses or not all(by_key(context, use) for use in uses):
        return None
    return graph.cell(call.func).maker


def dumps_of(context: Context, method: Use) -> list[Outside]:
    """The dicts that a dump's method makes, also by way of `json.loads`."""
    graph, tree = context.graph, context.tree
    calls: list[Node | None] = [call.node for call in method.calls]
    if method.key in _DUMPS_AS_TEXT:
        calls = [tree.enclosing(call, cst.Call) for call in calls if call]
    made = ((call, value) for call in calls if call for value in graph.origins(call))
    return [value for call, value in made if isinstance(value, Outside) and value.node is call]
