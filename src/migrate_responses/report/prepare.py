"""The one way from an outcome to any report: keys masked, paths respelled, advice filled in."""

from functools import cache
from pathlib import Path

from migrate_responses.catalog import entry
from migrate_responses.files.root import relative
from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.report.safe import mask


def prepare(outcome: Outcome, root: Path, start: Path) -> Outcome:
    """The outcome as it may be shown, in order of place, with paths that hold from `start`."""
    masked = cache(mask)

    @cache
    def path(name: str) -> str:
        return name if start == root else relative(root / name, start)

    def place(old: Place) -> Place:
        return old._replace(path=path(old.path), source=masked(old.source))

    @cache
    def finding(old: Finding) -> Finding:
        return old._replace(
            place=place(old.place),
            message=masked(old.message),
            fix=masked(old.fix) or entry(old.code).fix,
            trail=tuple(map(place, old.trail)),
        )

    sites = [
        site._replace(
            place=place(site.place),
            findings=tuple(map(finding, site.findings)),
            host=site.host and masked(site.host),
        )
        for site in outcome.sites
    ]
    findings = sorted(map(finding, outcome.findings), key=lambda item: position(item.place))
    return outcome._replace(
        sites=tuple(sorted(sites, key=lambda site: position(site.place))),
        findings=tuple(findings),
        changes=tuple(change._replace(path=path(change.path)) for change in outcome.changes),
        skipped_links=tuple(map(path, outcome.skipped_links)),
    )


def position(place: Place) -> tuple[str, int, int]:
    return place.path, place.cell or 0, place.line
