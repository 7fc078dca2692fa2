"""How arguments reach parameters, and what stands in for callers that are out of sight."""

from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers, hierarchy, records
from migrate_responses.flow.model import (
    Argument,
    Call,
    Class,
    Entry,
    Function,
    Outside,
    Parameter,
    Reason,
    Value,
)

_DEEPEST_WRAPPER = 2
_EFFORT_FOR_A_CALLER = 1_500


def connect(flow: Flow, function: Function, handle: Value) -> None:
    """Look for the callers, by tracking `handle`, once anything depends on them."""
    find = partial(flow.once, ("callers", function), partial(_find_callers, flow, function, handle))
    function.returns.on_hold = find
    flow.when_tracked(handle, partial(_expect_callers, flow, function))
    for parameter in function.parameters:
        if parameter is not function.receiver:
            parameter.cell.once_wanted(find)
        if parameter.default:
            parameter.default.on_hold = find
    for container in (function.rest, function.options):
        if container:
            container.contents.once_wanted(find)


def bind(flow: Flow, call: Call, function: Function) -> None:
    function.calls.append(call)
    depth = flow.wrappers.get(function.node, _DEEPEST_WRAPPER)
    if depth < _DEEPEST_WRAPPER and (outer := flow.tree.enclosing(call.node, cst.FunctionDef)):
        flow.wrappers.setdefault(outer, depth + 1)
    flow.link(function.returns, call.result)
    if function.forwarding and call.positional:
        flow.link(call.positional[-1].cell, call.result)
    _bind_positional(flow, call, function)
    _bind_keywords(flow, call, function)
    for parameter in function.parameters:  # a default that no caller takes today must work too
        _take_default(flow, parameter)


def fits(call: Call, function: Function) -> bool:
    """Whether a method could take these arguments."""
    names = {parameter.name for parameter in function.parameters}
    room = sum(parameter.positional for parameter in function.parameters) - bool(function.receiver)
    return (function.rest is not None or len(call.positional) <= room) and (
        function.options is not None or all(a.name in names for a in call.arguments if a.name)
    )


def open_to(flow: Flow, function: Function, reason: Reason) -> None:
    """Code out of sight calls the function."""
    if reason not in function.opened:
        supply_arguments(flow, function, reason)
        flow.use("returned", function.node, function.returns, key=reason)


def supply_arguments(flow: Flow, function: Function, reason: Reason) -> None:
    function.opened.add(reason)
    for parameter in function.parameters:
        if parameter is not function.receiver:
            _take_default(flow, parameter)
            flow.when_wanted(parameter.cell, partial(_supply, flow, parameter, reason))
    for container in (function.rest, function.options):
        if container and container.node:
            unseen = flow.holding(Outside(container.node, reason=reason))
            containers.write(flow, container, Entry(None, unseen, container.node, unseen=True))


def _supply(flow: Flow, parameter: Parameter, reason: Reason) -> None:
    """An unseen argument; one annotated with a class of the project's is an instance of it."""
    if parameter.injected:
        return
    hinted = hierarchy.resolve(flow, parameter.hint) if parameter.hint else []
    classes = [value for value in hinted if isinstance(value, Class)]
    for member in (member for of in classes for member in hierarchy.descendants(flow, of)):
        flow.add(parameter.cell, member.instance)
    plain = [of for of in classes if records.is_plain_model(flow, of)]
    data = (
        hierarchy.is_record(flow, of) or hierarchy.is_managed(flow, of)
        for of in classes
        if of not in plain
    )
    if not classes or any(data):
        flow.add(parameter.cell, Outside(parameter.cell.node, reason=reason))


def _find_callers(flow: Flow, function: Function, handle: Value) -> None:
    flow.track(handle)
    flow.at_last(partial(_if_uncalled, flow, function))


def _expect_callers(flow: Flow, function: Function) -> None:
    """Grow the budget by the calls of a wrapper in the text, if its name can mean no other."""
    node = function.node
    if flow.budget.is_glance or node not in flow.wrappers or not isinstance(node, cst.FunctionDef):
        return
    name = node.name.value
    if not is_builtin_method(name):
        counts = [flow.resolver.words.calls(path) for path in flow.loader.containing(name)]
        if sum(each[f"def {name}".encode()] for each in counts) == 1:
            flow.budget.grow(_EFFORT_FOR_A_CALLER * sum(each[name.encode()] for each in counts))


def is_builtin_method(name: str) -> bool:
    """Whether dicts, lists or strings have it, so that the name alone says little."""
    return any(hasattr(kind, name) for kind in (dict, list, str))


def _if_uncalled(flow: Flow, function: Function) -> None:
    if not function.calls and not function.opened and not flow.budget.is_cut:
        managed = function.owner and hierarchy.is_managed(flow, function.owner)
        name = function.node.name.value if isinstance(function.node, cst.FunctionDef) else ""
        is_implicit = name.startswith("__") and name not in ("__init__", "__call__")
        open_to(flow, function, "unseen" if managed or is_implicit else "uncalled")


def _take_default(flow: Flow, parameter: Parameter) -> None:
    if default := parameter.default:
        flow.once((default, parameter), partial(flow.link, default, parameter.cell))


def _pass(flow: Flow, function: Function, parameter: Parameter, argument: Argument) -> None:
    if parameter is not function.receiver:
        flow.link(argument.cell, parameter.cell)


def _bind_positional(flow: Flow, call: Call, function: Function) -> None:
    places = [parameter for parameter in function.parameters if parameter.positional]
    named = {argument.name for argument in call.arguments}
    position, exact = 0, True
    for argument in call.positional:
        node = argument.node or call.node
        if exact and not argument.star:
            if position < len(places):
                _pass(flow, function, places[position], argument)
            elif function.rest:
                entry = Entry(position - len(places), argument.cell, node)
                containers.write(flow, function.rest, entry)
            position += 1
            continue
        for offset, parameter in enumerate(places[position:]):
            if parameter.name not in named:
                cell = argument.cell
                if argument.star:
                    cell = flow.read("item", node, cell, offset if exact else None)
                _pass(flow, function, parameter, Argument(cell))
        if function.rest and exact and position == len(places):
            containers.copy_into(flow, function.rest, argument.cell, node)
        elif function.rest:
            cell = flow.read("iterate", node, argument.cell) if argument.star else argument.cell
            containers.write(flow, function.rest, Entry(None, cell, node))
        exact = False


def _bind_keywords(flow: Flow, call: Call, function: Function) -> None:
    by_name = {parameter.name: parameter for parameter in function.parameters}
    given = {argument.name for argument in call.arguments if argument.name}
    placed = [p.name for p in function.parameters if p.positional]
    taken = given.union(placed[: sum(not argument.star for argument in call.positional)])
    for argument in call.arguments:
        node = argument.node or call.node
        if argument.name in by_name:
            _pass(flow, function, by_name[argument.name], argument)
        elif argument.name and function.options:
            containers.write(flow, function.options, Entry(argument.name, argument.cell, node))
        elif argument.star == "**":
            for name, parameter in by_name.items():
                if name not in taken:
                    cell = flow.read("item", node, argument.cell, name)
                    _pass(flow, function, parameter, Argument(cell))
            if function.options:
                containers.copy_into(
                    flow, function.options, argument.cell, node, frozenset(by_name)
                )
