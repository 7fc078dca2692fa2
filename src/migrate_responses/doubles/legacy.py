"""Patches of the SDK before 1.0 name the current one, and their dict replies become objects."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles.finding import patches
from migrate_responses.doubles.model import Target
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.objects.assignments import NAMESPACE
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Step, Steps
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Container, Outside, Value
from migrate_responses.queries import mentions, testcode
from migrate_responses.queries.doubles import is_double, stale
from migrate_responses.rewrite.edits import CannotRewrite, Piece, Replace, text
from migrate_responses.rules.legacy import clients, dicts, objects
from migrate_responses.rules.legacy.scope import OldCall, Scope
from migrate_responses.sdk import legacy
from migrate_responses.sdk import legacy_results as shapes
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_CLASSES = "|".join(legacy.RESOURCES)
_METHODS = {name for resource in legacy.RESOURCES.values() for name in resource.methods}
_OLD_TARGET = re.compile(rf"(?:^|\.)({_CLASSES})(?:\.(\w+))?$")

Reply = tuple[Value, str]  # with the kind of object that it stands for


def doubles(context: Context, scope: Scope) -> Steps:
    tests = list(testcode.test_files(context))
    if not tests:
        return
    assigned = [*legacy.RESOURCES, *_METHODS, *(f"a{name}" for name in _METHODS)]
    replies = list(_handed_to_readers(context, scope))
    try:
        steps: list[Step] = list(_on_mocks(context, scope, tests))
        for target in patches.in_files(context, tests, assigned):
            steps += _patch(context, scope, target, replies)
        for value, kind in dict.fromkeys(replies):
            steps += _reply(context, scope, value, kind)
    except CannotRewrite as error:
        steps = [stale(error.node, str(error))]
    yield from steps


def _handed_to_readers(context: Context, scope: Scope) -> Iterator[Reply]:
    found, as_dicts = objects.of(context, scope), dicts.of(context, scope)
    for value, uses in found.uses.items():
        for use in uses if value not in as_dicts else ():
            if use.kind in ("attribute", "has"):
                arriving = (each for each in context.present(use.cell) if is_double(context, each))
                yield from ((each, found.kinds[value]) for each in arriving)


def _patch(context: Context, scope: Scope, target: Target, replies: list[Reply]) -> Steps:
    """Rename what it replaces, and add what its stand-in answers to the replies."""
    found, stand_ins = objects.of(context, scope), context.present(target.patch.stand_in)
    for original in patches.original(context, target):
        path = original.path or "" if isinstance(original, Outside) else ""
        if path.partition(".")[0] == "openai":
            name = legacy.name_of(path)
            for call in scope.calls:
                whole = f"{call.resource}.{call.method}"
                if call.requests and f"{whole}.".startswith(f"{name}." if name else ""):
                    rest = whole.removeprefix(name).strip(".").split(".")
                    callees = members.below(context, stand_ins, *filter(None, rest))
                    replies += _answers(context, call, callees, target.patch.node)
            yield from _renamed(context, target, name)
        for function in members.functions(context, [original]):
            for value in context.present(function.returns):
                if isinstance(value, Outside) and value in found.kinds:
                    if value not in dicts.of(context, scope):
                        given = (v for each in stand_ins for v in members.answers(context, each))
                        replies += ((each, found.kinds[value]) for each in given)


def _answers(context: Context, call: OldCall, callees: list[Value], patch: Node) -> list[Reply]:
    assert call.row is not None
    if clients.is_needed(call):
        raise CannotRewrite(patch, "the call gets a client of its own, which this patch misses")
    found = objects.of(context, call.scope)
    is_dumped = any(dicts.is_used_whole(context, u) for u in found.escapes())
    if dicts.of(context, call.scope) or is_dumped:
        raise CannotRewrite(patch, "the program will call `.to_dict()` on this patch's reply")
    is_read = any(members.is_inspected(context, each) for each in callees)
    given = (option for request in call.requests for option in request.options)
    if is_read and any(option.name not in call.row.keywords for option in given):
        raise CannotRewrite(patch, "the test may check a keyword that the current SDK renames")
    return [(v, call.row.result) for each in callees for v in members.answers(context, each)]


def _renamed(context: Context, target: Target, name: str) -> Steps:
    """Only the target's string: the other rules rewrite a subject that is code."""
    resource, _, method = name.partition(".")
    if not name or name in legacy.UNCHANGED_SETTINGS:
        return
    row = legacy.RESOURCES.get(resource)
    is_same = row and method in row.methods and row.methods[method].name == method
    string = target.patch.target.node
    written = nodes.string(string) or ""
    old = _OLD_TARGET.search(written)
    if row and is_same and not old:
        return
    is_dotted = old and written[: old.start(1)].endswith("openai.")
    if not (row and old and string and is_dotted and (is_same or not method)):
        raise CannotRewrite(target.patch.node, f"this patch of `openai.{name}` has no rewrite")
    yield restring(string, written[: old.start(1)] + row.name + written[old.end(1) :])


def _on_mocks(context: Context, scope: Scope, tests: list[str]) -> Steps:
    """`mock.ChatCompletion.create`, where the mock stands for the whole module."""
    known = {reference.node for reference in scope.references}
    for path in (path for path in tests if path in scope.paths):
        for name in mentions.in_file(context, path, rf"(?<=\.)(?:{_CLASSES})\.\w"):
            node = context.tree.parent(name)
            if isinstance(node, cst.Attribute) and node.attr is name and node not in known:
                row, method = legacy.RESOURCES[node.attr.value], context.tree.parent(node)
                if isinstance(method, cst.Attribute) and method.attr.value in row.methods:
                    new = row.methods[method.attr.value]
                    yield from (text(name, row.name), text(method.attr, new.name))


def _reply(context: Context, scope: Scope, value: Value, kind: str) -> Steps:
    node = value.node
    if node is None or members.is_an_error(context, value):
        return
    if isinstance(value, Container) and not value.keyed:  # a list, or a stream's chunks
        for element in members.elements(context, value):
            yield from _reply(context, scope, element, kind.strip("[]"))
        return
    if shapes.is_list(kind):
        return
    if isinstance(value, Container) and value.shape == "dict":
        yield _as_an_object(context, scope, value, kind)
    elif "__getitem__" in members.names(context, value):
        raise CannotRewrite(node, "this reply is set up to be read by key")
    elif isinstance(value, Outside) and not isinstance(value, Mock):
        raise CannotRewrite(node, "the source does not show what this reply holds")
    for key, inner in shapes.FIELDS[kind].items():
        for each in members.member(context, value, key) if inner else ():
            yield from _reply(context, scope, each, str(inner))


def _as_an_object(context: Context, scope: Scope, reply: Container, kind: str) -> Replace:
    node = reply.node
    assert node is not None
    elements = node.elements if isinstance(node, cst.Dict) else ()
    keys = [nodes.string(getattr(element, "key", None)) or "" for element in elements]
    names = [shapes.attribute(key) for key in keys]
    if not isinstance(node, cst.Dict) or not all(name.isidentifier() for name in names):
        raise CannotRewrite(node, "this reply is not written out as a dict")
    for use in context.graph.uses(reply):
        is_as_a_dict = use.kind in ("item", "set-item", "copy") or use.key in shapes.DICT_METHODS
        if is_as_a_dict and testcode.holds(context, use.node):
            raise CannotRewrite(use.node, "the test itself uses the reply as a dict")
    found = objects.of(context, scope)
    read = {u.key for v, uses in found.uses.items() if found.kinds[v] == kind for u in uses}
    missing = [key for key in shapes.FIELDS[kind] if key in read and key not in keys]
    items: list[tuple[Piece, ...]] = [
        (f"{name}=", element.value) for name, element in zip(names, elements, strict=True)
    ]
    items += [(f"{k}=None",) for k in missing if shapes.is_optional(kind, k) or k == "usage"]
    joined = [piece for item in items for piece in (", ", *item)][1:]
    return Replace(node, (NAMESPACE, "(", *joined, ")"))
