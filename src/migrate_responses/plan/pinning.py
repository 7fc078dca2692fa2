"""From the floors that a unit's rules yield to the requirements that must rise."""

from collections.abc import Mapping

from packaging.version import Version

from migrate_responses.engine.context import Context
from migrate_responses.outcome import Change, Finding
from migrate_responses.pins import raise_pins, stale_pins
from migrate_responses.plan.tasks import reach
from migrate_responses.plan.units import Unit


def files_to_raise(context: Context, unit: Unit) -> list[str]:
    floors = _floors(context, unit).items()
    return [pin for source, floor in floors for pin in stale_pins(context.project, source, floor)]


def raise_for(
    context: Context, units: list[Unit], written: Mapping[str, bytes]
) -> tuple[list[Change], list[Finding]]:
    floors: dict[str, str] = {}
    for unit in units:
        for path, floor in _floors(context, unit).items():
            floors[path] = max(floor, floors.get(path, floor), key=Version)
    return raise_pins(context.project, floors, written)


def _floors(context: Context, unit: Unit) -> dict[str, str]:
    floors = [floor.version for task in reach(unit.tasks) for floor in task.floors]
    pinned = (site for site in unit.sites if site.route.package)
    return {context.tree.source(site.node).path: max(floors, key=Version) for site in pinned}
