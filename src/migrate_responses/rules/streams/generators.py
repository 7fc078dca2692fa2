"""The generators that turn a stream of events into what a loop reads, and raise if it fails."""

import re
from functools import partial

from migrate_responses.rewrite.edits import Helper
from migrate_responses.rules.common import helpers

_FAILURES = """\
        elif event.type == "response.failed":
            error = event.response.error.to_dict() if event.response.error else {}
            raise ${openai.APIError}(str(error.get("message")), REQUEST, body=error)
        elif event.type == "error":
            raise ${openai.APIError}(event.message, REQUEST, body=event.to_dict())
"""
FIELDS = {
    "content": "${str?}",
    "refusal": "${str?}",
    "role": "${str?}",
    "tool_calls": "${typing.Any}",
    "finish_reason": "${str?}",
    "usage": "${openai.types.responses.ResponseUsage?}",
    "id": "${str?}",
    "model": "${str?}",
}


def text(is_async: bool) -> Helper:
    name = "_stream_text" + "_async" * is_async
    body = """\
        if event.type == "response.output_text.delta":
            yield event.delta
"""
    return Helper(name, lambda _: _generator(name, is_async, "str", "the text as it arrives", body))


def deltas(is_async: bool, features: frozenset[str]) -> Helper:
    """`features` are the fields that are read, and "opening" if every chunk counts."""
    needs = [Helper("_Delta", _delta_class, features)]
    if "tool_calls" in features:
        needs.insert(0, _CALL_DELTA)
    if "finish_reason" in features:
        needs.append(helpers.finish_reason("may call" in features))
    name = "_stream_deltas" + "_async" * is_async
    return Helper(name, partial(_deltas, name, is_async), features, tuple(needs))


def checked(is_async: bool) -> Helper:
    """For the SDK's `stream()` helper, which keeps its request to itself."""
    name, a = "_checked_events" + "_async" * is_async, "Async" * is_async
    source = f"""\
{"async " * is_async}def {name}(stream: ${{typing.Any}}) -> ${{collections.abc.{a}Iterator}}[${{typing.Any}}]:
    \"""Yield the events, and raise if the response fails.\"""
    request: ${{typing.Any}} = ${{types.SimpleNamespace}}(headers={{}})  # the SDK keeps the real one private
    {"async " * is_async}for event in stream:
{_FAILURES.replace("elif", "if", 1).replace("REQUEST", "request")}\
        yield event
"""
    return Helper(name, lambda _: source)


def final_response(is_async: bool) -> Helper:
    name, events = "_final_response" + "_async" * is_async, checked(is_async)
    source = f"""\
{"async " * is_async}def {name}(stream: ${{typing.Any}}) -> ${{typing.Any}}:
    {"async " * is_async}for _ in ${{{events.name}}}(stream):
        pass
    return {"await " * is_async}stream.get_final_response()
"""
    return Helper(name, lambda _: source, needs=(events,))


def _generator(
    name: str, is_async: bool, item: str, what: str, body: str, setup: str = "", more: str = ""
) -> str:
    keyword, a = "async " * is_async, "Async" * is_async
    # A checker takes a call with loosely typed messages to return a response or a stream.
    parameters = f"stream: ${{typing.Any}}{more}"
    if more:
        parameters = f"\n    {parameters},\n"
    return f"""\
{keyword}def {name}({parameters}) -> ${{collections.abc.{a}Iterator}}[{item}]:
    \"""Yield {what}, and raise if the response fails.\"""
{setup}\
    {keyword}for event in stream:
{body}{_FAILURES.replace("REQUEST", "stream.response.request")}"""


def _delta_class(features: frozenset[str]) -> str:
    read = [name for name in FIELDS if name in features or name == "content"]
    fields = "".join(f"    {name}: {FIELDS[name]} = None\n" for name in read)
    return f'class _Delta(${{typing.NamedTuple}}):\n    """One step of a streamed reply."""\n\n{fields}'


_CALL_DELTA = Helper(
    "_CallDelta",
    lambda _: (
        '''\
@${dataclasses.dataclass}
class _CallDelta:
    """A piece of a tool call. Only the first has its id, name and type."""

    index: int
    arguments: str
    id: ${str?} = None
    name: ${str?} = None
    type: ${str?} = None
'''
    ),
)


def _with_origin(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]}{', ' * bool(found[2])}**origin)"


def _deltas(name: str, is_async: bool, features: frozenset[str]) -> str:
    lines = [
        'if event.type == "response.output_text.delta":',
        "    yield ${_Delta}(content=event.delta)",
    ]
    if features & {"opening", "role"}:
        role = ', role="assistant"' * ("role" in features)
        lines += [
            'elif event.type == "response.content_part.added" and event.part.type == "output_text":',
            f'    yield ${{_Delta}}(content=""{role})',
        ]
    if "refusal" in features:
        lines += [
            'elif event.type == "response.refusal.delta":',
            "    yield ${_Delta}(refusal=event.delta)",
        ]
    if "tool_calls" in features:
        lines += [
            'elif event.type == "response.output_item.added" and event.item.type == "function_call":',
            "    index = calls[event.output_index] = len(calls)",
            '    call = ${_CallDelta}(index, "", event.item.call_id, event.item.name, "function")',
            "    yield ${_Delta}(tool_calls=[call])",
            'elif event.type == "response.function_call_arguments.delta":',
            "    yield ${_Delta}(tool_calls=[${_CallDelta}(calls[event.output_index], event.delta)])",
        ]
    reason = "finish_reason=${_finish_reason}(event.response)" * ("finish_reason" in features)
    lines += [
        'elif event.type == "response.completed" or event.type == "response.incomplete":',
        f"    yield ${{_Delta}}({reason})",
    ]
    if "usage asked" in features:
        lines += [
            "    if usage and event.response.usage:",
            "        yield ${_Delta}(usage=event.response.usage)",
        ]
    setup = "    calls: dict[int, int] = {}  # by output index\n" * ("tool_calls" in features)
    more = ", usage: bool = False" * ("usage asked" in features)
    if named := sorted(features & {"id", "model"}):
        lines = [re.sub(r"(yield .*?\()(.*)\)$", _with_origin, line) for line in lines]
        fields = ", ".join(f'"{name}": event.response.{name}' for name in named)
        lines += ['elif event.type == "response.created":', f"    origin = {{{fields}}}"]
        setup += "    origin: dict[str, ${typing.Any}] = {}\n"
    body = "".join(f"        {line}\n" for line in lines)
    return _generator(name, is_async, "${_Delta}", "the reply step by step", body, setup, more)
