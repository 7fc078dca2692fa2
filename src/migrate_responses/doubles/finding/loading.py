"""Load the chat-shaped parts of tests into the graph, and list the doubles and patches there."""

import re
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.doubles.finding import installing, patches, relays, surroundings
from migrate_responses.doubles.finding.relays import Relay
from migrate_responses.doubles.model import Sites, Target
from migrate_responses.doubles.objects import members, nesting
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import (
    GAP,
    Container,
    Outside,
    Use,
    Value,
)
from migrate_responses.flow.queries import objects, patching
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

CHAT_SHAPED = ("chat", "completions", "choices")
_WITHIN_A_CHOICE = ("message", "delta", "content", "tool_calls", "finish_reason")
_SENDING = ("post", "request", "_post", "_request")  # the methods below chat's own
_WORDS = r"ompletion|choices|\bchat\b"
_REPLACED = re.compile(rb"""[."'](\w++)(?=["']| =(?!=))""")


@dataclass
class Loaded:
    seeds: dict[Value, None] = field(default_factory=dict)  # with a chat-shaped attribute
    mentions: list[Use] = field(default_factory=list)  # of `.chat`, in test code
    targets: list[Target] = field(default_factory=list)
    installed: dict[Target, set[Value]] = field(default_factory=dict)  # with all in its stand-in
    strays: list[Node] = field(default_factory=list)  # patches of a chat method that are not read
    relays: dict[str, list[Relay]] = field(default_factory=dict)  # those that tests name
    # Clients that are not installed, each with a like one that is and so shows where they go.
    represented_by: dict[Value, Value] = field(default_factory=dict)
    inside_the_sdk: set[Value] = field(default_factory=set)  # what is patched into `openai`
    inside_other_libraries: set[Value] = field(default_factory=set)


def load(context: Context, paths: list[str], sites: Sites, followed: list[Site]) -> Loaded:
    """Lower what is chat-shaped in these files, and install the patches that concern the sites.

    Patches of the functions around a call are looked for only for those that are `followed`.
    """
    graph, loaded = context.graph, Loaded()
    patching.load_tests(graph, paths, _WORDS)
    around = surroundings.of(context, followed)
    relaying = relays.by_name(context, sites, followed, around)
    replaced = _load_replacing(context, {*relaying, *around.returning, *around.shaped})
    loaded.relays = {name: each for name, each in relaying.items() if name in replaced}
    installer, done = installing.Installer(context, sites, loaded.represented_by), 0
    while roots := patching.loaded(graph)[done:]:
        done += len(roots)
        for root in roots:
            if testcode.holds(context, root):
                _scan(context, root, loaded)
        for target in loaded.targets:
            if target not in loaded.installed:
                _consider(context, target, loaded, installer, around)
    for request in (request for site in followed for request in site.requests):
        request.forget_options()
    return loaded


def _scan(context: Context, root: Node, loaded: Loaded) -> None:
    graph, tree = context.graph, context.tree
    for node in tree.within(root, cst.Attribute, cst.Call, cst.ClassDef):
        found: list[Value] = []
        if isinstance(node, cst.ClassDef):
            of = objects.classes_at(graph).get(node)
            found = [of.instance] if of and re.search(_WORDS, tree.text(node)) else []
        elif not graph.knows(node):
            continue
        elif isinstance(node, cst.Attribute) and _is_set_on_a_class(context, node):
            loaded.strays.append(node)
        elif isinstance(node, cst.Attribute) and _may_set_up(context, node):
            found = graph.origins(node.value)
            uses = graph.cell(node.value).uses
            loaded.mentions += [u for u in uses if u.node is node and u.key == "chat"]
        elif isinstance(node, cst.Call) and patches.may_be_one(node):
            _note_patch(context, node, loaded)
        elif isinstance(node, cst.Call) and _may_build(context, node):
            found = [value for value in graph.origins(node) if value.node is node]
            if isinstance(node.func, cst.Attribute) and node.func.attr.value == "configure_mock":
                found = graph.origins(node.func.value)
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


def _is_set_on_a_class(context: Context, node: cst.Attribute) -> bool:
    """`Completions.create = fake`, or `type(mock).choices = ...`."""
    if not isinstance(context.tree.parent(node), cst.AssignTarget):
        return False
    if isinstance(node.value, cst.Call) and nodes.dotted(node.value.func) == "type":
        return node.attr.value in (*CHAT_SHAPED, *_WITHIN_A_CHOICE)
    owners = context.present(node.value) if node.attr.value in METHODS else []
    paths = (getattr(owner, "path", None) or "" for owner in owners)
    return any(path.startswith("openai.resources.") and ".chat." in path for path in paths)


def _note_patch(context: Context, call: cst.Call, loaded: Loaded) -> None:
    for target in patches.targets(context, call):
        loaded.targets.append(target)
        loaded.mentions += [use for use in (*target.reads, target.write) if use.key == "chat"]
        if target.write.key in _SENDING and _is_of_the_sdk(context, target):
            loaded.strays.append(call)
    patch = patching.patch_at(context.graph, call)
    names = context.graph.strings(patch.target) if patch else ()
    if any(GAP in name and "chat.completions" in name for name in names):
        loaded.strays.append(call)


def _is_of_the_sdk(context: Context, target: Target) -> bool:
    owners = context.present(target.write.cell)
    return any((getattr(owner, "root", None) or "").startswith("openai.") for owner in owners)


def _load_replacing(context: Context, names: set[str]) -> set[str]:
    """Lower the tests that may patch or assign these names, and give the names that they do."""
    replaced: set[str] = set()
    for path in testcode.test_files(context) if names else ():
        found = _REPLACED.findall(context.project.read(path))
        if own := names.intersection(map(bytes.decode, found)):
            pattern = rf"""[."']({"|".join(sorted(own))})(["']| =(?!=))"""
            patching.load_tests(context.graph, [path], pattern)
            replaced |= own
    return replaced


def _consider(
    context: Context,
    target: Target,
    loaded: Loaded,
    installer: installing.Installer,
    around: surroundings.Surroundings,
) -> None:
    """Install the patch if it replaces something on a call's way, or brings a chat shape."""
    key = target.write.key
    path = {use.key for use in (*target.reads, target.write)}
    is_on_the_way = key in METHODS or key in around.returning or bool(path & {*CHAT_SHAPED})
    is_on_the_way |= key in around.shaped and _has_data_or_code(context, target)
    inside = installing.contents(context, target)
    seeds = {value: way for value, way in inside.items() if value in loaded.seeds}
    if not is_on_the_way and not seeds:
        return
    loaded.installed[target] = set(inside)
    installer.install(target, {} if is_on_the_way else seeds)
    for owner in target.owners:
        if isinstance(owner, Outside) and owner.path:
            is_sdk = "openai" in owner.path
            (loaded.inside_the_sdk if is_sdk else loaded.inside_other_libraries).update(inside)


def _has_data_or_code(context: Context, target: Target) -> bool:
    """Whether the stand-in is more than a bare mock, which suits either API."""
    values = context.present(target.patch.stand_in)
    given = (answer for value in values for answer in members.answers(context, value))
    has_data = any(isinstance(value, Container) for value in (*values, *given))
    return has_data or bool(members.functions(context, values))
