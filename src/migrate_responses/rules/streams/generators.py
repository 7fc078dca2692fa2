"""The generators that turn a stream of events into what a loop reads, and raise if it fails.

A feature only ever brings a generator closer to what chat sent, so loops can share one.
"""

import textwrap
from functools import partial

from migrate_responses.rewrite.edits import Helper
from migrate_responses.rules.common import helpers

# Features, beside the names of the fields that are read.
EVERY_STEP = "every step"  # the loop notices the steps that hold nothing that it reads
MAY_CALL = "may call"  # the model may be offered tools
USAGE_STEP = "usage step"  # the generator can end with the usage
STATUSES = "statuses"  # a handler tells a rate limit or a bad request from other errors

FIELDS = {
    "content": "${str?} = None",
    "refusal": "${str?} = None",
    "role": "${str?} = None",
    "tool_calls": "${typing.Any} = None",
    "finish_reason": "${str?} = None",
    "usage": "${openai.types.responses.ResponseUsage?} = None",
    "id": 'str = ""',
    "model": 'str = ""',
    "created": "int = 0",
}
# The fields that all chunks of a reply share, and how its first event gives them.
SHARED_FIELDS = {
    "id": "event.response.id",
    "model": "event.response.model",
    "created": "int(event.response.created_at)",
}
_FAILURE = """\
if event.type in ("response.failed", "error"):
    error = event if event.type == "error" else event.response.error
    body = error.to_dict() if error else {}
    raise ${openai.APIError}(str(body.get("message")), REQUEST, body=body)
"""
_EMPTY_EVENT = """\
if event.type == "response.content_part.added" and event.part.type == "output_text":
    yield ${types.SimpleNamespace}(type="response.output_text.delta", delta="", snapshot="")
"""
_CALL_DELTA = '''\
@${dataclasses.dataclass}
class _CallDelta:
    """A piece of a tool call. Only the first has its id, name and type."""

    index: int
    arguments: str
    id: ${str?} = None
    name: ${str?} = None
    type: ${str?} = None
'''


def text(is_async: bool, features: frozenset[str]) -> Helper:
    """Only the pieces that hold text."""
    return _helper("_stream_text", is_async, features)


def pieces(is_async: bool, features: frozenset[str]) -> Helper:
    """Each chunk's `content`, be it empty or None."""
    return _helper("_stream_pieces", is_async, features | {EVERY_STEP})


def deltas(is_async: bool, features: frozenset[str]) -> Helper:
    """Each chunk as a flat record."""
    needs = [Helper("_Delta", _delta_class, features)]
    if "tool_calls" in features:
        needs.insert(0, Helper("_CallDelta", lambda _: _CALL_DELTA))
    if "finish_reason" in features:
        needs.append(helpers.finish_reason(MAY_CALL in features))
    return _helper("_stream_deltas", is_async, features, *needs)


def checked(is_async: bool, features: frozenset[str]) -> Helper:
    """The events of the SDK's `stream()` helper, which keeps its request to itself."""
    return _helper("_checked_events", is_async, features)


def final_response(is_async: bool, features: frozenset[str]) -> Helper:
    name, events = "_final_response" + "_async" * is_async, checked(is_async, features)
    source = f"""\
{"async " * is_async}def {name}(stream: ${{typing.Any}}) -> ${{typing.Any}}:
    {"async " * is_async}for _ in ${{{events.name}}}(stream):
        pass
    try:
        return {"await " * is_async}stream.get_final_response()
    except RuntimeError as error:
        raise ${{openai.OpenAIError}}("The reply was cut off.") from error
"""
    return Helper(name, lambda _: source, needs=(events,))


def _helper(kind: str, is_async: bool, features: frozenset[str], *needs: Helper) -> Helper:
    if STATUSES in features:
        needs += (Helper("_raise_for_code", _raise_for_code, frozenset({kind})),)
    return Helper(kind + "_async" * is_async, partial(_source, kind, is_async), features, needs)


def _source(kind: str, is_async: bool, features: frozenset[str]) -> str:
    failure = _FAILURE.replace("REQUEST", "stream.response.request")
    setup: list[str] = []
    if kind == "_checked_events":
        item, what = "${typing.Any}", "the events"
        placeholder = "request: ${typing.Any} = ${types.SimpleNamespace}(headers={})"
        setup = [f"{placeholder}  # the SDK keeps the real one private"]
        body = _FAILURE.replace("REQUEST", "request") + "yield event\n"
        body += _EMPTY_EVENT * (EVERY_STEP in features)
    elif kind == "_stream_text":
        item, what = "str", "the text as it arrives"
        body = f'if event.type == "response.output_text.delta":\n    yield event.delta\nel{failure}'
    else:
        steps = _Steps(features, as_records=kind == "_stream_deltas")
        item = "${_Delta}" if steps.as_records else "${str?}"
        what = "the reply step by step" if steps.as_records else "each step's text or None"
        setup, body = steps.setup(), "\n".join([*steps.branches(), f"el{failure}"])
    keyword, iterator = "async " * is_async, "Async" * is_async + "Iterator"
    loop = f"{keyword}for event in stream:\n{_indented(body)}"
    if STATUSES in features:
        handler = "except ${openai.APIError} as failure:\n    ${_raise_for_code}(failure, stream)"
        loop = f"try:\n{_indented(loop)}{handler}\n    raise\n"
    # A checker takes a call with loosely typed messages to return a response or a stream.
    parameters = "stream: ${typing.Any}" + ", usage: bool = False" * (USAGE_STEP in features)
    name = kind + "_async" * is_async
    header = f"{keyword}def {name}({parameters}) -> ${{collections.abc.{iterator}}}[{item}]:\n"
    docstring = f'"""Yield {what}, and raise if the response fails."""'
    return header + _indented("\n".join([docstring, *setup, loop]))


class _Steps:
    """The branches that give chat's sequence of chunks, as records or as their text alone."""

    def __init__(self, features: frozenset[str], as_records: bool) -> None:
        self.features, self.as_records = features, as_records
        self.shared = [name for name in SHARED_FIELDS if name in features]
        self.opens = not features.isdisjoint((EVERY_STEP, "role"))
        self.calls = "tool_calls" in features or (self.opens and MAY_CALL in features)
        self.remembers_opening = self.opens and (self.calls or "role" in features)

    def setup(self) -> list[str]:
        lines = {
            "head = ${_Delta}()": self.shared,
            "opened = False": self.remembers_opening,
            "calls: dict[int, int] = {}  # by output index": "tool_calls" in self.features,
        }
        return [line for line, is_needed in lines.items() if is_needed]

    def branches(self) -> list[str]:
        """Events that are treated alike share a branch."""
        kinds_by_body: dict[str, list[str]] = {}
        for kind, statements in self._bodies().items():
            kinds_by_body.setdefault("\n".join(statements), []).append(f'"response.{kind}"')
        lines: list[str] = []
        for body, kinds in kinds_by_body.items():
            test = f"== {kinds[0]}" if len(kinds) == 1 else f"in ({', '.join(kinds)})"
            if "output_item.added" in test:
                test += ' and event.item.type == "function_call"'
            lines += [f"{'elif' if lines else 'if'} event.type {test}:", body]
        return lines

    def _bodies(self) -> dict[str, list[str]]:
        bodies = {"output_text.delta": [self._step(content="event.delta")]}
        if self.shared:
            given = ", ".join(f"{name}={SHARED_FIELDS[name]}" for name in self.shared)
            bodies["created"] = [f"    head = ${{_Delta}}({given})"]
        if self.opens:
            content = '"" if event.part.type == "output_text" else None'
            opening = self._step(content=content, role='"assistant"')
            bodies["content_part.added"] = ["    opened = True"] * self.remembers_opening + [
                opening
            ]
        if self.calls:
            piece = "[${_CallDelta}(calls[event.output_index], event.delta)]"
            bodies["output_item.added"] = self._start_of_call()
            bodies["function_call_arguments.delta"] = [self._step(tool_calls=piece)]
        if "refusal" in self.features or EVERY_STEP in self.features:
            bodies["refusal.delta"] = [self._step(refusal="event.delta")]
        return bodies | dict.fromkeys(("completed", "incomplete"), self._end())

    def _start_of_call(self) -> list[str]:
        lines = ["    if not opened:", "        opened = True", self._opening()] * self.opens
        if "tool_calls" in self.features:
            lines += [
                "    index = calls[event.output_index] = len(calls)",
                '    call = ${_CallDelta}(index, "", event.item.call_id, event.item.name, "function")',
            ]
        return [*lines, self._step(tool_calls="[call]")]

    def _end(self) -> list[str]:
        lines = []
        if "role" in self.features:  # reasoning can use up the limit before any reply
            lines += ['    if not opened and event.type == "response.incomplete":', self._opening()]
        lines.append(self._step(finish_reason="${_finish_reason}(event.response)"))
        if USAGE_STEP in self.features:
            lines.append("    if usage and event.response.usage:")
            lines.append("    " + self._step(usage="event.response.usage"))
        return lines

    def _opening(self) -> str:
        return "    " + self._step(role='"assistant"')

    def _step(self, **fields: str) -> str:
        """The line that yields one step, with those of these fields that are read."""
        if not self.as_records:
            return f"    yield {fields.get('content', 'None')}"
        read = (name for name in fields if name == "content" or name in self.features)
        given = ", ".join(f"{name}={fields[name]}" for name in read)
        if self.shared:
            return f"    yield head._replace({given})" if given else "    yield head"
        return f"    yield ${{_Delta}}({given})"


def _delta_class(features: frozenset[str]) -> str:
    read = [name for name in FIELDS if name in features or name == "content"]
    fields = "".join(f"    {name}: {FIELDS[name]}\n" for name in read)
    docstring = '    """One step of a streamed reply."""'
    return f"class _Delta(${{typing.NamedTuple}}):\n{docstring}\n\n{fields}"


def _raise_for_code(users: frozenset[str]) -> str:
    response = "stream.response"
    if "_checked_events" in users:
        response = 'getattr(stream, "response", None) or stream._response'
    return f"""\
def _raise_for_code(error: ${{openai.APIError}}, stream: ${{typing.Any}}) -> None:
    \"""A stream can report a rate limit or a bad request. Raise it as its HTTP error.\"""
    is_limited = error.code in ("rate_limit_exceeded", "insufficient_quota")
    if is_limited or error.code in ("context_length_exceeded", "invalid_prompt"):
        response = {response}
        response.status_code = 429 if is_limited else 400
        message = f"Error code: {{response.status_code}} - {{error.body}}"
        kind = ${{openai.RateLimitError}} if is_limited else ${{openai.BadRequestError}}
        raise kind(message, response=response, body=error.body) from None
"""


def _indented(code: str) -> str:
    return textwrap.indent(code, "    ")
