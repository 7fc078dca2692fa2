"""The JSON of a post's reply, which has no `output_text`."""

from collections.abc import Iterator, Mapping

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Container, Outside, Use
from migrate_responses.queries import logged, missing_text, reads, unseen
from migrate_responses.queries.kinds import Kind, Reader
from migrate_responses.rewrite.edits import CannotRewrite, Helper, Known, Operand, Replace, Wrap
from migrate_responses.rules.http import failure
from migrate_responses.rules.http.posts import Post
from migrate_responses.rules.results import (
    aliases,
    choices,
    reading,
    sharing,
    text,
    usage,
    whole_objects,
)
from migrate_responses.rules.results.reading import Shape, same, then
from migrate_responses.syntax import nodes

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
CONTENT = Helper(
    "_content_of",
    lambda _: (
        """\
def _content_of(body: ${typing.Any}) -> ${str?}:
    messages = (item for item in body["output"] if item["type"] == "message")
    parts = [part for message in messages for part in message["content"]]
    refused = any(part["type"] == "refusal" for part in parts)
    return None if refused else "".join(part["text"] for part in parts)
"""
    ),
)
CONTENT_OR = Helper(
    "_content_or",
    lambda _: (
        """\
def _content_or(body: ${typing.Any}, default: ${typing.Any}) -> ${typing.Any}:
    return ${_content_of}(body) if body["output"] else default
"""
    ),
    needs=(CONTENT,),
)
FINISH_REASON = Helper(
    "_finish_reason_of",
    lambda _: (
        """\
def _finish_reason_of(body: ${typing.Any}) -> str:
    if body.get("status") == "failed":
        raise RuntimeError(body["error"])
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

    def field(context: Context, use: Use) -> Steps:
        read = reads.by_key(context, use)
        if read is None or read.key not in readers:
            yield Problem("unsupported-read", use.node, f"this read of {what} has no equivalent")
            return
        name, is_test = str(read.key), read.kind == "has"
        if _may_be_the_default(context, read) and not _allows_for_it(context, read):
            raise CannotRewrite(read.node, "after an error, this reads the default for `choices`")
        if name in renamed and read.key_node and (is_test or name != "choices"):
            yield Then(sharing.exclusive, read.cell, kind)
            yield restring(read.key_node, renamed[name])
        if not is_test or name == "error":
            yield from readers[name](context, read)
        elif name not in renamed and readers[name] is not same and name != "usage":
            yield Then(sharing.exclusive, read.cell, kind)
            yield Known(read.node, _asks_for_presence(read))

    uses = {"item": field, "contains": field, **dict.fromkeys(("format", "argument"), _shown)}
    return Shape(kind, what, {"get": field}, uses)


def _may_be_the_default(context: Context, read: Use) -> bool:
    """Whether what is read from comes by way of `.get("choices", [{}])`."""

    def before(use: Use) -> Iterator[Use]:
        made = (value.use for value in context.present(use.cell) if isinstance(value, Outside))
        return (reads.step(context, each)[0] for each in made if each)

    steps = reach(before(read), before)
    return any(each.key == "choices" and reads.default_of(each) is not None for each in steps)


def _allows_for_it(context: Context, read: Use) -> bool:
    """Whether it is a step of `.get("message", {}).get("content")`."""
    default = reads.default_of(read)
    if read.key == "message":
        return default is not None and context.tree.text(default) == "{}"
    return read.key == "content" and isinstance(read.node, cst.Call)


def _asks_for_presence(test: Use) -> bool:
    return isinstance(cst.ensure_type(test.node, cst.Comparison).comparisons[0].operator, cst.In)


def _shown(context: Context, use: Use) -> Steps:
    if failure.only_on_failure(context, use.node):
        return
    if logged.only_logs(context, use):
        yield whole_objects.logged_note(use, "the reply's JSON")
    else:
        yield unseen.escape(context, use, "whole-object", "the reply's JSON")


def _error(context: Context, read: Use) -> Steps:
    """A success had no such key, and now has `"error": null`. The new code suits both."""
    if read.kind != "has" and failure.only_on_failure(context, read.node):
        return
    error = (Operand(reading.base(read)), '.get("error")')
    default = reads.default_of(read)
    if read.kind == "has":
        if any(not isinstance(v, Outside | Container) for v in context.present(read.cell)):
            raise CannotRewrite(read.node, "this may also look for the word in a text")
        yield reading.by_truth(context, read.node, _asks_for_presence(read), *error)
    elif isinstance(read.node, cst.Subscript):
        message = "this no longer raises after a success, whose `error` is null"
        yield Problem("unsupported-read", read.node, message, fix='Use `.get("error")`.')
    elif default is not None and not nodes.is_none(default):
        yield Replace(read.node, error)
        yield Wrap(read.node, (), (" or ", default), loose=True)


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
        if not _is_one_empty_dict(default) or not parent or not index:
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
    is_exact = missing_text.must_be_exact(context, use)
    compared = (missing_text.compared_with(context, v) for v in context.graph.results(use))
    tells_none = is_exact or any(None in each for each in compared)
    default = reads.default_of(use)  # it is taken after a chain of `get` on the body of an error
    default_matters = tells_none if default is None else nodes.string(default) != ""
    if default_matters and _may_be_the_default(context, use):
        yield Replace(use.node, (CONTENT_OR, "(", reading.base(use), ", ", default or "None", ")"))
        return
    yield Replace(use.node, (CONTENT if is_exact else OUTPUT_TEXT, "(", reading.base(use), ")"))
    if (empty := text.empty_default(context, use)) and not is_exact:
        yield Replace(empty, (use.node,))
    elif not is_exact and tells_none:
        yield Wrap(use.node, (), (" or None",), loose=True)


def _finish_reason(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "body choice")
    yield Replace(use.node, (FINISH_REASON, "(", reading.base(use), ")"))


def _text(context: Context, use: Use) -> Steps:
    """The body as text may be parsed, or shown when it is an error."""
    if failure.only_on_failure(context, use.node):
        return
    for value in context.graph.results(use):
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
    {"choices": _choices, "usage": then(_USAGE), "error": _error, "id": same, "model": same},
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


def _is_one_empty_dict(node: cst.BaseExpression) -> bool:
    match node:
        case cst.List(elements=[cst.Element(value=cst.Dict(elements=[]))]):
            return True
    return False
