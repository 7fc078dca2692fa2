"""Findings pinned to lines, for a code host: GitHub's workflow commands, and SARIF 2.1.0."""

import os
from collections.abc import Iterator
from urllib.parse import quote

from migrate_responses.catalog import entry
from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.report.digest import is_unread, pending, sections
from migrate_responses.report.json_format import dumps
from migrate_responses.report.overview import summary
from migrate_responses.report.run import Run
from migrate_responses.report.safe import harmless, inert

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
# In a SARIF message a bracket would start a link, and a brace a placeholder.
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_IN_SARIF = _BRACES | str.maketrans({"[": "\\[", "]": "\\]"})


def github(outcome: Outcome, run: Run) -> str:
    lines = []
    for finding in _findings(outcome, run):
        place = finding.place
        properties = {"file": place.path, "line": str(max(place.line, 1)), "title": finding.code}
        if place.cell is not None:
            del properties["line"]
        listed = ",".join(
            f"{name}={harmless(value.translate(_IN_PROPERTY))}"
            for name, value in properties.items()
        )
        level = _level(finding).replace("note", "notice")
        lines.append(f"::{level} {listed}::{harmless(_message(finding).translate(_IN_MESSAGE))}")
    lines += [inert(harmless(sentence)) for sentence in summary(outcome, run)]
    return "".join(f"{line}\n" for line in lines)


def sarif(outcome: Outcome, run: Run) -> str:
    from importlib.metadata import version

    findings = list(_findings(outcome, run))
    codes = sorted({finding.code for finding in findings})
    driver = {
        "name": "migrate-responses",
        "version": version("migrate-responses"),
        "rules": [_rule(code) for code in codes],
    }
    results = [
        {
            "ruleId": finding.code,
            "ruleIndex": codes.index(finding.code),
            "level": _level(finding),
            "message": {"text": _message(finding).translate(_IN_SARIF)},
            "locations": [_location(finding.place)],
            "relatedLocations": [
                {"id": number, **_location(place)} for number, place in enumerate(finding.trail, 1)
            ],
        }
        for finding in findings
    ]
    runs = [{"tool": {"driver": driver}, "results": results}]
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs})


def _findings(outcome: Outcome, run: Run) -> Iterator[Finding]:
    """What asks for action, most urgent first, as a host shows only so many annotations."""
    for section in sections(outcome, run):
        if section.heading.asks_for_action:
            yield from (cause.finding for group in section.groups for cause in group.causes)
    advice = entry("rewrite-pending")
    for site in pending(outcome, run):
        yield Finding(advice.code, "note", site.place, advice.meaning, advice.fix)


def _level(finding: Finding) -> str:
    if finding.severity == "fault" or is_unread(finding):
        return "error"
    return "warning" if finding.severity == "blocker" else "note"


def _message(finding: Finding) -> str:
    place = finding.place
    cell = "" if place.cell is None else f"Cell {place.cell}, line {place.line}: "
    flag = finding.flag and f"Flag: {finding.flag}"
    return "\n".join(filter(None, (cell + finding.message, finding.fix, flag)))


def _rule(code: str) -> dict[str, object]:
    known = entry(code)
    texts = {"shortDescription": known.title, "fullDescription": known.meaning, "help": known.fix}
    messages = {name: {"text": text.translate(_BRACES)} for name, text in texts.items() if text}
    return {"id": code, **messages}


def _location(place: Place) -> dict[str, object]:
    """A cell's line is not a line of the notebook's file, so it stays in the message."""
    artifact = {"uri": quote(os.fsencode(place.path)), "uriBaseId": "%SRCROOT%"}
    line = max(place.line, 1) if place.cell is None else 1
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}
