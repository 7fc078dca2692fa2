"""A program that chooses between the two APIs keeps chat for the hosts that lack Responses."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries.sites import METHODS
from migrate_responses.rules.client.clients import is_surely_openai
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree

_CHOICES = (cst.If, cst.IfExp, cst.Try, cst.Match)


def chosen_instead(context: Context, site: Site) -> Steps:
    tree = context.tree
    client = (nodes.dotted(site.node) or "").partition(".chat.")[0].removesuffix(".beta")
    outermost = [node for node in tree.ancestors(site.node) if isinstance(node, _CHOICES)][-1:]
    for scope in filter(None, [tree.enclosing(site.node, cst.FunctionDef), *outermost]):
        for other in _calls_of_responses(context, scope).get(client, ()):
            if _exclude_each_other(tree, other, site.node) and not is_surely_openai(context, site):
                message = "the program calls Responses here, and Chat Completions in its place"
                yield Problem("chat-fallback", other, message, final=True)
                return


@remembered
def _calls_of_responses(context: Context, scope: Node) -> dict[str, list[Node]]:
    """By the client that each is made on."""
    found: dict[str, list[Node]] = {}
    for read in context.tree.within(scope, cst.Attribute):
        client, _, method = (nodes.dotted(read) or "").rpartition(".responses.")
        if client and method in METHODS:
            found.setdefault(client, []).append(read)
    return found


def _exclude_each_other(tree: Tree, one: Node, other: Node) -> bool:
    """Whether they lie in two branches of one choice, or a branch returns before the other."""
    own: list[Node] = []
    for outer in tree.ancestors(one):
        if tree.holds(outer, other):
            return isinstance(outer, _CHOICES) or any(map(_returns, own))
        own.append(outer)
    return False


def _returns(node: Node) -> bool:
    last = node.body[-1] if isinstance(node, cst.IndentedBlock) else None
    return isinstance(last, cst.SimpleStatementLine) and isinstance(last.body[-1], cst.Return)
