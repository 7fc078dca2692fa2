"""Libraries that reach Chat Completions themselves, and that get advice in place of an edit."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate_responses.checks import names
from migrate_responses.sdk import providers
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.source import Source

_MODEL = re.compile(r"""(?:^\s*|\b(?:model|model_name|llm)\s*=\s*)f?["']([^"']*)""")
_LANGCHAIN_SWITCH = re.compile(
    r"""\buse_responses_api["']?\s*[=:]\s*+(?!False|None)|\b(?:reasoning|include|truncation)\s*="""
    r"""|\boutput_version\s*=\s*["']responses/"""
)


class Framework(NamedTuple):
    code: str
    modules: str  # a pattern for its top-level packages
    members: tuple[str, ...]
    # Whether a call with this text between its brackets is on Responses, or at another vendor.
    is_off_chat: Callable[[str], object] = lambda _: False


def _names_another_vendor(arguments: str) -> bool:
    found = _MODEL.search(arguments)
    model = found[1].lower() if found else ""
    is_openai = model.startswith(("openai/", "azure/", "azure_openai/", "{"))
    return not is_openai and providers.matches(model, providers.FOREIGN_MODELS)


def _holds(pattern: str) -> Callable[[str], object]:
    return lambda arguments: re.search(pattern, arguments) or _names_another_vendor(arguments)


_BRIDGED = _holds("responses/")
_FRAMEWORKS = (
    Framework(
        "langchain", r"langchain\w*", ("ChatOpenAI", "AzureChatOpenAI"), _LANGCHAIN_SWITCH.search
    ),
    Framework(
        "litellm",
        "litellm",
        ("Router", "batch_completion", "completion_with_retries", "acompletion_with_retries"),
        _BRIDGED,
    ),
    Framework("litellm", r"langchain\w*|agents", ("ChatLiteLLM", "LitellmModel"), _BRIDGED),
    Framework(
        "instructor",
        "instructor",
        ("from_openai", "from_provider", "from_litellm", "patch", "apatch"),
        _holds("(?i)responses_tools"),
    ),
    Framework(
        "llamaindex", "llama_index", ("OpenAI", "AzureOpenAI", "OpenAILike", "OpenAIMultiModal")
    ),
    Framework(
        "semantic-kernel", "semantic_kernel", ("OpenAIChatCompletion", "AzureChatCompletion")
    ),
    Framework(
        "autogen", "autogen_ext", ("OpenAIChatCompletionClient", "AzureOpenAIChatCompletionClient")
    ),
    Framework(
        "autogen",
        "autogen",
        ("AssistantAgent", "ConversableAgent", "GroupChatManager", "OpenAIWrapper"),
        _holds(r"""\bllm_config\s*=\s*False|["']responses["']"""),
    ),
    Framework("crewai", "crewai", ("LLM",), _holds(r"""\bapi\s*=\s*["']responses""")),
    # An agent that is given an object is counted where that object is made.
    Framework("crewai", "crewai", ("Agent",), _holds(r"""\bllm\s*=\s*+(?!f?["'])""")),
)


def is_listed(statement: Import) -> bool:
    return any(re.fullmatch(row.modules, statement.package or "") for row in _FRAMEWORKS)


def uses(source: Source, imported: list[Import]) -> Iterator[tuple[str, int, str]]:
    """The code, offset and message of each, in source order."""
    found = (use for row in _FRAMEWORKS for use in _uses_of(row, source, imported))
    yield from sorted(found, key=lambda use: use[1])


def _uses_of(
    row: Framework, source: Source, imported: list[Import]
) -> Iterator[tuple[str, int, str]]:
    own = [each for each in imported if re.fullmatch(row.modules, each.package or "")]
    for path, start, end in names.mentions(source, own, row.members):
        given = names.arguments(source, end)
        if given is not None and not row.is_off_chat(names.without_comments(source, given)):
            package, name = path.partition(".")[0], path.rpartition(".")[2]
            yield row.code, start, f"`{name}` of {package} sends Chat Completions requests"
