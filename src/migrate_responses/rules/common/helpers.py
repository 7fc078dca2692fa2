"""The private functions that a module gains where an expression would be unreadable."""

from migrate_responses.rewrite.edits import Helper

# Chat's finish reasons that Responses gives in `incomplete_details`.
CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}
_RESPONSE = "${openai.types.responses.Response}"
_PARTS = '(part for item in response.output if item.type == "message" for part in item.content)'
_CALL = "${openai.types.responses.ResponseFunctionToolCall}"


def _finish_reason(features: frozenset[str]) -> str:
    lines = [
        f"def _finish_reason(response: {_RESPONSE}) -> str:",
        '    """Why the model stopped, under the name that Chat Completions gave it."""',
    ]
    if "may fail" in features:
        lines += [
            '    if response.status == "failed":',
            "        raise ${openai.OpenAIError}(response.error)",
        ]
    lines += [
        "    if details := response.incomplete_details:",
        '        return "content_filter" if details.reason == "content_filter" else "length"',
    ]
    if "tools" in features:
        lines += [
            '    if any(item.type in ("function_call", "custom_tool_call") for item in response.output):'
            if "custom" in features
            else '    if any(item.type == "function_call" for item in response.output):',
            '        return "tool_calls"',
        ]
    return "\n".join([*lines, '    return "stop"', ""])


def finish_reason(tools: bool, custom: bool = False, may_fail: bool = False) -> Helper:
    """A stream has raised for a failed response by the time that this is asked."""
    features = {"tools": tools or custom, "custom": custom, "may fail": may_fail}
    return Helper(
        "_finish_reason", _finish_reason, frozenset(k for k, on in features.items() if on)
    )


def _content(features: frozenset[str]) -> str:
    lines = [
        f"def _content(response: {_RESPONSE}) -> ${{str?}}:",
        '    """The reply\'s text. A refusal has None, where `output_text` is empty."""',
        '    if response.status == "failed":',
        "        raise ${openai.OpenAIError}(response.error)",
        "    for item in response.output:",
        '        if item.type == "message" and any(p.type == "refusal" for p in item.content):',
        "            return None",
        "    return response.output_text",
    ]
    if "tools" in features:
        lines[1] = (
            '    """The reply\'s text. A refusal or a bare tool call has None, not an empty text."""'
        )
        lines[4:4] = [
            '    if any(item.type.endswith("_call") for item in response.output):',
            "        return response.output_text or None",
        ]
    return "\n".join([*lines, ""])


def content(tools: bool) -> Helper:
    return Helper("_content", _content, frozenset({"tools"} if tools else ()))


REFUSAL = Helper(
    "_refusal",
    lambda _: (
        f"""\
def _refusal(response: {_RESPONSE}) -> ${{str?}}:
    parts = {_PARTS}
    return next((part.refusal for part in parts if part.type == "refusal"), None)
"""
    ),
)
LOGPROBS = Helper(
    "_logprobs",
    lambda _: (
        f"""\
def _logprobs(response: {_RESPONSE}) -> list[${{openai.types.responses.response_output_text.Logprob}}]:
    parts = {_PARTS}
    return [token for part in parts if part.type == "output_text" for token in part.logprobs or []]
"""
    ),
)
COMPLETE = Helper(
    "_complete",
    lambda _: (
        """\
def _complete(response: ${typing.Any}) -> ${typing.Any}:
    if response.status == "incomplete":
        raise ${openai.OpenAIError}(f"The reply was cut short: {response.incomplete_details}")
    return response
"""
    ),
)
TOOL_CALLS = Helper(
    "_tool_calls",
    lambda _: (
        f"""\
def _tool_calls(response: {_RESPONSE}) -> list[{_CALL}]:
    return [item for item in response.output if item.type == "function_call"]
"""
    ),
)
TOOL_CALLS_OR_NONE = Helper(
    "_tool_calls_or_none",
    lambda _: (
        f"""\
def _tool_calls_or_none(response: {_RESPONSE}) -> ${{typing.Any}}:
    return [item for item in response.output if item.type == "function_call"] or None
"""
    ),
)
