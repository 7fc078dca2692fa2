"""What the flow graph should know of the SDK and of the libraries around it."""

from functools import lru_cache, partial

from migrate_responses.adapters import is_adapter_file
from migrate_responses.files.project import Project
from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.flow.core.state import Model
from migrate_responses.flow.graph import Domain, Graph
from migrate_responses.flow.libraries import library
from migrate_responses.rules.common import annotations
from migrate_responses.sdk import providers
from migrate_responses.syntax import imports

_PACKAGES = frozenset({"openai", "streamlit", "langfuse", "pydantic_ai", *providers.LOOK_ALIKES})
_AGENTS_ON_CHAT = (b"OpenAIChatCompletionsModel", b"set_default_openai_api", b"use_responses=")
_AGENTS_NAMES = (
    None, "*", "Agent", "OpenAIChatCompletionsModel", "OpenAIProvider", "set_default_openai_api",
)  # fmt: skip
_RESOURCES = frozenset({"chat", "responses"})
_FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(providers.TRACING_WRAPPERS, library.passes),
    **dict.fromkeys(annotations.typed_dicts(), library.makes_dict),
}


def new_graph(parsed: Parsed, budget: Budget | None = None) -> Graph:
    project = parsed.project
    packages = _PACKAGES | {"agents"} if _uses_the_agents_sdk(project) else _PACKAGES
    domain = Domain(_FUNCTIONS, packages, _RESOURCES, partial(is_adapter_file, project))
    return Graph(parsed, domain, budget)


@lru_cache(maxsize=1)
def _uses_the_agents_sdk(project: Project) -> bool:
    """Many projects have an `agents` package of their own, which must not hide that one."""
    paths = project.containing(b"agents")
    likely = (path for path in paths if any(word in project.read(path) for word in _AGENTS_ON_CHAT))
    found = (each for path in likely for each in imports.in_file(project, path))
    return any(each.package == "agents" and each.name in _AGENTS_NAMES for each in found)
