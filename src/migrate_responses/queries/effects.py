"""Whether an expression may be left out, repeated or moved without the program noticing."""

from collections.abc import Iterable

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import (
    Bound,
    Computed,
    Constant,
    Container,
    Function,
    Outside,
    Value,
)
from migrate_responses.flow.queries import paths
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEEPEST = 3  # functions that call functions
_PURE_FUNCTIONS = frozenset(
    {
        "abs", "bool", "dict", "float", "getattr", "hasattr", "int", "isinstance", "len", "list",
        "max", "min", "round", "sorted", "str", "sum", "tuple", "json.dumps", "json.loads",
        "os.getenv", "os.environ.get", "textwrap.dedent", "typing.cast", "dataclasses.asdict",
    }
)  # fmt: skip
_PURE_METHODS = frozenset(
    {
        "copy", "endswith", "format", "get", "getboolean", "getfloat", "getint", "items", "join",
        "keys", "lower", "lstrip", "model_dump", "model_json_schema", "replace", "rstrip", "split",
        "startswith", "strip", "upper", "values",
    }
)  # fmt: skip
_ALWAYS_ACT = (
    cst.Await, cst.Yield, cst.NamedExpr, cst.AugAssign, cst.Del, cst.Raise, cst.Global,
    cst.Nonlocal,
)  # fmt: skip


def acts(context: Context, node: Node) -> bool:
    """Whether running this code may change anything."""
    return bool(_actions(context, context.tree.within(node, cst.CSTNode)))


def any_acts(context: Context, parts: Iterable[Node]) -> bool:
    """Whether one of these nodes, apart from what it contains, may change anything."""
    return bool(_actions(context, parts))


def can_pass(context: Context, moved: Node, others: Iterable[Node]) -> bool:
    """Whether an expression may be evaluated on the other side of these."""
    return not any(
        _disturbs(context, moved, other) or _disturbs(context, other, moved) for other in others
    )


def is_steady(context: Context, node: Node) -> bool:
    """Whether the expression gives the same value, whatever other functions do meanwhile."""
    if nodes.is_literal(node):
        return True
    if isinstance(node, cst.Name):
        return not _may_be_rebound(context, node)
    if isinstance(node, cst.Attribute):
        values = context.graph.origins(node)
        return len(values) == 1 and isinstance(values[0], Constant)
    if isinstance(node, cst.Dict | cst.List | cst.Tuple):
        are_plain = all(isinstance(each, cst.Element | cst.DictElement) for each in node.elements)
        return are_plain and all(is_steady(context, each.value) for each in node.elements)
    if isinstance(node, cst.BaseString):
        shown = [f.expression for f in context.tree.within(node, cst.FormattedStringExpression)]
    elif isinstance(node, cst.BinaryOperation):
        shown = [node.left, node.right]
    else:
        return False
    return all(is_steady(context, each) and _is_immutable(context, each) for each in shown)


def _is_immutable(context: Context, node: Node) -> bool:
    return all(isinstance(value, Constant | Computed) for value in context.graph.origins(node))


def _may_be_rebound(context: Context, read: cst.Name) -> bool:
    """Whether the name belongs to a scope in which several functions assign it."""
    if not context.graph.knows(read):
        return True
    context.graph.origins(read)
    shared = (cell for cell in paths.bindings(context.graph, read) if cell.role == "heap")
    return any(len(cell.sources) > 1 for cell in shared)


def _disturbs(context: Context, actor: Node, observer: Node) -> bool:
    actions = _actions(context, context.tree.within(actor, cst.CSTNode))
    if any(isinstance(action, cst.NamedExpr) for action in actions):
        return True
    if not actions or is_steady(context, observer):
        return False
    return any(_is_noticed(context, action, observer) for action in actions)


def _is_noticed(context: Context, action: Node, observer: Node) -> bool:
    """Taking a key out of `**kwargs` and drawing a random number concern only their like."""
    if not isinstance(action, cst.Call) or not context.graph.knows(action.func):
        return True
    callees = context.graph.origins(action.func)
    if callees and all((getattr(each, "path", "") or "").startswith("random.") for each in callees):
        return acts(context, observer)
    method, key = action.func, _key_given(action)
    if not isinstance(method, cst.Attribute) or method.attr.value != "pop" or key is None:
        return True
    owners = context.graph.origins(method.value)
    if not all(isinstance(v, Container) and isinstance(v.node, cst.Param) for v in owners):
        return True
    uses = (use for owner in owners for use in context.graph.uses(owner))
    seen = (use for use in uses if context.tree.holds(observer, use.node))
    return any(use.key == key or (use.kind != "attribute" and use.key is None) for use in seen)


def _key_given(call: cst.Call) -> str | None:
    return nodes.string(call.args[0].value) if call.args else None


def _actions(context: Context, parts: Iterable[Node], depth: int = 0) -> list[Node]:
    return [part for part in parts if _is_action(context, part, depth)]


def _is_action(context: Context, node: Node, depth: int) -> bool:
    if isinstance(node, cst.Call):
        return not _is_pure_call(context, node, depth)
    if isinstance(node, cst.AssignTarget | cst.AnnAssign):
        return not isinstance(node.target, cst.Name)
    if isinstance(node, cst.Attribute) and context.graph.knows(node):
        context.graph.origins(node)
        sources = context.graph.cell(node).sources
        getters = (cell.node for cell in sources if isinstance(cell.node, cst.FunctionDef))
        return not all(_is_pure_function(context, getter, depth) for getter in getters)
    return isinstance(node, _ALWAYS_ACT)


def _is_pure_call(context: Context, call: cst.Call, depth: int) -> bool:
    if not context.graph.knows(call.func):
        return False
    callees = context.graph.origins(call.func)
    context.graph.origins(call)
    method = call.func.attr.value if isinstance(call.func, cst.Attribute) else None
    only_reads = method in _PURE_METHODS and (method != "get" or bool(call.args))  # not a queue's

    def is_pure(callee: Value) -> bool:
        if isinstance(callee, Bound):
            return all(map(is_pure, context.graph.origins(callee.callee)))
        if isinstance(callee, Function):
            return _is_pure_function(context, callee.node, depth)
        if isinstance(callee, Outside) and callee.path in _PURE_FUNCTIONS:
            return True
        root = getattr(callee, "root", None) or ""
        return only_reads and not root.startswith(("requests.", "httpx.", "os.replace"))

    return all(map(is_pure, callees)) if callees else only_reads


@remembered
def _is_pure_function(context: Context, function: Node, depth: int) -> bool:
    body = context.tree.within(getattr(function, "body", function), cst.CSTNode)
    return depth < _DEEPEST and not _actions(context, body, depth + 1)
