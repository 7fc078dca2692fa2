"""Tell when a hand-built turn is a faithful copy of a reply."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option
from migrate_responses.flow.model import Container, Outside
from migrate_responses.queries import kinds
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def is_replaced(context: Context, node: Node) -> bool:
    """Whether the node is within a hand-built turn that the reply's output replaces."""
    return any(whole_reply(context, container) for container in _turns_around(context, node))


def _turns_around(context: Context, node: Node) -> list[Container]:
    displays = (n for n in context.tree.ancestors(node) if isinstance(n, cst.Dict))
    turns = (
        n
        for n in displays
        if any(nodes.string(getattr(e, "key", None)) == "role" for e in n.elements)
    )
    values = (value for display in turns for value in context.graph.origins(display))
    return [value for value in values if isinstance(value, Container)]


@remembered
def whole_reply(context: Context, container: Container) -> Node | None:
    """The message whose text and every call the dict copies, unchanged."""
    fields = options.of_dict(context, container)
    said, calls = fields.only("content"), fields.only("tool_calls") or fields.only("function_call")
    if (
        said is None
        or calls is None
        or not said.is_item
        or not _is_unconditional(context, calls, container)
    ):
        return None
    content = said.value
    if isinstance(content, cst.BooleanOperation) and context.tree.text(content.right) in (
        '""',
        "''",
        "None",
    ):
        content = content.left
    if not isinstance(content, cst.Attribute) or content.attr.value != "content":
        return None
    copied = copied_calls(context, calls.value)
    reads = [v.use if isinstance(v, Outside) else None for v in context.present(copied)]
    message = context.present(content.value)
    is_same = all(r and r.key == calls.name and context.present(r.cell) == message for r in reads)
    is_reply = bool(kinds.sources(context, context.graph.cell(content.value), "message").sites)
    return content.value if reads and is_same and is_reply else None


def _is_unconditional(context: Context, calls: Option, container: Container) -> bool:
    """Whether the calls are in the dict whenever there are any."""
    if calls.is_item or container.node is None:
        return calls.is_item
    tree = context.tree
    line, made = (nodes.statement_of(tree, node) for node in (calls.node, container.node))
    guard = tree.enclosing(line, cst.BaseCompoundStatement)
    if isinstance(guard, cst.If) and not guard.orelse and len(guard.body.body) == 1:
        copied = tree.text(copied_calls(context, calls.value))
        line = guard if tree.text(guard.test).removesuffix(" is not None") == copied else line
    siblings = list(getattr(tree.parent(made), "body", ()))
    return line in siblings and siblings.index(line) == siblings.index(made) + 1


def copied_calls(context: Context, node: Node) -> Node:
    """`calls` in `[copy of c for c in calls]`; else the node itself."""
    if isinstance(node, cst.IfExp) and nodes.is_none(node.orelse):
        node = node.body
    if not isinstance(node, cst.ListComp) or node.for_in.ifs or node.for_in.inner_for_in:
        return node
    call = context.tree.text(node.for_in.target)
    faithful = {
        f"{call}.{path}"
        for path in ("id", "type", "function.name", "function.arguments", "function")
    }

    def is_copy(value: Node) -> bool:
        if isinstance(value, cst.Dict):
            return all(is_copy(element.value) for element in value.elements)
        if dumped := dumped_from(value):
            return nodes.dotted(dumped) in (call, f"{call}.function")
        return nodes.dotted(value) in (call, *faithful) or nodes.string(value) == "function"

    listed = node.for_in.iter
    if isinstance(listed, cst.BooleanOperation) and context.tree.text(listed.right) == "[]":
        listed = listed.left
    return listed if is_copy(node.elt) else node


def dumped_from(node: Node) -> Node | None:
    """`x` in `x.model_dump()`."""
    method = node.func if isinstance(node, cst.Call) else None
    is_dump = isinstance(method, cst.Attribute) and method.attr.value in kinds.DUMPS
    return getattr(method, "value", None) if is_dump else None
