"""Code that iterates over a stream gets a generator of what it reads, in place of the events.

That is bare text if empty pieces make no difference, else each chunk's text if nothing more is
read, else a flat record for each chunk.
"""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import doubles, kinds, unseen
from migrate_responses.queries.kinds import Sources
from migrate_responses.rewrite.edits import CannotRewrite, Known, Wrap, text
from migrate_responses.rules.results import reading, sharing
from migrate_responses.rules.streams import (
    chunks,
    empty_steps,
    failures,
    generators,
    naming,
    resuming,
    usage,
)
from migrate_responses.rules.streams.survey import Reads, survey
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def consumer(context: Context, use: Use) -> Steps:
    found = kinds.sources(context, use.cell, "result")
    requests = (request for site in found.sites for request in site.requests)
    if not any(request.options["stream"] or request.options.unseen for request in requests):
        yield reading.unsupported(context, use, "the result")
        return
    loop, reads = use.node, survey(context, use)
    yield from _read_as_stream(context, use, found)
    features = set(failures.features(context, found))
    if not empty_steps.ignores_empty_text(context, loop, reads):
        features |= {generators.EVERY_STEP, *[generators.MAY_CALL] * found.may_call()}
    sees_usage_step = usage.is_step_seen(context, found, loop, reads)
    yield from usage.check_step(context, found, loop, reads, sees_usage_step)
    can_be_none = not reads.tests_a_level or generators.EVERY_STEP not in features
    if reads.are_local and reads.names <= {"content"} and can_be_none and not sees_usage_step:
        yield from _as_text(context, use, reads, features)
    else:
        yield from _as_records(context, use, reads, features, sees_usage_step)


def handed_on(context: Context, use: Use) -> Steps:
    if empty_steps.is_streamlit_writer(context, use) and use.cell.node:
        found = kinds.sources(context, use.cell, "result")
        calls = (request.call.node for site in found.sites for request in site.requests)
        is_async = any(isinstance(context.tree.parent(call), cst.Await) for call in calls)
        yield from _read_as_stream(context, use, found)
        helper = generators.text(is_async, failures.features(context, found))
        yield Wrap(use.cell.node, (helper, "("), (")",))
    elif not doubles.receives(context, use):
        yield unseen.escape(context, use, "whole-object", "the result")


def _as_text(context: Context, use: Use, reads: Reads, features: set[str]) -> Steps:
    stream, is_bare = _iterated(use), generators.EVERY_STEP not in features
    generator = generators.text if is_bare else generators.pieces
    yield from reading.follow(context, use, chunks.chunk("text" if is_bare else "piece"))
    yield from resuming.check(context, use, features)
    yield Wrap(stream, (generator(_is_async(use), frozenset(features)), "("), (")",))
    for probe in reads.probes:
        yield Known(probe, True) if reading.is_only_tested(context, probe) else text(probe, "True")
    yield from naming.tidy(context, use.node, stream, reads, is_bare)


def _as_records(
    context: Context, use: Use, reads: Reads, features: set[str], sees_usage_step: bool
) -> Steps:
    found, loop = kinds.sources(context, use.cell, "result"), use.node
    has_usage_step = sees_usage_step or "usage" in reads.names or not reads.are_local
    is_asked = has_usage_step and usage.is_asked(context, found)
    features |= {*reads.names, *[generators.MAY_CALL] * found.may_call()}
    features |= {*["usage"] * (is_asked or sees_usage_step), *[generators.USAGE_STEP] * is_asked}
    form: chunks.Form = "record or usage" if is_asked or sees_usage_step else "record"
    yield from reading.follow(context, use, chunks.chunk(form if reads.are_local else "shared"))
    if found.offer_custom() and "tool_calls" in features:
        yield Problem("unsupported-read", loop, "streamed calls of custom tools have no rewrite")
    if found.offer("functions") and not features.isdisjoint(("finish_reason", "tool_calls")):
        yield Problem("unsupported-read", loop, "a streamed legacy `function_call` has no rewrite")
    yield from resuming.check(context, use, features)
    helper = generators.deltas(_is_async(use), frozenset(features))
    yield Wrap(_iterated(use), (helper, "("), (", usage=True)" if is_asked else ")",))


def _read_as_stream(context: Context, use: Use, found: Sources) -> Steps:
    """What any generator requires. It cannot read a string or a list that arrives here too."""
    read = use.cell.node or use.node
    yield Then(sharing.exclusive, use.cell, "result")
    yield from failures.check(context, found, use.node)
    for value in context.present(use.cell):
        if value.node and not hasattr(value, "use") and not doubles.is_double(context, value):
            message = f"{context.code(read)} may also be {context.code(value.node)}"
            yield Problem("mixed-reader", read, message, trail=(value.node,))


def _iterated(use: Use) -> Node:
    callee = nodes.dotted(getattr(use.node, "func", None))
    if use.cell.node is None or callee in ("next", "anext") or isinstance(use.node, cst.Tuple):
        raise CannotRewrite(use.node, "the stream is read one chunk at a time")
    return use.cell.node


def _is_async(use: Use) -> bool:
    return getattr(use.node, "asynchronous", None) is not None
