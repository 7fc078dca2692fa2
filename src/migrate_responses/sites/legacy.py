"""Calls of the SDK before 1.0.

These rules take a whole scope to the current SDK's `chat.completions`. They run ahead of the other
routes, in `plan/upgrading.py`, and the rules for the SDK's calls go on from there.
"""

from collections.abc import Iterable

from migrate_responses.doubles.legacy import doubles
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Site
from migrate_responses.engine.steps import Floor, Needs, Steps, Then
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.legacy import (
    errors,
    leftovers,
    methods,
    names,
    results,
    scope,
    settings,
    surroundings,
)
from migrate_responses.rules.legacy.scope import OldCall, Scope
from migrate_responses.sdk.floors import RESPONSES

_OF_A_SCOPE = (
    surroundings.variables,
    surroundings.packages,
    names.names,
    settings.settings,
    errors.caught,
    results.results,
    doubles,
)
_AMONG_CURRENT_CODE = (leftovers.resources, surroundings.variables, results.results, doubles)


def _discover(context: Context, paths: Iterable[str]) -> list[Site]:
    chosen = set(paths)
    calls = (call for each in scope.around(context, chosen) for call in each.calls)
    return [call for call in calls if call.is_a_chat_call and call.path in chosen]


def _with_its_scope(context: Context, call: OldCall) -> Steps:
    yield Floor(RESPONSES, "openai")
    yield Then(_scope, call.scope)
    if call.scope.has_a_current_pin:
        yield leftovers.repaired(call)


def _scope(context: Context, whole: Scope) -> Steps:
    """Old and new calls cannot share an environment."""
    yield from (Needs(call, call.node) for call in whole.calls)
    rules = _AMONG_CURRENT_CODE if whole.is_mixed else _OF_A_SCOPE
    yield from (Then(rule, whole) for rule in rules)
    if whole.has_a_current_pin:
        yield Then(leftovers.kept_on_purpose, whole)


UPGRADE = Route(
    name="legacy",
    site_type=OldCall,
    package="openai",
    rules={"in-place": (keep_comments.kept, _with_its_scope, methods.method)},
    discover=_discover,
)
