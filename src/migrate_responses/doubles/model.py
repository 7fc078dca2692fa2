"""A double, as the survey describes it to the rules."""

from dataclasses import dataclass, field
from typing import NamedTuple

from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Way
from migrate_responses.flow.libraries.patches import Patch
from migrate_responses.flow.model import Use, Value
from migrate_responses.syntax.tree import Node

Sites = tuple[Site, ...]
Ways = tuple[Way, ...]

# The ways to migrate that a part of a double may stand against, by what each of them changes.
CHANGING_THE_RESULT: Ways = ("in-place",)
CHANGING_THE_CALLERS: Ways = (*CHANGING_THE_RESULT, "converted")
CHANGING_THE_METHOD: Ways = (*CHANGING_THE_CALLERS, "wrapped")
EVERY_WAY: Ways = (*CHANGING_THE_METHOD, "routed")


@dataclass(eq=False)
class Target:
    """One thing that a patch replaces. What takes its place is the patch's stand-in."""

    patch: Patch
    reads: list[Use]
    write: Use
    owners: list[Value] = field(default_factory=list)  # whose attribute it is, once installed


class Obstacle(NamedTuple):
    """Why a double cannot follow its calls, if they migrate in one of these ways."""

    node: Node
    message: str
    ways: Ways = EVERY_WAY
    fix: str = ""  # if the finding's usual one does not fit


@dataclass(eq=False)
class Double:
    """A mock, fake, patch or stub, with the calls that it covers."""

    node: Node
    sites: list[Site] = field(default_factory=list)
    client: Value | None = None  # its `chat.completions` becomes `responses`
    mention: Use | None = None  # of `.chat` on a real client, which `client` shadows
    shadowed: list[Value] = field(default_factory=list)  # that real client
    target: Target | None = None  # a method of the SDK's class
    callees: dict[Site, list[Value]] = field(default_factory=dict)  # what each site calls
    made: list[Node] = field(default_factory=list)  # where it is set up
    obstacle: Obstacle | None = None
    moves_on: Ways = CHANGING_THE_METHOD  # on the other ways it sees no change

    @classmethod
    def blocking(cls, sites: list[Site], node: Node, message: str, ways: Ways) -> "Double":
        return cls(node, sites, obstacle=Obstacle(node, message, ways))
