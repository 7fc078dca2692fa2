"""A request that a test spells out, which changes just as the real one does."""

from collections.abc import Iterable

import libcst as cst

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.objects import members
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Container, Use, Value
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.rules.request import keywords
from migrate_responses.sdk.keywords import CHAT_ONLY
from migrate_responses.syntax.tree import Node

LIMITS = ("max_tokens", "max_completion_tokens")
# The options that move a level down, with their keys there.
MOVED = {
    "response_format": ("text", "format"),
    "verbosity": ("text", "verbosity"),
    "reasoning_effort": ("reasoning", "effort"),
}
GONE = (*CHAT_ONLY, "stream_options", "logprobs", "functions", "function_call")


def new_name(sites: Sites, name: str) -> str:
    if name == "response_format" and any(site.method != "create" for site in sites):
        return "text_format"
    if name in MOVED:
        return MOVED[name][0]
    return "input" if name == "messages" else "max_output_tokens" if name in LIMITS else name


def given(sites: Sites, name: str) -> list[Option]:
    return [option for site in sites for each in site.requests for option in each.options[name]]


def is_converted_late(sites: Sites) -> bool:
    """Whether the keywords are converted at run time, so that the source keeps chat's shapes."""
    return any(site.how == "wrapped" for site in sites)


def is_plain(context: Context, message: Value) -> bool:
    """Whether a message is the same on Responses, as far as can be seen."""
    if not isinstance(message, Container):
        return getattr(getattr(message, "use", None), "key", None) != "message"
    fields = options.of_dict(context, message)
    contents = (value for option in fields["content"] for value in context.present(option.cell))
    has_parts = any(isinstance(value, Container) for value in contents)
    return not has_parts and {option.name for option in fields} <= {"role", "content"}


def call(context: Context, use: Use, sites: Sites) -> Steps:
    """`assert_called_with(...)` or `call(...)`."""
    assert use.call is not None
    spread = [argument for argument in use.call.arguments if argument.star == "**"]
    if len(spread) == len(use.call.arguments) == 1:
        yield from display(context, spread[0].cell.node or use.node, use, sites)
    elif spread:
        raise CannotRewrite(use.node, "the expected arguments are put together from parts")
    else:
        yield from _request(context, options.of_arguments(context, use.call.arguments), use, sites)


def display(context: Context, node: Node, use: Use, sites: Sites) -> Steps:
    """A dict of all the arguments."""
    for value in context.present(node):
        items = getattr(value.node, "elements", None) or getattr(value.node, "args", ())
        named = [i for i in items if isinstance(i, cst.Arg | cst.DictElement) and members.key_of(i)]
        if not isinstance(value, Container) or len(named) != len(context.graph.entries(value)):
            raise CannotRewrite(node, "the expected arguments are not written out")
        found = Options()
        for item in named:
            name = members.key_of(item)
            found.by_name[name].append(
                Option(name, context.graph.cell(item.value), item, context.tree)
            )
        yield from _request(context, found, use, sites)


def _request(context: Context, expected: Options, use: Use, sites: Sites) -> Steps:
    request = Request(sites[0], use)
    request.options = expected
    for option in expected:
        values = context.present(option.cell)
        is_any = any((getattr(value, "path", None) or "").endswith(".ANY") for value in values)
        if option.name == "messages" and _are_plain(context, option, context.elements(option.cell)):
            is_any = True
        if is_any and option.name in GONE:
            yield option.remove()
        elif is_any:
            name = new_name(sites, option.name)
            yield from [option.rename(name)] if name != option.name else []
        elif is_converted_late(sites):
            yield from _converted_late(option, bool(values))
        elif not values and option.name in (*MOVED, "tools", "tool_choice", "user"):
            if any(not options.is_unset(context, real) for real in given(sites, option.name)):
                raise CannotRewrite(option.node, "the call now passes another value for none")
            yield option.remove()
        elif option.name in keywords.KEYWORDS and option.name != "model":
            yield from keywords.KEYWORDS[option.name](context, request, option)
    if expected.by_name and not expected["store"] and not context.settings.store:
        yield list(expected)[-1].add("store", "False")


def _converted_late(option: Option, has_value: bool) -> Steps:
    """The expected value may be the program's own, which must keep chat's shape."""
    if option.name in (*GONE, *MOVED, "messages", "tools", "tool_choice") or not has_value:
        raise CannotRewrite(option.node, f"`{option.name}` is converted when the call is made")
    if option.name in LIMITS:
        yield option.rename("max_output_tokens")


def _are_plain(context: Context, option: Option, found: Iterable[tuple[Value, object]]) -> bool:
    messages = [message for message, _ in found]
    for message in messages:
        names = members.names(context, message)
        if (
            "tool_calls" in names
            or "tool_call_id" in names
            or ("content" in names and not isinstance(message, Container))
        ):
            raise CannotRewrite(option.node, "the expected history has turns with tools")
    return all(is_plain(context, message) for message in messages)
