"""Whether tests look at a call's arguments."""

import libcst as cst

from migrate_responses.doubles import members
from migrate_responses.doubles.survey import survey
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site


def sees_arguments(context: Context, site: Site) -> bool:
    """If so its messages stay a list, so that only their keyword changes."""
    covering = survey(context).covering.get(site, ())
    callees = [callee for double in covering for callee in double.callees.get(site, ())]
    for function in members.functions(context, callees):
        params = [p.cell.node for p in function.parameters if p.name == "messages"]
        params += [function.options.node] if function.options else []
        named = [param for param in params if isinstance(param, cst.Param)]
        if not function.options or any(members.reads_of(context, function, p) for p in named):
            return True
    return any(members.is_inspected(context, callee) for callee in callees)
