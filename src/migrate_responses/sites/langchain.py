"""LangChain's chat models for OpenAI."""

from migrate_responses.doubles import langchain as doubles
from migrate_responses.engine.site import Route
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.langchain import models, rule
from migrate_responses.sdk import langchain

ROUTE = Route(
    name="langchain",
    site_type=models.Model,
    package=langchain.PACKAGE,
    rules={"in-place": (keep_comments.kept, rule.construction, doubles.installed, rule.consumers)},
    discover=models.discover,
    at=models.find_again,
)
