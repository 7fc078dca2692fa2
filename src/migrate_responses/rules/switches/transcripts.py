"""Code that reads pydantic-ai's messages, which hold other things on Responses.

Programs save messages and load them again, so each read in a file that uses the library counts.
"""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Use
from migrate_responses.queries import mentions, programs, testcode
from migrate_responses.rules.switches import settings
from migrate_responses.sdk.switches import PYDANTIC_AI
from migrate_responses.syntax.tree import Node


def readers(context: Context, switch: Node, models: set[str]) -> Steps:
    for read in _reads(context, switch, "provider_details"):
        message = "`provider_details` has other keys and values on Responses"
        yield Problem("blocking-setting", read.node, message, fix="Read `finish_reason` itself.")
    for read in _reads(context, switch, "parts") if settings.may_reason(models) else ():
        for use in _uses(context, read):
            if _takes_it_for_text(context, use):
                message = "a reasoning model's reply now starts with a `ThinkingPart`"
                fix = "Select the parts by their class, and run again."
                yield Problem("blocking-setting", use.node, message, fix=fix)


def _takes_it_for_text(context: Context, parts: Use) -> bool:
    """Whether it takes the first part, or the content of each without a look at its kind."""
    if parts.kind == "item":
        return key_of(parts) == 0
    uses = _uses(context, parts) if parts.kind == "iterate" else []
    selects = any(u.kind == "isinstance" or u.key in ("part_kind", "__class__") for u in uses)
    return not selects and any(use.key == "content" for use in uses)


def _reads(context: Context, switch: Node, name: str) -> Iterator[Use]:
    """The reads of this attribute from objects that are not the project's own."""
    graph, tree = context.graph, context.tree
    for node in mentions.nodes(context, PYDANTIC_AI.module, rf"(?<=\.){name}\b"):
        read, paths = tree.parent(node), (tree.source(node).path, tree.source(switch).path)
        if isinstance(read, cst.Attribute) and graph.knows(read):
            is_in_its_program = programs.run_together(context, *paths)
            use = graph.cell(read).maker
            if use and is_in_its_program and not testcode.holds(context, read):
                yield from [use] if graph.results(use) else ()


def _uses(context: Context, read: Use) -> list[Use]:
    return [use for value in context.graph.results(read) for use in context.graph.uses(value)]
