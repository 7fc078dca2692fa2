"""Follow links to all that they lead to."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reach(
    starts: Iterable[T], step: Callable[[T], Iterable[T]], most_steps: float = math.inf
) -> list[T]:
    """The starts and all that `step` leads to from them, each once, the nearest first."""
    return list(visit(starts, step, most_steps))


def visit(
    starts: Iterable[T], step: Callable[[T], Iterable[T]], most_steps: float = math.inf
) -> Iterator[T]:
    """Like `reach`, but no step is taken before the caller asks for more."""
    distances = dict.fromkeys(starts, 0)
    found = list(distances)
    for each in found:
        yield each
        distance = distances[each] + 1
        for other in step(each) if distance <= most_steps else ():
            if other not in distances:
                distances[other] = distance
                found.append(other)
