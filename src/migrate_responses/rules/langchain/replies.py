"""What is done to replies, and to the lists, states and histories that hold them."""

import libcst as cst

from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Cell, Outside, Use, Value
from migrate_responses.queries import doubles, logged
from migrate_responses.rules.langchain import graphs, runnables, shapes, steps
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.shapes import (
    HISTORY,
    LLM_RESULT,
    MESSAGES,
    METADATA,
    PLAIN,
    TOOL_CALLS,
    USAGE,
    Builder,
    Fields,
    Form,
    Keyed,
    Many,
    Pair,
)
from migrate_responses.rules.langchain.walk import REPLY, Walk, lost
from migrate_responses.sdk import langchain
from migrate_responses.syntax import nodes

_LOOKS = ("test", "isinstance", "length", "reorder")
_ADDERS = ("append", "extend", "insert", "add_message", "add_messages", "add_ai_message")
_CHANGERS = ("pop", "remove", "clear", "update", "setdefault")
_RUNNERS = langchain.RUNS | langchain.RUNS_MANY | langchain.STREAMS | {"astream_events"}
_FORMATTERS = ("format_messages", "format_prompt")


def use_of(walk: Walk, use: Use, value: Value, shape: Form) -> Steps:
    context = walk.context
    is_none_test = (
        use.kind == "compare" and use.cell.node and nodes.presence_test(context.tree, use.cell.node)
    )
    if use.kind in _LOOKS or is_none_test or doubles.receives(context, use):
        return
    if shape == TOOL_CALLS:
        yield from _of_tool_calls(walk, use)
    elif logged.only_logs(context, use):
        message = "a reply is logged whole, and its content is now a list of blocks"
        yield Problem("logged-result", use.node, message, severity="note")
    elif shape in (METADATA, USAGE):
        yield from _of_metadata(walk, use, shape)
    elif not (_is_read(walk, use, shape) or _is_passed_on(walk, use, value, shape)):
        is_whole = use.kind in ("argument", "returned", "stored", "exported")
        yield lost(context, use, "a reply", walking.CONSUMER if is_whole else REPLY)


def _is_read(walk: Walk, use: Use, shape: Form) -> bool:
    """Follow what a read gives, if the read is a known one."""
    if use.kind in ("has", "contains", "set-item", "delete", "keys"):
        return True
    if use.kind == "copy":
        return _is_copied(walk, use, shape)
    if use.kind == "slice":
        walk.follow_result(use, shape)
    elif use.kind == "iterate":
        walk.follow_result(use, shapes.element(shape))
    elif use.kind == "item":
        walk.follow_result(use, shapes.item(shape, key_of(use)))
    elif use.kind == "attribute" and use.key:
        return _is_known_attribute(walk, use, shape)
    else:
        return (
            use.kind == "set-attribute"
            and use.key in ("content", "id")
            and not _is_update(walk, use)
        )
    return True


def _is_update(walk: Walk, use: Use) -> bool:
    return isinstance(walk.context.tree.parent(use.node), cst.AugAssign)


def _is_copied(walk: Walk, use: Use, shape: Form) -> bool:
    """`+` joins chunks or lists. The graph goes on with a list's copy as an iteration."""
    context = walk.context
    if use.result:
        walk.follow_result(use, shape)
        return True
    if not isinstance(shape, Fields | Keyed):
        return True
    display = context.tree.enclosing(use.node, cst.Dict)
    function = context.graph.function(context.tree.enclosing(use.node, cst.FunctionDef))
    is_returned = display is not None and isinstance(context.tree.parent(display), cst.Return)
    return (
        is_returned
        and isinstance(shape, Fields)
        and _enters(walk, graphs.of_node(context, function), shape)
    )


def _is_known_attribute(walk: Walk, use: Use, shape: Form) -> bool:
    name = str(use.key)
    if isinstance(shape, Fields | Keyed):
        _of_dict(walk, use, shape)
        return name not in ("model_dump", "dict", "__dict__")
    if name in ("close", "aclose", "clear", "add_user_message", *_ADDERS):
        return True
    if shape == MESSAGES and walking.keyed_read(use):
        return True  # no message has `get`, and a dict that holds one is followed as such
    if name in ("pop", "copy", "__anext__", "__next__"):
        walk.follow_calls(use, shape if name == "copy" else shapes.element(shape))
    elif shape == MESSAGES and name == "content":
        walk.content_reads[use] = None
    elif shape == MESSAGES and name == "response_metadata":
        walk.follow_result(use, METADATA)
    elif shape == MESSAGES and name == "tool_calls":
        walk.follow_result(use, TOOL_CALLS)
    elif (shape, name) in ((HISTORY, "messages"), (LLM_RESULT, "message")):
        walk.follow_result(use, MESSAGES)
    elif (shape, name) == (LLM_RESULT, "generations"):
        walk.follow_result(use, LLM_RESULT)
    else:
        return shape in (MESSAGES, LLM_RESULT) and name in langchain.REPLY_FIELDS
    return True


def _of_dict(walk: Walk, use: Use, shape: Fields | Keyed) -> None:
    calls = walking.calls_of(walk.context, use)
    if not calls and shape.keys:  # a field of a state that is a class, or of a snapshot
        walk.follow_result(use, shapes.item(shape, use.key))
    for call in calls:
        if use.key in ("get", "pop", "setdefault") and call.positional:
            walk.follow_result(call, shapes.item(shape, nodes.string(call.positional[0].cell.node)))
        elif use.key == "items":
            walk.follow_result(call, Many(Pair(shapes.item(shape, None), 1)))
        elif use.key == "values":
            walk.follow_result(call, shapes.many(shapes.item(shape, None)))
        elif use.key not in ("keys", "update"):
            walk.follow_result(call, shape)


def _of_tool_calls(walk: Walk, use: Use) -> Steps:
    """They read the same. But the reply's blocks hold them too, and those go back to the model."""
    is_a_method = use.kind == "attribute"
    if use.kind in ("set-item", "delete") or (is_a_method and use.key in _CHANGERS):
        message = "a reply's tool calls are changed, and the model would get them back unchanged"
        yield Problem(REPLY, use.node, message, final=True)
    elif use.kind in ("item", "slice", "iterate"):
        walk.follow_result(use, TOOL_CALLS)
    elif is_a_method and use.key == "get":
        walk.follow_calls(use, TOOL_CALLS)


def _of_metadata(walk: Walk, use: Use, shape: Form) -> Steps:
    """Only reads by a written key are known: the other keys differ between the APIs."""
    read = walking.keyed_read(use)
    if read and shape == METADATA and read.key in langchain.METADATA_KEYS:
        return
    if read and read.key in (
        langchain.USAGE_KEYS if shape == USAGE else ("token_usage", "finish_reason")
    ):
        walk.metadata_reads[use] = None
        if read.key == "token_usage":
            walk.follow_result(read.made, USAGE)
    else:
        what = "the token usage" if shape == USAGE else "a reply's metadata"
        yield lost(walk.context, use, f"{what}, whose keys change,", REPLY)


def _is_passed_on(walk: Walk, use: Use, value: Value, shape: Form) -> bool:
    """Follow the value into LangChain's own code, if it goes to a known place there."""
    context = walk.context
    if use.kind == "returned":
        if use.node in walk.providers:
            return True
        function = context.graph.function(use.node)
        state = _as_state(walk, use, value, shape)
        output = state if use.nested else shape
        if function and output and runnables.as_step(walk, function, output):
            return True
        return state is not None and _enters(walk, graphs.of_node(context, function), state)
    if use.kind == "stored" and isinstance(use.node, cst.Subscript) and shape == MESSAGES:
        return _is_put_under_a_key(walk, use.node)
    if use.kind != "argument" or use.call is None:
        return False
    if walking.callee(context, use) == "Command" and use.key == "update":
        state = _as_state(walk, use, value, shape)
        walk.follow_result(use.call, state or PLAIN)
        return state is not None
    if walking.callee(context, use) == "Send":
        state = _as_state(walk, use, value, shape)
        sender = context.tree.enclosing(use.node, cst.FunctionDef, cst.Lambda)
        builders = graphs.of_node(context, context.graph.function(sender), graphs.TAKE_FUNCTIONS)
        return state is not None and _enters(walk, builders, state)
    method = walking.method_given(use)
    if method and method.key in _ADDERS and shape == MESSAGES:
        return _is_added(walk, method.cell)
    if method and method.key in (*_RUNNERS, *_FORMATTERS, "update_state"):
        return _is_input(walk, use, method, value, shape)
    return False


def _as_state(walk: Walk, use: Use, value: Value, shape: Form) -> Fields | None:
    """The shape of the update in which a node hands the value to its graph."""
    if isinstance(shape, Fields):
        return None if use.nested else shape
    keys = [key for key, _ in walking.keys_holding(walk.context, use.cell, value)]
    if shape != MESSAGES or not keys or not all(isinstance(key, str) for key in keys):
        return None
    return Fields(frozenset(map(str, keys)))


def _enters(walk: Walk, builders: list[Value], state: Fields) -> bool:
    walk.follow(builders, Builder(state))
    return bool(builders)


def _is_put_under_a_key(walk: Walk, item: cst.Subscript) -> bool:
    key, owner = nodes.string(nodes.index_of(item)), walk.context.graph.cell(item.value)
    builders = graphs.of_state(walk.context, owner)
    return key is not None and _enters(walk, builders, Fields(frozenset({key})))


def _is_added(walk: Walk, receiver: Cell) -> bool:
    """Whether each unseen list that gains a reply is one that can be followed."""
    unseen = [each for each in walk.context.present(receiver) if isinstance(each, Outside)]
    for each in unseen:
        if walking.made_by(each)[0] in langchain.HISTORIES:
            walk.follow([each], HISTORY)
        elif walking.is_result_of(each, *_FORMATTERS, "to_messages"):
            walk.follow([each], MESSAGES)
        elif not walk.has(each, MESSAGES) and not (
            isinstance(each.node, cst.Subscript) and _is_put_under_a_key(walk, each.node)
        ):
            return False
    return bool(unseen)


def _is_input(walk: Walk, use: Use, method: Use, value: Value, shape: Form) -> bool:
    """Follow replies through the chain that is run on them, and out of it again."""
    context, forms = walk.context, _as_input(walk, use, method, value, shape)
    assert use.call is not None
    is_of_a_graph = all(walking.is_result_of(v, "compile") for v in context.present(method.cell))
    outputs = [new for old in forms for new in steps.through(walk, [method.cell], old, use.node)]
    for output in () if is_of_a_graph else outputs:  # a graph's are followed from its builder
        is_single = method.key in (*langchain.RUNS, *_FORMATTERS)
        walk.follow_result(use.call, output if is_single else shapes.many(output))
    return bool(forms)


def _as_input(walk: Walk, use: Use, method: Use, value: Value, shape: Form) -> list[Form]:
    """The shapes of an argument that holds the value; none if it holds it in another way."""
    context = walk.context
    inputs = [use.cell]
    if method.key in langchain.RUNS_MANY:
        inputs = [cell for _, cell in context.elements(use.cell)]
    found: list[Form] = []
    for cell in inputs:
        held = [each for each, _ in context.elements(cell)]
        if value in held:
            found.append(shape)
        for key, _ in walking.keys_holding(context, cell, value):
            if not isinstance(key, str):
                return []
            found.append(shapes.under(key, shape))
    if method.key in _FORMATTERS and use.key:
        return [shapes.under(str(use.key), form) for form in found]
    return found if use.key in (None, "input", "inputs", "values") else []
