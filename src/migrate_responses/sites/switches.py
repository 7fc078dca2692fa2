"""The Agents SDK, pydantic-ai and litellm, which each have a switch between the two APIs."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Site
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.switches.switch import Selector, Switch, data, switch_at, turn
from migrate_responses.sdk import needles
from migrate_responses.syntax.tree import Node

# Each is a module in `rules/switches` that defines `SELECTORS`, and is imported only if in use.
_LIBRARIES = {
    "agents": needles.may_use_agents_on_chat,
    "pydantic_ai": needles.may_use_pydantic_ai,
    "litellm": needles.may_use_litellm,
}


def _discover(context: Context, paths: Iterable[str]) -> list[Site]:
    found: dict[Site, None] = {}
    for path in sorted(paths):
        for selector in _selectors(context.project.read(path)):
            for use in selector.find(context, [path]):
                found[switch_at(context, selector, use)] = None
    return list(found)


def _selectors(data: bytes) -> Iterator[Selector]:
    for name, needle in _LIBRARIES.items():
        if needle(data):
            yield from import_module(f"migrate_responses.rules.switches.{name}").SELECTORS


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
