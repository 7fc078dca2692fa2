"""LangChain's chat models for OpenAI."""

from migrate_responses.doubles import langchain as doubles
from migrate_responses.engine.site import Route
from migrate_responses.rules.client import tracing
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.langchain import models, routing, rule, switch
from migrate_responses.rules.results import error_words
from migrate_responses.sdk import langchain

ROUTE = Route(
    name="langchain",
    site_type=models.Model,
    package=langchain.PACKAGE,
    rules={
        "in-place": (
            keep_comments.kept,
            rule.construction,
            doubles.installed,
            rule.consumers,
            error_words.handlers,
        ),
        "routed": (
            routing.some_client_moves,
            routing.some_request_moves,
            routing.routed,
            switch.watched,
            tracing.tracing,
            error_words.handlers,
            doubles.of_a_routed_model,
        ),
    },
    discover=models.discover,
    at=models.find_again,
)
