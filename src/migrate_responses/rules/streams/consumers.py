"""Code that iterates over a stream gets a generator of what it reads, in place of the events."""

from dataclasses import dataclass, field

import libcst as cst

from migrate_responses import doubles
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import kinds, unseen
from migrate_responses.rewrite.edits import Bare, CannotRewrite, Edit, Replace, Wrap, remove
from migrate_responses.rules.results import reading, sharing
from migrate_responses.rules.streams import chunks, generators, usage
from migrate_responses.rules.streams.empty_chunks import Idle
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TAKE_TEXT = "write_stream"  # of Streamlit, which reads chat chunks and strings alike


@dataclass
class _Reads:
    fields: set[str] = field(default_factory=set)
    contents: set[Node] = field(default_factory=set)
    parts: set[Node] = field(default_factory=set)
    are_local: bool = True  # all within the loop, and of this loop's chunks alone


def consumer(context: Context, use: Use) -> Steps:
    found = kinds.sources(context, use.cell, "result")
    if not any(
        request.options["stream"] or request.options.unseen
        for site in found.sites
        for request in site.requests
    ):
        yield reading.unsupported(context, use, "the result")
        return
    stream, loop = _iterated(context, use), use.node
    yield Then(sharing.exclusive, use.cell, "result")
    yield from _only_streams(context, use)
    reads = _survey(context, use)
    is_async = getattr(loop, "asynchronous", None) is not None
    is_idle = reads.are_local and Idle(context, loop, reads.contents, reads.parts).holds()
    as_text = is_idle and reads.fields <= {"content"}
    yield from reading.follow(context, use, chunks.chunk(as_text))
    if as_text:
        yield Wrap(stream, (generators.text(is_async), "("), (")",))
        yield from _shorten(context, loop, stream, reads)
        return
    features = set(reads.fields)
    with_usage = usage.is_asked(context, found)
    features |= {"usage", "usage asked"} if with_usage else set()
    features |= {"may call"} if found.may_call() else set()
    features |= set() if is_idle else {"opening"}
    if found.offer_custom() and "tool_calls" in features:
        yield Problem("unsupported-read", loop, "streamed calls of custom tools have no rewrite")
    if found.offer("functions") and not features.isdisjoint(("finish_reason", "tool_calls")):
        yield Problem("unsupported-read", loop, "a streamed legacy `function_call` has no rewrite")
    helper = generators.deltas(is_async, frozenset(features))
    yield Wrap(stream, (helper, "("), (", usage=True)" if with_usage else ")",))


def handed_on(context: Context, use: Use) -> Steps:
    callee = use.given.maker.key if use.given and use.given.maker else None
    roots = unseen.callee_roots(context, use)
    is_streamlit = all(root.startswith("streamlit.") for root in roots)
    is_writer = callee == _TAKE_TEXT or any(root.endswith(_TAKE_TEXT) for root in roots)
    if is_streamlit and is_writer and not use.nested and use.cell.node:
        found = kinds.sources(context, use.cell, "result")
        calls = (request.call.node for site in found.sites for request in site.requests)
        is_async = any(isinstance(context.tree.parent(call), cst.Await) for call in calls)
        yield Then(sharing.exclusive, use.cell, "result")
        yield from _only_streams(context, use)
        yield Wrap(use.cell.node, (generators.text(is_async), "("), (")",))
    elif not doubles.receives(context, use):
        yield unseen.escape(context, use, "whole-object", "the result")


def _only_streams(context: Context, use: Use) -> Steps:
    """A string or an empty list can be iterated over too, but not by the generator."""
    for value in context.present(use.cell):
        if value.node and not hasattr(value, "use") and not doubles.is_double(context, value):
            message = (
                f"{context.code(use.cell.node or use.node)} may also be {context.code(value.node)}"
            )
            yield Problem("mixed-reader", use.cell.node or use.node, message, trail=(value.node,))


def _iterated(context: Context, use: Use) -> Node:
    callee = nodes.dotted(getattr(use.node, "func", None))
    if use.cell.node is None or callee in ("next", "anext") or isinstance(use.node, cst.Tuple):
        raise CannotRewrite(use.node, "the stream is read one chunk at a time")
    return use.cell.node


def _survey(context: Context, iteration: Use) -> _Reads:
    graph, reads = context.graph, _Reads()
    loop = iteration.node
    scope = context.tree.parent(loop) if isinstance(loop, cst.CompFor) else loop
    pending = [iteration]
    for current in pending:
        for value in graph.results(current):
            for use in graph.uses(value):
                inside = scope is not None and context.tree.holds(scope, use.node)
                reads.are_local &= inside and context.present(use.cell) == [value]
                reads.parts.update([use.cell.node] if use.cell.node else [])
                if use.kind == "has":
                    reads.parts.add(use.node)
                    reads.fields.update({str(use.key)}.intersection(generators.FIELDS))
                elif use.key in generators.FIELDS:
                    reads.fields.add(str(use.key))
                    reads.contents.add(use.node)
                elif use.result and use not in pending:
                    reads.parts.add(use.node)
                    pending.append(use)
    return reads


def _shorten(context: Context, loop: Node, stream: Node, reads: _Reads) -> list[Edit]:
    """Let the loop name the text itself, and drop a generator expression that only passes it on."""
    tree, content = context.tree, next(iter(reads.contents), None)
    if content is None or len(reads.contents) > 1:
        return []
    parent = tree.parent(content)
    is_defaulted = isinstance(parent, cst.BooleanOperation) and nodes.string(parent.right) == ""
    value = parent if parent and is_defaulted else content
    whole = tree.parent(loop)
    if isinstance(loop, cst.CompFor) and isinstance(whole, cst.GeneratorExp) and whole.elt is value:
        if all(condition.test in reads.parts for condition in loop.ifs) and not whole.lpar:
            return [Replace(whole, (Bare(stream),))]
    if isinstance(loop, cst.For) and (name := nodes.assigned_name(tree, value)):
        line = nodes.statement_of(tree, name)
        is_only = all(tree.holds(line, part) for part in reads.parts)
        if is_only and line is loop.body.body[0] and len(loop.body.body) > 1:
            return [Replace(loop.target, (name,)), remove(line)]
    return []
