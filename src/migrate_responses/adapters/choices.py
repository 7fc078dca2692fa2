"""The options of a run, as values for the constants of the adapter."""

from migrate_responses.adapters.render import Choices
from migrate_responses.sdk import providers
from migrate_responses.sdk.chat_hosts import CHAT_HOSTS
from migrate_responses.settings import Settings


def choices_for(settings: Settings, own_chat_hosts: tuple[str, ...] = ()) -> Choices:
    allowed = sorted(host.partition(":")[0] for host in settings.allow_host)
    known = ("*",) if "custom-endpoint" in settings.allow else providers.AZURE_HOSTS
    return {
        "DROPPED": tuple(sorted(settings.drop)),
        "_STORE": settings.store,
        "_RAISE_LIMITS": "raise-token-limit" in settings.allow,
        "_HOSTS": (*providers.OPENAI_HOSTS, *known, *allowed),
        "_CHAT_HOSTS": (*CHAT_HOSTS, *own_chat_hosts) if known == ("*",) else _under(known),
        "_CHAT_MODELS": providers.CHAT_ONLY_MODELS,
    }


def _under(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(host for host in CHAT_HOSTS if providers.matches(host, patterns))
