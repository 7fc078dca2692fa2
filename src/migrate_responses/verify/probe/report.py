"""Show what a probe found, as a table or JSON."""

import json
from collections.abc import Iterator

from migrate_responses.report.safe import mask
from migrate_responses.sdk import providers
from migrate_responses.verify.probe.checks import Findings
from migrate_responses.verify.probe.target import Target
from migrate_responses.verify.report import Line, safe

_STYLES = {"ok": "green", "wrong": "bold red", "not shown": "yellow"}
_MOST_DETAIL = 300  # characters


def lines(target: Target, findings: Findings) -> Iterator[Line]:
    key = f"the key in {target.key_name}" if target.key_name else "no key"
    yield safe(f"{_shown_url(target)}, model {target.model}, {key}"), "bold"
    yield "", ""
    if findings.diagnosis:
        yield findings.diagnosis.advice, "bold red"
        yield safe(f"  {_brief(findings.diagnosis.detail)}"), ""
        return
    for check, verdict, detail in findings.rows:
        yield safe(f"  {check:14}{verdict:11}{_brief(detail)}".rstrip()), _STYLES[verdict]
    yield "", ""
    if not findings.passed:
        yield "Calls that rely on what is wrong would break here.", "bold"
    elif setting := _setting(target):
        yield "This endpoint serves Responses. Add to pyproject.toml:", "bold"
        yield from ((safe(line), "") for line in ("", *setting.split("\n")))
    else:
        yield "This endpoint serves Responses, and its calls need no setting.", "bold"


def as_json(target: Target, findings: Findings) -> str:
    found = findings.diagnosis
    document = {
        "passed": findings.passed,
        "url": _shown_url(target),
        "problem": found and found._replace(detail=_brief(found.detail))._asdict(),
        "checks": [row._replace(detail=_brief(row.detail))._asdict() for row in findings.rows],
        "setting": _setting(target) if findings.passed else None,
    }
    return json.dumps(document, indent=2) + "\n"


def _setting(target: Target) -> str | None:
    if providers.matches(target.host, providers.OPENAI_HOSTS):
        return None
    return (
        "[tool.migrate-responses]\n"
        f"allow-host = [{json.dumps(target.host)}]\n"
        "# If the code reads this URL from settings or the environment, also:\n"
        '# allow = ["custom-endpoint"]'
    )


def _shown_url(target: Target) -> str:
    return mask(target.url.replace(target.key, "***") if target.key else target.url)


def _brief(detail: str) -> str:
    text = " ".join(mask(detail[: 10 * _MOST_DETAIL]).split())
    return text[:_MOST_DETAIL] + "..." * (len(text) > _MOST_DETAIL)
