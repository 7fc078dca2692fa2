"""A site is one place that reaches Chat Completions, and a route is one kind of site."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.engine.steps import Steps, Way
from migrate_responses.flow.model import Call, Container, Outside, Use, Value
from migrate_responses.syntax.tree import Node

Rule = Callable[..., Steps]


@dataclass(eq=False)
class Site:
    """One place that reaches Chat Completions. Each route has a subclass of its own."""

    context: Context
    use: Use
    resources: list[Use] = field(default_factory=list)  # the reads of `.completions` before it
    wrapper: str | None = None

    @property
    def node(self) -> Node:
        return self.use.node

    @property
    def method(self) -> str:
        return str(self.use.key)

    @property
    def route(self) -> "Route":
        return self.context.routes[type(self)]

    @property
    def how(self) -> Way:
        """The way that is being tried for this site. It is settled before its rules run."""
        return self.context.how.get(self, "in-place")

    @property
    def keeps_chat_result(self) -> bool:
        """Whether the code after the call still gets chat's shapes, and so stays as it is."""
        return self.how != "in-place"

    @property
    def anchors(self) -> list[Node]:
        """The code in which the route's needles found this site."""
        return [self.node]

    @property
    def written_urls(self) -> set[str]:
        """Where a site without a client of the SDK sends its requests."""
        return set()

    @cached_property
    def requests(self) -> list["Request"]:
        return [Request(self, self.use)] if self.use.call else []

    def offers(self, name: str) -> bool:
        """Whether any request may pass this option."""
        return any(request.offers(name) for request in self.requests)

    @property
    def offers_tools(self) -> bool:
        return self.offers("tools") or self.offers("functions")

    @cached_property
    def offers_custom_tools(self) -> bool:
        dicts = (tool for tool in self._tools if isinstance(tool, Container))
        return any(options.of_dict(self.context, tool)["custom"] for tool in dicts)

    @cached_property
    def offers_unseen_tools(self) -> bool:
        roots = (tool.root or "" for tool in self._tools if isinstance(tool, Outside))
        return any(not root.startswith("openai.") for root in roots)

    @property
    def _tools(self) -> list[Value]:
        given = (option for request in self.requests for option in request.options["tools"])
        return [tool for option in given for tool, _ in self.context.elements(option.cell)]


@dataclass(eq=False)
class Request:
    """One invocation."""

    site: Site
    use: Use

    @property
    def call(self) -> Call:
        assert self.use.call is not None
        return self.use.call

    @cached_property
    def options(self) -> Options:
        return options.of_arguments(self.site.context, self.call.arguments)

    def forget_options(self) -> None:
        """After a patch is put into force, which may bring more."""
        self.__dict__.pop("options", None)

    def offers(self, name: str) -> bool:
        """Whether the option may have a value. A parameter that no caller fills today counts."""
        context = self.site.context
        has_tools = self.options["tools"] or self.options["tool_choice"]
        if name in ("tools", "response_format") or (name == "functions" and not has_tools):
            return not all(options.is_unset(context, option) for option in self.options[name])
        return any(context.present(option.cell) for option in self.options[name])

    def strings(self, name: str) -> set[str]:
        graph = self.site.context.graph
        return {text for option in self.options[name] for text in graph.strings(option.cell)}


@dataclass(frozen=True)
class Route:
    """All that the passes know of one kind of site."""

    name: str
    site_type: type[Site]
    package: str | None  # the requirement that a `Floor` raises
    # For each way to migrate, the best first: the rules, in the order in which they run.
    rules: Mapping[Way, Sequence[Rule]]
    # The sites that start in these files.
    discover: Callable[[Context, Iterable[str]], Sequence[Site]]
    # The site at a node that another graph found, if that can be had without `discover`.
    at: Callable[[Context, Node], Site | None] | None = None
    # Those of these files in which a glance may have missed a site.
    overlooked: Callable[[Context, Iterable[str]], list[str]] | None = None

    def find_again(self, context: Context, site: Site) -> Site | None:
        """The counterpart of a site that was found in another graph."""
        if self.at:
            return self.at(context, site.node)
        paths = {context.tree.source(anchor).path for anchor in site.anchors}
        return next((s for s in self.discover(context, paths) if s.node is site.node), None)
