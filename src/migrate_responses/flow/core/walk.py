"""Follow links to all that they lead to."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reach(starts: Iterable[T], step: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that `step` leads to from them, each once, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:
        for other in step(each):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
