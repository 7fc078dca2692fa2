"""Notes on the requirements that a person must raise: locks, URLs and the like."""

import posixpath
from collections.abc import Collection, Iterator

from packaging.version import Version

from migrate_responses.outcome import Finding
from migrate_responses.pins.locks import HASHED, lock_named
from migrate_responses.pins.manifest import Manifest


def notes(
    manifest: Manifest, package: str, floor: Version, edited: Collection[str]
) -> Iterator[Finding]:
    """`edited` are the files in which a requirement was raised."""
    folder, name = posixpath.split(manifest.path)
    lock = lock_named(name) or HASHED
    need = f"the migrated code needs {package} {floor} or later"
    for requirement in manifest.requirements(package):
        kind, is_too_old = requirement.pin.kind, requirement.is_too_old(floor)
        if kind == "url":
            code, message = "sdk-pin", f"{package} is installed from a URL or a path, and {need}"
            fix = f"Point it at a revision from {floor} on."
        elif kind == "manual" and (is_too_old or not requirement.is_known):
            code, message = "sdk-pin", f"this asks for {package}{requirement.specifier}, and {need}"
            fix = f"See that it installs {floor} or later."
        elif kind == "locked" and is_too_old:
            code = "lock-file"
            message = f"{name} locks {package} {requirement.range.start}, and {need}"
            fix = lock.upgrade.format(package=package) + "."
        elif lock.manifest and any(_is_below(path, folder, lock.manifest) for path in edited):
            code, fix = "lock-file", lock.refresh + "."
            message = f"{name} no longer matches the requirement on {package} in {lock.manifest}"
        else:
            continue
        yield Finding(code, "note", requirement.place, message, fix)


def _is_below(path: str, folder: str, name: str) -> bool:
    return path.startswith(posixpath.join(folder, "")) and posixpath.basename(path) == name
