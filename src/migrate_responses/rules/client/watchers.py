"""Production code that watches chat's requests, and would miss or misread those of Responses."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Instance, Outside, Value
from migrate_responses.queries import mentions, programs
from migrate_responses.queries.sites import METHODS, RESOURCE_CLASS
from migrate_responses.rules.client import http_hooks, origins
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_METHOD = "|".join(METHODS)
_SENDING = ("post", "_post", "request", "_request")  # each request passes through these
_ASSIGNMENT = rf"\.(?<!\bself\.)(?:chat|completions|{_METHOD}|{'|'.join(_SENDING)})[ \t]*=(?!=)"
_QUOTED = (
    r"""["'](?:[\w.:]*[.:]|(?<!\(.))"""  # a name without its owner is no first argument
    rf"""(?:chat|completions|(?:Async)?Completions|{_METHOD})["']\s*[,)]"""
)
_BY_A_COMPUTED_NAME = r"""setattr\((?!self\b|\s*[\w.]+,\s*["'])"""
_MAY_PATCH = rf"{_ASSIGNMENT}|{_QUOTED}"
# As code gets hold of it: an attribute, the class, a name in quotes, an import.
_NAMES_THE_RESOURCE = re.compile(
    rb"""\.completions|Completions(?<!hat[ -]Completions)|["']completions["']"""
    rb"|import .*completions"
)
_TARGET = re.compile(rf"(?:(?:Async)?Completions|chat\.completions)\.(?:{_METHOD})$")
_ONLY_LOOK = ("getattr", "hasattr", "isinstance", "print", "attrgetter")
_LOOKS = re.compile(rf"\b(?:{'|'.join(_ONLY_LOOK)})$")


class Patch(NamedTuple):
    node: Node
    clients: tuple[Value, ...] = ()  # none: it holds for every client
    is_async: bool | None = None


def watchers(context: Context, site: Site) -> Steps:
    clients = [value for value, _ in origins.real_clients(context, site)]
    for patch in _patches(context):
        if _covers(context, patch, site, clients):
            message = "this replaces chat's method, and a call of Responses would bypass it"
            yield Problem("watched-call", patch.node, message, final=True)
    yield from (Then(http_hooks.of_client, client) for client in clients)


def reaches(context: Context, path: str, site: Site) -> bool:
    """A file's patch holds for its whole program, and for what that may load from its folder."""
    own = context.tree.source(site.node).path
    is_below = own.startswith(posixpath.join(posixpath.dirname(path), ""))
    return is_below or programs.run_together(context, path, own)


def _covers(context: Context, patch: Patch, site: Site, clients: list[Value]) -> bool:
    if patch.clients:
        pairs = ((one, other) for one in patch.clients for other in clients)
        return any(one is other or _may_be(context, one, other) for one, other in pairs)
    made = [origins.constructed(context, client) for client in clients]
    if patch.is_async is not None and made and all(made):
        if all((".Async" in str(name)) != patch.is_async for name in made):
            return False
    return reaches(context, context.tree.source(patch.node).path, site)


def _may_be(context: Context, one: Value, other: Value) -> bool:
    """Two values whose making the source does not show may be one client."""
    return all(isinstance(v, Outside) and not origins.constructed(context, v) for v in (one, other))


@remembered
def _patches(context: Context) -> list[Patch]:
    found: dict[Patch, None] = {}
    for mention in mentions.nodes(
        context, "ompletions", _MAY_PATCH, in_tests=False, where=_may_patch
    ):
        found.update(dict.fromkeys(_patches_at(context, mention)))
    for mention in mentions.nodes(
        context, "ompletions", _BY_A_COMPUTED_NAME, in_tests=False, witness=_NAMES_THE_RESOURCE
    ):
        found.update(dict.fromkeys(_patches_at(context, mention)))
    return list(found)


def _may_patch(source: Source, offset: int) -> bool:
    """Whether the text leaves room for a patch. A name in quotes needs a call that can replace."""
    opening = None if source.text[offset] == "." else next(source.open_brackets(offset), None)
    if opening is None:
        return True
    only_looks = _LOOKS.search(source.text, opening - max(map(len, _ONLY_LOOK)), opening)
    return source.text[opening] == "(" and not only_looks


def _patches_at(context: Context, mention: Node) -> Iterator[Patch]:
    parent = context.tree.parent(mention)
    if isinstance(parent, cst.Call) and nodes.dotted(mention) == "setattr":
        if len(parent.args) == 3 and not nodes.is_literal(parent.args[2].value):
            for name in context.graph.strings(parent.args[1].value).intersection(METHODS):
                yield from _of_owner(context, parent, parent.args[0].value, name)
    elif isinstance(parent, cst.Arg) and (target := nodes.string(mention)):
        yield from _by_name(context, parent, target)
    elif assigned := context.tree.enclosing(mention, cst.AssignTarget):
        if isinstance(attribute := assigned.target, cst.Attribute):
            yield from _of_owner(context, attribute, attribute.value, attribute.attr.value)


def _by_name(context: Context, argument: cst.Arg, target: str) -> Iterator[Patch]:
    """A patch by `f("openai.a.create")`, `f("openai", "a.create")` or `f(a, "create")`."""
    call = context.tree.parent(argument)
    if not isinstance(call, cst.Call):
        return
    if (nodes.dotted(call.func) or "").rpartition(".")[2] in _ONLY_LOOK:
        return
    others = [each.value for each in call.args if each is not argument]
    if _TARGET.search(target) and (
        target.startswith("openai") or any(_names_the_sdk(context, other) for other in others)
    ):
        yield Patch(call, is_async="Async" in target if "Completions" in target else None)
    elif others and call.args[0] is not argument:
        yield from _of_owner(context, call, others[0], target.rpartition(".")[2])


def _names_the_sdk(context: Context, node: Node) -> bool:
    """Whether it is one of the SDK's modules, or the name of one."""
    if not context.graph.knows(node):
        return False
    paths = {value.path or "" for value in context.present(node) if isinstance(value, Outside)}
    return any(name.partition(".")[0] == "openai" for name in paths | context.graph.strings(node))


def _of_owner(context: Context, write: Node, owner: Node, name: str) -> Iterator[Patch]:
    graph = context.graph
    if not graph.knows(owner) or graph.is_receiver(graph.cell(owner)):
        return
    for value in graph.origins(owner):
        if isinstance(value, Instance) and name == "chat":
            if any(map(origins.is_sdk_class, graph.lineage(value.of).outside)):
                yield Patch(write, (value,))
        elif isinstance(value, Outside):
            yield from _of_object(context, write, value, name)


def _of_object(context: Context, write: Node, owner: Outside, name: str) -> Iterator[Patch]:
    path = owner.path or ""
    if RESOURCE_CLASS.fullmatch(path):
        yield Patch(write, is_async="Async" in path)
    elif path.startswith("openai.resources.chat") or origins.is_sdk_class(path):
        yield Patch(write)
    elif owner.use and owner.use.key == "__class__":
        resources = (v for v in context.present(owner.use.cell) if isinstance(v, Outside))
        if any(any(_of_object(context, write, resource, name)) for resource in resources):
            yield Patch(write)
    elif name in _SENDING and origins.is_sdk_class(origins.constructed(context, owner) or ""):
        yield Patch(write, (owner,))
    elif name == "chat":
        if (owner.root or "").startswith("openai"):
            yield Patch(write, (owner,))
    else:
        holder = "chat" if name == "completions" else "completions"
        if clients := origins.behind(context, owner, holder):
            yield Patch(write, tuple(clients))
