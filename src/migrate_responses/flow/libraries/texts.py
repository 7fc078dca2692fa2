"""Work out the strings that operators, f-strings and the usual functions make from others."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from urllib.parse import urljoin

import libcst as cst

from migrate_responses.flow.model import GAP, Computed, Text, Value, call_of
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

EDITING = (
    "replace", "strip", "lstrip", "rstrip", "lower", "upper", "removeprefix", "removesuffix",
)  # fmt: skip
_MOST_STRINGS = 64
_LONGEST_EDITED = 1_000  # characters
_KEEP_THE_TEXT = ("str", "httpx.URL")
_FIELD = re.compile(r"\{(\w*)\}")

Strings = Callable[[Node], set[str]]  # what an expression can be


def made(value: Value, strings: Strings) -> set[str]:
    """The texts that a value other than a constant can be."""
    node = value.node
    if isinstance(value, Text) and isinstance(node, cst.Call):
        return _by_method(node, strings)
    if isinstance(value, Computed) and node:
        return _combined(_pieces(node, strings), _join)
    given = [each.value for each in node.args] if isinstance(node, cst.Call) else []
    if len(given) == 1 and any(call_of(value, name) for name in _KEEP_THE_TEXT):
        return strings(given[0]) or {GAP}
    if len(given) == 2 and call_of(value, "urllib.parse.urljoin"):
        return _combined(map(strings, given), _join_url)
    return {GAP}


def _combined(choices: Iterable[set[str]], make: Callable[..., str]) -> set[str]:
    ways = list(islice(product(*(each or {GAP} for each in choices)), _MOST_STRINGS + 1))
    try:
        return {make(*way) for way in ways} if len(ways) <= _MOST_STRINGS else {GAP}
    except (TypeError, ValueError):  # as the program's own call would
        return {GAP}


def _join(*pieces: str) -> str:
    return "".join(pieces)


def _join_url(base: str, rest: str) -> str:
    return f"{base}/{rest}" if GAP in base + rest else urljoin(base, rest)


def _pieces(node: Node, strings: Strings) -> Iterator[set[str]]:
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
        yield from map(strings, (node.left, node.right))
    elif isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Modulo):
        items = node.right.elements if isinstance(node.right, cst.Tuple) else ()
        given = [strings(each) for each in [item.value for item in items] or [node.right]]
        yield _combined([strings(node.left), *given], _percent)
    else:
        for piece in nodes.joined_strings(node):
            for part in getattr(piece, "parts", [piece]):
                if isinstance(part, cst.FormattedStringExpression):
                    yield strings(part.expression)
                else:
                    text = part.value if isinstance(part, cst.FormattedStringText) else None
                    yield {text or nodes.string(part) or GAP}


def _percent(template: str, *given: str) -> str:
    first, *others = re.split("%[sd]", template)
    return first + "".join(text + after for text, after in zip(given, others, strict=True))


def _by_method(call: cst.Call, strings: Strings) -> set[str]:
    if not isinstance(call.func, cst.Attribute) or any(each.star for each in call.args):
        return {GAP}
    method = call.func.attr.value
    names = [nodes.dotted(each.keyword) or str(at) for at, each in enumerate(call.args)]

    def edit(text: str, *given: str) -> str:
        is_known = GAP not in "".join(given) and len(text + "".join(given)) <= _LONGEST_EDITED
        return str(getattr(text, method)(*given)) if is_known else GAP

    def fill(text: str, *given: str) -> str:
        fields, unnamed = dict(zip(names, given, strict=True)), iter(given)
        filled = _FIELD.sub(lambda m: fields.get(m[1], GAP) if m[1] else next(unnamed, GAP), text)
        return GAP if "{" in filled else filled

    if method != "format" and method not in EDITING:
        return {GAP}
    choices = map(strings, (call.func.value, *(each.value for each in call.args)))
    return _combined(choices, fill if method == "format" else edit)
