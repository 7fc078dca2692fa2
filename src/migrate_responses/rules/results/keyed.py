"""A dump of a result, which is read by key as a dict is.

It becomes the response object, so each key becomes an attribute, which the usual readers rewrite.
"""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import handlers, reads
from migrate_responses.queries.kinds import Kind, Reader
from migrate_responses.rewrite.edits import Known, Operand, Replace, text
from migrate_responses.rules.results import sharing
from migrate_responses.syntax import nodes

# A dict has plain data under these keys, where the response has objects.
_OTHER_IN_A_DICT = ("parsed", "parsed_arguments", "logprobs")
# The fields that a dict may lack, each with the defaults that mean the same as the rewritten read.
_OPTIONAL = {"tool_calls": ("None", "[]", "()"), "function_call": ("None",), "refusal": ("None",)}
_DETAILS = ("prompt_tokens_details", "completion_tokens_details", "service_tier", "metadata")


def read(
    context: Context, use: Use, kind: Kind, reader: Reader | None, keeps_its_name: bool
) -> Steps:
    """`use` is a read by key, and `reader` what rewrites the attribute of that name."""
    assert use.cell.node is not None
    if reader is None or not _is_as_an_attribute(context, use):
        message = f"{context.code(use.node)} has no equivalent on a response"
        yield Problem("unsupported-read", use.node, message)
        return
    yield Then(sharing.exclusive, use.cell, kind)
    if use.kind == "has":
        operator = cst.ensure_type(use.node, cst.Comparison).comparisons[0].operator
        holds = isinstance(operator, cst.In)
        is_tested = nodes.is_tested(context.tree, use.node)
        yield Known(use.node, holds) if is_tested else text(use.node, str(holds))
        return
    yield from reader(context, use)
    if keeps_its_name:
        yield Replace(use.node, (Operand(use.cell.node), f".{use.key}"))


def _is_as_an_attribute(context: Context, use: Use) -> bool:
    """Whether the key is surely there, or its absence is met as that of the attribute's value."""
    default = reads.default_of(use)
    if use.key in _OTHER_IN_A_DICT or (default and any(context.tree.within(default, cst.Call))):
        return False
    if use.kind == "has":
        return use.key not in (*_OPTIONAL, *_DETAILS)
    may_raise = use.key in _OPTIONAL and isinstance(use.node, cst.Subscript)
    if may_raise and handlers.first(context, use.node, "KeyError"):
        return not handlers.telling_apart(context, use.node, "KeyError", "TypeError")
    harmless = _OPTIONAL.get(str(use.key))
    return default is None or harmless is None or context.tree.text(default) in harmless
