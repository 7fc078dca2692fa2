"""What a test does with a value that a double has recorded."""

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Cell, Use
from migrate_responses.flow.queries import objects
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

IDLE = ("test", "format", "isinstance", "copy")
ELEMENTS = ("item", "iterate", "slice")


def uses(context: Context, cell: Cell) -> list[Use]:
    return objects.uses_of_contents(context.graph, cell)


def assertion(use: Use) -> str:
    """The name of the method that is given the value."""
    return (
        str(use.given.maker.key) if use.kind == "argument" and use.given and use.given.maker else ""
    )


def compared_with(context: Context, use: Use) -> Node | None:
    """The other side of `==` or `assertEqual`, unless that is None."""
    other: Node | None = None
    if use.kind == "compare" and (compared := nodes.comparison(context.tree, use.node)):
        other = compared[2]
    elif assertion(use).endswith(("Equal", "Is")) and use.call and not use.nested:
        sides = (argument.cell for argument in use.call.arguments[:2])
        other = next((side.node for side in sides if side is not use.cell), None)
    return None if other is None or nodes.is_none(other) else other


def is_idle(use: Use) -> bool:
    """Whether the use gives the same outcome for any shape."""
    is_presence = assertion(use) in (
        "assertIsNone",
        "assertIsNotNone",
        "assertTrue",
        "assertFalse",
    )
    is_shown = use.given is not None and nodes.dotted(use.given.node) == "print"
    return use.kind in (*IDLE, "compare") or is_presence or is_shown
