"""Parts of a response used as a type that they are not: an object as a dict, a list as text."""

import libcst as cst

from migrate_responses.checks import guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import ITEMS, Read, ResponsePart, is_only
from migrate_responses.checks.sent import Problems, fault
from migrate_responses.syntax.tree import Node

_CODE = "wrong-type"
_DECODE = "Decode it with `json.loads` first."
_OBJECTS: dict[ResponsePart, str] = {
    "result": "a response",
    "usage": "the usage",
    "event": "an event",
    "first item": "an output item",
}
# What each part is, the attributes that it has, and the fix.
_PLAIN: dict[ResponsePart, tuple[str, list[str], str]] = {
    "output": ("`output` is a list of items", dir(list), "Read `output_text`, or loop over it."),
    "parts": ("`content` is a list of parts", dir(list), "Read the response's `output_text`."),
    "arguments": ("`arguments` is a JSON string", dir(str), _DECODE),
    # Only the delta of the shell tool is an object.
    "delta": ("`delta` is the text itself", [*dir(str), "stdout", "stderr"], "Use it as it is."),
}


def check(call: ResponsesCall, reads: list[Read]) -> Problems:
    may_be_json = call.is_wrapped or any(read.gives == "json" for read in reads)
    for read in reads:
        mistake = _of_a_value(read) or (None if may_be_json else _of_an_object(read))
        if mistake and _is_sure(call, read, reads):
            yield fault(_CODE, read.use.node, *mistake)
        if read.gives == "arguments" and _is_unpacked(call, read.use.node):
            if _is_sure(call, read, reads):
                yield fault(_CODE, read.use.node, f"{_PLAIN['arguments'][0]}, not a dict", _DECODE)


def _is_by_key(read: Read) -> bool:
    use = read.use
    is_get = (use.kind, use.key) == ("attribute", "get")
    return is_get or (use.kind == "item" and isinstance(use.key, str))


def _of_an_object(read: Read) -> tuple[str, str] | None:
    if read.kind in _OBJECTS and _is_by_key(read):
        return f"{_OBJECTS[read.kind]} is an object, and has no keys", "Read it as an attribute."
    return None


def _of_a_value(read: Read) -> tuple[str, str] | None:
    is_attribute = read.use.kind == "attribute"
    if read.kind in _PLAIN:
        what, attributes, fix = _PLAIN[read.kind]
        if _is_by_key(read) or (is_attribute and read.name not in attributes):
            return f"{what}, and has no `{read.name}`", fix
    if read.kind == "text options" and is_attribute and read.name in dir(str):
        if read.name != "format":
            return "a response's `text` holds the request's format", "Read `output_text`."
    if (read.kind, read.name) == ("result", "output_text()"):
        return "`output_text` is a string, not a method", "Remove the parentheses."
    return None


def _is_unpacked(call: ResponsesCall, node: Node) -> bool:
    holder = call.context.tree.parent(node)
    return isinstance(holder, cst.StarredDictElement) or getattr(holder, "star", "") == "**"


def _is_sure(call: ResponsesCall, read: Read, reads: list[Read]) -> bool:
    """Whether nothing else gets here, and the code neither asks for the type nor tries both."""
    tree, node = call.context.tree, read.use.node
    alike = [other for other in reads if other.kind in (read.kind, read.gives)]
    if read.is_lenient or any(other.is_test for other in alike):
        return False
    if "arguments" in (read.kind, read.gives) and _may_be_decoded(call, reads):
        return False
    right = [each for each in alike if each.name == read.name and not _is_by_key(each)]
    right = right if _is_by_key(read) else []
    if read.kind not in (*ITEMS, "arguments"):  # a fallback of code that gropes for the text
        right += [each for each in reads if each.name == "output_text" and each is not read]
    if guards.has_alternative(tree, node, (each.use.node for each in right)):
        return False
    return is_only(call, read.cell, read.kind) and not guards.expects_error(tree, node)


def _may_be_decoded(call: ResponsesCall, reads: list[Read]) -> bool:
    """The program may replace an item's arguments, and those of a tool search are a dict."""
    context = call.context
    holders = (read for read in reads if read.kind in ITEMS and read.gives == "arguments")
    items = (item for read in holders for item in context.present(read.cell))
    uses = (use for item in items for use in context.graph.uses(item))
    is_changed = any(use.kind in ("set-attribute", "set-item") for use in uses)
    return is_changed or bool(context.project.containing(b"tool_search"))
