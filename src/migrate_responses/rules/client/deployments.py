"""Make a client's `azure_deployment` the call's `model`, by which alone Responses goes."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Constant, Value
from migrate_responses.flow.queries.identity import are_equal
from migrate_responses.queries import signs
from migrate_responses.rewrite.edits import Replace, Wrap
from migrate_responses.rules.client import repeating
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def as_model(context: Context, site: Site, found: list[Destination]) -> Steps:
    named = list(dict.fromkeys(option for each in found for option in each.deployment))
    for model in (model for request in site.requests for model in request.options["model"]):
        differing = [each for each in named if not are_equal(context.graph, each.cell, model.cell)]
        if not differing:
            continue
        deployment, code = differing[0], None
        if _is_common_to_all(context, deployment, found) and _is_argument(site, model):
            code = repeating.at_call(context, deployment.value, model.value)
        if code and _is_surely_set(context, deployment) and _is_plain(model.value):
            yield Replace(model.value, code)
        elif code and (_is_plain(model.value) or _is_variable(context, model.value)):
            yield Wrap(model.value, (*code, " or "), (), loose=True)
        else:
            message = f"{context.code(deployment.node)} may differ from the call's model"
            yield Problem("azure-deployment", deployment.node, message)


def _is_common_to_all(context: Context, deployment: Option, found: list[Destination]) -> bool:
    def is_the_same(other: Option) -> bool:
        is_always_given = other.home is None or other.holder is other.home.node
        is_equal = other == deployment or are_equal(context.graph, other.cell, deployment.cell)
        return other.is_item and is_always_given and is_equal

    return all(each.deployment and all(map(is_the_same, each.deployment)) for each in found)


def _is_argument(site: Site, model: Option) -> bool:
    """Whether the model is written in the call itself, so that no other call shares it."""
    call = site.context.tree.parent(site.node)
    return isinstance(model.node, cst.Arg) and model.holder is call


def _is_plain(model: Node) -> bool:
    return nodes.is_literal(model) or nodes.dotted(model) is not None


def _is_variable(context: Context, node: Node) -> bool:
    return any(v.node is node and signs.variables(context, v) for v in context.graph.origins(node))


def _is_surely_set(context: Context, deployment: Option) -> bool:
    """Where the deployment is None, chat goes by `model` too."""
    return all(
        bool(value.value) if isinstance(value, Constant) else _is_never_none(context, value)
        for value in context.graph.origins(deployment.cell)
    )


def _is_never_none(context: Context, value: Value) -> bool:
    """Whether it is `os.environ[name]`, or `os.getenv` with a default."""
    has_default = isinstance(value.node, cst.Call) and len(value.node.args) > 1
    is_required = isinstance(value.node, cst.Subscript)
    return (has_default or is_required) and bool(signs.variables(context, value))
