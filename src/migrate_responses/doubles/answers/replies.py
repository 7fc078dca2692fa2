"""Rewrite each object within what a double answers, unless other code needs its chat shape."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles import obstacles
from migrate_responses.doubles.answers import contents, field_access, rewriting
from migrate_responses.doubles.model import CHANGING_THE_RESULT
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.survey import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Needs, Steps, Then
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import (
    Class,
    Computed,
    Constant,
    Container,
    Instance,
    Use,
    Value,
)
from migrate_responses.queries import kinds, missing_text, result_uses, testcode
from migrate_responses.queries.doubles import SDK_TYPES, is_double
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.rules.common import annotations
from migrate_responses.syntax.tree import Node


def reply(context: Context, value: Value, kind: Kind) -> Steps:
    """A value that a test supplies where the SDK's object of this kind is expected."""
    sites = survey(context).answering[value, kind]
    yield from _object(context, value, kind, tuple(sites))


def _object(context: Context, value: Value, kind: Kind, sites: tuple[Site, ...]) -> Steps:
    if value.node is not None and not _needs_no_change(context, value):
        arguments = (value, value.node, kind, sites)
        yield from obstacles.all_or_nothing(
            context, sites[0], CHANGING_THE_RESULT, _rewrite, *arguments
        )


def _rewrite(
    context: Context, value: Value, node: Node, kind: Kind, sites: tuple[Site, ...]
) -> Steps:
    _check(context, value, kind, sites)
    reads = {read for site in sites for read in result_uses.of(context, site).reads}
    if members.sdk_call(value) and any(_tells_none(context, site) for site in sites):
        reads.add("exact")
    if "dump" in reads and not members.sdk_call(value):
        raise CannotRewrite(node, "the program reads a dump of this reply, which has chat's keys")
    mended = rewriting.mend(context, value, kind, frozenset(reads))
    inner = [(v, each) for at, each in mended.inner for v in _values(context, at, each)]
    if not mended.edits:
        return
    yield from mended.edits
    yield from annotations.retype(context, value, "result")
    yield from (Needs(site, node) for site in sites)
    yield from _readers(context, value, kind)
    if kind == "result":
        inner += [(usage, "usage") for usage in members.member(context, value, "usage")]
    for each, inner_kind in inner:
        is_known = (each, inner_kind) in survey(context).answering
        inner_kind = "call" if inner_kind == "calls" else inner_kind
        yield Then(reply, each, inner_kind) if is_known else Then(_object, each, inner_kind, sites)


def _tells_none(context: Context, site: Site) -> bool:
    """Whether the migrated program takes the text for None only if the reply is a refusal."""
    cells = result_uses.of(context, site).cells
    uses = (use for cell, kind in cells.items() if kind == "message" for use in cell.uses)
    return any(use.key == "content" and missing_text.must_be_exact(context, use) for use in uses)


def _values(context: Context, at: Node, kind: Kind) -> list[Value]:
    return [v for v, _ in context.elements(at)] if kind == "calls" else context.present(at)


def _needs_no_change(context: Context, value: Value) -> bool:
    """An exception, or plain data that no reader of a result could take."""
    is_list = isinstance(value, Container) and not value.keyed
    return is_list or isinstance(value, Constant | Computed) or members.is_an_error(context, value)


def _check(context: Context, value: Value, kind: Kind, sites: tuple[Site, ...]) -> None:
    node = value.node
    assert node is not None
    is_plain = isinstance(value, Mock | Container | Instance | Class) or members.sdk_call(value)
    if not is_plain or not is_double(context, value):
        raise CannotRewrite(node, "the source does not show what this reply holds")
    if isinstance(value, Mock) and not value.settings.keys().isdisjoint(("wraps", "spec_set")):
        raise CannotRewrite(node, "this mock takes its attributes from another object")
    names = members.names(context, value)
    if kind not in contents.CARRIED and kind != "function" and names:
        raise CannotRewrite(node, "this part of a reply has no counterpart on its own")
    if any(site.method == "stream" for site in sites) and names:
        raise CannotRewrite(node, "a double of the SDK's `stream()` helper has no rewrite")
    if isinstance(value, Mock) and (key := next(_dotted_keys(context, value, kind), None)):
        raise CannotRewrite(key, "this sets a field of the reply by a dotted key")
    if {"__getattr__", "attach_mock"}.intersection(names) or (
        isinstance(value, Container) and _has_unseen_keys(context, value)
    ):
        raise CannotRewrite(node, "the source does not show what this reply holds")
    if not set(names).isdisjoint(contents.own_fields(kind)):
        if value in survey(context).foreign:
            raise CannotRewrite(node, "this reply is also given to another library")
        for use in members.uses(context, value):
            if testcode.holds(context, use.node) and _takes_it_whole(context, use):
                raise CannotRewrite(use.node, "the test hands the reply to unseen code")
        for use in field_access.field_reads(context, value, kind):
            if not testcode.holds(context, use.node):
                if not kinds.sources(context, use.cell, kind).sites:
                    raise CannotRewrite(use.node, "this also reads the reply, and stays as it is")


def _dotted_keys(context: Context, mock: Mock, kind: Kind) -> Iterator[Node]:
    """As in `Mock(**{"message.content": text})`, below a field that changes."""
    changing = (*contents.own_fields(kind), "usage")
    children = (child for name, child in mock.children.items() if name in changing)
    for child in reach(children, lambda each: each.children.values()):
        for place in (each for found in members.places(context, child).values() for each in found):
            if isinstance(place, cst.DictElement) and "." in members.key_of(place):
                yield place


def _has_unseen_keys(context: Context, container: Container) -> bool:
    return any(entry.key is None for entry in context.graph.entries(container))


def _takes_it_whole(context: Context, use: Use) -> bool:
    if use.kind != "argument" or use.given is None:
        return use.kind == "attribute" and use.key in (*kinds.DUMPS, "model_dump_json", "__dict__")
    method = str(use.given.maker.key) if use.given.maker else ""
    roots = [getattr(callee, "root", None) or "" for callee in context.present(use.given)]
    is_harmless = any(root.startswith((SDK_TYPES, "itertools.", "pytest.")) for root in roots)
    return not is_harmless and not method.startswith("assert")


def _readers(context: Context, value: Value, kind: Kind) -> Iterator[Needs]:
    """The code that reads the reply is rewritten with the calls whose results it also reads."""
    for use in field_access.field_reads(context, value, kind):
        yield from (Needs(site, use.node) for site in kinds.sources(context, use.cell, kind).sites)
