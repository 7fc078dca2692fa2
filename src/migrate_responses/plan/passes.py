"""Analyse the calls in as little of the project as settles each of them.

A large project first gets a glance, in which searches stop after a fixed amount of code. What
blocks a call there blocks it for good, as more code only adds values. The other calls are then
analysed in full.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.loader import Parsed, TooFar
from migrate_responses.plan import units
from migrate_responses.plan.tasks import Tasks
from migrate_responses.plan.units import Unit
from migrate_responses.rules import adapting, registry, sites
from migrate_responses.rules.context import Context
from migrate_responses.rules.doubles import survey
from migrate_responses.rules.http import posts
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Problem
from migrate_responses.settings import Settings
from migrate_responses.syntax.tree import Node

MOST_REACHED = 3_000_000  # bytes of code that one call may add to the graph
_SMALL_PROJECT = 500_000  # bytes
_GLANCE = 20_000  # bytes
# Blockers that a missing value could cause, and that a glance therefore cannot settle.
_UNSURE = ("cannot-rewrite", "unsupported-read", "azure-deployment", "internal-error")

Progress = Callable[[int, int], None]


@dataclass
class Pass:
    """One graph, and the chosen calls whose verdict rests on it."""

    tasks: Tasks
    sites: list[Site] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)

    @property
    def context(self) -> Context:
        return self.tasks.context


def analyse(parsed: Parsed, settings: Settings, paths: list[str], progress: Progress) -> list[Pass]:
    """The last pass is exact for its calls, and only those can be ready to migrate."""
    is_large = parsed.project.size > _SMALL_PROJECT
    glance = _start(parsed, settings, is_glance=is_large)

    def settles(problem: Problem) -> bool:
        may_convert = settings.grants(adapting.FLAG) and not problem.final
        is_lifted = may_convert or (problem.flag is not None and settings.grants(problem.flag))
        return glance.context.graph.loader.is_partial and _is_sure(problem) and not is_lifted

    context = glance.context
    survey.prepare(context)
    found = [*posts.discover(context, paths), *sites.discover(context, paths)]
    glance.sites = [site for site in found if not survey.is_test_of_a_double(context, site)]
    for done, site in enumerate(glance.sites):
        progress(done, len(glance.sites))
        glance.tasks.analyse(site, settles if is_large else None)
    _form(glance)
    if not context.graph.loader.is_partial:
        return [glance]
    unit_of = {site: unit for unit in glance.units for site in unit.sites}
    settled = {site.node for site in glance.sites if _is_settled(unit_of[site], site)}
    aliased = sites.with_aliased_resources(context, paths)
    while True:
        exact = _start(parsed, settings, is_glance=False)
        nodes = [site.node for site in glance.sites if site.node not in settled]
        raw = [s for s in glance.sites if isinstance(s, posts.Post) and s.node not in settled]
        urls = [url for post in raw for url in post.urls]
        too_far = _in_full(exact, nodes, urls, aliased, settled, progress)
        if too_far is None:
            break
        if too_far in nodes:
            site = next(site for site in glance.sites if site.node is too_far)
            message = f"its values reach more than {MOST_REACHED // 10**6} MB of code"
            unit_of[site].problems[site].append(Problem("too-far", site.node, message))
        settled.add(too_far)
        aliased = aliased if too_far in nodes else []
    judged = {site.node for site in exact.sites}
    glance.sites = [site for site in glance.sites if site.node in settled - judged]
    return [glance, exact]


def _start(parsed: Parsed, settings: Settings, is_glance: bool) -> Pass:
    graph = Graph(parsed, registry.FUNCTIONS, registry.PACKAGES)
    if is_glance:
        graph.loader.allowance = _GLANCE
    return Pass(Tasks(Context(graph, settings)))


def _in_full(
    exact: Pass,
    nodes: list[Node],
    urls: list[Node],
    aliased: list[str],
    settled: set[Node],
    progress: Progress,
) -> Node | None:
    """Analyse these calls in full; stop at one that passes the limit, and return it."""
    context, loader = exact.context, exact.context.graph.loader
    if not nodes and not aliased:
        return None
    current = nodes[0] if nodes else None
    try:
        survey.prepare(context)
        posts.discover(context, {context.tree.source(url).path for url in urls})
        more = [site.node for site in sites.discover(context, aliased) if site.node not in settled]
        for done, current in enumerate(dict.fromkeys([*nodes, *more])):
            progress(done, len(nodes))
            loader.limit = loader.lowered + MOST_REACHED
            if (site := sites.site_of(context, current)) and not survey.is_test_of_a_double(
                context, site
            ):
                exact.sites.append(site)
                exact.tasks.analyse(site)
    except TooFar:
        return current
    loader.limit = math.inf
    _form(exact)
    return None


def _form(done: Pass) -> None:
    chosen = set(done.sites)
    formed = units.form(done.tasks, done.context.settings)
    done.units = [unit for unit in formed if not chosen.isdisjoint(unit.sites)]


def _is_settled(unit: Unit, site: Site) -> bool:
    return site in unit.skipped or any(map(_is_sure, unit.problems[site]))


def _is_sure(problem: Problem) -> bool:
    return problem.severity == "blocker" and problem.code not in _UNSURE
