"""Members of classes and instances, which are found by name rather than by following instances."""

import re
from functools import partial

from migrate_responses.flow.core.loader import InCode, word
from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import dicts, functions, hierarchy, lost, modules, records
from migrate_responses.flow.model import (
    Argument,
    Bound,
    Cell,
    Class,
    Constant,
    Container,
    Function,
    Instance,
    Key,
    Module,
    Outside,
    Parameter,
    Use,
    UseKind,
    Value,
)
from migrate_responses.syntax.tree import Node

_ASSIGNED = r"\b(?:[ \t]*:[^=\n]+|(?:,[\w., ]*)?[ \t]*[+|]?)=(?!=)"
# Reflection, apart from that which spells out the name.
_REFLECTION = {
    kind: rf"""{verb}attr\((?!\s*[\w.]+,\s*["']\w+["']\s*[,)])|__dict__|vars\(|getmembers\("""
    for kind, verb in (("attribute", "get"), ("set-attribute", "set"))
}


def register(flow: Flow, of: Class) -> None:
    flow.classes.append(of)
    fill = partial(_fill_receivers, flow, of)
    of.selves.once_wanted(fill)
    of.classes.once_wanted(fill)
    flow.when_tracked(of, partial(_reach_receivers, flow, of, r"cls\b|__class__|type\(self"))
    flow.when_tracked(of.instance, partial(_reach_receivers, flow, of, word("self") + r"(?!\.)"))
    flow.when_tracked(of.instance, partial(flow.track, of))


def open_member(flow: Flow, holder: Class | Instance, name: Key, cell: Cell) -> None:
    if not isinstance(name, str):
        return
    of = holder.of if isinstance(holder, Instance) else holder
    cell.once_wanted(partial(_find_writers, flow, of, name, cell))
    cell.on_hold = partial(_find_readers, flow, of, name, cell)
    if declared := of.fields.get(name):
        cell.annotation = declared.annotation
    if holder is not of and (parameter := _record_field(flow, of, name)):
        flow.link(parameter.cell, cell)


def read_member(flow: Flow, use: Use, receiver: Class | Instance, order: list[Class]) -> None:
    """Look an attribute up on an instance, or on a class, through these classes."""
    name, result = str(use.key), use.result
    assert result is not None
    of = receiver.of if isinstance(receiver, Instance) else receiver
    if receiver is not of and order[:1] == [of]:
        flow.link(flow.slot(receiver, name), result)
        if _record_field(flow, of, name):
            return
    home = hierarchy.definer(order, name)
    for member in order[: order.index(home) + 1] if home else order:
        flow.each(
            use.node, flow.slot(member, name), result, partial(bind_member, flow, use, receiver)
        )
    declared = next((member for member in order if name in member.fields), None)
    if receiver is not of and records.is_plain_model(flow, of):
        if name in records.DUMP_METHODS and not home:
            flow.add(result, Outside(use.node, records.DUMP))
            return
        if declared and records.read_validated(flow, use, declared):
            return
    if receiver is not of and name == "_replace" and not home and hierarchy.is_record(flow, of):
        replace = flow.holding(Outside(use.node, "dataclasses.replace"))
        flow.track(method := Bound(use.node, replace, (Argument(flow.holding(receiver)),)))
        flow.add(result, method)
        return
    if receiver is of and name in records.LOAD_METHODS and not home:
        if records.is_plain_model(flow, of):
            flow.add(result, records.loader(flow, use, of))
            return
    is_found = home or (order[:1] == [of] and _is_set(flow, of, name))  # not so through `super()`
    if not is_found and receiver is not of and (proxy := hierarchy.definer(order, "__getattr__")):
        flow.want(flow.slot(proxy, "__getattr__"))
        guess_receivers(flow, use)  # it may stand in for any other object
    if (declared and hierarchy.is_managed(flow, of)) or not is_found:
        flow.derive(use, receiver)


def bound(flow: Flow, function: Function, receiver: Value) -> Bound:
    if receiver not in function.bound:
        callee = flow.holding(function)
        method = Bound(function.node, callee, (Argument(flow.holding(receiver)),))
        function.bound[receiver] = method
        flow.when_tracked(function, partial(flow.track, method))
    return function.bound[receiver]


def guess_receivers(flow: Flow, use: Use, owner: Outside | None = None) -> None:
    """`x.name`, where x is unseen, may be a method of that name.

    If it is called and x came from nowhere, it may be any that fits. Otherwise x, the `owner`,
    must be an object that the project gave away.
    """
    calls, root = use.calls, owner.root if owner else None

    def guess(value: Value) -> None:
        if not isinstance(value, Function) or not value.owner:
            return
        if calls and not any(functions.fits(call, value) for call in calls):
            return
        bind = partial(bind_member, flow, use, value.owner.instance, value)
        if owner is None or (calls and root is None):
            bind()
        elif not functions.is_builtin_method(str(use.key)):
            for member in hierarchy.descendants(flow, value.owner):
                lost.if_it_may_be(flow, use, owner, member.instance, bind)

    methods = flow.once(("methods", use.key), partial(Cell, use.node))
    flow.once(("guess", use, root), partial(flow.each, use.node, methods, None, guess))


def initialiser(flow: Flow, of: Class) -> Function | None:
    """The `__init__` that a dataclass or named tuple is given."""
    order = hierarchy.lineage(flow, of).order
    if not hierarchy.is_record(flow, of) or hierarchy.definer(order, "__init__"):
        return None
    if of.initialiser is None:
        made = of.initialiser = Function(of.node, of)
        homes = {name: member for member in reversed(order) for name in member.fields}
        for name, home in homes.items():
            declared = home.fields[name]
            if not records.is_of_the_class(flow, declared):
                cell = Cell(declared.target, "bind")
                cell.annotation = declared.annotation
                default = flow.slot(home, name) if declared.value else None
                made.parameters.append(Parameter(name, cell, default=default))
        functions.connect(flow, made, of)
        for parameter in made.parameters:
            flow.slot(of.instance, parameter.name)
    return of.initialiser


def _record_field(flow: Flow, of: Class, name: str) -> Parameter | None:
    made = initialiser(flow, of)
    return next((p for p in made.parameters if p.name == name), None) if made else None


def bind_member(flow: Flow, use: Use, receiver: Class | Instance, value: Value) -> None:
    assert use.result is not None
    of = receiver.of if isinstance(receiver, Instance) else receiver
    if not isinstance(value, Function) or value.binding == "static":
        flow.add(use.result, value)
        if receiver is of and isinstance(value, Constant | Container):
            _as_a_member_of_an_enum(flow, use.result, of, value)
    elif value.binding == "class":
        flow.add(use.result, bound(flow, value, of))
    elif receiver is of:
        flow.add(use.result, value)
    elif value.binding == "property":
        flow.call(use.node, flow.holding(bound(flow, value, receiver)), (), use.result)
    elif value.binding == "plain":
        flow.add(use.result, bound(flow, value, receiver))


def _is_set(flow: Flow, of: Class, name: str) -> bool:
    """Whether the class, or one that shares its `self`, gives the attribute a value."""
    family = hierarchy.family(flow, of)
    texts = (text for each in family if f".{name}" in (text := flow.tree.text(each.node)))
    is_assigned = (re.search(rf"\.{name}{_ASSIGNED}", text) for text in texts)
    return any(name in member.bound for member in family) or any(is_assigned)


def _as_a_member_of_an_enum(flow: Flow, result: Cell, of: Class, value: Value) -> None:
    """An enum's `__init__` gets each member's value, a tuple spread, and may give it fields."""
    order, outside = hierarchy.lineage(flow, of)
    is_enum = any(base.startswith("enum.") for base in outside)
    if is_enum and (home := hierarchy.definer(order, "__init__")):
        star = "*" if isinstance(value, Container) and value.shape == "tuple" else ""
        arguments = (Argument(Cell(of.node)), Argument(flow.holding(value), star=star))
        initialise = partial(flow.call, of.node, flow.slot(home, "__init__"), arguments)
        flow.once(("enum member", of, value), initialise)
        flow.add(result, of.instance)


def _fill_receivers(flow: Flow, of: Class) -> None:
    for member in hierarchy.descendants(flow, of):
        flow.add(of.selves, member.instance)
        flow.add(of.classes, member)


def _reach_receivers(flow: Flow, of: Class, pattern: str) -> None:
    for member in hierarchy.lineage(flow, of).order:
        flow.loader.load_matching(member.part, InCode(pattern))
        flow.add(member.selves, of.instance)
        flow.add(member.classes, of)


def _search(flow: Flow, of: Class, kind: UseKind, name: str, cell: Cell, after: str | None) -> None:
    """Lower the uses of `.name`: all within the family, and those that match `after` beyond it.

    Through `self` or `cls`, a subclass reads what this class holds, but writes a slot of its own.
    """
    is_inherited = kind == "attribute" and cell.owner is of
    family = hierarchy.family(flow, of) if is_inherited else hierarchy.lineage(flow, of).order
    spelled = rf"""etattr\(\s*[\w.]+,\s*["']{name}["']"""
    plain = InCode(rf"\.{name}{after or _ASSIGNED}")
    unread = [
        member.part.source.path
        for pattern, held in ((plain, f".{name}"), (spelled, "etattr("), (_REFLECTION[kind], ""))
        for member in family
        if not flow.loader.load_matching(member.part, pattern, held)
    ]
    if after and not name.startswith("__"):
        unread += flow.loader.load_in([of.part.source.path], plain, f".{name}")
        search = partial(_search_the_project, flow, kind, name, cell, after)
        if kind == "attribute" and flow.is_in_tests(of.node):
            # A fake has common names and few places to go, so it is followed as far as can be.
            for member in hierarchy.descendants(flow, of):
                lost.if_given_away(flow, member, partial(flow.once, ("search", cell), search))
        else:
            search()
    flow.watch(kind, name, family)
    flow.watch("attribute", "__dict__", family)
    flow.watch("set-attribute", "__dict__", family)
    flow.lose(cell, kind, unread)


def _search_the_project(flow: Flow, kind: UseKind, name: str, cell: Cell, after: str) -> None:
    unread = flow.loader.search(f".{name}", InCode(rf"\.{name}(?<!self\.{name}){after}"))
    if kind == "attribute":
        unread += flow.loader.search(name, rf"attr\([^,\n]+, *\\?[\"']{name}\\?[\"']")
    flow.lose(cell, kind, unread)


def _find_writers(flow: Flow, of: Class, name: str, cell: Cell) -> None:
    home = hierarchy.definer(hierarchy.lineage(flow, of).order, name)
    is_method = home and any(source.load for source in flow.slot(home, name).sources)
    _search(flow, of, "set-attribute", name, cell, None if is_method else _ASSIGNED)


def _find_readers(flow: Flow, of: Class, name: str, cell: Cell) -> None:
    _search(flow, of, "attribute", name, cell, r"\b")
    members = hierarchy.descendants(flow, of)
    if cell.owner is of:
        flow.link(cell, flow.once(("methods", name), partial(Cell, of.node)))
        flow.watch("set-attribute", name, members)  # for a property's setter
        flow.loader.search(of.node.name.value, modules.BY_ANY_NAME)
    else:
        lost.offer_field(flow, of.instance, name, cell)
    if name == "__init__":
        for member in members:
            flow.track(member)
    elif name.startswith("__") and name.endswith("__"):
        for member in members:
            flow.track(member.instance)
    elif cell.owner is not of and hierarchy.is_record(flow, of):
        flow.track(of.instance)
    elif cell.owner is not of and any(name in m.fields for m in hierarchy.lineage(flow, of).order):
        if hierarchy.is_managed(flow, of) and cell.node:
            flow.use("stored", cell.node, cell)
    elif not name.startswith("_") and flow.resolver.is_packaged(of.part.source.path):
        for member in members:
            flow.once(("exported", member), partial(_find_exports, flow, member))
            flow.link(cell, member.public)


def _find_exports(flow: Flow, of: Class) -> None:
    """If the package exports the class, its public members are exported too."""
    name = of.node.name.value
    paths = flow.loader.containing(name)
    likely = (p for p in paths if p.endswith("__init__.py") or p == of.part.source.path)
    for path in likely:
        if flow.loader.load_file(path) and name in (module := flow.module(path)).exports:
            if of in hierarchy.resolve(flow, flow.slot(module, name)):
                flow.use("exported", module.exports[name], of.public)
                return


def unseen_fields(flow: Flow, use: Use, instance: Instance | Module) -> None:
    """`__dict__` and `vars` expose every field to reading and writing."""
    flow.use("unmodelled", use.node, flow.everything(instance))
    if dicts.is_written_to(flow.tree, use.node):
        flow.add(flow.slot(instance, None), Outside(use.node))


def decorate(flow: Flow, of: Class, node: Node, decorator: Cell) -> None:
    """A class decorator is taken to return the class; any but a record's may also keep it."""

    def apply() -> None:
        paths = {getattr(value, "path", None) for value in hierarchy.resolve(flow, decorator)}
        if paths.isdisjoint(hierarchy.INERT):
            flow.call(node, decorator, [Argument(flow.holding(of))])

    flow.when_tracked(of, apply)
