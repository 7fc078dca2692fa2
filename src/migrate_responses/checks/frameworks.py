"""Libraries that reach Chat Completions themselves, and that get advice in place of an edit."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate_responses.checks import names
from migrate_responses.sdk import providers
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.source import Source

_LANG = "lang"
_MODEL = re.compile(r"""(?:^\s*|\b(?:model|model_name|llm)\s*=\s*)f?["']([^"']*)""")
_LANGCHAIN_NAME = re.compile(r"""(?:^\s*|\bmodel\s*=\s*)f?["'](?:(?:azure_)?openai:|gpt-\d|o\d)""")


class Framework(NamedTuple):
    code: str
    package: str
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
        "langchain",
        _LANG,
        ("SummarizationMiddleware", "ModelFallbackMiddleware", "LLMToolSelectorMiddleware"),
        lambda arguments: not _LANGCHAIN_NAME.search(arguments),
    ),
    Framework(
        "litellm",
        "litellm",
        ("Router", "batch_completion", "completion_with_retries", "acompletion_with_retries"),
        _BRIDGED,
    ),
    Framework("litellm", _LANG, ("ChatLiteLLM",), _BRIDGED),
    Framework("litellm", "agents", ("LitellmModel",), _BRIDGED),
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


def packages(source: Source) -> set[str]:
    """Those that have a member of which the file holds the name."""
    named = {each for each in {row.package for row in _FRAMEWORKS} if each in source.text}
    rows = (row for row in _FRAMEWORKS if row.package in named)
    return {row.package for row in rows if any(name in source.text for name in row.members)}


def family(statement: Import) -> str | None:
    """The imported package. Those of LangChain and LangGraph count as one."""
    package = statement.package
    return _LANG if package and package.startswith(("langchain", "langgraph")) else package


def uses(source: Source, imported: list[Import]) -> Iterator[tuple[str, int, str]]:
    """The code, offset and message of each, in source order."""
    found = (use for row in _FRAMEWORKS for use in _uses_of(row, source, imported))
    yield from sorted(found, key=lambda use: use[1])


def _uses_of(
    row: Framework, source: Source, imported: list[Import]
) -> Iterator[tuple[str, int, str]]:
    own = [each for each in imported if family(each) == row.package]
    for path, start, end in names.mentions(source, own, row.members):
        given = names.arguments(source, end)
        if given is not None and not row.is_off_chat(names.without_comments(source, given)):
            package, name = path.partition(".")[0], path.rpartition(".")[2]
            yield row.code, start, f"`{name}` of {package} sends Chat Completions requests"
