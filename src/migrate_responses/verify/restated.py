"""Answers that a library hands to the program in another form after every migration.

What follows from that is up to the program, so its output cannot be excused by a pattern. The
old program is run again and given the answer in that form. It must then do just what the new does.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate_responses.verify.conversation import Exchange
from migrate_responses.verify.model.answer import Answer
from migrate_responses.verify.runs import Run


class Restatement(NamedTuple):
    note: str
    of: Callable[[Exchange, Answer], Answer]


def _null_as_absent(exchange: Exchange, answer: Answer) -> Answer:
    packages = exchange.origin.packages
    is_old_sdk = "openai" in packages and not packages & {"httpx", "httpx2"}
    if is_old_sdk and exchange.ask.get("stream") and answer.text is None:
        return replace(answer, shows_null=False)
    return answer


def _refusal_as_text(exchange: Exchange, answer: Answer) -> Answer:
    if "litellm" in exchange.origin.packages and exchange.ask.get("stream") and answer.refusal:
        return replace(answer, text=answer.refusal, refusal=None)
    return answer


_ALL = (
    Restatement(
        "The SDK before 1.0 told a `null` in a stream without text from a missing key. "
        "Both now count as missing.",
        _null_as_absent,
    ),
    Restatement("litellm now streams a refusal as text. On chat it gave none.", _refusal_as_text),
)


def fitting(old: Run) -> Iterator[Restatement]:
    for restatement in _ALL:
        if any(e.answer and restatement.of(e, e.answer) != e.answer for e in old.exchanges):
            yield restatement


def paired_with(again: Run, new: Run) -> Run:
    """The new run, with the requests of this later run of the old program as their twins."""
    later = {each.twin: each for each in again.exchanges if each.twin}
    exchanges = [replace(each, twin=each.twin and later.get(each.twin)) for each in new.exchanges]
    return replace(new, exchanges=exchanges)
