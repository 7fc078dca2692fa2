"""Mocks, patches and fakes of a call, which migrate with it.

`survey` finds the doubles and the calls that each covers, and `rule` mends them.
"""

from collections.abc import Iterable

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Step
from migrate_responses.queries.doubles import SDK_TYPES as SDK_TYPES
from migrate_responses.queries.doubles import is_double as is_double
from migrate_responses.queries.doubles import receives as receives
from migrate_responses.queries.doubles import stale as stale
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Operand, pieces_of
from migrate_responses.syntax.tree import Node


def refused(context: Context, error: CannotRewrite) -> Problem:
    return stale(error.node, f"{error}: {context.code(error.node)}")


def check_moves(context: Context, steps: Iterable[Step]) -> None:
    """Code may move within its file only."""
    for edit in (step for step in steps if isinstance(step, Edit)):
        for piece in pieces_of(edit):
            node = piece.node if isinstance(piece, Operand) else piece
            if isinstance(node, Node) and context.tree.source(node) is not context.tree.source(
                edit.node
            ):
                raise CannotRewrite(node, "this part of the double is written in another file")
