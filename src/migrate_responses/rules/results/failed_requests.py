"""Handlers that read the body of the request that failed, which Responses gives other keys."""

import re

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Outside, Use, Value
from migrate_responses.queries import catching, mentions, programs
from migrate_responses.sdk import errors
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_BODY = ("content", "read", "aread", "stream")
_READ = rf"\.(?:{'|'.join(_BODY)})\b"
# A `.request` that is kept, handed on or read for its body.
_REQUEST = rf"\.request(?:[ \t]*[,)#\r\n]|{_READ})"
_LONGEST_NAME = 100
_WITH_A_REQUEST = "openai.APIError"


def readers(context: Context, site: Site) -> Steps:
    own = context.tree.source(site.node).path
    for read in _reads(context):
        if programs.run_together(context, context.tree.source(read).path, own):
            message = f"{context.code(read)} sees the body of a request that failed"
            fix = "Use the arguments that the call was given instead, then run again."
            yield Problem("watched-call", read, message, fix=fix, final=True)


@remembered
def _reads(context: Context) -> list[Node]:
    graph = context.graph
    found = mentions.nodes(context, ".request", _REQUEST, in_tests=False, where=_may_matter)
    makers = (graph.cell(node).maker for node in found if graph.knows(node))
    requests = (use for use in makers if use and _is_on_an_error(context, use))
    uses = (use for each in requests for value in graph.results(each) for use in graph.uses(value))
    return [use.node for use in uses if use.kind == "attribute" and use.key in _BODY]


def _may_matter(source: Source, offset: int) -> bool:
    """Whether the body is read on the spot or through a variable, or the owner is a caught name."""
    part, code, line = source.top.at(offset), source.blanked, source.leading_to(offset)
    kept = re.match(r"\s*([\w.]+) *[:=]", line)
    owner = re.search(r"\b(\w+)(?<!\bresponse)(?:\.response)?$", line[-_LONGEST_NAME:])
    if re.compile(rf"\.request{_READ}").match(code, offset):
        return True
    if kept and re.compile(re.escape(kept[1]) + _READ).search(code, offset, part.end):
        return True
    return owner is not None and code.find(f" as {owner[1]}:", part.start, offset) >= 0


def _is_on_an_error(context: Context, read: Use) -> bool:
    return any(_is_an_error(context, value) for value in context.graph.origins(read.cell))


def _is_an_error(context: Context, value: Value) -> bool:
    """Whether it is a caught error that may be the SDK's, or the response of one."""
    if isinstance(value, Outside) and value.use and value.use.key == "response":
        return any(_is_caught(context, each) for each in context.graph.origins(value.use.cell))
    return _is_caught(context, value)


def _is_caught(context: Context, value: Value) -> bool:
    if not isinstance(value.node, cst.ExceptHandler | cst.ExceptStarHandler):
        return False
    handler = catching.of_clause(context, value.node)
    is_narrower = any(_WITH_A_REQUEST in errors.lineage(name) for name in handler.classes)
    return is_narrower or handler.catches(_WITH_A_REQUEST)
