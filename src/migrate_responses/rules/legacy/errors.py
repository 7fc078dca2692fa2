"""`openai.error` is gone. Its classes stood side by side, and the new ones form a tree."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Use
from migrate_responses.queries import doubles, handlers, mentions, testcode, unseen
from migrate_responses.queries.catching import Handler
from migrate_responses.rewrite.edits import (
    Helper,
    Imported,
    Items,
    Operand,
    Piece,
    Replace,
    Template,
    text,
)
from migrate_responses.rules.legacy import imports, objects, references
from migrate_responses.rules.legacy.references import Reference
from migrate_responses.rules.legacy.scope import Scope
from migrate_responses.sdk import errors, legacy
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_SERVER_ERROR = Helper(
    "_server_error",
    lambda _: (
        '''\
def _server_error() -> type:
    """The class to catch for a failure on the server's side, in a stream too.

    A broken stream raises a plain APIError, which is also the base of all the others.
    """
    is_in_a_stream = type(${sys.exc_info}()[1]) is ${openai.APIError}
    return ${openai.APIError} if is_in_a_stream else ${openai.InternalServerError}
'''
    ),
)
_MOCK = Imported("unittest.mock", "Mock")
_WIDER = {
    "APIError": "also takes status 503, and no longer 408 or 422",
    "ServiceUnavailableError": "takes every status from 500 on",
    "APIConnectionError": "now also takes a time-out",
}


def renamed(context: Context, scope: Scope, reference: Reference) -> Steps:
    tree, node, old = context.tree, reference.node, str(legacy.error_of(reference.name))
    if made := _made_by_a_test(context, node, old):
        yield made
        return
    yield from _made_by_the_program(context, reference, old)
    if old in _WIDER:
        message = f"this becomes `{legacy.ERRORS[old][0]}`, which {_WIDER[old]}"
        yield Problem("old-sdk-error-class", node, message, severity="note")
    if isinstance(node, cst.Name) and imports.stays(reference.value.path or ""):
        return
    module = imports.module(context, node)
    classes: list[Template] = [(f"{module}.{name}",) for name in legacy.ERRORS[old]]
    element = tree.parent(node)
    if old == "APIError" and any(tree.holds(each, node) for each in _of_streams(context, scope)):
        classes = [(_SERVER_ERROR, "()")]
    if isinstance(element, cst.Element) and isinstance(tree.parent(element), cst.Tuple):
        yield Items(element, () if _is_repeated(context, scope, element, old) else tuple(classes))
    elif len(classes) == 1:
        yield Replace(node, classes[0])
    elif _takes_a_tuple(context, node):
        yield Replace(node, ("(", *classes[0], ", ", *classes[1], ")"))
    else:
        message = f"`{old}` is now two classes, and {context.code(element or node)} takes one"
        yield Problem("old-sdk-errors", node, message, final=True)


def _takes_a_tuple(context: Context, node: Node) -> bool:
    parent = context.tree.parent(node)
    return isinstance(parent, cst.ExceptHandler | cst.Arg | cst.Assign | cst.Param)


def _is_repeated(context: Context, scope: Scope, element: cst.Element, old: str) -> bool:
    """Whether `APIError` stands beside it, and becomes the same class."""
    beside = [each.value for each in getattr(context.tree.parent(element), "elements", ())]
    names = {each.name for each in scope.references if each.node in beside}
    return old == "ServiceUnavailableError" and "error.APIError" in names


def _made_by_a_test(context: Context, node: Node, old: str) -> Replace | None:
    """`RateLimitError("text")` gets a mock for the response or request that it now wants."""
    call = context.tree.parent(node)
    if not isinstance(call, cst.Call) or old == "OpenAIError" or not testcode.holds(context, node):
        return None
    if not call.args or any(not nodes.is_literal(each.value) for each in call.args[1:]):
        return None
    first, others = call.args[0], call.args[1:]
    if first.star or first.keyword or any(nodes.dotted(a.keyword) != "param" for a in others):
        return None
    is_imported = isinstance(node, cst.Name) and legacy.ERRORS[old] == (old,)
    new: Piece = node if is_imported else f"{imports.module(context, node)}.{legacy.ERRORS[old][0]}"
    if old == "Timeout":
        return Replace(call, (new, "(request=", _MOCK, "())"))
    if old == "APIConnectionError":
        return Replace(call, (new, "(message=", first.value, ", request=", _MOCK, "())"))
    response = (_MOCK, f"(status_code={legacy.STATUSES[old]})")
    return Replace(call, (new, "(", first.value, ", response=", *response, ", body=None)"))


def _made_by_the_program(context: Context, reference: Reference, old: str) -> Iterator[Problem]:
    """The new classes want a request or a response, apart from their common base."""
    tree, node = context.tree, reference.node
    parent = tree.parent(node)
    is_a_base = isinstance(parent, cst.Arg) and isinstance(tree.parent(parent), cst.ClassDef)
    is_an_effect = nodes.dotted(getattr(parent, "keyword", None)) == "side_effect" or (
        isinstance(parent, cst.Assign) and tree.text(parent.targets[0].target).endswith("_effect")
    )
    made = [node] if is_a_base or is_an_effect or isinstance(parent, cst.Raise) else []
    calls = [use for use in references.uses(context, reference.value) if use.kind == "call"]
    if old == "OpenAIError":
        made = [u.node for u in calls if u.call and len(u.call.arguments) > len(u.call.positional)]
    else:
        made += [use.node for use in calls]
    for each in made:
        if isinstance(each, cst.Call) and _made_by_a_test(context, each.func, old):
            continue
        message = f"the program makes its own `{old}`, and the new class takes other arguments"
        if testcode.holds(context, each):
            yield doubles.stale(each, message)
        else:
            fix = "Raise `openai.OpenAIError` or a class of your own."
            yield Problem("old-sdk-errors", each, message, fix=fix, final=True)


def caught(context: Context, scope: Scope) -> Steps:
    """What the handlers around the calls could tell apart, and what they read of an error."""
    found: dict[Handler, None] = {}
    for place in places(context, scope):
        reached = {old: list(_reached(context, place, old)) for old in legacy.ERRORS}
        yield from _told_apart(context, place, reached)
        found.update((handler, None) for each in reached.values() for handler in each)
    for place in _stream_reads(context, scope):
        for handler in _reached(context, place, "APIError"):
            if _names(handler, "APIError") and not _is_written_out(context, handler):
                message = "a broken stream raises `APIError`, now the base of all the other errors"
                yield Problem("old-sdk-errors", handler.node, message, final=True)
    clauses = [handler.node for handler in found]
    for reference in scope.references:
        clauses += [context.tree.enclosing(reference.node, cst.ExceptHandler) or reference.node]
    for clause in dict.fromkeys(clauses):
        if isinstance(clause, cst.ExceptHandler) and clause.name:
            for error in context.graph.origins(clause.name.name):
                for use in context.graph.uses(error):
                    yield from _field(context, scope, clause, use)
                    yield from _known_by_words(context, use)


def places(context: Context, scope: Scope) -> list[Node]:
    """Where the SDK raises."""
    calls = [request.call.node for call in scope.calls for request in call.requests]
    return [*calls, *_stream_reads(context, scope)]


def is_handled(context: Context, place: Node) -> bool:
    """Whether the program reacts to an error that the current SDK would try again on."""
    retried = ("RateLimitError", "APIError", "ServiceUnavailableError", "Timeout")
    return any(True for old in retried for _ in _reached(context, place, old))


def _stream_reads(context: Context, scope: Scope) -> list[Node]:
    return objects.of(context, scope).stream_reads


def _class(old: str) -> str:
    return errors.public_name(f"openai.error.{old}")


def _names(handler: Handler, old: str) -> bool:
    return not handler.classes.isdisjoint((_class(old), f"openai.{old}"))


def _reached(context: Context, place: Node, old: str) -> Iterator[Handler]:
    yield from handlers.reached(context, place, _class(old))
    if old == "InvalidRequestError":
        yield from handlers.reached(context, place, f"openai.{old}")


def _told_apart(
    context: Context, place: Node, reached: dict[str, list[Handler]]
) -> Iterator[Problem]:
    server, busy = (
        [handler for handler in reached[old] if _names(handler, old)]
        for old in ("APIError", "ServiceUnavailableError")
    )
    if server and busy and server != busy:
        message = (
            "`APIError` and `ServiceUnavailableError` are handled apart, and are one class now"
        )
        fix = "Catch both in one clause, and tell them apart there by `http_status == 503`."
        yield Problem("old-sdk-errors", busy[0].node, message, fix=fix, final=True)
    late = [handler for handler in reached["Timeout"] if _names(handler, "Timeout")]
    for handler in reached["APIConnectionError"][:1] if late else ():
        if _names(handler, "APIConnectionError") and _comes_first(context, handler, late[0], place):
            message = "`APIConnectionError` now includes a time-out, and would take it first"
            fix = "Put the clause for `Timeout` above this one."
            yield Problem("old-sdk-errors", handler.node, message, fix=fix, final=True)


def _comes_first(context: Context, handler: Handler, other: Handler, place: Node) -> bool:
    """Whether the error meets it before the other: in an inner `try`, or in an earlier clause."""
    tree = context.tree
    own, others = (tree.parent(each.node) for each in (handler, other))
    if own is others:
        return tree.spot(handler.node).start < tree.spot(other.node).start
    around = [outer for outer in tree.ancestors(place) if outer in (own, others)]
    return not around or around[0] is own


@remembered
def _of_streams(context: Context, scope: Scope) -> list[Node]:
    """The classes of each `except` clause that a broken stream reaches."""
    reads = _stream_reads(context, scope)
    found = (handler.node for place in reads for handler in _reached(context, place, "APIError"))
    return [each.type for each in found if isinstance(each, cst.ExceptHandler) and each.type]


def _is_written_out(context: Context, handler: Handler) -> bool:
    """Whether it is an `except` clause that itself names `APIError`."""
    classes = handler.node.type if isinstance(handler.node, cst.ExceptHandler) else None
    named = context.tree.within(classes, cst.Name) if classes else ()
    return any(name.value == "APIError" for name in named)


def _field(context: Context, scope: Scope, clause: cst.ExceptHandler, use: Use) -> Steps:
    if use.kind not in ("attribute", "has"):
        return
    inside = (
        r for r in scope.references if clause.type and context.tree.holds(clause.type, r.node)
    )
    named = {legacy.error_of(reference.name) for reference in inside} - {None}
    has_a_status = bool(named) and named.isdisjoint(
        ("OpenAIError", "APIConnectionError", "Timeout")
    )
    has_a_status &= clause.type not in _of_streams(context, scope)
    if use.key == "http_status" and isinstance(use.node, cst.Attribute):
        if has_a_status:
            yield text(use.node.attr, "status_code")
        else:
            yield Replace(use.node, ("getattr(", Operand(use.node.value), ', "status_code", None)'))
    elif use.key == "http_status" and isinstance(use.node, cst.Call):
        yield text(use.node.args[1].value, '"status_code"')
    elif use.key == "headers" and has_a_status and isinstance(use.node, cst.Attribute):
        yield text(use.node.attr, "response.headers")
    elif use.key in legacy.MESSAGE_FIELDS and isinstance(use.node, cst.Attribute):
        yield Replace(use.node, ("str(", use.node.value, ")"))
    elif use.key in legacy.LOST_ERROR_FIELDS:
        message = f"the current SDK's errors have no `{use.key}`"
        yield Problem("old-sdk-errors", use.node, message, fix="Use `str(error)`.", final=True)


def _known_by_words(context: Context, use: Use) -> Steps:
    """An error's text gains a prefix, and most of the classes get other names."""
    graph, path = context.graph, context.tree.source(use.node).path
    if use.key == "__class__":
        renamed = "|".join(old for old, new in legacy.ERRORS.items() if new != (old,))
        for name in mentions.in_file(context, path, rf"""["'](?:{renamed})["']"""):
            message = f"no error has the class {context.code(name)} in the current SDK"
            fix = "Catch the class, or test for it with `isinstance`."
            yield Problem("old-sdk-errors", name, message, fix=fix, final=True)
    elif use.key in legacy.MESSAGE_FIELDS or unseen.callee_roots(context, use) == {"str"}:
        for test in (each for made in graph.origins(use.node) for each in graph.uses(made)):
            if test.key in ("startswith", "endswith") or _is_equated(context, test):
                message = "this needs the error's exact text, which now has more around it"
                fix = "Look for the words with `in`."
                yield Problem("old-sdk-errors", test.node, message, fix=fix, final=True)


def _is_equated(context: Context, use: Use) -> bool:
    compared = nodes.comparison(context.tree, use.node) if use.kind == "compare" else None
    return bool(
        compared and isinstance(compared[1], cst.Equal | cst.NotEqual) and nodes.string(compared[2])
    )
