"""Chat Completions' keywords, tools and formats in a Responses call."""

from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.sent import Problems, dicts_in, fault, is_sent
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Outside
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.sdk.keywords import CHAT_ONLY
from migrate_responses.syntax.tree import Node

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
# Keywords of other APIs, and slips, each with the one that is meant.
_FOREIGN = {
    **dict.fromkeys(
        ("system", "system_prompt", "system_instruction", "instruction"), "instructions"
    ),
    **dict.fromkeys(("inputs", "message", "contents", "attachments"), "input"),
    **dict.fromkeys(("format", "json_schema", "output_format"), "text"),
    **dict.fromkeys(("max_new_tokens", "max_output_token"), "max_output_tokens"),
    **dict.fromkeys(("previous_id", "thread_id"), "previous_response_id"),
    "conversation_id": "conversation",
    "tool_resources": "tools",
    "tool_outputs": "input",
}


def check(call: ResponsesCall) -> Problems:
    yield from _keywords(call)
    yield from _foreign_keywords(call)
    yield from _definitions(call)


def _keywords(call: ResponsesCall) -> Problems:
    context = call.context
    for option in call.options:
        name, fix = option.name, f"Remove `{option.name}`; it has no equivalent."
        new, value = _RENAMED.get(name, ("", ""))
        if name == "response_format" and call.method != "create" and call.method != "post":
            new, value = "text_format", "Model"
        if not new and name not in CHAT_ONLY:
            continue
        if option.home is None or is_sent(call, call.options, option, call.options[new]):
            fix = f"Write `{new}={value}`." if new else fix
            yield fault("chat-keyword", option.node, f"Responses takes no `{name}`", fix)
    for fields in dicts_in(context, call.options["extra_body"]):
        for option in (option for name in _RENAMED for option in fields[name]):
            if is_sent(call, fields, option):
                fix = "Write `{}={}`.".format(*_RENAMED[option.name])
                yield fault(
                    "refused-option", option.node, f"Responses takes no `{option.name}`", fix
                )
    for fields in dicts_in(context, call.options["stream_options"]):
        for option in fields["include_usage"]:
            if is_sent(call, fields, option, []):
                fix = "Remove it; the last event holds the usage unasked."
                yield fault("chat-keyword", option.node, "Responses takes no `include_usage`", fix)


def _foreign_keywords(call: ResponsesCall) -> Problems:
    """Any other unknown keyword may be new to the SDK, or belong to a tracer's wrapper."""
    for option in call.options:
        if meant := _FOREIGN.get(option.name):
            message, fix = f"Responses takes no `{option.name}`", f"Put it in `{meant}`."
        elif option.name == "stream" and call.method == "stream":
            message, fix = "`responses.stream` takes no `stream`", "Remove it."
        else:
            continue
        if option.home is None or is_sent(call, call.options, option):
            yield fault("refused-option", option.node, message, fix)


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
                if not fields["name"] and is_sent(call, fields, option, flat):
                    message = f"the fields of {what} are nested under `{option.name}`"
                    yield fault("nested-definition", option.node, message)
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
                    yield fault("nested-definition", tool.node, message, fix)


def _is_written_in(call: ResponsesCall, node: Node) -> bool:
    """Whether nothing but this call gets the value, so that no code can have converted it."""
    graph = call.context.graph
    uses = (use for value in graph.origins(node) for use in graph.uses(value))
    return all(use.node is call.use.node for use in uses)
