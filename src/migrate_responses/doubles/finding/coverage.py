"""Which of the calls that a double could intercept are made while it is in force."""

from bisect import bisect_left
from collections.abc import Iterable

from migrate_responses.doubles.finding import callers, scopes
from migrate_responses.doubles.finding.scopes import Region
from migrate_responses.doubles.model import Sites
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.syntax.tree import Node


class _Index:
    """Sites by the places in tests that lead to them, so that no region looks at every site."""

    def __init__(self, context: Context, sites: Sites) -> None:
        found = [callers.of(context, site) for site in sites]
        self.sites = sites
        self.cut = {number for number, each in enumerate(found) if each.is_cut}
        self.open = {number for number, each in enumerate(found) if each.is_open}
        self.ambient = {number for number, each in enumerate(found) if each.is_ambient}
        self._steps = sorted(
            (path, offset, number)
            for number, each in enumerate(found)
            for path, offset in each.in_tests
        )

    def steps_in(self, region: Region) -> list[tuple[str, int, int]]:
        """Each as a file, an offset and the number of a site."""
        last = (region.path + "\U0010ffff", 0) if region.is_whole else (region.path, region.end)
        low = bisect_left(self._steps, (region.path, region.start))
        return self._steps[low : bisect_left(self._steps, last)]

    def called_in(self, region: Region) -> set[int]:
        return self.cut | {number for _, _, number in self.steps_in(region)}


@remembered
def _index(context: Context, sites: Sites) -> _Index:
    return _Index(context, sites)


def covered(
    context: Context, made: Iterable[Node], reach: Sites, is_sure: bool, is_narrow: bool = False
) -> list[Site]:
    """The sites among `reach` that the tests around these nodes may call.

    `is_sure` says that the double is there for one of them, and `is_narrow` that it was seen to
    flow to each.
    """
    if not reach or (is_sure and len(reach) == 1):
        return list(reach)
    index = _index(context, reach)
    regions = {region for node in made for region in scopes.of(context, node)}
    seen = {region: index.called_in(region) for region in regions}
    found = {number for numbers in seen.values() for number in numbers}
    is_blind = not found or any(region.is_test and not seen[region] for region in regions)
    if is_blind or any(region.is_whole for region in regions):
        found |= index.open
    elif is_narrow and not index.open <= found:
        is_served = any(_may_use_a_framework(context, region) for region in regions)
        found |= index.open if is_served else index.ambient
    return [reach[number] for number in sorted(found)] or list(reach if is_sure else ())


def seen_called(
    context: Context, node: Node, reach: Sites, unless: dict[Site, list[Node]]
) -> list[Site]:
    """The sites that a test around the node is seen to call, where none of `unless` holds."""
    index, found = _index(context, reach), set()
    for region in scopes.of(context, node):
        for path, offset, number in index.steps_in(region):
            others = (r for n in unless.get(reach[number], ()) for r in scopes.of(context, n))
            if number not in found and not any(other.holds(path, offset) for other in others):
                found.add(number)
    return [reach[number] for number in sorted(found)]


def _may_use_a_framework(context: Context, region: Region) -> bool:
    return region.function is None or callers.may_use_a_framework(context, region.function)
