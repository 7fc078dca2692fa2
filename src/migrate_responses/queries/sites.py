"""Find the Chat Completions calls: each `create`, `parse` or `stream`, and where it is invoked."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Request, Site
from migrate_responses.flow.model import ESCAPES, NO_VALUE, Cell, Outside, Use, Value
from migrate_responses.queries import mentions, testcode
from migrate_responses.sdk.needles import may_call_chat
from migrate_responses.sdk.providers import LOOK_ALIKES
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

METHODS = ("create", "parse", "stream")
NO_CLIENT = NO_VALUE
WRAPPERS = ("with_raw_response", "with_streaming_response")
RESOURCE_CLASS = re.compile(
    r"openai\.resources\.(?:beta\.)?chat\.(?:completions\.)*(?:Async)?Completions"
)
_CHAT_CLASS = re.compile(r"openai\.resources\.(?:chat\.)*(?:Async)?Chat")
_CLASS_NAME = re.compile(r"\b(?:Async)?(?:Completions|Chat)\b|resources[\w.]* import \*")
_MENTION = re.compile(r"completions\b(?![\w.]* import\b)")
_MODULE_CHATS = ("openai.chat", "langfuse.openai.openai.chat")


@dataclass(eq=False)
class SdkSite(Site):
    """One mention of the SDK's method. It is invoked there, or wherever it is passed to."""

    is_lost: bool = False  # its `chat.completions` comes back from code that is out of sight

    @property
    def anchors(self) -> list[Node]:
        return [resource.node for resource in self.resources] or [self.node]

    @property
    def method(self) -> str:
        return str(self.use.key or "create")  # `getattr` may compute the name

    @cached_property
    def method_uses(self) -> list[Use]:
        graph = self.context.graph
        uses = (use for method in graph.results(self.use) for use in graph.uses(method))
        return list(dict.fromkeys(uses))

    @cached_property
    def requests(self) -> list[Request]:
        return [Request(self, use) for use in self.method_uses if use.kind == "call"]


def discover(context: Context, paths: Iterable[str]) -> list[Site]:
    """The sites that start in these files, in source order."""
    graph, chosen = context.graph, set(paths)
    for path in sorted(chosen):
        if may_call_chat(context.project.read(path)) and (source := graph.source(path)):
            for offset in _mentions(source):
                graph.load_at(source, offset)
            _follow_getattr(context, path)
    found: dict[Site, None] = {}
    for resource in graph.named("attribute", "completions"):
        if context.tree.source(resource.node).path in chosen and _is_chat(context, resource):
            methods = (site_at(context, use) for use in _methods(context, resource))
            found.update((site, None) for site in methods if site and _is_used(site))
    found.update(dict.fromkeys(_on_the_class(context, chosen)))
    found.update(dict.fromkeys(_on_a_lost_resource(context, chosen)))
    found.update((site, None) for path in sorted(chosen) for site in _by_attrgetter(context, path))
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
    _follow_getattr(context, spot.source.path)
    use = context.graph.cell(node).maker
    for site in _by_attrgetter(context, spot.source.path):
        if site.node is node:
            return site
    if isinstance(node, cst.Call):  # of `getattr`
        use = next((v.use for v in context.present(node) if isinstance(v, Outside)), None)
    return site_at(context, use) if use else None


@remembered
def site_at(context: Context, method: Use) -> SdkSite | None:
    if method.kind != "attribute" or method.key not in (*METHODS, None):
        return None
    if method.key is None and not isinstance(method.node, cst.Call):
        return None
    before = reads_leading_to(context, method)
    wrappers = [use for use in before if use.key in WRAPPERS]
    before += [use for wrapper in wrappers for use in reads_leading_to(context, wrapper)]
    resources = [use for use in before if use.key == "completions" and _is_chat(context, use)]
    wrappers += [u for r in resources for u in reads_leading_to(context, r) if u.key in WRAPPERS]
    chats = (chat for resource in resources for chat in chats_before(context, resource))
    wrappers += [c.cell.maker for c in chats if c.cell.maker and c.cell.maker.key in WRAPPERS]
    wrapper = str(wrappers[0].key) if wrappers else None
    if resources or _is_of_the_class(context, method):
        return SdkSite(context, method, resources, wrapper)
    is_lost = _looks_like_chat(context, method) and _loses_a_resource(context)
    return SdkSite(context, method, is_lost=True) if is_lost else None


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
    maker = use.cell.maker
    # In `self.chat.create`, "chat" is the project's own name for some resource.
    steps = ("completions",) if use.key in METHODS else ("chat", "completions", "beta")
    written = [maker] if maker and maker.key in (*steps, *WRAPPERS) else []
    if written and not _may_be_a_field(context, written[0]):
        return written
    values = context.graph.origins(use.cell)
    makers = (value.use for value in values if isinstance(value, Outside) and value.use)
    found = list(dict.fromkeys(each for each in makers if each.kind == "attribute"))
    is_kept_there = found and all(each.key in (*steps, *WRAPPERS) for each in found)
    return found if is_kept_there or not written else written


def _may_be_a_field(context: Context, read: Use) -> bool:
    """Whether the project may keep a resource under the SDK's name, as in `self.completions`."""
    if read.key == "completions":
        return not (read.cell.maker and read.cell.maker.key in ("chat", *WRAPPERS))
    return read.key == "chat" and context.graph.is_receiver(read.cell)


def chats_before(context: Context, resource: Use) -> list[Use]:
    """The reads that lead to a read of `.completions`, past any `with_raw_response`."""
    found = []
    for use in reads_leading_to(context, resource):
        found += reads_leading_to(context, use) if use.key in WRAPPERS else [use]
    if resource.cell.maker and resource.cell.maker.key == "chat":
        return found
    values = (v for v in context.present(resource.cell) if isinstance(v, Outside) and not v.use)
    return found + [_imported_chat(context, v) for v in values if v.path in _MODULE_CHATS]


@remembered
def _imported_chat(context: Context, chat: Outside) -> Use:
    """`from openai import chat`, as the read of an attribute that it is."""
    node = chat.node or next(cell.node for cell in chat.cells if cell.node)
    return Use("attribute", node, context.graph.holding(Outside(node, "openai")), key="chat")


def _mentions(source: Source) -> Iterator[int]:
    """Where `completions` may be read as an attribute, in the field of an f-string too."""
    for at in (found.start() for found in _MENTION.finditer(source.text)):
        before = source.blanked[max(at - 200, 0) : at].rstrip(" \t\n\\#")
        if _is_in_a_field(source, at) if source.blanked[at] == '"' else before.endswith("."):
            yield at


def _is_in_a_field(source: Source, at: int) -> bool:
    start = len(source.blanked[:at].rstrip('"'))
    prefix = source.text[max(start - 3, 0) : start]
    is_open = source.text.count("{", start, at) > source.text.count("}", start, at)
    return is_open and re.search(r"\b(?i:r?[ft]|[ft]r)$", prefix) is not None


def _follows(name: str, source: Source, offset: int) -> bool:
    """Whether the name stands earlier in the same function, class or module."""
    return source.blanked.rfind(name, source.top.at(offset).start, offset) >= 0


@remembered
def _follow_getattr(context: Context, path: str) -> None:
    """`getattr(chat, "completions")` counts as a read once the graph knows what is called."""
    pattern = r"""completions(?<=["']completions)["']\s*[,)]"""
    for name in mentions.in_file(context, path, pattern, where=partial(_follows, "getattr")):
        call = context.tree.enclosing(name, cst.Call)
        if call and nodes.dotted(call.func) == "getattr":
            context.graph.origins(call.func)


@remembered
def _by_attrgetter(context: Context, path: str) -> list[SdkSite]:
    if b"attrgetter" not in context.project.read(path):
        return []
    sites = []
    pattern = r"""chat\.completions[\w.]*["']\s*\)"""
    for name in mentions.in_file(context, path, pattern, where=partial(_follows, "attrgetter")):
        call = context.tree.enclosing(name, cst.Call)
        if call and (nodes.dotted(call.func) or "").endswith("attrgetter"):
            sites.append(SdkSite(context, Use("attribute", call, context.graph.cell(call))))
    return sites


def _is_chat(context: Context, resource: Use) -> bool:
    return any(use.key == "chat" for use in chats_before(context, resource))


def _on_the_class(context: Context, paths: set[str]) -> Iterator[SdkSite]:
    """Calls that bypass the client's `chat`, such as `Completions(client).create(...)`."""
    for path in sorted(paths):
        if b"resources" in context.project.read(path) and _imports_resources(context, path):
            pattern = rf"\.\s*(?:{'|'.join(METHODS)})\s*\("
            for dot in mentions.in_file(context, path, pattern):
                call = context.tree.enclosing(dot, cst.Call)
                use = context.graph.cell(call.func).maker if call else None
                if use and _is_of_the_class(context, use) and (site := site_at(context, use)):
                    yield site


def _imports_resources(context: Context, path: str) -> bool:
    """Whether the file has the SDK's package of resources, and names a class of chat's."""
    data = context.project.read(path)
    if b"openai.resources" not in data:
        is_imported = b"openai" in data and imports.may_name(context.project, path, "resources")
        found = imports.in_file(context.project, path) if is_imported else []
        if not any(each.dotted.startswith("openai.resources") for each in found):
            return False
    source = context.graph.source(path)
    return source is not None and _CLASS_NAME.search(source.blanked) is not None


def _is_of_the_class(context: Context, method: Use) -> bool:
    """Whether the method is called on the SDK's class, or on an instance that the project makes."""
    if not nodes.invocation(context.tree, method.node) or method.key is None:
        return False
    roots = (value.root for value in context.present(method.cell) if isinstance(value, Outside))
    return any(RESOURCE_CLASS.fullmatch(r or "") or _CHAT_CLASS.fullmatch(r or "") for r in roots)


def _on_a_lost_resource(context: Context, paths: set[str]) -> Iterator[SdkSite]:
    """Calls on a `chat.completions` that the project stores in a library's object."""
    tree = context.tree
    reads = context.graph.named("attribute", "completions")
    if any(tree.source(use.node).path in paths and _is_given_away(context, use) for use in reads):
        pattern = rf"\.(?:{'|'.join(METHODS)})\("
        for dot in mentions.nodes(context, "messages", pattern, in_tests=False):
            call = tree.enclosing(dot, cst.Call)
            use = context.graph.cell(call.func).maker if call else None
            if use and (site := site_at(context, use)) and site.is_lost:
                yield site


@remembered
def _loses_a_resource(context: Context) -> bool:
    context.graph.search("chat.completions", r"chat\.completions\b(?![\s\\]*\.| import)")
    reads = context.graph.named("attribute", "completions")
    return any(_is_given_away(context, use) for use in reads)


def _is_given_away(context: Context, resource: Use) -> bool:
    graph = context.graph
    if isinstance(context.tree.parent(resource.node), cst.Attribute):
        return False
    if testcode.holds(context, resource.node) or not _is_chat(context, resource):
        return False
    uses = (use for value in graph.results(resource) for use in graph.uses(value))
    return any(use.kind in ESCAPES for use in uses)


def _looks_like_chat(context: Context, method: Use) -> bool:
    """Whether it is given chat's keywords, on an unseen object that is no other API's resource."""
    call = nodes.invocation(context.tree, method.node)
    if call is None:
        return False
    if not {nodes.dotted(argument.keyword) for argument in call.args} >= {"model", "messages"}:
        return False
    if method.cell.maker and method.cell.maker.key == "messages":  # Anthropic's
        return False
    unseen = [value for value in context.present(method.cell) if isinstance(value, Outside)]
    packages = {(value.root or "").partition(".")[0] for value in unseen}
    return bool(unseen) and packages.isdisjoint(("openai", "anthropic", *LOOK_ALIKES))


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
    if isinstance(parent, cst.Arg) and not testcode.holds(site.context, site.node):
        return True
    graph = site.context.graph
    uses = site.method_uses if graph.is_complete else ()
    is_used = any(use.kind == "call" or use.kind in ESCAPES for use in uses)
    is_left_to_a_later_pass = not graph.is_complete and not isinstance(parent, cst.AssignTarget)
    return is_used or is_left_to_a_later_pass


def _position(context: Context, node: Node) -> tuple[str, int]:
    spot = context.tree.spot(node)
    return spot.source.path, spot.end
