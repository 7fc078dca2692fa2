"""The rules, in the order in which they look at a call. One that skips it ends the list."""

from collections.abc import Callable

from migrate_responses.flow import library
from migrate_responses.flow.state import Model
from migrate_responses.rules import (
    annotations,
    clients,
    evaluated,
    handlers,
    keeping,
    providers,
    resource,
    tracing,
)
from migrate_responses.rules.doubles.rule import doubles
from migrate_responses.rules.http import reply
from migrate_responses.rules.http import request as http
from migrate_responses.rules.http.posts import Post
from migrate_responses.rules.request import keywords
from migrate_responses.rules.results import completion
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Steps

_SDK_RULES = (
    keeping.kept,
    clients.client,
    clients.models,
    resource.resource,
    keywords.keywords,
    completion.result,
    tracing.tracing,
    evaluated.evaluated,
    handlers.handlers,
    doubles,
)
_HTTP_RULES = (keeping.kept, http.endpoint, http.body, reply.reply, http.stubs)

# What the flow graph should know of the SDK and of the libraries around it.
PACKAGES = frozenset({"openai", "streamlit", "langfuse", *providers.LOOK_ALIKES})
FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(providers.TRACING_WRAPPERS, library.passes),
    **dict.fromkeys(annotations.typed_dicts(), library.makes_dict),
}


def rules_for(site: Site) -> tuple[Callable[..., Steps], ...]:
    return _HTTP_RULES if isinstance(site, Post) else _SDK_RULES
