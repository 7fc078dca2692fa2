"""Follow links to all that they lead to."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reach(
    starts: Iterable[T], step: Callable[[T], Iterable[T]], most_steps: float = math.inf
) -> list[T]:
    """The starts and all that `step` leads to from them, each once, the nearest first."""
    distances = dict.fromkeys(starts, 0)
    found = list(distances)
    for each in found:
        distance = distances[each] + 1
        if distance > most_steps:
            break
        for other in step(each):
            if other not in distances:
                distances[other] = distance
                found.append(other)
    return found
