"""The strings that the source spells out for a value which the graph cannot work out."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Class, Constant, Instance, Outside, Value
from migrate_responses.queries import declared, testcode
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WORD = re.compile(r"[^\s,;|]+")
_SPLITTING = ("split", "splitlines")


def words(context: Context, cell: Cell) -> Iterator[tuple[str, Node]]:
    """Each choice of a `Literal` or an enum, part of a string that is split, and added suffix."""
    values = [v for v in context.present(cell) if not isinstance(v, Constant)]
    if not values:
        return
    code = [written for value in values for written in _made_from(context, value)]
    for annotation in declared.annotations(context, declared.upstream(context, cell)):
        code += _choices(context, annotation)
    for node in (each for outer in code for each in context.tree.within(outer, cst.SimpleString)):
        if not testcode.holds(context, node):
            yield from ((word, node) for word in _WORD.findall(nodes.string(node) or ""))


def _made_from(context: Context, value: Value) -> Iterator[Node]:
    def before(made: Value) -> list[Value]:
        use = made.use if isinstance(made, Outside) and not made.root else None
        return context.graph.origins(use.cell) if use else []

    for each in reach([value], before):
        node = each.node
        if isinstance(each, Instance):
            yield from _members(context, each.of)
        elif isinstance(node, cst.AugAssign):
            yield node.value
        elif isinstance(node, cst.Attribute) and node.attr.value in _SPLITTING:
            yield from (c.node for c in context.constants(node.value) if c.node)


def _choices(context: Context, annotation: Node) -> Iterator[Node]:
    yield annotation
    for name in context.tree.within(annotation, cst.Name):
        for meaning in declared.meanings(context, name):
            if isinstance(meaning, Class):
                yield from _members(context, meaning)
            elif isinstance(meaning.node, cst.Subscript):
                yield meaning.node


def _members(context: Context, of: Class) -> list[Node]:
    is_enum = any(base.startswith("enum.") for base in context.graph.lineage(of).outside)
    return [of.node] if is_enum else []
