"""The changes that every migration of a kind brings. They are named, and pass."""

import re

from migrate_responses.verify import printed, suites
from migrate_responses.verify.conversation import Exchange
from migrate_responses.verify.model.ask import NO_CONTENT, Json
from migrate_responses.verify.runs import Run

NONE_AS_EMPTY = "Where a reply has no text, `None` is now shown as empty text."
NONE_STOPPED = "The old program failed on `None` for no text or no tool calls; the new one goes on."
IDS = "The program shows or saves a result's id. A real one now starts with resp_."
ORDER = "Lines from concurrent requests came in another order."
PERMITTED = "Requests changed as --drop, --store or --allow permit."
WARNING_GONE = "A library no longer gives this warning:"
REFUSAL_REPLAYED = "LangChain now sends a refusal back with the history. On chat it left it out."
CUT_RAISES = (
    "The Agents SDK now raises ModelBehaviorError for an answer that the model's own limit or "
    "the content filter cuts short. On chat it returned the text so far."
)

# In a streamed dict, and in the SDK before 1.0, a field with nothing in it is absent, not None.
_ABSENT = re.compile(r"(?:KeyError: '|AttributeError: )(?:content|function_call|tool_calls)'?")


def stopped_on_none(old: Run, new: Run) -> bool:
    """Whether the old program, or a test of it, failed on a `None` in a reply, unhandled."""
    if not (old.status and any(map(_leaves_none, old.exchanges))):
        return False
    if failed := suites.failures(old):
        still = suites.failures(new)
        return any("None" in why and not (still and why in still.reasons) for why in failed.reasons)
    ended, new_end = printed.crash(old), printed.crash(new)
    if ended is None or (new_end and new_end.message == ended.message):
        return False
    sent_none = old.exchanges[-1].refused == NO_CONTENT
    return "None" in ended.message or sent_none or bool(_ABSENT.fullmatch(ended.message))


def stopped_on_a_cut(new: Run) -> bool:
    """Whether the Agents SDK ended the new program for a cut that no limit of the request made."""
    ended = printed.crash(new)
    if not (ended and new.exchanges and ended.kind == "ModelBehaviorError"):
        return False
    last = new.exchanges[-1]
    is_cut = bool(last.answer and last.answer.cut) and "response.incomplete" in ended.message
    return is_cut and "agents" in last.origin.packages and "limit" not in last.ask


def replays_a_refusal(old: Exchange, new: Exchange) -> bool:
    """Whether LangChain made both requests, and only the new one holds the model's refusals."""
    if any("langchain_openai" not in each.origin.packages for each in (old, new)):
        return False
    return without_refusals(old.ask) == old.ask and without_refusals(new.ask) != new.ask


def without_refusals(ask: Json) -> Json:
    turns = (turn for turn in ask.get("turns", []) if not _is_a_refusal(turn))
    return ask | {"turns": list(turns)}


def _is_a_refusal(turn: Json) -> bool:
    return turn.get("role") == "assistant" and all("refusal" in part for part in turn["parts"])


def _leaves_none(exchange: Exchange) -> bool:
    """Whether chat gives None for the text, or for the calls of the tools that were offered."""
    answer = exchange.answer
    if answer is None:
        return False
    return answer.text is None or (bool(exchange.ask.get("tools")) and not answer.calls)
