"""The report as Markdown, for a pull request or a job summary. It folds, but omits nothing."""

import re
from collections.abc import Iterable, Iterator

from migrate_responses.outcome import Outcome, Place
from migrate_responses.report import commands, overview
from migrate_responses.report.console import WIDTH
from migrate_responses.report.digest import Cause, Group, Heading, Section, by_way, sections
from migrate_responses.report.run import Run
from migrate_responses.report.safe import harmless, inert
from migrate_responses.report.steps import Step, next_steps
from migrate_responses.report.words import count, where

_UNFOLDED = 3  # causes of one code


def render(outcome: Outcome, run: Run) -> str:
    return "".join(inert(harmless(line)) + "\n" for line in _report(outcome, run))


def _report(outcome: Outcome, run: Run) -> Iterator[str]:
    totals = " ".join(overview.summary(outcome, run))
    yield from ("# Migration to the Responses API", "", _prose(totals))
    if rows := list(overview.rows(outcome, run)):
        yield from ("", "## Plan", "", *map(_row, rows))
    if caveat := overview.caveat(outcome, run):
        yield from ("", _prose(caveat))
    found = [section for section in sections(outcome, run) if section.heading != Heading.CHORES]
    for section in found:
        if section.heading.detail != "hidden":
            yield from ("", f"## {section.heading.title}", *_section(section))
    if steps := next_steps(outcome, run):
        yield from ("", "## Next")
    for number, step in enumerate(steps, 1):
        yield from _step(f"{number}. ", step)
    yield from _details(outcome, run, [each for each in found if each.heading.detail == "hidden"])


def _details(outcome: Outcome, run: Run, hidden: list[Section]) -> Iterator[str]:
    moved = by_way(outcome)
    if moved or hidden:
        yield from ("", "## Details")
    title = "Rewritten" if run.written else "Ready to rewrite"
    for way, places in moved.items():
        yield from _folded(f"{title}, {way}: {count(len(places), 'call')}", [_places(places)])
    for section in hidden:
        yield from _folded(section.heading.title, list(_section(section))[1:])


def _row(row: overview.Row) -> str:
    title = _code(row.title) if row.calls.startswith("+") else _prose(row.title)
    return f"- **{row.calls}** {title}. {_prose(' '.join(row.remarks))}".rstrip()


def _section(section: Section) -> Iterator[str]:
    for group in section.groups:
        yield from _group(group, brief=not section.heading.asks_for_action)


def _step(label: str, step: Step) -> Iterator[str]:
    indent = " " * len(label)
    yield from ("", label + _prose(step.text))
    for finding in step.findings:
        yield f"{indent}- {_code(where(finding.place))}: {_prose(finding.message)}"
    for language, block in (("sh", commands.lines(step.command, WIDTH)), ("toml", step.settings)):
        if block:
            fence = _fence(" ".join(block), 3)
            yield ""
            yield from (indent + line for line in (fence + language, *block, fence))


def _group(group: Group, *, brief: bool) -> Iterator[str]:
    title = f": {group.entry.title}" if group.entry.title else ""
    yield from ("", f"### {_code(group.entry.code)}{title} ({group.size})", "")
    if group.entry.meaning and not brief:
        yield from (_prose(group.entry.meaning), "")
    if group.common_fix and not brief:
        yield from (f"Fix: {_prose(group.common_fix)}", "")
    with_fix = not group.common_fix
    items = [list(_cause(cause, brief=brief, with_fix=with_fix)) for cause in group.causes]
    yield from (line for item in items[:_UNFOLDED] for line in item)
    if rest := items[_UNFOLDED:]:
        yield from _folded(count(len(rest), "more place"), (line for item in rest for line in item))


def _cause(cause: Cause, *, brief: bool, with_fix: bool) -> Iterator[str]:
    finding = cause.finding
    yield f"- {_code(where(finding.place))}: {_prose(finding.message)}"
    if not brief:
        if source := finding.place.source.strip():
            yield f"  - Code: {_code(source)}"
        for place in finding.trail:
            source = place.source.strip()
            yield f"  - Via {_code(where(place))}" + (source and f": {_code(source)}")
        if cause.calls:
            yield f"  - Calls: {_places(site.place for site in cause.calls)}"
        if with_fix and finding.fix:
            yield f"  - Fix: {_prose(finding.fix)}"
    if cause.flags:
        yield f"  - Flag: {' or '.join(map(_code, cause.flags))}"


def _folded(label: str, lines: Iterable[str]) -> Iterator[str]:
    yield from ("", f"<details><summary>{label}</summary>", "", *lines, "", "</details>")


def _places(places: Iterable[Place]) -> str:
    return ", ".join(_code(where(place)) for place in places)


def _prose(text: str) -> str:
    """Keeps `code spans`, and escapes everything else that Markdown or HTML would act on."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(text.split()))
    return "".join(
        _code(part) if index % 2 else re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
