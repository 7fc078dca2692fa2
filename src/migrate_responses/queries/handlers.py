"""Which handlers an error reaches: around it, in callers, decorators and context managers."""

import re
from collections.abc import Generator, Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Container, Function
from migrate_responses.queries import catching, surfacing, testcode
from migrate_responses.queries.catching import Handler
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_MOST_FUNCTIONS = 60  # an error that passes through more is taken to be caught by one of them
_REGISTERS = ("errorhandler", "exception_handler")  # how the names of such methods end


def reached(context: Context, node: Node, error: str) -> Iterator[Handler]:
    """The handlers that catch this class of error if the node raises it, the nearest first.

    The class is named as in `sdk.errors`: "TypeError", "openai.RateLimitError".
    """
    pending, left = [node], dict[Function, None]()
    for place in pending:
        gets_out = yield from _within_function(context, place, error)
        if gets_out:
            pending += [p for p in surfacing.from_iterator(context, place) if p not in pending]
        function = context.graph.function(_scope(context, place))
        if not gets_out or function is None or function in left:
            continue
        left[function] = None
        if len(left) > _MOST_FUNCTIONS:
            yield Handler(place, catching.ANYTHING, passes_on=True)
            return
        if error == "AttributeError" and function.binding == "property":
            context.graph.uses(function)
            probes = (call.node for call in function.calls if _probes_an_attribute(call.node))
            yield from (Handler(probe, frozenset({error})) for probe in probes)
        if (yield from _of_decorators(context, function, error)):
            pending += surfacing.from_function(context, function)
            if surfacing.is_out_of_sight(context, function):
                yield Handler(function.node, catching.ANYTHING, passes_on=True)
    decorators = (each for function in left for each in getattr(function.node, "decorators", ()))
    if views := [view for each in decorators for view in catching.of_route(context, each)]:
        yield from (each for each in (*_of_frameworks(context), *views) if each.catches(error))


def first(context: Context, node: Node, *errors: str) -> Handler | None:
    """A handler that one of these errors reaches from the node."""
    return next((handler for error in errors for handler in reached(context, node, error)), None)


def telling_apart(context: Context, node: Node, old: str, new: str) -> Handler | None:
    """A handler that would act differently if the node raised `new` where it now raises `old`."""
    before, after = (list(reached(context, node, error)) for error in (old, new))
    for handler in (*before, *after):
        if handler not in before and testcode.holds(context, handler.node):
            continue  # a test that expects another error does not bring this one about
        gets_both = handler in before and handler in after
        if not gets_both or handler.tests_for(old) != handler.tests_for(new):
            return handler
        if handler.reads_class and old != new:
            return handler
    return None


def _scope(context: Context, node: Node) -> Node | None:
    return context.tree.enclosing(node, cst.FunctionDef, cst.Lambda)


def _within_function(context: Context, node: Node, error: str) -> Generator[Handler, None, bool]:
    """The handlers around the node. Returns whether the error can get past them all."""
    for outer in context.tree.ancestors(node):
        if isinstance(outer, cst.FunctionDef | cst.Lambda):
            break
        if isinstance(outer, cst.Try | cst.TryStar) and node is outer.body:
            clauses = (catching.of_clause(context, clause) for clause in outer.handlers)
            if handler := next((each for each in clauses if each.catches(error)), None):
                yield handler
                if not handler.passes_on:
                    return False
            if outer.finalbody and any(context.tree.within(outer.finalbody, cst.Return)):
                yield Handler(outer.finalbody, catching.ANYTHING, passes_on=True)
        elif isinstance(outer, cst.With) and node is outer.body:
            for manager in reversed(_managers(context, outer)):
                if not (yield from _of_manager(context, manager, error)):
                    return False
        elif _collects_errors(outer):
            reader = _scope(context, outer) or outer
            yield Handler(outer, catching.ANYTHING, catching.tested_in(context, reader))
            return False
        node = outer
    return True


def _managers(context: Context, statement: cst.With) -> list[Node]:
    """Those of the statement itself, and those that its body enters on an `ExitStack`."""
    found: list[Node] = [item.item for item in statement.items]
    entering = {
        f"{nodes.dotted(item.asname.name)}.{method}"
        for item in statement.items
        for method in ("enter_context", "enter_async_context")
        if item.asname
    }
    calls = context.tree.within(statement.body, cst.Call) if entering else ()
    return found + [c.args[0].value for c in calls if c.args and nodes.dotted(c.func) in entering]


def _probes_an_attribute(node: Node) -> bool:
    """`hasattr` and `getattr` with a default take a property's AttributeError for its absence."""
    if not isinstance(node, cst.Call):
        return False
    return (nodes.dotted(node.func), len(node.args)) in (("hasattr", 2), ("getattr", 3))


def _collects_errors(node: Node) -> bool:
    """Whether this takes a future's error as a value, as `return_exceptions=True` does."""
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        if (node.func.attr.value, len(node.args)) in (("exception", 0), ("add_done_callback", 1)):
            return True
    call = node.expression if isinstance(node, cst.Await) else node
    given = ((nodes.dotted(a.keyword), nodes.dotted(a.value)) for a in getattr(call, "args", ()))
    return ("return_exceptions", "True") in given


def _of_manager(context: Context, manager: Node, error: str) -> Generator[Handler, None, bool]:
    """Under `@contextmanager` the error is raised again at the generator's `yield`."""
    found = [each for each in catching.of_manager(context, manager) if each.catches(error)]
    for value in context.graph.origins(manager):
        generator = context.graph.function(value.node) if isinstance(value, Container) else None
        if generator is None or not getattr(generator.node, "decorators", ()):
            continue
        for pause in context.tree.within(generator.node, cst.Yield):
            if not context.tree.holds(context.tree.enclosing(manager, cst.With) or manager, pause):
                found += _within_function(context, pause, error)
    yield from found
    return all(handler.passes_on for handler in found)


def _of_decorators(
    context: Context, function: Function, error: str
) -> Generator[Handler, None, bool]:
    """Those of retry libraries, and of wrappers that the graph links the callers past."""
    graph = context.graph
    found: list[Handler] = []
    wrappers = [each.decorator for each in getattr(function.node, "decorators", ())]
    uses = graph.uses(function)
    linked = {call.node for call in function.calls}
    for use in uses:
        if use.kind == "call" and use.node not in linked:
            found += _within_function(context, use.node, error)
            wrappers += [e.decorator for e in getattr(_scope(context, use.node), "decorators", ())]
    for cell in graph.cells(function):  # `retry(...)(function)` and `Retrying(...)(function)`
        argument = context.tree.parent(cell.node) if cell.node and cell.role == "read" else None
        call = context.tree.parent(argument) if isinstance(argument, cst.Arg) else None
        if isinstance(call, cst.Call):
            wrappers.append(call.func)
    for wrapper in filter(graph.knows, wrappers):
        found += _of_manager(context, wrapper, error)
        for value in graph.origins(wrapper):
            found += (each for each in catching.of_retrying(context, value) if each.catches(error))
    yield from found
    return all(handler.passes_on for handler in found)


@remembered
def _of_frameworks(context: Context) -> list[Handler]:
    """Handlers that a web application registers: `@app.exception_handler(OpenAIError)`."""
    graph, found = context.graph, []
    paths = {path for word in _REGISTERS for path in context.project.containing(word.encode())}
    for source in filter(None, map(graph.source, sorted(paths))):
        offsets = (each.start() for each in re.finditer("|".join(_REGISTERS), source.blanked))
        for root in dict.fromkeys(filter(None, (graph.load_at(source, at) for at in offsets))):
            for call in context.tree.within(root, cst.Call):
                if not call.args or not (nodes.dotted(call.func) or "").endswith(_REGISTERS):
                    continue
                kind = call.args[0].value  # a class, or else a status code
                if graph.knows(kind) and not nodes.is_literal(kind):
                    found.append(Handler(call, catching.classes_in(context, kind)))
    return found
