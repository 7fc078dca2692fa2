"""Where a value goes out of sight inside something else: a list, a dict, a record, a partial."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.lower import hierarchy
from migrate_responses.flow.model import ESCAPES, Bound, Cell, Container, Instance, Use, Value

_CELLS_PER_VISIT = 8


class _Known(NamedTuple):
    """An answer that holds until the graph around these holders changes."""

    holders: list[Value]
    version: tuple[int, int]
    escapes: dict[Use, None]


class Nesting:
    """All the entries of a list ask the same of it, so each answer is kept."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._homes: dict[Value, tuple[int, list[Cell]]] = {}
        self._of_one: dict[Value, _Known] = {}
        self._of_all_around: dict[tuple[Value, ...], _Known] = {}

    def homes(self, value: Value) -> list[Cell]:
        """The slots that hold the value."""
        self._flow.track(value)
        self._flow.solve()
        seen, homes = self._homes.get(value, (0, []))
        homes += (cell for cell in value.cells[seen:] if cell.owner)
        self._homes[value] = len(value.cells), homes
        return homes

    def escapes(self, value: Value, unreached: frozenset[Cell]) -> dict[Use, None]:
        """Those of its holders at any depth, as uses of the value."""
        homes = [home for home in self.homes(value) if home not in unreached]
        nearest = tuple(dict.fromkeys(each for home in homes for each in self._carriers(home)))
        if not nearest:
            return {}
        known = self._of_all_around.get(nearest)
        if known is None or not self._is_current(known):
            known = self._of_all_around[nearest] = self._walk_outwards(nearest)
        if value in known.holders:  # it may hold itself, and those escapes are not nested
            return self._escapes_of([each for each in known.holders if each is not value])
        return known.escapes

    def _walk_outwards(self, nearest: tuple[Value, ...]) -> _Known:
        holders = reach(nearest, self._holders)
        return _Known(holders, self._version(holders), self._escapes_of(holders))

    def _holders(self, value: Value) -> Iterator[Value]:
        if self._flow.budget.may_visit(1):
            for home in self.homes(value):
                yield from self._carriers(home)

    def _carriers(self, cell: Cell) -> list[Value]:
        """What takes the cell's values with it: a container and its copies, a record, a partial."""
        owner = cell.owner
        if isinstance(owner, Instance):
            return [owner] if hierarchy.is_record(self._flow, owner.of) else []
        if not isinstance(owner, Container):
            return [owner] if isinstance(owner, Bound) else []
        if not (owner.included_by and (owner.keyed or owner.shape == "tuple")):
            return [owner]

        def copies(of: Container) -> Iterator[Container]:
            for copy in of.included_by if self._flow.budget.may_visit(1) else ():
                if not any(of.slots.get(key) is cell for key in copy.includes[of]):
                    yield copy

        return [*reach([owner], copies)]

    def _escapes_of(self, holders: list[Value]) -> dict[Use, None]:
        found: dict[Use, None] = {}
        for holder in holders:
            known = self._of_one.get(holder)
            if known is None or not self._is_current(known):
                if not self._flow.budget.may_visit(len(holder.cells) // _CELLS_PER_VISIT):
                    continue
                uses = (use for cell in holder.cells for use in cell.uses if use.kind in ESCAPES)
                nested = dict.fromkeys(map(self._as_nested, uses))
                known = self._of_one[holder] = _Known([holder], self._version([holder]), nested)
            found |= known.escapes
        return found

    def _as_nested(self, use: Use) -> Use:
        nested: Use = self._flow.once(("nested", use), partial(replace, use, nested=True))
        return nested

    def _is_current(self, known: _Known) -> bool:
        return known.version == self._version(known.holders)

    def _version(self, holders: list[Value]) -> tuple[int, int]:
        return self._flow.ways_out, sum(map(len, map(attrgetter("cells"), holders)))
