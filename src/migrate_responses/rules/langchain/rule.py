"""Switch a model, and mend or report all that its walk reaches."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Call, Use
from migrate_responses.queries import doubles, handlers, unseen
from migrate_responses.rewrite.edits import Append, CannotRewrite
from migrate_responses.rules.langchain import (
    following,
    inputs,
    listeners,
    models,
    readers,
    switch,
    versions,
)
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.langchain.walk import REPLY, Walk
from migrate_responses.sdk import errors, langchain
from migrate_responses.syntax.tree import Node


def construction(context: Context, model: Model) -> Steps:
    if obstacle := switch.only_elsewhere(context, model) or switch.lacks_a_switch(context, model):
        yield obstacle
        return
    yield from switch.endpoint(context, model)
    yield from switch.switch(context, model)


def consumers(context: Context, model: Model) -> Steps:
    if switch.lacks_a_switch(context, model):
        return
    walk = following.walk_of(context, model)
    yield from walk.steps
    streams = _streams(context, model, walk)
    yield from _of_streams(walk, streams)
    yield from _of_cut_json(context, model, walk)
    is_property = versions.has_text_property(context, model.node, _needs_1(walk, streams))
    for use in walk.content_reads:
        yield from readers.content(walk, use, is_property)
    for use in walk.predictions:
        yield from readers.prediction(walk, use)
    if is_property and walk.content_reads:
        yield from versions.floor(langchain.TEXT_PROPERTY)
    for use in walk.metadata_reads:
        yield from readers.metadata(walk, use)
    for use, is_structured in walk.bindings.items():
        for call in walking.calls_of(context, use):
            yield from _not_strict(context, use, call, is_structured)
    yield from inputs.replayed(walk, model)
    yield from inputs.named_messages(walk)


def _needs_1(walk: Walk, streams: list[Node]) -> bool:
    return bool(streams) or Floor(langchain.TOOLS_NOT_STRICT, langchain.PACKAGE) in walk.steps


def _streams(context: Context, model: Model, walk: Walk) -> list[Node]:
    switches = (v for o in model.options["streaming"] for v in context.present(o.cell))
    is_on = any(getattr(value, "value", True) for value in switches)
    runs = [node for node in walk.runs if node not in walk.state_calls]
    return [*walk.streams, *(runs or [model.node] if is_on else ())]


def _of_streams(walk: Walk, streams: list[Node]) -> Steps:
    context = walk.context
    for node in streams[:1]:
        reason = "a stream that fails would end as if complete"
        yield from versions.needed(context, node, langchain.FAILED_STREAM_RAISES, reason)
        yield from listeners.of_tokens(walk, node)
    for node in streams:
        if handler := handlers.telling_apart(context, node, "openai.APIError", "ValueError"):
            message = "a stream that fails would raise another class than `openai.APIError`"
            yield Problem(REPLY, handler.node, message, final=True)


def _of_cut_json(context: Context, model: Model, walk: Walk) -> Steps:
    """With a `response_format`, chat raised for a reply that is cut short. Responses returns it."""
    is_always = walk.binds_a_format or model.options["response_format"]
    for node, call in walk.runs.items():
        if is_always or call.keyword("response_format"):
            if handler := handlers.telling_apart(context, node, errors.LENGTH, "ValueError"):
                message = "JSON that is cut short would no longer raise `LengthFinishReasonError`"
                yield Problem(REPLY, handler.node, message, final=True)


def _not_strict(context: Context, method: Use, call: Call, is_structured: bool) -> Steps:
    """Chat took a function without `strict` as not strict; Responses takes it as strict."""
    given, node = models.options_of(context, call), call.node
    added = ["strict=False"]
    if is_structured and not given["method"] and versions.has_old_defaults(context, node):
        added.insert(0, 'method="function_calling"')
    elif is_structured:
        ways = {way for option in given["method"] for way in context.graph.strings(option.cell)}
        if ways <= {"json_schema", "json_mode"}:
            return
        if ways != {"function_calling"}:
            raise CannotRewrite(node, "`strict=False` is needed for only some of these methods")
    elif versions.has(context, node, langchain.TOOLS_NOT_STRICT):
        return
    if given["strict"]:
        if any(context.may_be_absent(option.cell) for option in given["strict"]):
            raise CannotRewrite(node, "`strict` may be None, which Responses takes as strict")
        added.remove("strict=False")
    if not isinstance(node, cst.Call):
        raise CannotRewrite(node, "there is no place for `strict=False`")
    if not added or not _has_other_providers(context, method):
        yield from (Append(node, (each,)) for each in added)
    elif is_structured:
        raise CannotRewrite(node, "another provider's model may get here, and not take `strict`")
    else:
        reason = "tools that another provider's model shares would become strict"
        yield from versions.needed(context, node, langchain.TOOLS_NOT_STRICT, reason)


def _has_other_providers(context: Context, method: Use) -> bool:
    ours = {value for walk in following.of_all(context).values() for value, _ in walk.reached}
    others = (value for value in context.present(method.cell) if value not in ours)
    return any(
        not doubles.is_double(context, value)
        and not unseen.is_only_from_other_projects(context, value)
        and not (getattr(value, "root", None) or "").startswith("langchain_openai.")
        for value in others
    )
