"""Chat Completions' spellings in what a Responses call sends."""

from collections.abc import Iterator

from migrate_responses.checks import calls, guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Container, Outside, Use
from migrate_responses.queries import unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.rules.common.shapes import KEYED
from migrate_responses.sdk.keywords import CHAT_ONLY
from migrate_responses.syntax.tree import Node

Problems = Iterator[Problem]

# Each of chat's keywords that has another name, with that name and how its value is written.
_RENAMED = {
    "messages": ("input", "..."),
    "max_tokens": ("max_output_tokens", "..."),
    "max_completion_tokens": ("max_output_tokens", "..."),
    "reasoning_effort": ("reasoning", '{"effort": ...}'),
    "response_format": ("text", '{"format": ...}'),
    "verbosity": ("text", '{"verbosity": ...}'),
    "logprobs": ("include", '["message.output_text.logprobs"]'),
    "functions": ("tools", '[{"type": "function", ...}]'),
    "function_call": ("tool_choice", "..."),
}
_PARTS = {"text": "input_text", "image_url": "input_image", "file": "input_file"}


def check(call: ResponsesCall) -> Problems:
    for rule in (_keywords, _definitions, _messages):
        yield from rule(call)


def dicts_in(context: Context, given: list[Option]) -> list[Options]:
    """The dicts that these options hold, themselves or in a list."""
    values = (value for option in given for value, _ in context.elements(option.cell))
    found = dict.fromkeys(v for v in values if isinstance(v, Container) and v.shape == "dict")
    return [options.of_dict(context, container) for container in found]


def new_items(call: ResponsesCall, asker: object) -> list[Options]:
    """The dicts in `input`; none if this asker has had the same input from another call."""
    context, given = call.context, call.options["input"]
    key = (asker, frozenset(value for option in given for value in context.present(option.cell)))
    is_new = context.answers.setdefault(key, call.use) is call.use
    return dicts_in(context, given) if is_new else []


def _keywords(call: ResponsesCall) -> Problems:
    context = call.context
    for option in call.options:
        name, fix = option.name, f"Remove `{option.name}`; it has no equivalent."
        new, value = _RENAMED.get(name, ("", ""))
        if name == "response_format" and call.method != "create" and call.method != "post":
            new, value = "text_format", "Model"
        if not new and name not in CHAT_ONLY:
            continue
        if option.home is None or _is_sent(call, call.options, option, call.options[new]):
            fix = f"Write `{new}={value}`." if new else fix
            yield _fault("chat-keyword", option.node, f"Responses takes no `{name}`", fix)
    for fields in dicts_in(context, call.options["stream_options"]):
        for option in fields["include_usage"]:
            if _is_sent(call, fields, option, []):
                fix = "Remove it; the last event holds the usage unasked."
                yield _fault("chat-keyword", option.node, "Responses takes no `include_usage`", fix)


def _definitions(call: ResponsesCall) -> Problems:
    context, given = call.context, call.options
    texts = dicts_in(context, given["text"])
    tools = dicts_in(context, given["tools"])
    for group, what, keys in (
        (tools, "a tool", ("function", "custom")),
        (dicts_in(context, given["tool_choice"]), "`tool_choice`", ("function", "custom")),
        (dicts_in(context, [o for t in texts for o in t["format"]]), "a format", ("json_schema",)),
    ):
        flat = [option for fields in group for option in fields["name"]]
        for fields in group:
            for option in (option for key in keys for option in fields[key]):
                if not fields["name"] and _is_sent(call, fields, option, flat):
                    message = f"the fields of {what} are nested under `{option.name}`"
                    yield _fault("nested-definition", option.node, message)
    for fields in tools:
        if fields["name"] and kind_of(context, fields) == "function":
            if not fields["strict"] and not fields.unseen:
                message = "this function tool does not set `strict`"
                yield Problem("strict-default", fields["name"][0].node, message, severity="note")
    for option in given["tools"] if call.method == "create" else ():
        for tool, _ in context.elements(option.cell):
            if isinstance(tool, Outside) and tool.node and tool.use and tool.use.kind == "call":
                if tool.root == "openai.pydantic_function_tool" and _is_written_in(call, tool.node):
                    message = "`create` sends the result of `pydantic_function_tool` nested"
                    fix = "Call `responses.parse`, or use `pydantic_responses_function_tool`."
                    yield _fault("nested-definition", tool.node, message, fix)


def _is_written_in(call: ResponsesCall, node: Node) -> bool:
    """Whether nothing but this call gets the value, so that no code can have converted it."""
    graph = call.context.graph
    uses = (use for value in graph.origins(node) for use in graph.uses(value))
    return all(use.node is call.use.node for use in uses)


def _messages(call: ResponsesCall) -> Problems:
    context = call.context
    items = new_items(call, _messages)
    typed = [option for fields in items for option in fields["call_id"]]
    for fields in items:
        for option in fields["role"]:
            roles = context.graph.strings(option.cell)
            if roles in ({"tool"}, {"function"}) and _is_sent(call, fields, option, typed):
                message = f"Responses has no role `{roles.pop()}`"
                yield _fault("chat-tool-message", option.node, message)
        for option in fields["tool_calls"] if fields["role"] else ():
            if _is_sent(call, fields, option, typed):
                message = "a message in `input` cannot hold `tool_calls`"
                fix = "Add the `function_call` items themselves: `history += response.output`."
                yield _fault("chat-tool-message", option.node, message, fix)
        problems = list(_parts(call, fields)) if fields["role"] else []
        if problems and not _is_inspected(call, fields, "content"):
            yield from problems


def _parts(call: ResponsesCall, message: Options) -> Problems:
    context = call.context
    listed = [o for o in message["content"] if not any(map(_is_dict, context.present(o.cell)))]
    parts = dicts_in(context, listed)
    right = [o for part in parts if kind_of(context, part) not in _PARTS for o in part["type"]]
    is_assistant = any("assistant" in context.graph.strings(o.cell) for o in message["role"])
    for part in parts:
        kind = kind_of(context, part)
        if kind in _PARTS and _is_sent(call, part, part["type"][0], right):
            new = "output_text" if is_assistant and kind == "text" else _PARTS[kind]
            flat = "" if kind == "text" else f", with the fields of `{kind}` one level up"
            fix = f"Use the type `{new}`{flat}."
            yield _fault("chat-content-part", part["type"][0].node, f"`{kind}` is chat's type", fix)
        for url in part["image_url"] if kind == "input_image" else ():
            values = context.present(url.cell)
            if all(map(_is_dict, values)) and _is_sent(call, part, url, []):
                fix = "Give the URL as a string, and `detail` beside it."
                yield _fault("chat-content-part", url.node, "`image_url` is a dict here", fix)


def _is_dict(value: object) -> bool:
    return isinstance(value, Container) and value.keyed


def _is_sent(call: ResponsesCall, fields: Options, option: Option, right: list[Option]) -> bool:
    """Whether a key of a dict surely gets to the call as it is, on some path.

    The graph does not know the order of events, so a dict that is looked into or that also goes
    elsewhere may well be converted, or be meant for another API.
    """
    context = call.context
    return (
        bool(context.present(option.cell))
        and not _is_inspected(call, fields, option.name)
        and not guards.has_alternative(context.tree, option.node, (each.node for each in right))
    )


def _is_inspected(call: ResponsesCall, fields: Options, key: str) -> bool:
    copies = list(fields.dicts)
    for container in copies:
        for use in call.context.graph.uses(container):
            is_read = use.kind in KEYED and key_of(use) in (None, key, "type", "role")
            if is_read or use.kind in ("keys", "iterate") or _goes_elsewhere(call, use):
                return True
        copies += [copy for copy in container.included_by if copy not in copies]
    return False


def _goes_elsewhere(call: ResponsesCall, use: Use) -> bool:
    context = call.context
    if use.kind == "argument" and use.given:
        if use.node is call.use.node or calls.calls_responses(context, use.given):
            return False
        if use.key in ("messages", "tools", "json") or sites_given(context, use):
            return True
    return unseen.may_modify(context, use)


def _fault(code: str, node: Node, message: str, fix: str = "") -> Problem:
    return Problem(code, node, message, fix=fix, severity="fault")
