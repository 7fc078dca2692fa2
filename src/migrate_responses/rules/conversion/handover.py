"""Put one of the adapter's functions in place of the SDK's method."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Constant
from migrate_responses.queries import unseen
from migrate_responses.queries.sites import chats_before
from migrate_responses.rewrite.edits import Append, Replace, Template
from migrate_responses.rules.common import adapting
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

STREAM_FLOOR = "1.98.0"  # before it, a failed stream passes unseen
_SIGNATURES = ("inspect.signature", "inspect.getfullargspec", "typing.get_type_hints")
_BESIDE_THE_BODY = (
    "headers", "status_code", "request_id", "elapsed", "retries_taken", "http_version",
)  # fmt: skip


def call_of(context: Context, site: Site) -> cst.Call | None:
    """The call, if the method is called where it is named."""
    return nodes.invocation(context.tree, site.node)


def client_of(site: Site) -> Node | None:
    """The `client` of `client.chat.completions.create`, if it is written in one piece."""
    owner, tree = chat_owner(site), site.context.tree
    chats = (chat for each in site.resources for chat in chats_before(site.context, each))
    if owner is None or not all(tree.holds(site.node, chat.node) for chat in chats):
        return None
    return _before(owner, "beta") or owner


def chat_owner(site: Site) -> Node | None:
    """What `.chat` is read from, past a `with_raw_response` wherever that stands."""
    node: Node | None = site.node
    wrapper = site.wrapper
    for name in (site.method, "completions", "chat"):
        node = _before(node, name)
        if wrapper and (inner := _before(node, wrapper)):
            node, wrapper = inner, None
    return None if wrapper else node


def _before(node: Node | None, name: str) -> Node | None:
    return node.value if isinstance(node, cst.Attribute) and node.attr.value == name else None


def may_stream(context: Context, site: Site) -> bool:
    if site.method != "create":
        return site.method == "stream"
    if call_of(context, site) is None or any(r.options.unseen for r in site.requests):
        return True
    given = (option for request in site.requests for option in request.options["stream"])
    values = (value for option in given for value in context.present(option.cell))
    return any(not isinstance(value, Constant) or value.value for value in values)


def replace_method(context: Context, site: Site, name: str, first: Template) -> Steps:
    """Call the adapter's function `name`, with `first` before the method's own arguments."""
    if site.wrapper and (use := _sees_the_body(context, site)):
        message = f"`{site.wrapper}` hands on the HTTP body, which no adapter converts"
        yield Problem("cannot-rewrite", use, message)
        return
    if may_stream(context, site):
        yield Floor(STREAM_FLOOR)
    function, call = adapting.function(context, name, site.node), call_of(context, site)
    if call is None:
        yield from _inspected(context, site)
        bind = adapting.function(context, "bind", site.node)
        yield Replace(site.node, (bind, "(", function, ", ", *first, ")"))
    else:
        yield Replace(site.node, (function,))
        yield Append(call, first, call.args[0] if call.args else None)
    message = f"the call goes through `{name}`"
    flag = adapting.ROUTING if site.how == "routed" else adapting.FLAG
    yield Problem("adapter-added", site.node, message, flag, severity="note")


def _inspected(context: Context, site: Site) -> Steps:
    """What stands in for a method that is handed on has its name, and nothing else of it."""
    graph = context.graph
    for use in (use for method in graph.results(site.use) for use in graph.uses(method)):
        is_read = use.kind == "attribute" and use.key not in ("__name__", "__qualname__")
        if is_read or not unseen.callee_roots(context, use).isdisjoint(_SIGNATURES):
            yield Problem("method-escapes", use.node, "this inspects the SDK's own method")


def _sees_the_body(context: Context, site: Site) -> Node | None:
    """Where a raw response is used for more than its headers, its status and `parse()`."""
    if (site.wrapper, site.method) != ("with_raw_response", "create"):
        return site.node
    graph = context.graph
    pending = [raw for request in site.requests for raw in graph.results(request.use)]
    for use in (use for raw in pending for use in graph.uses(raw)):
        if use.kind == "attribute" and use.key == "http_response":
            pending += graph.results(use)
        elif use.kind == "attribute" and use.key == "parse":
            if any(call.arguments for call in use.calls):
                return use.node
        elif use.kind not in ("test", "compare") and use.key not in _BESIDE_THE_BODY:
            return use.node
    return None if pending else site.node


def is_true(node: Node) -> bool | None:
    """The truth of a literal; None for any other expression."""
    return bool(nodes.literal(node)) if nodes.is_literal(node) else None
