"""Code that hears of every model's replies without being handed the model.

Callbacks and streams of events pass down to whatever a chain or a node runs, so each one in the
project counts for each model.
"""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps, Untied
from migrate_responses.flow.model import Call, Function
from migrate_responses.queries import mentions
from migrate_responses.rewrite.edits import Imported, Wrap
from migrate_responses.rules.langchain import shapes, versions
from migrate_responses.rules.langchain.shapes import MESSAGES, Fields, Form, Keyed, Many, Pair
from migrate_responses.rules.langchain.walk import CONSUMER, Walk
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
        for method in _methods(context, name):
            is_followed = walk.follow_parameter(method, shape, position)
            if not is_followed and _reads_the_rest(context, method):
                message = f"`{name}` gets the replies in a way that is not followed"
                yield Problem(CONSUMER, method.node, message, final=True)
    for call in _event_streams(context):
        walk.streams.append(call.node)
        walk.follow_result(call, _EVENTS)
    for call in _calls_at(context, "stream_mode", r"stream_mode\s*="):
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
        for method in _methods(walk.context, name):
            walk.follow_parameter(method, form, _CALLBACKS[name][1])
    whole = Keyed(form, frozenset({"chunk", "input", "output"}))
    by_node = Keyed(Keyed(form), frozenset({"chunk"}))
    for call in _event_streams(walk.context):
        for data in (whole, by_node):
            walk.follow_result(call, Many(Keyed(data, frozenset({"data"}))))


@remembered
def _event_streams(context: Context) -> list[Call]:
    return list(_calls_at(context, "astream_events", r"astream_events\("))


def of_tokens(context: Context, stream: Node) -> Steps:
    """From LangChain 1 on, a streamed token is a list of blocks."""
    for path, each in versions.imported(context):
        if each.name in langchain.RAW_HANDLERS:
            message = f"`{each.name}`, in {path}, would get lists of blocks for tokens"
            yield Problem(CONSUMER, stream, message, final=True)
    for method in _methods(context, "on_llm_new_token"):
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


@remembered
def _methods(context: Context, name: str) -> list[Function]:
    named = mentions.nodes(context, name, rf"(?<=def ){name}\b")
    functions = (context.graph.function(context.tree.parent(node)) for node in named)
    return [function for function in functions if function and function.owner]


def _calls_at(context: Context, word: str, pattern: str) -> Iterator[Call]:
    for node in mentions.nodes(context, word, pattern):
        call = context.tree.enclosing(node, cst.Call) if isinstance(node, cst.Name) else None
        made = context.graph.cell(call).maker if call and context.graph.knows(call) else None
        if made and made.call:
            yield made.call
