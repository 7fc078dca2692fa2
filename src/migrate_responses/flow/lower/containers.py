"""Lists, tuples and dicts, each known by the place that makes it."""

from functools import partial

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import hierarchy
from migrate_responses.flow.model import (
    Cell,
    Constant,
    Container,
    ContainerKind,
    Entry,
    Function,
    Instance,
    Key,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax.tree import Node


def new(
    flow: Flow, node: Node | None, shape: ContainerKind, result: Cell | None = None
) -> Container:
    """The container made at this node. There is one a shape, so recursion cannot multiply them."""
    make = partial(_new, flow, node, shape)
    container: Container = flow.once((node, shape, result is None), make) if node else make()
    if result is not None:
        flow.add(result, container)
    return container


def _new(flow: Flow, node: Node | None, shape: ContainerKind) -> Container:
    container = Container(node, shape)
    container.keys.owner = container
    container.keys.on_hold = partial(flow.track, container)
    container.keys.once_wanted(partial(flow.want, container.contents))
    container.contents.once_wanted(container.keys.on_hold)
    return container


def open_slot(flow: Flow, container: Container, key: Key, cell: Cell) -> None:
    """What a slot holds, and who reads it, depends on every alias of the container."""
    cell.on_hold = partial(flow.track, container)
    cell.once_wanted(partial(flow.want, container.contents))
    if key is not None:
        for other, dropped in list(container.includes.items()):
            _inherit(flow, container, other, key, dropped)


def write(flow: Flow, container: Container, entry: Entry) -> None:
    container.entries.append(entry)
    flow.link(entry.value, flow.slot(container, entry.key if _by_key(container) else None))
    if container.keyed and entry.key_node and (key := flow.cells.get(id(entry.key_node))):
        flow.link(key, container.keys)
    elif container.keyed:
        flow.add(container.keys, Outside(entry.node))


def copy_into(
    flow: Flow, target: Container, cell: Cell, node: Node, dropped: frozenset[str] = frozenset()
) -> None:
    """The target gains the contents of whatever the cell holds."""
    use = Use("copy", node, cell)
    use.action = partial(_copy, flow, use, target, dropped)
    flow.attach(use)
    flow.when_wanted(target.contents, partial(flow.want, cell))


def include(
    flow: Flow, target: Container, other: Container, dropped: frozenset[str] = frozenset()
) -> None:
    if other is target or other in target.includes:
        return
    target.includes[other] = dropped
    other.included_by.append(target)
    flow.ways_out += 1
    if not (_by_key(target) and _by_key(other)):
        flow.link(flow.everything(other), flow.slot(target, None))
        return
    flow.link(other.keys, target.keys)
    flow.link(flow.slot(other, None), flow.slot(target, None))
    flow.link(flow.everything(other), flow.everything(target))
    flow.everything(target).on_hold = partial(flow.track, target)
    for key in [key for key in target.slots if key is not None]:
        _inherit(flow, target, other, key, dropped)


def read_item(flow: Flow, use: Use, value: Value) -> None:
    assert use.result is not None
    if isinstance(value, Container):
        key = key_of(use)
        exact = key is not None and _by_key(value) and (value.keyed or not str(key).startswith("-"))
        flow.link(flow.slot(value, key) if exact else flow.everything(value), use.result)
    else:
        _read_other(flow, use, value)


def write_item(flow: Flow, use: Use, value: Value) -> None:
    assert use.given is not None
    if isinstance(value, Container):
        write(flow, value, Entry(key_of(use), use.given, use.node, use.key_node))
    elif not isinstance(value, Constant):
        flow.once(("stored", use), partial(flow.use, "stored", use.node, use.given))


def read_slice(flow: Flow, use: Use, value: Value) -> None:
    if isinstance(value, Container):
        include(flow, new(flow, use.node, "list", use.result), value)
    else:
        _read_other(flow, use, value)


def iterate(flow: Flow, use: Use, value: Value) -> None:
    assert use.result is not None
    if isinstance(value, Container):
        flow.link(value.keys if value.keyed else flow.everything(value), use.result)
    else:
        _read_other(flow, use, value)


def key_of(use: Use) -> Key:
    """A literal key, or that of a name that can only be one constant."""
    if use.key is not None or use.key_cell is None:
        return use.key
    texts = written_texts(use.key_cell)
    return texts[0] if len(texts) == 1 else None


def written_texts(start: Cell) -> list[str]:
    """The texts that the cell can hold, if assignments of literals alone decide that."""
    found: set[object] = set()
    cells = [start]
    for cell in cells:
        if cell.load:
            cell.load()
        if cell.maker or (cell.on_want and cell.role == "bind"):
            return []
        cells += [source for source in cell.sources if source not in cells]
        found.update(v.value if isinstance(v, Constant) else v for v in cell.values)
    texts = [each for each in found if isinstance(each, str)]
    return sorted(texts) if len(texts) == len(found) else []


def _by_key(container: Container) -> bool:
    return container.keyed or container.shape == "tuple"


def _inherit(
    flow: Flow, target: Container, other: Container, key: Key, dropped: frozenset[str]
) -> None:
    if _by_key(other) and _by_key(target) and key not in dropped:
        flow.link(flow.slot(other, key), flow.slot(target, key))


def _copy(flow: Flow, use: Use, target: Container, dropped: frozenset[str], value: Value) -> None:
    if isinstance(value, Container) and value.keyed == target.keyed:
        include(flow, target, value, dropped)
    elif not isinstance(value, Constant):
        others = flow.once(("others", use), partial(_copy_others, flow, use, target))
        flow.add(others, value)


def _copy_others(flow: Flow, use: Use, target: Container) -> Cell:
    """A cell for the values whose contents are known only by iterating over them."""
    others = Cell(use.cell.node)
    contents = flow.read("iterate", use.node, others)
    if target.keyed:
        pairs, contents = contents, Cell(use.node)
        flow.use("unmodelled", use.node, pairs)
        flow.each(use.node, pairs, contents, partial(_link_second, flow, contents))
        flow.each(use.node, others, contents, partial(flow.derive, use, result=contents))
    write(flow, target, Entry(None, contents, use.node, unseen=True))
    return others


def _link_second(flow: Flow, contents: Cell, pair: Value) -> None:
    if isinstance(pair, Container) and pair.shape == "tuple":
        flow.link(flow.slot(pair, 1), contents)


def _read_other(flow: Flow, use: Use, value: Value) -> None:
    """An object's own `__getitem__` or `__iter__` is not followed, so its contents get away."""
    if (
        isinstance(value, Instance)
        and "typing.NamedTuple" in hierarchy.lineage(flow, value.of).outside
    ):
        names = list(value.of.fields)
        exact = isinstance(use.key, int) and abs(use.key) < len(names)
        for name in [names[use.key]] if exact and isinstance(use.key, int) else names:
            flow.link(flow.slot(value, name), use.result or Cell())
        return
    if isinstance(value, Instance):
        flow.use("unmodelled", use.node, flow.holding(value, use.cell.node))
        home = hierarchy.definer(hierarchy.lineage(flow, value.of).order, "__getitem__")
        if home and use.kind == "item":
            method = flow.slot(home, "__getitem__")
            flow.each(use.node, method, use.result, partial(_link_returns, flow, use))
            flow.want(method)
    if not (isinstance(value, Constant) and value.value is None):
        flow.derive(use, value)


def _link_returns(flow: Flow, use: Use, method: Value) -> None:
    if isinstance(method, Function) and use.result:
        flow.link(method.returns, use.result)
