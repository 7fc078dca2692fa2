"""Global stores that libraries offer, such as `st.session_state`: one namespace for each.

Programs fill a store in a loop over their defaults, so a key that is not a literal is worked out.
Otherwise every default would seem to be under every key.
"""

from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import Cell, Constant, Container, Entry, Use, Value


def at(flow: Flow, path: str) -> Container | None:
    """The store with this dotted name, if it is one."""
    if path not in flow.semantics.stores:
        return None
    store: Container = flow.once(path, partial(_new, flow, path.rpartition(".")[2]))
    return store


def write_item(flow: Flow, use: Use, value: Value) -> None:
    """`value[key] = given`, for a store or anything else."""
    is_store = isinstance(value, Container) and value.node is None
    if not (isinstance(value, Container) and is_store and use.key_cell and use.given):
        containers.write_item(flow, use, value)
        return
    key, given = _maker(use.key_cell), _maker(use.given)
    if key and given and (key.key, given.key) == (0, 1) and key.cell is given.cell:
        flow.each(use.node, key.cell, value.contents, partial(_write_pair, flow, use, value))
    elif given and given.key_cell and _original(given.key_cell) is _original(use.key_cell):
        containers.copy_into(flow, value, given.cell, use.node)
    else:
        _write_each(flow, use, value, use.key_cell, use.given)


def _new(flow: Flow, name: str) -> Container:
    store = containers.new(flow, None, "namespace")
    flow.when_tracked(store, partial(flow.loader.search, name, name))
    flow.when_tracked(store, partial(flow.watch, "attribute", name))
    return store


def _write_pair(flow: Flow, use: Use, store: Container, pair: Value) -> None:
    """The key and the value are the two halves of this pair, which may be an item of a dict."""
    if not isinstance(pair, Container) or pair.shape != "tuple":
        flow.once(("any key", use), partial(containers.write_item, flow, use, store))
    elif pair.entries and (source := pair.entries[0].value.owner) and isinstance(source, Container):
        containers.include(flow, store, source)
    else:
        _write_each(flow, use, store, flow.slot(pair, 0), flow.slot(pair, 1))


def _write_each(flow: Flow, use: Use, store: Container, keys: Cell, given: Cell) -> None:
    def write(key: Value) -> None:
        name = key.value if isinstance(key, Constant) and isinstance(key.value, str) else None
        entry = Entry(name, given, use.node, use.key_node)
        flow.once((use, given, name), partial(containers.write, flow, store, entry))

    flow.want(keys)
    flow.each(use.node, keys, None, write)


def _original(cell: Cell) -> Cell:
    """The cell that this one is a plain copy of, through names that have one binding."""
    while cell.role in ("read", "bind") and len(cell.sources) == 1:
        if isinstance(cell.node, cst.Param):  # more callers may turn up
            break
        cell = cell.sources[0]
    return cell


def _maker(cell: Cell) -> Use | None:
    """The subscript, or the unpacking, whose result the cell holds."""
    maker = _original(cell).maker
    return maker if maker and maker.kind == "item" else None
