"""Both token limits become `max_output_tokens`, which must be at least 16."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import GAP, Computed, Constant
from migrate_responses.flow.queries import paths
from migrate_responses.queries import amounts, deployed, effects
from migrate_responses.rewrite.edits import Helper, Verbatim, Wrap, text
from migrate_responses.rules.common import keys, removing
from migrate_responses.sdk.keywords import LEAST_LIMIT
from migrate_responses.sdk.reasoning import reasons
from migrate_responses.syntax import nodes

_NAME = "max_output_tokens"
_ROOM_TO_REASON = 1000  # tokens; a lower limit gets a note
_AT_LEAST = Helper(
    "_token_limit",
    lambda _: (
        f'''\
def _token_limit(limit: ${{typing.Any}}) -> ${{typing.Any}}:
    """The limit, if there is one, raised to the least that Responses takes."""
    return limit and max(limit, {LEAST_LIMIT})
'''
    ),
)


def token_limit(context: Context, request: Request, option: Option) -> Steps:
    rivals = _rivals(request, option)
    in_use = [rival for rival in rivals if not options.is_unset(context, rival)]
    if rivals and options.is_unset(context, option) and (in_use or option.name == "max_tokens"):
        yield from removing.remove(context, option)
        return
    if not in_use:
        yield from keys.rename(context, option, _NAME)
    elif len(in_use) == 1 and _can_merge(context, option, in_use[0]):
        if context.tree.spot(option.node).start < context.tree.spot(in_use[0].node).start:
            either = (option.value, " or ", in_use[0].value)
            yield from keys.merge(context, option, in_use[0], _NAME, either)
    else:
        message = "both `max_tokens` and `max_completion_tokens` may be given"
        yield Problem("cannot-rewrite", option.node, message, fix="Pass only one of them.")
    yield from raised(context, option)
    yield from spent_on_reasoning(context, request, option)


def spent_on_reasoning(context: Context, request: Request, option: Option) -> Steps:
    """A note where every model that the source names reasons, and every limit is small."""
    limits = [constant.value for constant in context.constants(option.cell)]
    numbers = [limit for limit in limits if isinstance(limit, int)]
    if not numbers or max(numbers) >= _ROOM_TO_REASON:
        return
    models, efforts = (
        {name for given in request.options[key] for name in deployed.strings(context, given)}
        for key in ("model", "reasoning_effort")
    )
    models.discard(GAP)
    if models and all(reasons(model, efforts) for model in models):
        message = f"`{min(models)}` may spend all {max(numbers)} tokens on reasoning"
        yield Problem("limit-with-reasoning", option.node, message, severity="note")


def raised(context: Context, option: Option) -> Steps:
    """Problems for the limits that are too low, and the edit that their flag allows."""
    small = amounts.below(context, option.cell, LEAST_LIMIT)
    for amount in {each.value: each for each in reversed(small)}.values():
        limit, least = f"a limit of {amount.number:g}", "the least that Responses takes"
        said = f"{amount.origin} {limit}, below" if amount.origin else f"{limit} is below"
        yield Problem(
            "token-limit",
            amount.value.node or option.node,
            f"{said} {least}, {LEAST_LIMIT}",
            "--allow raise-token-limit",
            trail=paths.trail(amount.value, option.cell),
            final=True,
        )
    if not small:
        return
    value = option.value
    if nodes.is_literal(value):
        yield text(value, str(LEAST_LIMIT))
    elif _is_always_a_number(context, option):
        yield Wrap(value, ("max(",), (f", {LEAST_LIMIT})",))
    elif nodes.dotted(value) and not effects.acts(context, value):
        yield Wrap(value, (Verbatim(context.tree.text(value)), " and max("), (f", {LEAST_LIMIT})",))
    else:
        yield Wrap(value, (_AT_LEAST, "("), (")",))


def _is_always_a_number(context: Context, option: Option) -> bool:
    written = option.value
    if isinstance(written, cst.Call) and nodes.dotted(written.func) in ("int", "round", "len"):
        return True
    values = context.graph.origins(option.cell)
    are_numbers = all(isinstance(value, Constant | Computed) for value in values)
    return are_numbers and not options.may_be_absent(context, option)


def _can_merge(context: Context, one: Option, other: Option) -> bool:
    """Chat refuses two limits, so of two that stand side by side at most one is set."""
    pair = (one, other)
    return (
        one.is_item
        and one.holder is other.holder
        and any(options.may_be_absent(context, each) for each in pair)
        and not any(effects.acts(context, each.value) for each in pair)
    )


def _rivals(request: Request, option: Option) -> list[Option]:
    """The other limit, where both would be passed at once rather than on different paths."""
    if not request.options[keys.SYNONYMS[option.name]]:
        return []
    spreads = _spreads(request.site.context, request)
    apart = [spread for spread in spreads if option not in spread[option.name]]
    return [
        other
        for other in request.options[keys.SYNONYMS[option.name]]
        if None in (other.home, option.home)
        or other.holder is option.holder
        or any(other in spread[other.name] for spread in apart)
    ]


@remembered
def _spreads(context: Context, request: Request) -> list[Options]:
    return [options.of_arguments(context, [each]) for each in request.call.arguments if each.star]
