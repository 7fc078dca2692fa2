"""Libraries with a switch between the two APIs, and the settings that block each switch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from migrate_responses.sdk.keywords import CHAT_ONLY


class Refused(NamedTuple):
    """A setting that does something else, or nothing, once the switch is on."""

    effect: str  # continues "on Responses, the library ..."
    drop: str | None = None  # its name for `--drop`
    idle: tuple[object, ...] = ()  # the values that change nothing


@dataclass(frozen=True, eq=False)
class Library:
    name: str  # of its route
    title: str
    module: str
    refused: Mapping[str, Refused]
    limits: tuple[str, ...] = ()  # the settings that must be at least 16
    chat_classes: tuple[str, ...] = ()
    twin: str = ""  # the dotted name of the class that stands in for those
    carriers: tuple[str, ...] = ()  # the classes and functions whose result holds a model


def _dropped(*names: str, **renamed: str) -> dict[str, Refused]:
    """Chat's keywords that a library leaves out in silence, some under names of its own."""
    keywords = {**dict(zip(names, names, strict=True)), **renamed}
    return {
        name: Refused("drops it silently", keyword, CHAT_ONLY.get(keyword, (False,)))
        for name, keyword in keywords.items()
    }


_PENALTIES = ("frequency_penalty", "presence_penalty")
_WAKES = Refused("starts to obey it, where chat ignored it")

AGENTS = Library(
    "agents",
    "the Agents SDK",
    "agents",
    {
        **_dropped(*_PENALTIES),
        "max_tokens": Refused("raises `ModelBehaviorError` for an answer that the limit cuts"),
        "truncation": _WAKES._replace(idle=("disabled",)),
        **dict.fromkeys(("context_management", "previous_response_id", "conversation_id"), _WAKES),
        "auto_previous_response_id": _WAKES._replace(idle=(False,)),
        "prompt": _WAKES,
    },
    chat_classes=("OpenAIChatCompletionsModel",),
    twin="agents.OpenAIResponsesModel",
    carriers=("Agent", "RunConfig", "handoff", "Handoff", "clone", "as_tool"),
)
PYDANTIC_AI = Library(
    "pydantic-ai",
    "pydantic-ai",
    "pydantic_ai",
    {
        **_dropped("seed", "logit_bias", *_PENALTIES),
        **_dropped(stop_sequences="stop", openai_prediction="prediction"),
        "openai_logprobs": Refused("reports them in another place", idle=(False,)),
        **dict.fromkeys(("openai_previous_response_id", "openai_conversation_id"), _WAKES),
        **dict.fromkeys(("openai_truncation", "openai_reasoning_summary"), _WAKES),
    },
    limits=("max_tokens",),
    chat_classes=("OpenAIChatModel", "OpenAIModel"),
    twin="pydantic_ai.models.openai.OpenAIResponsesModel",
    carriers=("Agent", "FallbackModel", "InstrumentedModel", "infer_model"),
)
LITELLM = Library(
    "litellm",
    "litellm",
    "litellm",
    {
        **_dropped(*(name for name in CHAT_ONLY if name != "web_search_options")),
        **_dropped("logprobs", "top_logprobs", "functions", "function_call"),
    },
    limits=("max_tokens", "max_completion_tokens"),
)

# The Agents SDK
AGENTS_CHAT_PARTS = ("text", "image_url", "file", "input_audio")

# pydantic-ai
PYDANTIC_PACKAGES = ("pydantic-ai-slim", "pydantic-ai")
PYDANTIC_CHAT_PROVIDERS = (
    "openai-chat", "azure", "alibaba", "cerebras", "deepseek", "fireworks", "github", "heroku",
    "litellm", "moonshotai", "nebius", "ollama", "openrouter", "ovhcloud", "together", "vercel",
)  # fmt: skip
PYDANTIC_STABLE = "1.0.0"
PYDANTIC_STORE_SETTING = "1.52.0"  # earlier releases ignore `openai_store`
PYDANTIC_RESPONSES_BY_DEFAULT = "2.0.0"  # for the prefix "openai:"
PYDANTIC_RAISES_IN_STREAMS = "2.85.0"

# litellm
LITELLM_FLOOR = "1.115.1"
LITELLM_FUNCTIONS = ("completion", "acompletion")
# The keywords that mean the same with the prefix: sent as they are, converted, or litellm's own.
LITELLM_KEEPS = (
    "model", "messages", "temperature", "top_p", "stream", "stream_options", "tools",
    "tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort", "verbosity",
    "user", "store", "metadata", "service_tier", "safety_identifier", "prompt_cache_key",
    "timeout", "request_timeout", "extra_headers", "headers", "extra_body", "api_key", "api_base",
    "base_url", "organization", "custom_llm_provider", "num_retries", "max_retries",
    "drop_params", "caching",
)  # fmt: skip
# What litellm takes for OpenAI's without a prefix.
OPENAI_MODELS = ("gpt-[0-9]*", "chatgpt-*", "o[1-9]", "o[1-9]-*", "ft:gpt-*")
