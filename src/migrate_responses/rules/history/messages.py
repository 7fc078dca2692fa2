"""One message, written as a dict: text stays as it is, and a tool's result becomes an item."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import GAP, Container, Outside, Value, is_none
from migrate_responses.queries import declared, kinds, missing_text, none_errors, texts
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Items, Operand, Replace, text
from migrate_responses.rules.common import annotations, flatten, removing, shapes
from migrate_responses.rules.history import beyond_text, parts, turns
from migrate_responses.rules.results.text import may_be_none
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

TEXT_HISTORY = "--allow text-history"
_OF_A_TURN = ("tool_calls", "function_call")
_INEXPRESSIBLE = ("name", "audio")
_RESULT_KEYS = ("role", "content", "tool_call_id", "name", "type", "call_id", "output")


def message(context: Context, container: Container) -> Steps:
    fields = options.of_dict(context, container)
    roles = roles_of(context, fields)
    yield from flatten.unseen_keys(context, fields, "unseen-messages", "a message", TEXT_HISTORY)
    for value, _ in fields.unseen:
        yield from beyond_text.signs(context, value)
    yield from shapes.modified_unseen(
        context, container, "unseen-messages", "a message", TEXT_HISTORY
    )
    yield Then(annotations.retype, container, "request")
    if turns.is_turn(context, container):
        known: tuple[str, ...] = ("role", "content", "tool_calls", "function_call", "refusal")
    elif fields["tool_call_id"] or roles == {"function"}:
        yield from _result(context, container, fields, roles)
        known = _RESULT_KEYS
    else:
        yield from _text_message(context, fields, roles)
        known = ("role", "content")
    for option in fields:
        if option.name not in known:
            yield from foreign_key(context, option)
    for option in fields["content"]:
        yield from parts.content(context, option, roles)


def roles_of(context: Context, fields: Options) -> set[str]:
    return {role for option in fields["role"] for role in context.graph.strings(option.cell)}


def _text_message(context: Context, fields: Options, roles: set[str]) -> Steps:
    """Text stays as it is, except that an assistant's None, which chat took, becomes empty."""
    if roles & {"tool", "function"} and fields["name"]:
        reason = "this dict is a result on some paths only"
        yield Problem("cannot-rewrite", fields["role"][0].node, reason)
    if not roles & {"assistant", GAP}:
        return
    for option in fields["content"]:
        lacking = _without_text(context, option)
        if any(_is_noticed(context, value, option) for value in lacking):
            assert option.home is not None
            yield flatten.changes(option.home, ["content"], "a message without text")
        if lacking:
            yield from options.or_else(context, option, '""')


def _without_text(context: Context, content: Option) -> list[Value]:
    """The values that are None, or of which the project gives a sign that they may be."""
    cell = content.cell

    def may_lack(value: Value) -> bool:
        if not is_none(value) and not _is_unseen_and_optional(context, value, content):
            return may_be_none(context, value)
        return not none_errors.is_shielded(context, value, cell)

    return list(filter(may_lack, context.graph.origins(cell)))


def _is_noticed(context: Context, value: Value, content: Option) -> bool:
    """Whether the None is meant, so that other readers of the message may rely on it."""
    is_written = is_none(value) and value.node is content.cell.node
    if is_written or may_be_none(context, value):
        return True
    return None in missing_text.compared_with(context, value)


def _is_unseen_and_optional(context: Context, value: Value, content: Option) -> bool:
    """It is declared so, is read by a bare `get`, or is from a history with tool calls."""
    if not isinstance(value, Outside) or texts.is_text(context, value, content.cell):
        return False
    read = value.use
    if read and read.key == "content" and kinds.sources(context, read.cell, "message").sites:
        return False
    on_the_way = declared.annotations(context, declared.way_of(context, value, content.cell))
    for annotation in (*on_the_way, *declared.of_field(context, value)):
        if "None" in declared.alternatives(context, annotation):
            return True
    if read and read.call and read.cell.maker and read.cell.maker.key == "get":
        return len(read.call.arguments) == 1
    assert content.home is not None
    uses = context.graph.uses(content.home)
    return any(site.offers_tools for use in uses for site in sites_given(context, use))


def foreign_key(context: Context, option: Option) -> Steps:
    """A key that an input message cannot have. An adapter drops those that chat ignored."""
    assert option.home is not None
    if not context.present(option.cell):
        if option.name in _OF_A_TURN and declared.parameter(context, option.cell):
            raise CannotRewrite(option.node, f"a caller may pass `{option.name}` in chat's shape")
        yield flatten.changes(option.home, [option.name], "a message")
        yield from removing.discard(context, option)
        yield from removing.ignored_parameter(context, option)
    elif option.name in _INEXPRESSIBLE:
        message = f"Responses has no `{option.name}` on a message"
        may_stay_unset = isinstance(option.node, cst.AnnAssign) and (
            not isinstance(option.node.value, cst.BaseString)
        )
        is_certain = not may_stay_unset and not _may_name_a_tool(context, option)
        fix = parts.NO_SUCH_CONTENT if option.name == "audio" else ""
        yield Problem("unsupported-message", option.node, message, fix=fix, final=is_certain)
    else:
        message = f"a message has the key `{option.name}`, which Responses refuses"
        yield Problem("extra-message-key", option.node, message)


def _may_name_a_tool(context: Context, option: Option) -> bool:
    """The `name` of a tool's result says nothing that its call does not."""
    assert option.home is not None
    fields = options.of_dict(context, option.home)
    is_result = bool(fields["tool_call_id"]) or bool(
        roles_of(context, fields) & {"tool", "function"}
    )
    return option.name == "name" and is_result


def _result(context: Context, container: Container, fields: Options, roles: set[str]) -> Steps:
    role = fields.only("role")
    if role is None or len(roles) != 1 or GAP in roles:
        node = (fields["tool_call_id"] or fields["role"])[0].node
        raise CannotRewrite(node, "this dict is a tool's result on some paths only")
    yield flatten.changes(container, _RESULT_KEYS, "a tool's result")
    yield role.rename("type")
    yield _item_type(context, role, fields)
    yield from (option.rename("call_id") for option in fields["tool_call_id"])
    yield from (option.rename("output") for option in fields["content"])
    for name in fields["name"]:
        if fields["tool_call_id"]:
            yield from removing.discard(context, name)
        else:
            yield Items(
                name.node, (name.like("call_id", Operand(_call(context, name)), ".call_id"),)
            )


def _item_type(context: Context, role: Option, fields: Options) -> Edit:
    """A custom tool's result has a type of its own, which only its call can tell."""
    uses = context.graph.uses(fields.dicts[0])
    if not any(site.offers_custom_tools for use in uses for site in sites_given(context, use)):
        return text(role.value, '"function_call_output"')
    paired = fields.only("tool_call_id")
    read = paired.value if paired else None
    call = read.value if isinstance(read, cst.Attribute) and nodes.dotted(read) else None
    if call is None or not kinds.sources(context, context.graph.cell(call), "call").sites:
        raise CannotRewrite(role.node, "this may answer a function or a custom tool")
    return Replace(role.value, (call, '.type + "_output"'))


def _call(context: Context, name: Option) -> Node:
    """The legacy call that a result answers, found through the name that it repeats."""
    tree = context.tree
    reads = [v.use if isinstance(v, Outside) else None for v in context.present(name.cell)]
    read = reads[0] if len(reads) == 1 else None
    if read and read.key == "name" and kinds.sources(context, read.cell, "function").sites:
        scopes = {tree.enclosing(node, cst.FunctionDef) for node in (read.node, name.node)}
        if len(scopes) == 1 and name.is_item and not any(tree.within(read.node, cst.Call)):
            return read.cell.node or read.node
    raise CannotRewrite(name.node, "a result needs the id of its call, which is not at hand here")
