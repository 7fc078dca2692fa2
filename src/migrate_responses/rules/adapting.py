"""Calls of the conversion functions that `--allow adapters` adds to a project."""

from migrate_responses.adapters import adapter_module
from migrate_responses.rewrite.edits import Imported, Wrap
from migrate_responses.rules.context import Context
from migrate_responses.rules.steps import Problem, Steps
from migrate_responses.syntax.tree import Node

FLAG = "--allow adapters"


def function(context: Context, name: str, at: Node) -> Imported:
    path, module = adapter_module(context.project, context.tree.source(at).path)
    return Imported(module, name, file=path)


def noted(context: Context, name: str, node: Node) -> Problem:
    return Problem("adapter-added", node, f"{context.code(node)} goes through `{name}`", FLAG)


def convert(context: Context, name: str, value: Node, arguments: str = "") -> Steps:
    yield Wrap(value, (function(context, name, value), "("), (f"{arguments})",), inner=True)
    yield noted(context, name, value)
