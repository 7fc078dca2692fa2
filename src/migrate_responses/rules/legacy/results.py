"""An old result was a dict that also had attributes. Now each object is one or the other."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import ESCAPES, GAP, Outside, Use
from migrate_responses.queries import handlers, logged, reads, unseen
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Imported,
    Known,
    Operand,
    Replace,
    Wrap,
    text,
)
from migrate_responses.rules.common import adapting
from migrate_responses.rules.legacy import absence, dicts, objects, timing
from migrate_responses.rules.legacy.objects import Objects
from migrate_responses.rules.legacy.scope import Scope
from migrate_responses.sdk import legacy_results as shapes
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHAT = "the old SDK's result"
_SHOWING = {"print", "str"}


def results(context: Context, scope: Scope) -> Steps:
    yield from (Then(_object, scope, value) for value in objects.of(context, scope).kinds)


def _object(context: Context, scope: Scope, value: Outside) -> Steps:
    found, as_dicts = objects.of(context, scope), dicts.of(context, scope)
    kind, is_dict = found.kinds[value], value in as_dicts
    if is_dict and as_dicts.isdisjoint(found.holders.get(value, ())):
        yield _to_dict(context, found, value)
    for use in found.uses[value]:
        if use.kind in ESCAPES:
            yield from _whole(context, found, value, use, is_dict)
        elif shapes.is_list(kind) or (value in found.streams and use.key == "close"):
            continue
        elif value in found.streams and use.key == "aclose" and isinstance(use.node, cst.Attribute):
            yield from () if is_dict else [text(use.node.attr, "close")]
        elif use.key == timing.FIELD and not objects.is_keyed(use) and not is_dict:
            yield from timing.from_the_headers(context, found, value, use)
        elif use.kind == "attribute" and use.key in shapes.DUMPS and not use.key_node:
            yield from _dump(context, use, is_dict)
        elif is_dict:
            yield from _on_a_dict(context, found, kind, use)
        else:
            yield from _on_an_object(context, found, kind, use)


def _to_dict(context: Context, found: Objects, value: Outside) -> Wrap:
    node, request = value.node, found.requests.get(value)
    assert node is not None
    parent = context.tree.parent(node)
    if request and getattr(request.site, "is_async", False):
        if not isinstance(parent, cst.Await):
            raise CannotRewrite(node, "this result must become a dict, and is awaited elsewhere")
        node = parent
    elif request and context.tree.parent(request.site.node) is not node:
        if context.present(request.use.cell) != context.graph.results(request.site.use):
            raise CannotRewrite(node, "this must become a dict, and may be another call's result")
    if request and value in found.streams:
        if request.strings("stream") != {"True"}:
            raise CannotRewrite(node, "this must become a dict, and may be a stream or a result")
        loop = "async for" if node is parent else "for"
        return Wrap(node, (f"(chunk.to_dict() {loop} chunk in ",), (")",))
    return (
        Wrap(node, ("(",), (").to_dict()",)) if node is parent else Wrap(node, (), (".to_dict()",))
    )


def _as_a_dict(context: Context, problem: Problem) -> Problem:
    """Its shape is the program's own, which only conversion or routing keeps on Responses."""
    is_routed = context.settings.grants(adapting.ROUTING)
    flag = adapting.ROUTING if is_routed else adapting.FLAG
    return Problem("old-result-as-dict", problem.node, problem.message, flag)


def _whole(context: Context, found: Objects, value: Outside, use: Use, is_dict: bool) -> Steps:
    problem, node = unseen.escape(context, use, "whole-object", _WHAT), use.cell.node
    if logged.only_logs(context, use):
        message = f"{_WHAT} is logged, and the log will no longer show it as JSON"
        yield Problem("logged-result", use.node, message, severity="note")
    elif problem.code == "public-api":
        yield problem
    if not dicts.is_used_whole(context, use):
        return
    yield _as_a_dict(context, problem)
    if node and dicts.is_converted_there(context, found, value, use):
        is_displayed = isinstance(context.tree.parent(node), cst.Expr)  # by a notebook
        is_shown = use.kind == "format" or unseen.callee_roots(context, use) <= _SHOWING
        is_shown &= not _fills_named_fields(context, node)
        dump = "" if is_dict else ".to_dict()"
        if is_shown and not is_displayed:
            yield Wrap(node, (Imported("json", "dumps"), "("), (f"{dump}, indent=2)",))
        elif dump:
            yield Wrap(node, (), (dump,))


def _fills_named_fields(context: Context, node: Node) -> bool:
    """Whether it is the mapping in `"%(role)s" % message`."""
    operation = context.tree.parent(node)
    if not isinstance(operation, cst.BinaryOperation) or operation.right is not node:
        return False
    return any("%(" in each or GAP in each for each in context.graph.strings(operation.left))


def _dump(context: Context, use: Use, is_dict: bool) -> Steps:
    call = context.tree.parent(use.node)
    if not isinstance(use.node, cst.Attribute) or not isinstance(call, cst.Call):
        raise CannotRewrite(use.node, f"`{use.key}` is not called where it stands")
    yield text(use.node.attr, "copy" if is_dict else "to_dict")


def _on_a_dict(context: Context, found: Objects, kind: str, use: Use) -> Steps:
    """Reads by key stay, and reads by attribute become those."""
    node, base = use.node, use.cell.node
    if use.kind in dicts.CHANGES:
        yield _as_a_dict(context, Problem("", node, f"{_WHAT} is changed in place"))
    is_unnamed = use.kind == "item" or (
        use.kind == "attribute" and use.key in ("get", "items", "values", None)
    )
    if is_unnamed and shapes.holds_objects(kind) and kind not in ("message", "delta"):
        message = f"a part of {_WHAT} is chosen at run time, so its readers are not known"
        yield Problem("unsupported-read", node, message, final=True)
    if use.kind not in ("attribute", "set-attribute", "has") or objects.is_keyed(use):
        return
    if use.kind == "attribute" and use.key in shapes.DICT_METHODS:
        return
    is_known = use.key in shapes.FIELDS[kind] or use.kind != "attribute"
    if base is None or not is_known or found.others(context, use.cell):
        message = f"{context.code(node)} reads an attribute of what must stay a dict"
        yield Problem("unsupported-read", node, message, fix="Read it by key.", final=True)
    elif use.kind == "has":
        yield Replace(node, (f'"{use.key}" in ', Operand(base)))
    elif default := reads.default_of(use):
        yield Replace(node, (Operand(base), f'.get("{use.key}", ', default, ")"))
    elif shapes.is_optional(kind, use.key) and (
        handler := handlers.telling_apart(context, node, "AttributeError", "KeyError")
    ):
        message = f"this handles a missing `{use.key}`, which is now None and raises nothing"
        fix = f'Test `"{use.key}" in ...` in place of catching the error.'
        yield Problem("unsupported-read", handler.node, message, fix=fix, final=True)
    else:
        yield Replace(node, (Operand(base), f'["{use.key}"]'))


def _on_an_object(context: Context, found: Objects, kind: str, use: Use) -> Steps:
    node, base = use.node, use.cell.node
    assert base is not None
    if use.kind in ("test", "compare"):
        if test := dicts.test_for_text(context, found, kind, use):
            has_text = f".content is {'not None' if test[1] else 'None'}"
            is_bare = test[0] is base
            yield (
                Wrap(base, (), (has_text,), True) if is_bare else Replace(test[0], (base, has_text))
            )
    elif use.kind in ("attribute", "has") and use.key not in shapes.FIELDS[kind]:
        if use.kind == "attribute" and not reads.default_of(use):
            message = f"`{use.key}` of {_WHAT} has no equivalent"
            yield Problem("unsupported-read", node, message, fix="Remove the read.", final=True)
    elif use.kind == "has":
        yield from _presence(context, kind, use, base)
    elif use.kind == "attribute":
        field = (Operand(base), f".{shapes.attribute(str(use.key))}")
        default = reads.default_of(use) if shapes.is_optional(kind, use.key) else None
        if shapes.is_optional(kind, use.key) and absence.is_handled(context, use):
            yield from filter(None, [absence.as_a_test(context, use)])
        if default is None or nodes.is_none(default):
            yield from [Replace(node, field)] if use.key_node else ()
        elif dicts.is_empty(default):
            yield Replace(node, (*field, " or ", default))
        else:
            yield Replace(node, (default, " if ", *field, " is None else ", *field))


def _presence(context: Context, kind: str, use: Use, base: Node) -> Steps:
    """A key that was left out is now an attribute that is None."""
    node = use.node
    holds = not isinstance(node, cst.Comparison) or isinstance(node.comparisons[0].operator, cst.In)
    if shapes.is_optional(kind, use.key) or use.key == "usage":
        yield Replace(node, (Operand(base), f".{use.key} is {'not None' if holds else 'None'}"))
    elif objects.is_keyed(use):
        is_tested = nodes.is_tested(context.tree, node)
        yield Known(node, holds) if is_tested else text(node, str(holds))
