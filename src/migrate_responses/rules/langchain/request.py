"""The options of a model, and those that `bind` or `invoke` adds to it."""

from dataclasses import replace

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Needs, Problem, Steps, Then
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Call, Constant, Container
from migrate_responses.queries import unseen
from migrate_responses.rules.common import removing, shapes
from migrate_responses.rules.langchain import models
from migrate_responses.rules.langchain.models import options_of
from migrate_responses.rules.request import limits, parameters
from migrate_responses.sdk import keywords, langchain

# The keywords that a chain hands to its model, and that do not stay as they are.
SENT = (*keywords.CHAT_ONLY, *keywords.LIMITS, "functions", "function_call", "logprobs", "tools")


def of_dicts(context: Context, given: Options) -> Steps:
    for container in given.dicts:
        yield from shapes.modified_unseen(context, container, "unseen-options", "a dict of options")


def of_call(context: Context, call: Call) -> Steps:
    return judge(context, options_of(context, call))


def judge(context: Context, given: Options) -> Steps:
    yield from of_unseen(context, given)
    yield from of_seen(given)


def of_unseen(context: Context, given: Options) -> Steps:
    for value, cell in given.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "an option")


def of_seen(given: Options) -> Steps:
    for name, named in given.by_name.items():
        yield from (Then(_option, name, option) for option in named)


def _option(context: Context, name: str, option: Option) -> Steps:
    if name in langchain.UNCHANGED or name == "model" or not context.present(option.cell):
        return
    if name in keywords.LIMITS:
        yield from limits.raised(context, option)
    elif name in keywords.CHAT_ONLY:
        yield from parameters.lacking(context, replace(option, home=None), name)
        yield from _leaves_its_dict(context, option)
    elif name == "stream_options" or (name == "logprobs" and _is_off(context, option)):
        yield from removing.remove(context, replace(option, home=None))
        yield from _leaves_its_dict(context, option)
    else:
        message = f"`{option.name}` has no known equivalent once LangChain uses Responses"
        yield Problem("unsupported-parameter", option.node, message, final=True)


def _leaves_its_dict(context: Context, option: Option) -> Steps:
    """The models that get the dict must migrate too, and nothing else may miss the option."""
    owners = (cell.owner for cell in option.cell.targets if option.home)
    dicts = [owner for owner in dict.fromkeys(owners) if isinstance(owner, Container)]
    takers = {model.node: model for model in models.in_project(context)} if dicts else {}
    for each in dicts:
        dicts += [copy for copy in each.included_by if copy not in dicts]
        for use in context.graph.uses(each):
            is_read = use.kind in shapes.KEYED and key_of(use) in (None, option.name)
            if use.kind == "argument" and use.node in takers:
                yield Needs(takers[use.node], use.node)
            elif is_read or use.kind in (*ESCAPES, "keys", "iterate"):
                message = f"`{option.name}` must go, but its dict is also used"
                yield Problem("shared-shape", use.node, f"{message} at {context.code(use.node)}")


def _is_off(context: Context, option: Option) -> bool:
    values = context.present(option.cell)
    return all(isinstance(value, Constant) and not value.value for value in values)
