"""Responses are stored unless the call says otherwise; chat completions were not."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Constant, Container
from migrate_responses.rewrite.edits import Append, CannotRewrite, Wrap, text
from migrate_responses.rules.common import keys
from migrate_responses.syntax import nodes


def explicit(context: Context, request: Request, option: Option) -> Steps:
    """An explicit value stays, but None and NOT_GIVEN would now mean "stored"."""
    values = context.graph.origins(option.cell)
    are_flags = all(isinstance(getattr(value, "value", None), bool) for value in values)
    if context.settings.store or (are_flags and not options.may_be_absent(context, option)):
        return
    yield from keys.changes(context, option)
    if options.is_unset(context, option):
        yield text(option.value, "False")
    elif options.may_be_absent(context, option) or not all(isinstance(v, Constant) for v in values):
        yield Wrap(option.value, ("bool(",), (")",))


def default(context: Context, request: Request) -> Steps:
    """Add `store=False`, unless the call surely sets `store` itself."""
    given = request.options["store"]
    if context.settings.store or any(_is_certain(context, request, option) for option in given):
        return
    arguments = [argument for argument in request.call.arguments if argument.node]
    spread = next((argument for argument in arguments if argument.star == "**"), None)
    if spread and isinstance(spread.node, cst.Arg) and (given or request.options.unseen):
        yield Wrap(spread.node.value, ('{"store": False, **',), ("}",))
        return
    named = [option for option in request.options if option.home is None]
    last = named[-1].node if named else spread and spread.node
    call = context.tree.parent(last) if isinstance(last, cst.Arg) else None
    if not isinstance(call, cst.Call) or (not named and _is_thread(call)):
        raise CannotRewrite(request.call.node, "there is no place for `store=False`")
    before = call.args[-1] if call.args[-1].star and named else None
    yield Append(call, named[-1].like("store", "False") if named else ("store=False",), before)


def _is_thread(call: cst.Call) -> bool:
    """Whether the options travel as `kwargs=`, as with `Thread(target=create, kwargs=...)`."""
    return any(nodes.dotted(argument.keyword) == "kwargs" for argument in call.args)


def _is_certain(context: Context, request: Request, option: Option) -> bool:
    """Whether the option is an argument, or written in the only dict that can be spread."""
    if option.home is None:
        return True
    spread = (argument for argument in request.call.arguments if argument.star == "**")
    in_display = isinstance(option.home, Container) and option.holder is option.home.node
    dicts = request.options.dicts
    is_removed = any(
        u.key == "store" and u.kind != "set-item" for d in dicts for u in context.graph.uses(d)
    )
    return (
        in_display
        and not is_removed
        and any(context.present(each.cell) == [option.home] for each in spread)
    )
