"""Propagate values on demand.

A cell is *wanted* when all its values must be known, and a value is *tracked* when all its cells
must be. A value crosses an edge if either holds, so work and parsing stay within the slice that
the questions touch. Facts only ever accumulate.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.model import ESCAPES, Cell, Hook, Use, UseKind, Value, grown

Action = Callable[[Any, Use, Value], object]  # given the solver first
_STEPS_UNCHECKED = 1024
_VISITS_PER_STEP = 8


class Solver:
    def __init__(self, budget: Budget, actions: Mapping[UseKind, Action]) -> None:
        self.budget = budget
        self._actions = actions
        self._arrivals: deque[tuple[Cell, Value]] = deque()
        self._wants: list[Cell] = []
        self._hooks: deque[Hook] = deque()
        self._last: list[Hook] = []
        self._steps = 0  # not yet charged to the budget
        self.ways_out = 0  # how many escapes there are, and copies of containers

    def add(self, cell: Cell, value: Value) -> Cell:
        if value not in cell.values and (cell.accepts is None or cell.accepts(value)):
            cell.values[value] = None
            value.cells = grown(value.cells, cell)
            if value.tracked or cell.wanted:
                self._arrivals.append((cell, value))
        return cell

    def link(self, source: Cell, target: Cell) -> Cell:
        source.targets = grown(source.targets, target)
        target.sources = grown(target.sources, source)
        if target.wanted:
            self.want(source)
        for value in list(source.values) if source.values else ():
            if value.tracked or target.wanted:
                self.add(target, value)
        return target

    def attach(self, use: Use, inputs: Iterable[Cell] = ()) -> Use:
        """Run the use on its cell's values once its result or a tracked input depends on it."""
        subject, result = use.cell, use.result
        subject.uses = grown(subject.uses, use)
        self.ways_out += use.kind in ESCAPES
        for value in subject.values:
            if value.tracked or subject.wanted:
                self._hooks.append(partial(self._fire, use, value))
        if result is not None:
            result.maker = result.maker or use
            self.when_wanted(result, partial(self.want, subject))
        for cell in inputs:
            cell.feeds = grown(cell.feeds, use)
            if cell.values and any(value.tracked for value in cell.values):
                self.want(subject)
        return use

    def want(self, cell: Cell) -> None:
        if not cell.wanted:
            cell.wanted = True
            self._wants.append(cell)

    def track(self, value: Value) -> None:
        if not value.tracked:
            value.tracked = True
            self._arrivals.extend((cell, value) for cell in value.cells)
            self._hooks.extend(value.on_track)

    def when_wanted(self, cell: Cell, hook: Hook) -> None:
        if cell.wanted:
            self._hooks.append(hook)
        else:
            cell.on_want = grown(cell.on_want, hook)

    def when_tracked(self, value: Value, hook: Hook) -> None:
        if value.tracked:
            self._hooks.append(hook)
        else:
            value.on_track = grown(value.on_track, hook)

    def soon(self, hook: Hook) -> None:
        self._hooks.append(hook)

    def at_last(self, hook: Hook) -> None:
        """Run the hook when nothing else is left, the latest first: it concludes from absence."""
        self._last.append(hook)

    def solve(self) -> None:
        """Work until nothing is left, or until the budget drops the question."""
        if not (self._wants or self._arrivals or self._hooks or self._last):
            return
        self.budget.start_question()
        while True:
            self._steps += 1
            if self._steps >= _STEPS_UNCHECKED and not self._goes_on():
                self._hooks.clear()
                self._arrivals.clear()
            elif self._wants:
                self._pull(self._wants.pop())
            elif self._arrivals:
                self._push(*self._arrivals.popleft())
            elif self._hooks and not self._goes_on():
                self._hooks.clear()
            elif self._hooks:
                self._hooks.popleft()()
            elif self._last:
                self._last.pop()()
            else:
                return

    def _goes_on(self) -> bool:
        steps, self._steps = self._steps, 0
        self.budget.spend(steps)
        return self.budget.goes_on()

    def _pull(self, cell: Cell) -> None:
        if cell.load:
            self._hooks.append(cell.load)
        self._hooks.extend(cell.on_want)
        self._arrivals.extend((cell, value) for value in cell.values if not value.tracked)
        for source in cell.sources:
            self.want(source)
            self._steps += len(source.values) // _VISITS_PER_STEP
            for value in list(source.values):
                self.add(cell, value)

    def _push(self, cell: Cell, value: Value) -> None:
        self._steps += (len(cell.targets) + len(cell.uses)) // _VISITS_PER_STEP
        for target in cell.targets:
            if value.tracked or target.wanted:
                self.add(target, value)
        for use in list(cell.uses):
            self._fire(use, value)
        if value.tracked:
            for use in cell.feeds:
                self.want(use.cell)
            if cell.on_hold:
                self._hooks.append(cell.on_hold)
                cell.on_hold = None

    def _fire(self, use: Use, value: Value) -> None:
        seen, usual = use.seen, None if use.action else self._actions.get(use.kind)
        if seen is value or not (usual or use.action):
            return
        if seen is None:
            use.seen = value
        elif not isinstance(seen, set):
            use.seen = {seen, value}
        elif value in seen:
            return
        else:
            seen.add(value)
        if usual:
            usual(self, use, value)
        elif use.action:
            use.action(value)
