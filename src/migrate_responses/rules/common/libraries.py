"""What the flow graph should know of the SDK and of the libraries around it."""

from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.flow.core.state import Model
from migrate_responses.flow.graph import Domain, Graph
from migrate_responses.flow.libraries import library
from migrate_responses.rules.common import annotations
from migrate_responses.sdk import providers

_PACKAGES = frozenset({"openai", "streamlit", "langfuse", *providers.LOOK_ALIKES})
_RESOURCES = frozenset({"chat", "responses"})
_FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(providers.TRACING_WRAPPERS, library.passes),
    **dict.fromkeys(annotations.typed_dicts(), library.makes_dict),
}


def new_graph(parsed: Parsed, budget: Budget | None = None) -> Graph:
    return Graph(parsed, Domain(_FUNCTIONS, _PACKAGES, _RESOURCES), budget)
