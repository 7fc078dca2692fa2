"""The state of following one model forward, through its chains to every reader of its replies."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Step, Steps
from migrate_responses.flow.model import (
    ESCAPES,
    Call,
    Cell,
    Container,
    Function,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.queries import programs, testcode, unseen
from migrate_responses.rules.langchain import versions
from migrate_responses.rules.langchain.shapes import PLAIN, Fields, Form
from migrate_responses.sdk import langchain
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

CONSUMER = "langchain-consumer"
REPLY = "langchain-reply"
LOOKS = ("test", "compare", "isinstance", "has")  # uses that neither run a model nor hand it on
_LOADERS = (b"importlib", b"__import__", b"runpy", b"%run")  # they run files without an import


@dataclass(eq=False)
class Walk:
    context: Context
    start: Node  # the call that makes the model
    reached: list[tuple[Value, Form]] = field(default_factory=list)  # also the work to do
    steps: list[Step] = field(default_factory=list)
    runs: dict[Node, Call] = field(default_factory=dict)  # the calls that run the model
    graph_runs: set[Node] = field(default_factory=set)  # those of them that run a graph
    state_calls: set[Node] = field(default_factory=set)  # and those that only read or set its state
    # The steps that get its replies and may be models, each with its place and its input.
    replays: dict[tuple[Node, Value, Form], None] = field(default_factory=dict)
    binds_a_format: bool = False
    streams: list[Node] = field(default_factory=list)
    content_reads: dict[Use, None] = field(default_factory=dict)
    predictions: dict[Use, None] = field(default_factory=dict)  # reads of the model's `predict`
    metadata_reads: dict[Use, None] = field(default_factory=dict)  # those that get another name
    bindings: dict[Use, bool] = field(default_factory=dict)  # of tools; True for structured output
    # Functions that LangChain calls, and whose result is followed from there.
    providers: set[Node] = field(default_factory=set)
    _seen: set[tuple[Value, Form]] = field(default_factory=set)

    @property
    def has_tools(self) -> bool:
        """Whether a reply may call tools: the model is given some, or runs in a graph."""
        return not all(self.bindings.values()) or bool(self.graph_runs)

    def follow(self, values: Iterable[Value], shape: Form) -> None:
        for value in values:
            if shape != PLAIN and (value, shape) not in self._seen:
                self._seen.add((value, shape))
                self.reached.append((value, shape))

    def follow_result(self, made: Use | Call, shape: Form) -> None:
        """Follow what a read, a call or an operator gives."""
        values = self.context.graph.origins(made.result) if made.result and shape != PLAIN else []
        own = (v for v in values if v.node is made.node and not isinstance(v, Container))
        self.follow(own, shape)

    def follow_calls(self, method: Use, shape: Form) -> None:
        for call in calls_of(self.context, method):
            self.follow_result(call, shape)

    def follow_parameter(self, function: Function, shape: Form, position: int = 0) -> bool:
        """Follow what a library passes to the function, if the graph has a value for that."""
        parameters = [each for each in function.parameters if each is not function.receiver]
        if position >= len(parameters):
            return function.rest is None and function.options is None
        cell = parameters[position].cell
        values = self.context.graph.origins(cell)
        given = [value for value in values if value.node is cell.node]
        if not given and not function.calls and isinstance(shape, Fields):
            given = [value for value in values if isinstance(value, Instance)]  # a pydantic model
        self.follow(given, shape)
        return bool(given)

    def may_meet(self, node: Node) -> bool:
        return may_meet(self.context, self.start, self.context.tree.source(node).path)

    def has(self, value: Value, shape: Form) -> bool:
        return (value, shape) in self._seen


def calls_of(context: Context, method: Use) -> list[Call]:
    """The calls of a method that is read here, wherever it is called."""
    uses = (use for value in context.graph.results(method) for use in context.graph.uses(value))
    return list(dict.fromkeys(use.call for use in uses if use.kind == "call" and use.call))


def method_escapes(context: Context, method: Use) -> list[Use]:
    uses = (use for value in context.graph.results(method) for use in context.graph.uses(value))
    return [use for use in uses if use.kind in ESCAPES]


def callee(context: Context, use: Use) -> str:
    """The name of LangChain's function or class that gets this argument, if it is just one."""
    values = context.present(use.given) if use.kind == "argument" and use.given else []
    names = {langchain.short_name(getattr(value, "path", None)) for value in values}
    return names.pop() if len(names) == 1 else ""


def is_of_langgraph(context: Context, use: Use) -> bool:
    """Whether LangGraph's function gets this argument, and not LangChain's of the same name."""
    roots = {getattr(each, "root", None) or "" for each in context.present(use.given or Cell())}
    return all(root.startswith("langgraph") for root in roots)


def method_given(use: Use) -> Use | None:
    """The read of the method that gets this argument."""
    read = use.given.maker if use.kind == "argument" and use.given else None
    return read if read and read.kind == "attribute" else None


def made_by(value: Value) -> tuple[str, Call | None]:
    """The name of LangChain's function or class that made the value, and the call."""
    if isinstance(value, Outside) and value.use and value.use.kind == "call":
        if any(getattr(each, "path", None) == value.root for each in value.use.cell.values):
            return langchain.short_name(value.root), value.use.call
    return "", None


def builders(context: Context, method: Use) -> list[Value]:
    """The `StateGraph` objects that a method is read from, also through chained calls."""
    found, cells = [], [method.cell]
    for cell in cells:
        for value in context.present(cell):
            if made_by(value)[0] == "StateGraph":
                found.append(value)
            elif isinstance(value, Outside) and value.use and value.use.cell not in cells:
                cells += [value.use.cell] if (value.root or "").endswith("StateGraph") else []
    return found


def handles(context: Context, function: Function) -> list[Value]:
    """The values by which other code can be given the function to call."""
    is_call = isinstance(function.node, cst.FunctionDef) and function.node.name.value == "__call__"
    objects = context.present(function.owner.selves) if function.owner and is_call else []
    return [function, *function.bound.values(), *objects]


def is_pipe(node: Node | None) -> bool:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.BitOr)


def injected_state(context: Context, node: Node) -> Steps:
    for path, each in versions.imported(context):
        if each.name in langchain.STATE_READERS and may_meet(context, node, path):
            message = f"a tool in {path} may read the replies through `{each.name}`"
            yield Problem(CONSUMER, node, message, final=True)


def may_meet(context: Context, node: Node, path: str) -> bool:
    """Whether the file may run in one process with this code."""
    if testcode.is_test_file(context, path) or any(map(context.project.containing, _LOADERS)):
        return True
    return programs.run_together(context, context.tree.source(node).path, path)


def keys_holding(context: Context, cell: Cell, value: Value) -> list[tuple[object, bool]]:
    """The keys under which the dicts in the cell hold the value, each with whether a list does."""
    graph, found = context.graph, list[tuple[object, bool]]()
    for each in context.present(cell):
        for entry in graph.entries(each) if isinstance(each, Container) and each.keyed else ():
            if value in graph.origins(entry.value):
                found.append((entry.key, False))
            elif any(item is value for item, _ in context.elements(entry.value)):
                found.append((entry.key, True))
    return found


def lost(context: Context, use: Use, what: str, code: str = CONSUMER) -> Problem:
    """The problem of a use that no table lists."""
    if use.kind not in ESCAPES:
        message = f"{what} is used at {context.code(use.node)}, which has no known rewrite"
        return Problem(code, use.node, message, final=True)
    problem = unseen.escape(context, use, code, what)
    function = context.graph.function(use.node) if use.kind == "returned" else None
    given = handles(context, function) if function else []
    is_passed_on = isinstance(use.node, cst.Lambda) or any(
        each.kind == "copy" or bool(callee(context, each))
        for handle in given
        for each in context.graph.uses(handle)
    )
    if is_passed_on:  # a step of a chain, whose caller is LangChain and not another project
        message = f"{what} is returned into a chain by {context.code(use.node)}"
        return Problem(code, use.node, message, final=True)
    return replace(problem, final=True)


def is_result_of(value: Value, *methods: str) -> bool:
    """Whether a call of a method with one of these names gave the value."""
    call = value.use if isinstance(value, Outside) and value.use and value.use.call else None
    return bool(call and call.cell.maker and call.cell.maker.key in methods)


class KeyedRead(NamedTuple):
    """`owner["key"]` or `owner.get("key", ...)`."""

    made: Use | Call
    key: str
    key_node: Node


def keyed_read(use: Use) -> KeyedRead | None:
    made: Use | Call = use
    node = use.key_node if use.kind == "item" else None
    if use.kind == "attribute" and use.key == "get" and len(use.calls) == 1:
        made = use.calls[0]
        node = next((each.cell.node for each in made.positional), None)
    key = nodes.string(node)
    return KeyedRead(made, key, node) if key and node else None
