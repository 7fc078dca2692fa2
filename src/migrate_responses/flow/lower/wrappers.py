"""Recognise a decorator whose wrapper hands its arguments on, and the result back, unchanged.

Callers of a function with such a decorator are linked to the function itself. Otherwise the
arguments and results of all the functions that share the decorator would mix in its wrapper.
"""

import builtins

import libcst as cst

from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree

_ONLY_READ = ("get", "items", "keys", "values")


def forwarding(tree: Tree, decorator: Node) -> set[Node]:
    """The calls of the wrapped function, and the `return`s of their result; empty if in doubt."""
    if not isinstance(decorator, cst.FunctionDef) or not decorator.params.params:
        return set()
    names = [param.name.value for param in decorator.params.params]
    wrapped = names[-1] if names[0] in ("self", "cls") else names[0]
    if f"{wrapped}(" not in tree.text(decorator.body):
        return set()
    calls = [c for c in tree.within(decorator, cst.Call) if nodes.dotted(c.func) == wrapped]
    found: set[Node] = set()
    for call in calls:
        wrapper = tree.enclosing(call, cst.FunctionDef)
        if wrapper is None or wrapper is decorator or not _forwards(tree, call, wrapper):
            return set()
        returns = _returns_of(tree, call, wrapper)
        if not returns:
            return set()
        found.update([call, *returns])
    return found


def _forwards(tree: Tree, call: cst.Call, wrapper: cst.FunctionDef) -> bool:
    params = wrapper.params
    starred = [p for p in (params.star_arg, params.star_kwarg) if isinstance(p, cst.Param)]
    expected = [f"{p.star}{p.name.value}" for p in (*params.params, *starred)]
    if not starred or params.kwonly_params or [tree.text(a) for a in call.args] != expected:
        return False
    own = {p.name.value for p in (*params.params, *starred)}
    mentions = (name for name in tree.within(wrapper.body, cst.Name) if name.value in own)
    options = params.star_kwarg.name.value if params.star_kwarg else None
    return not any(
        _may_change(tree, name) or (name.value == options and _is_handed_on(tree, name))
        for name in mentions
    )


def _is_handed_on(tree: Tree, name: cst.Name) -> bool:
    """Whether it goes whole to a function that may be the project's, and could change it."""
    argument = tree.parent(name)
    call = tree.parent(argument) if isinstance(argument, cst.Arg) and not argument.star else None
    callee = (nodes.dotted(call.func) or "") if isinstance(call, cst.Call) else ""
    return callee.removeprefix("self.").isidentifier() and not hasattr(builtins, callee)


def _may_change(tree: Tree, name: cst.Name) -> bool:
    parent = tree.parent(name)
    if isinstance(parent, cst.Attribute) and name.value not in ("self", "cls"):
        return parent.value is name and parent.attr.value not in _ONLY_READ
    outer = tree.parent(parent) if isinstance(parent, cst.Subscript) else parent
    return isinstance(outer, cst.AssignTarget | cst.AugAssign | cst.Del)


def _returns_of(tree: Tree, call: cst.Call, wrapper: cst.FunctionDef) -> list[Node]:
    awaited = tree.parent(call)
    value = awaited if isinstance(awaited, cst.Await) else call
    if isinstance(parent := tree.parent(value), cst.Return):
        return [parent]
    result = nodes.assigned_name(tree, value)
    if result is None:
        return []
    for target in tree.within(wrapper, cst.AssignTarget):
        given = getattr(tree.parent(target), "value", call)
        is_call = tree.text(given).removeprefix("await ") == tree.text(call)
        if nodes.dotted(target.target) == result.value and not (is_call or nodes.is_none(given)):
            return []
    return [r for r in tree.within(wrapper, cst.Return) if nodes.dotted(r.value) == result.value]
