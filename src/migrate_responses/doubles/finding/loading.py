"""Put the project's doubles into the graph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.doubles.objects import members, nesting
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.libraries import patches
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import (
    GAP,
    Class,
    Container,
    Function,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.queries import result_uses, testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS
from migrate_responses.rules.client import clients
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

CHAT_SHAPED = ("chat", "completions", "choices")
_WORDS = r"ompletion|choices|\bchat\b"
_PATCHES = ("patch", "patch.object", "setattr")
_DEEPEST = 6  # from a stand-in to the chat-shaped value within it


@dataclass(eq=False)
class Target:
    """One thing that a patch replaces."""

    patch: patches.Patch
    reads: list[Use]
    write: Use
    owners: list[Value]


@dataclass
class Loaded:
    seeds: dict[Value, None] = field(default_factory=dict)  # with a chat-shaped attribute
    mentions: list[Use] = field(default_factory=list)  # of `.chat`, in test code
    targets: list[Target] = field(default_factory=list)
    installed: dict[Target, set[Value]] = field(default_factory=dict)  # with all in its stand-in
    strays: list[Node] = field(default_factory=list)  # patches of a chat method that are not read
    # By name, the functions that return part of a result or pass their keywords on to a call.
    wrappers: dict[str, dict[Function, list[Site]]] = field(default_factory=dict)
    returning: set[str] = field(default_factory=set)


def load(context: Context, paths: list[str], sites: list[Site], followed: list[Site]) -> Loaded:
    """Lower what is chat-shaped in these files, and install the patches that concern the sites.

    Patches of the functions around a call are looked for only for those that are `followed`.
    """
    graph, loaded = context.graph, Loaded()
    graph.loader.load_in(paths, _WORDS)
    _wrappers(context, followed, loaded)
    done: set[Node] = set()
    while roots := [root for root in _test_code(context) if root not in done]:
        done.update(roots)
        for root in roots:
            _scan(context, root, loaded)
        for target in loaded.targets:
            if target not in loaded.installed:
                _consider(context, target, loaded, sites)
    return loaded


def _test_code(context: Context) -> Iterator[Node]:
    roots = list(context.graph.loader.roots.values())
    return (root for root in roots if root and testcode.holds(context, root))


def _scan(context: Context, root: Node, loaded: Loaded) -> None:
    graph, tree, flow = context.graph, context.tree, context.graph.flow
    for node in tree.within(root, cst.Attribute, cst.Call, cst.ClassDef):
        found: list[Value] = []
        if isinstance(node, cst.ClassDef):
            made = (of for of in flow.classes if of.node is node)
            found = [of.instance for of in made if re.search(_WORDS, tree.text(node))]
        elif id(node) not in flow.cells:
            continue
        elif isinstance(node, cst.Attribute) and _replaces_a_method(context, node):
            loaded.strays.append(node)
        elif isinstance(node, cst.Attribute) and _may_set_up(context, node):
            found = graph.origins(node.value)
            uses = graph.cell(node.value).uses
            loaded.mentions += [u for u in uses if u.node is node and u.key == "chat"]
        elif isinstance(node, cst.Call) and (nodes.dotted(node.func) or "").endswith(_PATCHES):
            graph.origins(node)
            loaded.targets += _targets(context, node, loaded)
        elif isinstance(node, cst.Call) and _may_build(context, node):
            found = [value for value in graph.origins(node) if value.node is node]
        for value in found:
            if is_double(context, value) and set(members.names(context, value)) & {*CHAT_SHAPED}:
                loaded.seeds[value] = None
                graph.cells(value)


def _may_set_up(context: Context, node: cst.Attribute) -> bool:
    """Whether this may be part of a double. Asking about any other would follow the program."""
    if node.attr.value not in CHAT_SHAPED:
        return False
    path, top = nesting.climb(context, node)
    holder = context.tree.parent(top)
    is_assigned = isinstance(holder, cst.AssignTarget | cst.Assign)
    if node.attr.value == "chat":
        return path[:1] == ("completions",) or (not path and not isinstance(holder, cst.Call))
    if node.attr.value == "completions":
        return not (nodes.dotted(node.value) or "").endswith(".chat")
    return isinstance(holder, cst.AssignTarget) or (is_assigned and path[-1:] == ("message",))


def _may_build(context: Context, call: cst.Call) -> bool:
    """Whether the call has a chat-shaped keyword or key, or names a class of chat results."""
    dicts = (argument.value for argument in call.args if isinstance(argument.value, cst.Dict))
    items = [*call.args, *(element for each in dicts for element in each.elements)]
    keys = (members.key_of(i) for i in items if isinstance(i, cst.Arg | cst.DictElement))
    is_named = "ChatCompletion" in context.tree.text(call.func)
    return is_named or any(key.partition(".")[0] in CHAT_SHAPED for key in keys)


def _replaces_a_method(context: Context, node: cst.Attribute) -> bool:
    """`Completions.create = fake`."""
    is_set = node.attr.value in METHODS and isinstance(context.tree.parent(node), cst.AssignTarget)
    paths = (
        getattr(v, "path", None) or "" for v in (context.present(node.value) if is_set else ())
    )
    return any(path.startswith("openai.resources.") and ".chat." in path for path in paths)


def _targets(context: Context, call: Node, loaded: Loaded) -> Iterator[Target]:
    graph = context.graph
    patch = patches.recorded(graph.flow).get(call)
    for name in sorted(graph.strings(patch.target)) if patch else ():
        if patch and GAP not in name:
            reads, write = patches.locate(graph.flow, patch, name)
            loaded.mentions += [use for use in (*reads, write) if use.key == "chat"]
            yield Target(patch, reads, write, [])
        elif "chat.completions" in name:
            loaded.strays.append(call)


def _wrappers(context: Context, sites: list[Site], loaded: Loaded) -> None:
    """Note the functions around each call, and lower the tests that name them in a string."""
    graph = context.graph
    for site in sites:
        returning = [c.node for c in result_uses.of(context, site).cells if c.role == "heap"]
        dicts = (each.node for request in site.requests for each in request.options.dicts)
        taking = [
            context.tree.enclosing(n, cst.FunctionDef) for n in dicts if isinstance(n, cst.Param)
        ]
        for node in (*returning, *taking):
            if isinstance(node, cst.FunctionDef):
                function = graph.flow.functions[id(node)]
                loaded.wrappers.setdefault(node.name.value, {}).setdefault(function, []).append(
                    site
                )
                loaded.returning.update([node.name.value] if node in returning else [])
    if loaded.wrappers:
        quoted = rf"""[."']({"|".join(sorted(loaded.wrappers))})["']"""
        quick, read = re.compile(quoted.encode()), context.project.read
        paths = [path for path in testcode.test_files(context) if quick.search(read(path))]
        graph.loader.load_in(paths, quoted)


def _consider(context: Context, target: Target, loaded: Loaded, sites: list[Site]) -> None:
    """Install the patch if it replaces something on a call's way, or brings a chat shape."""
    path = {use.key for use in (*target.reads, target.write)}
    is_on_the_way = target.write.key in (*METHODS, *loaded.returning) or path & {*CHAT_SHAPED}
    inside = _inside(context, context.present(target.patch.stand_in))
    if is_on_the_way or not inside.isdisjoint(loaded.seeds):
        loaded.installed[target] = inside
        _install(context, target, sites)


def _inside(context: Context, values: list[Value]) -> set[Value]:
    """These values, their attributes and what calling them gives, to some depth.

    Whatever holds a seed is tracked by now, so the rest need not be followed.
    """
    found, level = set(values), values
    for _ in range(_DEEPEST):
        inner: list[Value] = []
        holders = (each for each in level if each.tracked or isinstance(each, Instance | Class))
        for value in (each for each in holders if is_double(context, each)):
            inner += members.answers(context, value)
            if isinstance(value, Container):
                inner += (each for entry in value.entries for each in entry.value.values)
            elif not isinstance(value, Function):
                names = members.names(context, value)
                inner += (v for name in names for v in members.member(context, value, name))
        level = [value for value in dict.fromkeys(inner) if value not in found]
        found.update(level)
    return found


def _install(context: Context, target: Target, sites: list[Site]) -> None:
    """A class of the SDK has no slot to write to, so its stand-in is called where it was."""
    graph, write = context.graph, target.write
    patches.install(graph.flow, write)
    target.owners = graph.origins(write.cell)
    paths = {f"{v.path}.{write.key}" for v in target.owners if isinstance(v, Outside) and v.path}
    for site in sites if paths else ():
        for client, _ in clients.clients_of(context, site):
            made = client.use if isinstance(client, Outside) and client.root in paths else None
            if made and made.call and not isinstance(client, Mock):
                graph.flow.call(made.node, target.patch.stand_in, (), made.result)
