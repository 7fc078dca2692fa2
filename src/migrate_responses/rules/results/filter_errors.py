"""Handlers that read the details of Azure's content filter, which Responses gives other keys."""

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import mentions, programs
from migrate_responses.rules.client.clients import is_surely_openai
from migrate_responses.syntax.tree import Node

_WORDS = ("innererror", "content_filter_result", "ResponsibleAIPolicyViolation")
_OF_RESPONSES = "content_filters"


def readers(context: Context, site: Site) -> Steps:
    own = context.tree.source(site.node).path
    for path, key in _first_keys(context).items():
        if programs.run_together(context, path, own) and not is_surely_openai(context, site):
            message = f"{context.code(key)} is in Azure's errors only for Chat Completions"
            fix = f"Read `{_OF_RESPONSES}` from the error's body too, then run again."
            yield Problem("vendor-field", key, message, fix=fix, final=True)


@remembered
def _first_keys(context: Context) -> dict[str, Node]:
    """One for each file that does not know the key of Responses."""
    found: dict[str, Node] = {}
    for word in _WORDS:
        for key in mentions.nodes(context, word, rf"""{word}["']""", in_tests=False):
            path = context.tree.source(key).path
            if _OF_RESPONSES.encode() not in context.project.read(path):
                found.setdefault(path, key)
    return found
