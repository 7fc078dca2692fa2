"""Each call's status, with the findings that explain it."""

from dataclasses import replace

from migrate_responses import outcome
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.outcome import Finding, How, Status
from migrate_responses.plan.tasks import Tasks
from migrate_responses.plan.units import Unit
from migrate_responses.syntax.tree import Tree

_MOST_STEPS = 4  # of a trail
_MOST_SHARED = 8  # causes that a call takes over from the others in its unit


def verdicts(tasks: Tasks, units: list[Unit]) -> dict[Site, outcome.SiteVerdict]:
    tree = tasks.context.tree
    known: dict[Problem, Finding] = {}

    def finding(problem: Problem) -> Finding:
        """One cause is one finding, with the first of the ways that it reaches a call."""
        cause = replace(problem, trail=())
        return known.get(cause) or known.setdefault(cause, to_finding(tree, problem))

    found = {}
    for unit in units:
        shared = shared_causes(tree, unit)
        for site in unit.sites:
            status: Status = "rewritten"
            problems = unit.problems[site]
            if site in unit.skipped:
                status, problems = "skipped", [unit.skipped[site]]
            elif shared:
                own = [problem for problem in problems if problem.severity == "blocker"]
                hopeless = any(not problem.flag for problem in own)
                status, problems = "manual", own if hopeless else own + shared
            root = unit.roots[site]
            hosts = [host for task in (root, *root.children) for host in task.hosts]
            findings = tuple(dict.fromkeys(map(finding, problems)))
            is_asked = status == "rewritten" or tasks.context.settings.lists_tools
            uses_tools = is_asked and status != "skipped" and site.offers_tools
            place = tree.place(getattr(site.node, "attr", site.node))
            found[site] = outcome.SiteVerdict(
                place,
                status,
                findings,
                next(iter(hosts), None),
                uses_tools,
                _how(unit, site) if status == "rewritten" else None,
                site.route.name,
                is_glanced=status == "manual" and not tasks.context.graph.is_complete,
            )
    return found


def _how(unit: Unit, site: Site) -> How:
    if site.how == "in-place" and site not in unit.converting:
        return "in-place"
    return "routed" if site.how == "routed" else "converted"


def to_finding(tree: Tree, problem: Problem) -> Finding:
    place = tree.place(problem.node)
    steps = [step for step in dict.fromkeys(map(tree.place, problem.trail)) if step != place]
    trail = tuple(steps[:1] + steps[1:][1 - _MOST_STEPS :])
    return Finding(
        problem.code, problem.severity, place, problem.message, problem.fix, problem.flag, trail
    )


def shared_causes(tree: Tree, unit: Unit) -> list[Problem]:
    """What holds the unit back: each flag once, and the first causes that have none."""
    problems = dict.fromkeys(p for each in unit.problems.values() for p in each)
    blockers = [problem for problem in problems if problem.severity == "blocker"]
    for site, reason in list(unit.skipped.items())[:_MOST_SHARED]:
        place = tree.place(site.node)
        message = (
            f"this is shared with the call in {place.path}, line {place.line}: {reason.message}"
        )
        blockers.append(
            Problem("shared-unit", unit.tie(site), message, reason.flag, trail=(site.node,))
        )
    flagged = {problem.flag: problem for problem in reversed(blockers) if problem.flag}
    return [
        *[problem for problem in blockers if not problem.flag][:_MOST_SHARED],
        *flagged.values(),
    ]
