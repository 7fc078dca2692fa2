"""What a version of a package costs: what it requires, what rules it out, and what it has lost.

Requirements and caps are those in the metadata of the released packages. Not every release was
read, so a row may begin a few releases late.
"""

from typing import NamedTuple

RESPONSES = "1.66.5"  # the first SDK that runs all of the plainest migrated code
FIRST_CLIENT = "1.0.0"  # where `openai.ChatCompletion` ends


class Unusable(NamedTuple):
    package: str
    since: str
    until: str  # the first release that works again


UNUSABLE = (
    Unusable("openai", "1.66.0", RESPONSES),  # an event's `response` can stay a dict
    # 1.99.2 has no `output_text`, and each of the others lacks some of chat's types for tools.
    Unusable("openai", "1.99.2", "1.99.9"),
)


class Requires(NamedTuple):
    package: str
    since: str
    needed: str  # a package, or "python"
    version: str


REQUIRES = (
    Requires("openai", "1.0.0", "python", "3.7.1"),
    Requires("openai", "1.0.0", "httpx", "0.23.0"),
    Requires("openai", "1.0.0", "pydantic", "1.9.0"),
    Requires("openai", "1.0.0", "anyio", "3.5.0"),
    Requires("openai", "1.66.0", "python", "3.8"),
    Requires("openai", "1.66.0", "typing-extensions", "4.11.0"),
    Requires("openai", "1.66.0", "jiter", "0.4.0"),
    Requires("openai", "2.3.0", "jiter", "0.10.0"),
    Requires("openai", "2.7.2", "python", "3.9"),
    Requires("openai", "2.39.0", "typing-extensions", "4.14.0"),
    Requires("openai", "2.50.0", "python", "3.10"),
    Requires("openai", "3.0.0", "anyio", "4.10.0"),
    Requires("openai", "3.0.0", "idna", "3.18"),  # through httpx2
    Requires("openai", "3.77.0", "jiter", "0.16.0"),
    Requires("openai", "3.77.0", "pydantic", "1.10.13"),
    Requires("langchain-openai", "0.3.9", "python", "3.9"),
    Requires("langchain-openai", "0.3.9", "langchain-core", "0.3.45"),
    Requires("langchain-openai", "0.3.9", "openai", "1.66.3"),
    Requires("langchain-openai", "0.3.24", "openai", "1.86.0"),
    Requires("langchain-openai", "0.3.34", "langchain-core", "0.3.77"),
    Requires("langchain-openai", "0.3.34", "openai", "1.104.2"),
    Requires("langchain-openai", "1.0.0", "python", "3.10"),
    Requires("langchain-openai", "1.0.0", "openai", "1.109.1"),
    Requires("langchain-openai", "1.6.7", "openai", "2.45.0"),
    Requires("langchain-openai", "1.8.8", "python", "3.11"),
    Requires("langchain-anthropic", "0.2.0", "anthropic", "0.30.0"),
    Requires("langchain-anthropic", "0.2.0", "defusedxml", "0.7.1"),
    Requires("langchain-chroma", "0.1.4", "chromadb", "0.4.0"),
    Requires("langchain-chroma", "0.1.4", "fastapi", "0.95.2"),
    Requires("langchain-google-genai", "2.0.0", "google-generativeai", "0.7.0"),
    Requires("langchain-groq", "0.2.0", "groq", "0.4.1"),
    Requires("langchain-huggingface", "0.1.0", "huggingface-hub", "0.23.0"),
    Requires("langchain-huggingface", "0.1.0", "sentence-transformers", "2.6.0"),
    Requires("langchain-huggingface", "0.1.0", "tokenizers", "0.19.1"),
    Requires("langchain-huggingface", "0.1.0", "transformers", "4.39.0"),
    Requires("langchain-mistralai", "0.2.0", "httpx", "0.25.2"),
    Requires("langchain-mistralai", "0.2.0", "tokenizers", "0.15.1"),
    Requires("langchain-ollama", "0.2.0", "ollama", "0.3.0"),
    Requires("langgraph", "0.2.20", "langgraph-checkpoint", "1.0.2"),
    Requires("pydantic-ai-slim", "1.52.0", "python", "3.10"),
    Requires("pydantic-ai-slim", "1.52.0", "openai", "2.11.0"),
    Requires("pydantic-ai", "1.52.0", "python", "3.10"),
    Requires("pydantic-ai", "1.52.0", "openai", "2.11.0"),
    Requires("litellm", "1.115.1", "python", "3.10"),
    Requires("litellm", "1.115.1", "openai", "2.20.0"),
    Requires("litellm", "1.115.1", "httpx", "0.28.0"),
    Requires("litellm", "1.115.1", "pydantic", "2.11.0"),
)

# Programs seldom use these themselves, so a pin on one rises with the package that needs it.
COMPANIONS = frozenset({"anyio", "jiter", "typing-extensions"})


class Cap(NamedTuple):
    """The releases of `holder` from `since` and before `until` require `package < below`."""

    holder: str
    since: str
    until: str | None  # None: the newest release still does
    package: str
    below: str


CAPS = (
    Cap("langchain-openai", "0", "0.3.34", "openai", "2"),
    Cap("langchain-openai", "0", "1.5.0", "openai", "3"),
    Cap("llama-index-llms-openai", "0.1.28", "0.6.8", "openai", "2"),
    Cap("llama-index-llms-openai", "0.1.28", "0.8.4", "openai", "3"),
    Cap("llama-index", "0.11.0", "0.14.1", "openai", "2"),  # through llama-index-llms-openai
    Cap("openai-agents", "0.2.0", "0.4.0", "openai", "2"),
    Cap("openai-agents", "0.2.0", "0.21.0", "openai", "3"),
    Cap("instructor", "0", "1.13.0", "openai", "2"),
    Cap("instructor", "0", "1.17.0", "openai", "3"),
    Cap("instructor", "1.7.1", "1.18.0", "jiter", "0.15"),
    Cap("litellm", "1.69.0", "1.71.1", "openai", "1.76"),
    Cap("crewai", "1.7.0", "1.10.1", "openai", "1.84"),
    Cap("crewai", "1.7.0", None, "openai", "3"),
    Cap("fastapi", "0.103.1", "0.108.0", "anyio", "4"),
)


class Gap(NamedTuple):
    """From `since` on, `package` rejects the releases of `needed` from `start` and before `end`."""

    package: str
    since: str
    needed: str
    start: str
    end: str


GAPS = (
    Gap("openai", "3.77.0", "pydantic", "2.0", "2.4"),
    Gap("langchain-chroma", "0.1.4", "chromadb", "0.5.4", "0.5.6"),
)


class Removed(NamedTuple):
    """A part of the SDK that is gone from this version on."""

    version: str
    what: str
    attributes: tuple[str, ...] = ()  # each with the name before it
    keywords: tuple[str, ...] = ()  # each after the name of the resource whose method takes it
    imports: tuple[str, ...] = ()  # modules and names; a prefix covers what lies below it
    fix: str = "Upgrade that code, or give it requirements of its own, and run again."


def _within(module: str, names: str) -> tuple[str, ...]:
    return tuple(f"{module}.{name}" for name in names.split())


def _names(version: str, module: str, names: str) -> Removed:
    fix = "Import it from `openai` or `openai.types.chat` if it is there, or do without it."
    return Removed(version, f"a name in `{module}`", imports=_within(module, names), fix=fix)


_BEFORE_THE_CLIENT = _within(
    "openai",
    """ChatCompletion Completion Embedding Image Audio Moderation Model Engine File FineTune
    FineTuningJob Edit Deployment InvalidRequestError error embeddings_utils openai_object util""",
)
HTTPX_ENDS = "3.0.0"  # the SDK installs and uses httpx2 from here on

REMOVED = (
    Removed(FIRST_CLIENT, "the API before 1.0", _BEFORE_THE_CLIENT, imports=_BEFORE_THE_CLIENT),
    Removed(
        "1.21.0",
        "the first Assistants interface",
        ("assistants.files", "messages.files"),
        ("assistants.file_ids", "messages.file_ids"),
        (
            "openai.types.beta.assistants",
            "openai.types.beta.threads.messages",
            "openai.types.beta.threads.MessageContentText",
            "openai.types.beta.threads.ThreadMessage",
            "openai.types.beta.threads.thread_message",
        ),
    ),
    Removed(
        "1.66.0",
        "vector stores under `beta`",
        ("beta.vector_stores",),
        imports=(
            "openai.resources.beta.vector_stores",
            "openai.types.beta.VectorStore",
            "openai.types.beta.vector_store",
            "openai.types.beta.vector_stores",
        ),
    ),
    _names("1.12.0", "openai._base_client", "HttpxBinaryResponseContent"),
    _names("1.12.0", "openai._types", "BinaryResponseContent"),
    _names("1.12.0", "openai.types", "Edit FineTune FineTuneEvent edit fine_tune fine_tune_event"),
    _names("1.20.0", "openai._constants", "DEFAULT_LIMITS"),
    _names("1.40.0", "openai.types.beta", "AssistantResponseFormat AssistantResponseFormatParam"),
    _names(  # the module became a package, without the names that it had imported
        "1.63.0",
        "openai.resources.chat.completions",
        """ChatCompletion ChatCompletionChunk ChatCompletionMessageParam ChatCompletionToolParam
        ChatCompletionToolChoiceOptionParam ChatCompletionStreamOptionsParam
        ChatCompletionAudioParam ChatCompletionModality ChatCompletionPredictionContentParam
        ChatCompletionReasoningEffort ChatModel Metadata completion_create_params Stream
        AsyncStream NOT_GIVEN NotGiven Body Headers Query""",
    ),
    _names("1.92.0", "openai.resources.beta", "chat"),
    _names("1.99.2", "openai.types.chat", "ChatCompletionTool chat_completion_tool"),
    _names("1.99.2", "openai.types.chat.chat_completion_message", "ChatCompletionMessageToolCall"),
    _names("1.106.1", "openai._compat", "PYDANTIC_V2"),
    _names("1.109.1", "openai._types", "NotGivenOr"),
    _names("3.77.0", "openai", "AssistantEventHandler AsyncAssistantEventHandler"),
    Removed(
        HTTPX_ENDS,
        "httpx as the SDK's transport",
        keywords=(".http_client",),
        imports=("respx", "pytest_httpx"),
    ),
)
# Gone only for a project that does not require it itself.
HTTPX = Removed(HTTPX_ENDS, "httpx, which only the SDK installs", imports=("httpx",))
