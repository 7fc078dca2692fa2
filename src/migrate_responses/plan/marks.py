"""`--mark`: a keep comment on each call that stays."""

from collections.abc import Iterator

from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.plan.units import Unit
from migrate_responses.rewrite.edits import Above, Edit
from migrate_responses.rules.common import keep_comments
from migrate_responses.syntax.tree import Node, Tree

# These say nothing about the call, and a comment would hide it from the run that can migrate it.
_PASSING = frozenset({"internal-error", "not-analysed", "outside-paths"})


def mark(tree: Tree, units: list[Unit], chosen: set[Site]) -> Iterator[Edit]:
    """The comments, each above its statement. The marked calls count as kept from here on."""
    marked: set[Node] = set()
    for unit in units:
        codes = {site: _blockers(unit, site) for site in unit.sites}
        if unit.is_ready or any(_PASSING.intersection(each) for each in codes.values()):
            continue
        for site in unit.sites:
            skip = unit.skipped.get(site)
            if site not in chosen or (skip and not _fails_strict(site, skip)):
                continue
            code = skip.code if skip else [*codes[site], "shared-unit"][0]
            statement = _statement(tree, site.node)
            if statement not in marked:
                marked.add(statement)
                yield Above(statement, f"{keep_comments.COMMENT} ({code})")
            reason = "a comment now keeps this call"
            unit.skipped[site] = Problem("kept", site.node, reason, severity="note")


def _fails_strict(site: Site, skip: Problem) -> bool:
    return site.context.settings.strict and skip.code == "other-host"


def _blockers(unit: Unit, site: Site) -> list[str]:
    """Their codes, first those that no flag lifts."""
    blockers = (problem for problem in unit.problems[site] if problem.severity == "blocker")
    return [problem.code for problem in sorted(blockers, key=lambda each: bool(each.flag))]


def _statement(tree: Tree, node: Node) -> Node:
    """The statement or clause above which a keep comment counts for this node."""
    start, _ = keep_comments.statement_lines(tree, node)
    source = tree.source(node)
    first = source.line_end(start) - len(source.text[start : source.line_end(start)].lstrip())
    return next(outer for outer in tree.ancestors(node) if tree.spot(outer).start <= first)
