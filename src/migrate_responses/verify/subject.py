"""The two versions that are compared, and the calls that were migrated between them."""

from collections.abc import Callable
from typing import NamedTuple

from packaging.version import Version as Release

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.outcome import Outcome, Place, SiteVerdict
from migrate_responses.settings import Settings
from migrate_responses.verify.lines import line_in
from migrate_responses.verify.workspace import Version, Workspace

FIRST_SDK = Release("1.66.5")  # the first whose `responses` works throughout


class Subject(NamedTuple):
    old: Version
    new: Version
    sites: list[SiteVerdict]  # every chat call of the old version
    migrated: list[SiteVerdict]
    floor: Release | None  # the least `openai` on which the new version runs
    on_disk: Callable[[Place], Place]  # where a place of the old version is in the user's files


def pending(outcome: Outcome) -> Subject:
    new = {change.path: change.after for change in outcome.changes}
    migrated = [site for site in outcome.sites if site.status == "rewritten"]
    least = dict(outcome.floors).get("openai")
    floor = Release(least) if least else None
    return Subject({}, new, list(outcome.sites), migrated, floor, lambda place: place)


def since(old: Version, project: Project, workspace: Workspace, settings: Settings) -> Subject:
    """The migration that someone made between a revision and the files on disk."""

    def on_disk(place: Place) -> Place:
        if place.cell is not None:
            return place
        texts = (workspace.read(place.path, version) or b"" for version in ({}, old))
        now, then = (text.decode("latin-1").split("\n") for text in texts)
        return place._replace(line=line_in(now, then, place.line, sign=".create("))

    remaining = {site.place[:3] for site in migrate(project, settings).sites}
    workspace.reset(old)
    sites = list(migrate(Project([workspace.root], settings.exclude), settings).sites)
    chosen = (site for site in sites if project.is_chosen(site.place.path))
    migrated = [site for site in chosen if on_disk(site.place)[:3] not in remaining]
    floor = None if {site.route for site in migrated} == {"http"} else FIRST_SDK
    return Subject(old, {}, sites, migrated, floor, on_disk)
