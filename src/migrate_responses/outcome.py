"""What a run found and what it would change. Paths are POSIX, relative to the project root."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Severity = Literal["blocker", "fault", "note"]
Status = Literal["rewritten", "manual", "skipped"]
How = Literal["in-place", "converted", "routed"]
Progress = Callable[[int, int], None]  # calls analysed, calls in all
FIXED_BY_WRITING = "--write"  # the flag of a fault that the pending rewrite mends


class Place(NamedTuple):
    path: str
    line: int  # from 1; in a notebook, within the cell
    cell: int | None = None  # from 1
    source: str = ""  # that line as the user wrote it, keys included


class Finding(NamedTuple):
    code: str
    severity: Severity
    place: Place  # the cause, which may be far from any call
    message: str
    fix: str = ""  # empty: the catalogue's advice for the code
    flag: str | None = None  # lifts a blocker; on a note, the assumption that was used
    trail: tuple[Place, ...] = ()  # the places between the cause and the call


class Site(NamedTuple):
    """One Chat Completions call."""

    place: Place
    status: Status
    findings: tuple[Finding, ...] = ()  # every known cause, those of its unit's other calls too
    host: str | None = None  # set when the call does not surely go to OpenAI's own host
    uses_tools: bool = False
    how: How | None = None  # of a rewritten call
    route: str = "sdk"  # the name of its kind


class Change(NamedTuple):
    path: str
    before: bytes | None  # None: a new file
    after: bytes


class Outcome(NamedTuple):
    sites: tuple[Site, ...] = ()
    findings: tuple[Finding, ...] = ()  # each once, with or without a site
    changes: tuple[Change, ...] = ()
    floors: tuple[tuple[str, str], ...] = ()  # each package, and the least version the edits need
    files_read: int = 0
    skipped_links: tuple[str, ...] = ()  # links that leave the project, and were not followed

    @property
    def uses_chat(self) -> bool:
        """Whether code without a keep comment reaches Chat Completions, routed calls aside."""
        codes = {finding.code for site in self.sites for finding in site.findings[:1]}
        return any(site.status == "manual" for site in self.sites) or "outside-only" in codes
