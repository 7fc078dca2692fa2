"""Unseen content is taken to be text, unless the project gives a sign that it holds parts."""

import json
import sys
from contextlib import suppress

import libcst as cst

from migrate_responses.engine import unseen_reads
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import GAP, Cell, Outside, Use, Value, call_of
from migrate_responses.queries import declared, kinds, settings_files, stored, texts
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rules.common import flatten
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node

_CONTENT = unseen_reads.Read("attribute", "content")
Sign = tuple[str, Node]  # a reason, and the code that gives it
_STORAGE = ("json.load", "orjson.loads", "pickle.load", "shelve.", "yaml.", "joblib.load")
_JOINERS = ("sum", "functools.reduce", "operator.add", "operator.concat")
_MCP = ("mcp", "fastmcp")
_SDK_MESSAGES = frozenset({"ChatCompletionMessageParam", "ChatCompletionUserMessageParam"})
_DECODERS = ("json.loads", "json.load", "pickle.loads", "pickle.load", "orjson.loads")


def content(context: Context, option: Option, roles: set[str]) -> Steps:
    values = context.present(option.cell)
    are_parts = [_is_mcp_content(context, value) for value in values]
    if are_parts and all(are_parts) and option.home and not roles & {"assistant", GAP}:
        if all(declared.way_of(context, value, option.cell) for value in values):
            yield flatten.changes(option.home, ["content"], "a message")
            each = '[{"type": "input_text", "text": part.text} for part in '
            yield Wrap(option.value, (each,), ("]",))
            return
    for value in values:
        if isinstance(value, Outside) and (sign := sign_of_parts(context, value, option.cell)):
            reason, node = sign
            message = f"this content may be a list of parts in chat's shape: {reason}"
            yield Problem("unseen-messages", option.node, message, trail=(node,))
            return


def sign_of_parts(context: Context, value: Outside, at: Cell) -> Sign | None:
    """Why the value may be a list of parts where it arrives."""
    way = declared.way_of(context, value, at)
    if not way or value.node is None or _is_text_of_a_reply(context, value):
        return None
    is_content = any(map(_is_result_of_a_tool, _owners_of_content(context, value)))
    if is_content or _is_mcp_result(context, value):
        return "it is the result of `call_tool`", value.node
    for annotation in declared.annotations(context, way):
        if declared.allows_a_list(context, annotation):
            return f"it is declared as {context.code(annotation)}", annotation
    if texts.is_text(context, value, at):
        return None
    signs = (_sign_of_making, _sign_of_fields, _sign_of_tests, _sign_of_storage)
    return next(filter(None, (sign(context, value) for sign in signs)), None)


def _sign_of_making(context: Context, value: Outside) -> Sign | None:
    """The value is the result of a function that joins lists."""
    is_joined = any(call_of(value, function) for function in _JOINERS)
    return ("it is made by joining", value.node) if is_joined and value.node else None


def _sign_of_fields(context: Context, value: Outside) -> Sign | None:
    """The value is a field of something whose declared type allows a list there."""
    for field in declared.of_field(context, value):
        if declared.allows_a_list(context, field):
            return f"it is declared as {context.code(field)}", field
    if any(read.name == "content" for _, read in unseen_reads.origins(context, value)):
        for annotation in declared.of_values(context, declared.wholes(context, value)[1:]):
            written = (name.value for name in context.tree.within(annotation, cst.Name))
            if not _SDK_MESSAGES.isdisjoint(written):
                return f"it is declared as {context.code(annotation)}", annotation
    return None


def _sign_of_tests(context: Context, value: Outside) -> Sign | None:
    """A test for a list; or for a string, if this is the content of another message."""
    is_content = any(read.name == "content" for _, read in unseen_reads.origins(context, value))
    for same in (value, *unseen_reads.in_other_elements(context, value)):
        for use, types in _tests_of_type(context, same):
            if "list" in types or (is_content and "str" in types):
                return f"it is tested by {context.code(use.node)}", use.node
    return None


@remembered
def _tests_of_type(context: Context, value: Value) -> list[tuple[Use, set[str]]]:
    uses = unseen_reads.uses(context, value)
    return [(use, types) for use in uses if (types := declared.types_asked(context, use))]


def _sign_of_storage(context: Context, value: Outside) -> Sign | None:
    assert value.node is not None
    if any(call_of(value, decoder) for decoder in _DECODERS):
        return "it is decoded, as plain text need not be", value.node
    reads = list(unseen_reads.origins(context, value))
    owners = [owner for owner, read in reads if read.name == "content"]
    if any(_is_written_with_parts(context, owner) for owner in owners):
        return "the JSON that it is read from holds some", value.node
    is_loaded = (value.root or "").startswith(_STORAGE)
    if owners and is_loaded:
        for sign in settings_files.of_keys(context, ("content", "type")):
            if sign.text in ("text", "image_url"):
                return f"{sign.where}, holds one", value.node
    if (owners or is_loaded) and (part := stored.content_part(context)):
        return f"the project stores {context.code(part)}", part
    return None


def _is_written_with_parts(context: Context, value: Value) -> bool:
    """Whether the value is read from a literal JSON text in which some `content` is a list."""
    found: list[object] = []

    def note(fields: dict[str, object]) -> dict[str, object]:
        found.append(fields.get("content"))
        return fields

    wholes = declared.wholes(context, value)
    for call in filter(None, (call_of(whole, "json.loads") for whole in wholes)):
        for written in context.graph.strings(call.positional[0].cell):
            with suppress(ValueError, RecursionError):
                json.loads(written, object_hook=note)
    return any(isinstance(each, list) for each in found)


def _is_text_of_a_reply(context: Context, value: Outside) -> bool:
    owners = _owners_of_content(context, value)
    return bool(owners) and all(kinds.is_kind(context, owner, "message") for owner in owners)


def _owners_of_content(context: Context, value: Value) -> list[Value]:
    return [owner for owner, read in unseen_reads.origins(context, value) if read == _CONTENT]


def _is_mcp_content(context: Context, value: Value) -> bool:
    return any(_is_mcp_result(context, owner) for owner in _owners_of_content(context, value))


def _is_result_of_a_tool(value: Value) -> bool:
    use = value.use if isinstance(value, Outside) else None
    method = use.cell.maker if use and use.kind == "call" else None
    return method is not None and method.key == "call_tool"


def _is_mcp_result(context: Context, value: Value) -> bool:
    """Whether it comes from `call_tool` of an MCP client, or of an object that may be one."""
    if not isinstance(value, Outside) or not _is_result_of_a_tool(value):
        return False
    package = (value.root or "").partition(".")[0]
    if package and package not in sys.stdlib_module_names:
        return package in _MCP
    found = (each for name in _MCP for _, each in imports.naming(context.project, name))
    return any(each.package in _MCP for each in found)
