"""Both token limits become `max_output_tokens`, which must be at least 16."""

import operator
from collections.abc import Callable

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Constant, Value
from migrate_responses.flow.queries import paths
from migrate_responses.rewrite.edits import Verbatim, Wrap, text
from migrate_responses.rules.common import keys
from migrate_responses.syntax import nodes

LEAST_LIMIT = 16
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    cst.Add: operator.add,
    cst.Subtract: operator.sub,
    cst.Multiply: operator.mul,
    cst.FloorDivide: operator.floordiv,
}


def token_limit(context: Context, request: Request, option: Option) -> Steps:
    rivals = _rivals(request, option)
    is_contested = any(context.present(rival.cell) for rival in rivals)
    if (
        rivals
        and not context.present(option.cell)
        and (is_contested or option.name == "max_tokens")
    ):
        yield from keys.remove(context, option)
        return
    if is_contested:
        message = "both `max_tokens` and `max_completion_tokens` may be given"
        yield Problem("cannot-rewrite", option.node, message, fix="Pass only one of them.")
    yield from keys.rename(context, option, "max_output_tokens")
    yield from raised(context, option)


def raised(context: Context, option: Option) -> Steps:
    small = _small_limits(context, option)
    for value, number in small:
        message = f"a limit of {number:g} is below the least that Responses takes, {LEAST_LIMIT}"
        node, trail = value.node or option.node, paths.trail(value, option.cell)
        yield Problem(
            "token-limit", node, message, "--allow raise-token-limit", trail=trail, final=True
        )
    if small and nodes.is_literal(option.value):
        yield text(option.value, str(LEAST_LIMIT))
    elif small:
        guard = f"{context.tree.text(option.value)} and " * context.may_be_absent(option.cell)
        yield Wrap(option.value, (Verbatim(guard), "max("), (f", {LEAST_LIMIT})",))


def _rivals(request: Request, option: Option) -> list[Option]:
    """The other limit, where both would be passed at once rather than on different paths."""
    spreads = [
        options.of_arguments(request.site.context, [a]) for a in request.call.arguments if a.star
    ]
    apart = [spread for spread in spreads if option not in spread[option.name]]
    return [
        other
        for other in request.options[keys.SYNONYMS[option.name]]
        if None in (other.home, option.home)
        or other.holder is option.holder
        or any(other in spread[other.name] for spread in apart)
    ]


def _small_limits(context: Context, option: Option) -> list[tuple[Value, float]]:
    numbers = ((v, n) for v in context.present(option.cell) for n in _numbers(context, v))
    return [(value, number) for value, number in numbers if number < LEAST_LIMIT]


def _numbers(context: Context, value: Value, depth: int = 0) -> list[float]:
    """The numbers that a constant, or arithmetic on constants, can be."""
    if isinstance(value, Constant):
        number = (
            int(value.value)
            if isinstance(value.value, str) and value.value.isdecimal()
            else value.value
        )
        return [number] if isinstance(number, int | float) else []
    node = value.node
    if (
        not isinstance(node, cst.BinaryOperation)
        or type(node.operator) not in _ARITHMETIC
        or depth > 2
    ):
        return []
    left, right = (
        [n for side in context.present(operand) for n in _numbers(context, side, depth + 1)]
        for operand in (node.left, node.right)
    )
    return [_ARITHMETIC[type(node.operator)](a, b) for a in left[:8] for b in right[:8] if b]
