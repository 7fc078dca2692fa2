"""Mocks, patches and fakes of a call, which migrate with it.

`survey` finds the doubles and the calls that each covers, and `rule` mends them. This module has
the questions that other rules ask about a single value.
"""

import sys
from collections.abc import Iterable

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Step
from migrate_responses.flow.libraries import mocks
from migrate_responses.flow.model import Computed, Constant, Outside, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Operand, pieces_of
from migrate_responses.syntax.tree import Node

SDK_TYPES = "openai.types."
_EXPECTED_CALLS = tuple(f"{module}.call" for module in mocks.MODULES)


def is_double(context: Context, value: Value) -> bool:
    """Whether a value that reaches a call or a reader is a test's stand-in, mended here."""
    if isinstance(value, mocks.Mock):
        return True
    if isinstance(value, Outside):
        root = value.root or ""
        if not root.startswith(SDK_TYPES) and root.partition(".")[0] not in sys.stdlib_module_names:
            return False
    return not isinstance(value, Constant | Computed) and testcode.holds(context, value.node)


def receives(context: Context, use: Use) -> bool:
    """Whether a value goes out of sight only into a test's description of an expected call."""
    if use.kind != "argument" or use.given is None or not testcode.holds(context, use.node):
        return False
    callees = context.present(use.given)
    return any(
        isinstance(callee, mocks.Mock) or getattr(callee, "path", None) in _EXPECTED_CALLS
        for callee in callees
    )


def stale(node: Node, message: str) -> Problem:
    """The problem of a double that cannot be mended."""
    return Problem("test-double", node, message, "--allow stale-tests", final=True)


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
