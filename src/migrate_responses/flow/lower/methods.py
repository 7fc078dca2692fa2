"""What the methods of lists, dicts, queues and futures do."""

from collections import Counter, deque
from collections.abc import Callable
from types import GeneratorType

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import Argument, Call, Cell, Container, Entry, Outside, UseKind

_Model = Callable[[Flow, Call, Container], object]


def call_method(flow: Flow, call: Call, container: Container, name: str) -> None:
    model = (_OF_DICT if container.keyed else _OF_LIST).get(name)
    arity = _ARITY.get(name, 0) if container.keyed or name not in ("get", "pop") else 0
    if model and len(call.positional) >= arity and not any(a.star for a in call.positional):
        model(flow, call, container)
    else:
        _unmodelled(flow, call, container)


def is_method(container: Container, name: str) -> bool:
    return container.shape != "namespace" or name in _OF_DICT


def exists(container: Container, name: str) -> bool:
    kinds = (dict, Counter) if container.keyed else (list, set, deque, GeneratorType)
    return name in _OF_LIST or any(hasattr(kind, name) for kind in kinds)


def fill(flow: Flow, call: Call, container: Container) -> None:
    """`dict(...)` and `update(...)`."""
    for argument in call.arguments:
        node = argument.node or call.node
        if argument.name:
            containers.write(flow, container, Entry(argument.name, argument.cell, node))
        else:
            containers.copy_into(flow, container, argument.cell, node)


def pairs(flow: Flow, call: Call, *columns: Cell) -> None:
    """The call's result is a list of tuples, with these cells for their positions."""
    row = containers.new(flow, call.node, "tuple")
    for position, cell in enumerate(columns):
        containers.write(flow, row, Entry(position, cell, call.node))
    listed(flow, call, flow.holding(row))


def listed(flow: Flow, call: Call, elements: Cell) -> None:
    result = containers.new(flow, call.node, "list", call.result)
    containers.write(flow, result, Entry(None, elements, call.node))


def _receiver(flow: Flow, call: Call, container: Container) -> Cell:
    func = call.node.func if isinstance(call.node, cst.Call) else None
    return flow.holding(container, func.value if isinstance(func, cst.Attribute) else call.node)


def _looks(kind: UseKind) -> _Model:
    return lambda flow, call, container: flow.use(kind, call.node, _receiver(flow, call, container))


def _add(flow: Flow, call: Call, container: Container, position: int = 0) -> None:
    argument = call.positional[position]
    containers.write(flow, container, Entry(None, argument.cell, argument.node or call.node))


def _insert(flow: Flow, call: Call, container: Container) -> None:
    index = call.positional[0].cell
    flow.use("reorder", call.node, _receiver(flow, call, container), key_cell=index)
    _add(flow, call, container, 1)


def _sort(flow: Flow, call: Call, container: Container) -> None:
    _looks("reorder")(flow, call, container)
    if key := call.keyword("key"):
        flow.call(call.node, key.cell, [Argument(flow.everything(container))])


def _extend(flow: Flow, call: Call, container: Container) -> None:
    argument = call.positional[0]
    containers.copy_into(flow, container, argument.cell, argument.node or call.node)


def _take(flow: Flow, call: Call, container: Container) -> None:
    flow.use("item", call.node, _receiver(flow, call, container), result=call.result)


def _copy(flow: Flow, call: Call, container: Container) -> None:
    containers.include(
        flow, containers.new(flow, call.node, container.shape, call.result), container
    )


def _get(flow: Flow, call: Call, container: Container) -> None:
    key, *default = call.positional
    receiver = _receiver(flow, call, container)
    flow.use("item", call.node, receiver, result=call.result, key_cell=key.cell)
    for argument in default:
        flow.link(argument.cell, call.result)


def _set_default(flow: Flow, call: Call, container: Container) -> None:
    _get(flow, call, container)
    key, *default = call.positional
    receiver = _receiver(flow, call, container)
    for value in default:
        flow.want(receiver)
        flow.use("set-item", call.node, receiver, given=value.cell, key_cell=key.cell)


def _items(flow: Flow, call: Call, container: Container) -> None:
    _looks("keys")(flow, call, container)
    pairs(flow, call, container.keys, flow.everything(container))


def _keys(flow: Flow, call: Call, container: Container) -> None:
    _looks("keys")(flow, call, container)
    listed(flow, call, container.keys)


def _values(flow: Flow, call: Call, container: Container) -> None:
    listed(flow, call, flow.read("item", call.node, _receiver(flow, call, container)))


def _unmodelled(flow: Flow, call: Call, container: Container) -> None:
    for cell in (_receiver(flow, call, container), *(a.cell for a in call.arguments)):
        flow.use("unmodelled", call.node, cell)
    flow.add(call.result, Outside(call.node))


def _nothing(flow: Flow, call: Call, container: Container) -> None:
    pass


_OF_LIST: dict[str, _Model] = {
    **dict.fromkeys(("append", "appendleft", "add", "put", "put_nowait"), _add),
    **dict.fromkeys(("extend", "extendleft"), _extend),
    **dict.fromkeys(("pop", "popleft", "get", "get_nowait", "result", "__anext__"), _take),
    **dict.fromkeys(("remove", "discard", "index", "count", "reverse"), _looks("reorder")),
    **dict.fromkeys(("clear", "close", "aclose", "done", "cancel", "exception"), _nothing),
    **dict.fromkeys(("add_done_callback", "send", "asend"), _unmodelled),
    **dict.fromkeys(("empty", "qsize", "task_done", "join"), _looks("length")),
    "insert": _insert,
    "sort": _sort,
    "copy": _copy,
}
_OF_DICT: dict[str, _Model] = {
    "get": _get,
    "pop": _get,
    "setdefault": _set_default,
    "update": fill,
    "copy": _copy,
    "items": _items,
    "keys": _keys,
    "values": _values,
    "clear": _nothing,
}
_ARITY = {
    **dict.fromkeys(("append", "appendleft", "add", "put", "put_nowait", "extend"), 1),
    **dict.fromkeys(("extendleft", "get", "pop", "setdefault"), 1),
    "insert": 2,
}
