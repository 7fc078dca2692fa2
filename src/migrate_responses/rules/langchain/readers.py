"""Rewrite the reads of a reply's content, token usage and finish reason."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Untied
from migrate_responses.flow.model import Constant, Container, Instance, Outside, Use, Value
from migrate_responses.queries import doubles, unseen
from migrate_responses.rewrite.edits import CannotRewrite, Operand, Replace, Wrap, text
from migrate_responses.rules.langchain import fakes, following
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.walk import REPLY, KeyedRead, Walk
from migrate_responses.sdk import langchain
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


def content(walk: Walk, use: Use, is_property: bool) -> Steps:
    """`.text` suits both APIs and every provider, so the models that share it stay independent."""
    context, node = walk.context, use.node
    yield from _other_owners(walk, use, is_property)
    suffix = "" if is_property else "()"
    if isinstance(node, cst.Attribute):
        yield Untied(text(node.attr, "text"))
        if suffix:
            yield Untied(Wrap(node, (), (suffix,), inner=True))
    elif isinstance(node, cst.Call) and (is_property or not context.may_be_absent(use.cell)):
        name, call = node.args[1].value, (Operand(node.args[0].value), ".text()")  # `getattr`
        yield Untied(restring(name, "text") if is_property else Replace(node, call))
    else:
        raise CannotRewrite(node, "`content` is read in a way that has no rewrite")
    uses = (each for value in context.graph.results(use) for each in context.graph.uses(value))
    if is_property and any(
        r.startswith("yaml.") for u in uses for r in unseen.callee_roots(context, u)
    ):
        yield Untied(Wrap(node, ("str(",), (")",)))  # YAML refuses a subclass of `str`


def _other_owners(walk: Walk, use: Use, is_property: bool) -> Steps:
    """Whatever else the reader gets must have a `.text` that equals its `.content`."""
    context = walk.context
    followed = {value.node for value, _ in walk.reached}
    for value in context.present(use.cell):
        name, call = walking.made_by(value)
        given = call.keyword("content", 0) if call and name.endswith("Message") else None
        if doubles.is_double(context, value):
            walks = (walk, *following.of_all(context).values())
            mended = [read for each in walks for read in each.content_reads]
            yield from fakes.with_text(context, value, mended, is_property)
        elif given and any(isinstance(each, Container) for each in context.present(given.cell)):
            message = f"{context.code(use.node)} also reads a message with several parts"
            yield Problem(REPLY, use.node, message, trail=(given.node or use.node,), final=True)
        elif isinstance(value, Outside) and _is_message(context, value, followed):
            continue
        elif isinstance(value, Outside):
            yield from unseen.source(
                context, value, use.cell, REPLY, f"what {context.code(use.node)} reads"
            )
        elif isinstance(value, Instance) or (use.call and isinstance(value, Constant | Container)):
            message = f"{context.code(use.node)} also reads {context.code(value.node or use.node)}"
            yield Problem(REPLY, use.node, f"{message}, which is no message", final=True)


def _is_message(context: Context, value: Outside, followed: set[Node | None]) -> bool:
    """Whether it is made where a reply is, by LangChain, or by running a chain."""
    if value.node in followed or langchain.short_name(value.root):
        return True
    causes = context.graph.causes(value)
    return all(isinstance(each.node, cst.BinaryOperation) for each in causes) or (
        all(langchain.short_name(getattr(each, "root", None)) for each in causes)
    )


def metadata(walk: Walk, use: Use) -> Steps:
    context, read = walk.context, walking.keyed_read(use)
    assert read is not None
    followed = {value.node for value, _ in walk.reached}
    for value in context.present(use.cell):
        if doubles.is_double(context, value):
            yield doubles.stale(value.node or use.node, "this stands in for a reply's metadata")
        elif not _is_openais(context, value, followed):
            message = f"{context.code(read.made.node)} also reads what another source gives"
            yield Problem(REPLY, use.node, message, final=True)
    if read.key == "token_usage":
        yield _usage(context, use, read)
    elif read.key == "finish_reason":
        yield from _finish_reason(context, use, read)
    elif langchain.USAGE_KEYS[read.key] != read.key:
        yield restring(read.key_node, langchain.USAGE_KEYS[read.key])


def _is_openais(context: Context, value: Value, followed: set[Node | None]) -> bool:
    if isinstance(value, Container):
        return not context.graph.entries(value)
    root = getattr(value, "root", None) or ""
    is_rival = langchain.short_name(root) not in ("", langchain.INIT, *langchain.MODELS)
    return value.node in followed and not (is_rival and not root.startswith("langgraph"))


def _usage(context: Context, use: Use, read: KeyedRead) -> Replace:
    owner = use.cell.node
    if not isinstance(owner, cst.Attribute) or owner.attr.value != "response_metadata":
        raise CannotRewrite(
            use.node, "the usage is read from metadata that is kept apart from its reply"
        )
    defaults = [each.value for each in getattr(read.made.node, "args", ())[1:]]
    if defaults and not nodes.is_none(defaults[0]):
        parts = (Operand(owner.value), ".usage_metadata or ", Operand(defaults[0]))
        return Replace(read.made.node, parts)
    return Replace(read.made.node, (Operand(owner.value), ".usage_metadata"))


def _finish_reason(context: Context, use: Use, read: KeyedRead) -> Steps:
    """Only the reasons for an early end have a counterpart in every version."""
    graph, owner = context.graph, use.cell.node
    made = [v for v in graph.origins(read.made.result or use.cell) if v.node is read.made.node]
    for each in dict.fromkeys(each for value in made for each in graph.uses(value)):
        compared = each.cell.node and nodes.comparison(context.tree, each.cell.node)
        reason = nodes.string(compared[2]) if compared and each.kind == "compare" else None
        is_alone = all(value in made for value in context.present(each.cell))
        if compared and reason in _REASONS and is_alone:
            yield restring(compared[2], _REASONS[reason])
        else:
            message = (
                'the finish reason is used other than in a test for "length" or "content_filter"'
            )
            yield Problem(REPLY, each.node, message, final=True)
    assert owner is not None
    yield Replace(read.made.node, (Operand(owner), '.get("incomplete_details", {}).get("reason")'))
