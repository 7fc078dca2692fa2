"""A post's URL and body. The body's keys go through the same rules as the SDK's keywords."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Needs, Problem, Skip, Steps, Then
from migrate_responses.flow.libraries import texts
from migrate_responses.flow.model import GAP, Container, Outside, Value
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import CannotRewrite, Replace, Verbatim
from migrate_responses.rules.client import clients, endpoints
from migrate_responses.rules.common import shapes
from migrate_responses.rules.http import posts
from migrate_responses.rules.http.posts import Post
from migrate_responses.rules.request import keywords
from migrate_responses.syntax.tree import Node


def endpoint(context: Context, post: Post) -> Steps:
    steps = [
        step for option in _addresses(context, post) for step in endpoints.base_url(context, option)
    ]
    is_all_elsewhere = len([s for s in steps if isinstance(s, Problem)]) == len(
        _urls(context, post)
    )
    if is_all_elsewhere and (reason := clients.goes_elsewhere(context, steps)):
        yield Skip(reason)
        return
    yield from steps
    assert post.url is not None
    for url in context.graph.strings(post.url.cell):
        if not url.rstrip("/").endswith(posts.PATH):
            message = "this may also post to another URL"
            yield Problem("cannot-rewrite", post.url.node or post.node, message)
    for value in context.graph.leaves(post.url.cell):
        if value.node and _is_unwritten_url(context, value):
            message = f"this may also post to {context.code(value.node)}, which has no rewrite"
            yield Problem("cannot-rewrite", post.url.node or post.node, message)
    yield from (Then(_path, string) for string in post.urls)


def body(context: Context, post: Post) -> Steps:
    request = post.requests[0]
    if not post.bodies:
        yield Problem("unseen-options", post.node, "the body is not a dict that is sent as JSON")
    for value, cell in request.options.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "the body")
    for container in request.options.dicts:
        yield from shapes.modified_unseen(context, container, "unseen-options", "the body")
    for option in request.options:
        yield Then(keywords.keyword, request, option)
    for option in request.options["stream"]:
        if any(getattr(value, "value", True) for value in context.present(option.cell)):
            yield Problem("unsupported-read", option.node, "raw server-sent events have no rewrite")
    if not context.settings.store:
        dicts = (
            v for cell, _ in post.bodies for v in context.present(cell) if isinstance(v, Container)
        )
        yield from (
            Then(_not_stored, container, bool(request.options["store"])) for container in dicts
        )


def _addresses(context: Context, post: Post) -> list[Option]:
    """The URL, or for a relative one the `base_url` of the client."""
    assert post.url is not None
    own = Option("url", post.url.cell, post.url.node or post.node, context.tree)
    if any("://" in url or url.startswith(GAP) for url in context.graph.strings(own.cell)):
        return [own]
    method = post.use.cell.maker
    made = (v.use for v in context.present(method.cell) if isinstance(v, Outside)) if method else ()
    given = [use.call.keyword("base_url") if use and use.call else None for use in made]
    if not given or not all(given):
        raise CannotRewrite(post.node, "the URL is relative to a base that is not plain to see")
    return [Option("base_url", a.cell, a.node or post.node, context.tree) for a in given if a]


def _urls(context: Context, post: Post) -> list[str]:
    return [
        url for option in _addresses(context, post) for url in context.graph.strings(option.cell)
    ]


def _is_unwritten_url(context: Context, value: Value) -> bool:
    """Whether a function or `%` makes the chat URL, so that no edit of a string reaches it."""
    node = value.node
    is_percent = isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Modulo)
    urls = (
        texts.made(value, context.graph.strings) if is_percent or isinstance(node, cst.Call) else ()
    )
    return any(url.rstrip("/").endswith(posts.PATH) for url in urls)


def _path(context: Context, string: Node) -> Steps:
    last = [*context.tree.within(string, cst.SimpleString, cst.FormattedStringText)][-1]
    yield Replace(last, (Verbatim(context.tree.text(last).replace(posts.PATH, "responses")),))
    for use in posts.uses_of_url(context, string):
        if use.node in context.posts:
            yield Needs(context.posts[use.node], string)
        elif use.kind != "format" and (
            use.nested or unseen.may_modify(context, use) or use.kind != "argument"
        ):
            yield unseen.escape(context, use, "shared-shape", "the URL")


def _not_stored(context: Context, container: Container, is_given: bool) -> Steps:
    written = [o for o in options.of_dict(context, container) if o.holder is container.node]
    if not written or (is_given and not any(option.name == "store" for option in written)):
        raise CannotRewrite(
            container.node or container.entries[0].node, "there is no place for `store`"
        )
    if not is_given:
        yield written[-1].add("store", "False")
        yield Then(shapes.rekeyed, container, frozenset({"store"}), "the body")
