"""The numbers of a report: calls by status, calls by cause, and what each flag would gain."""

from collections import Counter
from typing import NamedTuple

from migrate_responses.outcome import Finding, Outcome, Site, Status

_STATUSES: tuple[Status, ...] = ("rewritten", "manual", "skipped")


class Unlock(NamedTuple):
    flags: tuple[str, ...]
    calls: int  # gained on top of the steps before it


def totals(outcome: Outcome) -> dict[Status, int]:
    counts = Counter(site.status for site in outcome.sites)
    return {status: counts[status] for status in _STATUSES}


def sites_by_finding(outcome: Outcome) -> dict[Finding, list[Site]]:
    sites: dict[Finding, list[Site]] = {finding: [] for finding in outcome.findings}
    for site in outcome.sites:
        for finding in dict.fromkeys(site.findings):
            sites.setdefault(finding, []).append(site)
    return sites


def unlocks(outcome: Outcome) -> list[Unlock]:
    """Flags to add, in steps, the best gain for each flag first. No call is counted twice."""
    waiting = Counter(filter(None, map(_flags_needed, outcome.sites)))
    steps = []
    while waiting:
        gains = {
            flags: sum(calls for needed, calls in waiting.items() if needed <= flags)
            for flags in waiting
        }
        best = min(gains, key=lambda flags: (-gains[flags] / len(flags), sorted(flags)))
        steps.append(Unlock(tuple(sorted(best)), gains[best]))
        rest: Counter[frozenset[str]] = Counter()
        for needed, calls in waiting.items():
            if needed - best:
                rest[needed - best] += calls
        waiting = rest
    return steps


def _flags_needed(site: Site) -> frozenset[str]:
    """The flags that together free a manual call; none if flags are not enough."""
    blockers = [finding for finding in site.findings if finding.severity == "blocker"]
    if site.status != "manual" or not all(finding.flag for finding in blockers):
        return frozenset()
    return frozenset(finding.flag for finding in blockers if finding.flag)
