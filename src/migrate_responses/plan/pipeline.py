"""calls -> rules -> units -> rewrite -> check."""

from collections.abc import Callable, Iterator

from migrate_responses import checks
from migrate_responses.flow.graph import Graph
from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.plan import marks, output, units, verdicts
from migrate_responses.plan.tasks import Tasks
from migrate_responses.project import Project
from migrate_responses.rewrite.files import syntax_error
from migrate_responses.rules import doubles, registry, sites
from migrate_responses.rules.context import Context
from migrate_responses.rules.steps import Problem
from migrate_responses.settings import Settings


def run(
    project: Project, settings: Settings, paths: list[str], progress: Callable[[int, int], None]
) -> Outcome:
    """`paths` are the chosen files that may hold something of interest."""
    context = Context(Graph(project, registry.FUNCTIONS, registry.PACKAGES), settings)
    doubles.prepare(context)
    found = [
        s for s in sites.discover(context, paths) if not doubles.is_test_of_a_double(context, s)
    ]
    tasks = Tasks(context)
    for done, site in enumerate(found):
        progress(done, len(found))
        tasks.analyse(site)
    chosen = set(found)
    formed = [unit for unit in units.form(tasks, settings) if not chosen.isdisjoint(unit.sites)]
    if settings.only:
        _skip_without_tools(formed)
    result = output.render(context, formed)
    if settings.mark:
        result = output.render(context, formed, marks.mark(context.tree, formed, chosen))
    judged = verdicts.verdicts(tasks, formed)
    reported = [v for site, v in judged.items() if site in chosen or v.status == "rewritten"]
    findings = [finding for site in reported for finding in site.findings]
    staying = [site for site in found if judged[site].status != "rewritten"]
    migrating = [site for site in found if judged[site].status == "rewritten"]
    findings += [*result.findings, *checks.check(context, paths, staying, migrating)]
    findings += _unread(context, paths)
    reported.sort(key=lambda site: (site.place.path, site.place.cell or 0, site.place.line))
    return Outcome(tuple(reported), tuple(dict.fromkeys(findings)), tuple(result.changes))


def _skip_without_tools(formed: list[units.Unit]) -> None:
    for unit in formed:
        if not any(site not in unit.skipped and verdicts.offers_tools(site) for site in unit.sites):
            for site in unit.sites:
                note = Problem("outside-only", site.node, "it passes no tools", severity="note")
                unit.skipped.setdefault(site, note)


def _unread(context: Context, paths: list[str]) -> Iterator[Finding]:
    loader = context.graph.loader
    for path in sorted(loader.failed.keys() & paths):
        source = loader.source(path)
        offset = syntax_error(source.text) if source else None
        place = source.place(offset or 0) if source else Place(path, 1)
        yield Finding("not-analysed", "blocker", place, f"cannot be read: {loader.failed[path]}")
