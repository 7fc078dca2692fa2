"""Code for the SDK before 1.0 migrates in two steps, both in memory.

The first takes it to the current SDK's `chat.completions`, and the second is the pipeline for any
such code. A unit in which no call then reaches Responses is left as it is.
"""

import math
from collections.abc import Iterator

from migrate_responses import outcome
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.files.project import Project
from migrate_responses.flow.core.budget import TooFar
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Change, Finding, Outcome, Progress
from migrate_responses.plan import marks, output, passes, pinning, pipeline, units, verdicts
from migrate_responses.plan.places import Places
from migrate_responses.plan.tasks import Tasks
from migrate_responses.rules.common import libraries
from migrate_responses.sdk.needles import may_use_the_old_sdk
from migrate_responses.settings import Settings

_MOST_EFFORT = 5 * passes.MOST_EFFORT  # for all the old code, which is analysed in full
_STAYS = "the call now runs on the current SDK, and still uses Chat Completions"


def run(project: Project, settings: Settings, paths: list[str], progress: Progress) -> Outcome:
    """`paths` are the chosen files that may hold something of interest."""
    old = [path for path in paths if may_use_the_old_sdk(project.read(path))]
    try:
        upgrade = _Upgrade(project, settings, old) if old else None
    except TooFar:  # the inventory still names the calls
        upgrade = None
    if upgrade is None or not upgrade.units:
        return pipeline.run(project, settings, paths, progress)
    unmarked = settings._replace(mark=False)  # a mark would hide why a call stays
    joined = _both_steps(project, unmarked, paths, progress, upgrade)
    while upgrade.give_up_where_nothing_moves():
        joined = _both_steps(project, unmarked, paths, progress, upgrade)
    return _both_steps(project, settings, paths, progress, upgrade) if settings.mark else joined


def _both_steps(
    project: Project, settings: Settings, paths: list[str], progress: Progress, upgrade: "_Upgrade"
) -> Outcome:
    first = upgrade.render(settings.mark)
    moved = [upgrade.path(site) for unit in upgrade.ready for site in upgrade.chat_calls(unit)]
    edited = project.edited({change.path: change.after for change in first.changes})
    return upgrade.join(first, pipeline.run(edited, settings, sorted({*paths, *moved}), progress))


class _Upgrade:
    """The first step."""

    def __init__(self, project: Project, settings: Settings, paths: list[str]) -> None:
        from migrate_responses.sites.legacy import UPGRADE

        graph = libraries.new_graph(Parsed(project))
        graph.budget.allow(_MOST_EFFORT)
        self._context = Context(graph, settings, [UPGRADE])
        self._tasks = Tasks(self._context, {}, lambda _: None)
        self._chosen = set(UPGRADE.discover(self._context, paths))
        for site in sorted(self._chosen, key=self._position):
            self._tasks.analyse(site)
        self.units = units.form(self._tasks, settings)
        graph.budget.allow(math.inf)
        self._later: dict[Site, outcome.Site] = {}  # the verdicts of the second step
        self._given_up: set[Site] = set()

    @property
    def ready(self) -> list[units.Unit]:
        return [unit for unit in self.units if unit.is_ready]

    def path(self, site: Site) -> str:
        return self._context.tree.source(site.node).path

    def chat_calls(self, unit: units.Unit) -> list[Site]:
        calls = (site for site in unit.sites if getattr(site, "is_a_chat_call", False))
        return sorted(calls, key=self._position)

    def render(self, with_marks: bool) -> output.Output:
        context = self._context
        result = output.render(context, self.units)
        if with_marks:
            comments = list(marks.mark(context.tree, self.units, self._chosen))
            skipped = (pair for unit in self.units for pair in unit.skipped.items())
            self._given_up -= {site for site, reason in skipped if reason.code == "kept"}
            result = output.render(context, self.units, comments)
        return result

    def join(self, first: output.Output, second: Outcome) -> Outcome:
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
            floors=tuple({**dict(pinning.floors(self.units)), **dict(second.floors)}.items()),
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

    def _verdicts(self, later: list[outcome.Site]) -> Iterator[outcome.Site]:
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
    def _take(later: list[outcome.Site], own: outcome.Site) -> outcome.Site:
        def distance(other: outcome.Site) -> tuple[bool, int]:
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
    def _upgraded(first: outcome.Site, second: outcome.Site) -> outcome.Site:
        notes = first.findings
        if second.status != "rewritten":
            notes = (Finding("old-sdk-upgraded", "note", first.place, _STAYS), *notes)
        return second._replace(findings=(*second.findings, *notes))

    def _position(self, site: Site) -> tuple[str, int]:
        return self.path(site), self._context.tree.spot(site.node).end
