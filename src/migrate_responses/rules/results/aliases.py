"""A choice and its message become the response itself, so their own names can go."""

import re

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Outside, Use
from migrate_responses.flow.queries import paths
from migrate_responses.queries import reads
from migrate_responses.rewrite.edits import Edit, Operand, Replace, Unwrap, remove
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_REPEATING = (cst.For, cst.While, cst.BaseComp)
_BINDING = (cst.ImportAlias, cst.AsName, cst.FunctionDef, cst.ClassDef, cst.Param, cst.Del)
_LEVELS: tuple[str, ...] = ("message", "function", "custom", "delta", "logprobs")


def collapse(context: Context, node: Node, base: Node) -> list[Edit]:
    """The base stands for this read of it; `name = read` goes if the name can be spelled out."""
    target = nodes.assigned_name(context.tree, node)
    edits: list[Edit] = [Replace(node, (base,))]
    if target and (root := spelled_out(context, target)):
        edits += [Replace(read, (root,)) for read in paths.readers(context.graph, target) or ()]
        edits.append(remove(nodes.statement_of(context.tree, node)))
    return edits


def single_loop(context: Context, loop: Node, base: Node) -> list[Edit] | None:
    """`for choice in base.choices` without the loop, where that is the same."""
    target = getattr(loop, "target", None)
    root = isinstance(target, cst.Name) and _root_for(context, target, base, loop)
    if not root or not isinstance(target, cst.Name):
        return None
    edits: list[Edit] = [
        Replace(read, (root,)) for read in paths.readers(context.graph, target) or ()
    ]
    whole = context.tree.parent(loop)
    if isinstance(loop, cst.For) and not loop.orelse:
        outer = context.tree.parent(whole) if whole else None
        is_last = isinstance(outer, cst.For) and outer.body.body[-1] is loop
        jumps = context.tree.within(loop, cst.Break, cst.Continue)
        if all(is_last and isinstance(jump, cst.Continue) for jump in jumps):
            return [*edits, Unwrap(loop, loop.body)]
    elif isinstance(whole, cst.ListComp) and not whole.for_in.ifs and not whole.for_in.inner_for_in:
        return [*edits, Replace(whole, ("[", whole.elt, "]"))]
    return None


@remembered
def spelled_out(context: Context, alias: cst.Name) -> cst.Name | None:
    """The name that can replace every read of `alias = name.choices[0]...`."""
    statement = nodes.statement_of(context.tree, alias)
    if not isinstance(statement, cst.SimpleStatementLine) or len(statement.body) > 1:
        return None
    value = nodes.assigned_value(context.tree, alias)
    return _root_for(context, alias, value, statement) if value and _below(context, value) else None


def root_of(context: Context, node: Node) -> Node:
    """What is left of an expression once its levels have collapsed."""
    while below := _below(context, node):
        node = below
    alias = only_binding(context, node)
    return (alias and spelled_out(context, alias)) or node


def collapses_to_message(context: Context, alias: cst.Name) -> bool:
    value = nodes.assigned_value(context.tree, alias)
    read = reads.written(value) if value else None
    return read is not None and read[1] == "message"


def only_binding(context: Context, node: Node) -> cst.Name | None:
    """The one assignment that a name is read from."""
    is_read = isinstance(node, cst.Name) and not nodes.is_literal(node)
    bindings = paths.bindings(context.graph, node) if is_read else []
    target = bindings[0].node if len(bindings) == 1 else None
    return target if isinstance(target, cst.Name) else None


def free_name(context: Context, at: Node, *wishes: str) -> str:
    """The first of these names that nothing in the function, or else the module, uses."""
    tree = context.tree
    scope = [n for n in tree.ancestors(at) if isinstance(n, cst.FunctionDef)][-1:]
    spot = tree.spot(scope[0]) if scope else None
    source = tree.source(at)
    text = source.text[spot.start : spot.end] if spot else source.text
    text = re.sub(r"(?m)^[ \t]*#.*|  # .*", "", text)
    names = (*wishes, *(f"{wishes[-1]}_{number}" for number in range(2, 100)))
    return next(name for name in names if not nodes.is_variable_in(text, name))


def operand(use: Use) -> Operand:
    assert use.cell.node is not None
    return Operand(use.cell.node)


def _below(context: Context, node: Node) -> Node | None:
    """The object that this read collapses into."""
    read, levels = node, _LEVELS
    if isinstance(node, cst.Subscript) and not reads.written(node):
        read, levels = node.value, ("choices",)
    holder, name = reads.written(read) or (None, None)
    return holder if name in levels and _is_read(context, read) else None


def _is_read(context: Context, node: Node) -> bool:
    """Whether this very expression reads a part of an SDK object."""
    values = context.graph.origins(node) if context.graph.knows(node) else []
    return any(isinstance(value, Outside) and value.node is node for value in values)


def _root_for(context: Context, alias: cst.Name, value: Node, at: Node) -> cst.Name | None:
    tree, root = context.tree, root_of(context, value)
    readers = paths.readers(context.graph, alias) if isinstance(root, cst.Name) else None
    if not isinstance(root, cst.Name) or readers is None or root.value == alias.value:
        return None
    start, end = tree.spot(root).start, max((tree.spot(read).end for read in readers), default=0)
    block, repeated = tree.parent(at), tree.enclosing(root, cst.For, cst.While)
    for read in readers:
        if repeated and block and not tree.holds(block, read):
            return None  # the alias may be from an earlier round than the root
        if tree.spot(read).start < tree.spot(alias).start and not isinstance(at, cst.CompFor):
            return None
        if isinstance(tree.parent(read), cst.AugAssign | cst.Del):
            return None
        loops = (n for n in tree.ancestors(read) if isinstance(n, _REPEATING))
        end = max([end, *(tree.spot(loop).end for loop in loops if not tree.holds(loop, root))])
    scope = tree.enclosing(alias, cst.FunctionDef, cst.Module)
    names = (n for n in tree.between(scope or alias, start, end) if isinstance(n, cst.Name))
    if any(name.value == root.value and _rebinds(context, name, root, end) for name in names):
        return None
    is_shared = any(cell.role == "heap" for cell in paths.bindings(context.graph, root))
    return None if is_shared else root


def _rebinds(context: Context, name: cst.Name, root: Node, end: int) -> bool:
    """Whether the name is bound here, and before the alias's last read has been evaluated."""
    tree, graph = context.tree, context.graph
    if not graph.knows(name) or graph.cell(name).role != "bind":
        return isinstance(tree.parent(name), _BINDING)
    assignment = tree.enclosing(name, cst.Assign, cst.CompFor)
    loop = tree.enclosing(name, cst.For, cst.While)
    is_last = isinstance(assignment, cst.Assign) and tree.spot(assignment).end >= end
    return not is_last or (loop is not None and not tree.holds(loop, root))
