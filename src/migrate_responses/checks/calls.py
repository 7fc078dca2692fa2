"""Find the calls that surely go to the Responses API, through the SDK or as plain HTTP."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from migrate_responses.checks import names
from migrate_responses.flow.model import Cell, Outside, Use, Value
from migrate_responses.needles import OPENAI_HOST
from migrate_responses.rules import doubles, options, providers
from migrate_responses.rules.context import Context
from migrate_responses.rules.options import Options
from migrate_responses.rules.sites import METHODS, NO_CLIENT, WRAPPERS, reads_leading_to
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_METHOD = re.compile(rf"\.responses\s*\.(?:{'|'.join((*METHODS, *WRAPPERS))})\b(?![\w.]* import\b)")
_URL = re.compile(r"/responses/?[\"']")
_ENDPOINT = f"https://{OPENAI_HOST}/v1/responses"
_HTTP_PACKAGES = frozenset({"requests", "httpx", "aiohttp"})


@dataclass(eq=False)
class ResponsesCall:
    context: Context
    use: Use
    method: str  # of the SDK, or "post"
    is_wrapped: bool = False  # it gives the HTTP reply, not the result

    @cached_property
    def options(self) -> Options:
        """Its keywords, or the keys of its JSON body."""
        assert self.use.call is not None
        arguments = self.use.call.arguments
        if self.method == "post":
            arguments = tuple(
                a._replace(name=None, star="**") for a in arguments if a.name == "json"
            )
        return options.of_arguments(self.context, arguments)


def mentions(source: Source) -> list[int]:
    """The offsets of `responses` in `.responses.create` and the like, and of the API's URL."""
    offsets = [found.start() + 1 for found in _METHOD.finditer(source.blanked)]
    urls = _URL.finditer(source.text) if OPENAI_HOST in source.text else ()
    literals = (names.literal_at(source, found.start()) for found in urls)
    return offsets + [literal.start for literal in literals if literal]


def at(context: Context, source: Source, offset: int) -> list[ResponsesCall]:
    """The calls that one mention leads to."""
    node = node_at(context, source, offset)
    while node and not isinstance(node, cst.BaseStatement) and not _is_whole(context, node):
        node = context.tree.parent(node)
    if node is None or isinstance(node, cst.BaseStatement):
        return []
    return list((_sdk_calls if isinstance(node, cst.Attribute) else _posts)(context, node))


def node_at(context: Context, source: Source, offset: int) -> Node | None:
    """The last node that starts at or before the offset; None if its code cannot be parsed."""
    loader, part = context.graph.loader, source.top.at(offset)
    root = loader.roots[part] if loader.load(part) else None
    return root and context.tree.between(root, 0, offset + 1)[-1]


def calls_responses(context: Context, callee: Cell) -> bool:
    """Whether nothing but a method of Responses is called. One line may serve either API."""
    values = context.present(callee)
    real = [value for value in values if not doubles.is_double(context, value)]
    return bool(real) and all(_is_responses_method(context, value) for value in real)


def _is_responses_method(context: Context, value: Value) -> bool:
    use = value.use if isinstance(value, Outside) else None
    if use is None or use.kind != "attribute" or use.key not in METHODS:
        return False
    before = reads_leading_to(context, use)
    before += [
        r for read in before if read.key in WRAPPERS for r in reads_leading_to(context, read)
    ]
    return bool(before) and all(read.key in ("responses", *WRAPPERS) for read in before)


def _is_whole(context: Context, node: Node) -> bool:
    """Whether this is an expression, and no piece of a longer string."""
    is_piece = isinstance(context.tree.parent(node), cst.BinaryOperation)
    return id(node) in context.graph.flow.cells and not is_piece


def _sdk_calls(context: Context, node: Node) -> Iterator[ResponsesCall]:
    graph = context.graph
    resource = graph.cell(node)
    if resource.maker and not graph.origins(resource) and graph.loader.is_partial:
        graph.flow.add(resource.maker.cell, Outside(node, root=NO_CLIENT))
    reads = [use for use in resource.uses if use.kind == "attribute"]
    wrapped = [use for r in reads if r.key in WRAPPERS and r.result for use in r.result.uses]
    for method in (use for use in (*reads, *wrapped) if use.key in METHODS):
        values = graph.results(method)
        for use in dict.fromkeys(use for value in values for use in graph.uses(value)):
            call = ResponsesCall(context, use, str(method.key), method in wrapped)
            if use.kind == "call" and _is_the_sdk(call, values):
                if calls_responses(context, use.cell):
                    yield call


def _is_the_sdk(call: ResponsesCall, methods: list[Outside]) -> bool:
    """A client that cannot be traced counts if its annotation or the call's keywords show it."""
    context, roots = call.context, {method.root for method in methods if method.root}
    packages = {root.partition(".")[0] for root in roots}
    if packages & providers.LOOK_ALIKES:
        return False
    is_traced = any(root.startswith(f"{sdk}.") for root in roots for sdk in providers.SDK_MODULES)
    if is_traced or context.graph.loader.is_partial:
        return True
    if roots:
        return False
    causes = (cause.node for method in methods for cause in context.graph.causes(method))
    hints = (node.annotation for node in causes if isinstance(node, cst.Param) and node.annotation)
    is_annotated = any(re.search(r"OpenAI\b", context.tree.text(hint)) for hint in hints)
    return is_annotated or bool(call.options["model"] and call.options["input"])


def _is_post(context: Context, callee: Cell) -> bool:
    """A library for stubs has a `post` too, whose `json` is the reply."""
    packages = {root.partition(".")[0] for v in context.present(callee) if (root := _root(v))}
    return bool(callee.maker and callee.maker.key == "post") and packages <= _HTTP_PACKAGES


def _root(value: Value) -> str | None:
    return value.root if isinstance(value, Outside) else None


def _posts(context: Context, url: Node) -> Iterator[ResponsesCall]:
    """Only posts to OpenAI's own host: another server may answer with other fields."""
    graph = context.graph
    if _ENDPOINT not in {text.rstrip("/") for text in graph.strings(url)}:
        return
    for use in [use for value in graph.origins(url) for use in graph.uses(value)]:
        callee = use.given if use.kind == "argument" and not use.nested else None
        if callee and _is_post(context, callee):
            targets = {text.rstrip("/") for text in graph.strings(use.cell)}
            if all(target.endswith("/responses") for target in targets):
                posts = (each for each in callee.uses if each.call is use.call)
                yield from (ResponsesCall(context, post, "post", True) for post in posts)
