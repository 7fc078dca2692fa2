"""The rules, in the order in which they look at a call. One that skips it ends the list."""

from migrate_responses.flow import library
from migrate_responses.flow.state import Model
from migrate_responses.rules import annotations, clients, keeping, providers, resource
from migrate_responses.rules.doubles.rule import doubles
from migrate_responses.rules.request import keywords
from migrate_responses.rules.results import completion

RULES = (
    keeping.kept,
    clients.client,
    resource.resource,
    keywords.keywords,
    completion.result,
    doubles,
)

# What the flow graph should know of the SDK and of the libraries around it.
PACKAGES = frozenset({"openai", "streamlit", "langfuse", *providers.LOOK_ALIKES})
FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(providers.TRACING_WRAPPERS, library.passes),
    **{f"openai.types.chat.{name}": library.makes_dict for name in annotations.MESSAGE_DICTS},
}
