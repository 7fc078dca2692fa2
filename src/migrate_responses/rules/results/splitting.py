"""An `if` chooses the provider, and the lines below it read whichever result there is.

Under `--allow split-readers` those lines move into each branch, so that each reads one shape.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import libcst as cst

from migrate_responses.documents import CELL_END
from migrate_responses.flow import paths
from migrate_responses.flow.model import Cell
from migrate_responses.rewrite.edits import Below
from migrate_responses.rules import annotations, clients, doubles, keeping
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.results import kinds
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Problem, Skip, Steps
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

FLAG = "--allow split-readers"
# The fields that hold no further part of a result.
_LEAVES = (
    "content", "refusal", "parsed", "finish_reason", "id", "model",
    "prompt_tokens", "completion_tokens", "total_tokens",
)  # fmt: skip


@dataclass(frozen=True)
class Split:
    name: str
    readers: tuple[Node, ...]
    branches: tuple[tuple[Node, bool], ...]  # the last statement of each, and whether it migrates
    bindings: tuple[Cell, ...]  # of the name, in the branches that migrate


def around(context: Context, part: Node) -> Split | None:
    """The split that takes this read of a result, or of a part of one, into the branches."""
    tree, read = context.tree, _root(part)
    if not isinstance(read, cst.Name) or len(paths.bindings(context.graph, read)) < 2:
        return None
    statement = nodes.statement_of(tree, read)
    above = takewhile(lambda each: each is not statement, _statements(tree.parent(statement)))
    compound = [each for each in above if not isinstance(each, cst.SimpleStatementLine)]
    if not compound or not isinstance(compound[-1], cst.If):
        return None
    split = _below(context, compound[-1], read.value)
    return split if split and statement in split.readers else None


def apply(context: Context, split: Split) -> Steps:
    message = f"`{split.name}` may also be the result of another branch, which keeps its shape"
    yield Problem("mixed-reader", split.readers[0], message, FLAG)
    yield from (Below(last, split.readers, migrates) for last, migrates in split.branches)


@remembered
@remembered
def _below(context: Context, choice: cst.If, name: str) -> Split | None:
    blocks, readers = list(_blocks(choice)), tuple(_readers(context, choice, name))
    if not readers or not all(isinstance(block, cst.IndentedBlock) for block in blocks):
        return None
    reaching = paths.bindings(context.graph, next(_reads(context, readers[0], name)))
    branches: list[tuple[Node, bool]] = []
    moving: list[Cell] = []
    staying: list[Cell] = []
    for block in (block for block in blocks if block and not nodes.ends_in_a_jump(block)):
        if not _surely_binds(context, block, name):
            return None
        own = [cell for cell in reaching if cell.node and context.tree.holds(block, cell.node)]
        sites = (site for cell in own for site in kinds.sources(context, cell, "result").sites)
        migrates = not all(_is_skipped(context, site) for site in sites)
        branches.append((block.body[-1], migrates))
        (moving if migrates else staying).extend(own)
    others = [kinds.sources(context, cell, "result") for cell in staying]
    is_needed = bool(moving) and any(other.sites or other.foreign for other in others)
    is_whole = len(moving) + len(staying) == len(reaching)
    if not is_needed or not is_whole or any(_is_tied(context, cell) for cell in staying):
        return None
    return Split(name, readers, tuple(branches), tuple(moving))


def _statements(block: Node | None) -> Sequence[Node]:
    return block.body if isinstance(block, cst.IndentedBlock | cst.Module) else ()


def _root(part: Node) -> Node:
    while isinstance(part, cst.Attribute | cst.Subscript):
        part = part.value
    return part


def _blocks(choice: cst.If) -> Iterator[cst.BaseSuite | None]:
    """The block of each branch; None for a missing `else`."""
    yield choice.body
    if isinstance(choice.orelse, cst.If):
        yield from _blocks(choice.orelse)
    else:
        yield choice.orelse.body if choice.orelse else None


def _surely_binds(context: Context, block: Node | None, name: str) -> bool:
    for statement in _statements(block):
        if isinstance(statement, cst.SimpleStatementLine):
            values = filter(None, (getattr(each, "value", None) for each in statement.body))
            if any(nodes.dotted(nodes.assigned_name(context.tree, v)) == name for v in values):
                return True
        elif isinstance(statement, cst.If):
            if all(_surely_binds(context, inner, name) for inner in _blocks(statement)):
                return True
    return False


def _is_skipped(context: Context, site: Site) -> bool:
    rules = (keeping.kept, clients.client)
    return any(isinstance(step, Skip) for rule in rules for step in rule(context, site))


def _is_tied(context: Context, binding: Cell) -> bool:
    """Whether it declares the name as a chat result, or gets a double that may be mended."""
    annotation = binding.annotation
    is_declared = bool(annotation and any(annotations.renamed(context, annotation, "result")))
    return is_declared or any(doubles.is_double(context, v) for v in context.present(binding))


def _readers(context: Context, choice: cst.If, name: str) -> Iterator[Node]:
    """The statements directly below the `if` that do nothing but read fields of the name.

    No other rule edits such a statement, so a branch that stays can take it as it is.
    """
    tree = context.tree
    source, start = tree.source(choice), tree.spot(choice).end
    for line in (
        each for each in _statements(tree.parent(choice)) if tree.spot(each).start > start
    ):
        if CELL_END in source.text[start : tree.spot(line).start]:
            return
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
            return
        if not _only_reads(context, line.body[0], name) or not any(_reads(context, line, name)):
            return
        yield line
        if any(nodes.dotted(each.target) == name for each in tree.within(line, cst.AssignTarget)):
            return


def _reads(context: Context, statement: Node, name: str) -> Iterator[cst.Name]:
    cells = context.graph.flow.cells
    named = (node for node in context.tree.within(statement, cst.Name) if node.value == name)
    return (node for node in named if id(node) in cells and cells[id(node)].role == "read")


def _only_reads(context: Context, statement: Node, name: str) -> bool:
    value = getattr(statement, "value", None)
    if isinstance(statement, cst.Assign | cst.AugAssign):
        targets = getattr(statement, "targets", [statement])
        if not all(nodes.dotted(each.target) for each in targets):
            return False
    elif isinstance(statement, cst.Expr):
        if context.graph.cell(statement.value).uses:  # a notebook displays it
            return False
    elif not isinstance(statement, cst.Return):
        return False
    if isinstance(value, cst.Tuple):
        return all(_is_text(each.value, name) for each in value.elements)
    if isinstance(value, cst.Call) and not _is_text(value, name) and nodes.dotted(value.func):
        is_of_result = any(_reads(context, value.func, name))
        return not is_of_result and all(_is_argument(each, name) for each in value.args)
    return value is not None and _is_text(value, name)


def _is_argument(argument: cst.Arg, name: str) -> bool:
    return not argument.keyword and not argument.star and _is_text(argument.value, name)


def _is_text(node: Node, name: str) -> bool:
    """Whether this is a field of the result, a string, or made of those alone."""
    if isinstance(node, cst.Call):
        owner = node.func.value if isinstance(node.func, cst.Attribute) else None
        is_method = owner is not None and _is_text(owner, name)
        return is_method and all(nodes.is_literal(each.value) for each in node.args)
    if isinstance(node, cst.BooleanOperation | cst.BinaryOperation):
        return _is_text(node.left, name) and _is_text(node.right, name)
    if isinstance(node, cst.FormattedString):
        parts = (part for part in node.parts if isinstance(part, cst.FormattedStringExpression))
        return all(_is_text(part.expression, name) for part in parts)
    if isinstance(node, cst.Attribute) and node.attr.value in _LEAVES:
        return nodes.dotted(_root(node)) == name
    return nodes.string(node) is not None
