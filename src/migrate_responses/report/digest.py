"""What the text and Markdown reports say, and in which order: findings grouped by root cause."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from migrate_responses.catalog import Entry, entry
from migrate_responses.outcome import Finding, Outcome, Place, Site
from migrate_responses.report import NOTHING_FOUND, Run
from migrate_responses.report.tally import sites_by_finding, totals

_FAULTS = "Faults: code that fails or misreads today"
_UNREAD = "Not analysed"
_BLOCKERS = "Calls that need a person"
_NOTES = "Notes"
_SKIPPED = "Skipped"
_ASSUMED = "Assumptions used"
_BY_URGENCY = (_FAULTS, _UNREAD, _BLOCKERS, _NOTES, _SKIPPED, _ASSUMED)


class Cause(NamedTuple):
    finding: Finding
    calls: tuple[Site, ...]


class Group(NamedTuple):
    """The causes that share a code, the one with the most calls first."""

    entry: Entry
    causes: tuple[Cause, ...]
    calls: int  # each once, however many of the causes it has

    @property
    def size(self) -> str:
        causes = count(len(self.causes), "place")
        return f"{count(self.calls, 'call')}, {causes}" if self.calls else causes


class Section(NamedTuple):
    title: str
    groups: tuple[Group, ...]

    @property
    def brief(self) -> bool:
        """Whether it only records what the user chose, or what is none of this tool's business."""
        return self.title in (_SKIPPED, _ASSUMED)

    @property
    def remark(self) -> str:
        calls = [site for group in self.groups for cause in group.causes for site in cause.calls]
        counted = sum(group.calls for group in self.groups)
        overlap = self.title == _BLOCKERS and counted > _distinct(calls)
        return "A call with causes of several kinds is counted under each." if overlap else ""


def sections(outcome: Outcome, run: Run) -> list[Section]:
    causes: defaultdict[str, defaultdict[str, list[Cause]]] = defaultdict(lambda: defaultdict(list))
    for finding, sites in sites_by_finding(outcome).items():
        if finding.severity == "blocker":
            sites = [site for site in sites if site.status == "manual"]
        cause = Cause(finding, tuple(sites))
        causes[_title(cause, run)][finding.code].append(cause)
    return [
        Section(title, tuple(sorted(map(_group, causes[title].values()), key=_urgency)))
        for title in _BY_URGENCY
        if title in causes
    ]


def summary(outcome: Outcome, run: Run) -> list[str]:
    """The totals. Every call is counted once, under its status."""
    sentences = []
    if outcome.sites:
        number = totals(outcome)
        sentences.append(
            f"{count(len(outcome.sites), 'Chat Completions call')}: {number['rewritten']} "
            f"{'rewritten' if run.written else 'to rewrite'}, "
            f"{number['manual']} manual, {number['skipped']} skipped."
        )
    if outcome.changes:
        files = count(len(outcome.changes), "file")
        sentences.append(f"{files} changed." if run.written else f"{files} would change.")
    if faults := sum(finding.severity == "fault" for finding in outcome.findings):
        sentences.append(f"{count(faults, 'fault')} found.")
    if unread := {finding.place.path for finding in outcome.findings if is_unread(finding)}:
        sentences.append(f"{count(len(unread), 'file')} not analysed, which may hold more calls.")
    if not sentences and outcome.findings:
        sentences.append(f"No call to rewrite, but {count(len(outcome.findings), 'finding')}.")
    return sentences or [NOTHING_FOUND]


def pending(outcome: Outcome, run: Run) -> list[Site]:
    return [site for site in outcome.sites if site.status == "rewritten" and not run.written]


def is_unread(finding: Finding) -> bool:
    return finding.code in ("internal-error", "not-analysed")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def where(place: Place) -> str:
    cell = "" if place.cell is None else f":cell{place.cell}"
    return f"{place.path}{cell}:{place.line}"


def _title(cause: Cause, run: Run) -> str:
    finding = cause.finding
    if finding.severity == "fault":
        return _FAULTS
    if finding.severity == "blocker":
        return _UNREAD if is_unread(finding) else _BLOCKERS
    if finding.flag and run.settings.grants(finding.flag):
        return _ASSUMED
    if cause.calls and all(site.status == "skipped" for site in cause.calls):
        return _SKIPPED
    return _NOTES


def _group(causes: list[Cause]) -> Group:
    causes = sorted(causes, key=lambda cause: -len(cause.calls))
    calls = _distinct(site for cause in causes for site in cause.calls)
    return Group(entry(causes[0].finding.code), tuple(causes), calls)


def _urgency(group: Group) -> tuple[bool, int, int, str]:
    # A call that is only tied to another comes free when that one does.
    code = group.entry.code
    return code == "shared-unit", -group.calls, -len(group.causes), code


def _distinct(sites: Iterable[Site]) -> int:
    """By identity: two calls on one line are equal records."""
    return len(set(map(id, sites)))
