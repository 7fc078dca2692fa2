"""Threads, executors and asyncio: functions that are called elsewhere, and their futures."""

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import Argument, Call, Cell, Container, Entry, Outside, Value
from migrate_responses.syntax.tree import Node


def awaited(flow: Flow, node: Node, cell: Cell, result: Cell) -> Cell:
    """A future gives what it holds. A coroutine is not told from its result."""

    def unwrap(value: Value) -> None:
        if isinstance(value, Container) and value.shape == "future":
            flow.link(flow.everything(value), result)

    plain = Cell(cell.node)
    plain.accepts = lambda value: not (isinstance(value, Container) and value.shape == "future")
    flow.each(node, cell, result, unwrap)
    return flow.link(flow.link(cell, plain), result)


def wait_for(flow: Flow, call: Call) -> None:
    awaited(flow, call.node, call.positional[0].cell, call.result)


def start(flow: Flow, call: Call) -> None:
    _future(flow, call, awaited(flow, call.node, call.positional[0].cell, Cell(call.node)))


def gather(flow: Flow, call: Call) -> None:
    exact = not any(argument.star for argument in call.positional)
    made = containers.new(flow, call.node, "tuple" if exact else "list", call.result)
    for position, argument in enumerate(call.positional):
        cell = flow.read("iterate", call.node, argument.cell) if argument.star else argument.cell
        outcome = awaited(flow, call.node, cell, Cell(call.node))
        containers.write(flow, made, Entry(position, outcome, call.node))


def wait(flow: Flow, call: Call) -> None:
    """The futures that are done, and those that are not."""
    futures = containers.new(flow, call.node, "list")
    containers.copy_into(flow, futures, call.positional[0].cell, call.node)
    both = containers.new(flow, call.node, "list", call.result)
    containers.write(flow, both, Entry(None, flow.holding(futures), call.node))


def call_through(flow: Flow, call: Call, at: int = 0) -> None:
    for function in call.positional[at : at + 1]:
        rest = call.arguments[call.arguments.index(function) + 1 :]
        flow.call(call.node, function.cell, rest, call.result)


def submit(flow: Flow, call: Call) -> None:
    outcome = Cell(call.node)
    call_through(flow, call._replace(result=outcome))
    _future(flow, call, outcome)


def thread(flow: Flow, call: Call) -> None:
    flow.add(call.result, Outside(call.node, root="threading"))
    spread = [(call.keyword("args"), "*"), (call.keyword("kwargs"), "**")]
    if target := call.keyword("target", 1):
        arguments = [Argument(a.cell, a.node, None, star) for a, star in spread if a]
        flow.call(call.node, target.cell, arguments)


def _future(flow: Flow, call: Call, outcome: Cell) -> None:
    future = containers.new(flow, call.node, "future", call.result)
    containers.write(flow, future, Entry(None, outcome, call.node))
