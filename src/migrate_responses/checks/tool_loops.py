"""Tool loops that do not pair a call with its output."""

from migrate_responses.checks import reads, sent
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.sent import Problems, Typed, fault
from migrate_responses.flow.model import GAP

_CALL, _OUTPUT = "function_call", "function_call_output"


def check(call: ResponsesCall) -> Problems:
    if sent.is_new_input(call, check):
        written = sent.typed_items(call)
        yield from _call_ids(call, written)
        if not sent.object_items(call):
            yield from _unpaired(call, written)


def _call_ids(call: ResponsesCall, written: list[Typed]) -> Problems:
    """A program that writes the call's item too, with that id, pairs them all the same."""
    wrong = [
        (kind, option)
        for kind, fields in written
        for option in fields["call_id"]
        if reads.is_only(call, option.cell, "item id")
    ]
    if all(kind != _CALL for kind, _ in wrong):
        for option in (option for kind, option in wrong if kind == _OUTPUT):
            yield fault("wrong-call-id", option.node, "`call_id` is given the item's `id`")


def _unpaired(call: ResponsesCall, written: list[Typed]) -> Problems:
    """For an input that holds nothing but dicts, all of whose types are known."""
    kinds = {kind for kind, _ in written}
    if kinds & {None, GAP, "item_reference"} or len(kinds & {_CALL, _OUTPUT}) != 1:
        return
    kind, fields = next(pair for pair in written if pair[0] in (_CALL, _OUTPUT))
    if sent.is_whole_conversation(call) and sent.is_sent(call, fields, fields["type"][0]):
        other = _CALL if kind == _OUTPUT else _OUTPUT
        message = f"this `{kind}` is sent, and no `{other}` ever joins the input"
        fix = "" if kind == _OUTPUT else f"Add a `{_OUTPUT}` with the same `call_id`."
        yield fault("unpaired-call", fields["type"][0].node, message, fix)
