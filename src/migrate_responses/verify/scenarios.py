"""The ways in which the simulated model behaves, one for each pair of runs."""

from collections.abc import Callable
from typing import NamedTuple

from migrate_responses.verify.model.ask import Json


class Scenario(NamedTuple):
    name: str  # completes "when the model ..."
    cues: dict[str, str]
    fits: Callable[[Json], bool]  # whether a request allows it


def _may_choose(ask: Json) -> bool:
    return bool(ask.get("tools")) and ask.get("tool_choice") == "auto"


def _may_call(ask: Json) -> bool:
    return bool(ask.get("tools")) and ask.get("tool_choice") in ("auto", "required")


# Offered tools, this model calls one and then answers.
PLAIN = Scenario("answers", {}, lambda _: True)
OTHERS = (
    Scenario("calls no tool", {"no-tool": ""}, _may_choose),
    Scenario("calls several tools", {"parallel": "", "preamble": ""}, _may_call),
    Scenario("refuses", {"refuse": ""}, lambda _: True),
    Scenario("is cut off", {"truncate": ""}, lambda _: True),
    Scenario("fails mid-stream", {"fail": "", "preamble": ""}, lambda ask: bool(ask.get("stream"))),
)
