"""Base classes and subclasses, resolved by following names alone."""

import re
from functools import partial

import libcst as cst

from migrate_responses.flow.core.loader import word
from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Class, Lineage, Module, Outside, Value

RECORDS = frozenset(
    {
        "dataclasses.dataclass", "pydantic.dataclasses.dataclass", "typing.NamedTuple",
        "attr.s", "attr.define", "attrs.define", "attrs.frozen",
    }
)  # fmt: skip
TYPED_DICTS = frozenset({"typing.TypedDict", "typing_extensions.TypedDict"})
INERT = RECORDS | {
    "object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing.final",
    "typing.runtime_checkable", "functools.total_ordering",
}  # fmt: skip


def resolve(flow: Flow, start: Cell) -> list[Value]:
    """The classes, modules and imports that an expression such as `base.Step[T]` names."""
    found: list[Value] = []
    cells = [start]
    for cell in cells:
        if cell.load:
            cell.load()
        found += cell.values
        more, use = list(cell.sources), cell.maker
        if use and (use.kind == "item" or (cell is start and use.kind == "call")):
            more.append(use.cell)
        elif use and use.kind == "attribute" and isinstance(cell.node, cst.Attribute):
            owners = flow.once(("resolve", use), partial(resolve, flow, use.cell))
            for owner in owners or ():
                if isinstance(owner, Module | Class):
                    more.append(flow.slot(owner, use.key))
                elif isinstance(owner, Outside) and owner.path:
                    found.append(Outside(cell.node, f"{owner.path}.{use.key}"))
        cells += [other for other in more if other not in cells]
    named = (v for v in found if isinstance(v, Class | Module) or getattr(v, "path", None))
    return list(dict.fromkeys(named))


def lineage(flow: Flow, of: Class) -> Lineage:
    if of.lineage is None:
        of.lineage = Lineage([of], frozenset())
        order, outside = [of], set[str]()
        for base in of.bases:
            for value in resolve(flow, base) or [Outside(base.node)]:
                if isinstance(value, Class):
                    above = lineage(flow, value)
                    order = [c for c in order if c is of or c not in above.order] + above.order
                    outside |= above.outside
                elif isinstance(value, Outside):
                    outside.add(value.path or "")
        for decorator in of.decorators:
            values = resolve(flow, decorator)
            outside |= {v.path for v in values if isinstance(v, Outside) and v.path in RECORDS}
        of.lineage = Lineage(list(dict.fromkeys(order)), frozenset(outside))
    return of.lineage


def is_record(flow: Flow, of: Class) -> bool:
    return not RECORDS.isdisjoint(lineage(flow, of).outside)


def is_managed(flow: Flow, of: Class) -> bool:
    """Whether an unseen base class may add members, call methods and fill declared fields."""
    return not lineage(flow, of).outside <= INERT


def descendants(flow: Flow, of: Class) -> list[Class]:
    """The class and all its subclasses."""
    return reach([of], partial(_children, flow))


def family(flow: Flow, of: Class) -> list[Class]:
    """The classes in whose methods `self` may be an instance of this one or of a subclass."""
    orders = (lineage(flow, member).order for member in descendants(flow, of))
    return list(dict.fromkeys(member for order in orders for member in order))


def definer(order: list[Class], name: str) -> Class | None:
    return next((member for member in order if name in member.bound), None)


def _children(flow: Flow, of: Class) -> list[Class]:
    if of.children is None:
        of.children = []
        name, project = of.node.name.value, flow.loader.project
        aliases = {name}
        renaming = f"{name} as ".encode()
        for data in map(project.read, flow.loader.containing(name)):
            if renaming in data:
                aliases.update(each.decode() for each in re.findall(renaming + rb"(\w+)", data))
        for alias in sorted(aliases):
            flow.loader.search(alias, rf"class [^\n(]+\([^)]*?{word(alias)}")
        of.children = [
            other
            for other in list(flow.classes)
            for base in other.bases
            if base.node and not aliases.isdisjoint(re.findall(r"\w+", flow.tree.text(base.node)))
            if of in resolve(flow, base)
        ]
    return of.children
