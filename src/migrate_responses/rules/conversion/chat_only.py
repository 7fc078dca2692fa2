"""What each and every request of a call carries, so that routing could move none."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import GAP, Cell, Constant, Container, Value
from migrate_responses.queries import kinds
from migrate_responses.rules.history import parts as content_parts
from migrate_responses.rules.request import keywords
from migrate_responses.sdk import providers
from migrate_responses.sdk.keywords import CHAT_ONLY, LEAST_LIMIT, LIMITS
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_OTHER_SPEAKERS = ("system", "developer", "assistant")


def obstacles(context: Context, request: Request) -> Steps:
    """The blockers for what each and every such request carries, less those that flags lift."""
    for option in request.options:
        alike = request.options[option.name]
        if not _is_always_given(context, request, option):
            continue
        if option.name == "messages":
            yield from _in_messages(context, option) if len(alike) == 1 else ()
        elif all(_is_always_chat_only(context, each) for each in alike):
            for step in keywords.keyword(context, request, option):
                if isinstance(step, Problem) and step.final:
                    yield from () if step.flag and context.settings.grants(step.flag) else (step,)


def _is_always_given(context: Context, request: Request, option: Option) -> bool:
    """Whether the option is an argument, or put into a dict that is spread and never loses it."""
    if option.home is None:
        return True
    spreads = (argument for argument in request.call.arguments if argument.star == "**")
    return _is_there_from_the_start(context, option) and any(
        _always_brings(context, each.cell, option, frozenset()) for each in spreads
    )


def _is_there_from_the_start(context: Context, option: Option) -> bool:
    """Whether it is written in its dict's display, or set in the very block that makes the dict."""
    tree, made = context.tree, option.home.node if option.home else None
    if made is None or option.holder is made:
        return made is not None
    first, line = (nodes.statement_of(tree, node) for node in (made, option.node))
    is_assigned = isinstance(line, cst.SimpleStatementLine) and isinstance(line.body[0], cst.Assign)
    return is_assigned and tree.parent(first) is tree.parent(line)


def _always_brings(context: Context, cell: Cell, option: Option, seen: frozenset[Value]) -> bool:
    """Whether each dict that can arrive is the option's own, or is merged from it."""
    graph = context.graph

    def brings(value: Value) -> bool:
        others = (use for use in graph.uses(value) if use.kind != "set-item")
        if value in seen or any(use.key in (option.name, "pop") for use in others):
            return False
        sources = map(graph.cell, filter(graph.knows, _merged_from(value.node)))
        return value is option.home or any(
            _always_brings(context, source, option, seen | {value}) for source in sources
        )

    values = graph.origins(cell)
    return bool(values) and all(map(brings, values))


def _merged_from(node: Node | None) -> list[Node]:
    """The `a` of `{**a}`, `a | b`, `dict(a)` and `a.copy()`."""
    match node:
        case cst.Dict(elements=elements):
            return [each.value for each in elements if isinstance(each, cst.StarredDictElement)]
        case cst.BinaryOperation(operator=cst.BitOr()):
            return [node.left, node.right]
        case cst.Call(func=cst.Name(value="dict")):
            return [each.value for each in node.args if each.keyword is None]
        case cst.Call(func=cst.Attribute(value=original, attr=cst.Name(value="copy"))):
            return [original]
    return []


def _is_always_chat_only(context: Context, option: Option) -> bool:
    values = context.graph.origins(option.cell)
    if context.may_be_absent(option.cell) or not values:
        return False
    if option.name == "model":
        names = context.graph.strings(option.cell)
        return all(providers.matches(name, providers.CHAT_ONLY_MODELS) for name in names)
    if option.name in LIMITS:
        numbers = (getattr(value, "value", None) for value in values)
        return all(isinstance(number, int) and number < LEAST_LIMIT for number in numbers)
    if option.name == "extra_body":
        return isinstance(option.value, cst.Dict)
    has_no_idle_value = not CHAT_ONLY.get(option.name)
    return option.name in CHAT_ONLY and all(
        value.value not in CHAT_ONLY[option.name]
        if isinstance(value, Constant)
        else isinstance(value, Container) and (has_no_idle_value or _is_filled(value))
        for value in values
    )


def _is_filled(container: Container) -> bool:
    return bool(getattr(container.node, "elements", ()))


def _in_messages(context: Context, messages: Option) -> Steps:
    """A name or audio in a message that is always there, or in every one that a user can send."""
    groups = _written_elements(context, messages)
    arriving = [value for value, _ in context.elements(messages.cell)]
    groups.append([each for each in arriving if _may_be_a_users(context, each)])
    for group in groups:
        found = [_inexpressible(context, message) for message in group]
        yield from filter(None, found) if all(found) else ()


def _written_elements(context: Context, option: Option) -> list[list[Value]]:
    """What each element can be in the display of the option's value, if it can have no other."""
    lists = context.graph.origins(option.cell)
    elements = getattr(lists[0].node, "elements", ()) if len(lists) == 1 else ()
    return [context.graph.origins(each.value) for each in elements if isinstance(each, cst.Element)]


def _may_be_a_users(context: Context, message: Value) -> bool:
    if not isinstance(message, Container):
        return not kinds.is_kind(context, message, "message")
    return not _roles(context, options.of_dict(context, message)) <= {*_OTHER_SPEAKERS, "tool"}


def _roles(context: Context, fields: Options) -> set[str]:
    return {role for each in fields["role"] for role in context.graph.strings(each.cell)} or {GAP}


def _inexpressible(context: Context, message: Value) -> Problem | None:
    if not isinstance(message, Container):
        return None
    fields = options.of_dict(context, message)
    name, content = fields.only("name"), fields.only("content")
    if name and _is_there_from_the_start(context, name) and not context.may_be_absent(name.cell):
        if _roles(context, fields) <= {*_OTHER_SPEAKERS, "user"}:
            said = "Responses has no `name` on a message"
            return Problem("unsupported-message", name.node, said, final=True)
    for parts in _written_elements(context, content) if content else ():
        if len(parts) == 1 and isinstance(parts[0], Container):
            if audio := options.of_dict(context, parts[0]).only("input_audio"):
                return content_parts.audio(audio.node)
    return None
