"""The objects of `unittest.mock`, which make up any attribute that they are asked for."""

from collections.abc import Callable, Mapping
from functools import partial

from migrate_responses.flow.core.state import Flow, Model
from migrate_responses.flow.model import (
    Bound,
    Call,
    Cell,
    Container,
    Entry,
    Function,
    Holder,
    Key,
    Outside,
    Use,
    UseKind,
    Value,
)
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

Action = Callable[[Flow, Use, Value], object]

MODULES = ("unittest.mock", "mock", "pytest_mock.mocker")
SPECS = ("spec", "spec_set", "autospec")
SETTINGS = frozenset({*SPECS, "name", "wraps", "unsafe", "instance"})
ITEM = "[]"  # the slot for every subscript
# The attributes through which a test sees the arguments of a mock's calls.
EXPECTS = (
    "assert_called_with", "assert_called_once_with", "assert_any_call",
    "assert_awaited_with", "assert_awaited_once_with", "assert_any_await",
)  # fmt: skip
EXPECTS_ALL = ("assert_has_calls", "assert_has_awaits")
RECORDS_ONE = ("call_args", "await_args")
RECORDS_ALL = ("call_args_list", "await_args_list", "mock_calls")
INSPECTIONS = frozenset({*EXPECTS, *EXPECTS_ALL, *RECORDS_ONE, *RECORDS_ALL})
_CLASSES = "Mock MagicMock AsyncMock NonCallableMock NonCallableMagicMock PropertyMock"
_DEEPEST = 16


class Mock(Outside, Holder):
    """To code that knows nothing of mocks it is one more unseen value."""

    def __init__(self, node: Node | None, parent: "Mock | None" = None, name: str = "") -> None:
        super().__init__(node, root=MODULES[0])
        self.parent = parent  # which made this one up, as its attribute `name`
        self.name = name
        self.depth: int = parent.depth + 1 if parent else 0
        self.entries: list[Entry] = []
        self.settings: dict[str, Cell] = {}
        self.given = {"side_effect"}  # the attributes that it never has to make up
        self.children: dict[str, Mock] = {}
        self.waiting: dict[Key, list[Cell]] = {}  # reads of what no test has mentioned so far

    def child(self, name: str) -> "Mock":
        if name not in self.children:
            self.children[name] = Mock(self.node, self, name) if self.depth < _DEEPEST else self
        return self.children[name]


def make(flow: Flow, call: Call, result: Cell, own: frozenset[str] = frozenset()) -> Mock:
    """A mock set up by the call's keywords, apart from those that are the call's `own`."""
    mock = Mock(call.node)
    flow.add(result, mock)
    _configure(flow, mock, call, own)
    return mock


def open_slot(flow: Flow, mock: Mock, key: Key, cell: Cell) -> None:
    cell.on_hold = partial(flow.track, mock)
    cell.once_wanted(cell.on_hold)
    if isinstance(key, str) and key not in mock.given:
        flow.add(cell, mock.child(key))
    for result in mock.waiting.pop(key, ()):
        flow.link(cell, result)


def write(flow: Flow, mock: Mock, entry: Entry, at_once: bool = False) -> None:
    """Set an attribute, or with a dotted key one further down; `at_once` as the mock is made."""
    head, dot, rest = str(entry.key).partition(".")
    if dot:
        flow.slot(mock, head)
        write(flow, mock.child(head), Entry(rest, entry.value, entry.node), at_once)
    else:
        mock.given.update([head] if at_once else [])
        mock.entries.append(entry)
        flow.link(entry.value, flow.slot(mock, entry.key))


def aware(actions: Mapping[UseKind, Action]) -> dict[UseKind, Action]:
    """The same actions, with what mocks do in their place."""

    def act(usual: Action, own: Action, flow: Flow, use: Use, value: Value) -> None:
        (own if isinstance(value, Mock) else usual)(flow, use, value)

    return {**actions, **{kind: partial(act, actions[kind], own) for kind, own in _ACTIONS.items()}}


def _configure(flow: Flow, mock: Mock, call: Call, own: frozenset[str] = frozenset()) -> None:
    def spread(value: Value) -> None:
        for entry in list(value.entries) if isinstance(value, Container) else ():
            write(flow, mock, entry)

    for argument in call.arguments:
        if argument.name in SETTINGS:
            mock.settings[argument.name] = argument.cell
        elif argument.name and argument.name not in own:
            entry = Entry(argument.name, argument.cell, argument.node or call.node)
            write(flow, mock, entry, at_once=call.node is mock.node)
        elif argument.star == "**":
            flow.each(call.node, argument.cell, None, spread)
            flow.want(argument.cell)


def _construct(flow: Flow, call: Call) -> None:
    mock = make(flow, call, call.result)
    for spec in call.positional[:1]:
        mock.settings["spec"] = spec.cell


def _give(flow: Flow, use: Use, mock: Mock, key: Key, result: Cell) -> None:
    """Only tests make a mock grow. Other code gets one per place, so chains cannot multiply."""
    source = flow.tree.source(use.node)
    if key in mock.slots or flow.once(("sets up", source), partial(_may_set_up, source)):
        flow.link(flow.slot(mock, key), result)
    else:
        mock.waiting.setdefault(key, []).append(result)
        flow.when_wanted(result, partial(flow.track, mock))
        flow.add(result, flow.once(("mock", use.node), partial(Mock, use.node)))


def _may_set_up(source: Source) -> bool:
    return "test" in source.path or "mock" in source.text.lower()


def _read(flow: Flow, use: Use, mock: Value) -> None:
    assert use.result is not None
    assert isinstance(mock, Mock)
    key = ITEM if use.kind == "item" else use.key
    if key is None:
        flow.derive(use, mock)
        return
    _give(flow, use, mock, key, use.result)
    if key == "configure_mock":
        flow.want(use.result)


def _write(flow: Flow, use: Use, mock: Value) -> None:
    assert use.given is not None
    assert isinstance(mock, Mock)
    write(flow, mock, Entry(ITEM if use.kind == "set-item" else use.key, use.given, use.node))


def _call(flow: Flow, use: Use, mock: Value) -> None:
    call = use.call
    assert call is not None
    assert isinstance(mock, Mock)

    def take_effect(effect: Value) -> None:
        if isinstance(effect, Container):
            flow.link(flow.everything(effect), call.result)
        elif isinstance(effect, Function | Bound):
            flow.call(call.node, flow.holding(effect), call.arguments, call.result)

    if mock.parent and mock.name == "configure_mock":
        _configure(flow, mock.parent, call)
    _give(flow, use, mock, "return_value", call.result)
    flow.each(call.node, flow.slot(mock, "side_effect"), call.result, take_effect)


def _special(flow: Flow, use: Use, mock: Value, *names: str) -> Cell:
    """What any of these special methods returns."""
    assert isinstance(mock, Mock)
    result = Cell(use.node)
    for name in names:
        method = Cell(use.node)
        _give(flow, use, mock, name, method)
        flow.call(use.node, method, (), result)
    return result


def _iterate(flow: Flow, use: Use, mock: Value) -> None:
    def elements(value: Value) -> None:
        if isinstance(value, Container) and use.result:
            flow.link(flow.everything(value), use.result)

    flow.each(use.node, _special(flow, use, mock, "__iter__", "__aiter__"), use.result, elements)
    flow.derive(use, mock)


def _enter(flow: Flow, use: Use, mock: Value) -> None:
    assert use.result is not None
    is_async = getattr(flow.tree.parent(use.node), "asynchronous", None) is not None
    flow.link(_special(flow, use, mock, "__aenter__" if is_async else "__enter__"), use.result)


_ACTIONS: dict[UseKind, Action] = {
    "attribute": _read,
    "item": _read,
    "set-attribute": _write,
    "set-item": _write,
    "call": _call,
    "iterate": _iterate,
    "enter": _enter,
}
FUNCTIONS: dict[str, Model] = {
    f"{module}.{name}": _construct
    for module in MODULES
    for name in (*_CLASSES.split(), "create_autospec")
}
