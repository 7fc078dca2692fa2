"""Rewrite the reads of a reply's content, token usage and finish reason."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Untied
from migrate_responses.flow.model import Constant, Container, Instance, Outside, Use, Value
from migrate_responses.queries import doubles, unseen
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Operand,
    Piece,
    Replace,
    Unused,
    Wrap,
    text,
)
from migrate_responses.rules.langchain import fakes, following, shapes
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
    if is_property and any(_needs_a_plain_str(context, each) for each in uses):
        yield Untied(Wrap(node, ("str(",), (")",)))


def _needs_a_plain_str(context: Context, use: Use) -> bool:
    roots = unseen.callee_roots(context, use)
    return use.key == "__class__" or any(r.startswith(langchain.NEED_A_PLAIN_STR) for r in roots)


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
        elif walk.has_tools and _is_another_providers(value):
            message = "another provider's reply gets here too, whose content may hold tool calls"
            yield Problem(REPLY, use.node, message, final=True)
        elif isinstance(value, Outside) and _is_message(context, value, followed):
            continue
        elif isinstance(value, Outside):
            yield from unseen.source(
                context, value, use.cell, REPLY, f"what {context.code(use.node)} reads"
            )
        elif isinstance(value, Instance) or (use.call and isinstance(value, Constant | Container)):
            message = f"{context.code(use.node)} also reads {context.code(value.node or use.node)}"
            yield Problem(REPLY, use.node, f"{message}, which is no message", final=True)


def _is_another_providers(value: Value) -> bool:
    root = getattr(value, "root", None) or ""
    return root.startswith(langchain.PROVIDERS_WITH_BLOCKS)


def _is_message(context: Context, value: Outside, followed: set[Node | None]) -> bool:
    """Whether it is made where a reply is, by LangChain, or by running a chain."""
    if value.node in followed or langchain.short_name(value.root):
        return True
    causes = context.graph.causes(value)
    return all(isinstance(each.node, cst.BinaryOperation) for each in causes) or (
        all(langchain.short_name(getattr(each, "root", None)) for each in causes)
    )


def prediction(walk: Walk, method: Use) -> Steps:
    """The `predict` of LangChain 0.x gives a reply's content, and raises if that is a list."""
    context, read = walk.context, method.node
    call, walks = nodes.invocation(context.tree, read), (walk, *following.of_all(context).values())
    if not isinstance(read, cst.Attribute) or call is None:
        raise CannotRewrite(read, "`predict` is not called where it stands")
    if not call.args or call.args[0].keyword or call.args[0].star:
        raise CannotRewrite(call, "`predict` has a rewrite only with its text given by position")
    for value in context.present(method.cell):
        if not any(each.has(value, shapes.MODEL) for each in walks):
            raise CannotRewrite(read, f"this may also run {context.code(value.node or read)}")
    yield Untied(text(read.attr, "invoke"))
    yield Untied(Wrap(call, (), (".text()",), inner=True))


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
        yield from _usage(context, use, read)
    elif read.key == "finish_reason":
        yield from _finish_reason(walk, use, read)
    elif langchain.USAGE_KEYS[read.key] != read.key:
        yield restring(read.key_node, langchain.USAGE_KEYS[read.key])


def _is_openais(context: Context, value: Value, followed: set[Node | None]) -> bool:
    if isinstance(value, Container):
        return not context.graph.entries(value)
    root = getattr(value, "root", None) or ""
    is_rival = langchain.short_name(root) not in ("", langchain.INIT, *langchain.MODELS)
    return value.node in followed and not (is_rival and not root.startswith("langgraph"))


def _usage(context: Context, use: Use, read: KeyedRead) -> Steps:
    owner = use.cell.node
    reply: Piece
    if isinstance(owner, cst.Attribute) and owner.attr.value == "response_metadata":
        reply = Operand(owner.value)
    else:
        reply, variable = _reply_beside(context, use)
        yield Unused(variable, context.tree.text(variable))
    defaults = [each.value for each in getattr(read.made.node, "args", ())[1:]]
    has_default = defaults and not nodes.is_none(defaults[0])
    fallback = (" or ", Operand(defaults[0])) if has_default else ()
    yield Replace(read.made.node, (reply, ".usage_metadata", *fallback))


def _reply_beside(context: Context, use: Use) -> tuple[str, Node]:
    """For a variable that holds `reply.response_metadata`: `reply`, if it is set only once."""
    tree, values = context.tree, context.present(use.cell)
    scope = tree.enclosing(use.node, cst.FunctionDef, cst.Lambda, cst.Module)
    made = values[0].node if len(values) == 1 else None
    assignment = tree.parent(made) if made else None
    if isinstance(made, cst.Attribute) and isinstance(made.value, cst.Name) and scope:
        name = made.value.value
        same = (each for each in tree.within(scope, cst.Name) if each.value == name)
        bindings = [
            n for n in filter(context.graph.knows, same) if context.graph.cell(n).role == "bind"
        ]
        is_beside = scope is tree.enclosing(made, cst.FunctionDef, cst.Lambda, cst.Module)
        is_direct = isinstance(assignment, cst.Assign) and [
            nodes.dotted(each.target) for each in assignment.targets
        ] == [nodes.dotted(use.cell.node)]
        if isinstance(assignment, cst.Assign) and is_beside and is_direct and len(bindings) == 1:
            return name, assignment.targets[0].target
    raise CannotRewrite(
        use.node, "the usage is read from metadata that is kept apart from its reply"
    )


def _finish_reason(walk: Walk, use: Use, read: KeyedRead) -> Steps:
    """A test for an early end reads its reason, and without tools one for "stop" the status."""
    context, owner = walk.context, use.cell.node
    tests = _tests_of(context, read)
    reasons = {nodes.string(literal) for literal in tests}
    if reasons == {"stop"} and not walk.has_tools:
        yield restring(read.key_node, "status")
        yield from (restring(literal, "completed") for literal in tests)
    elif reasons <= set(_REASONS) and owner:
        details = '.get("incomplete_details", {}).get("reason")'
        yield Replace(read.made.node, (Operand(owner), details))
        yield from (restring(each, _REASONS[str(nodes.string(each))]) for each in tests)
    else:
        message = "the finish reason has other values on Responses, and this use has no rewrite"
        yield Problem(REPLY, read.made.node, message, final=True)


def _tests_of(context: Context, read: KeyedRead) -> list[Node]:
    """What the value is compared with. Any other use of it stands for itself."""
    graph, found = context.graph, list[Node]()
    values = graph.origins(read.made.result) if read.made.result else []
    made = [value for value in values if value.node is read.made.node]
    for use in dict.fromkeys(use for value in made for use in graph.uses(value)):
        compared = nodes.comparison(context.tree, use.cell.node) if use.cell.node else None
        is_alone = all(value in made for value in context.present(use.cell))
        found.append(compared[2] if compared and use.kind == "compare" and is_alone else use.node)
    return found
