"""Each name of the old SDK in a scope: its rewrite, or the reason why there is none."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Outside, Use
from migrate_responses.queries import mentions, testcode, unseen
from migrate_responses.rewrite.edits import Replace, Template
from migrate_responses.rules.legacy import (
    clients,
    errors,
    imports,
    references,
    retries,
    settings,
    surroundings,
)
from migrate_responses.rules.legacy.references import Reference
from migrate_responses.rules.legacy.scope import Scope, names_of_the_current_sdk, resource_uses
from migrate_responses.sdk import legacy
from migrate_responses.syntax.tree import Node

_HARMLESS = ("test", "compare")


def names(context: Context, scope: Scope) -> Steps:
    for path in scope.old_paths:
        if current := names_of_the_current_sdk(context, path):
            yield _for_both_sdks(context, path, current[0])
        else:
            yield Then(_top_of_file, scope, path)
    yield from (Then(_reference, scope, reference) for reference in scope.references)
    yield from _out_of_sight(context, scope)


def below_the_module(context: Context, reference: Reference, name: str) -> Template:
    """`openai.name`, on the expression for the module that the reference has."""
    node = reference.node
    while isinstance(node, cst.Attribute):
        node = node.value
        if any(getattr(value, "path", None) == "openai" for value in context.graph.origins(node)):
            return (node, f".{name}")
    return (f"{imports.module(context, reference.node)}.{name}",)


def _top_of_file(context: Context, scope: Scope, path: str) -> Steps:
    """In this order, as the setting goes below the import."""
    yield from imports.rewrite(context, path)
    calls = [call for call in scope.calls if call.path == path]
    carried = (s for call in calls for s in surroundings.base_url_of_a_deployment(context, call))
    yield from dict.fromkeys(carried)
    for call in calls:
        if not clients.is_needed(call):
            yield from retries.turn_off(context, call)


def _for_both_sdks(context: Context, path: str, name: str) -> Problem:
    node = next(mentions.in_file(context, path, rf"\b{name}\b"))
    message = f"this file uses `openai.{name}` beside the SDK before 1.0, which lacks it"
    return Problem("old-sdk-feature", node, message, fix="Keep the code for one SDK.", final=True)


def _reference(context: Context, scope: Scope, reference: Reference) -> Steps:
    name = reference.name
    if reference.is_namespace:
        yield from _namespace(context, reference)
    elif name in legacy.RESOURCES:
        yield from resource(context, scope, reference)
    elif legacy.error_of(name):
        yield from errors.renamed(context, scope, reference)
    elif name in legacy.SETTINGS:
        yield from settings.read(context, scope, reference)
    elif name not in legacy.ONLY_IN_THE_CURRENT_SDK:
        yield imports.no_row(reference.node, name)


def _namespace(context: Context, reference: Reference) -> Steps:
    if reference.name and not isinstance(context.tree.parent(reference.node), cst.Attribute):
        yield imports.no_row(reference.node, reference.name)
    for use in references.uses(context, reference.value):
        is_named = use.kind in ("attribute", "set-attribute") and use.key is not None
        if not is_named and use.kind not in (*_HARMLESS, "exported") and not _in_test(context, use):
            yield unseen.escape(context, use, "method-escapes", "the old SDK's module")


def resource(context: Context, scope: Scope, reference: Reference) -> Steps:
    node, parent = reference.node, context.tree.parent(reference.node)
    if any(_is_another(value, reference) for value in context.present(node)):
        yield Problem("other-sdk", node, f"{context.code(node)} may also be another library's")
    is_instance = isinstance(parent, cst.Call) and not parent.args
    new = below_the_module(context, reference, legacy.RESOURCES[reference.name].name)
    yield Replace(parent if parent and is_instance else node, new)
    known = {call.use for call in scope.calls}
    for use in resource_uses(context, reference):
        if _in_test(context, use) and not isinstance(use.node, cst.Attribute):
            continue
        if use.kind == "attribute" and use not in known:
            yield imports.no_row(use.node, f"{reference.name}.{use.key}")
        elif use.kind not in ("attribute", *_HARMLESS) and not _in_test(context, use):
            yield unseen.escape(context, use, "method-escapes", f"`{reference.name}`")


def _is_another(value: object, reference: Reference) -> bool:
    path = value.path if isinstance(value, Outside) else None
    return isinstance(value, Outside) and legacy.name_of(path or "") != reference.name


def _in_test(context: Context, use: Use) -> bool:
    """A test hands these to `patch`, and the rules for doubles see to that."""
    return testcode.holds(context, use.node)


def _out_of_sight(context: Context, scope: Scope) -> Steps:
    """Calls in the old style on something that is not seen to be the SDK, such as a wrapper."""
    known: set[Node] = {reference.node for reference in scope.references}
    pattern = rf"(?<=\.)(?:{'|'.join(legacy.RESOURCES)})\.a?(?:create|transcribe)\b"
    for path in scope.paths:
        for name in mentions.in_file(context, path, pattern):
            node = context.tree.parent(name)
            if isinstance(node, cst.Attribute) and node not in known and context.graph.knows(node):
                roots = [getattr(value, "root", "") for value in context.present(node.value)]
                is_unseen = any(root is None or "openai" in root for root in roots)
                if is_unseen and not testcode.holds(context, node):
                    message = f"{context.code(node.value)} may be the old SDK, out of sight"
                    yield Problem("old-sdk-feature", node, message, final=True)
