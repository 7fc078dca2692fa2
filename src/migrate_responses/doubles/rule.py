"""Rewrite the doubles that cover a call of the SDK, as far as the way that it takes needs."""

from collections import defaultdict

from migrate_responses.doubles import obstacles
from migrate_responses.doubles.answers import replies
from migrate_responses.doubles.finding import stubs
from migrate_responses.doubles.model import (
    CHANGING_THE_METHOD,
    CHANGING_THE_RESULT,
    EVERY_WAY,
    Double,
    Obstacle,
    Sites,
)
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import recorded_calls, resources, signatures
from migrate_responses.doubles.survey import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Needs, Problem, Steps, Then, Way
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import result_uses, testcode
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.rules.conversion import handover


def doubles(context: Context, site: Site) -> Steps:
    """A routed call needs no edit: it stays on chat wherever a test has replaced the method."""
    for obstacle in _obstacles(context, site):
        if site.how in obstacle.ways:
            yield obstacles.problem(context, site, obstacle)
    found = survey(context)
    if site.how == "routed" and site in found.covering and _is_saved_by_a_test(context, site):
        message = "the test saves the method before it replaces it, and routing looks it up anew"
        yield Problem("test-double", site.node, message)
    for double in found.covering.get(site, ()):
        if double.obstacle is None and site.how in double.moves_on:
            yield Then(_move, double, site.how)
    if site.how in CHANGING_THE_RESULT:
        yield from (Then(replies.reply, *reply) for reply in found.replies.get(site, ()))


def _is_saved_by_a_test(context: Context, site: Site) -> bool:
    return testcode.holds(context, site.node) and handover.call_of(context, site) is None


def _obstacles(context: Context, site: Site) -> list[Obstacle]:
    found = survey(context)
    known = [double.obstacle for double in found.covering.get(site, ()) if double.obstacle]
    if not found.is_complete:
        message = "its tests reach too much code to be searched for doubles"
        ways = EVERY_WAY if stubs.may_serve_chat(context) else CHANGING_THE_METHOD
        fix = "Pass the flag, and run the tests without a network to see if one fakes this call."
        known.append(Obstacle(site.node, message, ways, fix))
    elif site.keeps_chat_result or site in found.followed:
        return known
    elif patching.is_complete(context.graph):
        message = "this reply is for a call outside the given paths"
        for value, _ in result_uses.arrivals(context, site):
            known.append(Obstacle(value.node or site.node, message, CHANGING_THE_RESULT))
    return known


def _move(context: Context, double: Double, how: Way) -> Steps:
    """Let the double stand for `responses`. All the calls that it covers take this way."""
    site = next(site for site in double.sites if site.how == how)
    yield from (Needs(each, double.node) for each in double.sites)
    yield from obstacles.all_or_nothing(context, site, double.moves_on, _resource, double)
    callers: dict[Value, list[Site]] = defaultdict(list)
    for caller, callees in double.callees.items():
        for callee in callees:
            callers[callee].append(caller)
    for callee, sites in callers.items():
        arguments = (callee, tuple(sites))
        yield from obstacles.all_or_nothing(context, site, double.moves_on, _arguments, *arguments)


def _resource(context: Context, double: Double) -> Steps:
    if any(site.method == "stream" and site.keeps_chat_result for site in double.sites):
        raise CannotRewrite(double.node, "a double of the SDK's `stream()` helper has no rewrite")
    if double.client:
        yield from resources.client(context, double.client, double.mention)
    elif double.target:
        yield from resources.sdk_class(context, double.target)


def _arguments(context: Context, callee: Value, sites: Sites) -> Steps:
    if isinstance(callee, Mock):
        if "wraps" in callee.settings and callee.node:
            raise CannotRewrite(callee.node, "this mock passes the call on")
        yield from recorded_calls.of_mock(context, callee, sites)
    for function in members.functions(context, [callee]):
        yield from signatures.signature(context, function, sites)
