"""Code that hears of every model's replies without being handed the model.

Callbacks and streams of events pass down to whatever a chain or a node runs, so each one in the
model's program counts for each model.
"""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps, Untied
from migrate_responses.flow.model import Call, Function
from migrate_responses.queries import mentions
from migrate_responses.rewrite.edits import Imported, Wrap
from migrate_responses.rules.langchain import shapes, versions
from migrate_responses.rules.langchain.shapes import MESSAGES, Fields, Form, Keyed, Many, Pair
from migrate_responses.rules.langchain.walk import CONSUMER, Walk, may_meet
from migrate_responses.sdk import langchain
from migrate_responses.syntax.tree import Node

_EVENTS = Many(Keyed(Fields(frozenset({"chunk", "input", "output"})), frozenset({"data"})))
# What each callback gets, and at which position.
_CALLBACKS: dict[str, tuple[Form, int]] = {
    "on_llm_end": (shapes.LLM_RESULT, 0),
    "on_chat_model_start": (MESSAGES, 1),
    "on_chain_start": (MESSAGES, 1),
    "on_chain_end": (MESSAGES, 0),
}


def follow(walk: Walk) -> Steps:
    context = walk.context
    for name, (shape, position) in _CALLBACKS.items():
        for method in _methods(walk, name):
            is_followed = walk.follow_parameter(method, shape, position)
            if not is_followed and _reads_the_rest(context, method):
                message = f"`{name}` gets the replies in a way that is not followed"
                yield Problem(CONSUMER, method.node, message, final=True)
    for call in _event_streams(walk):
        walk.streams.append(call.node)
        walk.follow_result(call, _EVENTS)
    for call in _calls_at(walk, "stream_mode", r"stream_mode\s*="):
        mode = call.keyword("stream_mode")
        given = context.elements(mode.cell) if mode else []
        if mode and any(getattr(value, "value", None) == "messages" for value, _ in given):
            walk.streams.append(call.node)
            walk.follow_result(call, Many(Pair(MESSAGES, 0)))
            if context.graph.strings(mode.cell) != {"messages"} or call.keyword("subgraphs"):
                message = "the graph's stream has a form that is not followed"
                yield Problem(CONSUMER, call.node, message, final=True)


def follow_dict(walk: Walk, form: Fields | Keyed) -> None:
    """Events and callbacks also get the dicts that hold replies, such as a graph's state."""
    for name in ("on_chain_start", "on_chain_end"):
        for method in _methods(walk, name):
            walk.follow_parameter(method, form, _CALLBACKS[name][1])
    whole = Keyed(form, frozenset({"chunk", "input", "output"}))
    by_node = Keyed(Keyed(form), frozenset({"chunk"}))
    for call in _event_streams(walk):
        for data in (whole, by_node):
            walk.follow_result(call, Many(Keyed(data, frozenset({"data"}))))


def _event_streams(walk: Walk) -> list[Call]:
    return _calls_at(walk, "astream_events", r"astream_events\(")


def of_tokens(walk: Walk, stream: Node) -> Steps:
    """From LangChain 1 on, a streamed token is a list of blocks."""
    context = walk.context
    for path, each in versions.imported(context):
        if each.name in langchain.RAW_HANDLERS and may_meet(context, walk.start, path):
            message = f"`{each.name}`, in {path}, would get lists of blocks for tokens"
            yield Problem(CONSUMER, stream, message, final=True)
    for method in _methods(walk, "on_llm_new_token"):
        yield from _tokens_as_text(context, method)


def _tokens_as_text(context: Context, method: Function) -> Steps:
    """A message's `text` takes a string as well as blocks, so this suits every model."""
    graph = context.graph
    token = next((each.name for each in method.parameters if each is not method.receiver), None)
    body = getattr(method.node, "body", method.node)
    names = [n for n in context.tree.within(body, cst.Name) if n.value == token and graph.knows(n)]
    is_rebound = any(graph.cell(name).role != "read" for name in names)
    if token is None or is_rebound or _reads_chunk(context, method):
        message = "`on_llm_new_token` gets the chunks in a way that is not followed"
        yield Problem(CONSUMER, method.node, message, final=True)
    opening = (Imported("langchain_core.messages", "AIMessage"), "(")
    for name in names:
        if not _is_wrapped(context, name):
            yield Untied(Wrap(name, opening, (").text",)))


def _is_wrapped(context: Context, token: Node) -> bool:
    call = context.tree.parent(context.tree.parent(token) or token)
    return isinstance(call, cst.Call) and context.tree.text(call.func) == "AIMessage"


def _reads_chunk(context: Context, method: Function) -> bool:
    """Whether it looks at the chunk, which comes by that name or among the other keywords."""
    chunks = [
        v for p in method.parameters if p.name == "chunk" for v in context.graph.origins(p.cell)
    ]
    return any(context.graph.uses(value) for value in (*chunks, *filter(None, [method.options])))


def _reads_the_rest(context: Context, method: Function) -> bool:
    """Whether it looks at `*args` or `**kwargs`, or the project calls it too."""
    starred = filter(None, (method.rest, method.options))
    return bool(method.calls) or any(map(context.graph.uses, starred))


def _methods(walk: Walk, name: str) -> list[Function]:
    named = _mentions(walk, name, rf"(?<=def ){name}\b")
    functions = (walk.context.graph.function(walk.context.tree.parent(node)) for node in named)
    return [function for function in functions if function and function.owner]


def _calls_at(walk: Walk, word: str, pattern: str) -> list[Call]:
    graph, tree = walk.context.graph, walk.context.tree
    names = (node for node in _mentions(walk, word, pattern) if isinstance(node, cst.Name))
    calls = (tree.enclosing(name, cst.Call) for name in names)
    makers = (graph.cell(call).maker for call in calls if call and graph.knows(call))
    return [made.call for made in makers if made and made.call]


def _mentions(walk: Walk, word: str, pattern: str) -> list[Node]:
    return list(filter(walk.may_meet, _in_the_project(walk.context, word, pattern)))


@remembered
def _in_the_project(context: Context, word: str, pattern: str) -> list[Node]:
    return list(mentions.nodes(context, word, pattern))
