"""An `if` chooses the provider, and the lines below it read whichever result there is.

Under `--allow split-readers` those lines move into each branch, so that each reads one shape.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Skip, Steps
from migrate_responses.files.documents import CELL_END
from migrate_responses.flow.model import Cell
from migrate_responses.flow.queries import paths
from migrate_responses.queries import doubles, kinds
from migrate_responses.rewrite.edits import Below, text
from migrate_responses.rules.client import clients
from migrate_responses.rules.common import annotations, keep_comments
from migrate_responses.rules.results import aliases, plain_reads
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

FLAG = "--allow split-readers"


@dataclass(frozen=True)
class Split:
    name: str
    readers: tuple[Node, ...]
    branches: tuple[tuple[Node, bool], ...]  # the last statement of each, and whether it migrates
    bindings: tuple[Cell, ...]  # of the name, in the branches that migrate
    is_typed: bool  # a type checker knows the name as a chat result from a branch that stays


def around(context: Context, part: Node) -> Split | None:
    """The split that takes this read of a result, or of a part of one, into the branches."""
    tree, read = context.tree, plain_reads.root_of(part)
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
    yield from _renamed(context, split) if split.is_typed else ()


def _renamed(context: Context, split: Split) -> Steps:
    """The branches that migrate get a name of their own, if nothing else reads their result."""
    tree, graph = context.tree, context.graph
    targets = [cell.node for cell in split.bindings if cell.node]
    reads = dict.fromkeys(read for target in targets for read in paths.reads(graph, target))
    blocks = [tree.parent(last) or last for last, migrates in split.branches if migrates]
    earlier = [read for read in reads if nodes.statement_of(tree, read) not in split.readers]
    is_local = all(
        any(tree.holds(block, read) for block in blocks)
        and set(paths.bindings(graph, read)) <= set(split.bindings)
        for read in earlier
    )
    values = (value for cell in split.bindings for value in context.present(cell))
    slots = (cell for value in values for cell in graph.cells(value) if cell.role == "heap")
    if is_local and not any(cell.targets or cell.uses for cell in slots):
        name = aliases.free_name(context, split.readers[0], "response", "result", "reply")
        yield from (text(node, name) for node in (*targets, *reads))


@remembered
def _below(context: Context, choice: cst.If, name: str) -> Split | None:
    blocks, readers = list(_blocks(choice)), tuple(_readers(context, choice, name))
    if not readers or not all(isinstance(block, cst.IndentedBlock) for block in blocks):
        return None
    if _is_followed_by_another(context, readers[-1]):
        return None
    reaching = paths.bindings(context.graph, next(plain_reads.reads(context, readers[0], name)))
    branches: list[tuple[Node, bool]] = []
    moving: list[Cell] = []
    staying: list[Cell] = []
    for block in (block for block in blocks if block and not nodes.ends_in_a_jump(block)):
        if not _surely_binds(context, block, name):
            return None
        own = [cell for cell in reaching if cell.node and context.tree.holds(block, cell.node)]
        sites = (site for cell in own for site in kinds.sources(context, cell, "result").sites)
        migrates = not all(_skipped_for(context, site) for site in sites)
        branches.append((block.body[-1], migrates))
        (moving if migrates else staying).extend(own)
    others = [kinds.sources(context, cell, "result") for cell in staying]
    is_needed = bool(moving) and any(other.sites or other.foreign for other in others)
    is_whole = len(moving) + len(staying) == len(reaching)
    if not is_needed or not is_whole or any(_is_tied(context, cell) for cell in staying):
        return None
    reasons = (_skipped_for(context, site) for other in others for site in other.sites)
    is_typed = any(reason != "other-sdk" for reason in reasons) and _is_checked(context, choice)
    return Split(name, readers, tuple(branches), tuple(moving), is_typed)


def _is_checked(context: Context, node: Node) -> bool:
    """Whether mypy looks at this code: it skips a function without annotations."""
    function = context.tree.enclosing(node, cst.FunctionDef)
    if function is None:
        return True
    return bool(function.returns or any(context.tree.within(function.params, cst.Annotation)))


def _is_followed_by_another(context: Context, last: Node) -> bool:
    """Whether the next line reads a second result, which only a second run would get to."""
    tree, line = context.tree, next(_after(context, last), None)
    reads = tree.within(line, cst.Attribute) if isinstance(line, cst.SimpleStatementLine) else ()
    owners = (read.value for read in reads if read.attr.value in ("choices", "usage"))
    return any(len(paths.bindings(context.graph, owner)) > 1 for owner in owners)


def _statements(block: Node | None) -> Sequence[Node]:
    return block.body if isinstance(block, cst.IndentedBlock | cst.Module) else ()


def _after(context: Context, statement: Node) -> Iterator[Node]:
    siblings = _statements(context.tree.parent(statement))
    return islice(dropwhile(lambda each: each is not statement, siblings), 1, None)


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


def _skipped_for(context: Context, site: Site) -> str | None:
    steps = (step for rule in (keep_comments.kept, clients.client) for step in rule(context, site))
    return next((step.problem.code for step in steps if isinstance(step, Skip)), None)


def _is_tied(context: Context, binding: Cell) -> bool:
    """Whether it declares the name as a chat result, or gets a double that may be mended."""
    annotation = binding.annotation
    is_declared = bool(annotation and any(annotations.renamed(context, annotation, "result")))
    return is_declared or any(doubles.is_double(context, v) for v in context.present(binding))


def _readers(context: Context, choice: cst.If, name: str) -> Iterator[Node]:
    """The statements directly below the `if` that do nothing but read fields of the name."""
    tree = context.tree
    source, start = tree.source(choice), tree.spot(choice).end
    for line in _after(context, choice):
        if CELL_END in source.text[start : tree.spot(line).start]:
            return
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
            return
        is_reader = any(plain_reads.reads(context, line, name))
        if not is_reader or not plain_reads.only_reads(context, line.body[0], name):
            return
        yield line
        if any(nodes.dotted(each.target) == name for each in tree.within(line, cst.AssignTarget)):
            return
