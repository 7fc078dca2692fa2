"""A project's requirements: which versions they allow, and raising them to what new code needs.

This package knows file formats, and nothing of any one package. Names are given in their normal
form, such as `langchain-openai`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from packaging.version import Version

from migrate_responses.files.project import Project
from migrate_responses.outcome import Change, Finding
from migrate_responses.pins.environment import Allowed, Environment
from migrate_responses.pins.formats import finder_for, in_requirements
from migrate_responses.pins.inline import raise_in_notebook
from migrate_responses.pins.manifest import Manifest, Requirement
from migrate_responses.pins.notes import notes
from migrate_responses.pins.pin import PYTHON
from migrate_responses.pins.scope import Scopes

__all__ = [
    "PYTHON",
    "Allowed",
    "Environment",
    "Requirement",
    "Rise",
    "allowed",
    "environment",
    "governed",
    "raise_pins",
    "stale_pins",
    "with_packages",
]


class Rise(NamedTuple):
    """A source needs this version of a package, or a later one."""

    source: str
    package: str
    version: Version
    # What that version requires in turn: raised only where a pin rules it out.
    companions: tuple[tuple[str, Version], ...] = ()
    left: tuple[str, ...] = ()  # files whose requirement is for other code, and stays as it is

    def environment(self, project: Project) -> Environment:
        manifests = environment(project, self.source, self.package).manifests
        return Environment(tuple(each for each in manifests if each.path not in self.left))


def environment(project: Project, source: str, package: str) -> Environment:
    """The manifests that decide which version of the package a source runs with."""
    return _scopes(project).environment(source, package)


def allowed(project: Project, source: str, package: str) -> Allowed:
    """The versions of a package that the project allows, and locks, where this source runs."""
    return environment(project, source, package).allowed(package)


def governed(
    project: Project, manifest: str, package: str, among: Iterable[str] | None = None
) -> list[str]:
    """The sources that get the package from this file. Give `among` to spare a large project."""
    readable = project.containing(b"") if among is None else among
    return [
        source
        for source in readable
        if any(each.path == manifest for each in environment(project, source, package).manifests)
    ]


def stale_pins(project: Project, rise: Rise) -> list[str]:
    """The files that must change for this rise."""
    floors = _floors(project, rise)
    return list(dict.fromkeys(m.path for m, package, floor in floors if m.to_raise(package, floor)))


def raise_pins(
    project: Project, rises: Iterable[Rise], pending: Mapping[str, bytes]
) -> tuple[list[Change], list[Finding]]:
    """Raise the pins, and note those that a person must raise.

    `pending` holds files as already rewritten. A change to one of them includes that rewrite.
    """
    needs: dict[Manifest, dict[str, Version]] = defaultdict(dict)
    for rise in rises:
        for manifest, package, floor in _floors(project, rise):
            needs[manifest][package] = max(floor, needs[manifest].get(package, floor))
    edited: dict[str, bytes] = {}
    for manifest, floors in needs.items():
        if any(manifest.to_raise(package, floor) for package, floor in floors.items()):
            path = manifest.path
            data = edited.get(path) or pending.get(path) or project.read(path)
            if manifest.cell is None:
                edited[path] = Manifest(path, data, manifest.find).raised(floors)
            else:
                edited[path] = raise_in_notebook(path, data, floors)
    found = {
        note: None
        for manifest, floors in needs.items()
        for package, floor in floors.items()
        for note in notes(manifest, package, floor, edited)
    }
    changes = [Change(path, project.read(path), data) for path, data in sorted(edited.items())]
    return changes, sorted(found, key=lambda note: note.place[:2])


def with_packages(change: Change, packages: Iterable[str]) -> Change:
    """A requirements file with these packages added. Other formats stay as they are."""
    data, is_text = change.after, b"\0" not in change.after
    if finder_for(change.path) is not in_requirements or not is_text or b"--hash" in data:
        return change
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    added = b"".join(package.encode() + newline for package in packages)
    gap = newline if added and not data.endswith(b"\n") else b""
    return change._replace(after=data + gap + added)


def _floors(project: Project, rise: Rise) -> Iterator[tuple[Manifest, str, Version]]:
    """Each manifest that the rise concerns, with a package and the version that it must reach."""
    installed = rise.environment(project)
    for manifest in installed.manifests:
        if manifest.requirements(rise.package):
            yield manifest, rise.package, rise.version
    for package, version in rise.companions:
        for requirement in installed.allowed(package).stated:
            if requirement.range.end <= version:
                yield requirement.manifest, package, version


@lru_cache(maxsize=1)
def _scopes(project: Project) -> Scopes:
    return Scopes(project)
