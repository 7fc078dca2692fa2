"""Old calls under a pin from 1.0 on, where they can only raise.

Beside code that works, nothing but the calls and the reads of their results may change.
"""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.queries import alternatives, mentions, programs, testcode
from migrate_responses.rewrite.imports import aliases
from migrate_responses.rules.legacy import clients, imports, names, settings
from migrate_responses.rules.legacy.scope import OldCall, Scope
from migrate_responses.sdk import legacy
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WORKING = (*legacy.IN_BOTH_SDKS, *legacy.ONLY_IN_THE_CURRENT_SDK)
_ASKS_WHICH_SDK = (
    r"\b(?:openai\.(?:__version__|version)\b|(?:hasattr|getattr)\(\s*openai\s*,|APIRemovedInV1"
    r"""|(?:version|get_distribution)\(\s*["']openai["']"""
    r"|from openai(?:\.version)? import [\w, ]*(?:__version__|VERSION))"
)
_CURRENT_CALL = r"(?<=\.)(?:completions|responses)\s*\."
_BY_HAND = "Delete the code for the old SDK, or move it to the current one by hand."


def repaired(call: OldCall) -> Problem:
    message = "this call raised on every SDK that the pin allows, and now sends its request"
    return Problem("old-sdk-repaired", call.node, message, severity="note")


def resources(context: Context, scope: Scope) -> Steps:
    for reference in scope.references:
        name = (reference.value.path or "").partition(".")[2].partition(".")[0]
        if reference.name in legacy.RESOURCES and isinstance(reference.node, cst.Attribute):
            yield Then(names.resource, scope, reference)
        elif name and name not in _WORKING:
            yield _among_current_code(reference.node, f"`openai.{name}`")
    for name in ("api_base", "proxy"):
        given = settings.assigned(context, scope)[name]
        yield from (_among_current_code(option.node, f"`openai.{name}`") for option in given)
    for call in filter(clients.is_needed, scope.calls):
        yield _among_current_code(call.node, "a call that needs a client of its own")


def _among_current_code(node: Node, what: str) -> Problem:
    message = f"{what} has no rewrite in a program that also uses the current SDK"
    return Problem("old-sdk-feature", node, message, fix=_BY_HAND, final=True)


def kept_on_purpose(context: Context, scope: Scope) -> Steps:
    """A program that provides for either SDK needs its old calls as they are, or not at all."""
    calling = {call.path for call in scope.calls}
    for path in scope.paths:
        if testcode.is_test_file(context, path):
            continue
        for node in _provisions(context, scope, path):
            if any(programs.run_together(context, path, each) for each in calling):
                message = "the program provides for either SDK here, and its pin rules out the old"
                yield Problem("old-sdk-feature", node, message, fix=_BY_HAND, final=True)
                return


def _provisions(context: Context, scope: Scope, path: str) -> Iterator[Node]:
    """A look at the SDK's version, an import that may fail, or a call after the other's failure."""
    tree = context.tree
    for node in mentions.in_file(context, path, _ASKS_WHICH_SDK):
        if isinstance(node, cst.Name | cst.ImportFrom):
            yield node
    for statement in imports.statements(context, path):
        named = (f"{alias.dotted}.".split(".")[1] for alias in aliases(statement))
        is_current = any(name in legacy.ONLY_IN_THE_CURRENT_SDK for name in named)
        if is_current and tree.enclosing(statement, cst.Try):
            yield statement
    current = mentions.in_file(context, path, _CURRENT_CALL) if scope.is_mixed else ()
    for name in filter(nodes.dotted, current):
        choices = (
            c for call in scope.calls for c in alternatives.between(context, call.node, name)
        )
        yield from (choice.other for choice in choices if isinstance(choice.node, cst.Try))
