"""Code in a string, which no edit reaches."""

import re

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps

_READS_A_RESULT = re.compile(
    r"""(?<![\w.])(?:eval|exec)\(\s*\w?["'][^\n]*\.(?:choices|prompt_tokens|completion_tokens)\b"""
)


def evaluated(context: Context, site: Site) -> Steps:
    if line := _line(context, context.tree.source(site.node).text):
        message = f"line {line} runs a string that reads a result in chat's shape"
        yield Problem("unsupported-read", site.node, message, final=True)


@remembered
def _line(context: Context, text: str) -> int | None:
    found = _READS_A_RESULT.search(text) if "eval(" in text or "exec(" in text else None
    return text.count("\n", 0, found.start()) + 1 if found else None
