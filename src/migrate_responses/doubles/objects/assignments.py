"""Where a test gives a double an attribute, and the edit that sets other attributes there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import libcst as cst

from migrate_responses.doubles.objects import members, nesting
from migrate_responses.doubles.objects.nesting import Path, Term
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.flow.model import Cell
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Edit,
    Imported,
    Items,
    Piece,
    Replace,
    Template,
    remove,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

Field = tuple[str, Template]
NAMESPACE = Imported("types", "SimpleNamespace")


@dataclass(frozen=True)
class Assignment:
    """`name=value`, `"name": value`, `name = value` in a class, or `owner.name[0].more = value`."""

    node: cst.Arg | cst.DictElement | cst.Assign
    path: Path
    owner: Node | None = None

    @property
    def term(self) -> Term:
        """What the first name of the path is given."""
        value = Term(self.node.value)
        return Term(None, later={self.path[1:]: value}) if self.path[1:] else value

    def become(self, context: Context, fields: Sequence[Field]) -> Edit:
        node = self.node
        if not isinstance(node, cst.Assign):
            return Items(node, tuple(item_like(context, node, field) for field in fields))
        line = nodes.statement_of(context.tree, node)
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
            if len(fields) != 1:
                raise CannotRewrite(node, "this statement shares its line")
        if not fields:
            return remove(line)
        prefix: Template = (self.owner, ".") if self.owner else ()
        lines = [(*prefix, f"{name} = ", *value) for name, value in fields]
        return Replace(node, joined(lines, "\n"))


def at(context: Context, place: Node, name: str) -> Assignment:
    """The assignment at one of `members.places`."""
    if isinstance(place, cst.Arg | cst.DictElement) and members.key_of(place) == name:
        return Assignment(place, (name,))
    if statement := nesting.assignment(context, place):
        return Assignment(
            statement, (name,), place.value if isinstance(place, cst.Attribute) else None
        )
    raise CannotRewrite(place, f"`{name}` is set in a way that has no rewrite")


def item_like(context: Context, item: cst.Arg | cst.DictElement, field: Field) -> Template:
    return Option(members.key_of(item), Cell(), item, context.tree).like(field[0], *field[1])


def joined(templates: Sequence[Template], separator: str) -> Template:
    def pieces() -> Iterator[Piece]:
        for index, template in enumerate(templates):
            yield from (separator, *template) if index else template

    return tuple(pieces())


def made(maker: Piece, fields: Sequence[Field]) -> Template:
    """A call with these keywords, on one line."""
    return (
        maker,
        "(",
        *joined([(f"{name}=", *value) for name, value in fields], ", "),
        ")",
    )
