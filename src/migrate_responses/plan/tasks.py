"""Run each rule once for its arguments, and keep what it yields as a graph of tasks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Rule, Site
from migrate_responses.engine.steps import (
    Adaptable,
    Floor,
    Host,
    Needs,
    Problem,
    Reshapes,
    Skip,
    Step,
    Then,
    Untied,
    Way,
)
from migrate_responses.flow.core import walk
from migrate_responses.flow.core.budget import TooFar, TooManyQuestions
from migrate_responses.rewrite.edits import CannotRewrite, Edit
from migrate_responses.rules.common import adapting
from migrate_responses.syntax.tree import Node

# Blockers that a missing value could cause, and that a glance therefore cannot settle.
_UNSURE = ("cannot-rewrite", "unsupported-read", "azure-deployment", "internal-error")


class Blocked(NamedTuple):
    """What an earlier pass found out about a call that cannot migrate in place."""

    problems: list[Problem]
    ways: tuple[Way, ...]  # those that are still worth trying


@dataclass(eq=False)
class Task:
    edits: list[Edit] = field(default_factory=list)
    untied: list[Edit] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    children: list["Task"] = field(default_factory=list)
    choices: list["Choice"] = field(default_factory=list)
    needs: list[Needs] = field(default_factory=list)
    floors: list[Floor] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    reshapes: bool = False
    skip: Problem | None = None
    skipped_by: Rule | None = None

    def below(self) -> list["Task"]:
        return [*self.children, *(choice.converted or choice.in_place for choice in self.choices)]


@dataclass(eq=False)
class Choice:
    step: Adaptable
    in_place: Task
    converted: Task | None = None


class Tasks:
    def __init__(
        self,
        context: Context,
        blocked: Mapping[Node, Blocked],
        turn_to: Callable[[Site], None],
        only: Collection[Site] | None = None,
    ) -> None:
        """`turn_to` hears whose rules run next. With `only`, no other site can join in."""
        self.context = context
        self.blocked = blocked
        self.looks_past_flags = False  # whether a glance goes on after a blocker that has a flag
        self._turn_to = turn_to
        self._only = only
        self.roots: dict[Site, Task] = {}
        self._started: set[Site] = set()
        self._tasks: dict[Then, Task] = {}
        self._choices: dict[Adaptable, Choice] = {}
        self._pending: list[tuple[Task, Then]] = []
        self._waiting: list[tuple[Site, Iterator[Rule]]] = []
        self._budget = context.graph.budget
        self._settled: set[Task] = set()  # those that lead to a blocker that nothing lifts
        self._parents: dict[Task, list[Task]] = defaultdict(list)  # kept only in a glance

    def for_another_way(self, sites: Collection[Site]) -> "Tasks":
        other = Tasks(self.context, self.blocked, self._turn_to, sites)
        other.looks_past_flags = self.looks_past_flags
        return other

    def analyse(self, site: Site) -> None:
        """Run the rules for the site, and for every site that it needs."""
        self._root(site)
        self._drain(site)

    def is_skipped_by(self, rule: Rule, site: Site) -> bool:
        """Run just this rule for the site."""
        task = Task()
        self._pending.append((task, Then(rule, site)))
        self._drain(site)
        return task.skip is not None

    def is_settled(self, site: Site) -> bool:
        """Whether a glance has seen enough to skip the site's other rules."""
        root = self.roots[site]
        return root.skip is not None or (root in self._settled and self._budget.is_cut)

    def convert(self, choice: Choice, site: Site) -> None:
        choice.converted = self._task(choice.step.converted)
        finals = (p for task in reach([choice.in_place]) for p in task.problems if p.final)
        choice.converted.problems += finals
        self._drain(site)

    def _root(self, site: Site) -> None:
        """Queue the site's rules, once."""
        if site in self._started:
            return
        self._started.add(site)
        root = self.roots.setdefault(site, Task())
        rules = site.route.rules[site.how]
        if site.how == "in-place" and (known := self.blocked.get(site.node)):
            root.problems += known.problems
            rules = _still_needed(site, known.ways)
        self._waiting.append((site, iter(rules)))

    def _next_rule(self) -> bool:
        """Queue one more rule for a site that is not yet settled, if there is any."""
        while self._waiting:
            site, rules = self._waiting[-1]
            if not self.is_settled(site) and (rule := next(rules, None)):
                self._pending.append((self.roots[site], Then(rule, site)))
                return True
            self._waiting.pop()
        return False

    def _may_lift(self, flag: str) -> bool:
        return self.looks_past_flags or self.context.settings.grants(flag)

    def _link(self, parent: Task, child: Task) -> None:
        if self._budget.is_glance:
            self._parents[child].append(parent)
            if child in self._settled:
                self._settle(parent)

    def _settle(self, task: Task) -> None:
        def above(each: Task) -> list[Task]:
            return [parent for parent in self._parents[each] if parent not in self._settled]

        self._settled.update(walk.reach([task], above))

    def _task(self, then: Then) -> Task:
        if then not in self._tasks:
            self._tasks[then] = Task()
            self._pending.append((self._tasks[then], then))
        return self._tasks[then]

    def _drain(self, site: Site) -> None:
        self._turn_to(site)
        while self._pending or self._next_rule():
            task, then = self._pending.pop()
            self._budget.start_rule()
            try:
                for step in then.rule(self.context, *then.arguments):
                    self._take(task, step)
                    if task.skip:
                        task.skipped_by = then.rule
                        break
            except (TooFar, MemoryError):
                raise
            except TooManyQuestions:
                task.problems.append(too_far(site))
            except CannotRewrite as error:
                task.problems.append(Problem("cannot-rewrite", error.node, str(error)))
            except Exception as error:  # one call's failure must spare the others
                message = f"{type(error).__name__} in {then.rule.__name__}: {error}"
                task.problems.append(Problem("internal-error", site.node, message, final=True))
        self._budget.end_rule()

    def _take(self, task: Task, step: Step) -> None:
        match step:
            case Then():
                task.children.append(self._task(step))
                self._link(task, task.children[-1])
            case Adaptable():
                if step not in self._choices:
                    self._choices[step] = Choice(step, self._task(step.in_place))
                task.choices.append(self._choices[step])
                if not self.context.settings.grants(adapting.FLAG):
                    self._link(task, self._choices[step].in_place)
            case Needs() if self._only is not None and step.site not in self._only:
                place = self.context.tree.place(step.site.node)
                message = f"this is shared with the call in {place.path}, line {place.line}"
                task.problems.append(Problem("shared-unit", step.node, message))
            case Needs() if self._budget.is_cut:  # a glance takes the other call in its own turn
                task.needs.append(step)
                self.roots.setdefault(step.site, Task())
            case Needs():
                task.needs.append(step)
                self._root(step.site)
            case Problem():
                task.problems.append(step)
                if is_sure(step) and not (step.flag and self._may_lift(step.flag)):
                    self._settle(task)
            case Skip():
                task.skip = step.problem
            case Floor():
                task.floors.append(step)
            case Host():
                task.hosts += [step.name] if step.name else []
            case Untied():
                task.untied.append(step.edit)
            case Reshapes():
                task.reshapes = True
            case _:
                task.edits.append(step)


def _still_needed(site: Site, ways: tuple[Way, ...]) -> list[Rule]:
    """The rules in place that matter to a call that can only take these other ways.

    The first rules, up to the client's, say whether to leave it alone. Those of the request decide
    between conversion and routing.
    """
    rules = site.route.rules
    in_place, wrapped = rules["in-place"], rules.get("wrapped", ())
    client = next((at for at, rule in enumerate(in_place) if rule in wrapped), 0)
    converted = rules.get("converted", ()) if "converted" in ways else ()
    needed = [*in_place[: client + 1], *converted] if ways else []
    return [rule for rule in in_place if rule in needed]


def too_far(site: Site) -> Problem:
    return Problem("too-far", site.node, "its values spread through more code than is followed")


def is_sure(problem: Problem) -> bool:
    """Whether it is a blocker that more code could not take away."""
    return problem.severity == "blocker" and problem.code not in _UNSURE and not problem.by_absence


def reach(
    starts: Iterable[Task], step: Callable[[Task], Iterable[Task]] = Task.below
) -> list[Task]:
    """These tasks and all that they lead to."""
    return walk.reach(starts, step)


class Above:
    """Which tasks lead to which, for questions about all the calls at once in linear time."""

    def __init__(self, roots: Iterable[Task]) -> None:
        self.tasks = reach(roots)
        self._parents: dict[Task, list[Task]] = defaultdict(list)
        for task in self.tasks:
            for child in task.below():
                self._parents[child].append(task)

    def leading_to(self, test: Callable[[Task], object]) -> set[Task]:
        return set(self.over(filter(test, self.tasks)))

    def over(self, tasks: Iterable[Task]) -> Iterator[Task]:
        return iter(reach(tasks, self._parents.__getitem__))
