"""Options that a model refuses while it reasons."""

from collections.abc import Iterator

from migrate_responses.checks import guards
from migrate_responses.checks.calls import ResponsesCall, calls_responses
from migrate_responses.checks.sent import dicts_in, is_always_given
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import GAP, Use
from migrate_responses.sdk import providers
from migrate_responses.sdk.reasoning import NEVER_REASON, reasons

_REFUSE_TOOLS_WITH_EFFORT = ("gpt-5.[4-9]*", "gpt-[6-9]*")
_REFUSE_TOOLS_BY_DEFAULT = ("gpt-5.[6-9]*", "gpt-[6-9]*")
_ACCEPT_NO_EFFORT = ("gpt-5.[1-6]", "gpt-5.[1-6]-*")  # some later ones refuse "none"


def check_chat(context: Context, request: Request) -> Iterator[Problem]:
    given = request.options
    efforts = given["reasoning_effort"]
    for rule in (_temperature, _tools_with_reasoning):
        for problem in rule(context, given, efforts):
            if not _is_dispatched(context, request.use, given):
                yield problem


def check_responses(call: ResponsesCall) -> Iterator[Problem]:
    if call.options["temperature"]:
        for problem in _temperature(call.context, call.options, _efforts(call)):
            if not _is_dispatched(call.context, call.use, call.options):
                yield problem


def may_put_other_items_first(call: ResponsesCall) -> bool:
    """Whether the call offers tools, or a model that is seen to reach it reasons."""
    offers_tools = any(call.context.present(option.cell) for option in call.options["tools"])
    return offers_tools or any(_which_reason(call))


def always_reasons(call: ResponsesCall) -> bool:
    """Whether models are seen to reach the call, and each puts a reasoning item in its output."""
    answers = _which_reason(call)
    return bool(answers) and all(answers)


def _which_reason(call: ResponsesCall) -> list[bool]:
    efforts = _strings(call.context, _efforts(call))
    return [
        reasons(name, efforts) for name in _strings(call.context, call.options["model"]) - {GAP}
    ]


def _tools_with_reasoning(
    context: Context, given: Options, efforts: list[Option]
) -> Iterator[Problem]:
    """The graph pairs any value with any other, so each model and effort must be a refused one."""
    names = _strings(context, given["model"]) - {GAP} if given["tools"] else set()
    if not _all_match(names, _REFUSE_TOOLS_WITH_EFFORT) or given["extra_body"]:
        return
    levels = _strings(context, efforts)
    if given.unseen or any(level == "none" or GAP in level for level in levels):
        return
    tools = [
        option
        for option in given["tools"]
        if any(fields["function"] for fields in dicts_in(context, [option]))
    ]
    coincide = any(is_always_given(context, option) for option in (*tools, *efforts))
    if tools and (_all_match(names, _REFUSE_TOOLS_BY_DEFAULT) or (levels and coincide)):
        message = f"`{min(names)}` refuses function tools on Chat Completions while it reasons"
        can_stop = _all_match(names, _ACCEPT_NO_EFFORT)
        fix = 'Move the call to Responses, or pass `reasoning_effort="none"`.' if can_stop else ""
        yield Problem("tools-with-reasoning", tools[0].node, message, fix=fix, severity="fault")


def _temperature(context: Context, given: Options, efforts: list[Option]) -> Iterator[Problem]:
    """Only a written temperature counts: one that is set on a branch may depend on the model."""
    written = [option for option in given["temperature"] if is_always_given(context, option)]
    custom = [o for o in written if any(c.value != 1 for c in context.constants(o.cell))]
    names = _strings(context, given["model"]) - {GAP} if custom else set()
    if names and all(reasons(name, _strings(context, efforts)) for name in names):
        message = f"`{min(names)}` may refuse a `temperature` while it reasons"
        yield Problem("temperature-with-reasoning", custom[0].node, message, severity="note")


def _is_dispatched(context: Context, call: Use, given: Options) -> bool:
    """Whether the model may never get here: its name is examined, or has another call to go to."""
    names = (name for option in given["model"] for name in context.constants(option.cell))
    uses = [use for name in names for use in context.graph.uses(name) if use.node is not call.node]
    others = [use for use in uses if use.kind == "argument" and use.key in ("model", None)]
    return (
        any(use.kind in ("compare", "contains", "attribute") for use in uses)
        or any(use.given and calls_responses(context, use.given) for use in others)
        or guards.has_alternative(context.tree, call.node, (u.node for u in others if u.key))
    )


def _efforts(call: ResponsesCall) -> list[Option]:
    settings = dicts_in(call.context, call.options["reasoning"])
    return [option for fields in settings for option in fields["effort"]]


def _all_match(names: set[str], patterns: tuple[str, ...]) -> bool:
    return bool(names) and all(
        providers.matches(name, patterns) and not providers.matches(name, NEVER_REASON)
        for name in names
    )


def _strings(context: Context, given: list[Option]) -> set[str]:
    present = (option for option in given if context.present(option.cell))
    return {text for option in present for text in context.graph.strings(option.cell)}
