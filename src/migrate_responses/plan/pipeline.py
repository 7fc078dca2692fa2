"""calls -> rules -> units -> rewrite -> check."""

from collections.abc import Iterator

from migrate_responses import checks, outcome, sites
from migrate_responses.adapters import is_adapter_file
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Finding, Outcome, Place, Progress
from migrate_responses.plan import marks, output, passes, units, verdicts
from migrate_responses.plan.passes import Pass
from migrate_responses.settings import Settings
from migrate_responses.syntax.validity import syntax_error


def run(parsed: Parsed, settings: Settings, paths: list[str], progress: Progress) -> Outcome:
    """`paths` are the chosen files that may hold something of interest."""
    project = parsed.project
    paths = [path for path in paths if not is_adapter_file(project, path)]
    routes = sites.routes([project.read(path) for path in paths])
    made = passes.analyse(passes.Job(parsed, settings, routes), paths, progress)
    context, formed = made[-1].context, made[-1].units
    if settings.only:
        _skip_without_tools([unit for each in made for unit in each.units])
    result = output.render(context, formed)
    if settings.mark:
        comments = [e for s in made for e in marks.mark(s.context.tree, s.units, set(s.sites))]
        result = output.render(context, formed, comments)
    judged = {site: verdict for each in made for site, verdict in _verdicts(each, made[-1])}
    reported = list(judged.values())
    staying = [site for site, verdict in judged.items() if verdict.status != "rewritten"]
    migrating = [site for site, verdict in judged.items() if verdict.status == "rewritten"]
    findings = [finding for site in reported for finding in site.findings]
    findings += result.findings
    findings += checks.check(parsed, made[0].context, paths, staying, migrating)
    findings += _unread(context, paths)
    reported.sort(key=lambda site: (site.place.path, site.place.cell or 0, site.place.line))
    return result._replace(sites=tuple(reported), findings=tuple(dict.fromkeys(findings)))


def _verdicts(judged: Pass, exact: Pass) -> Iterator[tuple[Site, outcome.SiteVerdict]]:
    """Those of its own calls, and of any others that migrate with them."""
    chosen = set(judged.sites)
    for site, verdict in verdicts.verdicts(judged.tasks, judged.units).items():
        if site in chosen or (judged is exact and verdict.status == "rewritten"):
            yield site, verdict


def _skip_without_tools(formed: list[units.Unit]) -> None:
    for unit in formed:
        if not any(site not in unit.skipped and site.offers_tools for site in unit.sites):
            for site in unit.sites:
                note = Problem("outside-only", site.node, "it passes no tools", severity="note")
                unit.skipped.setdefault(site, note)


def _unread(context: Context, paths: list[str]) -> Iterator[Finding]:
    graph = context.graph
    for path in sorted(graph.unreadable.keys() & paths):
        source = graph.source(path)
        offset = syntax_error(source.text) if source else None
        place = source.place(offset or 0) if source else Place(path, 1)
        yield Finding("not-analysed", "blocker", place, f"cannot be read: {graph.unreadable[path]}")
