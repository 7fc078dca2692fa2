"""The report as Markdown, for a pull request or a job summary. It folds, but omits nothing."""

import re
from collections.abc import Iterable, Iterator

from migrate_responses.outcome import Outcome, Place
from migrate_responses.report import Run
from migrate_responses.report.digest import Cause, Group, count, sections, summary, where
from migrate_responses.report.safe import harmless, inert
from migrate_responses.report.steps import next_steps

_UNFOLDED = 3  # causes of one code


def render(outcome: Outcome, run: Run) -> str:
    return "".join(inert(harmless(line)) + "\n" for line in _report(outcome, run))


def _report(outcome: Outcome, run: Run) -> Iterator[str]:
    yield from ("# Migration to the Responses API", "", " ".join(summary(outcome, run)))
    for section in sections(outcome, run):
        yield from ("", f"## {section.title}")
        if section.remark:
            yield from ("", section.remark)
        for group in section.groups:
            yield from _group(group, brief=section.brief)
    if sites := [site.place for site in outcome.sites if site.status == "rewritten"]:
        yield from ("", "## Rewritten" if run.written else "## Ready to rewrite")
        yield from _folded(count(len(sites), "call"), [_places(sites)])
    for number, step in enumerate(next_steps(outcome, run), 1):
        if number == 1:
            yield from ("", "## Next")
        yield from ("", f"{number}. {_prose(step.text)}")
        for language, block in (("text", step.table), ("sh", step.command)):
            if block:
                fence = _fence(" ".join(block), 3)
                yield ""
                yield from (f"   {line}" for line in (fence + language, *block, fence))


def _group(group: Group, *, brief: bool) -> Iterator[str]:
    title = f": {group.entry.title}" if group.entry.title else ""
    yield from ("", f"### {_code(group.entry.code)}{title} ({group.size})", "")
    if group.entry.meaning and not brief:
        yield from (_prose(group.entry.meaning), "")
    items = [list(_cause(cause, brief=brief)) for cause in group.causes]
    yield from (line for item in items[:_UNFOLDED] for line in item)
    if rest := items[_UNFOLDED:]:
        yield from _folded(count(len(rest), "more place"), (line for item in rest for line in item))


def _cause(cause: Cause, *, brief: bool) -> Iterator[str]:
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
        if finding.fix:
            yield f"  - Fix: {_prose(finding.fix)}"
    if finding.flag:
        yield f"  - Flag: {_code(finding.flag)}"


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
