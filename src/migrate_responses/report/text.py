"""Lays the report out in lines of 80 columns. A style adds nothing that the words do not say."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from migrate_responses.outcome import Outcome, Place
from migrate_responses.report import Run
from migrate_responses.report.digest import (
    Cause,
    Group,
    count,
    pending,
    sections,
    summary,
    where,
)
from migrate_responses.report.safe import harmless, inert
from migrate_responses.report.steps import next_steps

WIDTH = 80
_IN_FULL = 3  # causes of one code; the rest are folded
_FOLDED = 5  # distinct messages among those
_PLACES = 6  # in one list
_TRAIL = 3  # steps
_COLOURS = {"fault": "red", "blocker": "yellow", "note": "cyan"}

Line = tuple[str, str]  # text, and its style in rich's notation
_BLANK: Line = ("", "")


def lines(outcome: Outcome, run: Run) -> list[Line]:
    """The report of an outcome that has been prepared."""
    report = [(inert(text), style) for text, style in _report(outcome, run)]
    return report[1:] if report[0] == _BLANK else report


def _report(outcome: Outcome, run: Run) -> Iterator[Line]:
    for section in sections(outcome, run):
        yield from _heading(section.title)
        yield from _wrapped("", section.remark, "dim")
        for group in section.groups:
            yield from _brief(group) if section.brief else _full(group)
    if run.check and (sites := pending(outcome, run)):
        yield from _heading("Ready to rewrite")
        yield from _wrapped("", _places([site.place for site in sites], 4 * _PLACES))
    yield _BLANK
    for sentence in summary(outcome, run):
        yield from _wrapped("", sentence, "bold")
    for number, step in enumerate(next_steps(outcome, run), 1):
        if number == 1:
            yield from _heading("Next")
        yield from _wrapped(f"{number}. ", step.text)
        for row in step.table:
            gain, _, flags = row.rpartition("  ")
            yield from _wrapped(f"   {gain}  ", flags)
        yield from ((f"     {harmless(line)}", "green") for line in step.command)


def _heading(title: str) -> Iterator[Line]:
    yield _BLANK
    yield f"== {title} ".ljust(WIDTH, "="), "bold"


def _title(group: Group) -> Iterator[Line]:
    colour = _COLOURS[group.causes[0].finding.severity]
    words = (f"[{group.entry.code}]", group.entry.title, f"({group.size})")
    yield _BLANK
    yield from _wrapped("", " ".join(filter(None, words)), f"bold {colour}")


def _brief(group: Group) -> Iterator[Line]:
    yield from _title(group)
    yield from _folded(group.causes)


def _full(group: Group) -> Iterator[Line]:
    """Advice that holds for every cause is given once, with the consequence."""
    fixes = {cause.finding.fix for cause in group.causes}
    common = fixes.pop() if len(fixes) == 1 else ""
    yield from _title(group)
    yield from _wrapped("  Why:  ", group.entry.meaning)
    yield from _wrapped("  Fix:  ", common)
    for cause in group.causes[:_IN_FULL]:
        yield _BLANK
        yield from _cause(cause, with_fix=not common)
    if rest := group.causes[_IN_FULL:]:
        yield _BLANK
        yield f"  {count(len(rest), 'more place')} (--format markdown shows each in full):", "dim"
        yield from _folded(rest)


def _cause(cause: Cause, *, with_fix: bool) -> Iterator[Line]:
    finding = cause.finding
    yield f"  {harmless(where(finding.place))}", "bold"
    yield from _source("    ", finding.place)
    yield from _wrapped("    ", finding.message)
    for place in finding.trail[:_TRAIL]:
        yield f"    Via:   {harmless(where(place))}", ""
        yield from _source(" " * 11, place)
    if further := finding.trail[_TRAIL:]:
        yield from _wrapped("    Via:   ", _places(further))
    calls = [site.place for site in cause.calls]
    if calls != [finding.place]:
        yield from _wrapped("    Calls: " if len(calls) > 1 else "    Call:  ", _places(calls))
    if with_fix:
        yield from _wrapped("    Fix:   ", finding.fix)
    yield from _wrapped("    Flag:  ", finding.flag or "", "green")


def _folded(causes: Sequence[Cause]) -> Iterator[Line]:
    """Each message once, with its places."""
    places: dict[str, list[Place]] = {}
    for finding, _ in causes:
        flag = f" ({finding.flag})" if finding.flag else ""
        places.setdefault(finding.message + flag, []).append(finding.place)
    messages = sorted(places, key=lambda message: -len(places[message]))
    for message in messages[:_FOLDED]:
        yield from _wrapped("  - ", message)
        yield from _wrapped("    ", _places(places[message]), "dim")
    if others := [place for message in messages[_FOLDED:] for place in places[message]]:
        yield from _wrapped("  - ", f"Others: {_places(others)}", "dim")


def _places(places: Sequence[Place], most: int = _PLACES) -> str:
    more = f" and {len(places) - most} more" if len(places) > most else ""
    return ", ".join(map(where, places[:most])) + more


def _source(indent: str, place: Place) -> Iterable[Line]:
    source = harmless(place.source.strip().expandtabs(4))
    return [(_clipped(inert(f"{indent}| {source}")), "blue")] if source else []


def _clipped(text: str) -> str:
    columns = fits = 0
    for character in text:
        columns += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns > WIDTH:
            return text[:fits] + "..."
        fits += columns <= WIDTH - 3
    return text


def _wrapped(label: str, text: str, style: str = "") -> Iterable[Line]:
    """Paths and flags are never broken, so that they can be clicked and copied."""
    rows = textwrap.wrap(
        harmless(" ".join(text.split())),
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [(row, style) for row in rows]
