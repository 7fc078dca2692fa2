"""A test's own code that goes into a canned reply, to fill it in or to read it back."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles.answers import contents
from migrate_responses.doubles.answers.response_fields import RENAMED
from migrate_responses.doubles.objects import members, nesting
from migrate_responses.doubles.objects.assignments import Assignment
from migrate_responses.doubles.objects.nesting import Path
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Use, Value
from migrate_responses.flow.queries import paths
from migrate_responses.queries import kinds, testcode
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Replace, remove
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def field_reads(context: Context, value: Value, kind: Kind) -> list[Use]:
    """The reads of the fields that change, in tests and in the program."""
    uses = members.uses(context, value)
    return [
        u for u in uses if u.kind in ("attribute", "has") and u.key in contents.own_fields(kind)
    ]


def chains(context: Context, value: Value, kind: Kind) -> Iterator[Assignment | Edit]:
    """Where a test fills in the reply, and the edits for where it reads the reply back."""
    for use in field_reads(context, value, kind):
        if testcode.holds(context, use.node) and not kinds.sources(context, use.cell, kind).sites:
            if not isinstance(use.node, cst.Attribute):
                raise CannotRewrite(use.node, "the reply is read in a way that has no rewrite")
            yield from _chain(context, use.node.value, use.node.value, kind, ())


def _chain(
    context: Context, owner: Node, reply: Node, kind: Kind, above: Path
) -> Iterator[Assignment | Edit]:
    """`owner` is the part of the reply at `above`, and `reply` the code that takes its place."""
    path, top = nesting.climb(context, owner)
    if statement := nesting.assignment(context, top):
        yield Assignment(statement, (*above, *path), reply)
        return
    node, current = owner, kind
    for name in above:
        current = contents.NESTED[current][name]
    for name in path:
        node = context.tree.parent(node) or node
        if name in contents.CARRIED.get(current, ()) and name in RENAMED:
            is_text = current == "delta"
            yield Replace(node, (reply, ".delta" if is_text else f".{RENAMED[name]}"))
            return
        if name not in contents.NESTED.get(current, ()):
            raise CannotRewrite(node, "the test reads a part of the reply that has no equivalent")
        current = contents.NESTED[current][name]
    alias = nodes.assigned_name(context.tree, top)
    readers = paths.readers(context.graph, alias) if alias and path else None
    if readers is None:
        raise CannotRewrite(top, "the test uses a part of the reply that has no equivalent")
    line = nodes.statement_of(context.tree, top)
    is_short = nodes.dotted(reply) is not None and len(getattr(line, "body", ())) == 1
    yield remove(line) if is_short else Replace(top, (reply,))
    for reader in readers:
        yield from _chain(context, reader, reply if is_short else reader, kind, (*above, *path))
