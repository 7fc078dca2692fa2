"""The doubles that cover a call join its unit."""

from migrate_responses.rules.context import Context
from migrate_responses.rules.doubles import parts, stale
from migrate_responses.rules.doubles.survey import survey
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Steps


def doubles(context: Context, site: Site) -> Steps:
    for double in survey(context).covering.get(site, ()):
        yield stale(double.node, double.stale or "this double has the shape of Chat Completions")
    for value, _ in parts.arrivals(context, site):
        yield stale(value.node or site.node, "this reply has the shape of Chat Completions")
