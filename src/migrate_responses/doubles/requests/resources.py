"""A mock or fake client offers `responses` in place of `chat.completions`."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles.model import Target
from migrate_responses.doubles.objects import assignments, members, nesting
from migrate_responses.doubles.objects.nesting import Opener, Term
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Container, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Edit,
    Imported,
    Operand,
    Replace,
    Template,
    Unwrap,
    Verbatim,
    Wrap,
    remove,
    text,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_RESOURCES = "openai.resources.responses"
_DOTTED = re.compile(r"(?:\bbeta\.)?\bchat\.completions\b")
_CLASS = re.compile(r"openai\.resources\.[\w.]*?(Async)?Completions\b")


def client(context: Context, value: Value, mention: Use | None) -> Iterator[Edit]:
    """`mention` is the one use of a real client that the value takes the part of."""
    for holder in (value, *members.member(context, value, "beta")):
        if isinstance(holder, Mock):
            yield from _dotted_keys(context, holder)
            _check_spec(context, holder)
        reads = [use for use in members.uses(context, holder) if use.kind == "attribute"]
        for use in (*reads, *([mention] if mention and mention.kind == "attribute" else ())):
            if use.key == "chat" and testcode.holds(context, use.node):
                yield from _read(context, use)
            elif use.key in ("mock_calls", "method_calls", "assert_has_calls"):
                raise CannotRewrite(use.node, "this lists the calls under their chat names")
        for place in members.places(context, holder).get("chat", ()):
            if holder is not value and not isinstance(place, cst.Attribute):
                yield from _under_beta(context, value)
            else:
                yield from _set(context, place, members.member(context, holder, "chat"))


def sdk_class(context: Context, target: Target) -> Iterator[Edit]:
    """A patch of a method of `Completions` is one of `Responses`."""
    subject = target.patch.subject
    if subject is None or subject.node is None:
        yield from _respell(context, target.patch.target.node, _CLASS, rf"{_RESOURCES}.\1Responses")
        return
    is_async = any("Async" in (getattr(owner, "path", "") or "") for owner in target.owners)
    local = (nodes.dotted(subject.node) or "").partition(".")[0]
    yield Replace(subject.node, (Imported(_RESOURCES, "Async" * is_async + "Responses", local),))


def _read(context: Context, use: Use) -> Iterator[Edit]:
    tree, node = context.tree, use.node
    parent = tree.parent(node)
    if not isinstance(node, cst.Attribute):
        yield from _respell(context, node, _DOTTED, "responses")
    elif isinstance(parent, cst.Attribute) and parent.attr.value == "completions":
        path, top = nesting.climb(context, parent)
        call = tree.parent(top)
        if len(path) == 1 and path[0] in METHODS and isinstance(call, cst.Call):
            if all(is_double(context, v) for v in context.present(node.value)):
                raise CannotRewrite(call, "the test calls its own double")
        yield text(parent.attr, "responses")
        yield Replace(node, (_without_beta(node.value),))
    elif (name := _next_argument(context, node)) and nodes.string(name) == "completions":
        yield restring(name, "responses")
        yield Replace(node, (_without_beta(node.value),))
    else:
        raise CannotRewrite(node, "`chat` is used apart from `completions`")


def _without_beta(node: Node) -> Node:
    return node.value if isinstance(node, cst.Attribute) and node.attr.value == "beta" else node


def _next_argument(context: Context, node: Node) -> Node | None:
    """The second argument of a call whose first is the node, as in `patch.object`."""
    call = context.tree.enclosing(node, cst.Call)
    is_first = call is not None and len(call.args) > 1 and call.args[0].value is node
    return call.args[1].value if call and is_first else None


def _set(context: Context, place: Node, chats: list[Value]) -> Iterator[Edit]:
    """`chat` is given an object, whose `completions` takes its place."""
    tree = context.tree
    if isinstance(place, cst.ClassDef):
        yield from _nested_class(context, place, chats)
    elif isinstance(place, cst.FunctionDef):
        results = [result.value or result for result in tree.within(place, cst.Return)]
        if [nodes.dotted(result) for result in results] == ["self"]:
            yield remove(place)
            yield from _own_completions(context, chats)
        else:
            yield text(place.name, "responses")
            yield from (edit for result in results for edit in _in_place(context, result))
    elif isinstance(place, cst.BaseString):  # the target of a patch
        call = cst.ensure_type(tree.enclosing(place, cst.Call), cst.Call)
        yield from _respell(context, place, re.compile(r"(?:\bbeta\.)?\bchat(?=\W*$)"), "responses")
        given = [a.value for a in call.args if a.value is not place and not a.keyword]
        if len(given) > (call.args[0].value is not place):
            yield from _in_place(context, given[-1])
        else:
            yield from _is_the_resource(context, call, chats)
    else:
        setting = assignments.at(context, place, "chat")
        owner = setting.owner and _without_beta(setting.owner)
        opener = Opener(context, setting.node)
        inner = _completions(opener, setting.node.value)
        fields = [("responses", inner)] if inner else []
        yield assignments.Assignment(setting.node, setting.path, owner).become(context, fields)
        yield from opener.edits
        if nodes.dotted(setting.node.value) == "self":
            yield from _own_completions(context, chats)


def _is_the_resource(context: Context, patch: cst.Call, chats: list[Value]) -> Iterator[Edit]:
    """The mock that a patch makes for `chat` now stands for `responses` itself."""
    for chat in (each for each in chats if each.node is patch):
        if places := members.places(context, chat).get("completions"):
            raise CannotRewrite(places[0], "the whole of `chat` is patched")
        for use in members.uses(context, chat):
            if use.key == "completions" and isinstance(use.node, cst.Attribute):
                if not context.tree.text(use.node.value).endswith(".chat"):
                    yield Replace(use.node, (use.node.value,))


def _completions(opener: Opener, chat: Node) -> Template | None:
    """The code for what the object has as `completions`, unless that is set on its own."""
    if nodes.dotted(chat) == "self":
        return None
    fields = opener.attempt(Term(chat))
    if fields is not None and not fields:
        context = opener.context
        if any("completions" in members.places(context, v) for v in context.present(chat)):
            return None
        opener.edits.clear()
        return (chat,)  # a bare mock, which makes up `create` as well as it did `completions`
    try:
        if fields and list(fields) == ["completions"]:
            return (fields["completions"].code,)
    except CannotRewrite:
        pass
    opener.edits.clear()
    return (Operand(chat), ".completions")


def _in_place(context: Context, chat: Node) -> Iterator[Edit]:
    opener = Opener(context, chat)
    inner = _completions(opener, chat)
    if inner and len(inner) == 1:
        yield from [Replace(chat, inner)] if inner != (chat,) else []
        yield from opener.edits
    else:
        yield Wrap(chat, (), (".completions",))


def _own_completions(context: Context, chats: list[Value]) -> Iterator[Edit]:
    """The client is its own `chat`."""
    for chat in chats:
        for place in members.places(context, chat).get("completions", ()):
            name = getattr(place, "attr", None) or getattr(place, "name", place)
            yield text(name, "responses")


def _nested_class(context: Context, chat: cst.ClassDef, chats: list[Value]) -> Iterator[Edit]:
    if any(members.names(context, each) != ["completions"] for each in chats):
        raise CannotRewrite(chat, "this class has more than `completions`")
    yield from _own_completions(context, chats)
    yield Unwrap(chat, chat.body)


def _under_beta(context: Context, value: Value) -> Iterator[Edit]:
    for place in members.places(context, value).get("beta", ()):
        setting = assignments.at(context, place, "beta")
        opener = Opener(context, setting.node)
        fields = opener.fields(setting.term)
        if list(fields) != ["chat"] or "chat" in members.places(context, value):
            raise CannotRewrite(place, "`beta` and the client would both offer `responses`")
        inner = _completions(opener, fields["chat"].code)
        yield setting.become(context, [("responses", inner)] if inner else [])
        yield from opener.edits


def _dotted_keys(context: Context, mock: Mock) -> Iterator[Edit]:
    """`Mock(**{"chat.completions.create.return_value": ...})`."""
    found = members.below(context, [mock], "chat")
    for value in found:
        if isinstance(value, Mock):
            for entry in value.entries:
                if isinstance(entry.node, cst.DictElement) and "." in members.key_of(entry.node):
                    yield from _respell(context, entry.node.key, _DOTTED, "responses")
            found += [child for child in value.children.values() if child is not value]


def _check_spec(context: Context, mock: Mock) -> None:
    for spec in (mock.settings[name] for name in ("spec", "spec_set") if name in mock.settings):
        if spec.node and any(isinstance(value, Container) for value in context.present(spec)):
            raise CannotRewrite(spec.node, "this list of attributes has no `responses`")


def _respell(context: Context, node: Node | None, old: re.Pattern[str], new: str) -> Iterator[Edit]:
    """Change a dotted name in a string, here or where the constants in it are written."""
    assert node is not None
    graph, tree = context.graph, context.tree
    written, found = [node], False
    for each in written:
        for piece in tree.within(each, cst.SimpleString, cst.FormattedStringText, cst.Name):
            if isinstance(piece, cst.Name):
                values = graph.origins(piece) if graph.knows(piece) else []
                written += [v.node for v in values if v.node and v.node not in written]
            elif old.search(spelled := tree.text(piece)):
                found = True
                yield Replace(piece, (Verbatim(old.sub(new, spelled)),))
    if not found:
        raise CannotRewrite(node, "this target is not spelled out in one string")
