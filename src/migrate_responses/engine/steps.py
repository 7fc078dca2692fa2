"""What a rule yields. A rule is a generator function of the context and hashable arguments."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from migrate_responses.outcome import Severity
from migrate_responses.rewrite.edits import Edit
from migrate_responses.syntax.tree import Node

# The ways to migrate a call, the best first. "converted" turns the result into chat's shape, and
# "wrapped" also converts all keywords at run time. A report calls both "converted".
Way = Literal["in-place", "converted", "wrapped", "routed"]
Topic = Literal["history", "definitions", "options"]


@dataclass(frozen=True)
class Problem:
    """A finding at a node. A rule goes on as if its flag were given; if it is, this is a note."""

    code: str
    node: Node
    message: str
    flag: str | None = None
    fix: str = ""
    trail: tuple[Node, ...] = ()
    severity: Severity = "blocker"
    final: bool = False  # converting at the call would not help
    by_absence: bool = False  # it rests on a value not arriving, which only a full analysis shows


@dataclass(frozen=True)
class Skip:
    """The call is none of our business, for this reason."""

    problem: Problem


@dataclass(frozen=True, init=False)
class Then:
    """Another rule, which runs once for these arguments however many calls lead to it."""

    rule: Callable[..., "Steps"]
    arguments: tuple[Hashable, ...]

    def __init__(self, rule: Callable[..., "Steps"], *arguments: Hashable) -> None:
        object.__setattr__(self, "rule", rule)
        object.__setattr__(self, "arguments", arguments)


@dataclass(frozen=True)
class Needs:
    """That other call must migrate with this one, because of what happens at the node."""

    site: Any
    node: Node


@dataclass(frozen=True)
class Adaptable:
    """Rewrite data where it is written or, under `--allow adapters`, convert it in passing."""

    topic: Topic
    in_place: Then
    converted: Then


@dataclass(frozen=True)
class Reshapes:
    """Other code relies on this in-place rewrite, so all of it or none gives way to adapters."""


@dataclass(frozen=True)
class Floor:
    """The emitted code needs this version of a package: by default, that of the site's route."""

    version: str
    package: str | None = None


@dataclass(frozen=True)
class Host:
    """The call may go to this host; None is OpenAI's own."""

    name: str | None


@dataclass(frozen=True)
class Untied:
    """An edit that suits both APIs, so the calls that share it need not migrate together."""

    edit: Edit


Step = Edit | Untied | Problem | Skip | Then | Needs | Adaptable | Reshapes | Floor | Host
Steps = Iterator[Step]
