"""Options that are spread from a settings file, in which the project shows what they hold."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Value
from migrate_responses.queries import signs
from migrate_responses.sdk import providers
from migrate_responses.sdk.keywords import CHAT_ONLY, LEAST_LIMIT, LIMITS
from migrate_responses.settings import DROPPABLE
from migrate_responses.syntax.tree import Node

_EMPTY = ("null", "none", "~", "[]", "{}")


def inexpressible(context: Context, loaded: Value, at: Node) -> Steps:
    """Problems for the settings on which an adapter would raise."""
    for name in CHAT_ONLY:
        flag = f"--drop {name}" if name in DROPPABLE else None
        for sign in signs.of_member(context, loaded, name):
            if not _changes_nothing(name, sign.text):
                message = f"Responses has no `{name}`, which is set in {sign.where}"
                yield Problem("unsupported-parameter", at, message, flag, final=True)
    for sign in (sign for name in LIMITS for sign in signs.of_member(context, loaded, name)):
        if sign.text.isdecimal() and int(sign.text) < LEAST_LIMIT:
            message = f"{sign.where}, sets a limit below {LEAST_LIMIT}, which Responses refuses"
            yield Problem("token-limit", at, message, fix="Raise the limit there.", final=True)
    for sign in signs.of_member(context, loaded, "model"):
        if providers.matches(sign.text, providers.CHAT_ONLY_MODELS):
            message = f"{sign.where}, names a model that only Chat Completions serves"
            yield Problem("chat-only-model", at, message, final=True)


def _changes_nothing(name: str, written: str) -> bool:
    try:
        return float(written) in CHAT_ONLY[name]
    except ValueError:
        return written.lower() in _EMPTY or [written.strip("[]\"'")] in CHAT_ONLY[name]
