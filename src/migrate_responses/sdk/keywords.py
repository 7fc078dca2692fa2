"""Chat's keywords: those that Responses shares, those that it lacks, and the two limits."""

from migrate_responses.sdk import providers

# Passed on as they are, by every SDK that has Responses.
UNCHANGED = (
    "temperature", "top_p", "metadata", "stream", "parallel_tool_calls",
    "extra_headers", "extra_query", "timeout", *providers.TRACING_KEYWORDS,
)  # fmt: skip
# The first SDK whose `create`, `parse` and `stream` take each keyword that came later.
_METHODS = ("create", "parse", "stream")
_FIRST_SDK = {
    "service_tier": ("1.77.0", "1.97.1", "1.109.1"),
    "top_logprobs": ("1.92.0", "1.97.1", "1.109.1"),
    "safety_identifier": ("1.98.0", "1.99.1", "1.109.1"),
    "prompt_cache_key": ("1.98.0", "1.99.1", "1.109.1"),
    "prompt_cache_retention": ("2.8.0",) * 3,
    "prompt_cache_options": ("3.77.0",) * 3,
    "moderation": ("3.77.0",) * 3,
}
SHARED = (*UNCHANGED, *(name for name in _FIRST_SDK if name != "top_logprobs"))
# Only on chat, each with the values that change nothing.
CHAT_ONLY: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "stop": ([],),
    "seed": (),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "prediction": (),
    "modalities": (["text"],),
    "audio": (),
    "web_search_options": (),
}
# Both become `max_output_tokens`.
LIMITS = ("max_tokens", "max_completion_tokens")
LEAST_LIMIT = 16


def first_sdk(keyword: str, method: str) -> str | None:
    """The version that brought the keyword to this method, if Responses began without it."""
    versions = _FIRST_SDK.get(keyword)
    return versions[_METHODS.index(method) if method in _METHODS else 0] if versions else None
