"""From the floors that a unit's rules yield to the requirements that must rise."""

from collections.abc import Mapping

from packaging.version import Version

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.outcome import Change, Finding
from migrate_responses.pins import Requirement, Rise, raise_pins, stale_pins
from migrate_responses.plan.units import Unit
from migrate_responses.queries import rises
from migrate_responses.syntax.tree import Node

_LEGACY = "legacy"  # the route whose unit takes in all the code for the SDK before 1.0


def block_if_ruled_out(context: Context, unit: Unit) -> None:
    """Block a unit that needs a version on which the project would not install or not run."""
    needed = _rises(context, unit)
    leaves_old_api = any(site.route.name == _LEGACY for site in unit.sites)
    together = tuple(sorted({(rise.package, rise.version) for rise in needed}))
    for rise, node in needed.items():
        if obstacle := _first_obstacle(context, rise, together, leaves_old_api):
            need = f"the migrated call needs {rise.package} {rise.version}"
            message = f"{need}, but {obstacle.reason}"
            unit.block(Problem("pin-conflict", node, message, fix=obstacle.fix, final=True))
            return


def files_to_raise(context: Context, unit: Unit) -> list[str]:
    return [path for rise in _rises(context, unit) for path in _stale_pins(context, rise)]


@remembered
def _stale_pins(context: Context, rise: Rise) -> list[str]:
    return list(stale_pins(context.project, rise))


def raise_for(
    context: Context, units: list[Unit], written: Mapping[str, bytes]
) -> tuple[list[Change], list[Finding]]:
    needed = dict.fromkeys(rise for unit in units for rise in _rises(context, unit))
    changes, notes = raise_pins(context.project, needed, written)
    message = "code for the SDK before 1.0 needs this pin, and the migrated calls cannot run on it"
    fix = "Give those calls requirements of their own, or upgrade the old code."
    left = (each for unit in units for site in unit.sites for each in _left(context, site))
    places = dict.fromkeys(each.place for each in left)
    return changes, [*notes, *(Finding("sdk-pin", "note", at, message, fix) for at in places)]


def floors(units: list[Unit]) -> tuple[tuple[str, str], ...]:
    """The least version of each package on which all the ready units run."""
    pinned = (u for u in units if u.is_ready and any(site.route.package for site in u.sites))
    ascending = sorted(pair for unit in pinned for pair in _floors(unit).items())
    return tuple((package, str(version)) for package, version in dict(ascending).items())


@remembered
def _first_obstacle(
    context: Context, rise: Rise, together: tuple[tuple[str, Version], ...], leaves_old_api: bool
) -> rises.Obstacle | None:
    return next(rises.obstacles(context, rise, dict(together), leaves_old_api), None)


def _rises(context: Context, unit: Unit) -> dict[Rise, Node]:
    """What each file with a site of the unit needs, and its first such site."""
    floors = _floors(unit)
    found: dict[Rise, Node] = {}
    for site in unit.sites:
        if site.route.package:
            path = context.tree.source(site.node).path
            for package, floor in floors.items():
                rise = _rise(context, path, package, floor)
                left = tuple(each.manifest.path for each in _left(context, site))
                found.setdefault(rise._replace(left=left), site.node)
    return found


def _left(context: Context, site: Site) -> list[Requirement]:
    """A call on a client cannot be running on the old SDK, so a pin on that is for other code."""
    path = context.tree.source(site.node).path
    return _held_for_old_code(context, path) if site.route.name == "sdk" else []


_rise = remembered(rises.rise_for)
_held_for_old_code = remembered(rises.held_for_old_code)


def _floors(unit: Unit) -> dict[str, Version]:
    """The highest for each package. The rules that routes share are the SDK's."""
    packages = {site.route.package for site in unit.sites} - {None}
    default = packages.pop() if len(packages) == 1 else None
    highest: dict[str, Version] = {}
    for floor in unit.floors:
        package, version = floor.package or default or "openai", Version(floor.version)
        highest[package] = max(version, highest.get(package, version))
    needed = rises.with_the_sdk(highest)
    return {package: rises.usable(package, version) for package, version in needed.items()}
