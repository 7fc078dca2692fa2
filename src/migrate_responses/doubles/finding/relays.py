"""Doubles of a relay: a function that is handed a call's keywords, its method or its result.

It may be a wrapper, a partial, a reader or a library's runner. A check of its arguments has no
rewrite.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.doubles.finding import patches
from migrate_responses.doubles.finding.surroundings import Surroundings
from migrate_responses.doubles.model import (
    CHANGING_THE_CALLERS,
    CHANGING_THE_RESULT,
    EVERY_WAY,
    Double,
    Sites,
    Target,
    Ways,
)
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import Function, Value
from migrate_responses.queries.doubles import is_double
from migrate_responses.syntax.tree import Node

_UNCHANGED = ("model", "temperature", "top_p", "stream", "timeout", "user", "metadata")


class Relay(NamedTuple):
    site: Site
    callee: Node
    ways: Ways  # on which its arguments change


def by_name(
    context: Context, sites: Sites, followed: list[Site], around: Surroundings
) -> dict[str, list[Relay]]:
    """The calls that hand on a site's method, or the data of one that is `followed`."""
    tree, found = context.tree, defaultdict(list)
    calls: list[tuple[Site, Node | None, Ways]] = []
    for site in sites:
        if isinstance(argument := tree.parent(site.node), cst.Arg):
            calls.append((site, tree.parent(argument), EVERY_WAY))
    for site in followed:
        given = (each for request in site.requests for each in request.options)
        changed = (each.holder for each in given if each.name not in _UNCHANGED)
        calls += ((site, call, CHANGING_THE_CALLERS) for call in changed)
    for wrapper, served in around.wrappers.items():
        for site in (each for each in served if _changes_arguments(each, wrapper)):
            calls += ((site, call.node, CHANGING_THE_CALLERS) for call in wrapper.calls)
    for reader, served in around.readers.items():
        for site in served:
            calls += ((site, call.node, CHANGING_THE_RESULT) for call in reader.calls)
    for site, call, ways in dict.fromkeys(calls):
        if isinstance(call, cst.Call) and call.func is not site.node:
            name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
            if isinstance(name, cst.Name):
                found[name.value].append(Relay(site, call.func, ways))
    return found


def _changes_arguments(site: Site, wrapper: Function) -> bool:
    passed_on = (
        o for request in site.requests for o in request.options if o.home is wrapper.options
    )
    has_keys = wrapper.options is not None and any(o.name not in _UNCHANGED for o in passed_on)
    return has_keys or site.offers_tools


def inspected(
    context: Context, relays: dict[str, list[Relay]], targets: list[Target], others: list[Double]
) -> Iterator[Double]:
    """Those whose arguments a test looks at. The `others` stand for the method, and do move."""
    moving = {callee for double in others for each in double.callees.values() for callee in each}
    blocked: dict[tuple[Node, Ways], dict[Site, None]] = defaultdict(dict)
    standing_for = _stand_ins(context, [each for each in targets if each.write.key in relays])
    for relay in (relay for each in relays.values() for relay in each):
        callees = context.present(relay.callee)
        doubles = [each for each in callees if is_double(context, each)]
        for each in _identities(context, callees):
            doubles += standing_for.get(each, ())
        for double in doubles:
            if double.node and double not in moving and members.is_inspected(context, double):
                blocked[double.node, relay.ways][relay.site] = None
    for (node, ways), sites in blocked.items():
        # Only a test that names the SDK's method can tell it from an adapter.
        if ways != EVERY_WAY or ".completions" in context.tree.source(node).text:
            message = "the test checks arguments that change shape"
            yield Double.blocking(list(sites), node, message, ways)


def _stand_ins(context: Context, targets: list[Target]) -> dict[Value | str, list[Value]]:
    """What the patches put in place of each value, whether or not they are installed."""
    found: dict[Value | str, list[Value]] = defaultdict(list)
    for target in targets:
        for each in _identities(context, patches.original(context, target)):
            found[each] += context.present(target.patch.stand_in)
    return found


def _identities(context: Context, values: list[Value]) -> list[Value | str]:
    """A library's function is one thing wherever it is imported, and a method on any object."""
    named = (getattr(value, "path", None) or value for value in values)
    return [*named, *members.functions(context, values)]
