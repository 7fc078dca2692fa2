"""Calls of `chat.completions` on a client of the OpenAI SDK."""

from migrate_responses.doubles.rule import doubles
from migrate_responses.engine.site import Route
from migrate_responses.queries import sites
from migrate_responses.rules.client import clients, fallbacks, resource, tracing, watchers
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.conversion import result, routing, wrapping
from migrate_responses.rules.request import keywords
from migrate_responses.rules.results import (
    code_in_strings,
    cut_off,
    error_words,
    failed_requests,
    filter_errors,
)
from migrate_responses.rules.streams import returned

_CLIENT = (clients.client, clients.models)
_REQUEST = (resource.resource, keywords.keywords)
_AROUND = (
    fallbacks.chosen_instead,
    tracing.tracing,
    error_words.handlers,
    filter_errors.readers,
    failed_requests.readers,
    doubles,
)

ROUTE = Route(
    name="sdk",
    site_type=sites.SdkSite,
    package="openai",
    rules={
        "in-place": (
            keep_comments.kept,
            *_CLIENT,
            *_REQUEST,
            returned.result,
            cut_off.parse,
            code_in_strings.evaluated,
            *_AROUND,
        ),
        "converted": (*_CLIENT, result.converted, *_REQUEST, *_AROUND),
        "wrapped": (*_CLIENT, wrapping.wrapped, wrapping.expressible, *_AROUND),
        "routed": (
            routing.some_client_moves,
            routing.some_request_moves,
            routing.routed,
            watchers.watchers,
            *_AROUND,
        ),
    },
    discover=sites.discover,
    at=sites.site_of,
    overlooked=sites.with_aliased_resources,
)
