"""Doubles below the SDK or in place of all of it, which no rewrite of Python code can mend."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.flow.model import GAP, Container
from migrate_responses.queries import testcode
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_CHAT = re.compile(r"""/completions|["']choices["']""")
_OPENAI = re.compile(r"""["']openai["'.]""")
_SET_ONE = ("setdefault", "setitem", "__setitem__")
_SET_MANY = ("update", "dict")
_SET_UP = re.compile(r"completions|choices")


class Stub(NamedTuple):
    node: Node
    message: str
    is_sure: bool  # it is seen to serve Chat Completions
    is_package: bool  # it replaces the whole SDK


class _Sort(NamedTuple):
    words: tuple[bytes, ...]  # one of which its file holds
    marker: re.Pattern[str]
    message: str


_HTTP = _Sort(
    (b"respx", b"httpx", b"Transport", b"HTTPServer", b"httpserver", b"_base_client"),
    re.compile(
        r"\b(respx(_mock)?|httpx_mock|httpserver)\b|\b(Mock|ASGI|WSGI|\w*Base)Transport\b"
        r"|HTTPServer\(|httpx\w*\.\w*(Client|Transport)(\.|, *[\"'])(send|request|handle_)"
        r"|openai\._base_client"
    ),
    "this HTTP stub answers as Chat Completions does",
)
_REQUESTS = _Sort(
    (b"responses", b"requests", b"httpretty", b"pook", b"Adapter"),
    re.compile(
        r"(?<![.\w])responses\.(activate|add|post|RequestsMock)|\b(requests_mock|httpretty|pook)\b"
        r"|(requests[\w.]*|Session|Adapter)(\.|, *[\"'])(send|request)[\"']|\w*Adapter\):"
    ),
    "this HTTP stub answers as Chat Completions does",
)
_CASSETTE = _Sort(
    (b"vcr", b"VCR", b"cassette"),
    re.compile(r"\bmark\.vcr\b|\buse_cassette\b|\bVCRTestCase\b"),
    "this cassette replays requests to Chat Completions",
)
_MODULE = _Sort(
    (b"sys.modules",),
    re.compile(r"sys\.modules"),
    "this replaces the whole `openai` package",
)
WORDS = (*_HTTP.words, *_CASSETTE.words, *_MODULE.words)


def of_the_sdk(context: Context, paths: list[str]) -> Iterator[Stub]:
    return _find(context, paths, (_HTTP, _CASSETTE, _MODULE))


def of_http(context: Context, paths: list[str]) -> Iterator[Stub]:
    return _find(context, paths, (_HTTP, _REQUESTS, _CASSETTE))


def _find(context: Context, paths: list[str], sorts: tuple[_Sort, ...]) -> Iterator[Stub]:
    """The stubs in these files, one of a sort for each function."""
    for path in paths:
        data = context.project.read(path)
        for sort in sorts:
            source = context.graph.source(path) if _mentions(data, sort) else None
            if source and (is_sure := _serves_chat(context, source, sort)) is not None:
                offsets = (found.start() for found in sort.marker.finditer(source.text))
                places = (_node_at(context, source, offset) for offset in offsets)
                first: dict[Node | None, Node] = {}
                for node in filter(None, places):
                    if sort is not _MODULE or _may_replace_the_sdk(context, node):
                        first.setdefault(context.tree.enclosing(node, cst.FunctionDef), node)
                yield from (
                    Stub(node, sort.message, is_sure, sort is _MODULE) for node in first.values()
                )


def _node_at(context: Context, source: Source, offset: int) -> Node | None:
    """The name or string at an offset, unless that is in a comment, a docstring or an import."""
    tree, root = context.tree, context.graph.load_at(source, offset)
    for node in tree.within(root, cst.Name, cst.SimpleString, cst.FormattedString) if root else ():
        if tree.spot(node).start <= offset < tree.spot(node).end:
            is_idle = isinstance(tree.parent(node), cst.Expr)
            return None if is_idle or tree.enclosing(node, cst.Import, cst.ImportFrom) else node
    return None


def _may_replace_the_sdk(context: Context, node: Node) -> bool:
    """Whether this mention of `sys.modules` may put something there for `openai`."""
    tree = context.tree
    modules = (tree.parent(node) or node) if isinstance(node, cst.Name) else node
    user = tree.parent(modules)
    given: list[cst.Arg] = []
    if isinstance(user, cst.Subscript):
        index = nodes.index_of(user)
        is_set = isinstance(tree.parent(user), cst.AssignTarget)
        given = [cst.Arg(index)] if index and is_set else []
    elif isinstance(user, cst.Attribute | cst.Arg) and (call := tree.enclosing(user, cst.Call)):
        method = (nodes.dotted(call.func) or "").rpartition(".")[2]
        given = [argument for argument in call.args if argument is not user]
        given = given if method in _SET_MANY else given[: method in _SET_ONE]
    elif not isinstance(user, cst.ComparisonTarget | cst.For | cst.CompFor):
        return True  # it is given another name
    names = {name for argument in given for name in _module_names(context, argument)}
    return any(name.partition(".")[0] == "openai" or name.startswith(GAP) for name in names)


def _module_names(context: Context, argument: cst.Arg) -> Iterator[str]:
    graph = context.graph
    if argument.keyword and argument.keyword.value not in ("values", "name"):
        yield argument.keyword.value
        return
    dicts = [value for value in context.present(argument.value) if isinstance(value, Container)]
    if not dicts:
        yield from graph.strings(argument.value)
    for entry in (entry for each in dicts for entry in graph.entries(each)):
        if isinstance(entry.key, str):
            yield entry.key
        else:
            is_known = entry.key_node is not None and graph.knows(entry.key_node)
            yield from graph.strings(entry.key_node) if entry.key_node and is_known else [GAP]


@remembered_for_the_project
def may_serve_chat(context: Context) -> bool:
    """Whether the text of any test suggests a stub, for when tests cannot be analysed."""
    for path in testcode.test_files(context):
        data = context.project.read(path)
        for sort in (_HTTP, _CASSETTE, _MODULE):
            source = context.graph.source(path) if _mentions(data, sort) else None
            if source and _serves_chat(context, source, sort) and sort.marker.search(source.text):
                return True
    return False


def _mentions(data: bytes, sort: _Sort) -> bool:
    return any(word in data for word in sort.words)


def _serves_chat(context: Context, source: Source, sort: _Sort) -> bool | None:
    """True if the file's stubs of this sort surely do, None if they surely do not."""
    if sort is _CASSETTE:
        return _has_recordings(context) if sort.marker.search(source.text) else None
    if sort is _MODULE:
        names_it = _OPENAI.search(source.text)
        return bool(_SET_UP.search(source.text)) if names_it else None
    return bool(_CHAT.search(source.text))


@remembered_for_the_project
def _has_recordings(context: Context) -> bool:
    project = context.project
    for path in project.files:
        with suppress(OSError):
            if path.endswith((".yaml", ".yml", ".json")) and b"/completions" in project.read(path):
                return True
    return False
