"""Calls of `chat.completions` on a client of the OpenAI SDK."""

from migrate_responses.doubles.rule import doubles
from migrate_responses.engine.site import Route
from migrate_responses.queries import sites
from migrate_responses.rules.client import clients, resource, tracing
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.request import keywords
from migrate_responses.rules.results import code_in_strings, completion, error_words

ROUTE = Route(
    name="sdk",
    site_type=sites.SdkSite,
    package="openai",
    rules={
        "in-place": (
            keep_comments.kept,
            clients.client,
            clients.models,
            resource.resource,
            keywords.keywords,
            completion.result,
            tracing.tracing,
            code_in_strings.evaluated,
            error_words.handlers,
            doubles,
        ),
    },
    discover=sites.discover,
    at=sites.site_of,
    overlooked=sites.with_aliased_resources,
)
