"""The Agents SDK, pydantic-ai and litellm, which each have a switch between the two APIs."""

from collections.abc import Iterable
from itertools import chain

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Site
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.switches import agents, litellm, pydantic_ai
from migrate_responses.rules.switches.switch import Switch, data, switch_at, turn
from migrate_responses.sdk import needles
from migrate_responses.syntax.tree import Node

_SELECTORS = (
    (needles.may_use_agents_on_chat, agents.SELECTORS),
    (needles.may_use_pydantic_ai, pydantic_ai.SELECTORS),
    (needles.may_use_litellm, litellm.SELECTORS),
)


def _discover(context: Context, paths: Iterable[str]) -> list[Site]:
    found: dict[Site, None] = {}
    for path in sorted(paths):
        for needle, selectors in _SELECTORS:
            for selector in selectors if needle(context.project.read(path)) else ():
                for use in selector.find(context, [path]):
                    found[switch_at(context, selector, use)] = None
    return list(found)


def _at(context: Context, node: Node) -> Site | None:
    """A site may start in another file, which imports the library's name or makes the agent."""
    project = context.project
    others = (p for p in project.containing(b"") if needles.may_use_a_switch(project.read(p)))
    paths = chain([context.tree.source(node).path], others)
    return next((s for path in paths for s in _discover(context, [path]) if s.node is node), None)


ROUTE = Route(
    name="switches",
    site_type=Switch,
    package="openai",  # for the floors of the shared rules; each library names its own
    rules={"in-place": (keep_comments.kept, turn, data)},
    discover=_discover,
    at=_at,
)
