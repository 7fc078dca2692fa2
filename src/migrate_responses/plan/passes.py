"""Analyse the calls in as little of the project as settles each of them.

1. A small project is analysed in full at once, unless a call passes a low limit.
2. Otherwise it gets glances, which follow each question only so far. What blocks a call there
   blocks it for good, as more code only adds values. What skips one gets a longer look.
3. The calls that may still migrate are analysed in full, each within a limit. A call that passes it
   falls back to a way that has to know less.
4. Those that are left get a last glance, which is enough to route them or to say why they stay.
"""

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from migrate_responses.doubles import survey
from migrate_responses.doubles.finding import stubs
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.files.project import Project
from migrate_responses.flow.core.budget import Budget, TooFar
from migrate_responses.outcome import Progress
from migrate_responses.plan import skips
from migrate_responses.plan.analysis import Job as Job
from migrate_responses.plan.analysis import Pass as Pass
from migrate_responses.plan.tasks import Blocked, is_sure, too_far
from migrate_responses.queries.doubles import STALE_TESTS
from migrate_responses.rules.common import adapting
from migrate_responses.syntax.tree import Node


class Depth(NamedTuple):
    """How far a glance goes, in bytes of code or work of the same cost."""

    searches: float  # of other files, in all
    question: float  # for each one


SMALL_PROJECT = 500_000  # bytes
GLANCES = (Depth(10_000, 5_000), Depth(60_000, 20_000))
LAST_GLANCE = Depth(20_000, 10_000)
_FOR_THE_LAST_GLANCE = 120_000  # of patience, which its calls share if they are many
_LEAST_PATIENCE = 4_000
FIRST_EFFORT = 55_000  # for one call of a small project
MOST_EFFORT = 150_000  # for one call in full; down to half if it can be routed instead
LESSER_EFFORT = 40_000  # for a routable one that is blocked in place, or once much effort is wasted
MOST_WASTE = 150_000  # on calls that pass their limit
_WORTH_OF_A_BYTE = 0.25
_WORTH_OF_A_CALL = 5_000
_MOST_FOR_ANOTHER_GLANCE = 40  # where more calls stay open, most will migrate
_TEXT_AS_LARGE = 100  # bytes of the project that take as much memory as one unit of effort
_TRIES_AT_ONCE = 3


def analyse(job: Job, paths: list[str], progress: Progress) -> list[Pass]:
    """Only the last of these passes has units that are ready to migrate."""
    spent = 0
    for _ in range(_TRIES_AT_ONCE if _is_small(job.parsed.project, paths) else 0):
        only = Pass(job, Budget(), {})
        only.limit = lambda _: FIRST_EFFORT
        try:
            only.find(paths, progress)
        except TooFar as error:
            spent += only.budget.spent
            if not error.is_avoidable:
                break
        else:
            only.finish()
            return [only]
    return _LargeProject(job, spent).analyse(paths, progress)


def _is_small(project: Project, paths: list[str]) -> bool:
    """A glance reads the files with calls too, so it saves work only on the others."""
    with_calls = sum(len(project.read(path)) for path in paths if path.endswith(".py"))
    return project.script_size <= SMALL_PROJECT + min(with_calls, SMALL_PROJECT)


class _LargeProject:
    def __init__(self, job: Job, spent: int) -> None:
        self._job = job
        self._spent = spent  # by the passes so far
        self._may_convert = job.settings.grants(adapting.FLAG)
        self._may_route = job.settings.grants(adapting.ROUTING)
        self._blocked: dict[Node, Blocked] = {}
        self._hurried: set[Node | None] = set()  # what gets the lesser limit; None: the tests
        self._routable: set[Node | None] = set()
        self._too_far: set[Node] = set()  # the calls that passed their limit on an allowed way
        self._given_up: list[Site] = []
        self._wasted = 0

    def analyse(self, paths: list[str], progress: Progress) -> list[Pass]:
        first = Pass(self._job, Budget(*GLANCES[0]), {})
        first.find(paths, progress)
        if not first.budget.is_cut:
            return [first]
        glances, aliased = [first], first.overlooked(paths)
        left = self._learn_from(first, set(skips.in_doubt(self._job, first)))
        for depth in GLANCES[1:]:
            unsure = {site: None for site in left if self._may_stay_unexplained(site)}
            if 0 < len(unsure) <= _MOST_FOR_ANOTHER_GLANCE:
                left = [site for site in left if site not in unsure]
                others = len(left) + sum(len(glance.sites) for glance in glances)
                glances.append(Pass(self._job, Budget(*depth), {}, others))
                glances[-1].revisit(list(unsure), [], with_tests=True)
                left += self._learn_from(glances[-1])
        self._spent += sum(glance.budget.spent for glance in glances)
        exact = self._in_full(left, aliased)
        judged = {site.node for site in exact.sites}
        for glance in glances:
            glance.sites = [site for site in glance.sites if site.node not in judged]
        return [*glances, *self._last_glance(exact), exact]

    def _may_stay_unexplained(self, site: Site) -> bool:
        """Whether it has no known blocker, and could not be routed if it led too far."""
        return site.node not in self._blocked and not self._can_be_routed(site)

    def _can_be_routed(self, site: Site) -> bool:
        return self._may_route and "routed" in site.route.rules

    def _learn_from(self, glance: Pass, doubted: Collection[Site] = ()) -> list[Site]:
        """Note which calls cannot migrate in place, and return those that may still migrate."""
        left = glance.take_open(doubted)
        for site in (*glance.sites, *left):
            if blockers := glance.sure_blockers(site):
                self._blocked[site.node] = Blocked(blockers, ())
        for site in left:
            if known := self._blocked.get(site.node):
                self._blocked[site.node] = known._replace(ways=("converted", "wrapped", "routed"))
                self._hurried.update([site.node] if self._may_route else [])
        routed = (site for site in left if glance.ways.taken.get(site) == "routed")
        sure = {site for site in routed if site.node in self._blocked}
        minds_stubs = not self._job.settings.grants(STALE_TESTS)
        if not sure or (minds_stubs and stubs.may_serve_chat(glance.context)):
            return left
        for site in filter(sure.__contains__, left):
            self._give_up(site)
        return [site for site in left if site not in sure]

    def _in_full(self, left: list[Site], aliased: list[str]) -> Pass:
        """Whatever passes its limit spoils the graph, but what was parsed serves the next one."""
        memory = self._job.parsed.memory
        memory.keep(self._spent + self._job.parsed.project.script_size // _TEXT_AS_LARGE)
        left = sorted(left, key=self._can_be_routed)  # those with no other way come first
        self._routable.update(site.node for site in left if self._can_be_routed(site))
        while True:
            exact = Pass(self._job, Budget(), self._blocked)
            if all(site.node in self._hurried for site in left) and not aliased:
                self._hurried.add(None)
            share = 0.0
            if all(map(self._can_be_routed, left)) and not aliased:
                self._routable.add(None)
                exact.budget.ceiling = self._worth_spending(len(left))
                share = exact.budget.ceiling / max(1, len(left))
            exact.limit = partial(self._limit, share)
            try:
                if left or aliased:
                    exact.revisit(left, aliased, with_tests=True)
            except TooFar as error:
                if exact.budget.spent > exact.budget.ceiling:
                    left = self._fall_back(left)
                elif not error.is_avoidable:
                    left, aliased = self._retreat(exact, left, aliased)
            else:
                exact.finish()
                return exact
            spent = exact.budget.spent
            self._spent += spent
            del exact
            memory.discard(spent)

    def _worth_spending(self, calls: int) -> float:
        """On a better way than routing, by the size of the project and what is spent already."""
        size = self._job.parsed.project.script_size
        worth = MOST_EFFORT + _WORTH_OF_A_BYTE * size + _WORTH_OF_A_CALL * calls
        return max(LESSER_EFFORT, worth - self._spent)

    def _limit(self, share: float, call: Node | None) -> float:
        """For a call, or for the tests. `share` is each call's part of the pass's ceiling."""
        if call in self._hurried:
            return LESSER_EFFORT if call else 2 * LESSER_EFFORT
        if call in self._routable:
            return min(MOST_EFFORT, max(MOST_EFFORT / 2, share))
        return MOST_EFFORT

    def _retreat(
        self, failed: Pass, left: list[Site], aliased: list[str]
    ) -> tuple[list[Site], list[str]]:
        """What the next graph gets. The calls that this one did not reach come first."""
        self._wasted += min(failed.budget.spent, failed.spent_on_current + LESSER_EFFORT)
        at = next((at for at, site in enumerate(left) if site.node is failed.current), None)
        if at is None and aliased:
            return left, []
        if at is None:  # the search for doubles
            tested = [site for site in left if survey.has_tests(failed.context, site.node)]
            for site in tested or left:
                self._too_far.add(site.node)
                self._give_up(site)
            return [site for site in left if tested and site not in tested], []
        done, unreached = left[:at], left[at + 1 :]
        if self._wasted >= MOST_WASTE:
            if self._may_route and not failed.sites:  # no rule has run yet, so none is proved
                done, unreached = [], [*unreached, *done]
            self._hurried.update(site.node for site in unreached)
        source = failed.context.tree.source
        beside = (site for site in unreached if source(site.node) is source(left[at].node))
        alike = (site for site in beside if site.route is left[at].route)
        dropped = [site for site in alike if site.node in self._hurried]
        is_enough = self._wasted > MOST_WASTE * (1 if all(map(self._can_be_routed, left)) else 4)
        dropped = [left[at], *(unreached if is_enough else dropped)]
        kept = [site for site in unreached if site not in dropped]
        return [*kept, *self._fall_back(dropped), *done], aliased

    def _fall_back(self, sites: Sequence[Site]) -> list[Site]:
        """Those that get another try in full, as calls whose arguments are converted whole."""
        again = []
        for site in sites:
            self._too_far.add(site.node)
            known = self._blocked.get(site.node)
            is_last_try = known is not None and "converted" not in known.ways
            if self._may_convert and not self._may_route and not is_last_try:
                blockers = known.problems if known else [too_far(site)]
                self._blocked[site.node] = Blocked(blockers, ("wrapped", "routed"))
                again.append(site)
            else:
                self._give_up(site)
        return again

    def _give_up(self, site: Site) -> None:
        known = self._blocked.get(site.node)
        self._blocked[site.node] = Blocked(known.problems if known else [too_far(site)], ())
        self._given_up.append(site)

    def _last_glance(self, exact: Pass) -> list[Pass]:
        """Routing decides at run time, so it needs no complete answer about a client or request."""
        if not self._given_up:
            return []
        blocked = dict(self._blocked)
        for site in self._given_up:
            problems = blocked[site.node].problems
            if site.node in self._too_far and too_far(site) not in problems:
                problems = [*problems, too_far(site)]
            blocked[site.node] = Blocked(problems, ("routed",))
        # A call that is routed must not miss a patch or a hook, wherever that stands.
        searches = math.inf if self._may_route else LAST_GLANCE.searches
        share = max(_LEAST_PATIENCE, _FOR_THE_LAST_GLANCE / len(self._given_up))
        last = Pass(self._job, Budget(searches, min(share, LAST_GLANCE.question)), blocked)
        last.revisit(self._given_up, [], with_tests=False)
        if not self._may_route:
            last.budget.searches = 0  # its calls stay, so no note about them is worth a search
        self._job.parsed.memory.keep(exact.budget.spent + last.budget.spent)
        exact.units += [unit for unit in last.units if unit.is_ready]
        for unit in last.units:
            for site in unit.sites:
                unit.problems[site] = _without_idle_limit(unit.problems[site])
        return [last]


def _without_idle_limit(problems: list[Problem]) -> list[Problem]:
    """The limit is not the cause where another stands that no limit or flag would lift."""
    others = [problem for problem in problems if problem.code != "too-far"]
    return others if any(is_sure(each) and not each.flag for each in others) else problems
