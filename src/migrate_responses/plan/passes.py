"""Analyse the calls in as little of the project as settles each of them.

A large project first gets glances, in which each question is followed only so far. What blocks a
call there blocks it for good, as more code only adds values. The rest is then analysed in full.
"""

import gc
import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate_responses.doubles import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.loader import Parsed, TooFar
from migrate_responses.outcome import Progress
from migrate_responses.plan import ways
from migrate_responses.plan.tasks import Tasks
from migrate_responses.plan.units import Unit
from migrate_responses.rules.common import adapting, libraries
from migrate_responses.settings import Settings


class Depth(NamedTuple):
    """How far a pass goes, in bytes of code or work of the same cost."""

    searches: float  # of other files, in all
    question: float  # for each one


class Job(NamedTuple):
    """What all passes share."""

    parsed: Parsed
    settings: Settings
    routes: list[Route]


MOST_EFFORT = 3_000_000  # for one call in full
_FAILURES_IN_FULL = 2  # after so many calls have passed that, the rest get less
_SMALL_PROJECT = 500_000  # bytes
_GLANCES = (Depth(10_000, 5_000), Depth(100_000, 40_000))
_IN_FULL = Depth(math.inf, math.inf)
# Blockers that a missing value could cause, and that a glance therefore cannot settle.
_UNSURE = ("cannot-rewrite", "unsupported-read", "azure-deployment", "internal-error")


@dataclass
class Pass:
    """One graph, and the chosen calls whose verdict rests on it."""

    tasks: Tasks
    sites: list[Site] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    current: Site | None = None  # the call being followed, as the pass before knew it
    limit: int = field(default_factory=lambda: MOST_EFFORT)

    @classmethod
    def start(cls, job: Job, depth: Depth) -> "Pass":
        graph = libraries.new_graph(job.parsed)
        graph.loader.allowance, graph.flow.patience = depth
        made = cls(Tasks(Context(graph, job.settings, job.routes)))
        made.tasks.settles = None if depth == _IN_FULL else made._settles
        return made

    @property
    def context(self) -> Context:
        return self.tasks.context

    @property
    def is_exact(self) -> bool:
        return not self.context.graph.loader.is_partial

    def find(self, paths: list[str], progress: Progress) -> None:
        """Analyse every call in these files."""
        self._allow()
        survey.prepare(self.context)
        found = self._discover(paths)
        for done, site in enumerate(found):
            progress(done, len(found))
            self._analyse(site)
        self._form()

    def revisit(self, earlier: list[Site], aliased: list[str], with_tests: bool) -> None:
        """Analyse calls that a glance found, and those that it may have missed in these files."""
        context = self.context
        for self.current in earlier if context.graph.flow.patience == math.inf else ():
            self._allow()
            survey.follow(context, self.current.node)
        self.current = None
        self._allow()
        if with_tests:
            survey.prepare(context, [site.node for site in earlier])
        more = self._discover(aliased)
        for self.current in earlier:
            self._allow()
            if site := self.current.route.find_again(context, self.current):
                self._analyse(site)
        self.current = None
        for site in (site for site in more if site not in self.sites):
            self._analyse(site)
        self._form()

    def unsettled(self) -> list[Site]:
        """Take out the calls that more code could still free."""
        sure = {
            site
            for unit in self.units
            for site in unit.sites
            if site in unit.skipped or any(map(_is_sure, unit.problems[site]))
        }
        left = [site for site in self.sites if site not in sure]
        self.sites = [site for site in self.sites if site in sure]
        return left

    def give_up(self, site: Site, limit: int) -> None:
        message = f"its values reach more than {limit / 10**6:g} MB of code"
        unit = next(unit for unit in self.units if site in unit.sites)
        unit.problems[site].append(Problem("too-far", site.node, message))
        self.sites.append(site)

    def overlooked(self, paths: list[str]) -> list[str]:
        """The files in which this glance may have missed a site."""
        routes = self.context.routes.values()
        return [p for r in routes if r.overlooked for p in r.overlooked(self.context, paths)]

    def _discover(self, paths: list[str]) -> list[Site]:
        routes = self.context.routes.values()
        return [site for route in routes for site in route.discover(self.context, paths)]

    def _allow(self) -> None:
        flow = self.context.graph.flow
        flow.limit = flow.effort + self.limit if flow.patience == math.inf else math.inf

    def _analyse(self, site: Site) -> None:
        self._allow()
        if not survey.is_test_of_a_double(self.context, site):
            self.sites.append(site)
            self.tasks.analyse(site)

    def _settles(self, problem: Problem) -> bool:
        settings = self.context.settings
        may_convert = settings.grants(adapting.FLAG) and not problem.final
        is_lifted = may_convert or (problem.flag is not None and settings.grants(problem.flag))
        return not self.is_exact and _is_sure(problem) and not is_lifted

    def _form(self) -> None:
        self.context.graph.flow.limit = math.inf
        chosen = set(self.sites)
        formed = ways.settle(self.tasks)
        self.units = [unit for unit in formed if not chosen.isdisjoint(unit.sites)]


def analyse(job: Job, paths: list[str], progress: Progress) -> list[Pass]:
    """The last pass is exact for its calls, and only those can be ready to migrate."""
    if job.parsed.project.script_size <= _SMALL_PROJECT:
        with suppress(TooFar):
            only = Pass.start(job, _IN_FULL)
            only.find(paths, progress)
            return [only]
    made = [Pass.start(job, _GLANCES[0])]
    made[0].find(paths, progress)
    if made[0].is_exact:
        return made
    aliased = made[0].overlooked(paths)
    left = made[0].unsettled()
    for depth in _GLANCES[1:] if left else ():
        made.append(Pass.start(job, depth))
        made[-1].revisit(left, [], with_tests=True)
        left = made[-1].unsettled()
    exact = _in_full(job, made[-1], left, aliased)
    judged = {site.node for site in exact.sites}
    for glance in made:
        glance.sites = [site for site in glance.sites if site.node not in judged]
    return [*made, exact]


def _in_full(job: Job, glance: Pass, left: list[Site], aliased: list[str]) -> Pass:
    """Start again without whatever passes the limit: a call, the aliases, or the tests."""
    with_tests, failures = True, 0
    while True:
        exact = Pass.start(job, _IN_FULL)
        exact.limit = MOST_EFFORT if failures < _FAILURES_IN_FULL else MOST_EFFORT // 6
        try:
            if left or aliased:
                exact.revisit(left, aliased, with_tests)
        except TooFar:
            if exact.current:
                glance.give_up(exact.current, exact.limit)
                left = [site for site in left if site is not exact.current]
                failures += 1
            else:
                with_tests, aliased = bool(aliased), []
        else:
            return exact
        del exact
        gc.collect()  # that graph is large, and full of cycles
        gc.freeze()


def _is_sure(problem: Problem) -> bool:
    return problem.severity == "blocker" and problem.code not in _UNSURE
