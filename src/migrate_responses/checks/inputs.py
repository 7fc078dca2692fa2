"""Items of `input`, and parts of their content, in shapes that Responses refuses."""

from functools import partial

from migrate_responses.checks import reads, sent
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.sent import (
    Problems,
    dicts_in,
    fault,
    is_dict,
    is_list,
    is_sent,
    is_string,
    sent_wrongly,
)
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Cell, Constant, Container, Outside, Value, call_of, is_none
from migrate_responses.queries.reads import step, written
from migrate_responses.queries.sites import sites_called
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.sdk.result_shape import ELEMENT

_CODE = "refused-input"
_ROLES = {"system", "developer", "user", "assistant"}
_CHAT_PARTS = {"text": "input_text", "image_url": "input_image", "file": "input_file"}
_ASSISTANT_PARTS = ("output_text", "refusal")
_USER_PARTS = tuple(_CHAT_PARTS.values())
# Types that other APIs have, each with the one that is meant.
_FOREIGN_ITEMS = {
    **dict.fromkeys(("tool_call", "tool_use", "function"), "function_call"),
    **dict.fromkeys(
        ("tool", "tool_result", "tool_output", "function_result", "function_call_result"),
        "function_call_output",
    ),
}
_FOREIGN_PARTS = {"image": "input_image", "document": "input_file"}
# For each type, the keys that it needs and the others that it takes.
_KEYS = {
    "message": ("role content", "id status phase"),
    "function_call": ("call_id name arguments", "id status caller namespace async"),
    "function_call_output": ("call_id output", "id status caller namespace name"),
    "input_text": ("text", "prompt_cache_breakpoint"),
    "input_image": ("", "image_url file_id detail prompt_cache_breakpoint"),
    "input_file": ("", "file_id file_data file_url filename detail prompt_cache_breakpoint"),
}


def check(call: ResponsesCall) -> Problems:
    if not sent.is_new_input(call, check):
        return
    context = call.context
    yield from _not_items(call)
    items = dicts_in(context, call.options["input"])
    for fields in items:
        kind = kind_of(context, fields) if fields["type"] else "message"
        if chat := list(_chat_tool_message(call, fields, items)):
            yield from chat
        elif kind == "message":
            yield from _message(call, fields)
        elif kind in ("function_call", "function_call_output"):
            yield from _keys(call, fields, kind)
            yield from _tool_text(
                call, fields, "arguments" if kind == "function_call" else "output"
            )
        elif kind in _FOREIGN_ITEMS and is_sent(call, fields, fields["type"][0]):
            yield _foreign(fields, kind, _FOREIGN_ITEMS[kind])
        elif kind in (*_CHAT_PARTS, *_USER_PARTS) and is_sent(call, fields, fields["type"][0]):
            fix = 'Put it in a message: `{"role": "user", "content": [...]}`.'
            yield fault(_CODE, fields["type"][0].node, f"`{kind}` is a part, not an item", fix)


def _foreign(fields: Options, kind: str, meant: str) -> Problem:
    message = f"Responses has no type `{kind}`"
    return fault(_CODE, fields["type"][0].node, message, f"Use the type `{meant}`.")


def _not_items(call: ResponsesCall) -> Problems:
    """Lists, strings and whole results that stand in the list."""
    context = call.context
    given = {option.cell for option in call.options["input"]}
    lists = ((value, cell) for cell in given for value in context.present(cell) if is_list(value))
    if not all(sent.is_untested(context, value, cell) for value, cell in lists):
        return
    for cell in dict.fromkeys(cell for _, cell in sent.input_items(call) if cell not in given):
        values = context.present(cell)
        if all(_is_list_of_dicts(context, v) for v in values) or reads.is_only(
            call, cell, "output"
        ):
            what, fix = "a list", "Add its items one by one, with `extend` or `+=`."
        elif reads.is_only(call, cell, "result"):
            what, fix = "a whole response", "Add its items: `history += response.output`."
        elif all(_is_chat_message(context, value) for value in values):
            what, fix = "chat's message", "Make a dict of its `role` and `content`."
        elif all(map(is_string, values)) or reads.is_only(call, cell, "text"):
            what, fix = "a string", 'Put it in a message: `{"role": "user", "content": ...}`.'
        else:
            continue
        if cell.node and all(sent.is_untested(context, value, cell) for value in values):
            yield fault(_CODE, cell.node, f"an item of `input` cannot be {what}", fix)


def _is_chat_message(context: Context, value: Value) -> bool:
    """Whether it is `choices[0].message` of a call with tools, which may hold `tool_calls`."""
    holders = [value]
    for name in ("message", ELEMENT, "choices"):
        steps = [step(context, v.use) for v in holders if isinstance(v, Outside) and v.use]
        holders = [v for read, key in steps if key == name for v in context.present(read.cell)]
    made = (v.use for v in holders if isinstance(v, Outside) and v.use and v.use.call)
    return any(site.offers_tools for use in made for site in sites_called(context, use.cell)[0])


def _is_list_of_dicts(context: Context, value: Value) -> bool:
    inner = context.elements(context.graph.holding(value)) if is_list(value) else []
    return any(is_dict(each) for each, _ in inner)


def _is_list_of_strings(context: Context, value: Value) -> bool:
    inner = context.elements(context.graph.holding(value)) if is_list(value) else []
    is_read = any(use.kind != "argument" for use in context.graph.uses(value)) if inner else True
    return not is_read and all(is_string(each) for each, _ in inner)


def _chat_tool_message(call: ResponsesCall, fields: Options, items: list[Options]) -> Problems:
    typed = [option for item in items for option in item["call_id"]]
    for option in fields["role"]:
        roles = call.context.graph.strings(option.cell)
        if roles in ({"tool"}, {"function"}) and is_sent(call, fields, option, typed):
            yield fault("chat-tool-message", option.node, f"Responses has no role `{roles.pop()}`")
        for calls in fields["tool_calls"]:
            if is_sent(call, fields, calls, typed):
                message = "a message in `input` cannot hold `tool_calls`"
                fix = "Add the `function_call` items themselves: `history += response.output`."
                yield fault("chat-tool-message", calls.node, message, fix)


def _keys(call: ResponsesCall, fields: Options, kind: str) -> Problems:
    """One finding for each dict: its unknown keys or, failing those, the keys that it lacks."""
    needed, optional = (names.split() for names in _KEYS[kind])
    right = [option for key in needed for option in fields[key]]
    unknown = [option for option in fields if option.name not in ("type", *needed, *optional)]
    unknown = [option for option in unknown if not sent.is_keyword_of_a_caller(option)]
    fix = f"It takes {', '.join(f'`{key}`' for key in needed or optional[:3])}."
    if extra := [option for option in unknown if is_sent(call, fields, option, right)]:
        yield fault(_CODE, extra[0].node, f"`{kind}` has no key `{extra[0].name}`", fix)
    elif (missing := sent.missing_keys(call, fields, needed)) and (node := sent.place_of(fields)):
        yield fault(_CODE, node, f"`{kind}` needs `{missing[0]}`", fix)


def _tool_text(call: ResponsesCall, fields: Options, key: str) -> Problems:
    context = call.context

    def is_no_text(value: Value) -> bool:
        if isinstance(value, Constant):
            return isinstance(value.value, int | float)
        if not is_list(value):
            return is_dict(value) or _is_decoded_json(context, value)
        inner = [each for each, _ in context.elements(context.graph.holding(value))]
        parts = [
            context.graph.member(d, "type")
            for d in inner
            if isinstance(d, Container) and is_dict(d)
        ]
        return any(isinstance(each, Constant) for each in inner) or not all(parts)

    for option in sent_wrongly(call, fields, key, is_no_text):
        message = f"`{key}` can be a value here that is no string"
        yield fault(_CODE, option.node, message, "Pass it through `json.dumps`.")


def _is_decoded_json(context: Context, value: Value) -> bool:
    """The body of an HTTP reply, a tool call's decoded arguments, or a model's dump."""
    if not isinstance(value, Outside) or value.use is None or value.use.kind != "call":
        return False
    if loads := call_of(value, "json.loads"):
        read = written(loads.positional[0].cell.node or loads.node)
        return read is not None and read[1] == "arguments"
    name = step(context, value.use)[1]
    is_http = (value.root or "").startswith(("requests.", "httpx.", "aiohttp."))
    return name == "model_dump()" or (is_http and name == "json()")


def _message(call: ResponsesCall, fields: Options) -> Problems:
    context = call.context
    roles = {role for option in fields["role"] for role in context.graph.strings(option.cell)}
    if not roles or roles & {"tool", "function"} or fields["tool_calls"]:
        return
    yield from _keys(call, fields, "message")
    for option, role in sent.unknown_words(call, fields, "role", _ROLES):
        fix = "Use `user`, `assistant`, `system` or `developer`."
        yield fault(_CODE, option.node, f"Responses has no role `{role}`", fix)
    for what, is_wrong in (("None", is_none), ("a dict", is_dict)):
        for option in sent_wrongly(call, fields, "content", is_wrong):
            if all(map(is_wrong, context.graph.origins(option.cell))):
                fix = "Give a string or a list of parts, or leave the message out."
                yield fault(_CODE, option.node, f"`content` cannot be {what}", fix)
    for option in fields["content"]:
        if reads.is_only(call, option.cell, "output") and is_sent(call, fields, option):
            fix = "Add the items to `input` itself, or give `output_text`."
            yield fault(_CODE, option.node, "`content` cannot be a response's `output`", fix)
    listed = [o for o in fields["content"] if not any(map(is_dict, context.present(o.cell)))]
    parts = dicts_in(context, listed)
    for option in sent_wrongly(call, fields, "content", partial(_is_list_of_strings, context)):
        fix = "Join them, or make each a part with `type` and `text`."
        yield fault(_CODE, option.node, "`content` cannot be a list of strings", fix)
    problems = [*_parts(call, parts, roles), *_parts_for_the_role(call, fields, parts)]
    if problems and not sent.is_inspected(call, fields, "content"):
        yield from problems


def _parts(call: ResponsesCall, parts: list[Options], roles: set[str]) -> Problems:
    context = call.context
    right = [o for part in parts if kind_of(context, part) not in _CHAT_PARTS for o in part["type"]]
    for part in parts:
        kind = kind_of(context, part)
        if kind in _CHAT_PARTS and is_sent(call, part, part["type"][0], right):
            new = "output_text" if "assistant" in roles and kind == "text" else _CHAT_PARTS[kind]
            flat = "" if kind == "text" else f", with the fields of `{kind}` one level up"
            fix = f"Use the type `{new}`{flat}."
            yield fault("chat-content-part", part["type"][0].node, f"`{kind}` is chat's type", fix)
        elif kind in _FOREIGN_PARTS and is_sent(call, part, part["type"][0], right):
            yield _foreign(part, kind, _FOREIGN_PARTS[kind])
        elif part["text"] and sent.missing_keys(call, part, ["type"]):
            fix = 'Add `"type": "input_text"`, or give the text as a string.'
            yield fault(_CODE, part["text"][0].node, "a part needs `type`", fix)
        elif kind in _USER_PARTS:
            yield from _keys(call, part, kind)
            for url in sent_wrongly(call, part, "image_url", is_dict):
                if all(map(is_dict, context.present(url.cell))):
                    fix = "Give the URL as a string, and `detail` beside it."
                    yield fault("chat-content-part", url.node, "`image_url` is a dict here", fix)


def _parts_for_the_role(call: ResponsesCall, message: Options, parts: list[Options]) -> Problems:
    """The graph pairs any role with any part, so every part must be wrong for the role."""
    context = call.context
    kinds = {kind_of(context, part) for part in parts}
    if not parts or not (kinds <= {*_USER_PARTS} or kinds <= {*_ASSISTANT_PARTS}):
        return
    is_input = kinds <= {*_USER_PARTS}
    refused = {"assistant"} if is_input else _ROLES - {"assistant"}
    for role in message["role"]:
        names = _roles_that_arrive(call, role.cell, message, parts) & refused
        if names and is_sent(call, parts[0], parts[0]["type"][0]):
            said = (
                f"a message of the role `{min(names)}` cannot hold `{kind_of(context, parts[0])}`"
            )
            fix = f"Give the text as a string, or as `{'output' if is_input else 'input'}_text`."
            yield fault(_CODE, parts[0]["type"][0].node, said, fix)


def _roles_that_arrive(
    call: ResponsesCall, role: Cell, message: Options, parts: list[Options]
) -> set[str]:
    """Of several roles, those that are never tested, if the parts are written in the message."""
    context, display = call.context, message.dicts[0].node
    values = context.present(role)
    constants = [value for value in values if isinstance(value, Constant)]
    if len(constants) == len(values) and len({value.value for value in constants}) == 1:
        return {str(constants[0].value)}
    if not display or not all(context.tree.holds(display, part["type"][0].node) for part in parts):
        return set()
    return {str(value.value) for value in constants if sent.is_untested(context, value, role)}
