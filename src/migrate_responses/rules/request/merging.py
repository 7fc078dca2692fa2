"""Gather a call's `**` options into one call of the adapter, with the keywords that may clash."""

from itertools import groupby

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Steps
from migrate_responses.queries import effects, order
from migrate_responses.rewrite.edits import CannotRewrite, Comments, Items, Piece, Wrap
from migrate_responses.rules.common import adapting
from migrate_responses.rules.common.keys import SYNONYMS
from migrate_responses.syntax.tree import Node

_IN_TEXT = ("response_format", "verbosity")


def spreads(request: Request) -> list[Node | None]:
    return [argument.node for argument in request.call.arguments if argument.star == "**"]


@remembered
def overlapping(context: Context, request: Request) -> list[Option]:
    """The call's own keywords that would clash with a `**` option once both are converted."""
    options = request.options
    is_class = request.site.method != "create" and not options["verbosity"]
    texts = [] if is_class else [option for name in _IN_TEXT for option in options[name]]
    limits = [option for name in SYNONYMS for option in options[name]]
    found = []
    for given in (texts, limits):
        if options.unseen or any(option.home for option in given):
            found += [option for option in given if option.home is None]
    beside = {context.tree.parent(spread) for spread in spreads(request) if spread}
    # Chat itself refuses two limits, so only one that may be unset can meet another.
    movable = (o for o in found if o not in limits or context.may_be_absent(o.cell))
    return [option for option in movable if option.holder in beside]


def converted(context: Context, request: Request) -> Steps:
    """Wrap the `**` options. With a `partial` only the first of the two calls sets `store`."""
    settings, given = context.settings, spreads(request)
    arguments = [each for each in given if isinstance(each, cst.Arg) and each.star]
    if len(arguments) < len(given):
        raise CannotRewrite(request.call.node, "the options are not spread in place")
    stored = settings.store or any(option.home is None for option in request.options["store"])
    for index, (call, (first, *others)) in enumerate(groupby(arguments, context.tree.parent)):
        items: list[Piece] = []
        own = [each for each in overlapping(context, request) if each.holder is call]
        _check_order(context, first, [*others, *(option.node for option in own)])
        for other in others:
            items += [Comments(other), ", **", other.value]
            yield Items(other)
        for option in own:
            items += [Comments(option.node), f', "{option.name}": ', option.value]
            yield option.remove()
        if items:
            yield Wrap(first.value, ("{**",), (*items, "}"), inner=True)
        dropped = (", drop=", adapting.function(context, "DROPPED", first)) if settings.drop else ()
        store = (", store=None",) if stored or index else ()
        yield from adapting.convert(context, "to_options", first.value, *dropped, *store)


def _check_order(context: Context, first: cst.Arg, moved: list[Node]) -> None:
    """These arguments are to be evaluated in this order, directly after the first spread."""
    call = cst.ensure_type(context.tree.parent(first), cst.Call)
    staying = [argument for argument in call.args if argument not in moved]
    at = staying.index(first) + 1
    merged = [*staying[:at], *moved, *staying[at:]]
    for position, argument in enumerate(call.args):
        overtaken = [
            each for each in call.args[:position] if merged.index(each) > merged.index(argument)
        ]
        if not effects.can_pass(
            context, order.evaluated(argument), map(order.evaluated, overtaken)
        ):
            raise CannotRewrite(argument, "merging the options would change the order of effects")
