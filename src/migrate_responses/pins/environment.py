"""The manifests that together decide what is installed where a source runs."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from packaging.version import Version

from migrate_responses.pins.manifest import Manifest, Requirement
from migrate_responses.pins.specifier import Range


class Allowed(NamedTuple):
    """What a project says about the versions of one package."""

    stated: tuple[Requirement, ...]  # in manifests and install commands
    locks: tuple[Requirement, ...]

    @property
    def is_named(self) -> bool:
        return bool(self.stated or self.locks)

    @property
    def range(self) -> Range:
        """The versions that every stated requirement allows. A lock can be refreshed."""
        return reduce(Range.overlap, (each.range for each in self.stated), Range())

    @property
    def locked(self) -> Version | None:
        return min((each.range.start for each in self.locks), default=None)

    @property
    def oldest(self) -> Version | None:
        """The oldest version that may be installed today; None if nothing tells."""
        start = self.range.start
        return self.locked or (None if start == Range().start else start)

    def holding_below(self, version: Version) -> Requirement | None:
        """A stated requirement that rules out this version and every later one."""
        return next((each for each in self.stated if each.range.end <= version), None)


class Environment(NamedTuple):
    manifests: tuple[Manifest, ...]

    def allowed(self, package: str) -> Allowed:
        return allowed_by(self.manifests, package)


def allowed_by(manifests: Iterable[Manifest], package: str) -> Allowed:
    found = [each for manifest in manifests for each in manifest.requirements(package)]
    stated = tuple(each for each in found if each.pin.kind != "locked")
    return Allowed(stated, tuple(each for each in found if each.pin.kind == "locked"))
