"""What is done to a model or a chain: calls of its methods, pipes, and functions that take it."""

from dataclasses import replace

import libcst as cst

from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Call, Cell, Container, Function, Instance, Use, Value
from migrate_responses.queries import doubles, handlers
from migrate_responses.rules.langchain import agents, graphs, request, shapes, steps
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.models import options_of
from migrate_responses.rules.langchain.shapes import MESSAGES, PLAIN, Fields, Form, Runnable
from migrate_responses.rules.langchain.walk import CONSUMER, Walk, lost
from migrate_responses.sdk import errors, langchain

_SETTABLE = ("temperature", "top_p", "verbose", "name")
_SIDE_BY_SIDE = ("RunnableParallel", "RunnablePassthrough.assign")


def use_of(walk: Walk, use: Use, value: Value, shape: Runnable) -> Steps:
    context = walk.context
    if use.kind == "attribute" and use.key:
        yield from _member(walk, use, value, shape)
    elif use.kind == "call" and use.call and (shape.output == PLAIN or shape.kind == "model"):
        yield from _run(walk, use.call, shape)
        walk.follow_result(use.call, shape.output)
    elif use.kind == "copy" and walking.is_pipe(use.node):
        _piped(walk, use, shape)
    elif use.kind == "argument" and use.call and not doubles.receives(context, use):
        yield from _handed_on(walk, use, use.call, value, shape)
    elif use.kind == "set-attribute":
        yield from [] if use.key in _SETTABLE else [lost(context, use, _what(shape))]
    elif use.kind == "returned" and _is_chosen_by_a_step(walk, use, shape):
        return
    elif use.kind not in (*walking.LOOKS, "argument"):
        yield lost(context, use, _what(shape))


def in_dicts(walk: Walk, value: Value, shape: Runnable) -> bool:
    """A dict of runnables in a pipe runs each, and gives a dict of their outputs."""
    graph, is_found = walk.context.graph, False
    homes = (cell.owner for cell in graph.cells(value) if isinstance(cell.owner, Container))
    for home in dict.fromkeys(homes):
        for use in graph.uses(home):
            if use.kind == "copy" and walking.is_pipe(use.node) and home.keyed:
                for key, _ in walking.keys_holding(walk.context, graph.holding(home), value):
                    _piped(walk, use, _as_field(shape, key))
                    is_found = True
    return is_found


def as_step(walk: Walk, function: Function, output: Form) -> bool:
    """Follow the chains in which a function is a step, if nothing else hands it out of sight."""
    context, shape = walk.context, Runnable(output)
    uses = [use for use in context.graph.uses(function) if use.kind != "call"]
    for use in uses:
        name = walking.callee(context, use)
        if use.kind == "copy" and walking.is_pipe(use.node):
            _piped(walk, use, shape)
        elif use.call and not use.nested and name == "RunnableLambda":
            walk.follow_result(use.call, shape)
        elif use.call and name in _SIDE_BY_SIDE:
            walk.steps += _handed_on(walk, use, use.call, function, shape)
        else:
            return False
    return (in_dicts(walk, function, shape) or bool(uses)) and not function.bound


def _as_field(shape: Runnable, key: object) -> Runnable:
    return Runnable(shapes.under(str(key), shape.output), "chain", shape.is_structured)


def _is_chosen_by_a_step(walk: Walk, returned: Use, shape: Runnable) -> bool:
    """LangChain runs a chain that a step returns."""
    function = walk.context.graph.function(returned.node)
    return bool(function and not returned.nested and as_step(walk, function, shape.output))


def _what(shape: Runnable) -> str:
    return "the model" if shape.kind == "model" else f"a {shape.kind} that runs the model"


def _member(walk: Walk, use: Use, value: Value, shape: Runnable) -> Steps:
    context, name = walk.context, str(use.key)
    is_own = isinstance(value, Instance) and not context.graph.results(use)
    if name in langchain.MODEL_FIELDS or is_own or (name == "__init__" and shape.kind == "model"):
        return
    for escape in walking.method_escapes(context, use):
        yield lost(context, escape, f"the method `{name}`")
    calls = walking.calls_of(context, use)
    if not calls:
        yield lost(context, use, _what(shape))
    for call in calls:
        yield from _method(walk, use, call, shape)


def _method(walk: Walk, use: Use, call: Call, shape: Runnable) -> Steps:
    context, name = walk.context, str(use.key)
    if name in langchain.RUNS or (name in langchain.GIVE_TEXT and shape.output == PLAIN):
        yield from _run(walk, call, shape)
        walk.follow_result(call, shape.output)
    elif name == "predict" and shape.kind == "model":
        yield from _run(walk, call, shape)
        walk.predictions[use] = None
    elif name in langchain.RUNS_MANY:
        yield from _run(walk, call, shape)
        walk.follow_result(call, shapes.many(shape.output))
    elif name in langchain.GENERATES and shape.kind == "model":
        yield from _run(walk, call, shape)
        walk.follow_result(call, shapes.LLM_RESULT)
    elif shape.kind == "graph" and name in graphs.METHODS:
        yield from graphs.method(walk, name, call, shape)
    elif name in langchain.STREAMS or name == "astream_events":
        yield from _run(walk, call, shape)
        walk.streams.append(call.node)
        walk.follow_result(call, shapes.many(shape.output) if name != "astream_events" else PLAIN)
    elif name in langchain.WRAPPERS:
        if name in ("bind", "configurable_fields"):
            yield from request.of_call(context, call)
            walk.binds_a_format |= bool(options_of(context, call)["response_format"])
        walk.follow_result(call, shape)
    elif name in langchain.RETRIEVES and shape.output == PLAIN:
        yield from _run(walk, call, shape)
    elif name in ("assign", "pick", "map") and shape.output == PLAIN:
        walk.follow_result(call, shape)
    elif name == "pipe":
        _sequence(walk, call, [each.cell for each in call.positional], shape)
    elif name == "bind_tools" and shape.kind == "model":
        yield from _binding(walk, use, call, "tools")
        walk.follow_result(call, shape)
    elif name == "with_structured_output" and shape.kind == "model":
        yield from _binding(walk, use, call, "schema", "method", "include_raw")
        raw = options_of(context, call)["include_raw"]
        is_raw = any(getattr(v, "value", True) for o in raw for v in context.present(o.cell))
        output = shapes.under("raw", MESSAGES) if is_raw else PLAIN
        walk.follow_result(call, Runnable(output, is_structured=True))
    else:
        yield lost(context, use, _what(shape))


def _binding(walk: Walk, use: Use, call: Call, *own: str) -> Steps:
    walk.bindings[use] = use.key != "bind_tools"
    given = options_of(walk.context, call)
    for name in own:
        given.by_name.pop(name, None)
    yield from request.judge(walk.context, given)


def _run(walk: Walk, call: Call, shape: Runnable) -> Steps:
    context = walk.context
    walk.runs[call.node] = call
    walk.graph_runs.update([call.node] if shape.kind == "graph" else [])
    given = options_of(context, call)
    if shape.kind != "model":  # its other keywords are inputs, or settings of the graph
        given.by_name = {name: given[name] for name in given.by_name if name in request.SENT}
        given.unseen = []
    yield from request.judge(context, given)
    if shape.is_structured:
        if handler := handlers.telling_apart(context, call.node, errors.LENGTH, errors.VALIDATION):
            message = "structured output that is cut short would raise `ValidationError` instead"
            yield Problem("langchain-reply", handler.node, message, final=True)


def _piped(walk: Walk, use: Use, shape: Runnable) -> None:
    assert isinstance(use.node, cst.BinaryOperation)
    graph = walk.context.graph
    is_first = use.cell is graph.cell(use.node.left)
    _sequence(walk, use, [graph.cell(use.node.right)] if is_first else [], shape)


def _sequence(walk: Walk, made: Use | Call, later: list[Cell], shape: Runnable) -> None:
    """Follow a chain in which these steps come after the model."""
    for output in steps.through(walk, later, shape.output, made.node):
        walk.follow_result(made, Runnable(output, "chain", shape.is_structured))


def _handed_on(walk: Walk, use: Use, call: Call, value: Value, shape: Runnable) -> Steps:
    context = walk.context
    name, method = walking.callee(context, use), walking.method_given(use)
    is_prebuilt = name == "create_react_agent" and walking.is_of_langgraph(context, use)
    if name == "create_agent" or is_prebuilt:
        yield from graphs.agent(walk, use, call, shape)
    elif option := agents.bound_option(context, use):
        yield agents.problem(context, use, option)
    elif name in langchain.TEXT_CHAINS and not use.nested:
        yield from _text_chain(walk, call)
    elif name in langchain.OF_TEXT_CHAINS and shape.output == PLAIN:
        walk.follow_result(call, shape)
    elif name == "RunnableWithMessageHistory" and not use.nested:
        yield from _with_history(walk, call, use.cell, shape)
    elif name == "RunnableSequence" and not use.nested and call.positional == list(call.arguments):
        cells = [each.cell for each in call.arguments]
        _sequence(walk, call, cells[cells.index(use.cell) + 1 :], shape)
    elif name in _SIDE_BY_SIDE:
        keys = (
            [use.key] if use.key else [k for k, _ in walking.keys_holding(context, use.cell, value)]
        )
        for key in keys:
            walk.follow_result(call, _as_field(shape, key))
        yield from [] if keys else [lost(context, use, _what(shape))]
    elif name == "RunnableBranch" or (method and method.key == "with_fallbacks"):
        walk.follow_result(call, replace(shape, kind="chain"))
    elif method and method.key == "pipe" and call.positional:
        cells = [each.cell for each in call.arguments]
        _sequence(walk, call, cells[cells.index(use.cell) + 1 :], shape)
    elif method and method.key == "add_node" and walking.builders(context, method):
        yield from graphs.as_node(walk, use, method, shape)
    else:
        yield lost(context, use, _what(shape))


def _text_chain(walk: Walk, call: Call) -> Steps:
    context = walk.context
    walk.follow_result(call, Runnable(PLAIN))
    given = options_of(context, call)
    for option in (*given["llm_kwargs"], *given["return_final_only"]):
        message = f"`{option.name}` changes what the chain sends or gives"
        yield Problem(CONSUMER, option.node, message, final=True)
    for option in given["output_parser"]:
        if not all(steps.is_parser(walk, each) for each in context.present(option.cell)):
            message = f"a reply goes on to {context.code(option.value)}, which may read its content"
            yield Problem(CONSUMER, option.node, message, final=True)


def _with_history(walk: Walk, call: Call, runnable: Cell, shape: Runnable) -> Steps:
    """The wrapper keeps each reply in the history that a function of the project's gives it."""
    context = walk.context
    walk.follow_result(call, replace(shape, kind="chain"))
    getter = call.keyword("get_session_history", 1)
    if shape.output == PLAIN or getter is None:
        return
    named = call.keyword("history_messages_key") or call.keyword("input_messages_key")
    past = Fields(frozenset(context.graph.strings(named.cell))) if named else MESSAGES
    steps.through(walk, [runnable], past, call.node)
    for function in context.present(getter.cell):
        kept = context.present(function.returns) if isinstance(function, Function) else [function]
        if all(walking.made_by(each)[0] in langchain.HISTORIES for each in kept) and function.node:
            walk.providers.add(function.node)
            walk.follow(kept, shapes.HISTORY)
        else:
            message = "replies are saved to a history whose other readers are out of sight"
            yield Problem(CONSUMER, getter.node or call.node, message, final=True)
