"""Find the Chat Completions calls: each `create`, `parse` or `stream`, and where it is invoked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Request, Site
from migrate_responses.flow.model import ESCAPES, Cell, Outside, Use, Value
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

METHODS = ("create", "parse", "stream")
NO_CLIENT = "<no client>"  # the root of a stand-in, where no value is seen to arrive
WRAPPERS = ("with_raw_response", "with_streaming_response")
_MENTION = re.compile(r"\.completions\b(?![\w.]* import\b)")


@dataclass(eq=False)
class SdkSite(Site):
    """One mention of the SDK's method. It is invoked there, or wherever it is passed to."""

    @property
    def anchors(self) -> list[Node]:
        return [resource.node for resource in self.resources]

    @cached_property
    def method_uses(self) -> list[Use]:
        graph = self.context.graph
        if not graph.origins(self.use.result or self.use.cell):  # so that the rest can be followed
            for chat in (c for r in self.resources for c in reads_leading_to(self.context, r)):
                graph.flow.add(chat.cell, Outside(chat.cell.node, root=NO_CLIENT))
        uses = (use for method in graph.results(self.use) for use in graph.uses(method))
        return list(dict.fromkeys(uses))

    @cached_property
    def requests(self) -> list[Request]:
        return [Request(self, use) for use in self.method_uses if use.kind == "call"]


def discover(context: Context, paths: Iterable[str]) -> list[Site]:
    """The sites that start in these files, in source order."""
    graph, chosen = context.graph, set(paths)
    for path in sorted(chosen):
        if source := graph.source(path):
            for part in dict.fromkeys(map(source.top.at, _mentions(source))):
                graph.loader.load(part)
    found: dict[Site, None] = {}
    for resource in graph.named("attribute", "completions"):
        if context.tree.source(resource.node).path in chosen and _is_chat(context, resource):
            methods = (site_at(context, use) for use in _methods(context, resource))
            found.update((site, None) for site in methods if site and _is_used(site))
    return sorted(found, key=lambda site: _position(context, site.node))


def with_aliased_resources(context: Context, paths: Iterable[str]) -> list[str]:
    """The files that give `chat.completions` a name, under which any other file may call it."""
    reads = context.graph.named("attribute", "completions")
    named = (use for use in reads if use.result and use.result.targets and _is_chat(context, use))
    return sorted({context.tree.source(use.node).path for use in named}.intersection(paths))


def site_of(context: Context, node: Node) -> Site | None:
    """The site at a node that was found in another graph."""
    spot = context.tree.spot(node)
    context.graph.load_at(spot.source, spot.start)
    use = context.graph.cell(node).maker
    return site_at(context, use) if use else None


@remembered
def site_at(context: Context, method: Use) -> SdkSite | None:
    if method.kind != "attribute" or method.key not in METHODS:
        return None
    before = reads_leading_to(context, method)
    wrappers = [use for use in before if use.key in WRAPPERS]
    before += [use for wrapper in wrappers for use in reads_leading_to(context, wrapper)]
    resources = [use for use in before if use.key == "completions" and _is_chat(context, use)]
    chats = (chat for resource in resources for chat in reads_leading_to(context, resource))
    wrappers += [c.cell.maker for c in chats if c.cell.maker and c.cell.maker.key in WRAPPERS]
    wrapper = str(wrappers[0].key) if wrappers else None
    return SdkSite(context, method, resources, wrapper) if resources else None


def sites_called(context: Context, callee: Cell) -> tuple[list[Site], list[Value]]:
    """The sites whose method may be this callee, and whatever else it may be."""
    sites, others = [], []
    for value in context.present(callee):
        use = value.use if isinstance(value, Outside) else None
        if use and (site := site_at(context, use)):
            sites.append(site)
        else:
            others.append(value)
    return list(dict.fromkeys(sites)), others


def sites_given(context: Context, use: Use) -> list[Site]:
    """The sites that an argument goes to."""
    if use.node in context.posts:
        return [context.posts[use.node]]
    return sites_called(context, use.given)[0] if use.kind == "argument" and use.given else []


def reads_leading_to(context: Context, use: Use) -> list[Use]:
    """The attribute reads whose result this use acts on."""
    if use.cell.maker and use.cell.maker.key in ("chat", "completions", "beta", *WRAPPERS):
        return [use.cell.maker]
    values = context.graph.origins(use.cell)
    makers = (value.use for value in values if isinstance(value, Outside) and value.use)
    return list(dict.fromkeys(maker for maker in makers if maker.kind == "attribute"))


def _mentions(source: Source) -> list[int]:
    """Where `.completions` stands in code or in the field of an f-string."""
    offsets = []
    for found in _MENTION.finditer(source.text):
        at = found.start()
        if source.blanked[at] == '"':
            start = len(source.blanked[:at].rstrip('"'))
            is_formatted = re.search(
                r"\b(?i:r?[ft]|[ft]r)$", source.text[max(start - 3, 0) : start]
            )
            if is_formatted and source.text.count("{", start, at) > source.text.count(
                "}", start, at
            ):
                offsets.append(at)
        elif source.blanked[at] == ".":
            offsets.append(at)
    return offsets


def _is_chat(context: Context, resource: Use) -> bool:
    return any(use.key == "chat" for use in reads_leading_to(context, resource))


def _methods(context: Context, resource: Use) -> list[Use]:
    graph = context.graph
    uses = list(resource.result.uses) if resource.result else []
    if not uses:
        uses = [use for value in graph.results(resource) for use in graph.uses(value)]
    wrappers = [use for use in uses if use.kind == "attribute" and use.key in WRAPPERS]
    return uses + [use for wrapper in wrappers for use in _methods(context, wrapper)]


def _is_used(site: SdkSite) -> bool:
    """Whether the method is called or handed on, rather than set up or inspected as a mock."""
    parent = site.context.tree.parent(site.node)
    if isinstance(parent, cst.Call | cst.Attribute):
        return isinstance(parent, cst.Call)
    loader = site.context.graph.loader
    uses = () if loader.is_partial else site.method_uses
    is_used = any(use.kind == "call" or use.kind in ESCAPES for use in uses)
    return is_used or (loader.is_partial and not isinstance(parent, cst.AssignTarget))


def _position(context: Context, node: Node) -> tuple[str, int]:
    spot = context.tree.spot(node)
    return spot.source.path, spot.end
