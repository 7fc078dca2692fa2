"""Questions that have a safe answer, and so are not worth following through a whole program."""

from collections.abc import Callable
from typing import TypeVar

from migrate_responses.flow.core.budget import TooFar
from migrate_responses.flow.graph import Graph
from migrate_responses.syntax.tree import Node

T = TypeVar("T")

MOST_EFFORT = 45_000
_LESSER_EFFORT = 15_000  # in a new place, once the question has led too far in another
_MOST_FAILURES = 2  # after which a question is not tried in any new place


def ask(graph: Graph, name: str, at: Node | None, question: Callable[[], T], otherwise: T) -> T:
    """The question's answer, or `otherwise` if that takes too much code.

    To find that out spoils the graph. The next one of the project knows it, by name and place.
    """
    budget, (answered, too_far) = graph.budget, graph.parsed.optional[name]
    if at in too_far or (len(too_far) >= _MOST_FAILURES and at not in answered):
        return otherwise
    if budget.is_glance:
        return question()
    started, limit, extra = budget.spent, budget.limit, budget.extra
    budget.allow((_LESSER_EFFORT if too_far and at not in answered else MOST_EFFORT) + extra // 4)
    try:
        answer = question()
    except TooFar as error:
        too_far.add(at)
        answered.discard(at)
        error.is_avoidable = True
        raise
    finally:  # the call's own limit is not charged
        budget.limit = limit + budget.extra - extra + budget.spent - started
    answered.add(at)
    return answer
