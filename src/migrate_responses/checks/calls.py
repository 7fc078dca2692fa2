"""Find the calls that surely go to the Responses API, through the SDK or as plain HTTP."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.checks import names
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.flow.model import Cell, Outside, Use, Value
from migrate_responses.queries import doubles, unseen
from migrate_responses.queries.sites import METHODS, WRAPPERS, reads_leading_to
from migrate_responses.rules.client import origins
from migrate_responses.rules.http.posts import Post, uses_of_url
from migrate_responses.sdk import providers
from migrate_responses.sdk.needles import OPENAI_HOST
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_METHOD = re.compile(
    rf"responses(?<!\wresponses)\s*\.\s*(?:{'|'.join((*METHODS, *WRAPPERS))})\b(?![\w.]* import\b)"
)
_FIELD = re.compile(
    r"""[."'](?:choices|output|output_text|delta|tool_calls|function|\w+_tokens)\b"""
)
_URL = re.compile(r"/responses/?[\"']")
_ENDPOINT = f"https://{OPENAI_HOST}/v1/responses"
_HTTP_LIBRARIES = ("requests.", "httpx.", "aiohttp.")


class ResponsesCall(NamedTuple):
    context: Context
    use: Use
    method: str  # of the SDK, or "post"
    options: Options  # its keywords, or the keys of its JSON body
    is_wrapped: bool  # it gives the HTTP reply, not the result


def mentions(source: Source) -> list[int]:
    """The offsets of `responses` in `.responses.create` and the like, and of the API's URL."""
    text = source.text
    methods = (found.start() for found in _METHOD.finditer(text))
    offsets = [start for start in methods if source.blanked[start] == "r"]
    may_post = _ENDPOINT in text or (OPENAI_HOST in text and re.search(r"\.(post|request)\(", text))
    urls = _URL.finditer(text) if may_post else ()
    literals = (names.literal_at(source, found.start()) for found in urls)
    return offsets + [literal.start for literal in literals if literal]


def result_reads(source: Source) -> list[int]:
    """The offsets of the fields with which a wrong read of a result starts."""
    return [found.end() - 1 for found in _FIELD.finditer(source.text)]


def at(context: Context, source: Source, offset: int) -> list[ResponsesCall]:
    """The calls that one mention leads to."""
    node = expression_at(context, source, offset)
    if node is None:
        return []
    is_resource = isinstance(node, cst.Attribute | cst.Name)
    return list((_sdk_calls if is_resource else _posts)(context, node))


def other(call: ResponsesCall, use: Use) -> ResponsesCall:
    """Another call of the SDK in the same graph, for questions about its options."""
    if use is call.use or use.call is None:
        return call
    return call._replace(use=use, options=options.of_arguments(call.context, use.call.arguments))


def expression_at(context: Context, source: Source, offset: int) -> Node | None:
    """The smallest expression at the offset that the graph knows."""
    node = node_at(context, source, offset)
    while node and not isinstance(node, cst.BaseStatement) and not context.graph.knows(node):
        node = context.tree.parent(node)
    return None if isinstance(node, cst.BaseStatement) else node


def node_at(context: Context, source: Source, offset: int) -> Node | None:
    """The last node that starts at or before the offset; None if its code cannot be parsed."""
    root = context.graph.load_at(source, offset)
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
    if isinstance(value, Outside) and value.path == f"openai.responses.{use.key}":
        return True
    before = reads_leading_to(context, use)
    before += [
        r for read in before if read.key in WRAPPERS for r in reads_leading_to(context, read)
    ]
    return bool(before) and all(read.key in ("responses", *WRAPPERS) for read in before)


def _sdk_calls(context: Context, node: Node) -> Iterator[ResponsesCall]:
    graph = context.graph
    resource = graph.cell(node)
    reads = [use for use in resource.uses if use.kind == "attribute"]
    wrapped = [use for r in reads if r.key in WRAPPERS and r.result for use in r.result.uses]
    for method in (use for use in (*reads, *wrapped) if use.key in METHODS):
        values = graph.results(method)
        for use in dict.fromkeys(use for value in values for use in graph.uses(value)):
            if use.kind == "call" and use.call and calls_responses(context, use.cell):
                given = options.of_arguments(context, use.call.arguments)
                call = ResponsesCall(context, use, str(method.key), given, method in wrapped)
                if _is_the_sdk(call, values):
                    yield call


def _is_the_sdk(call: ResponsesCall, methods: list[Outside]) -> bool:
    """A client that cannot be traced counts if its annotation or the call's keywords show it."""
    context, roots = call.context, {method.root for method in methods if method.root}
    packages = {root.partition(".")[0] for root in roots}
    if packages & providers.LOOK_ALIKES:
        return False
    is_traced = any(root.startswith(f"{sdk}.") for root in roots for sdk in providers.SDK_MODULES)
    if is_traced or not context.graph.is_complete:
        return True
    if roots:
        return False
    causes = (cause.node for method in methods for cause in context.graph.causes(method))
    hints = (node.annotation for node in causes if isinstance(node, cst.Param) and node.annotation)
    is_annotated = any(re.search(r"OpenAI\b", context.tree.text(hint)) for hint in hints)
    return is_annotated or bool(call.options["model"] and call.options["input"])


def _posts(context: Context, string: Node) -> Iterator[ResponsesCall]:
    """Only posts to OpenAI's own host: another server may answer with other fields."""
    for use in uses_of_url(context, string):
        roots = unseen.callee_roots(context, use)
        if use.given and not use.nested and all(r.startswith(_HTTP_LIBRARIES) for r in roots):
            post = Post(context, next(each for each in use.given.uses if each.call), [])
            ends = context.graph.strings(use.cell)
            starts = _base_urls(context, use) if all(end[:1] == "/" for end in ends) else {""}
            urls = {start.rstrip("/") + end.rstrip("/") for start in starts for end in ends}
            if post.verb in ("post", "request") and _ENDPOINT in urls:
                if all(url.endswith("/responses") for url in urls):
                    yield ResponsesCall(context, post.use, "post", post.requests[0].options, True)


def _base_urls(context: Context, use: Use) -> set[str]:
    """Those of the HTTP clients whose method gets this argument."""
    method = use.given.maker if use.given else None
    clients = context.present(method.cell) if method else []
    given = (o for client in clients for o in origins.arguments(context, client)["base_url"])
    return {url for option in given for url in context.graph.strings(option.cell)}
