"""What goes into a model: earlier replies, and messages that Responses cannot express."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Needs, Problem, Steps
from migrate_responses.flow.model import Call, Container, Value
from migrate_responses.queries import mentions
from migrate_responses.rules.langchain import following, graphs, shapes
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.langchain.shapes import Fields, Form, Runnable
from migrate_responses.rules.langchain.walk import CONSUMER, Walk
from migrate_responses.sdk import langchain
from migrate_responses.syntax.tree import Node

_NAME_IS_LOST = "LangChain drops a message's `name` on Responses"


def replayed(walk: Walk, model: Model) -> Steps:
    """A reply of Responses is history only for a model that is on Responses too."""
    context = walk.context
    walks = {model: walk, **following.of_all(context)} if walk.replays else {}
    for node, step, given in walk.replays:
        takers = [other for other, its in walks.items() if _takes(its, step, given)]
        yield from (Needs(other, node) for other in takers if other is not model)
        if not takers:
            message = f"a reply goes on to {context.code(node)}, which is no model that migrates"
            yield Problem(CONSUMER, node, message, final=True, by_absence=True)


def _takes(walk: Walk, step: Value, given: Form) -> bool:
    """Whether the step is the walk's model and gets messages, or its agent and gets a state."""
    if given == shapes.MESSAGES:
        return walk.has(step, shapes.MODEL)
    is_an_agent = walking.made_by(step)[0] in langchain.AGENTS and isinstance(given, Fields)
    return is_an_agent and walk.has(step, Runnable(shapes.CONVERSATION, "graph"))


def named_messages(walk: Walk) -> Steps:
    """In a graph, any message of the program's may be in the state."""
    context = walk.context
    values = [value for call in walk.runs.values() for value in _within(context, call)]
    is_in_a_graph = walk.graph_runs or any(
        isinstance(cause.node, cst.Param) and graphs.of_state(context, context.graph.holding(cause))
        for value in values
        for cause in context.graph.causes(value)
    )
    around = _all_messages(context) if is_in_a_graph else []
    for value in (*values, *(each for each in around if each.node and walk.may_meet(each.node))):
        if node := _name_of(context, value):
            yield Problem("unsupported-message", node, _NAME_IS_LOST, final=True)


def _within(context: Context, call: Call) -> Iterator[Value]:
    """The input of a call, and all that it holds."""
    found = dict.fromkeys(v for each in call.arguments[:1] for v in context.present(each.cell))
    pending = list(found)
    for value in pending:
        yield value
        entries = context.graph.entries(value) if isinstance(value, Container) else []
        new = [v for entry in entries for v in context.present(entry.value) if v not in found]
        found.update(dict.fromkeys(new))
        pending += new


def _name_of(context: Context, value: Value) -> Node | None:
    maker, call = walking.made_by(value)
    if maker in langchain.MESSAGES and call:
        named = options.of_arguments(context, call.arguments)["name"]
    elif isinstance(value, Container) and value.keyed:
        fields = options.of_dict(context, value)
        roles = {role for each in fields["role"] for role in context.graph.strings(each.cell)}
        named = fields["name"] if roles - {"tool"} else []
    else:
        named = []
    return next((each.node for each in named if context.present(each.cell)), None)


@remembered
def _all_messages(context: Context) -> list[Value]:
    names = mentions.nodes(context, "Message", r"(?:AI|Human|System|Chat)Message\(", False)
    calls = (context.tree.enclosing(name, cst.Call) for name in names)
    return [v for c in calls if c and context.graph.knows(c) for v in context.graph.origins(c)]
