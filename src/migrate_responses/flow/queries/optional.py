"""Questions that have a safe answer, and so are not worth following through a whole program."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from migrate_responses.flow.core.budget import TooFar
from migrate_responses.flow.graph import Graph

T = TypeVar("T")

_MOST_EFFORT = 15_000


def ask(graph: Graph, key: Hashable, question: Callable[[], T], otherwise: T) -> T:
    """The question's answer, or `otherwise` if that takes too much code.

    The key names the question in every graph of the project, so it may hold nodes but no values.
    """
    budget, too_far = graph.budget, graph.parsed.too_far
    if key in too_far:
        return otherwise
    started, limit, extra = budget.spent, budget.limit, budget.extra
    most = _MOST_EFFORT + extra
    if not budget.is_glance:
        budget.allow(most)
    try:
        answer = question()
    except TooFar as error:
        too_far.add(key)
        error.is_avoidable = True
        raise
    if budget.is_glance and budget.spent - started > most:
        too_far.add(key)
    budget.limit = limit + budget.extra - extra + budget.spent - started
    return answer
