"""The JSON of a post's reply, which has no `output_text`."""

from collections.abc import Mapping

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import kinds, unseen
from migrate_responses.queries.kinds import Kind, Reader
from migrate_responses.rewrite.edits import CannotRewrite, Helper, Known, Operand, Replace, Wrap
from migrate_responses.rules.http.posts import Post
from migrate_responses.rules.results import aliases, choices, reading, sharing, usage
from migrate_responses.rules.results.reading import Shape, same, then
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

OUTPUT_TEXT = Helper(
    "_output_text",
    lambda _: (
        """\
def _output_text(body: ${typing.Any}) -> str:
    messages = (item for item in body["output"] if item["type"] == "message")
    parts = (part for message in messages for part in message["content"])
    return "".join(part["text"] for part in parts if part["type"] == "output_text")
"""
    ),
)
FINISH_REASON = Helper(
    "_finish_reason_of",
    lambda _: (
        """\
def _finish_reason_of(body: ${typing.Any}) -> str:
    if details := body.get("incomplete_details"):
        return "content_filter" if details["reason"] == "content_filter" else "length"
    calls = any(item["type"] == "function_call" for item in body["output"])
    return "tool_calls" if calls else "stop"
"""
    ),
)


def reply(context: Context, post: Post) -> Steps:
    return reading.follow(context, post.use, HTTP)


def _keyed(
    kind: Kind, what: str, readers: Mapping[str, Reader], renamed: Mapping[str, str]
) -> Shape:
    """A JSON object, read by subscript, `get` and `in`."""

    def item(context: Context, use: Use) -> Steps:
        if use.key in renamed and use.key_node and (use.kind == "contains" or use.key != "choices"):
            yield Then(sharing.exclusive, use.cell, kind)
            yield restring(use.key_node, renamed[str(use.key)])
        if use.key not in readers:
            yield Problem("unsupported-read", use.node, f"this read of {what} has no equivalent")
        elif use.kind == "item":
            yield from readers[str(use.key)](context, use)
        elif use.key not in renamed and readers[str(use.key)] is not same and use.key != "usage":
            test = context.tree.enclosing(use.node, cst.Comparison)
            assert test is not None
            yield Then(sharing.exclusive, use.cell, kind)
            yield Known(test, isinstance(test.comparisons[0].operator, cst.In))

    def get(context: Context, use: Use) -> Steps:
        if read := kinds.as_item(context, use):
            yield from item(context, read)
        else:
            yield reading.unsupported(context, use, what)

    uses = {"item": item, "contains": item, **dict.fromkeys(("format", "argument"), _shown)}
    return Shape(kind, what, {"get": get}, uses)


def _shown(context: Context, use: Use) -> Steps:
    if not _is_on_failure(context, use.node):
        yield unseen.escape(context, use, "whole-object", "the reply's JSON")


def _is_on_failure(context: Context, node: Node) -> bool:
    """Whether this runs only when the request failed: the body of an error is the same."""
    tree = context.tree
    for outer in tree.ancestors(node):
        if isinstance(outer, cst.ExceptHandler):
            return True
        for statement in getattr(outer, "body", ()) if isinstance(outer, cst.IndentedBlock) else ():
            is_before = tree.spot(statement).end <= tree.spot(node).start
            if is_before and isinstance(statement, cst.If) and _succeeds(tree.text(statement.test)):
                if tree.text(statement.body.body[-1]).startswith("return"):
                    return True
        if isinstance(outer, cst.If | cst.IfExp) and not tree.holds(outer.test, node):
            if _succeeds(tree.text(outer.test)) is (not tree.holds(outer.body, node)):
                return True
    return False


def _succeeds(test: str) -> bool | None:
    """Whether this test holds for a good reply, if it is one of the usual tests of that."""
    test = " ".join(test.replace("'", '"').split())
    if " and " in test or " or " in test:
        return None
    is_negated = test.startswith("not ")
    good = (".status_code == 200", ".ok", ".is_success", ".status_code < 400", ".status_code < 300")
    bad = (".status_code != 200", ".status_code >= 400", ".status_code >= 300", ".is_error")
    if test.endswith(good) or test.startswith(('"choices" in ', '"error" not in ')):
        return not is_negated
    if test.endswith(bad) or test.startswith(('"error" in ', '"choices" not in ')):
        return is_negated
    return None


def _choices(context: Context, use: Use) -> Steps:
    parent, base = context.tree.parent(use.node), reading.base(use)
    index = nodes.index_of(parent) if isinstance(parent, cst.Subscript) else None
    yield Then(sharing.exclusive, use.cell, "body")
    if parent and index and context.tree.text(index) == "0" and isinstance(use.node, cst.Subscript):
        yield Replace(parent, (base,))
    elif choices.emptiness_test(context, use.node) and use.key_node:
        yield restring(use.key_node, "output")
        return
    elif isinstance(use.node, cst.Call) and len(use.node.args) == 2:  # `get`, with a default
        default = use.node.args[1].value
        if context.tree.text(default) != "[{}]" or not parent or not index:
            raise CannotRewrite(use.node, "this default for `choices` has no rewrite")
        yield Replace(parent, ('{"output": [], **', Operand(base), "}"))
    else:
        raise CannotRewrite(use.node, "the list of choices is kept under a name")
    yield from reading.follow(context, use, _CHOICES)


def _message(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "body choice")
    yield from aliases.collapse(context, use.node, reading.base(use))
    yield from reading.follow(context, use, _MESSAGE)


def _content(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "body message")
    yield Replace(use.node, (OUTPUT_TEXT, "(", reading.base(use), ")"))
    uses = (each for value in context.graph.results(use) for each in context.graph.uses(value))
    default = (
        use.node.args[1].value if isinstance(use.node, cst.Call) and use.node.args[1:] else None
    )
    if default is not None and nodes.string(default) != "":
        yield Wrap(use.node, (), (" or ", default), loose=True)
    elif any(
        each.kind == "compare" and nodes.presence_test(context.tree, each.node) for each in uses
    ):
        yield Wrap(use.node, (), (" or None",), loose=True)


def _finish_reason(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "body choice")
    yield Replace(use.node, (FINISH_REASON, "(", reading.base(use), ")"))


def _text(context: Context, use: Use) -> Steps:
    """The body as text may be parsed, or shown when it is an error."""
    for value in () if _is_on_failure(context, use.node) else context.graph.results(use):
        for each in context.graph.uses(value):
            if unseen.callee_roots(context, each) == {"json.loads"} and each.given:
                yield from reading.follow(
                    context, next(u for u in each.given.uses if u.call), _BODY
                )
            elif each.kind != "test":
                yield from _shown(context, each)


def _counts(kind: Kind, *names: str, **more: Reader) -> Shape:
    return _keyed(kind, "the usage", {**dict.fromkeys(names, same), **more}, usage.RENAMED)


_USAGE = _counts(
    "body usage",
    *("total_tokens", "prompt_tokens", "completion_tokens"),
    prompt_tokens_details=then(_counts("body usage", "cached_tokens")),
    completion_tokens_details=then(_counts("body usage", "reasoning_tokens")),
)
_MESSAGE = _keyed("body message", "the message", {"content": _content}, {})
_CHOICE = _keyed(
    "body choice", "the choice", {"message": _message, "finish_reason": _finish_reason}, {}
)
_CHOICES = Shape("body choices", "the list of choices", {}, {"item": then(_CHOICE)})
_BODY = _keyed(
    "body",
    "the reply's JSON",
    {"choices": _choices, "usage": then(_USAGE), **dict.fromkeys(("id", "model", "error"), same)},
    {"choices": "output"},
)
HTTP = Shape(
    "http",
    "the HTTP response",
    {
        "json": reading.called(_BODY),
        **dict.fromkeys(("text", "content"), _text),
        **dict.fromkeys(("status_code", "ok", "is_success", "is_error", "raise_for_status"), same),
        **dict.fromkeys(("headers", "reason", "reason_phrase", "elapsed", "close"), same),
    },
    {"enter": same, "format": same},
)
