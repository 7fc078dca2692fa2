"""The attributes of a double and what calling it gives, be it a mock, a namespace or a class."""

import re
from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.libraries.mocks import INSPECTIONS, Mock
from migrate_responses.flow.libraries.tuples import NAMED_TUPLE
from migrate_responses.flow.model import (
    Bound,
    Cell,
    Class,
    Container,
    Function,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.flow.queries import objects
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import SDK_TYPES
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_RAISED = ("Error", "Exception", "Timeout", "Interrupt", "Exit", "StopIteration", ".DEFAULT")
_ASSIGNED = re.compile(r"\bself\.(\w+)[^=\n.(]*=(?!=)")


@remembered
def places(context: Context, value: Value) -> dict[str, list[Node]]:
    """Where each attribute is set: a keyword, a key, an assigned name or attribute, a `def`."""
    found: dict[str, list[Node]] = {}
    for name, node in _places(context, value):
        if node not in found.setdefault(name, []):
            found[name].append(node)
    return found


def names(context: Context, value: Value) -> list[str]:
    """The attributes that the test sets or, on a mock, mentions."""
    if isinstance(value, Mock):
        context.graph.cells(value)
        return [key for key in value.slots if isinstance(key, str)]
    if isinstance(value, Container):
        return [entry.key for entry in context.graph.entries(value) if isinstance(entry.key, str)]
    if isinstance(value, Instance | Class):
        order = _classes(context, value)
        assigned = (_ASSIGNED.findall(context.tree.text(of.node)) for of in order)
        declared = (sorted({*of.bound, *of.fields}) for of in order)
        return list(dict.fromkeys(name for each in (*assigned, *declared) for name in each))
    return list(places(context, value))


def member(context: Context, value: Value, name: str) -> list[Value]:
    """What the attribute may hold; nothing if the test leaves it alone."""
    if name not in names(context, value):
        return []
    if isinstance(value, Mock | Container):
        return context.present(objects.slot(context.graph, value, name))
    if isinstance(value, Instance | Class):
        return context.present(_attribute(context, value, name))
    given = (getattr(node, "value", node) for node in places(context, value)[name])
    return [each for node in given for each in context.present(node)]


def below(context: Context, values: Iterable[Value], *path: str) -> list[Value]:
    found = list(values)
    for name in path:
        found = [each for value in found for each in member(context, value, name)]
    return list(dict.fromkeys(found))


def uses(context: Context, value: Value) -> list[Use]:
    """What the project's code does to the value."""
    if isinstance(value, Instance | Class):
        for name in names(context, value):  # a class's members are found by name
            objects.find_reads(context.graph, name, _classes(context, value))
    return [use for use in context.graph.uses(value) if use.node is not value.node]


def functions(context: Context, values: Iterable[Value]) -> list[Function]:
    """The project's functions that run when one of these is called."""
    found: dict[Function, None] = {}
    pending = list(values)
    for value in pending:
        more: list[Value] = []
        if isinstance(value, Function):
            found[value] = None
        elif isinstance(value, Bound):
            more = context.present(value.callee)
        elif isinstance(value, Instance):
            more = member(context, value, "__call__")
        elif isinstance(value, Mock):
            more = [v for v in member(context, value, "side_effect") if not isinstance(v, Instance)]
        pending += [each for each in more if each not in pending]
    return list(found)


def answers(context: Context, callee: Value) -> list[Value]:
    """What a call of the value may give."""
    found = [callee.instance] if isinstance(callee, Class) else []
    given = [
        v for function in functions(context, [callee]) for v in context.present(function.returns)
    ]
    if isinstance(callee, Mock):
        given += member(context, callee, "return_value")
        for effect in member(context, callee, "side_effect"):
            if isinstance(effect, Container):
                given += elements(context, effect)
            elif isinstance(effect, Outside):
                given.append(effect)
    return list(dict.fromkeys([*found, *given]))


def entered(context: Context, values: list[Value]) -> list[Value]:
    """These values, and what `with` makes of them."""
    methods = below(context, values, "__enter__") + below(context, values, "__aenter__")
    return list(dict.fromkeys([*values, *(v for each in methods for v in answers(context, each))]))


def results_of(context: Context, values: list[Value], method: str) -> list[Value]:
    """What a call of this method of theirs may give."""
    return [answer for each in below(context, values, method) for answer in answers(context, each)]


def reads_of(context: Context, function: Function, param: cst.Param) -> list[cst.Name]:
    """The mentions of a parameter in the function's body, in nested functions too."""
    body = getattr(function.node, "body", function.node)
    names = context.tree.within(body, cst.Name)
    return [n for n in names if n.value == param.name.value and context.graph.knows(n)]


def is_inspected(context: Context, value: Value) -> bool:
    """Whether it is a mock whose calls' arguments a test looks at."""
    return isinstance(value, Mock) and not INSPECTIONS.isdisjoint(names(context, value))


def see_arguments(context: Context, callees: list[Value]) -> bool:
    """Whether one of these doubles of a method, or a test of it, looks at its arguments."""
    for function in functions(context, callees):
        params = [p.cell.node for p in function.parameters if p.name == "messages"]
        params += [function.options.node] if function.options else []
        named = [param for param in params if isinstance(param, cst.Param)]
        if not function.options or any(reads_of(context, function, p) for p in named):
            return True
    return any(is_inspected(context, callee) for callee in callees)


def is_an_error(context: Context, value: Value) -> bool:
    """Whether a mock would raise this, or take it for a marker, rather than answer with it."""
    method = value.node.func if isinstance(value.node, cst.Call) else None
    if isinstance(method, cst.Attribute) and isinstance(method.value, cst.GeneratorExp):
        return method.attr.value == "throw"  # the way to raise within a lambda
    of = value.of if isinstance(value, Instance) else value
    if isinstance(of, Class):
        return any(base.endswith(_RAISED) for base in context.graph.lineage(of).outside)
    root = value.root or "" if isinstance(value, Outside) else ""
    return root.endswith(_RAISED) or root == "object" or ".exceptions." in root


def elements(context: Context, container: Container) -> list[Value]:
    context.graph.cells(container)
    return context.present(objects.elements(context.graph, container))


def sdk_call(value: Value) -> cst.Call | None:
    """The call that builds one of the SDK's own result types."""
    is_sdk = isinstance(value, Outside) and (value.root or "").startswith(SDK_TYPES)
    return value.node if is_sdk and isinstance(value.node, cst.Call) else None


def tuple_call(context: Context, value: Value) -> cst.Call | None:
    """The call that builds a named tuple, whose fields are its class's."""
    call = value.node if isinstance(value, Container) and isinstance(value.node, cst.Call) else None
    callees = context.present(call.func) if call else []
    return call if any(getattr(each, "root", None) == NAMED_TUPLE for each in callees) else None


def sdk_items(call: cst.Call) -> list[cst.Arg | cst.DictElement] | None:
    """Its fields, given as keywords or as one dict display; None if they come from elsewhere."""
    only = call.args[0] if len(call.args) == 1 else None
    if only and not only.keyword and isinstance(only.value, cst.Dict):
        items = [e for e in only.value.elements if isinstance(e, cst.DictElement) and key_of(e)]
        return [*items] if len(items) == len(only.value.elements) else None
    return list(call.args) if all(argument.keyword for argument in call.args) else None


def key_of(item: cst.Arg | cst.DictElement) -> str:
    name = nodes.dotted(item.keyword) if isinstance(item, cst.Arg) else nodes.string(item.key)
    return name or ""


def _places(context: Context, value: Value) -> Iterator[tuple[str, Node]]:
    if isinstance(value, Mock):
        context.graph.cells(value)
        yield from ((str(entry.key), entry.node) for entry in value.entries)
    elif isinstance(value, Container):
        yield from ((str(entry.key), entry.node) for entry in context.graph.entries(value))
    elif isinstance(value, Instance | Class):
        yield from _definitions(context, value)
    elif call := sdk_call(value):
        yield from ((key_of(item), item) for item in sdk_items(call) or ())


def _definitions(context: Context, value: Instance | Class) -> Iterator[tuple[str, Node]]:
    for name in names(context, value):
        member(context, value, name)
        for of in _classes(context, value):
            yield from ((name, node) for node in objects.definitions(context.graph, of, name))
    writes = (use for use in uses(context, value) if use.kind == "set-attribute")
    yield from ((str(use.key), use.node) for use in writes)


def _classes(context: Context, value: Instance | Class) -> list[Class]:
    """Those of its classes that the tests define, with all their methods lowered."""
    of = value.of if isinstance(value, Instance) else value
    order = context.graph.lineage(of).order
    own = [each for each in order if testcode.holds(context, each.node)]
    for each in own:
        objects.load_members(context.graph, each)
    return own


@remembered
def _attribute(context: Context, value: Instance | Class, name: str) -> Cell:
    assert value.node is not None
    return objects.attribute(context.graph, value, name, value.node)
