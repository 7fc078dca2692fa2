"""Count a graph's work, and bound it.

Effort is counted, never timed, so that a verdict is the same on every machine. Its unit is the
work of lowering one byte of code, and memory grows in step with it.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

_LAST_RESORT = 3  # times the patience, after which a question is dropped altogether
_FOR_ONE_SUBJECT = 3  # times the patience
_HASTE = 10  # by which the patience is divided for a rough estimate
_QUESTIONS = 100_000  # that one rule may ask of a small graph
_QUESTIONS_PER_EFFORT = 2  # more, as the graph grows


class TooManyQuestions(Exception):
    """A rule goes round in code that is loaded already. The graph is still sound."""


class TooFar(Exception):
    """The answer depends on more code than the limit allows. The graph is of no use after it."""

    is_avoidable = False  # by another graph, which will not ask the same question


class Budget:
    """Without arguments, answers are complete. With either, they may lack values."""

    def __init__(
        self, searches: float = math.inf, patience: float = math.inf, payer: "Budget | None" = None
    ) -> None:
        self.searches = searches  # what searches of other files may still lower, in all
        self.patience = patience  # the effort for one question, past which its searches stop
        self.is_glance = min(searches, patience) < math.inf
        self.is_cut = False  # some work was left out
        self.spent = 0
        self.limit = math.inf  # of `spent`, past which any work raises TooFar
        self.ceiling = math.inf  # a limit for the whole graph, which nothing lifts
        self.extra = 0  # by which limits have grown
        self._questions_left = math.inf
        self._visits_left = patience
        self._payer = payer
        self._asked_at = 0
        self._tired_at = math.inf

    def allow(self, effort: float) -> None:
        """Raise TooFar after this much more."""
        self.limit = self.spent + effort

    def grow(self, effort: int) -> None:
        """The work at hand is that much larger for a good reason."""
        self.limit += effort
        self.extra += effort

    def spend(self, effort: int) -> None:
        self.spent += effort
        if self._payer:
            self._payer.spend(effort)
        if self.spent > self.limit or self.spent > self.ceiling:
            raise TooFar

    @contextmanager
    def in_haste(self) -> Iterator[None]:
        """A glance that has left out work already gets less patience for these questions."""
        patience = self.patience
        self.patience = patience / _HASTE if self.is_cut else patience
        try:
            yield
        finally:
            self.patience = patience

    def start_rule(self) -> None:
        """Raise TooManyQuestions if the rule asks more than any graph of this size calls for."""
        self._questions_left = _QUESTIONS + _QUESTIONS_PER_EFFORT * self.spent
        self._visits_left = self.patience

    def end_rule(self) -> None:
        self._questions_left = math.inf
        self._visits_left = self.patience

    def may_visit(self, visits: int) -> bool:
        """Charge a walk through what is loaded. In a glance, each rule has the patience for it."""
        if not self.is_glance:
            self.spend(visits)
            return True
        self._visits_left -= visits
        return self._holds(self._visits_left > 0)

    def count_question(self) -> None:
        self._questions_left -= 1
        if self._questions_left < 0:
            raise TooManyQuestions

    def start_subject(self) -> None:
        """The next questions are about one thing, and share a few times the patience."""
        self._tired_at = self.spent + _FOR_ONE_SUBJECT * self.patience

    def start_question(self) -> None:
        if self._payer is None:  # a side graph has its patience once, for all its questions
            self._asked_at = self.spent

    def is_patient(self) -> bool:
        """Whether the question at hand may load more code."""
        return self._holds(self.spent < min(self._asked_at + self.patience, self._tired_at))

    def may_search(self) -> bool:
        """Whether it may load code from other files."""
        return self.has_searches_left() and self.is_patient()

    def may_guess(self) -> bool:
        """A glance may not: to follow each object that a value might be tangles the graph."""
        return self._holds(not self.is_glance)

    def has_searches_left(self) -> bool:
        return self._holds(self.searches > 0)

    def goes_on(self) -> bool:
        """Whether it may go on in the code that is loaded."""
        most = self.patience if self._payer else _LAST_RESORT * self.patience
        return self._holds(self.spent - self._asked_at < most)

    def _holds(self, is_within: bool) -> bool:
        self.is_cut |= not is_within
        return is_within
