"""Which models reason before they answer."""

from migrate_responses.sdk import providers

NEVER_REASON = ("gpt-*-chat*",)
_REASON_WHEN_ASKED = ("gpt-5.[1-4]", "gpt-5.[1-4]-*")  # their default effort is "none"


def reasons(model: str, efforts: set[str]) -> bool:
    if providers.matches(model, NEVER_REASON) or "none" in efforts:
        return False
    is_asked = bool(efforts) or not providers.matches(model, _REASON_WHEN_ASKED)
    return is_asked and providers.matches(model, providers.REASONING_MODELS)
