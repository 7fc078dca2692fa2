"""Hosts, models and SDKs: the facts that change as vendors do."""

from fnmatch import fnmatch
from typing import NamedTuple

OPENAI_HOSTS = ("api.openai.com", "*.api.openai.com")
AZURE_HOSTS = (
    *(f"*.{service}.azure.{cloud}" for service in ("openai", "cognitiveservices", "services.ai")
      for cloud in ("com", "us", "cn")),
    "*.api.cognitive.microsoft.com", "*.api.cognitive.microsoft.us",
)  # fmt: skip
LOCAL_HOSTS = ("localhost", "127.*", "0.0.0.0", "host.docker.internal")
FIRST_AZURE_VERSION = "2025-03-01-preview"
BASE_FLOOR = "1.66.5"  # the first SDK on which every plain call of Responses runs

CHAT_ONLY_MODELS = (
    "*-search-preview*", "gpt-5-search-api*", "gpt-audio*", "*-audio-preview*", "o1-mini*",
)  # fmt: skip
# Names that only a gateway or another vendor answers to.
FOREIGN_MODELS = (
    "*/*", "openai.*", "anthropic.*", "claude*", "gemini*", "gemma*", "llama*", "deepseek*",
    "qwen*", "mistral*", "mixtral*", "glm-*", "grok*", "kimi*", "moonshot*", "gpt-oss*",
)  # fmt: skip
REASONING_MODELS = ("o[1-9]*", "gpt-[5-9]*")

# Packages whose clients have `.chat.completions.create` and no Responses, or another contract.
LOOK_ALIKES = frozenset(
    {
        "aisuite", "cerebras", "fireworks", "g4f", "groq", "huggingface_hub", "instructor",
        "litellm", "llama_api_client", "llama_stack_client", "portkey_ai", "sambanova", "together",
        "volcenginesdkarkruntime", "zai", "zhipuai", "ai21", "mlc_llm", "perplexity", "xai_sdk",
    }
)  # fmt: skip
# Packages whose clients have no `.chat.completions`, so cannot be behind a call that works.
WITHOUT_CHAT_COMPLETIONS = (
    "anthropic.", "boto3.", "cohere.", "google.genai.", "google.generativeai.",
    "mistralai.", "ollama.",
)  # fmt: skip
SDK_MODULES = (
    "openai", "openai._client", "openai.lib.azure", "langfuse.openai", "langfuse.openai.openai",
)  # fmt: skip
TRACING_WRAPPERS = (
    "langsmith.wrappers.wrap_openai", "langsmith.wrap_openai", "braintrust.wrap_openai",
    "opik.integrations.openai.track_openai",
)  # fmt: skip
# Packages whose `instrument_openai()` patches Chat Completions and not Responses.
CHAT_ONLY_TRACERS = frozenset({"chainlit", "literalai"})
TRACING_KEYWORDS = (
    "name",
    "trace_id",
    "parent_observation_id",
    "langfuse_prompt",
    "langsmith_extra",
)


class HostFacts(NamedTuple):
    pattern: str
    serves: bool | None  # None: not confirmed
    caveat: str


HOSTS = (
    HostFacts("openrouter.ai", True, "it is stateless, and refuses `store=True`"),
    HostFacts("api.groq.com", True, "that is a beta, without `store` or `include`"),
    HostFacts("api.deepseek.com", True, "only for some models"),
    HostFacts("api.x.ai", True, "it stores responses by default"),
    HostFacts("api.together.*", True, "only for some models"),
    HostFacts("dashscope*.aliyuncs.com", True, "it ignores parameters that it does not document"),
    HostFacts("api.fireworks.ai", True, "it reports usage under chat's names"),
    HostFacts("api.moonshot.*", True, "it refuses `store=True`"),
    HostFacts("router.huggingface.co", True, "that is a beta"),
    HostFacts("ollama.com", True, "it ignores `tool_choice` and `include`"),
    HostFacts("localhost", None, "Ollama does from 0.13.3, LM Studio from 0.3.29"),
    HostFacts("127.0.0.1", None, "Ollama does from 0.13.3, LM Studio from 0.3.29"),
    HostFacts("generativelanguage.googleapis.com", False, ""),
    HostFacts("api.anthropic.com", False, ""),
    HostFacts("models.github.ai", False, ""),
    HostFacts("models.inference.ai.azure.com", False, ""),
    HostFacts("open.bigmodel.cn", False, "it has another base path for that"),
    HostFacts("api.perplexity.ai", False, "that path is another product, with other models"),
)


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def facts_about(host: str) -> HostFacts:
    return next((row for row in HOSTS if fnmatch(host, row.pattern)), HostFacts(host, None, ""))
