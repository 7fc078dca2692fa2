"""What a verification found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from migrate_responses.outcome import Place

Verdict = Literal["same", "different", "not reached"]


class Difference(NamedTuple):
    scenario: str  # completes "when the model ..."
    what: str
    lines: Sequence[str]


@dataclass
class Call:
    place: Place  # in the files as they are on disk
    scenarios: list[str] = field(default_factory=list)  # those in which it was compared
    differences: list[Difference] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        if self.differences:
            return "different"
        return "same" if self.scenarios else "not reached"


@dataclass
class Result:
    calls: list[Call] = field(default_factory=list)
    accepted: set[str] = field(default_factory=set)  # changes that every migration brings
    notes: list[str] = field(default_factory=list)  # what limits the comparison
    problem: str | None = None  # why there is no comparison
    runs: int = 0

    @property
    def passed(self) -> bool:
        verdicts = {call.verdict for call in self.calls}
        return self.problem is None and "same" in verdicts and "different" not in verdicts
