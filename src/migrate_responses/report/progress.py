"""A progress bar that appears only once a run has proved to be long."""

import time
from collections.abc import Callable
from typing import Self, TextIO

from migrate_responses.report.console import emit

_DELAY, _INTERVAL = 1.0, 0.1  # seconds
_WIDTH = 30


class ProgressBar:
    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self._clock = stream, clock
        self._due = clock() + _DELAY
        self._drawn = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            emit(self._stream, f"\r{' ' * self._drawn}\r")

    def update(self, done: int, total: int) -> None:
        if (now := self._clock()) < self._due or not total:
            return
        self._due = now + _INTERVAL
        line = f"Analysing calls [{'#' * (_WIDTH * done // total):{_WIDTH}}] {done}/{total}"
        self._drawn = max(self._drawn, len(line))
        emit(self._stream, "\r" + line.ljust(self._drawn))
