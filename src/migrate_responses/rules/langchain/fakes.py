"""A test's stand-in for a reply must answer `.text` once the program reads that."""

from collections.abc import Collection

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps, Untied
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Container, Instance, Use, Value
from migrate_responses.queries import doubles
from migrate_responses.rewrite.edits import Wrap, text
from migrate_responses.syntax.tree import Node


def with_text(context: Context, fake: Value, mended: Collection[Use], is_property: bool) -> Steps:
    """Rename `content` where the test sets it, unless the test also reads it."""
    graph = context.graph
    graph.cells(fake)
    if isinstance(fake, Instance):
        yield from _of_class(context, fake, mended, is_property)
        return
    if isinstance(fake, Mock):
        entries = fake.entries
    elif isinstance(fake, Container):
        entries = graph.entries(fake)
    else:
        yield doubles.stale(
            fake.node or next(iter(mended)).node, "this stands in for a reply, and has no `text`"
        )
        return
    places = [entry.node for entry in entries if entry.key == "content"]
    if places and any(entry.key == "text" for entry in entries):
        return
    yield from _other_readers(context, fake, mended) if places else ()
    for place in places:
        yield from _renamed(context, place, is_property)


def _other_readers(context: Context, fake: Value, mended: Collection[Use]) -> Steps:
    for use in context.graph.uses(fake):
        if use.kind == "attribute" and use.key == "content" and use not in mended:
            yield doubles.stale(use.node, "this reads the `content` of a reply's stand-in")


def _renamed(context: Context, place: Node, is_property: bool) -> Steps:
    statement = context.tree.enclosing(place, cst.Assign)
    if isinstance(place, cst.Arg) and place.keyword and place.keyword.value == "content":
        name, value = place.keyword, place.value
    elif isinstance(place, cst.Attribute) and statement and len(statement.targets) == 1:
        name, value = place.attr, statement.value
    else:
        yield doubles.stale(place, "this sets a reply's `content` in a way that has no rewrite")
        return
    yield Untied(text(name, "text"))
    if not is_property:
        yield Untied(Wrap(value, ("lambda: ",), ()))


def _of_class(
    context: Context, fake: Instance, mended: Collection[Use], is_property: bool
) -> Steps:
    """A fake class whose `__init__` or body sets `content`."""
    order = context.graph.lineage(fake.of).order
    if any("text" in member.bound for member in order):
        return
    writes = [
        use.node
        for use in context.graph.named("set-attribute", "content")
        if any(context.tree.holds(member.node, use.node) for member in order)
    ]
    if not writes or any("content" in (*m.fields, *m.bound) for m in order):
        yield doubles.stale(
            fake.of.node.name, "this class stands in for a reply, and has no `text`"
        )
        return
    yield from _other_readers(context, fake, mended)
    for place in writes:
        yield from _renamed(context, place, is_property)
