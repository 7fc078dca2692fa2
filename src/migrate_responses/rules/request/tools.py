"""Tool definitions and `tool_choice` lose a level, and tools stay non-strict."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Reshapes, Steps, Then
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Cell, Constant, Container, Module, Outside, Use, Value
from migrate_responses.queries import unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Operand,
    Replace,
    Wrap,
)
from migrate_responses.rules.common import adapting, annotations, flatten, removing, shapes
from migrate_responses.rules.request import idle
from migrate_responses.syntax import nodes

_CODE = "unseen-definition"
_LABELS = ("name", "description")
DEFAULTS = {"parameters": "None", "strict": "False"}
# The spread of a pydantic tool sets both again, but a type checker cannot tell that it does.
_REQUIRED_KEYS = '"parameters": None, "strict": True'


def tools(context: Context, request: Request, option: Option) -> Steps:
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    in_place = Then(_tools, option, request.site.method == "create")
    yield adapting.or_converted(
        request, "definitions", in_place, Then(adapting.convert, "to_tools", option.value)
    )


def tool_choice(context: Context, request: Request, option: Option) -> Steps:
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    converted = Then(adapting.convert, "to_tool_choice", option.value)
    yield adapting.or_converted(request, "definitions", Then(_choice, option), converted)


def _tools(context: Context, option: Option, is_create: bool) -> Steps:
    if not context.present(option.cell):
        yield from idle.tools(context, option)
        return
    yield from options.not_null(context, option, "[]")
    listed = [tool for tool, _ in context.elements(option.cell)]
    if is_create and all(map(_is_built, listed)) and any(_is_parsed(context, t) for t in listed):
        yield Wrap(
            option.value, ('[{"type": "function", **tool["function"]} for tool in ',), ("]",)
        )
        return
    for value in context.present(option.cell):
        if isinstance(value, Container) and not value.keyed:
            yield Then(_tool_list, value, is_create)
        else:
            yield from unseen.source(context, value, option.cell, _CODE, "the list of tools")


def _tool_list(context: Context, tools: Container, is_create: bool) -> Steps:
    yield from shapes.modified_unseen(context, tools, _CODE, "the list of tools")
    yield Then(annotations.retype, tools, "request")
    yield from (Then(_tool_list, other, is_create) for other in context.graph.copied_from(tools))
    cells = [entry.value for entry in context.graph.own_entries(tools)]
    for value, held in ((value, cell) for cell in cells for value in context.present(cell)):
        if isinstance(value, Container) and value.keyed:
            yield Then(_tool, value, True)
        elif _is_built(value):
            yield Then(_built_tool, value, is_create)
        else:
            yield from unseen.source(context, value, held, _CODE, "a tool")


def _tool(context: Context, tool: Container, is_definition: bool) -> Steps:
    """A definition, or else a reference to one in `tool_choice`."""
    fields = options.of_dict(context, tool)
    yield from flatten.unseen_keys(context, fields, _CODE, "a tool")
    yield Then(annotations.retype, tool, "request")
    for nested in fields["function"]:
        defaults = DEFAULTS if is_definition else {}
        reads = _reads_of_fields(context, tool) if is_definition else []
        yield from flatten.flatten(context, nested, defaults, "a tool", frozenset(reads))
        yield from (Then(_lifted_read, read) for read in reads)
        if is_definition and fields["strict"]:
            message = "`strict` stands outside `function`, where chat ignored it"
            yield Problem("cannot-rewrite", fields["strict"][0].node, message)
    for nested in fields["custom"]:
        yield Floor("1.99.9")
        yield from flatten.flatten(context, nested, {}, "a tool")
        for grammar in _below(context, _below(context, [nested], "format"), "grammar"):
            yield from flatten.flatten(context, grammar, {}, "a tool's format")
    for nested in fields["allowed_tools"]:
        yield Floor("1.99.9")
        yield from flatten.flatten(context, nested, {}, "a choice of tools")
        for listed in _below(context, [nested], "tools"):
            for value, cell in context.elements(listed.cell):
                if isinstance(value, Container):
                    yield Then(_tool, value, _is_definition(context, value))
                else:
                    yield from unseen.source(context, value, cell, _CODE, "an allowed tool")


def _reads_of_fields(context: Context, tool: Container) -> list[Use]:
    """Each `tool["function"]` that only serves to read a name or a description."""
    found = []
    for use in context.graph.uses(tool):
        if use.kind == "item" and key_of(use) == "function" and use.result and use.cell.node:
            further = _uses_of_what_is_read(context, use.result)
            if further and all(map(_reads_a_label, further)) and _holds_tools(context, use):
                found.append(use)
    return found


def _uses_of_what_is_read(context: Context, read: Cell) -> list[Use]:
    """Those by way of this read, under whatever name; none if its value is put into an object."""
    reached = {cell for value in context.present(read) for cell in context.graph.cells(value)}
    onward = reach([read], lambda cell: (each for each in cell.targets if each in reached))
    if any(cell.owner and not isinstance(cell.owner, Module) for cell in onward):
        return []
    return [use for cell in onward for use in cell.uses if use.kind != "internal"]


def _reads_a_label(use: Use) -> bool:
    if use.kind == "attribute" and use.key == "get":
        keys = [nodes.string(call.positional[0].cell.node) for call in use.calls if call.positional]
        return bool(keys) and set(keys) <= set(_LABELS)
    return use.kind == "item" and key_of(use) in _LABELS


def _holds_tools(context: Context, read: Use) -> bool:
    return all(
        isinstance(value, Container) and options.of_dict(context, value)["function"]
        for value in context.present(read.cell)
    )


def _lifted_read(context: Context, read: Use) -> Steps:
    """`tool["function"]["name"]` becomes `tool["name"]`, so every tool read here must be flat."""
    assert read.cell.node is not None
    yield Replace(read.node, (Operand(read.cell.node),))
    yield from (Then(_tool, tool, True) for tool in context.present(read.cell))


def _is_definition(context: Context, tool: Container) -> bool:
    nested = options.of_dict(context, tool)["function"]
    return bool(_below(context, nested, "parameters") or _below(context, nested, "description"))


def _below(context: Context, outer: list[Option], key: str) -> list[Option]:
    values = (value for option in outer for value in context.present(option.cell))
    return [o for v in values if isinstance(v, Container) for o in options.of_dict(context, v)[key]]


def _is_built(tool: Value) -> bool:
    return isinstance(tool, Outside) and (tool.root or "").endswith(".pydantic_function_tool")


def _is_parsed(context: Context, tool: Value) -> bool:
    sites = (site for use in context.graph.uses(tool) for site in sites_given(context, use))
    return any(site.method != "create" for site in sites)


def _built_tool(context: Context, tool: Value, is_create: bool) -> Steps:
    """`parse` and `stream` flatten what `pydantic_function_tool` makes; `create` does not."""
    if not is_create or not isinstance(tool.node, cst.Call):
        return
    yield Wrap(tool.node, (f'{{"type": "function", {_REQUIRED_KEYS}, **',), ('["function"]}',))
    yield Reshapes()
    if _is_parsed(context, tool):
        raise CannotRewrite(tool.node, "`create` and `parse` need this tool in different shapes")
    for use in context.graph.uses(tool):
        yield from shapes.handed_on(context, use, "a tool")


def _choice(context: Context, option: Option) -> Steps:
    if not context.present(option.cell):
        yield from idle.flattened(context, option, '"auto"')
        return
    yield from options.not_null(context, option, '"auto"')
    for value in context.present(option.cell):
        if isinstance(value, Container) and _is_definition(context, value):
            raise CannotRewrite(option.node, "a whole definition is given as the choice")
        if isinstance(value, Container):
            yield Then(_tool, value, False)
        elif not isinstance(value, Constant):
            yield from unseen.source(context, value, option.cell, _CODE, "`tool_choice`")
