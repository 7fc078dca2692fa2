"""Code in a string, which no edit reaches."""

import re

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_RUNS_CODE = re.compile(r"(?<![\w.])(?:eval|exec)\(")
_READS_A_RESULT = re.compile(r"\.(?:choices|prompt_tokens|completion_tokens)\b")


def evaluated(context: Context, site: Site) -> Steps:
    for call in _readers(context, context.tree.source(site.node)):
        message = "this runs a string that reads a result in chat's shape"
        yield Problem("unsupported-read", call, message, fix="Write the read as ordinary code.")


@remembered
def _readers(context: Context, source: Source) -> list[Node]:
    """The calls of `eval` and `exec` in a file that may be given such a string."""
    graph, found = context.graph, list[Node]()
    if "eval(" not in source.text and "exec(" not in source.text:
        return found
    roots = (graph.load_at(source, each.start()) for each in _RUNS_CODE.finditer(source.blanked))
    for root in dict.fromkeys(filter(None, roots)):
        for call in context.tree.within(root, cst.Call):
            if nodes.dotted(call.func) in ("eval", "exec") and call.args and graph.knows(call):
                if any(map(_READS_A_RESULT.search, graph.strings(call.args[0].value))):
                    found.append(call)
    return found
