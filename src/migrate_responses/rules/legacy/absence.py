"""The ways in which programs meet a key that the server left out, which is now None."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Use
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import effects, handlers
from migrate_responses.rewrite.edits import Operand, Piece, Replace
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_RAISE_NO_SUCH_ERROR = ("print", "append", "write", "flush")


def is_handled(context: Context, read: Use) -> bool:
    """Whether a handler met the error of the missing key, which the read no longer raises."""
    if isinstance(read.node, cst.Call) or _is_guarded(context, read):
        return False
    handler = handlers.first(context, read.node, _error(read))
    if handler is None or _error(read) in handler.classes:
        return handler is not None
    outer = context.tree.parent(read.node)  # a further read still raises, on None
    return not (isinstance(outer, cst.Attribute | cst.Subscript) and outer.value is read.node)


def as_a_test(context: Context, read: Use) -> Replace | None:
    """An `if` in place of a `try` that does nothing but wait for this key to be missing."""
    tree, base = context.tree, read.cell.node
    line = nodes.statement_of(tree, read.node)
    attempt = tree.parent(tree.parent(line) or line)
    if not isinstance(attempt, cst.Try) or attempt.body.body[0] is not line or base is None:
        return None
    if len(attempt.handlers) != 1 or attempt.orelse or attempt.finalbody:
        return None
    clause, spot = attempt.handlers[0], tree.spot(attempt)
    if clause.name or nodes.dotted(clause.type) != _error(read) or effects.acts(context, base):
        return None
    if spot.source.comments_in(spot.start, spot.source.line_end(spot.end)):
        return None
    if not isinstance(clause.body, cst.IndentedBlock) or _may_fail_too(context, attempt.body, read):
        return None
    template = ["if ", Operand(base), f".{read.key} is not None:", *_block(attempt.body)]
    if tree.text(clause.body).strip() != "pass":
        template += ["\nelse:", *_block(clause.body)]
    return Replace(attempt, tuple(template))


def _error(read: Use) -> str:
    return "KeyError" if read.key_node else "AttributeError"


def _block(block: cst.BaseSuite) -> list[Piece]:
    return [piece for statement in block.body for piece in ("\n\t", statement)]


def _may_fail_too(context: Context, block: cst.BaseSuite, read: Use) -> bool:
    """Whether other code in the block could raise the same error, or skip the read."""
    tree = context.tree
    if not all(isinstance(each, cst.SimpleStatementLine) for each in block.body):
        return True
    for node in tree.within(block, cst.Call, cst.Subscript, cst.IfExp, cst.BooleanOperation):
        name = nodes.dotted(node.func) or "" if isinstance(node, cst.Call) else ""
        if not tree.holds(read.node, node) and name.rpartition(".")[2] not in _RAISE_NO_SUCH_ERROR:
            return True
    return False


def _is_guarded(context: Context, read: Use) -> bool:
    """Whether a test on the way names the key or its holder, or tells the last chunk."""
    tree = context.tree
    tests = [test for test, _ in conditions.on_the_way(context.graph, read.node)]
    for outer in tree.ancestors(read.node):
        if isinstance(outer, cst.BooleanOperation) and tree.holds(outer.right, read.node):
            tests.append(outer.left)
        elif isinstance(outer, cst.BaseSimpleComp | cst.DictComp):
            tests += [each.test for each in outer.for_in.ifs]
    words = (each for test in tests for each in tree.within(test, cst.Name, cst.SimpleString))
    named = {nodes.string(word) or nodes.dotted(word) for word in words}
    subjects: list[Node] = [getattr(test, "left", test) for test in tests]
    is_of_the_holder = tree.text(read.cell.node or read.node) in map(tree.text, subjects)
    return is_of_the_holder or not named.isdisjoint((read.key, "finish_reason"))
