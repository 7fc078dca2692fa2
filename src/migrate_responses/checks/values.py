"""Options that have the right name, and a value that Responses refuses."""

from migrate_responses.checks import calls, reads, sent
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.sent import (
    Problems,
    dicts_in,
    fault,
    is_class,
    is_dict,
    is_list,
    is_string,
    sent_wrongly,
)
from migrate_responses.engine.options import Options
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import GAP, Constant, Container, Value
from migrate_responses.flow.queries import conditions
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.sdk.keywords import LEAST_LIMIT

_CODE = "refused-option"
_USE_PARSE = "Call `responses.parse` with `text_format=Model`."
_FORMAT = 'Write `text={"format": {"type": ...}}`.'
_EFFORT = 'Write `reasoning={"effort": ...}`.'
# An option, the values that it does not take, what those are called, and the fix.
_WRONG_TYPES = (
    ("text", is_class, "a class", _USE_PARSE),
    ("text", is_string, "a string", _FORMAT),
    ("text_format", is_dict, "a dict", _FORMAT),
    ("reasoning", is_string, "a string", _EFFORT),
    ("instructions", is_list, "a list", "Give one string, or put the messages in `input`."),
    ("input", is_dict, "a dict", "Put the item in a list."),
    ("prompt", is_string, "a string", "Pass it as `input`: `prompt` names a stored prompt."),
)
_CHOICES = ("auto", "none", "required")
_FORMATS = ("text", "json_object", "json_schema")
_SCHEMA_KEYS = ("input_schema", "schema", "arguments")  # where other APIs have `parameters`
_FORMAT_KEYS = ("type", "name", "schema", "strict", "json_schema", "response_format")


def check(call: ResponsesCall) -> Problems:
    for rule in (_types, _reasoning, _limit, _formats, _tools, _json_word, _previous_response):
        yield from rule(call)


def _types(call: ResponsesCall) -> Problems:
    given = call.options
    for name, is_wrong, what, fix in _WRONG_TYPES:
        for option in sent_wrongly(call, given, name, is_wrong):
            if all(map(is_wrong, call.context.present(option.cell))):
                yield fault(_CODE, option.node, f"`{name}` cannot be {what}", fix)
    if call.method == "create":
        for option in given["text_format"]:
            if option.home is None:
                yield fault(_CODE, option.node, "`create` takes no `text_format`", _USE_PARSE)


def _reasoning(call: ResponsesCall) -> Problems:
    for fields in dicts_in(call.context, call.options["reasoning"]):
        for option in (option for key in ("reasoning_effort", "level") for option in fields[key]):
            if sent.is_sent(call, fields, option):
                yield fault(_CODE, option.node, f"`reasoning` has no key `{option.name}`", _EFFORT)


def _limit(call: ResponsesCall) -> Problems:
    for option in sent_wrongly(call, call.options, "max_output_tokens", _is_too_low):
        message = f"`max_output_tokens` can be below {LEAST_LIMIT} here, which the API refuses"
        yield fault(_CODE, option.node, message, f"Give {LEAST_LIMIT} or more.")


def _is_too_low(value: Value) -> bool:
    return (
        isinstance(value, Constant) and type(value.value) is int and 0 < value.value < LEAST_LIMIT
    )


def _formats(call: ResponsesCall) -> Problems:
    context = call.context
    for text in dicts_in(context, call.options["text"]):
        misplaced = [option for key in _FORMAT_KEYS for option in text[key]]
        if misplaced and not text["format"] and sent.is_sent(call, text, misplaced[0]):
            message = "a format belongs under the key `format` of `text`"
            yield fault(_CODE, misplaced[0].node, message, _FORMAT)
        for option in sent_wrongly(call, text, "format", is_class):
            yield fault(_CODE, option.node, "the format cannot be a class", _USE_PARSE)
        for option in sent_wrongly(call, text, "format", is_string):
            yield fault(_CODE, option.node, "the format cannot be a string", _FORMAT)
        for shape in dicts_in(context, text["format"]):
            for option in sent_wrongly(call, shape, "schema", is_class):
                yield fault(_CODE, option.node, "the schema cannot be a class", _USE_PARSE)
            for option, word in sent.unknown_words(call, shape, "type", _FORMATS):
                fix = "Use `json_schema`, `json_object` or `text`."
                yield fault(_CODE, option.node, f"no format has the type `{word}`", fix)
            if kind_of(context, shape) == "json_schema" and not shape["json_schema"]:
                yield from _lacking(call, shape, "a `json_schema` format", "name", "schema")


def _tools(call: ResponsesCall) -> Problems:
    context = call.context
    for option in call.options["tools"] if call.method == "create" else ():
        tools = context.elements(option.cell)
        for what, is_wrong in (("a class", is_class), ("a function", sent.is_plain_function)):
            if any(is_wrong(tool) and sent.is_untested(context, tool, at) for tool, at in tools):
                fix = "Describe it in a dict with `type`, `name` and `parameters`."
                yield fault(_CODE, option.node, f"a tool cannot be {what}", fix)
    for option in sent_wrongly(call, call.options, "tools", is_dict):
        values = context.present(option.cell)
        if all(isinstance(v, Container) and context.graph.member(v, "type") for v in values):
            yield fault(_CODE, option.node, "`tools` cannot be a dict", "Put the tool in a list.")
    for option, word in sent.unknown_words(call, call.options, "tool_choice", _CHOICES):
        fix = 'Write `auto`, `none`, `required` or `{"type": "function", "name": ...}`.'
        yield fault(_CODE, option.node, f"`tool_choice` cannot be `{word}`", fix)
    for fields in dicts_in(context, call.options["tools"]):
        if kind_of(context, fields) == "function" and not fields["parameters"]:
            for option in (option for key in _SCHEMA_KEYS for option in fields[key]):
                if sent.is_sent(call, fields, option):
                    message = f"a function tool has no key `{option.name}`"
                    yield fault(_CODE, option.node, message, "Call it `parameters`.")
    for name, what in (("tools", "a tool"), ("tool_choice", "`tool_choice`")):
        for fields in dicts_in(context, call.options[name]):
            if fields["name"] and (name == "tool_choice" or fields["parameters"]):
                yield from _lacking(call, fields, what, "type")


def _lacking(call: ResponsesCall, fields: Options, what: str, *keys: str) -> Problems:
    if node := sent.place_of(fields):
        for key in sent.missing_keys(call, fields, keys):
            yield fault(_CODE, node, f"{what} needs `{key}`", f"Add `{key}`.")


def _json_word(call: ResponsesCall) -> Problems:
    """Input that is not all seen may hold the word, so it gets a note at most."""
    context = call.context
    formats = [o for text in dicts_in(context, call.options["text"]) for o in text["format"]]
    modes = [
        shape for shape in dicts_in(context, formats) if kind_of(context, shape) == "json_object"
    ]
    said = _words(call, "input") if modes else ""
    if not said or "json" in said or not sent.is_whole_conversation(call):
        return
    node, message = modes[0]["type"][0].node, 'JSON mode needs the word "json" in `input`'
    if conditions.is_dead(context.graph, node):
        return
    if GAP not in said:
        yield fault("json-word", node, message)
    elif "json" in _words(call, "instructions"):
        yield Problem(
            "json-word", node, f"{message}; `instructions` does not count", severity="note"
        )


def _words(call: ResponsesCall, name: str) -> str:
    """All the text that an option can hold at any depth, in lower case."""
    context, graph = call.context, call.context.graph

    def inside(value: Value) -> list[Value]:
        entries = graph.entries(value) if isinstance(value, Container) else []
        return [inner for entry in entries for inner in context.present(entry.value)]

    values = reach(
        (v for option in call.options[name] for v in context.present(option.cell)), inside
    )
    leaves = (graph.holding(value) for value in values if not isinstance(value, Container))
    return " ".join(text for cell in leaves for text in graph.strings(cell)).lower()


def _previous_response(call: ResponsesCall) -> Problems:
    for option in call.options["previous_response_id"]:
        earlier = reads.makers(call, option.cell, "result id")
        if earlier and all(
            sent.is_always(calls.other(call, use), "store", False) for use in earlier
        ):
            if sent.is_sent(call, call.options, option):
                message = "this response was made with `store=False`, so the API cannot find it"
                yield fault("unstored-response", option.node, message)
