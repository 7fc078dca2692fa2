"""Code that misjudges the types of a stream's events, or of a result's items."""

import libcst as cst

from migrate_responses.checks import guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import Read, ResponsePart, is_only
from migrate_responses.checks.sent import Problems, fault
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import ESCAPES, GAP, Use
from migrate_responses.queries import unseen
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TEXT_DELTA = "response.output_text.delta"
# Types that no event or item has, each with the one that is meant.
_MISNAMED: dict[ResponsePart, dict[str, str]] = {
    "event type": {
        **dict.fromkeys(
            ("content.delta", "output_text.delta", "response.delta", "response.text.delta"),
            _TEXT_DELTA,
        ),
        **dict.fromkeys(
            (
                "tool_calls.function.arguments.delta",
                "response.function_call.delta",
                "response.tool_call.delta",
            ),
            "response.function_call_arguments.delta",
        ),
        **dict.fromkeys(
            ("done", "completed", "response.done", "response.complete"), "response.completed"
        ),
    },
    "item type": {
        **dict.fromkeys(("function", "tool_call", "tool_calls"), "function_call"),
        **dict.fromkeys(("text", "output_text"), "message"),
    },
    "status": {"stop": "completed", "length": "incomplete", "content_filter": "incomplete"},
}
_WAITING_FOR_TOOLS = {"requires_action", "tool_calls"}  # in the Assistants API, and in chat
_OF_SOME_EVENTS = ("delta", "response", "item", "text")
_BRANCHES = (
    cst.For, cst.While, cst.If, cst.IfExp, cst.BooleanOperation, cst.Match, cst.BaseComp,
    cst.FunctionDef, cst.Lambda,
)  # fmt: skip
_OF_ALL_EVENTS = ("sequence_number",)


def check(call: ResponsesCall, reads: list[Read]) -> Problems:
    yield from _untested_events(call, [read for read in reads if read.kind == "event"])
    for kind, misnamed in _MISNAMED.items():
        tested = _tested_types(call, reads, kind)
        if any(read.name in ("content", "output_text") for read in reads):  # it finds the text
            misnamed = {old: new for old, new in misnamed.items() if new != "message"}
        for name, node in tested.items():
            if name in misnamed and not tested.keys() & {misnamed[name], GAP}:
                message = f"`{name}` is no {kind} of Responses"
                yield fault("unknown-type", node, message, f"Test for `{misnamed[name]}`.")
        if kind == "event type":
            yield from _text_of_a_delta(call, reads, tested)
        if kind == "status":
            yield from _status_for_tools(reads, tested)
        if "response.completed" in tested and not tested.keys() & {"response.incomplete", GAP}:
            if any(read.kind == "result" and read.name == "usage" for read in reads):
                message = "a reply that is cut off ends in `response.incomplete`, not in this event"
                yield Problem(
                    "only-completed", tested["response.completed"], message, severity="note"
                )


def _status_for_tools(reads: list[Read], tested: dict[str, Node]) -> Problems:
    """Where no other status is tested with it, and tool calls are found in no other way."""
    if tested.keys() <= _WAITING_FOR_TOOLS and all(read.gives != "item type" for read in reads):
        fix = "Look for items of the type `function_call` in `output`."
        for name, node in tested.items():
            yield fault("unknown-type", node, f"`{name}` is no status of Responses", fix)


def _text_of_a_delta(call: ResponsesCall, reads: list[Read], tested: dict[str, Node]) -> Problems:
    """Where deltas are the only events with text that the code picks out."""
    if _TEXT_DELTA not in tested or any(name == GAP or name.endswith(".done") for name in tested):
        return
    own = [read for read in reads if read.kind == "event"]
    if not any(read.is_test or read.is_lenient or read.name == "delta" for read in own):
        for node in (read.use.node for read in own if read.name == "text"):
            if not guards.expects_error(call.context.tree, node):
                yield fault("chat-stream", node, "a delta event has no `text`", "Read `delta`.")


def _untested_events(call: ResponsesCall, reads: list[Read]) -> Problems:
    """Any other look at an event may be the test of its type, unless the read is unconditional."""
    context, tree = call.context, call.context.tree
    bare = [read for read in reads if read.name in _OF_SOME_EVENTS]
    looks = [read for read in reads if read.name not in _OF_ALL_EVENTS]
    if any(read.is_test or read.is_lenient for read in bare):
        return
    for read in bare:
        if len(bare) < len(looks) and not _is_unconditional(call, read):
            continue
        node = read.use.node
        uses = (use for event in context.present(read.cell) for use in context.graph.uses(event))
        if any(_may_test(context, use) for use in uses) or not is_only(call, read.cell, "event"):
            continue
        if _is_in_a_loop(context, read) and not guards.is_attempt(tree, node):
            if not guards.expects_error(tree, node):
                message = f"`{read.name}` is read from every event, and only some have it"
                yield fault("untested-event", getattr(node, "attr", node), message)


def _is_unconditional(call: ResponsesCall, read: Read) -> bool:
    """Whether the read stands right in a loop over the stream, with nothing to skip an event."""
    tree = call.context.tree
    loop = tree.enclosing(read.use.node, *_BRANCHES)
    if not isinstance(loop, cst.For) or any(tree.within(loop, cst.Continue, cst.Break, cst.Return)):
        return False
    is_target = nodes.dotted(loop.target) == nodes.dotted(read.cell.node)
    return is_target and is_only(call, call.context.graph.cell(loop.iter), "result")


def _may_test(context: Context, use: Use) -> bool:
    return (
        use.kind == "argument" and not use.nested and unseen.callee_roots(context, use) != {"print"}
    )


def _is_in_a_loop(context: Context, read: Read) -> bool:
    """Whether the read is done for each event, as against one that is picked or left over."""
    tree, node = context.tree, read.use.node
    if tree.enclosing(node, cst.For, cst.BaseComp):
        return True
    return any(
        tree.enclosing(caller, cst.For, cst.BaseComp) for caller in context.graph.callers(node)
    )


def _tested_types(call: ResponsesCall, reads: list[Read], kind: ResponsePart) -> dict[str, Node]:
    """The strings that the `type` is compared with; GAP for any other way to tell types apart."""
    context, found = call.context, dict[str, Node]()
    for read in (read for read in reads if read.gives == kind):
        if not is_only(call, read.cell, read.kind):
            found[GAP] = read.use.node
        for use in (
            u for value in context.graph.results(read.use) for u in context.graph.uses(value)
        ):
            if use.kind not in ESCAPES or use.kind == "unmodelled":
                found |= dict.fromkeys(compared_strings(context, use.cell.node), use.node)
    return found


def compared_strings(context: Context, subject: Node | None) -> set[str]:
    """The strings on the other side of `==` or `in`, or in the `case`s; GAP if they are unknown."""
    statement = context.tree.parent(subject) if subject else None
    if isinstance(statement, cst.Match):
        return {text for case in statement.cases for text in _matched(case.pattern)}
    compared = nodes.comparison(context.tree, subject) if subject else None
    if compared is None or not context.graph.knows(compared[2]):
        return {GAP}
    values = (context.graph.holding(value) for value, _ in context.elements(compared[2]))
    return {text for cell in values for text in context.graph.strings(cell)} or {GAP}


def _matched(pattern: Node) -> list[str]:
    match pattern:
        case cst.MatchOr(patterns=alternatives):
            return [text for each in alternatives for text in _matched(each.pattern)]
        case cst.MatchAs(pattern=None, name=None):
            return []
        case cst.MatchValue(value=value):
            return [nodes.string(value) or GAP]
    return [GAP]
