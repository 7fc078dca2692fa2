"""A hand-written `create` takes the keywords that the migrated call passes."""

import libcst as cst

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import (
    expected_calls,
    recorded_keywords,
    recorded_values,
)
from migrate_responses.doubles.requests.expected_calls import GONE, MOVED
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Function
from migrate_responses.rewrite.edits import Append, CannotRewrite, Items, text
from migrate_responses.syntax import nodes


def signature(context: Context, function: Function, sites: Sites) -> Steps:
    node = function.node
    assert isinstance(node, cst.FunctionDef | cst.Lambda)
    params = [*node.params.params, *node.params.kwonly_params]
    names = {param.name.value for param in params}
    for param in params:
        name, reads = param.name.value, members.reads_of(context, function, param)
        new = expected_calls.new_name(sites, name)
        if name in GONE and expected_calls.given(sites, name):
            if reads:
                raise CannotRewrite(reads[0], f"the call no longer passes `{name}`")
            yield Items(param)
        elif new != name:
            is_moved = name in MOVED and new == MOVED[name][0]
            is_taken = nodes.is_variable_in(context.tree.text(node), new) or new in names
            if (is_moved and reads) or (is_taken and (reads or new in names)):
                raise CannotRewrite(param, f"`{name}` cannot become `{new}` here")
            names.add(new)
            yield from (text(each, new) for each in (param.name, *reads))
        yield from recorded_values.reads(context, name, context.graph.cell(param.name), sites)
    if function.options:
        yield from recorded_keywords.of_dict(context, function.options, sites)
    elif params and "store" not in names and not context.settings.store:
        is_optional = any(param.default for param in params)
        yield Append(node.params, ("store=None" if is_optional else "store",))
