"""A client for one call: one that is awaited, or that has its own key or URL.

A client ignores the settings on the module, so it is made at the call and given each of them.
"""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Steps
from migrate_responses.queries import effects
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Comments,
    Items,
    Operand,
    Piece,
    Replace,
    Template,
    Wrap,
)
from migrate_responses.rules.legacy import imports, retries, settings
from migrate_responses.rules.legacy.scope import OldCall
from migrate_responses.sdk import legacy
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_NAMES = ("client", "openai_client", "sdk_client")


def is_needed(call: OldCall) -> bool:
    given = (request.options[name] for request in call.requests for name in legacy.OF_A_CLIENT)
    return call.is_async or any(given)


def own_client(context: Context, call: OldCall) -> Steps:
    assert call.row is not None
    invocation = nodes.invocation(context.tree, call.node)
    if invocation is None:
        if call.requests:
            raise CannotRewrite(call.node, "this needs a client, and is not called where it stands")
        return
    own = _own_options(context, call)
    yield from (Items(option.node) for option in own.values())
    made = _construction(context, call, own)
    method = f".{legacy.RESOURCES[call.resource].name}.{call.row.name}"
    statement, name = _statement_led_by(context, invocation), _free_name(context, call)
    if statement and name:
        yield Wrap(statement, (f"{name} = ", *made, "\n"), ())
        yield Replace(call.node, (name + method,))
    else:
        yield Replace(call.node, (*made, method))


def _own_options(context: Context, call: OldCall) -> dict[str, Option]:
    found = {}
    for option in call.requests[0].options:
        if option.name in legacy.OF_A_CLIENT:
            if option.home is not None or effects.acts(context, option.value):
                reason = f"`{option.name}` must move to a client, and cannot be taken from here"
                raise CannotRewrite(option.node, reason)
            found[option.name] = option
    return found


def _construction(context: Context, call: OldCall, own: dict[str, Option]) -> Template:
    module = imports.module(context, call.node)
    is_azure = settings.is_azure(context, call.scope, call.node)
    if "api_type" in own:
        kind = nodes.string(own["api_type"].value)
        has_all = own.keys() >= {"api_base", "api_key"} or is_azure == (kind == "azure")
        if kind not in ("azure", "open_ai", "openai") or not has_all:
            raise CannotRewrite(own["api_type"].node, "the source does not show which client it is")
        is_azure = kind == "azure"
    if is_azure is None:
        raise CannotRewrite(call.node, "this needs a client, which may or may not be Azure's")
    names = {"api_key": "api_key", "organization": "organization", "api_base": "base_url"}
    if is_azure:
        names |= {"api_base": "azure_endpoint", "api_version": "api_version"}
    items = [item for old, new in names.items() for item in _argument(context, call, own, old, new)]
    if is_azure and not any(item[0] == "api_key=" for item in items):
        items.insert(0, ("api_key=", *settings.KEY_FROM_THE_ENVIRONMENT))
    if proxies := settings.assigned(context, call.scope)["proxy"]:
        raise CannotRewrite(proxies[0].node, "a call with a client of its own would miss the proxy")
    if retries.are_the_programs(context, call):
        items.append(("max_retries=0",))
    joined: list[Piece] = [piece for item in items for piece in (", ", *item)][1:]
    return (f"{module}.{'Async' * call.is_async}{'Azure' * is_azure}OpenAI(", *joined, ")")


def _argument(
    context: Context, call: OldCall, own: dict[str, Option], old: str, new: str
) -> Iterator[Template]:
    """The call's own value, or else the module's. None leaves it to the environment, as before."""
    is_set = bool(settings.assigned(context, call.scope)[old])
    shared = f"{imports.module(context, call.node)}.{new}"
    if old not in own:
        yield from [(f"{new}=", shared)] if is_set else ()
    elif is_set and options.may_be_none(context, own[old]):
        yield (f"{new}=", Operand(own[old].value), f" or {shared}", Comments(own[old].node))
    else:
        yield (f"{new}=", own[old].value, Comments(own[old].node))


def _statement_led_by(context: Context, call: cst.Call) -> Node | None:
    """The statement on a line of its own that starts by evaluating the call."""
    tree, node = context.tree, call
    for outer in tree.ancestors(node):
        if isinstance(outer, cst.Assign | cst.AnnAssign | cst.Return | cst.Expr):
            line = tree.parent(outer)
            is_alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
            in_a_class = isinstance(
                tree.enclosing(call, cst.ClassDef, cst.FunctionDef), cst.ClassDef
            )
            return outer if is_alone and not in_a_class else None
        if not isinstance(outer, cst.Await | cst.Attribute | cst.Subscript):
            return None
    return None


def _free_name(context: Context, call: OldCall) -> str | None:
    code = context.tree.source(call.node).blanked
    return next((name for name in _NAMES if not re.search(rf"(?<![\w.]){name}\b", code)), None)
