"""The project's requirement on `openai`, raised to what the migrated code needs."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from packaging.version import Version

from migrate_responses.files.project import Project
from migrate_responses.outcome import Change, Finding
from migrate_responses.pins.formats import LOCKS, UPGRADE_HASHES, finder_for
from migrate_responses.pins.manifest import Manifest, raise_inline
from migrate_responses.pins.scope import Scopes

__all__ = ["raise_pins", "stale_pins"]

_BELOW_ONE = re.compile(r"(^|==|~=?|\^|<=?)\s*0\.|<\s*1(\.0)*(?![\d.])")
_OLD_API = re.compile(rb"openai\.(ChatCompletion|Completion|Embedding|Image|Audio|error)\.")


def stale_pins(project: Project, source: str, floor: str) -> list[str]:
    """The files that must change for `source` to be sure of this version of the SDK."""
    return list(_stale(project, source, floor))


def raise_pins(
    project: Project, floors: Mapping[str, str], pending: Mapping[str, bytes]
) -> tuple[list[Change], list[Finding]]:
    """Raise the pins to each source's floor, and note those that a person must raise.

    `pending` holds files as already rewritten. A change to one of them includes that rewrite.
    """
    needs: dict[Manifest, Version] = {}
    edited: dict[str, bytes] = {}
    old: list[Manifest] = []

    def current(path: str) -> bytes:
        return edited.get(path) or pending.get(path) or project.read(path)

    for source, floor in floors.items():
        version = Version(floor)
        for manifest in _scopes(project).governing(source):
            needs[manifest] = max(version, needs.get(manifest, version))
        if (data := raise_inline(source, current(source), version)) != current(source):
            edited[source] = data
    for manifest, version in needs.items():
        path = manifest.path
        if current(path) != manifest.data and (find := finder_for(path)):
            manifest = Manifest(path, current(path), find)
        if _serves_old_code(project, manifest):
            old.append(manifest)
        elif (data := manifest.raised(version)) != manifest.data:
            edited[path] = data
    changes = [Change(path, project.read(path), data) for path, data in sorted(edited.items())]
    notes = [note for manifest, need in needs.items() for note in _notes(manifest, need, edited)]
    notes += [_old_note(manifest, needs[manifest]) for manifest in old]
    return changes, sorted(notes, key=lambda note: note.place[:2])


@lru_cache(maxsize=1)
def _scopes(project: Project) -> Scopes:
    return Scopes(project)


@lru_cache(maxsize=64)
def _stale(project: Project, source: str, floor: str) -> tuple[str, ...]:
    version, data = Version(floor), project.read(source)
    current = (m for m in _scopes(project).governing(source) if not _serves_old_code(project, m))
    stale = [m.path for m in current if m.raised(version) != m.data]
    return (*stale, source) if raise_inline(source, data, version) != data else tuple(stale)


def _serves_old_code(project: Project, manifest: Manifest) -> bool:
    """Whether it holds the SDK below 1.0 for code that any later version would break."""
    specifiers = (manifest.text[pin.start : pin.stop] for pin in manifest.pins)
    if not any(map(_BELOW_ONE.search, specifiers)):
        return False
    folder = posixpath.dirname(manifest.path)
    users = (path for path in project.containing(b"openai.") if path.startswith(folder))
    return any(_OLD_API.search(project.read(path)) for path in users)


def _old_note(manifest: Manifest, floor: Version) -> Finding:
    message = f"other code needs this pin below 1.0, and the migrated code needs {floor} or later"
    fix = "Upgrade that code to the 1.x API, or give the two their own requirements."
    return Finding("sdk-pin", "note", manifest.place(manifest.pins[0]), message, fix)


def _notes(manifest: Manifest, floor: Version, edited: Collection[str]) -> Iterator[Finding]:
    folder, name = posixpath.split(manifest.path)
    lock, need = LOCKS.get(name), f"the migrated code needs openai {floor} or later"
    for pin in manifest.pins:
        if pin.kind == "url":
            message = f"openai is installed from a URL or a path, and {need}"
            fix = f"Point it at a revision from {floor} on."
            yield Finding("sdk-pin", "note", manifest.place(pin), message, fix)
        elif pin.kind == "locked" and manifest.is_too_old(pin, floor):
            version = manifest.text[pin.start : pin.stop].lstrip("= ")
            message = f"{name} locks openai {version}, and {need}"
            fix = f"Run `{lock.upgrade if lock else UPGRADE_HASHES}`."
            yield Finding("lock-file", "note", manifest.place(pin), message, fix)
        elif lock and any(p.startswith(folder) and p.endswith(lock.manifest) for p in edited):
            message = f"{name} no longer matches the requirement on openai in {lock.manifest}"
            fix = f"Run `{lock.refresh}`."
            yield Finding("lock-file", "note", manifest.place(pin), message, fix)
