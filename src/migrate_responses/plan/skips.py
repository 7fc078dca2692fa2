"""A glance may miss a client, so a longer one confirms that a call only ever goes elsewhere."""

import math

from migrate_responses.engine.site import Site
from migrate_responses.flow.core.budget import Budget
from migrate_responses.plan.analysis import Job, Pass

_PATIENCE = 15_000  # for one question. Searches have no limit, as one rule asks little


def in_doubt(job: Job, glance: Pass) -> list[Site]:
    """The calls that the glance skipped, and that may go to OpenAI after all."""
    rules = glance.skipped()
    if not rules:
        return []
    longer = Pass(job, Budget(math.inf, _PATIENCE), {})
    return [site for site, rule in rules.items() if not longer.also_skips(site, rule)]
