"""Options that come from configuration are checked where the model is made."""

import textwrap
from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Step, Steps
from migrate_responses.rewrite.edits import Helper, Wrap
from migrate_responses.rules.common import adapting
from migrate_responses.rules.langchain import versions
from migrate_responses.rules.langchain.models import Model
from migrate_responses.sdk import keywords, langchain
from migrate_responses.syntax.tree import Node

_STORES, _RAISES_LIMITS = "stores", "raises-limits"  # the helper's features, beside dropped names
_KNOWN = (*langchain.CONFIGURABLE, *keywords.LIMITS, *keywords.CHAT_ONLY)


def checked(context: Context, model: Model, steps: list[Step]) -> Steps:
    """The steps for options that are out of sight, and the check that can lift their problems."""
    hidden = [step for step in steps if isinstance(step, Problem) and not step.flag]
    can_route = context.settings.grants(adapting.ROUTING)  # which raises for no option
    spreads = _spreads(context, model) if hidden and not can_route else []
    if not spreads:
        yield from steps
        return
    for step in steps:
        yield replace(step, flag=adapting.FLAG) if isinstance(step, Problem) else step
    settings = context.settings
    features = {*settings.drop, *([_STORES] if settings.store else ())}
    features |= {_RAISES_LIMITS} if "raise-token-limit" in settings.allow else set()
    helper = Helper("_for_responses", _source, frozenset(features))
    yield from (Wrap(each, (helper, "("), (")",)) for each in spreads)


def _spreads(context: Context, model: Model) -> list[Node]:
    """The dicts of options in the model's call, if a check of them is all that it takes."""
    call, given = model.node, model.options
    if not isinstance(call, cst.Call) or model.subclass or model.method == langchain.INIT:
        return []
    if versions.has_old_defaults(context, call):  # the dict may hold the `temperature` to be added
        return []
    if model.providers == {"azure_openai"}:
        if not given["azure_deployment"] or not given["api_version"]:
            return []
    if any(option.home and option.name not in _KNOWN for option in given):
        return []
    arguments = [each.node for each in model.requests[0].call.arguments]
    if any(each not in call.args for each in arguments):  # some are a partial's
        return []
    return [
        each.value
        for each in call.args
        if each.star == "**" or (each.keyword and each.keyword.value == "model_kwargs")
    ]


def _source(features: frozenset[str]) -> str:
    same = [*sorted(langchain.CONFIGURABLE), *(["store"] if _STORES in features else ())]
    idle = {name: values[0] for name, values in keywords.CHAT_ONLY.items() if values}
    idle |= {"use_responses_api": True} | ({} if _STORES in features else {"store": False})
    dropped = sorted(features - {_STORES, _RAISES_LIMITS})
    is_idle = "name in idle and value in (None, idle[name])"
    least = keywords.LEAST_LIMIT
    on_low_limit = f'raise ValueError(f"Responses needs {{name}} to be at least {least}")'
    return f'''\
def _for_responses(options: ${{typing.Any}}) -> ${{typing.Any}}:
    """A model's options for Responses. One that has no equivalent raises."""
    same = {_display("[]", [f'"{name}"' for name in same])}
    idle = {_display("{}", [f"{name!r}: {value!r}" for name, value in idle.items()])}
    dropped = {_display("[]", [f'"{name}"' for name in dropped])}
    kept = {{}}
    for name, value in options.items():
        if name in dropped or ({is_idle}):
            continue
        if name == "model_kwargs":
            value = _for_responses(value)
        elif name in ("max_tokens", "max_completion_tokens"):
            if value is not None and int(value) < {least}:
                {f"value = {least}" if _RAISES_LIMITS in features else on_low_limit}
        elif name not in same and value is not None and (value or name != "streaming"):
            raise ValueError(f"The option {{name}} is not checked for Responses")
        kept[name] = value
    return kept
'''


def _display(brackets: str, items: list[str]) -> str:
    line = ", ".join(item.replace("'", '"').replace(" ", "\0") for item in items)
    rows = textwrap.wrap(line, 70, break_on_hyphens=False)
    inner = "".join(f"\n        {row}" for row in rows) + ",\n    " if len(rows) > 1 else line
    return brackets[0] + inner.replace("\0", " ") + brackets[1]
