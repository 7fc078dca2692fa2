"""LangGraph: replies in a graph's state reach every node, every edge and whoever runs the graph."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import (
    Bound,
    Call,
    Cell,
    Class,
    Container,
    Function,
    Outside,
    Use,
    Value,
)
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import Verbatim, Wrap
from migrate_responses.rules.langchain import shapes, steps, versions
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.models import options_of
from migrate_responses.rules.langchain.shapes import Builder, Fields, Keyed, Many, Runnable
from migrate_responses.rules.langchain.walk import CONSUMER, Walk, lost
from migrate_responses.sdk import langchain
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

METHODS = ("stream", "astream", "get_state", "aget_state", "update_state", "aupdate_state")
_WIRING = ("add_edge", "set_entry_point", "set_finish_point")
TAKE_FUNCTIONS = ("add_node", "add_conditional_edges", "set_conditional_entry_point")
_REDUCERS = ("add_messages", "add")


def of_node(
    context: Context, function: Function | None, methods: tuple[str, ...] = ("add_node",)
) -> list[Value]:
    """The graphs that get this function by these methods, if nothing else gets it out of sight."""
    if function is None:
        return []
    found: list[Value] = []
    for handle in walking.handles(context, function):
        for use in (use for use in context.graph.uses(handle) if use.kind == "argument"):
            method = walking.method_given(use)
            own = walking.builders(context, method) if method and method.key in methods else []
            if not own:
                return []
            found += own
    return found


def of_state(context: Context, cell: Cell) -> list[Value]:
    """The graphs whose state the cell holds, as the parameter of one of their nodes."""
    found: list[Value] = []
    for value in context.present(cell):
        if isinstance(value, Outside) and isinstance(value.node, cst.Param):
            function = context.tree.enclosing(value.node, cst.FunctionDef, cst.Lambda)
            found += of_node(context, context.graph.function(function))
    return found


def use_of(walk: Walk, use: Use, shape: Builder) -> Steps:
    context = walk.context
    if use.kind != "attribute" or use.key not in (*_WIRING, *TAKE_FUNCTIONS, "compile"):
        yield lost(context, use, "a graph whose state holds replies")
        return
    for call in walking.calls_of(context, use):
        if use.key == "compile":
            walk.follow_result(call, Runnable(shape.state, "graph"))
            yield from _served_elsewhere(context, call)
            continue
        walk.follow_result(call, shape)
        if use.key in TAKE_FUNCTIONS and (step := _step(str(use.key), call)):
            yield from _reads_state(walk, use, step, shape.state)


def _served_elsewhere(context: Context, compiling: Call) -> Steps:
    made = context.graph.origins(compiling.result)
    if not any(context.graph.uses(value) for value in made):
        message = "nothing in the project runs this graph, so a server may hand its replies on"
        yield Problem("public-api", compiling.node, message, unseen.CLOSED_WORLD, by_absence=True)


def _step(method: str, call: Call) -> Cell | None:
    if method == "add_node":
        given = call.keyword("action", 1) or call.keyword("node", 0)
    else:
        given = call.keyword("path", 1 if method == "add_conditional_edges" else 0)
    return given.cell if given else None


def _reads_state(walk: Walk, method: Use, step: Cell, state: Fields) -> Steps:
    """A node or an edge gets the state, and what a chain makes of that is its update."""
    context, node = walk.context, step.node or method.node
    paths = {langchain.short_name(getattr(each, "path", None)) for each in context.present(step)}
    for output in [] if paths == {"tools_condition"} else steps.through(walk, [step], state, node):
        if isinstance(output, Fields):
            walk.follow(walking.builders(context, method), Builder(output))
        elif output != shapes.PLAIN:
            message = f"{context.code(node)} gets the state in a way that is not followed"
            yield Problem(CONSUMER, node, message, final=True)


def reducers(context: Context, builder: Value, state: Fields) -> Steps:
    """A reducer of the project's own gets the replies too."""
    call = walking.made_by(builder)[1]
    schemas = (v for each in (call.arguments if call else ()) for v in context.present(each.cell))
    for schema in (each for each in schemas if isinstance(each, Class)):
        fields = (m.fields.get(k) for m in context.graph.lineage(schema).order for k in state.keys)
        for declared in filter(None, fields):
            written = declared.annotation.annotation
            is_annotated = (nodes.dotted(getattr(written, "value", None)) or "").endswith(
                "Annotated"
            )
            if isinstance(written, cst.Subscript) and is_annotated:
                reducer = getattr(written.slice[-1].slice, "value", written)
                name = (nodes.dotted(reducer) or "").rpartition(".")[2]
                if name not in _REDUCERS and not nodes.is_literal(reducer):
                    message = f"the reducer {context.code(reducer)} gets the replies"
                    yield Problem(CONSUMER, reducer, message, final=True)


def as_node(walk: Walk, use: Use, method: Use, shape: Runnable) -> Steps:
    """A chain or an agent that is a node puts its output into the state."""
    if use.call:
        walk.runs[use.node] = use.call
    if isinstance(shape.output, Fields):
        walk.follow(walking.builders(walk.context, method), Builder(shape.output))
    elif shape.output != shapes.PLAIN:
        yield lost(walk.context, use, "the model")


def method(walk: Walk, name: str, call: Call, shape: Runnable) -> Steps:
    """Streams of tokens are followed from where they are asked for, whichever graph gives them."""
    context, state = walk.context, shape.output
    walk.runs[call.node] = call
    walk.graph_runs.add(call.node)
    if name.endswith("_state"):
        walk.state_calls.add(call.node)
    if name.endswith("get_state"):
        walk.follow_result(call, Keyed(state, frozenset({"values"})))
    elif name.endswith("stream"):
        given = options_of(context, call)
        modes = {m for each in given["stream_mode"] for m in context.graph.strings(each.cell)}
        is_plain = not (given["subgraphs"] or given["version"] or given.unseen)
        if not is_plain or not modes <= {"values", "updates", "messages", "custom"}:
            message = "the graph's stream has a form that is not followed"
            yield Problem(CONSUMER, call.node, message, final=True)
        if "values" in modes:
            walk.follow_result(call, Many(state))
        if "updates" in modes or not modes:
            walk.follow_result(call, Many(Keyed(state)))


def agent(walk: Walk, use: Use, call: Call, shape: Runnable) -> Steps:
    """`create_agent`, and LangGraph's `create_react_agent`."""
    context = walk.context
    if use.nested or shape.kind != "model":
        yield lost(context, use, "a chain that runs the model")
        return
    walk.follow_result(call, Runnable(shapes.CONVERSATION, "graph"))
    given = options_of(context, call)
    for option in given:
        has_function = any(isinstance(v, Function | Bound) for v in context.present(option.cell))
        if option.name not in langchain.AGENT_OPTIONS or has_function:
            message = f"the agent's `{option.name}` may read or rename the replies"
            yield Problem(CONSUMER, option.node, message, final=True)
    for value, cell in given.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "an option")
    yield from walking.injected_state(context, call.node)
    yield from _served_elsewhere(context, call)
    yield from _bound_tools(context, use, call)


def _bound_tools(context: Context, model: Use, call: Call) -> Steps:
    """The agent binds its tools without `strict`, unless the model comes with them."""
    tools = call.keyword("tools", 1)
    if tools is None or not context.elements(tools.cell):
        return
    if schema := call.keyword("response_format"):
        if any(walking.made_by(each)[0] != "ToolStrategy" for each in context.present(schema.cell)):
            message = "with `response_format` the agent's tools are strict, but only on chat"
            fix = "Wrap the schema in `ToolStrategy`, or keep this model."
            yield Problem(CONSUMER, schema.node or call.node, message, fix=fix, final=True)
    if all(walking.is_result_of(each, "bind_tools") for each in context.present(model.cell)):
        if walking.callee(context, model) == "create_react_agent":
            return
    written, given = tools.cell.node, model.cell.node
    if versions.era(context, call.node) == "0.x" and given and written:
        if _can_repeat(context, written):
            code = Verbatim(context.tree.text(written))
            yield Wrap(given, (), (".bind_tools(", code, ", strict=False)"))
            return
    reason = "an agent's tools would become strict"
    yield from versions.needed(context, call.node, langchain.TOOLS_NOT_STRICT, reason)


def _can_repeat(context: Context, tools: Node) -> bool:
    """Whether it is a list of tools, written with names alone."""
    names = [each.value for each in tools.elements] if isinstance(tools, cst.List) else [tools]
    are_lists = all(isinstance(value, Container) for value in context.present(tools))
    return are_lists and all(map(nodes.dotted, names))
