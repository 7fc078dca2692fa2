"""Instrumentation that would stop seeing a call once it moves."""

import posixpath
import re

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import programs
from migrate_responses.sdk import providers

_INSTRUMENTS = re.compile(rb"(?m)^[^#\n]*(?<!logfire\.)\binstrument_openai\(")
_FIX = "Remove `instrument_openai()` if you can do without its traces. Otherwise keep the call."


def tracing(context: Context, site: Site) -> Steps:
    """The patch holds for the whole program, and for what that may load by name from its folder."""
    own = context.tree.source(site.node).path
    for path in _instrumenting(context):
        is_below = own.startswith(posixpath.join(posixpath.dirname(path), ""))
        if is_below or programs.run_together(context, path, own):
            message = f"`instrument_openai()` in {path} traces Chat Completions only"
            yield Problem("method-escapes", site.node, message, fix=_FIX, final=True)


@remembered
def _instrumenting(context: Context) -> list[str]:
    project = context.project
    files = ((path, project.read(path)) for path in project.containing(b"instrument_openai("))
    return [
        path
        for path, data in files
        if _INSTRUMENTS.search(data) and any(name in data for name in providers.CHAT_ONLY_TRACERS)
    ]
