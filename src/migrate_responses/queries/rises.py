"""Whether a project can move to a later version of a package, and still install and run."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from packaging.version import Version

from migrate_responses import pins
from migrate_responses.engine.context import Context
from migrate_responses.outcome import Place
from migrate_responses.pins import Allowed, Environment, Requirement, Rise
from migrate_responses.queries import removed_uses
from migrate_responses.sdk import floors

_NONE = Version("0")


class Obstacle(NamedTuple):
    reason: str  # continues "the migrated code needs openai 2.0.0, but ..."
    fix: str


def usable(package: str, version: Version) -> Version:
    """This version, or the first that works after a broken one."""
    for unusable in floors.UNUSABLE:
        since, until = Version(unusable.since), Version(unusable.until)
        if unusable.package == package and since <= version < until:
            return until
    return version


def rise_for(context: Context, source: str, package: str, floor: Version) -> Rise:
    """To the first version from `floor` on that works, and past a broken one that is pinned."""
    allowed = pins.allowed(context.project, source, package)
    ranges = [each.range for each in (*allowed.stated, *allowed.locks)]
    floor = usable(package, floor)
    for unusable in floors.UNUSABLE:
        since, until = Version(unusable.since), Version(unusable.until)
        is_pinned = any(since <= each.start < until or each.ends_with(since) for each in ranges)
        if unusable.package == package and is_pinned:
            floor = max(floor, until)
    if _is_met(allowed, floor):
        return Rise(source, package, floor)
    needs = _requirements_of(package, floor).items()
    companions = tuple((name, version) for name, version in needs if name in floors.COMPANIONS)
    return Rise(source, package, floor, companions)


def held_for_old_code(context: Context, source: str) -> list[Requirement]:
    """The requirements on the SDK that end before 1.0, and that code for that API needs."""
    allowed, old_api = pins.allowed(context.project, source, "openai"), floors.REMOVED[0]
    needed = set()
    for manifest in _pins_with(allowed, Version(old_api.version)):
        paths = removed_uses.files_that_may_use(context, old_api)
        governed = pins.governed(context.project, manifest, "openai", paths)
        if any(removed_uses.first_use(context, old_api, path) for path in governed):
            needed.add(manifest)
    return [each for each in (*allowed.stated, *allowed.locks) if each.manifest.path in needed]


def with_the_sdk(needed: Mapping[str, Version]) -> dict[str, Version]:
    """These floors, and the one on the SDK that the frameworks among them bring."""
    sdk = [_requirements_of(*each).get("openai") for each in needed.items()]
    versions = [version for version in (*sdk, needed.get("openai")) if version]
    return {**needed, "openai": max(versions)} if versions else dict(needed)


def obstacles(
    context: Context, rise: Rise, also_rising: Mapping[str, Version], leaves_old_api: bool
) -> Iterator[Obstacle]:
    """`also_rising` are the packages that are raised with it, and their new versions.

    `leaves_old_api` says that all the code for the SDK before 1.0 is migrated with it.
    """
    installed = rise.environment(context.project)
    allowed = installed.allowed(rise.package)
    if _is_met(allowed, rise.version):
        return
    needs = _requirements_of(rise.package, rise.version)
    yield from _caps(installed, {**needs, rise.package: rise.version}, also_rising)
    yield from _old_python(installed, rise, needs.pop(pins.PYTHON, None))
    for name, version in needs.items():
        if name not in floors.COMPANIONS and also_rising.get(name, _NONE) < version:
            if held := installed.allowed(name).holding_below(version):
                reason = f"that needs {name} {version}, and {_stated(held)}"
                yield Obstacle(reason, f"Allow {name} {version} or later, and run again.")
    yield from _gaps(installed, rise)
    if rise.package == "openai":
        yield from _lost_uses(context, installed, rise, leaves_old_api)


def _is_met(allowed: Allowed, version: Version) -> bool:
    """Whether the project runs on this version or a later one already."""
    is_held = allowed.holding_below(version) is not None
    return not is_held and allowed.oldest is not None and allowed.oldest >= version


def _requirements_of(package: str, version: Version) -> dict[str, Version]:
    rows = (row for row in floors.REQUIRES if row.package == package)
    return {row.needed: Version(row.version) for row in rows if Version(row.since) <= version}


def _caps(
    installed: Environment, needs: Mapping[str, Version], also_rising: Mapping[str, Version]
) -> Iterator[Obstacle]:
    for cap in floors.CAPS:
        if cap.package not in needs or needs[cap.package] < Version(cap.below):
            continue
        holder, until = installed.allowed(cap.holder), cap.until and Version(cap.until)
        if not holder.stated or holder.range.start < Version(cap.since):
            continue
        if until and also_rising.get(cap.holder, _NONE) >= until:
            continue
        if held := holder.holding_below(until) if until else holder.stated[0]:
            reason = f"{_stated(held)}, which needs {cap.package} below {cap.below}"
            later = f"{until} or later" if until else f"a release that allows {cap.below}"
            yield Obstacle(reason, f"Move {cap.holder} to {later}, and run again.")


def _old_python(installed: Environment, rise: Rise, needed: Version | None) -> Iterator[Obstacle]:
    """A Python that is too old, or the oldest of a supported range that works until the rise."""
    if needed is None:
        return
    python, today = installed.allowed(pins.PYTHON), installed.allowed(rise.package).oldest
    held = python.holding_below(needed)
    if held is None and today is not None:
        works_from = _requirements_of(rise.package, today).get(pins.PYTHON, needed)
        if works_from <= python.range.start < needed:
            held = max(python.stated, key=lambda each: each.range.start)
    if held:
        reason = f"that needs Python {needed}, and {_stated(held)}"
        yield Obstacle(reason, f"Require Python {needed} or later, and run again.")


def _gaps(installed: Environment, rise: Rise) -> Iterator[Obstacle]:
    for package, since, name, start, end in floors.GAPS:
        if package == rise.package and rise.version >= Version(since):
            allowed = installed.allowed(name)
            held = allowed.holding_below(Version(end))
            if held and allowed.range.start >= Version(start):
                reason = f"that rules out {name} from {start} to before {end}, and {_stated(held)}"
                yield Obstacle(reason, f"Allow {name} {end} or later, and run again.")


def _lost_uses(
    context: Context, installed: Environment, rise: Rise, leaves_old_api: bool
) -> Iterator[Obstacle]:
    """Code under the same pins that runs today, and would not after the rise."""
    allowed = installed.allowed(rise.package)
    has_own_httpx = bool(installed.allowed("httpx").stated)
    removals = floors.REMOVED if has_own_httpx else (*floors.REMOVED, floors.HTTPX)
    for removed in removals:
        version = Version(removed.version)
        if version > rise.version or (leaves_old_api and removed.version == floors.FIRST_CLIENT):
            continue
        pinned = _pins_with(allowed, version)
        paths = removed_uses.files_that_may_use(context, removed) if pinned else []
        for manifest in pinned:
            for path in pins.governed(context.project, manifest, rise.package, paths):
                if place := removed_uses.first_use(context, removed, path):
                    reason = f"{_where(place)} uses {removed.what}, which {version} lacks"
                    yield Obstacle(reason, removed.fix)


def _pins_with(allowed: Allowed, removal: Version) -> list[str]:
    """The files whose requirement lets a version from before the removal be installed."""
    if removal == Version(floors.FIRST_CLIENT):
        # Code that has a client cannot run before 1.0, so an open range is no sign of it.
        found = [each for each in (*allowed.stated, *allowed.locks) if each.range.end <= removal]
    elif allowed.locked is not None and allowed.locked >= removal:
        found = []
    else:
        found = [each for each in (*allowed.stated, *allowed.locks) if each.is_too_old(removal)]
    return list(dict.fromkeys(each.manifest.path for each in found))


def _stated(requirement: Requirement) -> str:
    specifier = requirement.specifier.strip()
    gap = " " if specifier[:1].isdigit() else ""
    return f"{_where(requirement.place)} asks for {requirement.pin.name}{gap}{specifier}"


def _where(place: Place) -> str:
    cell = "" if place.cell is None else f", cell {place.cell}"
    return f"{place.path}{cell}, line {place.line},"
