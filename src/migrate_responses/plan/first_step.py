"""Take old code to the current SDK, and join that to the outcome of the step after it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from migrate_responses import outcome, pins
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.flow.core.budget import Budget, TooFar
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Change, Finding, Outcome
from migrate_responses.plan import marks, output, passes, units, verdicts
from migrate_responses.plan.places import Places
from migrate_responses.plan.tasks import Tasks, is_sure, too_far
from migrate_responses.queries import testcode
from migrate_responses.rules.common import libraries
from migrate_responses.rules.legacy.scope import OldCall
from migrate_responses.rules.legacy.surroundings import undeclared
from migrate_responses.sdk import legacy
from migrate_responses.settings import Settings
from migrate_responses.sites.legacy import UPGRADE
from migrate_responses.syntax.blanking import blank

_EFFORT_FOR_A_BYTE = 3  # of the files with old code, which is analysed in full
_OLD_NAME = re.compile(rf"(?<![\w.])openai\.(?:{'|'.join(legacy.RESOURCES)}|error|api_base)\b")
_STAYS = "the call now runs on the current SDK, and still uses Chat Completions"


class _Analysis:
    """The rules for old code, run on one graph."""

    def __init__(self, job: passes.Job, paths: list[str], budget: Budget) -> None:
        self.context = Context(libraries.new_graph(job.parsed, budget), job.settings, job.routes)
        self.tasks = Tasks(self.context, {}, lambda _: None)
        self.chosen = set(UPGRADE.discover(self.context, paths))
        for site in sorted(self.chosen, key=partial(_position, self.context)):
            self.tasks.analyse(site)
        self.units = units.form(self.tasks, job.settings)
        budget.allow(math.inf)


def _analyse(job: passes.Job, paths: list[str]) -> _Analysis:
    """In a large project a glance comes first, as a feature with no rewrite needs no more."""
    glance = cache(lambda: _Analysis(job, paths, Budget(*passes.GLANCES[0])))
    is_large = job.parsed.project.script_size > passes.SMALL_PROJECT
    if not (is_large and glance().units and all(map(_lacks_a_rewrite, glance().units))):
        size = sum(len(source.text) for source in map(job.parsed.source, paths) if source)
        budget = Budget()
        budget.allow(passes.MOST_EFFORT + _EFFORT_FOR_A_BYTE * size)
        with suppress(TooFar):
            return _Analysis(job, paths, budget)
    for unit in glance().units:  # a glance proves nothing else, for or against
        is_explained = unit.skipped or _lacks_a_rewrite(unit)
        for site in unit.sites:
            sure = list(filter(_is_a_lost_feature, unit.problems[site]))
            unit.problems[site] = sure if is_explained else [too_far(site)]
    return glance()


def _lacks_a_rewrite(unit: units.Unit) -> bool:
    return any(_is_a_lost_feature(problem) for each in unit.problems.values() for problem in each)


def _is_a_lost_feature(problem: Problem) -> bool:
    return problem.code == "old-sdk-feature" and is_sure(problem)


def _position(context: Context, site: Site) -> tuple[str, int]:
    return context.tree.source(site.node).path, context.tree.spot(site.node).end


class Upgrade:
    """The units of old code that start in these files, and what becomes of each."""

    def __init__(self, parsed: Parsed, settings: Settings, paths: list[str]) -> None:
        found = _analyse(passes.Job(parsed, settings, [UPGRADE]), paths)
        self._context, self._tasks, self._chosen = found.context, found.tasks, found.chosen
        self.units = found.units
        self._later: dict[Site, outcome.SiteVerdict] = {}  # the verdicts of the second step
        self._given_up: set[Site] = set()

    @property
    def ready(self) -> list[units.Unit]:
        return [unit for unit in self.units if unit.is_ready]

    def chat_calls(self, unit: units.Unit) -> list[OldCall]:
        calls = (site for site in unit.sites if isinstance(site, OldCall) and site.is_a_chat_call)
        return sorted(calls, key=partial(_position, self._context))

    def render(self, with_marks: bool) -> Outcome:
        context = self._context
        result = output.render(context, self.units)
        while self._block_half_done(result):
            result = output.render(context, self.units)
        if with_marks:
            comments = list(marks.mark(context.tree, self.units, self._chosen))
            skipped = (pair for unit in self.units for pair in unit.skipped.items())
            self._given_up -= {site for site, reason in skipped if reason.code == "kept"}
            result = output.render(context, self.units, comments)
        changes = (pins.with_packages(c, self._packages_for(c)) for c in result.changes)
        return result._replace(changes=tuple(changes))

    def join(self, first: Outcome, second: Outcome) -> Outcome:
        """One outcome for both steps, with the places of the files as the user has them."""
        places = Places(first.changes)
        others = [
            site._replace(
                place=places.place(site.place), findings=tuple(map(places.finding, site.findings))
            )
            for site in second.sites
        ]
        own = list(self._verdicts(others))
        lines = {site.place[:3] for site in own}
        findings = [finding for site in own for finding in site.findings]
        for finding in map(places.finding, second.findings):
            if finding.code != "old-sdk" or finding.place[:3] not in lines:
                findings.append(finding)
        edited_again = {change.path for change in second.changes}
        noted = {(each.code, each.place[:3]) for each in findings}
        findings += [f for f in first.findings if (f.code, f.place[:3]) not in noted]
        before = {change.path: change.before for change in first.changes}
        changes = [c for c in first.changes if c.path not in edited_again]
        changes += [Change(c.path, before.get(c.path, c.before), c.after) for c in second.changes]
        sites = sorted(
            [*own, *others], key=lambda s: (s.place.path, s.place.cell or 0, s.place.line)
        )
        return second._replace(
            sites=tuple(sites),
            findings=tuple(dict.fromkeys(findings)),
            changes=tuple(sorted(changes, key=lambda change: change.path)),
            floors=tuple({**dict(first.floors), **dict(second.floors)}.items()),
        )

    def give_up_where_nothing_moves(self) -> bool:
        """Whether any unit was given up, so that both steps must be made again."""
        idle = [
            unit
            for unit in self.ready
            if not any(self._later[site].status == "rewritten" for site in self.chat_calls(unit))
        ]
        for unit in idle:
            for site in self.chat_calls(unit):
                self._given_up.add(site)
                code = next((finding.code for finding in self._later[site].findings), "shared-unit")
                if self._later[site].status == "skipped":
                    unit.skipped[site] = Problem(code, site.node, "", severity="note")
                else:
                    unit.problems[site].insert(0, Problem(code, site.node, ""))
        return bool(idle)

    def _block_half_done(self, result: Outcome) -> bool:
        """Distrust the rules: code that they could not read or follow would break with the pin."""
        context, edited = self._context, {change.path: change.after for change in result.changes}
        for unit in self.ready:
            scopes = dict.fromkeys(call.scope for call in self.chat_calls(unit))
            for path in (path for scope in scopes for path in scope.paths):
                data = edited.get(path) or context.project.read(path)
                if not testcode.is_test_file(context, path) and (name := _old_name_in(path, data)):
                    message = f"{path} uses `{name}` in a way that is not followed"
                    unit.block(Problem("cannot-rewrite", unit.sites[0].node, message))
                    return True
        return False

    def _packages_for(self, change: Change) -> list[str]:
        """Those that came with the old SDK, if this file is the pin of code that imports them."""
        calls = (site for unit in self.ready for site in self.chat_calls(unit))
        scopes = dict.fromkeys(call.scope for call in calls if change.path in call.scope.manifests)
        return sorted({name for each in scopes for name in undeclared(self._context, each)})

    def _verdicts(self, later: list[outcome.SiteVerdict]) -> Iterator[outcome.SiteVerdict]:
        """The second step's verdicts on the upgraded calls are taken out of `later`."""
        judged = verdicts.verdicts(self._tasks, self.units)
        for unit in self.units:
            for site in self.chat_calls(unit):
                verdict = judged[site]
                if unit.is_ready:
                    self._later[site] = self._take(later, verdict)
                    yield self._upgraded(verdict, self._later[site])
                elif site in self._given_up:
                    yield self._later[site]
                elif site in self._chosen:
                    yield verdict

    @staticmethod
    def _take(later: list[outcome.SiteVerdict], own: outcome.SiteVerdict) -> outcome.SiteVerdict:
        def distance(other: outcome.SiteVerdict) -> tuple[bool, int]:
            return other.place.cell != own.place.cell, abs(other.place.line - own.place.line)

        near = [each for each in later if each.place.path == own.place.path and each.route == "sdk"]
        if not near:
            message = "on the current SDK, this call is reached in a way that is not followed"
            lost = Finding("cannot-rewrite", "blocker", own.place, message)
            return own._replace(status="manual", findings=(lost,), how=None)
        found = min(near, key=distance)
        later.remove(found)
        return found._replace(place=own.place, route=own.route)

    @staticmethod
    def _upgraded(first: outcome.SiteVerdict, second: outcome.SiteVerdict) -> outcome.SiteVerdict:
        notes = first.findings
        if second.status != "rewritten":
            notes = (Finding("old-sdk-upgraded", "note", first.place, _STAYS), *notes)
        return second._replace(findings=(*second.findings, *notes))


def _old_name_in(path: str, data: bytes) -> str | None:
    try:
        code = blank(open_document(path, data).text, show_fields=True)
    except Unreadable:
        code = data.decode("latin-1")
    found = _OLD_NAME.search(code)
    return found[0] if found else None
