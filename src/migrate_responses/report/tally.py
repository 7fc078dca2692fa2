"""The numbers of a report: calls by status, calls by cause, and what each flag would gain."""

from collections import Counter
from typing import NamedTuple

from migrate_responses.outcome import Finding, How, Outcome, SiteVerdict, Status
from migrate_responses.report.flags import ADAPTERS, ROUTING
from migrate_responses.settings import Settings

_STATUSES: tuple[Status, ...] = ("rewritten", "manual", "skipped")
_HOWS: tuple[How, ...] = ("in-place", "converted", "routed")
# These free a rewrite in place. A call of the SDK that may be converted needs none of them.
_NEEDLESS_WITH_ADAPTERS = frozenset(
    {"--allow text-history", "--allow closed-world", "--allow split-readers"}
)
_NEEDLESS_WITH_ROUTING = (*_NEEDLESS_WITH_ADAPTERS, "--allow unknown-client", "--ignore-host ")


class Unlock(NamedTuple):
    flags: tuple[str, ...]
    calls: int  # gained on top of the steps before it


def totals(outcome: Outcome) -> dict[Status, int]:
    counts = Counter(site.status for site in outcome.sites)
    return {status: counts[status] for status in _STATUSES}


def hows(outcome: Outcome) -> dict[How, int]:
    counts = Counter(site.how for site in outcome.sites)
    return {how: counts[how] for how in _HOWS}


def sites_by_finding(outcome: Outcome) -> dict[Finding, list[SiteVerdict]]:
    sites: dict[Finding, list[SiteVerdict]] = {finding: [] for finding in outcome.findings}
    for site in outcome.sites:
        for finding in dict.fromkeys(site.findings):
            sites.setdefault(finding, []).append(site)
    return sites


def flags_of(site: SiteVerdict) -> frozenset[str]:
    """Those that its blockers name."""
    return frozenset(finding.flag for finding in _blockers(site) if finding.flag)


def needs_a_person(site: SiteVerdict) -> bool:
    """Whether the call stays whatever flags are given."""
    flags = [finding.flag for finding in _blockers(site)]
    return site.status == "manual" and not (flags and all(flags))


def fails_strict(site: SiteVerdict) -> bool:
    return Outcome((site,)).uses_chat


def may_need_routing(site: SiteVerdict, settings: Settings) -> bool:
    """Whether the call may have causes that were not looked for, and that routing would lift."""
    return site.is_glanced and site.route == "sdk" and not settings.grants(ROUTING)


def unlocks(outcome: Outcome, settings: Settings) -> list[Unlock]:
    """Flags to add, in steps: the best gain for each flag first, then routing, and hosts last.

    No call is counted twice. Routing also frees calls that name another flag, so an earlier step
    for it would free more than it says.
    """
    waiting = Counter(flags for _, flags in _fewest_flags(outcome, settings))
    steps = []
    while waiting:
        gains = {
            flags: sum(calls for needed, calls in waiting.items() if needed <= flags)
            for flags in waiting
        }
        best = min(
            gains, key=lambda f: (_names_a_host(f), ROUTING in f, -gains[f] / len(f), sorted(f))
        )
        steps.append(Unlock(tuple(sorted(best)), gains[best]))
        rest: Counter[frozenset[str]] = Counter()
        for needed, calls in waiting.items():
            if needed - best:
                rest[needed - best] += calls
        waiting = rest
    return steps


def unsure_needs(outcome: Outcome, settings: Settings) -> set[frozenset[str]]:
    """The flags of each call that may have further causes."""
    return {flags for site, flags in _fewest_flags(outcome, settings) if site.is_glanced}


def routing_may_replace(flag: str) -> bool:
    return flag.startswith((ADAPTERS, *_NEEDLESS_WITH_ROUTING))


def _names_a_host(flags: frozenset[str]) -> bool:
    return any(flag.startswith("--allow-host ") for flag in flags)


def _fewest_flags(outcome: Outcome, settings: Settings) -> list[tuple[SiteVerdict, frozenset[str]]]:
    """For each call that flags can free, the flags that do."""
    sites = [site for site in outcome.sites if site.status == "manual" and not needs_a_person(site)]
    may_convert = any(ADAPTERS in flags_of(site) for site in sites)
    needs = []
    for site in sites:
        flags = flags_of(site)
        if may_convert and site.route == "sdk" and flags & _NEEDLESS_WITH_ADAPTERS:
            flags = flags - _NEEDLESS_WITH_ADAPTERS | {ADAPTERS}
        if may_need_routing(site, settings):
            flags = frozenset(f for f in flags if not f.startswith(_NEEDLESS_WITH_ROUTING))
            flags |= {ROUTING}
        needs.append((site, flags))
    return needs


def _blockers(site: SiteVerdict) -> list[Finding]:
    return [finding for finding in site.findings if finding.severity == "blocker"]
