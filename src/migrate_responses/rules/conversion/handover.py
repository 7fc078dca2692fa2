"""Put one of the adapter's functions in place of the SDK's method."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Constant
from migrate_responses.rewrite.edits import Append, Imported, Replace, Template
from migrate_responses.rules.common import adapting
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

STREAM_FLOOR = "1.98.0"  # before it, a failed stream passes unseen


def call_of(context: Context, site: Site) -> cst.Call | None:
    """The call, if the method is called where it is named."""
    parent = context.tree.parent(site.node)
    return parent if isinstance(parent, cst.Call) and parent.func is site.node else None


def client_of(site: Site) -> Node | None:
    """The `client` of `client.chat.completions.create`, if it is written in one piece."""
    node = site.node
    for name in (site.method, "completions", "chat"):
        if not isinstance(node, cst.Attribute) or node.attr.value != name:
            return None
        node = node.value
    return node.value if isinstance(node, cst.Attribute) and node.attr.value == "beta" else node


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
    if site.wrapper:
        message = f"`{site.wrapper}` hands on the HTTP body, which no adapter converts"
        yield Problem("cannot-rewrite", site.node, message)
        return
    if may_stream(context, site):
        yield Floor(STREAM_FLOOR)
    function, call = adapting.function(context, name, site.node), call_of(context, site)
    if call is None:
        bound = (Imported("functools", "partial"), "(", function, ", ", *first, ")")
        yield Replace(site.node, bound)
    else:
        yield Replace(site.node, (function,))
        yield Append(call, first, call.args[0] if call.args else None)
    message = f"the call goes through `{name}`"
    flag = adapting.ROUTING if site.how == "routed" else adapting.FLAG
    yield Problem("adapter-added", site.node, message, flag, severity="note")


def is_true(node: Node) -> bool | None:
    """The truth of a literal; None for any other expression."""
    return bool(nodes.literal(node)) if nodes.is_literal(node) else None
