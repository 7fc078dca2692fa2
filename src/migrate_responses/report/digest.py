"""What the text and Markdown reports say, and in which order: findings grouped by root cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Literal, NamedTuple

from migrate_responses.catalog import Entry, entry
from migrate_responses.outcome import OTHER_USES, Finding, Outcome, Place, SiteVerdict
from migrate_responses.report.flags import ADAPTERS, ROUTING
from migrate_responses.report.run import Run
from migrate_responses.report.tally import hows, sites_by_finding
from migrate_responses.report.words import count

# The notes that are steps under "Next", by code.
CHORES = {
    "test-double": "Mend these test doubles. They no longer intercept the migrated calls, so a "
    "test could call the real API:",
    "ignored-host": "Delete the branches for the hosts that you ignore:",
    "sdk-pin": "Raise these requirements by hand:",
    "lock-file": "Refresh these lock files with the tool that made them:",
}

# What a short report shows of a finding: its message and its line of source, its message, or
# nothing, since the plan or a step says it.
Detail = Literal["source", "message", "hidden"]


class Heading(Enum):
    """The sections, the most urgent first."""

    FAULTS = "Faults: code that fails or misreads today", "source", True
    UNREAD = "Not analysed", "source", True
    STUCK = "Calls that need a person", "source", True
    FLAGGED = "Causes that a flag lifts", "hidden", True
    CHORES = "To do by hand after writing", "hidden", True
    OTHER_USES = "Other uses", "message", True
    NOTES = "Notes", "message", True
    NOT_IN_PLACE = "Why calls are converted or routed", "message", False
    ASSUMED = "Assumptions used", "message", False
    ADAPTED = "Conversions added", "hidden", False
    SKIPPED = "Skipped", "hidden", False

    def __init__(self, title: str, detail: Detail, asks_for_action: bool) -> None:
        self.title, self.detail, self.asks_for_action = title, detail, asks_for_action


class Cause(NamedTuple):
    finding: Finding
    calls: tuple[SiteVerdict, ...]
    flags: tuple[str, ...] = ()  # several, where its calls take different ways


class Group(NamedTuple):
    """The causes that share a code, the one with the most calls first."""

    entry: Entry
    causes: tuple[Cause, ...]
    calls: int  # each once, however many of the causes it has

    @property
    def size(self) -> str:
        return count(self.calls, "call") if self.calls else count(len(self.causes), "place")

    @property
    def common_fix(self) -> str:
        """The advice, if it is the same for every cause."""
        first, *others = {cause.finding.fix for cause in self.causes}
        return "" if others else first

    @property
    def title(self) -> str:
        return " ".join(filter(None, (f"[{self.entry.code}]", self.entry.title, f"({self.size})")))


class Section(NamedTuple):
    heading: Heading
    groups: tuple[Group, ...]


def sections(outcome: Outcome, run: Run) -> list[Section]:
    causes: defaultdict[Heading, defaultdict[str, list[Cause]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for finding, sites in sites_by_finding(outcome).items():
        if finding.severity == "blocker":
            sites = [site for site in sites if site.status == "manual"]
        cause = Cause(finding, tuple(sites))
        causes[_heading(cause, run)][finding.code].append(cause)
    return [
        Section(heading, tuple(sorted(map(_group, causes[heading].values()), key=_urgency)))
        for heading in Heading
        if heading in causes
    ]


def pending(outcome: Outcome, run: Run) -> list[SiteVerdict]:
    return [site for site in outcome.sites if site.status == "rewritten" and not run.written]


def by_way(outcome: Outcome) -> dict[str, list[Place]]:
    """The rewritten calls, by the name in words of the way that they take."""
    ways = {how: [s.place for s in outcome.sites if s.how == how] for how in hows(outcome)}
    return {how.replace("-", " "): places for how, places in ways.items() if places}


def is_unread(finding: Finding) -> bool:
    return finding.code in ("internal-error", "not-analysed", "out-of-memory")


def is_chore(finding: Finding) -> bool:
    """Not a double that merely made its call take another way: that one still works."""
    is_a_note = finding.severity == "note" and finding.flag not in (ADAPTERS, ROUTING)
    return is_a_note and finding.code in CHORES


def _is_a_reason(finding: Finding) -> bool:
    """Whether a note says why its call is converted or routed."""
    return finding.flag in (ADAPTERS, ROUTING) and finding.code != "adapter-added"


def _heading(cause: Cause, run: Run) -> Heading:
    finding = cause.finding
    if finding.severity == "fault":
        return Heading.FAULTS
    if finding.severity == "blocker":
        return (
            Heading.UNREAD
            if is_unread(finding)
            else Heading.FLAGGED
            if finding.flag
            else Heading.STUCK
        )
    if is_chore(finding):
        return Heading.CHORES
    if finding.code == "adapter-added":
        is_explained = all(any(map(_is_a_reason, site.findings)) for site in cause.calls)
        return Heading.ADAPTED if is_explained else Heading.NOT_IN_PLACE
    if _is_a_reason(finding):
        return Heading.NOT_IN_PLACE
    if finding.flag and run.settings.grants(finding.flag):
        return Heading.ASSUMED
    if cause.calls and all(site.status == "skipped" for site in cause.calls):
        return Heading.SKIPPED
    return Heading.OTHER_USES if finding.code in OTHER_USES else Heading.NOTES


def _group(causes: list[Cause]) -> Group:
    causes = sorted(_merged(causes), key=lambda cause: -len(cause.calls))
    calls = _distinct(site for cause in causes for site in cause.calls)
    return Group(entry(causes[0].finding.code), tuple(causes), calls)


def _merged(causes: list[Cause]) -> Iterator[Cause]:
    """Findings that differ only in their flag are one cause."""
    alike: defaultdict[tuple[Place, str], list[Cause]] = defaultdict(list)
    for cause in causes:
        alike[cause.finding.place, cause.finding.message].append(cause)
    for twins in alike.values():
        calls = {id(site): site for cause in twins for site in cause.calls}
        flags = dict.fromkeys(cause.finding.flag for cause in twins if cause.finding.flag)
        yield Cause(twins[0].finding, tuple(calls.values()), tuple(flags))


def _urgency(group: Group) -> tuple[bool, int, int, str]:
    # A call that is only tied to another comes free when that one does.
    code = group.entry.code
    return code == "shared-unit", -group.calls, -len(group.causes), code


def _distinct(sites: Iterable[SiteVerdict]) -> int:
    """By identity: two calls on one line are equal records."""
    return len(set(map(id, sites)))
