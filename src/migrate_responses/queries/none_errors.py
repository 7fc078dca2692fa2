"""The errors that None raises where a program uses a field that chat may leave empty."""

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Class, Container, Use, Value
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.queries import doubles, unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.sdk import errors
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_NEED_A_SEQUENCE = ("item", "slice", "iterate", "length", "contains", "copy")
# Outside code that takes None as it takes any text.
_TAKE_NONE = (
    "print", "str", "repr", "format", "json.dump", "json.dumps", "yaml.dump", "pandas.", "csv.",
    "logging.", "loguru.", "structlog.", "pprint.", "rich.", "click.", "typer.", "termcolor.",
    "streamlit.", "flask.jsonify", "fastapi.responses.JSONResponse", "django.http.JsonResponse",
)  # fmt: skip
_METHODS_THAT_TAKE_NONE = ("append", "format", "debug", "info", "warning", "error", "put")
_RAISE_TYPE_ERROR = ("re.", "str.", "pathlib.", "open")
_NULLABLE = ("None", "Optional", "Any", "object")
_JOINING = ("join", "writelines")
# What a parser raises for an empty text.
_PARSERS = {
    "json.loads": errors.JSON,
    "int": "ValueError",
    "float": "ValueError",
    "eval": "SyntaxError",
    "ast.literal_eval": "SyntaxError",
}


class Failure(NamedTuple):
    node: Node
    error: str  # what None raises there
    if_empty: str | None = None  # what an empty text or list raises there


def of(context: Context, value: Value) -> Iterator[Failure]:
    """Each place that would raise if the value were None, and that no test shields from it."""
    graph = context.graph
    for use in graph.direct_uses(value):
        failure = _of_use(context, use)
        if failure and (use.nested or not is_shielded(context, value, use.cell)):
            yield failure
    for cell in graph.cells(value):
        if (call := _validation(context, cell)) and not is_shielded(context, value, cell):
            yield Failure(call, errors.VALIDATION)
    for holder in with_holders(context, value)[1:]:
        yield from _of_holder(context, holder)


@remembered
def _of_holder(context: Context, holder: Value) -> list[Failure]:
    """Each place that would raise if this list or dict held None."""
    graph = context.graph
    joins = (use for use in graph.direct_uses(holder) if method_of(use) in _JOINING)
    checks = (_validation(context, cell, ("Any", "object")) for cell in graph.cells(holder))
    return [
        *(Failure(use.node, "TypeError") for use in joins),
        *(Failure(call, errors.VALIDATION) for call in filter(None, checks)),
    ]


def with_holders(context: Context, value: Value) -> list[Value]:
    """The value, and the lists and dicts that hold it at any depth."""

    def holders(held: Value) -> Iterator[Value]:
        return (owner for owner in context.graph.owners(held) if isinstance(owner, Container))

    return reach([value], holders)


def parser_error(context: Context, use: Use) -> str | None:
    """What this use raises for an empty text, if it parses one."""
    if use.kind != "argument" or use.nested:
        return None
    if method_of(use) in ("model_validate_json", "parse_raw"):
        return errors.VALIDATION
    return _PARSERS.get(min(unseen.callee_roots(context, use)))


def method_of(use: Use) -> str | None:
    """The name of the method that an argument is given to."""
    maker = use.given.maker if use.kind == "argument" and use.given else None
    return str(maker.key) if maker and maker.kind == "attribute" else None


def is_shielded(context: Context, value: Value, at: Cell) -> bool:
    """Whether a test or a default on the value's way to this cell keeps None from it."""
    way = (cell.node for cell in paths.route(value, at) if cell.role in ("read", "value"))
    return any(node and is_known_present(context, node) for node in way)


def is_known_present(context: Context, node: Node) -> bool:
    """Whether the expression goes on only if it is not None."""
    tree = context.tree
    parent = tree.parent(node)
    if isinstance(parent, cst.BooleanOperation) and parent.left is node:
        if isinstance(parent.operator, cst.Or):
            return True
    written = tree.text(node)
    found = (each for test, holds in tests_before(context, node) for each in _present(test, holds))
    return any(tree.text(each) == written for each in found)


def tests_before(context: Context, node: Node) -> Iterator[tuple[Node, bool]]:
    """The tests that lead to the node, those within its own expression included."""
    tree = context.tree
    yield from conditions.on_the_way(context.graph, node)
    for outer in tree.ancestors(node):
        if isinstance(outer, cst.BooleanOperation) and node is outer.right:
            yield outer.left, isinstance(outer.operator, cst.And)
        elif isinstance(outer, cst.While) and node is outer.body:
            yield outer.test, True
        elif isinstance(outer, cst.BaseComp) and node is not outer.for_in:
            yield from ((each.test, True) for each in tree.within(outer.for_in, cst.CompIf))
        elif isinstance(outer, cst.IndentedBlock | cst.Module):
            for line in outer.body[: _index(outer, node)]:
                first = line.body[0] if isinstance(line, cst.SimpleStatementLine) else None
                if isinstance(first, cst.Assert):
                    yield first.test, True
        node = outer


def _index(block: cst.IndentedBlock | cst.Module, statement: Node) -> int:
    return next((number for number, each in enumerate(block.body) if each is statement), 0)


def _present(test: Node, holds: bool) -> Iterator[Node]:
    """The expressions that are not None if the test has this result."""
    if isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
        yield from _present(test.expression, not holds)
    elif isinstance(test, cst.BooleanOperation):
        if isinstance(test.operator, cst.And) == holds:
            yield from (*_present(test.left, holds), *_present(test.right, holds))
    elif isinstance(test, cst.Comparison):
        right = test.comparisons[0]
        is_negative = isinstance(right.operator, cst.IsNot | cst.NotEqual)
        if nodes.is_none(right.comparator) and is_negative == holds:
            yield from _present(test.left, True)
    elif holds and isinstance(test, cst.NamedExpr):
        yield from (test.target, test.value)
    elif holds and isinstance(test, cst.Call) and nodes.dotted(test.func) == "isinstance":
        yield from (each.value for each in test.args[:1])
    elif holds:
        yield test


def _of_use(context: Context, use: Use) -> Failure | None:
    if use.nested:
        return Failure(use.node, "TypeError") if method_of(use) in _JOINING else None
    if use.kind == "attribute":
        has_default = use.call and len(use.call.arguments) == 3
        return None if has_default else Failure(use.node, "AttributeError")
    if use.kind in _NEED_A_SEQUENCE:
        return Failure(use.node, "TypeError", "IndexError" if use.kind == "item" else None)
    if use.kind != "argument" or _takes_none(context, use):
        return None
    if if_empty := parser_error(context, use):
        error = if_empty if if_empty == errors.VALIDATION else "TypeError"
        return Failure(use.node, error, if_empty)
    is_plain = all(root.startswith(_RAISE_TYPE_ERROR) for root in unseen.callee_roots(context, use))
    return Failure(use.node, "TypeError" if is_plain else errors.OF_A_LIBRARY)


def _takes_none(context: Context, use: Use) -> bool:
    roots = unseen.callee_roots(context, use)
    return (
        all(root in _TAKE_NONE or f"{root.partition('.')[0]}." in _TAKE_NONE for root in roots)
        or method_of(use) in _METHODS_THAT_TAKE_NONE
        or bool(sites_given(context, use))
        or doubles.receives(context, use)
    )


def _validation(context: Context, cell: Cell, lenient: tuple[str, ...] = _NULLABLE) -> Node | None:
    """The call that has a pydantic model check this expression, unless its type is lenient."""
    tree, graph = context.tree, context.graph
    argument = tree.parent(cell.node) if cell.node and cell.role in ("read", "value") else None
    call = tree.parent(argument) if isinstance(argument, cst.Arg) else None
    if not isinstance(argument, cst.Arg) or not isinstance(call, cst.Call):
        return None
    named = call.func
    if isinstance(named, cst.Attribute) and named.attr.value in ("model_validate", "parse_obj"):
        named = named.value
    called = graph.origins(named) if graph.knows(named) else []
    models = (value for value in called if isinstance(value, Class))
    refusals = (_refuses_none(context, each, argument.keyword, lenient) for each in models)
    return call if any(refusals) else None


def _refuses_none(
    context: Context, model: Class, keyword: cst.Name | None, lenient: tuple[str, ...]
) -> bool:
    order, outside = context.graph.lineage(model)
    if not any(base.startswith(("pydantic.", "sqlmodel.")) for base in outside):
        return False
    declared = (each.fields.get(keyword.value) for each in order) if keyword else ()
    field = next(filter(None, declared), None)
    names = context.tree.within(field.annotation, cst.Name) if field else ()
    return not any(name.value in lenient for name in names)
