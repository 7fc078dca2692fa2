"""Dataclasses and pydantic models as the dicts that they are dumped to."""

from collections.abc import Callable
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers, dicts, hierarchy
from migrate_responses.flow.model import (
    Call,
    Cell,
    Class,
    Entry,
    Instance,
    Modelled,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

DUMP = "<dump>"
DUMP_METHODS = ("model_dump", "dict")
LOAD_METHODS = ("model_validate", "model_validate_json", "parse_obj", "parse_raw")
_SEQUENCES = ("list", "List", "Sequence")
_CHANGE_THE_DUMP = ("alias", "extra", "computed_field", "_serializer", "exclude")


def is_plain_model(flow: Flow, of: Class) -> bool:
    """Whether it is a pydantic model with exactly the fields that it declares."""
    order, outside = hierarchy.lineage(flow, of)
    texts = (flow.tree.text(member.node) for member in order)
    return outside == {"pydantic.BaseModel"} and not any(
        w in t for t in texts for w in _CHANGE_THE_DUMP
    )


def as_dict(
    flow: Flow, call: Call, record: Cell | None = None, keeps: Callable[[str], bool] = bool
) -> None:
    """`asdict(record)`, or `record.model_dump()`, with the fields that it `keeps`."""
    record = record or call.positional[0].cell

    def dump(value: Value) -> None:
        of = value.of if isinstance(value, Instance) else None
        if of is None or not (hierarchy.is_record(flow, of) or is_plain_model(flow, of)):
            flow.add(call.result, Outside(call.node, root=""))
            flow.use("unmodelled", call.node, flow.holding(value, record.node))
            return
        made = containers.new(flow, call.node, "dict", call.result)
        for member in hierarchy.lineage(flow, of).order:
            for name, declared in member.fields.items():
                is_private = name.startswith("_") and not hierarchy.is_record(flow, of)
                if is_private or is_of_the_class(flow, declared) or not keeps(name):
                    continue
                field = flow.read("attribute", declared, flow.holding(value), name)
                containers.write(flow, made, Entry(name, field, declared))
                flow.use("unmodelled", call.node, field, nested=True)

    flow.each(call.node, record, call.result, dump)


def dump_model(flow: Flow, call: Call) -> None:
    method = call.node.func if isinstance(call.node, cst.Call) else None
    chosen = {
        argument.name: dicts.strings(argument.cell.node) if argument.cell.node else None
        for argument in call.arguments
        if argument.name not in ("exclude_none", "mode")
    }
    only, dropped = chosen.get("include"), chosen.get("exclude") or ()

    def keeps(name: str) -> bool:
        return (only is None or name in only) and name not in dropped

    is_known = chosen.keys() <= {"include", "exclude"} and all(chosen.values())
    if isinstance(method, cst.Attribute) and is_known:
        as_dict(flow, call, flow.cells[id(method.value)], keeps)
    else:
        flow.add(call.result, Outside(call.node, root="", use=_receiver(flow, method)))


def _receiver(flow: Flow, method: Node | None) -> Use | None:
    """The read of a method from its object."""
    return flow.cells[id(method)].maker if isinstance(method, cst.Attribute) else None


def is_of_the_class(flow: Flow, field: cst.AnnAssign) -> bool:
    return "ClassVar" in flow.tree.text(field.annotation)


def loader(flow: Flow, read: Use, of: Class) -> Value:
    """A method such as `model_validate`, which makes an instance whose fields are unseen."""

    def load(call: Call) -> None:
        flow.add(call.result, of.instance)
        for argument in call.arguments:
            flow.use("argument", call.node, argument.cell, call=call, given=read.result)

    return Modelled(read.node, "", read, on_call=load)


def read_validated(flow: Flow, use: Use, home: Class) -> bool:
    """A field declared as a model, or a list of one, can hold nothing else."""
    annotation: Node = home.fields[str(use.key)].annotation.annotation
    is_list = False
    while isinstance(annotation, cst.Subscript | cst.BinaryOperation):
        if isinstance(annotation, cst.BinaryOperation):
            if not nodes.is_none(annotation.right):
                return False
            annotation = annotation.left
            continue
        outer = (nodes.dotted(annotation.value) or "").rpartition(".")[2]
        inner = nodes.index_of(annotation)
        if (
            inner is None
            or outer not in (*_SEQUENCES, "Optional")
            or (is_list and outer != "Optional")
        ):
            return False
        annotation, is_list = inner, is_list or outer in _SEQUENCES
    if not isinstance(annotation, cst.Name) or use.result is None:
        return False
    named = hierarchy.resolve(flow, flow.slot(flow.module(home.part.source.path), annotation.value))
    if len(named) != 1 or not isinstance(named[0], Class) or not is_plain_model(flow, named[0]):
        return False
    model = named[0].instance
    flow.add(
        use.result,
        flow.once(("list", home, use.key), partial(_list_of, flow, annotation, model))
        if is_list
        else model,
    )
    return True


def _list_of(flow: Flow, node: Node, model: Instance) -> Value:
    made = containers.new(flow, node, "list")
    containers.write(flow, made, Entry(None, flow.holding(model), node))
    return made
