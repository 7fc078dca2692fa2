"""The report as JSON, as docs/json.md describes it. It quotes no lines of source."""

import json

from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.report.run import Run
from migrate_responses.report.tally import hows, totals, unlocks


def render(outcome: Outcome, run: Run) -> str:
    index = {finding: number for number, finding in enumerate(outcome.findings)}
    document = {
        "summary": totals(outcome),
        "how": hows(outcome),
        "other_uses": outcome.other_uses,
        "responses_calls": outcome.responses_calls,
        "files_read": outcome.files_read,
        "skipped_links": outcome.skipped_links,
        "written": run.written,
        "sites": [
            {
                **_place(site.place),
                "status": site.status,
                "how": site.how,
                "route": site.route,
                "codes": list(dict.fromkeys(finding.code for finding in site.findings)),
                "findings": [index[finding] for finding in site.findings if finding in index],
                "host": site.host,
                "uses_tools": site.uses_tools,
                "may_have_more_causes": site.is_glanced,
            }
            for site in outcome.sites
        ],
        "findings": [_finding(finding) for finding in outcome.findings],
        "changes": [{"path": item.path, "new": item.before is None} for item in outcome.changes],
        "unlocks": [step._asdict() for step in unlocks(outcome, run.settings)],
    }
    return dumps(document)


def dumps(document: object) -> str:
    """ASCII, and without the `##[` that starts a command in a CI runner's log."""
    return json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        **_place(finding.place),
        "message": finding.message,
        "fix": finding.fix,
        "flag": finding.flag,
        "trail": [_place(place) for place in finding.trail],
    }


def _place(place: Place) -> dict[str, object]:
    return {"path": place.path, "line": place.line, "cell": place.cell}
