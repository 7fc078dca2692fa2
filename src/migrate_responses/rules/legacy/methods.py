"""One call: the current SDK's method, on the module or on a client, with its keywords."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import ESCAPES, Cell, Container
from migrate_responses.queries import effects, testcode, unseen
from migrate_responses.rewrite.edits import CannotRewrite, Items, Replace, Wrap, text
from migrate_responses.rules.common import keys, removing, shapes
from migrate_responses.rules.legacy import clients, imports, settings
from migrate_responses.rules.legacy.scope import OldCall
from migrate_responses.sdk import legacy
from migrate_responses.syntax import nodes


def method(context: Context, call: OldCall) -> Steps:
    assert call.row is not None
    if not isinstance(call.node, cst.Attribute):
        raise CannotRewrite(call.node, "the method is reached through `getattr`")
    for use in call.method_uses:
        if use.kind in ESCAPES and not testcode.holds(context, use.node):
            yield unseen.escape(context, use, "method-escapes", f"the `{call.method}` method")
    if clients.is_needed(call):
        yield from clients.own_client(context, call)
    else:
        yield text(call.node.attr, call.row.name)
    for request in call.requests:
        yield from _callees(context, call, request)
        yield from _positional(request, call.row)
        yield from _spread(context, request)
        yield from (Then(_keyword, call, request, option) for option in request.options)


def _callees(context: Context, call: OldCall, request: Request) -> Steps:
    """Keywords that change must not also go to another function."""
    assert call.row is not None
    changes = any(option.name not in call.row.keywords for option in request.options)
    for value in context.present(request.use.cell) if changes else ():
        is_the_sdks = (getattr(value, "root", None) or "").startswith("openai.")
        if not is_the_sdks and not testcode.holds(context, value.node):
            named = context.code(value.node or request.use.node)
            yield Problem("other-sdk", request.use.node, f"the same arguments may go to {named}")


def _positional(request: Request, row: legacy.Method) -> Steps:
    for number, argument in enumerate(request.call.positional):
        node = argument.node
        if argument.star and not _may_hold_arguments(request, argument.cell):
            continue
        if argument.star or number >= len(row.positional) or not isinstance(node, cst.Arg):
            raise CannotRewrite(request.call.node, "the current SDK takes keywords only")
        if request.site.context.tree.parent(node) is not request.site.context.tree.parent(
            request.site.node
        ):
            raise CannotRewrite(node, "this argument needs a keyword, and is handed on by position")
        yield Items(node, ((f"{row.positional[number]}=", node.value),))


def _may_hold_arguments(request: Request, cell: Cell) -> bool:
    """A wrapper's `*args` is empty if all its callers pass keywords."""
    return bool(request.site.context.elements(cell))


def _spread(context: Context, request: Request) -> Steps:
    """Options from out of sight may be `api_base` or another that the current SDK refuses."""
    for value, cell in request.options.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "an option")
    for container in request.options.dicts:
        yield from shapes.modified_unseen(context, container, "unseen-options", "a dict of options")


def _keyword(context: Context, call: OldCall, request: Request, option: Option) -> Steps:
    assert call.row is not None
    name = option.name
    if name in legacy.DEPLOYMENTS:
        yield from _deployment(context, call, request, option)
    elif name == "request_timeout":
        yield from _time_limit(context, option)
    elif name == "timeout":  # it only bounded the retries on status 409
        yield from removing.remove(context, option)
    elif name == "headers":
        yield from keys.rename(context, option, "extra_headers")
    elif name not in (*call.row.keywords, *legacy.OF_A_CLIENT):
        uses = (use for each in request.options.dicts for use in context.graph.uses(each))
        if option.home is None or not any(use.key == name for use in uses):  # it is taken out
            message = f"the current SDK has no keyword `{name}`; the old one sent it to the server"
            may_go = option.home is not None
            yield Problem("old-sdk-feature", option.node, message, final=True, by_absence=may_go)


def _deployment(context: Context, call: OldCall, request: Request, option: Option) -> Steps:
    """On Azure it went into the URL, and any `model` was ignored."""
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    is_azure = request.strings("api_type") == {"azure"} or settings.is_azure(
        context, call.scope, option.node
    )
    needs_azure = call.resource == legacy.CHAT or settings.uses_azure(context, call.scope)
    models = request.options["model"]
    others = [each for name in legacy.DEPLOYMENTS for each in request.options[name]]
    is_sure = option.is_item and not options.may_be_none(context, option) and len(others) == 1
    if (not is_azure and models) or (is_azure is False and needs_azure):
        message = f"`{option.name}` names a deployment, and the source does not show Azure"
        fix = 'Set `openai.api_type = "azure"` in the code, or pass `model` alone.'
        yield Problem("old-sdk-setting", option.node, message, fix=fix, final=True)
    elif models and not (is_sure and all(each.holder is option.holder for each in models)):
        message = f"`{option.name}` and `model` must become one, and either may be missing"
        yield Problem("azure-deployment", option.node, message, final=True)
    else:
        yield from keys.rename(context, option, "model")
        for model in models:
            if effects.acts(context, model.value):
                raise CannotRewrite(model.node, "`model` must go, but its value has an effect")
            yield Items(model.node)


def _time_limit(context: Context, option: Option) -> Steps:
    """None meant the default, and now means no limit."""
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    yield from keys.rename(context, option, "timeout")
    value = option.value
    if isinstance(value, cst.Tuple) and len(value.elements) == 2:
        connect, read = (element.value for element in value.elements)
        if not all(nodes.is_literal(each) or nodes.dotted(each) for each in (connect, read)):
            raise CannotRewrite(value, "these two limits must change places")
        timeout = f"{imports.module(context, value)}.Timeout("
        yield Replace(value, (timeout, read, ", connect=", connect, ")"))
    elif any(isinstance(each, Container) for each in context.present(option.cell)):
        raise CannotRewrite(value, "a pair of limits has a rewrite only where the call spells it")
    elif options.may_be_none(context, option):
        yield Wrap(value, (), (f" or {legacy.DEFAULT_TIME_LIMIT}",), loose=True)
