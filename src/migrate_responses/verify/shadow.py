"""The shadow run: the old and the new program, in pairs, under each behaviour of the model."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.outcome import Place
from migrate_responses.settings import Settings
from migrate_responses.verify import expected, obstacles, restated, scenarios, subject
from migrate_responses.verify.calls import UNKNOWN, Calls, calling_frames
from migrate_responses.verify.compare import Comparison
from migrate_responses.verify.conversation import Conversation, Cues, Exchange
from migrate_responses.verify.relay import Frame, Relay
from migrate_responses.verify.result import Call, Difference, Result
from migrate_responses.verify.revision import at_revision
from migrate_responses.verify.runs import INPUT, Run, Runner
from migrate_responses.verify.scenarios import Scenario
from migrate_responses.verify.subject import Subject
from migrate_responses.verify.workspace import Workspace

_MOST_TIMES = 20  # that one call meets a scenario in a run, so that a loop of retries ends


class Plan(NamedTuple):
    command: Sequence[str]
    against: str | None = None
    live: bool = False
    seconds: float = 120
    reply: str | None = None
    old_venv: Path | None = None
    typed: bytes = b""  # the standard input of each run


class _Obstacle(Exception):
    pass


def verify(project: Project, settings: Settings, plan: Plan, say: Callable[[str], None]) -> Result:
    """`say` is told each step."""
    say("Analysing the project")
    old = at_revision(project.root, plan.against) if plan.against else None
    compared = subject.pending(migrate(project, settings)) if old is None else None
    if compared and not compared.migrated:
        return Result(problem=obstacles.of_no_migration(compared.sites))
    if old == {}:
        return Result(problem=f"The files are the same as at {plan.against}.")
    with tempfile.TemporaryDirectory(prefix="migrate-responses-") as folder, Relay() as relay:
        scratch = Path(folder).resolve()
        (scratch / INPUT).write_bytes(plan.typed)
        workspace = Workspace(project.root, scratch)
        compared = compared or subject.since(old or {}, project, workspace, settings)
        runner = Runner(workspace, relay, scratch, offline=not plan.live, seconds=plan.seconds)
        calls = Calls(compared.sites, lambda path: workspace.read(path, compared.old))
        return _Shadow(compared, calls, runner, settings, plan, say).run()


class _Shadow:
    def __init__(
        self,
        compared: Subject,
        calls: Calls,
        runner: Runner,
        settings: Settings,
        plan: Plan,
        say: Callable[[str], None],
    ) -> None:
        self._subject, self._calls, self._runner = compared, calls, runner
        self._settings, self._plan, self._say = settings, plan, say
        self._result = Result()
        self._mismatches = 0
        self._sites = {Place(*site.place[:3]): site for site in compared.migrated}
        self._found = {place: Call(compared.on_disk(place)) for place in self._sites}
        self._reached: list[tuple[Place, Exchange]] = []  # the requests of migrated calls

    def run(self) -> Result:
        try:
            self._pair(scenarios.PLAIN, set())
            if self._mismatches and not self._plan.live:
                self._note(
                    "The model's other behaviours are tried once these differences are gone."
                )
            elif not self._plan.live:
                for scenario in scenarios.OTHERS:
                    self._try(scenario)
        except _Obstacle as obstacle:
            self._result.problem = str(obstacle)
            return self._result
        self._result.calls = sorted(self._listed(), key=lambda call: call.place[:2])
        return self._result

    def _try(self, scenario: Scenario) -> None:
        """A program may end at the first call that meets the scenario, so repeat for the rest."""
        waiting = {place for place, exchange in self._reached if scenario.fits(exchange.ask)}
        while waiting and (met := self._pair(scenario, waiting)):
            waiting -= met

    def _pair(self, scenario: Scenario, targets: set[Place]) -> set[Place]:
        """Compare a run of each version. Gives the targets that are settled by it."""
        met: Counter[Place] = Counter()

        def cues(frames: tuple[Frame, ...]) -> Cues:
            place = self._calls.place(frames)
            if place not in targets or met[place] >= _MOST_TIMES:
                return self._plain_cues(frames)
            met[place] += 1
            return self._plain_cues(frames) | scenario.cues

        plain = scenario is scenarios.PLAIN
        old = self._run("old", scenario, Conversation(cues, is_live=self._plan.live))
        if plain and (problem := obstacles.of_old_run(old, self._plan.seconds)):
            raise _Obstacle(problem)
        if old.status is None:
            self._note(f"When the model {scenario.name}, the old program does not end in time.")
            return set()
        new = self._run("new", scenario, self._replay(old))
        comparison = Comparison(old, old, new, self._settings, plain=plain)
        if problem := obstacles.of_sdk(new, self._subject.floor):
            raise _Obstacle(problem)
        if comparison.mismatches:
            again = self._run("old", scenario, self._replay(old))
            comparison = Comparison(old, again, new, self._settings, plain=plain)
        if comparison.mismatches:
            comparison = self._restated(scenario, old, new) or comparison
        for note in (*obstacles.limits(old, plain=plain), *obstacles.limits(new, plain=False)):
            self._note(note)
        settled = set(met)
        if expected.CUT_RAISES in comparison.accepted and (last := new.exchanges[-1].twin):
            settled &= {self._calls.place(last.origin.frames)}  # the others are compared without it
        self._record_requests(scenario, new, None if plain else settled)
        if not (comparison.mismatches and self._narrow_down(scenario, sorted(met))):
            self._record_differences(
                scenario, comparison, next(iter(met)) if len(met) == 1 else None
            )
        return settled

    def _restated(self, scenario: Scenario, old: Run, new: Run) -> Comparison | None:
        """A comparison that passes, with the old program given its answers in their new form."""
        for note, restate in restated.fitting(old):
            is_live, plain = self._plan.live, scenario is scenarios.PLAIN
            talk = Conversation(self._plain_cues, old.exchanges, is_live=is_live, restate=restate)
            again = self._run("old", scenario, talk)
            paired = restated.paired_with(again, new)
            comparison = Comparison(again, again, paired, self._settings, plain=plain)
            if again.status == old.status and not comparison.mismatches:
                comparison.accepted.add(note)
                return comparison
        return None

    def _narrow_down(self, scenario: Scenario, suspects: list[Place]) -> bool:
        """Let each half of these calls meet the scenario alone. Whether that found the cause."""
        known, middle = self._mismatches, len(suspects) // 2
        if middle:
            self._pair(scenario, set(suspects[:middle]))
            self._pair(scenario, set(suspects[middle:]))
        return self._mismatches > known

    def _plain_cues(self, _frames: tuple[Frame, ...]) -> Cues:
        return {"say": self._plan.reply} if self._plan.reply else {}

    def _replay(self, first: Run) -> Conversation:
        return Conversation(self._plain_cues, first.exchanges, is_live=self._plan.live)

    def _run(self, version: str, scenario: Scenario, talk: Conversation) -> Run:
        self._result.runs += 1
        self._say(f"Run {self._result.runs}: the {version} program, when the model {scenario.name}")
        if version == "new":
            return self._runner.run(self._plan.command, self._subject.new, talk)
        return self._runner.run(self._plan.command, self._subject.old, talk, self._plan.old_venv)

    def _record_requests(self, scenario: Scenario, new: Run, met: set[Place] | None) -> None:
        for exchange in new.exchanges:
            old = exchange.twin
            if old is None or old.endpoint != "chat" or old.refused:
                continue
            place = self._calls.place(old.origin.frames)
            is_routed = place in self._sites and not self._plan.against
            if exchange.endpoint != "responses" and not is_routed:
                continue
            self._reached.append((place, old))
            call = self._call(place)
            if self._plan.against and (own := calling_frames(exchange.origin.frames)):
                call.place = Place(own[0].path, own[0].line)
            if (met is None or place in met) and scenario.name not in call.scenarios:
                call.scenarios.append(scenario.name)

    def _record_differences(
        self, scenario: Scenario, comparison: Comparison, cause: Place | None
    ) -> None:
        """`cause` is the only call that was answered otherwise than in the runs that agreed."""
        self._result.accepted |= comparison.accepted
        self._mismatches += len(comparison.mismatches)
        for exchange, what, lines in comparison.mismatches:
            traced = self._calls.place(exchange.origin.frames) if exchange else UNKNOWN
            call = self._call(cause or traced)
            if all(known.what != what for known in call.differences):
                call.differences.append(Difference(scenario.name, what, lines))

    def _call(self, place: Place) -> Call:
        return self._found.setdefault(place, Call(self._subject.on_disk(place)))

    def _listed(self) -> list[Call]:
        """A framework's model or a notebook's cell is not on the stack when its request is made."""
        if all(place in self._sites for place, _ in self._reached):
            return list(self._found.values())
        hidden = {
            place
            for place, site in self._sites.items()
            if self._found[place].verdict == "not reached"
            and (place.cell is not None or site.route not in ("sdk", "http", "legacy"))
        }
        if hidden:
            places = ", ".join(sorted({place.path for place in hidden}))
            self._note(f"What changed in {places} is judged at the lines that make the requests.")
        return [call for place, call in self._found.items() if place not in hidden]

    def _note(self, note: str) -> None:
        if note not in self._result.notes:
            self._result.notes.append(note)
