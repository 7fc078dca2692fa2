"""Give each call the best way that is allowed and sure: in place, converted or routed.

The calls of a blocked unit try the next way together, each with that way's rules. A way that the
user has not allowed is tried too, so that the report can name the flags that would free a call.
"""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Way
from migrate_responses.plan import units
from migrate_responses.plan.tasks import Above, Tasks, is_sure, reach
from migrate_responses.plan.units import Unit
from migrate_responses.plan.verdicts import shared_causes
from migrate_responses.rules.client import hosts
from migrate_responses.rules.client.destinations import UNKNOWN
from migrate_responses.rules.common import adapting

FLAGS: dict[Way, str] = {
    "converted": adapting.FLAG,
    "wrapped": adapting.FLAG,
    "routed": adapting.ROUTING,
}
_OUT_OF_SIGHT = ("unseen-options", "unseen-messages", "public-api")
_MOST_REASONS = 3  # for which a call did not take a better way


class Attempt(NamedTuple):
    way: Way
    blockers: list[Problem]  # with those of the other calls in its unit
    own: list[Problem]

    @property
    def needs_a_person(self) -> int:
        return sum(not problem.flag for problem in self.blockers)

    @property
    def flags(self) -> set[str]:
        return {problem.flag for problem in self.blockers if problem.flag}


class Ways:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._context, self._grants = tasks.context, tasks.context.settings.grants
        self.taken: dict[Site, Way] = {}
        self.ready: list[Unit] = []
        self.attempts: dict[Site, list[Attempt]] = {}  # of the sites that are blocked in place

    def settle(self) -> list[Unit]:
        """The units of all the sites that the tasks have analysed in place."""
        unseen = _with_unseen_requests(self._tasks) if self._grants(adapting.ROUTING) else {}
        first = units.form(self._tasks, self._context.settings)
        for unit in first:
            if unit.is_ready and any(site.route.package != "openai" for site in unit.sites):
                from migrate_responses.plan import pinning

                pinning.block_if_ruled_out(self._context, unit)  # routing needs no such rise
            for site in unit.sites:
                if unit.is_ready and site in unseen and "routed" in site.route.rules:
                    unit.problems[site].append(unseen[site])
            for site, blockers in self._blockers(unit).items():
                self.attempts[site] = [Attempt("in-place", blockers, _own(unit, site))]
        sure = [site for site in self.attempts if site not in unseen]
        self.attempt("converted", sure)
        self.attempt("wrapped", sure)
        self.attempt("routed", list(self.attempts))
        self.attempt("converted", list(unseen))
        self.attempt("wrapped", list(unseen))
        self._context.settle_ways(self.taken)
        return [*self.ready, *(part for unit in first for part in self.remains_of(unit))]

    def own_blockers(self, site: Site) -> list[Problem]:
        """What the site's own rules found in the way of a rewrite in place."""
        return self.attempts[site][0].own if site in self.attempts else []

    def is_surely_blocked(self, site: Site) -> bool:
        """Whether every allowed way has a blocker that more code could not take away."""
        tried = self.attempts.get(site, ())
        allowed = [each for each in tried if each.way not in FLAGS or self._grants(FLAGS[each.way])]
        is_blocked = bool(allowed) and site not in self.taken
        return is_blocked and all(any(map(is_sure, each.own)) for each in allowed)

    def attempt(self, way: Way, sites: list[Site]) -> None:
        is_allowed = self._grants(FLAGS[way])
        if way == "converted" and not is_allowed:
            return  # "wrapped" tells what the same flag would gain
        sites = [site for site in sites if self._may_try(site, way)]
        if not sites:
            return
        self._context.settle_ways(self.taken | dict.fromkeys(sites, way))
        tasks = self._tasks.for_another_way(set(sites))
        is_a_rough_estimate = way == "routed" and not is_allowed and not tasks.looks_past_flags
        with self._context.graph.budget.in_haste() if is_a_rough_estimate else nullcontext():
            for site in sites:
                tasks.analyse(site)
        for unit in units.form(tasks, self._context.settings):
            for site in unit.sites:
                found_in_place = self.attempts[site][0].blockers
                unit.problems[site] += (each for each in found_in_place if _also_blocks(each, way))
            if unit.is_ready and is_allowed:
                self._take(unit, way)
                continue
            blockers = self._blockers(unit)
            for site in unit.sites:
                if site not in unit.skipped:
                    self.attempts[site].append(
                        Attempt(way, blockers.get(site, []), _own(unit, site))
                    )

    def remains_of(self, unit: Unit) -> list[Unit]:
        """The unit's sites that took no other way. One that could gets that way's causes."""
        unit.sites = [site for site in unit.sites if site not in self.taken]
        apart = []
        for site in unit.sites:
            if site in self.attempts and (causes := self._way_out(site)):
                apart.append(Unit([site], roots={site: unit.roots[site]}))
                apart[-1].problems[site] += causes
        moved = {each.sites[0] for each in apart}
        unit.sites = [site for site in unit.sites if site not in moved]
        return [*apart, unit] if unit.sites else apart

    def _may_try(self, site: Site, way: Way) -> bool:
        if site not in self.attempts or site in self.taken or way not in site.route.rules:
            return False
        if (known := self._tasks.blocked.get(site.node)) and way not in known.ways:
            return False
        is_cheaply_freed = any(self._cost(site, each) <= (0, 1) for each in self.attempts[site])
        return self._grants(FLAGS[way]) or not is_cheaply_freed

    def _cost(self, site: Site, attempt: Attempt) -> tuple[int, int]:
        """The causes that a person must mend on this way, and the flags that it still takes."""
        flags = attempt.flags | {problem.flag for problem in self._still_wanted(site, attempt)}
        lacks_its_flag = attempt.way in FLAGS and not self._grants(FLAGS[attempt.way])
        return attempt.needs_a_person, len(flags) + lacks_its_flag

    def _still_wanted(self, site: Site, attempt: Attempt) -> list[Problem]:
        """Routing alone leaves a configured endpoint on chat, and may hide a client's host."""
        in_place = self.attempts[site][0].blockers if attempt.way == "routed" else []
        return [problem for problem in in_place if problem.flag in (hosts.CUSTOM, UNKNOWN)]

    def _blockers(self, unit: Unit) -> dict[Site, list[Problem]]:
        """What holds back each site of a blocked unit: its own causes, or else the others' too."""
        if unit.is_ready:
            return {}
        shared, found = shared_causes(self._context.tree, unit), {}
        for site in unit.sites:
            own = _own(unit, site)
            if site not in unit.skipped:
                is_hopeless = any(not problem.flag for problem in own)
                found[site] = own if is_hopeless else list(dict.fromkeys([*own, *shared]))
        return found

    def _take(self, unit: Unit, way: Way) -> None:
        self.ready.append(unit)
        for site in unit.sites:
            self.taken[site] = way
            attempts = self.attempts[site]
            last = next((a for a in attempts if a.way == "wrapped" and a.blockers), attempts[0])
            blockers = last.blockers if way == "routed" else attempts[0].blockers
            reasons = list({problem.code: problem for problem in reversed(blockers)}.values())
            unit.problems[site] += (_as_a_reason(each, way) for each in reasons[-_MOST_REASONS:])

    def _way_out(self, site: Site) -> list[Problem]:
        """The causes on the way that takes least work and fewest flags, unless that is in place."""
        in_place = self.attempts[site][0]
        tried = (attempt for attempt in self.attempts[site] if attempt.way != "converted")
        best = min(tried, key=partial(self._cost, site))
        if best is in_place or 0 < best.needs_a_person == in_place.needs_a_person:
            against = self._against_routing(site)
            return [*in_place.blockers, *against] if against else []
        if not self._grants(FLAGS[best.way]):
            wanted = (each for each in self._still_wanted(site, best) if each.flag != UNKNOWN)
            best = best._replace(blockers=[*best.blockers, *wanted])
        staying = {(problem.code, problem.node) for problem in best.blockers}
        lifted = [p for p in in_place.blockers if (p.code, p.node) not in staying]
        if self._grants(FLAGS[best.way]):
            return best.blockers
        return [*best.blockers, *(replace(p, flag=FLAGS[best.way]) for p in lifted)]

    def _against_routing(self, site: Site) -> list[Problem]:
        """Why a user who allowed routing did not get it, where the causes in place do not tell."""
        if not self._grants(adapting.ROUTING):
            return []
        in_place, *others = self.attempts[site]
        told = {"shared-unit", *(problem.code for problem in in_place.blockers)}
        found = (problem for each in others if each.way == "routed" for problem in each.own)
        return [problem for problem in found if not problem.flag and problem.code not in told]


def _own(unit: Unit, site: Site) -> list[Problem]:
    return [problem for problem in unit.problems[site] if problem.severity == "blocker"]


def _as_a_reason(problem: Problem, way: Way) -> Problem:
    """The note on why a call took no better way. It gets this way's flag in place of its own."""
    message = problem.message
    if problem.code == "other-host" and problem.flag:
        message += f"; with `{problem.flag}` this host needs no routing"
    return replace(problem, severity="note", flag=FLAGS[way], message=message)


def _also_blocks(problem: Problem, way: Way) -> bool:
    """Whether it holds on this way too, whose own rules do not look for it."""
    is_in_a_message = problem.code == "unsupported-message" and way == "wrapped"
    return problem.final and (is_in_a_message or problem.code == "vendor-field")


def _may_turn_up(problem: Problem) -> bool:
    """A class of messages that declares a `name` is a sign of one, whatever the user vouches."""
    is_a_field = problem.code == "unsupported-message" and isinstance(problem.node, cst.AnnAssign)
    return is_a_field or problem.code in _OUT_OF_SIGHT


def _with_unseen_requests(tasks: Tasks) -> dict[Site, Problem]:
    """The sites whose requests may hold, out of sight, what would make a conversion raise."""
    grants, above = tasks.context.settings.grants, Above(tasks.roots.values())
    sites = {root: site for site, root in tasks.roots.items()}
    requests = reach(choice.in_place for task in above.tasks for choice in task.choices)
    causes = {
        task: problem
        for task in requests
        for problem in task.problems
        if _may_turn_up(problem) and not (problem.flag and grants(problem.flag))
    }
    found: dict[Site, Problem] = {}
    for task, problem in causes.items():
        for root in above.over([task]):
            if root in sites:
                found.setdefault(sites[root], problem)
    return found
