"""Calls of the conversion functions that `--allow adapters` adds to a project."""

from migrate_responses.adapters import adapter_module
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Adaptable, Problem, Step, Steps, Then, Topic
from migrate_responses.rewrite.edits import Imported, Piece, Wrap
from migrate_responses.syntax.tree import Node

FLAG = "--allow adapters"
ROUTING = "--allow routing"


def function(context: Context, name: str, at: Node) -> Imported:
    if not context.settings.grants(FLAG) and not context.settings.grants(ROUTING):
        return Imported("", name)  # the way is only tried, and finding the adapter's place is dear
    path, module = adapter_module(context.project, context.tree.source(at).path)
    return Imported(module, name, file=path)


def noted(context: Context, name: str, node: Node) -> Problem:
    return Problem("adapter-added", node, f"{context.code(node)} goes through `{name}`", FLAG)


def or_converted(request: Request, topic: Topic, in_place: Then, converted: Then) -> Step:
    """The adapters import the SDK, which a project that posts by hand may not have."""
    return Adaptable(topic, in_place, converted) if request.site.resources else in_place


def convert(context: Context, name: str, value: Node, *arguments: Piece) -> Steps:
    yield Wrap(value, (function(context, name, value), "("), (*arguments, ")"), inner=True)
    yield noted(context, name, value)
