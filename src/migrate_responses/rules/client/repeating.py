"""Write an argument of a client's constructor again, at a call that the client reaches."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.queries import paths
from migrate_responses.flow.queries.identity import are_equal
from migrate_responses.queries import mentions, signs
from migrate_responses.rewrite.edits import Imported, Template, Verbatim
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.tree import Node

_LOOPS = (cst.For, cst.While, cst.BaseComp)


def at_call(context: Context, written: Node, at: Node) -> Template | None:
    """Code with the same value as `written`, for an argument `at` of the call; None if unsure."""
    if isinstance(written, cst.SimpleString):
        return (Verbatim(written.value),)
    call = context.tree.enclosing(at, cst.Call)
    client = next(context.tree.within(call.func, cst.Name), None) if call else None
    if client is None:
        return None
    for same in _with_fields(context, written):
        if _means_the_same(context, same, client):
            return (Verbatim(context.tree.text(same)),)
    return _imported(context, written, client) or _read_again(context, written)


def _with_fields(context: Context, written: Node) -> list[Node]:
    """The expression, and each `self.name` that its function sets to the same value."""
    tree, graph, found = context.tree, context.graph, [written]
    function = tree.enclosing(written, cst.FunctionDef)
    for statement in tree.within(function, cst.Assign) if function else ():
        target = statement.targets[0].target
        if isinstance(target, cst.Attribute) and _is_receiver(context, target.value):
            is_always = function and nodes.statement_of(tree, statement) in function.body.body
            if is_always and are_equal(graph, graph.cell(statement.value), graph.cell(written)):
                found.append(target)
    return found


def _means_the_same(context: Context, written: Node, client: cst.Name) -> bool:
    tree = context.tree
    if nodes.dotted(written) is None or tree.source(written) is not tree.source(client):
        return False
    first = next(tree.within(written, cst.Name))
    if _is_set_twice(context, written):
        return False
    if _is_receiver(context, first):
        is_same_class = tree.enclosing(first, cst.ClassDef) is tree.enclosing(client, cst.ClassDef)
        return is_same_class and client.value == first.value and _is_receiver(context, client)
    scope = _scope_of(context, first.value, first)
    if scope is not _scope_of(context, first.value, client) or not _is_fixed(context, first, scope):
        return False
    return isinstance(scope, cst.Module) or _is_made_here(context, written, client)


def _is_receiver(context: Context, node: Node) -> bool:
    return context.graph.knows(node) and context.graph.is_receiver(context.graph.cell(node))


def _is_set_twice(context: Context, written: Node) -> bool:
    """Whether the project assigns an attribute of this name in several places."""
    if not isinstance(written, cst.Attribute):
        return False
    path = context.tree.source(written).path
    list(mentions.in_file(context, path, rf"\.{written.attr.value}\b"))
    if context.graph.knows(written):
        context.graph.origins(written)  # which loads those in other files
    writes = context.graph.named("set-attribute", written.attr.value)
    return len(writes) > _is_receiver(context, written.value)


def _bindings(context: Context, name: str, scope: Node) -> list[Node]:
    tree, graph = context.tree, context.graph
    names = (n for n in tree.within(scope, cst.Name) if n.value == name)
    return [
        node
        for node in names
        if (graph.knows(node) and graph.cell(node).role == "bind")
        or (isinstance(parent := tree.parent(node), cst.Param) and parent.name is node)
    ]


def _scope_of(context: Context, name: str, at: Node) -> Node:
    """The function whose variable a name is at this place, or else the module."""
    outer = list(context.tree.ancestors(at))
    functions = (node for node in outer if isinstance(node, cst.FunctionDef | cst.Lambda))
    return next((each for each in functions if _bindings(context, name, each)), outer[-1])


def _is_fixed(context: Context, name: cst.Name, scope: Node) -> bool:
    """Whether the variable gets its value once, before the client is made."""
    bound = _bindings(context, name.value, scope)
    in_loops = any(context.tree.enclosing(each, *_LOOPS) for each in bound)
    context.graph.origins(name)
    slots = (cell for cell in paths.bindings(context.graph, name) if cell.role == "heap")
    is_shared = any(len({source for source in slot.sources if source.values}) > 1 for slot in slots)
    return len(bound) <= 1 and not in_loops and not is_shared


def _is_made_here(context: Context, written: Node, client: cst.Name) -> bool:
    """Whether the call's client was made in this very run of the function."""
    tree = context.tree
    bound = [cell.node for cell in paths.bindings(context.graph, client) if cell.role == "bind"]
    values = [nodes.assigned_value(tree, node) if node else None for node in bound]
    is_chained = tree.enclosing(client, cst.Call) is tree.enclosing(written, cst.Call)
    return is_chained or (bool(values) and all(v and tree.holds(v, written) for v in values))


def _imported(context: Context, written: Node, client: cst.Name) -> Template | None:
    """A constant of the module from which the call's file imports its client."""
    if not isinstance(written, cst.Name):
        return None
    scope = _scope_of(context, written.value, written)
    if not isinstance(scope, cst.Module) or not _is_fixed(context, written, scope):
        return None
    bound = _bindings(context, written.value, scope)
    if not bound or nodes.statement_of(context.tree, bound[0]) not in scope.body:
        return None
    home, here = context.tree.source(written).path, context.tree.source(client)
    for each in imports.in_file(context.project, here.path):
        is_at_top = each.start == 0 or here.text[each.start - 1] == "\n"
        if (
            each.name
            and is_at_top
            and home in context.graph.imports.find(here.path, each.module, each.level)
        ):
            return (Imported("." * each.level + each.module, written.value),)
    return None


def _read_again(context: Context, written: Node) -> Template | None:
    """The read of the environment that is the value's only origin, or else its only literal."""
    values = context.graph.origins(written)
    node = values[0].node if values else None
    if len(values) == 1 and isinstance(node, cst.SimpleString):
        is_named = nodes.assigned_name(context.tree, node) is not None
        return None if is_named else (Verbatim(node.value),)
    reads = [value.node for value in values if signs.variables(context, value)]
    read = reads[0] if len(reads) == 1 else None
    if read is None or not all(v.node and context.tree.holds(read, v.node) for v in values):
        return None
    if isinstance(read, cst.Subscript) and nodes.dotted(read.value) == "os.environ":
        key = nodes.index_of(read)
        if isinstance(key, cst.SimpleString):
            return Imported("os", "environ"), "[", Verbatim(key.value), "]"
    if isinstance(read, cst.Call) and nodes.dotted(read.func) in ("os.getenv", "os.environ.get"):
        given = [each.value for each in read.args]
        if all(isinstance(each, cst.SimpleString) for each in given):
            texts = ", ".join(map(context.tree.text, given))
            return Imported("os", "getenv"), "(", Verbatim(texts), ")"
    return None
