"""What rules may consult."""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import libcst as cst

from migrate_responses.engine.steps import Way
from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Constant, Container, Outside, Value, is_none
from migrate_responses.settings import Settings
from migrate_responses.syntax.tree import Node

if TYPE_CHECKING:
    from migrate_responses.engine.site import Route, Site

P = ParamSpec("P")
R = TypeVar("R")
_ABSENT = ("NOT_GIVEN", "omit", "NotGiven", "Omit", "not_given")
_DEPEND_ON_WAYS: set[Hashable] = set()


class Context:
    def __init__(self, graph: Graph, settings: Settings, routes: Iterable["Route"] = ()) -> None:
        self.graph = graph
        self.tree = graph.tree
        self.project = graph.project
        self.settings = settings
        self.routes = {route.site_type: route for route in routes}
        self.how: dict[Site, Way] = {}  # for the sites that are not tried in place
        self.posts: dict[Node, Any] = {}  # the raw HTTP sites, by each call that gets their body
        self.answers: dict[Hashable, Any] = {}

    def settle_ways(self, how: dict["Site", Way]) -> None:
        """Say how these sites migrate, and forget the answers that rested on the earlier ways."""
        self.how = how
        for key in [k for k in self.answers if isinstance(k, tuple) and k[0] in _DEPEND_ON_WAYS]:
            del self.answers[key]

    def present(self, of: Cell | Node) -> list[Value]:
        """The values that can arrive, apart from None and the SDK's markers of absence."""
        return [value for value in self.graph.origins(of) if not is_absent(value)]

    def may_be_absent(self, of: Cell | Node) -> bool:
        return any(map(is_absent, self.graph.origins(of)))

    def constants(self, of: Cell | Node) -> list[Constant]:
        return [value for value in self.present(of) if isinstance(value, Constant)]

    def elements(self, of: Cell | Node) -> list[tuple[Value, Cell]]:
        """What the lists that arrive hold, and any other value in place of a list."""
        cell = of if isinstance(of, Cell) else self.graph.cell(of)
        found: list[tuple[Value, Cell]] = []
        for value in self.present(cell):
            if isinstance(value, Container) and not value.keyed:
                entries = self.graph.entries(value)
                found += [(item, e.value) for e in entries for item in self.present(e.value)]
            else:
                found.append((value, cell))
        return found

    def code(self, node: Node) -> str:
        """A node's text, short enough for a message."""
        if isinstance(node, cst.Param | cst.FunctionDef):
            node = node.name
        text = " ".join(self.tree.text(node).split())
        return f"`{text if len(text) <= 48 else text[:45] + '...'}`"


def remembered(
    question: Callable[Concatenate[Context, P], R],
) -> Callable[Concatenate[Context, P], R]:
    """Ask once for each graph and arguments."""
    return _kept_in(attrgetter("answers"), question)


def remembered_for_the_project(
    question: Callable[Concatenate[Context, P], R],
) -> Callable[Concatenate[Context, P], R]:
    """Like `remembered`, for a question about files and imports, which every graph shares."""
    return _kept_in(attrgetter("graph.parsed.answers"), question)


def remembered_for_these_ways(
    question: Callable[Concatenate[Context, P], R],
) -> Callable[Concatenate[Context, P], R]:
    """Like `remembered`, for a question whose answer depends on how the sites migrate."""
    _DEPEND_ON_WAYS.add(question)
    return remembered(question)


def _kept_in(
    store: Callable[[Context], dict[Hashable, Any]], question: Callable[Concatenate[Context, P], R]
) -> Callable[Concatenate[Context, P], R]:
    @wraps(question)
    def ask(context: Context, /, *arguments: P.args, **options: P.kwargs) -> R:
        answers, key = store(context), (question, arguments)
        if key not in answers:
            answers[key] = question(context, *arguments, **options)
        answer: R = answers[key]
        return answer

    return ask


def is_absent(value: Value) -> bool:
    root = value.root or "" if isinstance(value, Outside) else ""
    return is_none(value) or (root.startswith("openai.") and root.endswith(_ABSENT))
