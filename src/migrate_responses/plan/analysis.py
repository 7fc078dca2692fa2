"""One pass: a graph, and the rules of some calls run on it."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from migrate_responses.doubles import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Rule, Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Progress
from migrate_responses.plan.tasks import Blocked, Tasks, is_sure
from migrate_responses.plan.units import Unit
from migrate_responses.plan.ways import Ways
from migrate_responses.rules.common import libraries
from migrate_responses.settings import Settings
from migrate_responses.syntax.tree import Node

_EFFORT_FOR_A_CALL = 1_000  # that any question may spend on each other call, as they share data
_ALIKE_IN_A_FILE = 3  # calls that a glance leaves open, after which it skips the file's others
_FEW_CALLS = 10  # for which a glance can afford to list what a flag would not free
_PATIENCE_OF_THE_REPORT = 20_000


class Job(NamedTuple):
    """What all passes share."""

    parsed: Parsed
    settings: Settings
    routes: list[Route]


class Pass:
    def __init__(
        self, job: Job, budget: Budget, blocked: Mapping[Node, Blocked], others: int = 0
    ) -> None:
        """With many `others`, the calls that it leaves to other passes, it lists fewer causes."""
        self.budget = budget
        self.context = Context(libraries.new_graph(job.parsed, budget), job.settings, job.routes)
        self.tasks = Tasks(self.context, blocked, self._turn_to)
        self.ways = Ways(self.tasks)
        self.sites: list[Site] = []  # the calls whose verdict rests on this pass
        self.units: list[Unit] = []
        self.limit: Callable[[Node | None], float] = lambda _: math.inf  # for a call, or the tests
        self.current: Node | None = None  # the call being followed
        self._started_at = 0
        self._calls, self._others = 0, others
        self._allowed = math.inf
        self._overdrawn = 0.0

    @property
    def spent_on_current(self) -> int:
        return self.budget.spent - self._started_at

    def find(self, paths: list[str], progress: Progress) -> None:
        """Analyse every call in these files."""
        self._turn_to(None)
        if not self.budget.is_glance:
            self.budget.limit += sum(len(self.context.project.read(path)) for path in paths)
        survey.prepare(self.context)
        found = self._discover(paths)
        self._expect(found)
        self._analyse(found, progress)

    def revisit(self, earlier: Sequence[Site], aliased: list[str], with_tests: bool) -> None:
        """Analyse calls that another pass found, and any that it missed in the `aliased` files."""
        context = self.context
        self._expect(earlier)
        in_place = {site.node for site in earlier} - self.tasks.blocked.keys()
        for site in earlier if with_tests and not self.budget.is_glance else ():
            self._turn_to(site)
            survey.follow(context, site.node, site.node in in_place)
        self._turn_to(None)
        if with_tests:
            survey.prepare(context, [site.node for site in earlier], in_place)
        more, found = self._discover(aliased), []
        for site in earlier:
            self._turn_to(site)
            found.append(site.route.find_again(context, site))
        self._analyse(list(dict.fromkeys(filter(None, [*found, *more]))), lambda *_: None)

    def skipped(self) -> dict[Site, Rule]:
        """The calls that are skipped for a reason that rests on the graph, and by which rule."""
        rules = {
            site: unit.roots[site].skipped_by
            for unit in self.units
            for site, reason in unit.skipped.items()
            if reason.code not in ("kept", "test-data")
        }
        return {site: rule for site in self.sites if (rule := rules.get(site))}

    def also_skips(self, earlier: Site, rule: Rule) -> bool:
        """Whether the rule that skipped a call in another pass does so in this graph too."""
        self._turn_to(earlier)
        site = earlier.route.find_again(self.context, earlier)
        return site is None or self.tasks.is_skipped_by(rule, site)

    def take_open(self, doubted: Collection[Site]) -> list[Site]:
        """Take out the calls that are not surely skipped, or blocked on every allowed way."""
        settled = {
            site
            for unit in self.units
            for site in unit.sites
            if (site not in doubted if site in unit.skipped else self.ways.is_surely_blocked(site))
        }
        for unit in self.units:
            for site in settled.intersection(unit.sites):
                unit.problems[site] = [each for each in unit.problems[site] if not each.by_absence]
        left = [site for site in self.sites if site not in settled]
        self.sites = [site for site in self.sites if site in settled]
        return left

    def sure_blockers(self, site: Site) -> list[Problem]:
        """What is in the way of the site's rewrite in place, however much more code is read."""
        return list(filter(is_sure, self.ways.own_blockers(site)))

    def overlooked(self, paths: list[str]) -> list[str]:
        """The files in which this glance may have missed a site."""
        routes = self.context.routes.values()
        return [p for r in routes if r.overlooked for p in r.overlooked(self.context, paths)]

    def _discover(self, paths: list[str]) -> list[Site]:
        routes = self.context.routes.values()
        return [site for route in routes for site in route.discover(self.context, paths)]

    def _expect(self, sites: Sequence[Site]) -> None:
        self._calls = len(sites)
        self.tasks.looks_past_flags = len(sites) + self._others <= _FEW_CALLS
        for site in sites:
            self.context.graph.expect_callers(site.node)

    def _turn_to(self, site: Site | None) -> None:
        """Each call gets its own limit, and what is left of the growth that others have earned."""
        budget = self.budget
        self._overdrawn += max(0, self.spent_on_current - self._allowed)
        self.current, self._started_at = site.node if site else None, budget.spent
        self._allowed = self.limit(self.current) + _EFFORT_FOR_A_CALL * self._calls
        budget.start_subject()
        budget.allow(self._allowed + max(0, budget.extra - self._overdrawn))

    def _analyse(self, sites: list[Site], progress: Progress) -> None:
        must_see_all = bool(self.tasks.blocked) or self.tasks.looks_past_flags
        left_open: dict[str, int] = {}
        for done, site in enumerate(sites):
            progress(done, len(sites))
            self._turn_to(site)
            if survey.is_test_of_a_double(self.context, site):
                continue
            self.sites.append(site)
            path = self.context.tree.source(site.node).path
            if left_open.get(path, 0) < _ALIKE_IN_A_FILE or must_see_all:
                self.tasks.analyse(site)
                is_open = self.budget.is_cut and not self.tasks.is_settled(site)
                left_open[path] = left_open.get(path, 0) + 1 if is_open else 0
        chosen = set(self.sites)
        self.units = [unit for unit in self.ways.settle() if not chosen.isdisjoint(unit.sites)]
        self.budget.limit = self.budget.ceiling = math.inf

    def finish(self) -> None:
        """Bound the questions that only the report asks."""
        self.budget.patience = min(self.budget.patience, _PATIENCE_OF_THE_REPORT)
