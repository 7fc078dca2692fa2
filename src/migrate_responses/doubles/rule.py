"""The doubles that cover a call join its unit, each mended or else in its way."""

from collections.abc import Callable, Hashable, Iterable

from migrate_responses.doubles import check_moves, refused
from migrate_responses.doubles.answers import replies
from migrate_responses.doubles.finding.interceptors import Double
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import recorded_calls, resources, signatures
from migrate_responses.doubles.requests.expected_calls import Sites
from migrate_responses.doubles.survey import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Needs, Step, Steps, Then
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Value
from migrate_responses.queries import result_uses
from migrate_responses.queries.doubles import stale
from migrate_responses.rewrite.edits import CannotRewrite


def doubles(context: Context, site: Site) -> Steps:
    found = survey(context)
    if not found.is_complete:
        yield stale(site.node, "its tests reach too much code to be searched for doubles")
    elif site not in found.followed and not context.graph.loader.is_partial:
        for value, _ in result_uses.arrivals(context, site):
            yield stale(value.node or site.node, "this reply is for a call outside the given paths")
    yield from (Then(_double, double) for double in found.covering.get(site, ()))
    yield from (Then(replies.reply, *reply) for reply in found.replies.get(site, ()))


def _double(context: Context, double: Double) -> Steps:
    if double.stale:
        yield stale(double.node, double.stale)
        return
    if double.client:
        yield from _whole(context, resources.client, double.client, double.mention)
    elif double.target:
        yield from _whole(context, resources.sdk_class, double.target)
    yield from (Needs(site, double.node) for site in double.sites)
    for callee in dict.fromkeys(each for callees in double.callees.values() for each in callees):
        sites = tuple(site for site in double.sites if callee in double.callees[site])
        yield from _whole(context, _arguments, callee, sites)


def _arguments(context: Context, callee: Value, sites: Sites) -> Steps:
    if isinstance(callee, Mock):
        if "wraps" in callee.settings and callee.node:
            raise CannotRewrite(callee.node, "this mock passes the call on")
        yield from recorded_calls.of_mock(context, callee, sites)
    for function in members.functions(context, [callee]):
        yield from signatures.signature(context, function, sites)


def _whole(
    context: Context, rule: Callable[..., Iterable[Step]], *arguments: Hashable
) -> list[Step]:
    """All of the rule's steps, or else the reason why the double stays as it is."""
    try:
        steps = list(rule(context, *arguments))
        check_moves(context, steps)
    except CannotRewrite as error:
        return [refused(context, error)]
    return steps
