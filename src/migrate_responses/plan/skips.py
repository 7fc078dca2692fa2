"""A glance may miss a client, so a full graph confirms that a call only ever goes elsewhere."""

from collections import deque
from typing import NamedTuple

from migrate_responses.engine.site import Site
from migrate_responses.flow.core.budget import Budget, TooFar
from migrate_responses.plan.analysis import Job, Pass

_MOST_EFFORT = 30_000  # for one call
_MOST_GRAPHS = 3  # after which the glance is believed


class Doubts(NamedTuple):
    wrong: list[Site]  # the calls that may go to OpenAI after all
    unsettled: list[Site]  # those that passed the limit, and the others in their files


def about(job: Job, glance: Pass) -> Doubts:
    rules, source = glance.skipped(), glance.context.tree.source
    doubts, left = Doubts([], []), deque(rules)
    for _ in range(_MOST_GRAPHS if left else 0):
        exact = Pass(job, Budget(), {})
        exact.limit = lambda _: _MOST_EFFORT
        try:
            while left:
                if not exact.also_skips(left[0], rules[left[0]]):
                    doubts.wrong.append(left[0])
                left.popleft()
        except TooFar:
            failed = source(left[0].node)
            doubts.unsettled.extend(site for site in left if source(site.node) is failed)
            left = deque(site for site in left if source(site.node) is not failed)
        else:
            break
    return doubts
