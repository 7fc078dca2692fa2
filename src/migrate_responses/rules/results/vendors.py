"""Fields that another vendor adds to a chat result. No response has them, converted or not."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Use
from migrate_responses.queries import handlers, kinds, none_errors, reads
from migrate_responses.queries.kinds import Kind
from migrate_responses.rules.client.clients import is_surely_openai
from migrate_responses.rules.results import fields
from migrate_responses.sdk import result_shape
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_OF_AZURE = ("prompt_filter_results", "content_filter_results", "content_filter_result", "context")
_LISTS = ("choices", "calls", "chunk choices", "fragments")
_NOT_DATA = ("raw", "dump", "event", "http", *_LISTS)


def field(context: Context, use: Use, kind: Kind) -> Problem | None:
    """The problem of a read that needs such a field. Azure's count even where they are optional."""
    name = use.key if use.kind in ("attribute", "has") else None
    if not isinstance(name, str) or kind in _NOT_DATA or result_shape.is_json(kind):
        return None
    if name in fields.OF_CHAT | fields.OF_USAGE or name.startswith(("_", "model_")) or use.calls:
        return None
    found = kinds.sources(context, use.cell, kind)
    if all(is_surely_openai(context, site) for site in found.sites):
        return None
    is_for_others = not all(kinds.is_kind(context, v, kind) for v in context.present(use.cell))
    if name not in _OF_AZURE and (is_for_others or found.foreign or _is_optional(context, use)):
        return None
    message = f"`{name}` is a field that the provider adds to Chat Completions"
    return Problem("vendor-field", use.node, message, final=True)


def _is_optional(context: Context, use: Use) -> bool:
    if use.kind == "has" or reads.default_of(use):
        return True
    for test, _ in none_errors.tests_before(context, use.node):
        if any(nodes.string(each) == use.key for each in _looked_for(context, test)):
            return True
    handler = handlers.first(context, use.node, "AttributeError")
    return handler is not None and "AttributeError" in handler.classes


def _looked_for(context: Context, test: Node) -> Iterator[Node]:
    """What a test may take as a field's name, as in `hasattr(reply, name)` or `name in reply`."""
    for call in context.tree.within(test, cst.Call):
        yield from (argument.value for argument in call.args)
    for comparison in context.tree.within(test, cst.Comparison):
        if isinstance(comparison.comparisons[0].operator, cst.In):
            yield comparison.left
