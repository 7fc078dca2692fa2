"""`--mark`: a keep comment on each call that stays."""

from collections.abc import Iterator
from dataclasses import replace

from migrate_responses.plan.units import Unit
from migrate_responses.rewrite.edits import Edit, Wrap
from migrate_responses.rules import keeping
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Problem
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree


def mark(tree: Tree, units: list[Unit], chosen: set[Site]) -> Iterator[Edit]:
    """The comments, each above its statement. The marked calls count as kept from here on."""
    marked: set[Node] = set()
    for unit in (unit for unit in units if not unit.is_ready):
        for site in (site for site in unit.sites if site in chosen and site not in unit.skipped):
            blockers = [p for p in unit.problems[site] if p.severity == "blocker"]
            code = blockers[0].code if blockers else "shared-unit"
            statement = nodes.statement_of(tree, site.node)
            if code not in ("internal-error", "outside-paths") and statement not in marked:
                marked.add(statement)
                yield Wrap(statement, (f"{keeping.COMMENT} ({code})\n",), ())
            if statement in marked:
                reason = Problem("kept", site.node, "a comment now keeps this call")
                unit.skipped[site] = replace(reason, severity="note")
