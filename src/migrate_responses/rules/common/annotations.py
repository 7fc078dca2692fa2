"""Annotations that name chat types follow the values that they describe."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Needs, Reshapes, Steps, Then
from migrate_responses.flow.model import Cell, Container, Instance, Value
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import Imported, Piece, Replace, Verbatim
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.tree import Node

TYPES = "openai.types.responses"
_ANY = "typing.Any"
_TYPE_EXPRESSIONS = (cst.Name, cst.Attribute, cst.Subscript, cst.BinaryOperation)


def _table(**rows: str) -> dict[str, str]:
    return {
        old: new if new != "Any" else _ANY for new, olds in rows.items() for old in olds.split()
    }


MESSAGE_DICTS = _table(
    EasyInputMessageParam="ChatCompletionUserMessageParam ChatCompletionSystemMessageParam"
    " ChatCompletionAssistantMessageParam ChatCompletionDeveloperMessageParam",
    ResponseInputTextParam="ChatCompletionContentPartTextParam",
    ResponseInputImageParam="ChatCompletionContentPartImageParam",
    FunctionToolParam="ChatCompletionToolParam ChatCompletionFunctionToolParam",
    ResponseFunctionToolCallParam="ChatCompletionMessageToolCallParam"
    " ChatCompletionMessageFunctionToolCallParam",
    ToolChoiceFunctionParam="ChatCompletionNamedToolChoiceParam",
) | {"ChatCompletionToolMessageParam": "response_input_param.FunctionCallOutput"}
GROUPS: dict[str, Mapping[str, str]] = {
    "request": MESSAGE_DICTS
    | _table(
        ResponseInputItemParam="ChatCompletionMessageParam",
        ResponseInputContentParam="ChatCompletionContentPartParam",
        ToolParam="ChatCompletionToolUnionParam",
        ResponseFormatTextConfigParam="ResponseFormat",
        ResponseFormatTextJSONSchemaConfigParam="ResponseFormatJSONSchema",
    )
    | {"ChatCompletionToolChoiceOptionParam": "response_create_params.ToolChoice"},
    "result": _table(
        Response="ChatCompletion Choice ChatCompletionMessage",
        ParsedResponse="ParsedChatCompletion ParsedChoice ParsedChatCompletionMessage",
        ResponseStreamEvent="ChatCompletionChunk",
        ResponseUsage="CompletionUsage",
        ResponseFunctionToolCall="ChatCompletionMessageToolCall Function FunctionCall"
        " ChatCompletionMessageFunctionToolCall ChatCompletionMessageToolCallUnion",
        ParsedResponseFunctionToolCall="ParsedFunctionToolCall ParsedFunction",
    )
    | {
        "PromptTokensDetails": "response_usage.InputTokensDetails",
        "CompletionTokensDetails": "response_usage.OutputTokensDetails",
    },
    "delta": _table(
        Any="ChatCompletionChunk Choice ChoiceDelta ChoiceDeltaToolCall ChoiceDeltaToolCallFunction"
    ),
}


def typed_dicts() -> Iterator[str]:
    """The dotted names of the SDK's request types that programs call to make a dict."""
    for name in MESSAGE_DICTS:
        module = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
        yield from (f"openai.types.chat.{name}", f"openai.types.chat.{module}.{name}")
    for module in ("tool_call", "function_tool_call"):
        yield f"openai.types.chat.chat_completion_message_{module}_param.Function"


def retype(context: Context, value: Value, group: str) -> Steps:
    """Update the annotations of the value, and of the containers that hold it."""
    changed = False
    for cell in context.graph.cells(value):
        for annotation in _declared(context, cell):
            edits = list(renamed(context, annotation, group))
            changed |= bool(edits)
            yield from edits
        if isinstance(cell.owner, Container) and cell.owner.node:
            yield Then(retype, cell.owner, group)
    if isinstance(value.node, cst.Call) and isinstance(value, Container):
        edits = list(renamed(context, value.node.func, group))  # a TypedDict that is called
        changed |= bool(edits)
        yield from edits
    if changed and group == "request":
        yield Reshapes()
        for use in context.graph.uses(value):
            yield from (Needs(site, use.node) for site in sites_given(context, use))


def _meaning(written: imports.Import) -> str:
    """The dotted name that an import's local name stands for."""
    is_whole = written.name or written.alias
    return "." * written.level + (written.dotted if is_whole else written.local)


def _declared(context: Context, cell: Cell) -> list[Node]:
    """The annotations of a cell: also those of other statements, and the aliases that they name."""
    tree, graph, name = context.tree, context.graph, cell.node
    found = [cell.annotation] if cell.annotation else []
    if cell.role == "bind" and isinstance(name, cst.Name):
        scope = tree.enclosing(name, cst.FunctionDef, cst.ClassDef, cst.Module)
        found += _annotations_in(context, scope).get(name.value, []) if scope else []
    elif isinstance(cell.owner, Instance):
        key = next((key for key, slot in cell.owner.slots.items() if slot is cell), None)
        for write in graph.named("set-attribute", str(key)):
            statement = tree.enclosing(write.node, cst.AnnAssign)
            if statement and cell.owner in graph.origins(write.cell):
                found.append(statement.annotation)
    names = (name for annotation in found for name in tree.within(annotation, cst.Name))
    return found + [alias for name in names if (alias := _aliased(context, name))]


@remembered
def _annotations_in(context: Context, scope: Node) -> dict[str, list[Node]]:
    tree, found = context.tree, defaultdict[str, list[Node]](list)
    for each in tree.within(scope, cst.AnnAssign):
        is_own = tree.enclosing(each, cst.FunctionDef, cst.ClassDef, cst.Module) is scope
        if isinstance(each.target, cst.Name) and is_own:
            found[each.target.value].append(each.annotation)
    return found


def _aliased(context: Context, name: cst.Name) -> Node | None:
    """The type that the module gives this name to, as in `Reply = ChatCompletion | None`."""
    module = context.tree.enclosing(name, cst.Module)
    return _assigned_in(context, module).get(name.value) if module else None


@remembered
def _assigned_in(context: Context, module: Node) -> dict[str, Node]:
    tree = context.tree
    statements = (*tree.within(module, cst.Assign), *tree.within(module, cst.AnnAssign))
    given = (getattr(each, "value", None) for each in statements)
    values = (value for value in given if isinstance(value, _TYPE_EXPRESSIONS))
    return {name.value: value for value in values if (name := nodes.assigned_name(tree, value))}


def renamed(context: Context, annotation: Node, group: str) -> Steps:
    tree = context.tree
    written_imports = imports.in_file(context.project, tree.source(annotation).path)
    meanings = {each.local: _meaning(each) for each in reversed(written_imports)}

    def new_type(written: str) -> Imported | None:
        local, dot, rest = written.partition(".")
        module, _, name = f"{meanings.get(local, '')}{dot}{rest}".rpartition(".")
        new = GROUPS[group].get(name) if module.partition(".")[0] == "openai" else None
        module, _, name = (new if new == _ANY else f"{TYPES}.{new}").rpartition(".")
        return Imported(module, name, local) if new else None

    for node in tree.within(annotation, cst.CSTNode):
        written = nodes.dotted(node)
        if written and not isinstance(tree.parent(node), cst.Attribute):
            if new := new_type(written):
                yield Replace(node, (new,))
        elif isinstance(node, cst.SimpleString):
            words = re.split(r"([\w.]+)", node.value)
            pieces: list[Piece] = [new_type(word) or Verbatim(word) for word in words]
            if any(isinstance(piece, Imported) for piece in pieces):
                yield Replace(node, tuple(pieces))
