"""`patch`, `mocker.patch` and `monkeypatch.setattr`.

A patch is only recorded. Its stand-in reaches the patched code once someone calls `install`, so
that the many patches of other things leave the graph as it is.
"""

from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow, Model
from migrate_responses.flow.libraries import library, mocks
from migrate_responses.flow.model import Call, Cell, Entry, Outside, Use
from migrate_responses.syntax.tree import Node

MONKEYPATCH = "pytest.monkeypatch"
_OWN_KEYWORDS = frozenset({"target", "attribute", "new", "new_callable", "create"})


class Patch:
    def __init__(self, node: Node, subject: Cell | None, target: Cell) -> None:
        self.node = node
        self.subject = subject  # what is patched, if the target is just the name of its attribute
        self.target = target
        self.stand_in = Cell(node)


def recorded(flow: Flow) -> dict[Node, Patch]:
    """The patches that have been looked at, by their calls."""
    found: dict[Node, Patch] = flow.once("patches", dict)
    return found


def locate(flow: Flow, patch: Patch, target: str) -> tuple[list[Use], Use]:
    """The reads that a target spells out, and the write at their end, which is not yet made."""
    node = patch.target.node or patch.node
    *names, last = target.split(".")
    owner, reads = patch.subject, []
    if owner is None:
        owner, names = _module(flow, node, names)
    for name in names:
        result = Cell(node)
        reads.append(flow.use("attribute", node, owner, result=result, key=name))
        owner = result
    return reads, Use("set-attribute", node, owner, key=last, given=patch.stand_in)


def install(flow: Flow, write: Use) -> None:
    write.action = partial(flow.semantics.actions[write.kind], flow, write)
    flow.attach(write)
    flow.want(write.cell)


def _module(flow: Flow, node: Node, names: list[str]) -> tuple[Cell, list[str]]:
    """The module that the longest run of leading names imports, and the other names."""
    cell, importer = Cell(node), flow.tree.source(node).path
    for count in range(len(names), 0, -1):
        if paths := flow.resolver.find(importer, ".".join(names[:count])):
            for path in paths:
                flow.add(cell, flow.module(path))
            return cell, names[count:]
    return flow.add(cell, Outside(node, ".".join(names[:1]))), names[1:]


def _record(flow: Flow, call: Call, has_subject: bool, new: str) -> Patch | None:
    subject = call.keyword("target", 0) if has_subject else None
    target = call.keyword("attribute", 1) if has_subject else call.keyword("target", 0)
    if target is None:
        return None
    patch = recorded(flow)[call.node] = Patch(call.node, subject and subject.cell, target.cell)
    if given := call.keyword(new, 1 + has_subject):
        flow.link(given.cell, patch.stand_in)
    else:
        mocks.make(flow, call, patch.stand_in, _OWN_KEYWORDS)
    return patch


def _patcher(flow: Flow, call: Call, has_subject: bool) -> None:
    """As a decorator it gives the function back; `with` and `start()` give the stand-in."""
    patch = _record(flow, call, has_subject, "new")
    parent = flow.tree.parent(call.node)
    if patch is None or isinstance(parent, cst.Decorator):
        flow.add(call.result, Outside(call.node, library.IDENTITY))
        return
    patcher = mocks.Mock(call.node)
    flow.add(call.result, patcher)
    for name in ("start", "__enter__"):
        mocks.write(flow, patcher, Entry(f"{name}.return_value", patch.stand_in, call.node), True)


def _started(flow: Flow, call: Call, has_subject: bool) -> None:
    if patch := _record(flow, call, has_subject, "new"):
        flow.link(patch.stand_in, call.result)


def _set_attribute(flow: Flow, call: Call) -> None:
    given = len(call.positional) + (call.keyword("value") is not None)
    _record(flow, call, given > 2, "value")


def _monkeypatch(flow: Flow, call: Call) -> None:
    flow.add(call.result, Outside(call.node, MONKEYPATCH))


FUNCTIONS: dict[str, Model] = {
    **{
        f"{module}.patch{form}": partial(
            _started if module.endswith("mocker") else _patcher, has_subject=bool(form)
        )
        for module in mocks.MODULES
        for form in ("", ".object")
    },
    f"{MONKEYPATCH}.setattr": _set_attribute,
    **dict.fromkeys(
        ("pytest.MonkeyPatch", "pytest.MonkeyPatch.context", f"{MONKEYPATCH}.context"), _monkeypatch
    ),
}
