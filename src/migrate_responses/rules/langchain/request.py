"""The options of a model, and those that `bind` or `invoke` adds to it."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Call, Constant
from migrate_responses.queries import unseen
from migrate_responses.rules.common import removing
from migrate_responses.rules.langchain.models import options_of
from migrate_responses.rules.request import limits, parameters
from migrate_responses.sdk import keywords, langchain

# The keywords that a chain hands to its model, and that do not stay as they are.
SENT = (*keywords.CHAT_ONLY, *keywords.LIMITS, "functions", "function_call", "logprobs", "tools")


def of_call(context: Context, call: Call) -> Steps:
    return judge(context, options_of(context, call))


def judge(context: Context, given: Options) -> Steps:
    for value, cell in given.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "an option")
    for name, named in given.by_name.items():
        yield from (Then(_option, name, option) for option in named)


def _option(context: Context, name: str, option: Option) -> Steps:
    if name in langchain.UNCHANGED or name == "model" or not context.present(option.cell):
        return
    if name in keywords.LIMITS:
        yield from limits.raised(context, option)
    elif name in keywords.CHAT_ONLY:
        yield from parameters.lacking(context, option, name)
    elif name == "stream_options" or (name == "logprobs" and _is_off(context, option)):
        yield from removing.remove(context, option)
    else:
        message = f"`{option.name}` has no known equivalent once LangChain uses Responses"
        yield Problem("unsupported-parameter", option.node, message, final=True)


def _is_off(context: Context, option: Option) -> bool:
    values = context.present(option.cell)
    return all(isinstance(value, Constant) and not value.value for value in values)
