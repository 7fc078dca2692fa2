"""Put the project's doubles into the graph, and keep their replies out of the program's code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import libcst as cst

from migrate_responses.flow import patches
from migrate_responses.flow.graph import GAP
from migrate_responses.flow.mocks import Action, Mock
from migrate_responses.flow.model import Container, Function, Outside, Use, Value
from migrate_responses.flow.state import Flow
from migrate_responses.rules import clients
from migrate_responses.rules.context import Context
from migrate_responses.rules.doubles import is_double, members, parts, testcode
from migrate_responses.rules.sites import METHODS, Site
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
    installed: dict[Target, None] = field(default_factory=dict)
    within: set[Value] = field(default_factory=set)  # the values inside installed stand-ins


def screen(context: Context) -> None:
    """A double stops at `.chat.completions` and `.choices`: it is mended from its own side."""
    flow = context.graph.flow
    actions = dict(flow.semantics.actions)
    actions["attribute"] = partial(_read, context, actions["attribute"])
    flow.semantics = flow.semantics._replace(actions=actions)


def load(context: Context, paths: list[str], sites: list[Site]) -> Loaded:
    """Lower what is chat-shaped in these files, and install the patches that concern the sites."""
    graph, loaded = context.graph, Loaded()
    graph.loader.load_in(paths, _WORDS)
    wrappers = _wrappers(context, sites)
    done: set[Node] = set()
    while roots := [root for root in _test_code(context) if root not in done]:
        done.update(roots)
        for root in roots:
            _scan(context, root, loaded)
        for target in loaded.targets:
            if target not in loaded.installed and _matters(context, target, loaded, wrappers):
                loaded.installed[target] = None
                _install(context, target, sites)
    return loaded


def _read(context: Context, usual: Action, flow: Flow, use: Use, value: Value) -> None:
    if use.key in ("chat", "choices") and _is_screened(context, use) and is_double(context, value):
        flow.at_last(partial(_if_empty, flow, use, value))
    else:
        usual(flow, use, value)


def _is_screened(context: Context, use: Use) -> bool:
    parent = context.tree.parent(use.node)
    is_resource = isinstance(parent, cst.Attribute) and parent.attr.value == "completions"
    if not testcode.holds(context, use.node):
        return use.key == "choices" or is_resource
    method = context.tree.parent(parent) if parent and is_resource else None
    if not isinstance(method, cst.Attribute) or method.attr.value not in METHODS:
        return False
    return isinstance(context.tree.parent(method), cst.Call)


def _if_empty(flow: Flow, use: Use, value: Value) -> None:
    if use.result and not use.result.values:
        flow.derive(use, value)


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
        elif isinstance(node, cst.Attribute) and node.attr.value in CHAT_SHAPED:
            found = graph.origins(node.value)
            uses = graph.cell(node.value).uses
            loaded.mentions += [u for u in uses if u.node is node and u.key == "chat"]
        elif isinstance(node, cst.Call) and (nodes.dotted(node.func) or "").endswith(_PATCHES):
            graph.origins(node)
            loaded.targets += _targets(context, node, loaded)
        elif isinstance(node, cst.Call) and re.search(_WORDS, tree.text(node)):
            found = [value for value in graph.origins(node) if value.node is node]
        for value in found:
            if is_double(context, value) and set(members.names(context, value)) & {*CHAT_SHAPED}:
                loaded.seeds[value] = None
                graph.cells(value)


def _targets(context: Context, call: Node, loaded: Loaded) -> Iterator[Target]:
    graph = context.graph
    patch = patches.recorded(graph.flow).get(call)
    for name in sorted(graph.strings(patch.target)) if patch else ():
        if patch and GAP not in name:
            reads, write = patches.locate(graph.flow, patch, name)
            loaded.mentions += [use for use in (*reads, write) if use.key == "chat"]
            yield Target(patch, reads, write, [])


def _wrappers(context: Context, sites: list[Site]) -> set[str]:
    """The functions that return a result or part of one; the tests that name them get lowered."""
    graph = context.graph
    cells = (cell for site in sites for cell in parts.of(context, site).cells)
    functions = (graph.flow.functions.get(id(cell.node)) for cell in cells if cell.role == "heap")
    names = {f.node.name.value for f in functions if f and isinstance(f.node, cst.FunctionDef)}
    if names:
        quoted = rf"""[."']({"|".join(sorted(names))})["']"""
        quick, read = re.compile(quoted.encode()), context.project.read
        paths = [path for path in testcode.test_files(context) if quick.search(read(path))]
        graph.loader.load_in(paths, quoted)
    return names


def _matters(context: Context, target: Target, loaded: Loaded, wrappers: set[str]) -> bool:
    path = {use.key for use in (*target.reads, target.write)}
    is_on_the_way = target.write.key in (*METHODS, *wrappers) or not path.isdisjoint(CHAT_SHAPED)
    inside = _inside(context, context.present(target.patch.stand_in))
    if is_on_the_way or not inside.isdisjoint(loaded.seeds):
        loaded.within |= inside
        return True
    return False


def _inside(context: Context, values: list[Value]) -> set[Value]:
    """These values, their attributes and what calling them gives, to some depth."""
    found, level = set(values), values
    for _ in range(_DEEPEST):
        inner: list[Value] = []
        for value in (each for each in level if is_double(context, each)):
            inner += members.answers(context, value)
            if isinstance(value, Container):
                inner += members.elements(context, value)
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
