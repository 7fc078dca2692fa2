"""The variables of prompts that take a list of messages, as against text."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.queries import mentions


@remembered
def names(context: Context) -> set[str]:
    """Those of `MessagesPlaceholder("name")` and of `("placeholder", "{name}")`."""
    found: set[str] = set()
    for node in mentions.nodes(
        context, "laceholder", r"""MessagesPlaceholder\(|["']placeholder["']"""
    ):
        outer = context.tree.enclosing(node, cst.Call, cst.Tuple)
        if isinstance(outer, cst.Tuple):
            given = [each.value for each in outer.elements[1:2]]
        else:
            given = [each.value for each in getattr(outer, "args", ())]
        for value in filter(context.graph.knows, given):
            found |= {text.strip("{}") for text in context.graph.strings(value)}
    return found
