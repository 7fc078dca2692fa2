"""Instrumentation that would stop seeing a call once it moves."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Outside
from migrate_responses.queries import mentions
from migrate_responses.rules.client import watchers
from migrate_responses.sdk import providers

_FIX = "Remove `instrument_openai()` if you can do without its traces. Otherwise keep the call."


def tracing(context: Context, site: Site) -> Steps:
    for path in _instrumenting(context):
        if watchers.reaches(context, path, site):
            message = f"`instrument_openai()` in {path} traces Chat Completions only"
            yield Problem("method-escapes", site.node, message, fix=_FIX, final=True)


@remembered
def _instrumenting(context: Context) -> list[str]:
    paths = []
    for name in mentions.nodes(context, "instrument_openai(", r"instrument_openai\("):
        call = context.tree.enclosing(name, cst.Call)
        callees = context.present(call.func) if call and isinstance(name, cst.Name) else []
        packages = {(v.root or "").partition(".")[0] for v in callees if isinstance(v, Outside)}
        if packages & providers.CHAT_ONLY_TRACERS:
            paths.append(context.tree.source(name).path)
    return paths
