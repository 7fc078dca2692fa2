"""Find patches, and what they put in place of a library's function that a site calls."""

import libcst as cst

from migrate_responses.doubles.model import Target
from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import GAP
from migrate_responses.flow.queries import patching
from migrate_responses.syntax import nodes

_PATCHERS = ("patch", "patch.object", "setattr")


def may_be_one(call: cst.Call) -> bool:
    return (nodes.dotted(call.func) or "").endswith(_PATCHERS)


@remembered
def targets(context: Context, call: cst.Call) -> list[Target]:
    """What this call patches, as far as the source spells it out."""
    graph = context.graph
    patch = patching.patch_at(graph, call)
    if patch is None:
        return []
    names = sorted(name for name in graph.strings(patch.target) if GAP not in name)
    return [Target(patch, *patching.locate(graph, patch, name)) for name in names]
