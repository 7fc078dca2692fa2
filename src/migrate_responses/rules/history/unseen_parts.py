"""Content that comes out of a library, and is known to hold parts rather than text."""

from migrate_responses.engine import unseen_reads
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import GAP, Container, Outside, Value, call_of
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rules.common import flatten

_CONTENT = unseen_reads.Read("attribute", "content")


def from_json(context: Context, option: Option) -> Steps:
    """`json.loads(json.dumps(parts))`, as a copy."""
    for value in context.present(option.cell):
        dumped = (
            v
            for text in _given(context, value, "json.loads")
            for v in _given(context, text, "json.dumps")
        )
        if any(isinstance(each, Container) and not each.keyed for each in dumped):
            message = "this content is a list of parts that passes through JSON"
            yield Problem("unseen-messages", option.node, message)


def _given(context: Context, value: Value, function: str) -> list[Value]:
    """The first argument of the call of this function that made the value."""
    call = call_of(value, function)
    return context.present(call.positional[0].cell) if call else []


def from_mcp(context: Context, option: Option, roles: set[str]) -> Steps:
    """The result of an MCP client's `call_tool` holds parts in chat's shape."""
    values = context.present(option.cell)
    fields = [_owners_of_content(context, value) for value in values]
    are_parts = [any(_is_mcp_result(context, owner) for owner in each) for each in fields]
    if are_parts and all(are_parts) and option.home and not roles & {"assistant", GAP}:
        yield Floor("2.0.0")
        yield flatten.changes(option.home, ["content"], "a message")
        yield Wrap(
            option.value, ('[{"type": "input_text", "text": part.text} for part in ',), ("]",)
        )
    elif any(are_parts) or any(_is_mcp_result(context, value) for value in values):
        message = "this content may be the parts of an MCP result, which are in chat's shape"
        yield Problem("unseen-messages", option.node, message)


def _owners_of_content(context: Context, value: Value) -> list[Value]:
    return [owner for owner, read in unseen_reads.origins(context, value) if read == _CONTENT]


def _is_mcp_result(context: Context, value: Value) -> bool:
    use = value.use if isinstance(value, Outside) else None
    method = use.cell.maker if use and use.kind == "call" else None
    return bool(method and method.key == "call_tool" and context.project.containing(b"mcp"))
