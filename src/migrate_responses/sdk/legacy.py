"""The names of the SDK before 1.0, and what became of each. A name with no row has no rewrite."""

from typing import NamedTuple

CHAT = "ChatCompletion"


class Method(NamedTuple):
    name: str  # on the current SDK's resource
    result: str  # a kind in `sdk.legacy_results`
    keywords: tuple[str, ...]  # those that are passed on as they are
    positional: tuple[str, ...] = ()  # the names of its leading arguments


class Resource(NamedTuple):
    name: str  # below `openai` or a client
    methods: dict[str, Method]  # each also has a twin for `await`, with an "a" before its name


_SAMPLING = (
    "model", "temperature", "top_p", "n", "stream", "stream_options", "stop", "max_tokens", "seed",
    "presence_penalty", "frequency_penalty", "logit_bias", "logprobs", "user",
)  # fmt: skip
_CHAT = (
    *_SAMPLING, "messages", "functions", "function_call", "tools", "tool_choice", "top_logprobs",
    "parallel_tool_calls", "response_format", "max_completion_tokens", "reasoning_effort", "store",
    "metadata", "service_tier",
)  # fmt: skip
_TEXT = (*_SAMPLING, "prompt", "suffix", "echo", "best_of")
_IMAGE = ("prompt", "model", "n", "size", "quality", "style", "response_format", "user")
_AUDIO = ("model", "file", "prompt", "response_format", "temperature", "language")
_INPUT = ("input", "model")

RESOURCES = {
    CHAT: Resource("chat.completions", {"create": Method("create", "reply", _CHAT)}),
    "Completion": Resource("completions", {"create": Method("create", "reply", _TEXT)}),
    "Embedding": Resource(
        "embeddings", {"create": Method("create", "embeddings", (*_INPUT, "dimensions", "user"))}
    ),
    "Moderation": Resource(
        "moderations", {"create": Method("create", "moderations", _INPUT, _INPUT)}
    ),
    "Image": Resource("images", {"create": Method("generate", "images", _IMAGE)}),
    "Model": Resource("models", {"list": Method("list", "models", ())}),
    "Audio": Resource(
        "audio",
        {
            "transcribe": Method("transcriptions.create", "transcript", _AUDIO, _AUDIO[:2]),
            "translate": Method("translations.create", "transcript", _AUDIO[:-1], _AUDIO[:2]),
        },
    ),
}

# The keywords of a call that only a client takes now.
OF_A_CLIENT = ("api_key", "organization", "api_base", "api_type", "api_version")
DEPLOYMENTS = ("engine", "deployment_id")
DEFAULT_TIME_LIMIT = 600  # seconds

UNCHANGED_SETTINGS = ("api_key", "organization", "api_type", "api_version")
SETTINGS = (*UNCHANGED_SETTINGS, "api_base", "proxy")
# The variables that only the old SDK reads, each with the setting that it fills.
VARIABLES = {
    "OPENAI_API_BASE": "api_base",
    "OPENAI_ORGANIZATION": "organization",
    "OPENAI_API_TYPE": "api_type",
    "OPENAI_API_KEY_PATH": "api_key_path",
}

SERVER_ERROR = "InternalServerError"
ERRORS = {
    "OpenAIError": ("OpenAIError",),
    "RateLimitError": ("RateLimitError",),
    "AuthenticationError": ("AuthenticationError",),
    "APIConnectionError": ("APIConnectionError",),
    "PermissionError": ("PermissionDeniedError",),
    "InvalidRequestError": ("BadRequestError", "NotFoundError"),
    "Timeout": ("APITimeoutError",),
    "APIError": (SERVER_ERROR,),
    "ServiceUnavailableError": (SERVER_ERROR,),
}
STATUSES = {
    "InvalidRequestError": 400,
    "AuthenticationError": 401,
    "PermissionError": 403,
    "RateLimitError": 429,
    "APIError": 500,
    "ServiceUnavailableError": 503,
}
TOP_LEVEL_ERRORS = ("OpenAIError", "APIError", "InvalidRequestError")
MESSAGE_FIELDS = ("user_message", "_message")  # they held the error's text
LOST_ERROR_FIELDS = ("error", "json_body", "http_body", "headers", "organization", *MESSAGE_FIELDS)

# Modules whose names are also found one level up, or that only hold names with a row.
NAMESPACES = ("error", "api_resources", "chat_completion", "completion", "embedding")
RESULT_TYPES = ("openai_object.OpenAIObject", *RESOURCES)  # as annotations

IN_BOTH_SDKS = (*UNCHANGED_SETTINGS, "OpenAIError", "APIError", "__version__", "version")
ONLY_IN_THE_CURRENT_SDK = (
    "OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI", "Client", "AsyncClient", "Stream",
    "AsyncStream", "NOT_GIVEN", "NotGiven", "chat", "responses", "completions", "embeddings",
    "images", "audio", "moderations", "models", "files", "beta", "types", "resources", "base_url",
    "azure_endpoint", "max_retries", "APIStatusError", "APITimeoutError", "APIConnectionError",
    "RateLimitError", "AuthenticationError", "BadRequestError", "NotFoundError",
    "PermissionDeniedError", SERVER_ERROR,
)  # fmt: skip

# Packages that call the SDK themselves, whatever is imported from them.
CALLING_THE_SDK = (
    "llama_index", "gpt_index", "guidance", "litellm", "promptlayer", "semantic_kernel", "autogen",
    "pandasai", "gptcache", "instructor", "helicone", "marvin", "embedchain",
)  # fmt: skip
# Packages that do so in their classes for OpenAI, such as `ChatOpenAI` or `OpenAIEmbeddings`.
WITH_CLASSES_FOR_OPENAI = (
    "langchain", "langchain_community", "langchain_experimental", "chromadb", "bertopic", "keybert",
    "dspy", "trulens_eval", "lancedb", "haystack",
)  # fmt: skip
# Packages that the old SDK installed, and the current one does not.
NO_LONGER_INSTALLED = ("requests", "aiohttp")


def name_of(path: str) -> str:
    """A dotted name below `openai`, however it is imported. Errors are `error.Name`."""
    parts = path.split(".")[1:]
    while parts[1:] and parts[0] in NAMESPACES and parts[0] != "error":
        del parts[0]
    if parts and parts[0] in TOP_LEVEL_ERRORS:
        parts.insert(0, "error")
    return ".".join(parts)


def error_of(name: str) -> str | None:
    """The class, if this is `error.Class` and has a row."""
    module, _, error = name.partition(".")
    return error if module == "error" and error in ERRORS else None
