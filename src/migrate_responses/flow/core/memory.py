"""Graphs have cycles, and the analysis runs without the collector, which would slow it down."""

import gc


class Memory:
    """Counts the effort of the graphs that are in memory, and frees those that are discarded."""

    _AMPLE = 400_000  # effort that needs no care
    _WORTH_COLLECTING = 40_000

    def __init__(self) -> None:
        self._kept = 0
        self._discarded = 0

    def keep(self, effort: int) -> None:
        """All that exists now stays to the end, so no collection need visit it."""
        self._kept += effort
        gc.freeze()

    def discard(self, effort: int) -> None:
        """Call this once nothing refers to the graph."""
        self._discarded += effort
        if self._kept + self._discarded > self._AMPLE and self._discarded > self._WORTH_COLLECTING:
            self._discarded = 0
            gc.collect()
            gc.freeze()
