"""Group calls that share an edit into units, which migrate whole or not at all."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Problem
from migrate_responses.plan.tasks import Above, Choice, Task, Tasks, reach
from migrate_responses.rewrite.edits import Edit, Unused
from migrate_responses.rules.common import adapting
from migrate_responses.rules.history.messages import TEXT_HISTORY
from migrate_responses.settings import Settings
from migrate_responses.syntax.tree import Node


@dataclass(eq=False)
class Unit:
    sites: list[Site] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)  # those that have or lead to an edit
    problems: dict[Site, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    skipped: dict[Site, Problem] = field(default_factory=dict)
    roots: dict[Site, Task] = field(default_factory=dict)
    converting: set[Site] = field(default_factory=set)  # their data goes through the adapter
    floors: list[Floor] = field(default_factory=list)  # all that its calls' rules lead to

    @property
    def edits(self) -> list[Edit]:
        return [edit for task in self.tasks for edit in (*task.edits, *task.untied)]

    @property
    def is_ready(self) -> bool:
        problems = (problem for each in self.problems.values() for problem in each)
        return not self.skipped and not any(problem.severity == "blocker" for problem in problems)

    def block(self, problem: Problem) -> None:
        self.problems[self.sites[0]].append(problem)

    def tie(self, site: Site) -> Node:
        """Where the unit depends on this site."""
        needs = (need for task in self.tasks for need in task.needs if need.site is site)
        return next((need.node for need in needs if need.node is not site.node), site.node)


def form(tasks: Tasks, settings: Settings) -> list[Unit]:
    while True:
        above = Above(tasks.roots.values())
        units = _group(tasks, above)
        _attribute_problems(tasks, above, units, settings)
        chosen = _to_convert(above, units, settings) if settings.grants(adapting.FLAG) else []
        if not chosen:
            _attribute_floors(above, units)
            return units
        for choice, site in chosen:
            tasks.convert(choice, site)


def _group(tasks: Tasks, above: Above) -> list[Unit]:
    editing = above.leading_to(lambda task: task.needs or task.edits)
    editing.update(tasks.roots.values())
    links: dict[Task, list[Task]] = defaultdict(list)
    first_at: dict[int, Task] = {}
    for task in above.tasks:
        others = [child for child in task.below() if child in editing]
        others += [tasks.roots[need.site] for need in task.needs]
        shared = (edit.node for edit in task.edits if not isinstance(edit, Unused))
        others += [first_at.setdefault(id(node), task) for node in shared]
        for other in others:
            links[task].append(other)
            links[other].append(task)
    converting = above.leading_to(lambda task: any(choice.converted for choice in task.choices))
    units: dict[Task, Unit] = {}
    for site, root in tasks.roots.items():
        if root not in units:
            unit = Unit(tasks=reach([root], links.__getitem__))
            units.update(dict.fromkeys(unit.tasks, unit))
        units[root].sites.append(site)
        units[root].roots[site] = root
        if root in converting:
            units[root].converting.add(site)
        if root.skip:
            units[root].skipped[site] = root.skip
    return list(dict.fromkeys(units.values()))


def _attribute_problems(tasks: Tasks, above: Above, units: list[Unit], settings: Settings) -> None:
    """Give each site the problems that its rules lead to, as notes where their flag is given."""
    unit_of = {site: unit for unit in units for site in unit.sites}
    site_of = {root: site for site, root in tasks.roots.items()}
    choices = (choice for task in above.tasks for choice in task.choices if not choice.converted)
    adaptable = set(reach(choice.in_place for choice in choices))
    fixed = set(reach(tasks.roots.values(), _fixed_children))
    for task in above.tasks:
        if task.problems:
            can_convert = task in adaptable and task not in fixed
            problems = [_weighed(problem, can_convert, settings) for problem in task.problems]
            for site in filter(None, map(site_of.get, above.over([task]))):
                unit_of[site].problems[site] += problems


def _attribute_floors(above: Above, units: list[Unit]) -> None:
    """A floor is traced upward once, however many calls share the data that needs it."""
    asking: dict[Floor, list[Task]] = defaultdict(list)
    for task in above.tasks:
        for floor in task.floors:
            asking[floor].append(task)
    unit_of = {task: unit for unit in units for task in unit.tasks}
    for floor, tasks in asking.items():
        for unit in {unit_of[task] for task in above.over(tasks) if task in unit_of}:
            unit.floors.append(floor)


def _fixed_children(task: Task) -> list[Task]:
    return [*task.children, *(choice.converted for choice in task.choices if choice.converted)]


def _weighed(problem: Problem, can_convert: bool, settings: Settings) -> Problem:
    if problem.flag and settings.grants(problem.flag):
        return replace(problem, severity="note")
    if can_convert and problem.severity == "blocker" and not problem.flag and not problem.final:
        return replace(problem, flag=adapting.FLAG)
    return problem


def _to_convert(above: Above, units: list[Unit], settings: Settings) -> list[tuple[Choice, Site]]:
    """The data to convert at the call: what is in the way, and all that shares its shape."""

    def is_in_the_way(problem: Problem) -> bool:
        is_lifted = problem.flag not in (None, TEXT_HISTORY) and settings.grants(problem.flag or "")
        return problem.severity == "blocker" and not problem.final and not is_lifted

    blocked = above.leading_to(lambda task: any(map(is_in_the_way, task.problems)))
    reshaping = above.leading_to(lambda task: task.reshapes)
    choosing = above.leading_to(lambda task: task.choices)
    chosen = []
    for unit in units:
        reached = reach(unit.tasks, lambda task: [t for t in task.below() if t in choosing])
        choices = dict.fromkeys(c for task in reached for c in task.choices if not c.converted)
        stuck = {choice for choice in choices if choice.in_place in blocked}
        topics = {choice.step.topic for choice in stuck}
        is_tied = len(unit.sites) > 1 and not unit.is_ready
        if topics == {"options"} or (not topics and is_tied):
            topics = {"options", "history", "definitions"}
        elif topics:
            topics.discard("options")
        chosen += [
            (choice, unit.sites[0])
            for choice in choices
            if choice.step.topic in topics and (choice in stuck or choice.in_place in reshaping)
        ]
    return chosen
