"""Calls that stay on Chat Completions on purpose, above all by a comment."""

import re

import libcst as cst

from migrate_responses.adapters import is_adapter_file
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Skip, Steps
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node, Tree

COMMENT = "# migrate-responses: keep"
KEEP = re.compile(r"#\s*migrate-responses:\s*keep\b")


def kept(context: Context, site: Site) -> Steps:
    path = context.tree.source(site.node).path
    if is_kept(context.tree, site.node):
        yield Skip(Problem("kept", site.node, "a comment keeps this call", severity="note"))
    elif is_adapter_file(context.project, path):
        yield Skip(Problem("kept", site.node, "the adapter routes this call", severity="note"))
    elif testcode.is_test_data(context, path):
        yield Skip(Problem("test-data", site.node, "tests use this file as data", severity="note"))


def is_kept(tree: Tree, node: Node) -> bool:
    """Whether the comment is on a line of the node's statement, or alone on the line above."""
    source, (start, end) = tree.source(node), statement_lines(tree, node)
    above = source.line_start(max(start - 1, 0))
    start = start if source.blanked[above:start].strip() else above
    return any(KEEP.search(source.comments[at]) for at in source.comments_in(start, end))


def statement_lines(tree: Tree, node: Node) -> tuple[int, int]:
    """The offsets of the whole lines of the statement; of a compound one, its header."""
    kinds = (cst.BaseStatement, cst.ExceptHandler, cst.MatchCase)
    statement = next(n for n in tree.ancestors(node) if isinstance(n, kinds))
    source, spot = tree.source(node), tree.spot(statement)
    end, block = spot.end, getattr(statement, "body", None)
    if isinstance(block, cst.IndentedBlock):
        end = source.blanked.rfind(":", spot.start, tree.spot(block).start)
    return source.line_start(spot.start), source.line_end(end)
