"""The report for a terminal: the plan, what needs a person, and the next steps.

It keeps to about two screens: the more there is to say, the fewer examples it gives. `--verbose`
shows all, in full.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.report import commands, overview
from migrate_responses.report.console import WIDTH
from migrate_responses.report.digest import Cause, Group, Heading, Section, by_way, sections
from migrate_responses.report.layout import BLANK, Layout, Line
from migrate_responses.report.run import Run
from migrate_responses.report.safe import harmless, inert
from migrate_responses.report.steps import Step, next_steps
from migrate_responses.report.words import count, some, where


class _Room(NamedTuple):
    """How much a report shows."""

    groups: int  # in one section
    causes: int  # of one code
    in_a_row: int  # the causes under one row of the plan
    is_tight: bool  # no lines of source, notes by their titles, and nothing on the flags given
    is_bare: bool = False  # notes by their codes, and flags only as settings


_ROOMS = (
    _Room(4, 2, 2, False),
    _Room(4, 1, 1, False),
    _Room(3, 1, 1, True),
    _Room(2, 1, 0, True),
    _Room(1, 1, 0, True, is_bare=True),
)
_TWO_SCREENS = 64  # lines
_EXAMPLES = 3  # of one code of notes
_PLACES = 24  # in one list
_CHORES = 6  # of one step
_COLOURS = {"fault": "red", "blocker": "yellow", "note": "cyan"}
_UNDER_A_ROW = " " * 6


def lines(outcome: Outcome, run: Run, width: int = WIDTH) -> list[Line]:
    """The report of an outcome that has been prepared."""
    for room in _ROOMS[:1] if run.verbose else _ROOMS:
        report = list(_Report(outcome, run, Layout(width), room).lines())[1:]
        if len(report) <= _TWO_SCREENS:
            break
    return [(inert(text), style) for text, style in report]


class _Report:
    def __init__(self, outcome: Outcome, run: Run, layout: Layout, room: _Room) -> None:
        self._outcome, self._run, self._layout, self._room = outcome, run, layout, room
        self._wrapped = layout.wrapped

    def lines(self) -> Iterator[Line]:
        outcome, run = self._outcome, self._run
        yield from self._plan()
        found = sections(outcome, run)
        only_named: list[Group] = []
        for section in found:
            is_spared = self._room.is_tight and not section.heading.asks_for_action
            if not run.verbose and (section.heading.detail == "hidden" or is_spared):
                continue
            if self._room.is_bare and section.heading.detail == "message":
                only_named += section.groups
            else:
                yield from self._section(section)
        if only_named:
            yield from (BLANK, *self._named("Notes: ", only_named))
        if (moved := by_way(outcome)) and (run.verbose or (run.check and not run.written)):
            yield from self._layout.heading("Rewritten" if run.written else "Ready to rewrite")
            for way, places in moved.items():
                yield from self._wrapped(f"{way.capitalize()}: ", self._places(places))
        if steps := next_steps(outcome, run):
            yield from self._layout.heading("Next")
        for number, step in enumerate(steps, 1):
            yield from self._step(f"{number}. ", step)
        if found and not run.verbose:
            yield BLANK
            more = "`--verbose` shows every place in full, and `--explain CODE` an example."
            yield from self._wrapped("", more, "dim")

    def _plan(self) -> Iterator[Line]:
        rows = list(overview.rows(self._outcome, self._run))
        yield from self._layout.heading("Plan") if rows else [BLANK]
        yield from self._wrapped("", " ".join(overview.summary(self._outcome, self._run)), "bold")
        for row in rows:
            yield BLANK
            style = "bold green" if row.calls.startswith("+") else "bold"
            yield from self._wrapped(f"{row.calls:>4}  ", row.title, style)
            yield from self._wrapped(_UNDER_A_ROW, " ".join(row.remarks))
            if self._room.in_a_row and not self._run.verbose:  # which has a section for them
                yield from self._findings(_UNDER_A_ROW, _varied(row.causes), self._room.in_a_row)
        if caveat := overview.caveat(self._outcome, self._run):
            yield from (BLANK, *self._wrapped("", caveat))

    def _section(self, section: Section) -> Iterator[Line]:
        yield from self._layout.heading(section.heading.title)
        most = self._most(self._room.groups)
        for number, group in enumerate(section.groups[:most]):
            if number and (self._run.verbose or section.heading.detail == "source"):
                yield BLANK
            colour = _COLOURS[group.causes[0].finding.severity]
            if self._room.is_tight and section.heading.detail == "message":
                first = where(group.causes[0].finding.place)
                yield from self._wrapped("- ", f"{group.title}: {first}", colour)
                continue
            yield from self._wrapped("", group.title, f"bold {colour}")
            if self._run.verbose:
                yield from self._in_full(group, with_advice=section.heading.asks_for_action)
            else:
                yield from self._in_short(group, section)
        yield from self._named("Also: ", section.groups[most:])

    def _named(self, label: str, groups: Sequence[Group]) -> list[Line]:
        names = (f"[{g.entry.code}] {where(g.causes[0].finding.place)}" for g in groups)
        return self._wrapped(label, ", ".join(names), "dim")

    def _in_short(self, group: Group, section: Section) -> Iterator[Line]:
        findings, most = _varied([cause.finding for cause in group.causes]), self._room.causes
        if section.heading.detail == "message" and most > 1:
            # One example for each flag, or each thing that a note has to say.
            is_note = section.heading == Heading.NOTES
            kinds = {each.message if is_note else each.flag for each in findings}
            most = min(len(kinds), _EXAMPLES)
        with_source = section.heading.detail == "source" and not self._room.is_tight
        fixes = {each.fix for each in findings[:most] if section.heading.asks_for_action}
        with_fix = len(fixes) > 1
        yield from self._findings("  ", findings, most, with_source=with_source, with_fix=with_fix)
        if len(fixes) == 1:
            yield from self._wrapped("  Fix: ", fixes.pop())

    def _in_full(self, group: Group, *, with_advice: bool) -> Iterator[Line]:
        """Advice that holds for every cause is given once, with the consequence."""
        yield from self._wrapped("  Why:  ", group.entry.meaning)
        if with_advice:
            yield from self._wrapped("  Fix:  ", group.common_fix)
        for cause in group.causes:
            yield BLANK
            yield from self._cause(cause, with_fix=with_advice and not group.common_fix)

    def _cause(self, cause: Cause, *, with_fix: bool) -> Iterator[Line]:
        finding = cause.finding
        yield f"  {harmless(where(finding.place))}", "bold"
        yield from self._layout.source("    ", finding.place)
        yield from self._wrapped("    ", finding.message)
        for place in finding.trail:
            yield f"    Via:   {harmless(where(place))}", ""
            yield from self._layout.source(" " * 11, place)
        calls = [site.place for site in cause.calls]
        if calls != [finding.place]:
            label = "    Calls: " if len(calls) > 1 else "    Call:  "
            yield from self._wrapped(label, self._places(calls))
        if with_fix:
            yield from self._wrapped("    Fix:   ", finding.fix)
        yield from self._wrapped("    Flag:  ", " or ".join(cause.flags), "green")

    def _step(self, label: str, step: Step) -> Iterator[Line]:
        indent = " " * (len(label) + 2)
        yield from self._wrapped(label, step.text)
        yield from self._findings(indent[2:], step.findings, _CHORES)
        command = () if self._room.is_bare and step.settings else step.command
        for line in commands.lines(command, self._layout.width - len(indent)):
            yield indent + harmless(line), "green"
        if command and step.settings:
            yield BLANK
        yield from ((indent + harmless(line), "green") for line in step.settings)

    def _findings(
        self,
        indent: str,
        findings: Sequence[Finding],
        most: int,
        *,
        with_source: bool = False,
        with_fix: bool = False,
    ) -> Iterator[Line]:
        """The first few with their messages, and then only places."""
        most = self._most(most)
        for finding in findings[:most]:
            yield from self._wrapped(f"{indent}- ", f"{where(finding.place)}: {finding.message}")
            if with_source:
                yield from self._layout.source(f"{indent}  ", finding.place)
            if with_fix:
                yield from self._wrapped(f"{indent}  Fix: ", finding.fix)
        shown = {finding.place for finding in findings[:most]}
        if rest := [p for p in dict.fromkeys(f.place for f in findings[most:]) if p not in shown]:
            places = ", ".join(map(where, rest))
            is_short = len(f"{indent}- also {places}") <= self._layout.width
            text = f"also {places}" if is_short else count(len(rest), "more place")
            yield from self._wrapped(f"{indent}- ", text, "dim")

    def _places(self, places: Sequence[Place]) -> str:
        return some([where(place) for place in places], self._most(_PLACES))

    def _most(self, limit: int) -> int:
        return sys.maxsize if self._run.verbose else limit


def _varied(findings: Sequence[Finding]) -> list[Finding]:
    """The first of each code and flag, then of each message, and then of each place."""
    kinds: dict[tuple[str, str | None], Finding] = {}
    messages: dict[str, Finding] = {}
    for finding in findings:
        kinds.setdefault((finding.code, finding.flag), finding)
        messages.setdefault(finding.message, finding)
    places: dict[Place, Finding] = {}
    for finding in (*kinds.values(), *messages.values(), *findings):
        places.setdefault(finding.place, finding)
    return list(dict.fromkeys([*kinds.values(), *places.values()]))
