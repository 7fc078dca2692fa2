"""The site of this route: one place that sets a library to Chat Completions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Options
from migrate_responses.engine.site import Request, Route, Site
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Outside, Use
from migrate_responses.sdk.switches import Library
from migrate_responses.syntax.tree import Node


@dataclass(frozen=True, eq=False)
class Selector:
    """One way to choose Chat Completions in a library."""

    library: Library
    # The calls that choose it and that start in these files.
    find: Callable[[Context, list[str]], Iterable[Use]]
    # Checks what the switch affects, and turns it.
    rule: Callable[[Context, "Switch"], Steps]
    # Checks the data that passes through it. A glance spares itself this once the call is blocked.
    data: Callable[[Context, "Switch"], Steps] | None = None


@dataclass(eq=False)
class Switch(Site):
    selector: Selector = field(kw_only=True)
    uses: list[Use] = field(default_factory=list)  # one for each `partial` that leads to the call

    @property
    def library(self) -> Library:
        return self.selector.library

    @cached_property
    def route(self) -> Route:
        return replace(self.context.routes[Switch], name=self.library.name)

    @cached_property
    def requests(self) -> list[Request]:
        return [Request(self, use) for use in self.uses if use.call]

    @property
    def options(self) -> Options:
        return self.requests[0].options

    @property
    def made(self) -> list[Outside]:
        """What the call gives."""
        results = (self.context.graph.origins(each.call.result) for each in self.requests)
        return [
            v for values in results for v in values if isinstance(v, Outside) and v.use in self.uses
        ]


def switch_at(context: Context, selector: Selector, use: Use) -> Switch:
    switch = _switches(context).setdefault(
        (selector, use.node), Switch(context, use, selector=selector)
    )
    if use not in switch.uses:
        switch.uses.append(use)
        vars(switch).pop("requests", None)
    return switch


@remembered
def _switches(context: Context) -> dict[tuple[Selector, Node], Switch]:
    return {}


def turn(context: Context, switch: Switch) -> Steps:
    return switch.selector.rule(context, switch)


def data(context: Context, switch: Switch) -> Steps:
    if switch.selector.data:
        yield from switch.selector.data(context, switch)
