"""LangChain's classic agents and chains that bind an option which Responses lacks."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Call, Use, Value
from migrate_responses.rules.langchain import walk
from migrate_responses.sdk import langchain

FIX = "Move to an agent that calls tools, such as `create_agent`, or keep this model."


def bound_option(context: Context, use: Use) -> str | None:
    """The option that the function which gets this model surely binds to it."""
    name, call = walk.callee(context, use), use.call
    if call is None or call.keyword("stop_sequence"):
        return None
    if name == "create_react_agent" and walk.is_of_langgraph(context, use):
        return None
    if name in langchain.STOP_BY_DEFAULT and _makes_a_react_agent(context, name, call):
        return "stop"
    return langchain.BIND_UNSEEN.get(name)


def problem(context: Context, use: Use, option: str) -> Problem:
    message = f"`{walk.callee(context, use)}` binds `{option}`, which Responses lacks"
    return Problem("unsupported-parameter", use.node, message, fix=FIX, final=True)


def _makes_a_react_agent(context: Context, name: str, call: Call) -> bool:
    kind = call.keyword(*langchain.STOP_BY_DEFAULT[name])
    if kind is None:
        return not any(each.star for each in call.arguments)
    return all(map(_is_a_react_type, context.graph.origins(kind.cell)))


def _is_a_react_type(kind: Value) -> bool:
    """Each such member of LangChain's `AgentType` has "react" in its name and in its value."""
    return "react" in str(getattr(kind, "path", None) or getattr(kind, "value", "")).lower()
