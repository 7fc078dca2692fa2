"""The hosts to which routing sends nothing through Responses, unless `--allow-host` names them."""

from migrate_responses.sdk import providers

# They serve Responses for some models at most, or no source confirms that they do.
_UNSURE = (
    "api.deepseek.com", "api.together.*", "*.aliyuncs.com", "api.fireworks.ai", "bedrock*.aws",
    "bedrock*.amazonaws.com", "*aiplatform.googleapis.com", "api.mistral.ai", "api.cerebras.ai",
    "api.cohere.*", "api.siliconflow.*", "integrate.api.nvidia.com", "api.z.ai",
)  # fmt: skip
CHAT_HOSTS = (*(host.pattern for host in providers.HOSTS if host.serves is False), *_UNSURE)
