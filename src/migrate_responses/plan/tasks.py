"""Run each rule once for its arguments, and keep what it yields as a graph of tasks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import (
    Adaptable,
    Floor,
    Host,
    Needs,
    Problem,
    Reshapes,
    Skip,
    Step,
    Steps,
    Then,
    Untied,
)
from migrate_responses.flow.core.loader import TooFar
from migrate_responses.rewrite.edits import CannotRewrite, Edit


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

    def below(self) -> list["Task"]:
        return [*self.children, *(choice.converted or choice.in_place for choice in self.choices)]


@dataclass(eq=False)
class Choice:
    step: Adaptable
    in_place: Task
    converted: Task | None = None


class Tasks:
    def __init__(self, context: Context, only: Collection[Site] | None = None) -> None:
        """With `only`, no other site can join in: a rule that needs one is blocked."""
        self.context = context
        self._only = only
        self.roots: dict[Site, Task] = {}
        self._tasks: dict[Then, Task] = {}
        self._choices: dict[Adaptable, Choice] = {}
        self._pending: list[tuple[Task, Then]] = []
        self._waiting: list[tuple[Site, Iterator[Callable[..., Steps]]]] = []
        # In a glance, a site's rules stop after the first that finds such a problem.
        self.settles: Callable[[Problem], bool] | None = None

    def analyse(self, site: Site) -> None:
        """Run the rules for the site, and for every site that it needs."""
        self._root(site)
        self._drain(site)

    def convert(self, choice: Choice, site: Site) -> None:
        choice.converted = self._task(choice.step.converted)
        finals = (p for task in reach([choice.in_place]) for p in task.problems if p.final)
        choice.converted.problems += finals
        self._drain(site)

    def _root(self, site: Site) -> None:
        if site not in self.roots and self.settles:
            self.roots[site] = Task()
            self._waiting.append((site, iter(site.route.rules[site.how])))
        elif site not in self.roots:
            self.roots[site] = self._task(Then(_every_rule, site))

    def _next_rule(self) -> bool:
        """Queue one more rule for a site that is not yet settled, if there is any."""
        while self._waiting and self.settles:
            site, rules = self._waiting[-1]
            root = self.roots[site]
            is_settled = root.skip or any(
                self.settles(p) for t in reach([root]) for p in t.problems
            )
            if not is_settled and (rule := next(rules, None)):
                self._pending.append((root, Then(rule, site)))
                return True
            self._waiting.pop()
        return False

    def _task(self, then: Then) -> Task:
        if then not in self._tasks:
            self._tasks[then] = Task()
            self._pending.append((self._tasks[then], then))
        return self._tasks[then]

    def _drain(self, site: Site) -> None:
        while self._pending or self._next_rule():
            task, then = self._pending.pop()
            try:
                for step in then.rule(self.context, *then.arguments):
                    self._take(task, step)
            except TooFar:
                raise
            except CannotRewrite as error:
                task.problems.append(Problem("cannot-rewrite", error.node, str(error)))
            except Exception as error:  # one call's failure must spare the others
                message = f"{type(error).__name__} in {then.rule.__name__}: {error}"
                task.problems.append(Problem("internal-error", site.node, message, final=True))

    def _take(self, task: Task, step: Step) -> None:
        match step:
            case Then():
                task.children.append(self._task(step))
            case Adaptable():
                if step not in self._choices:
                    self._choices[step] = Choice(step, self._task(step.in_place))
                task.choices.append(self._choices[step])
            case Needs() if self._only is not None and step.site not in self._only:
                place = self.context.tree.place(step.site.node)
                message = f"this is shared with the call in {place.path}, line {place.line}"
                task.problems.append(Problem("shared-unit", step.node, message))
            case Needs():
                task.needs.append(step)
                self._root(step.site)
            case Problem():
                task.problems.append(step)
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


def _every_rule(context: Context, site: Site) -> Steps:
    for rule in site.route.rules[site.how]:
        for step in rule(context, site):
            yield step
            if isinstance(step, Skip):
                return


def reach(
    starts: Iterable[Task], step: Callable[[Task], Iterable[Task]] = Task.below
) -> list[Task]:
    """These tasks and all that they lead to."""
    found = dict.fromkeys(starts)
    pending = list(found)
    for task in pending:
        for other in step(task):
            if other not in found:
                found[other] = None
                pending.append(other)
    return pending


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
