"""Judge a run of the new program against the same run of the old one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate_responses.settings import Settings
from migrate_responses.verify import asked, expected, printed, suites
from migrate_responses.verify.conversation import Exchange
from migrate_responses.verify.lines import Hunk, is_none_as_empty, steady_hunks
from migrate_responses.verify.model.ask import Json
from migrate_responses.verify.runs import STREAMS, Run

_LEAST_LIMIT = 16
_SLIPS = ("AttributeError", "IndexError", "KeyError", "NameError", "TypeError", "ImportError")


class Mismatch(NamedTuple):
    exchange: Exchange | None  # of the old run: the request to which it is traced
    what: str
    lines: Sequence[str] = ()


class Comparison:
    """`again` is a second run of the old program: what differs in it too is no difference."""

    def __init__(self, old: Run, again: Run, new: Run, settings: Settings, *, plain: bool) -> None:
        self._old, self._again, self._new = old, again, new
        self._settings, self._plain = settings, plain
        self._repeats = {each.twin: each for each in again.exchanges}
        self._twins = {each.twin: each for each in new.exchanges}
        self._migrated = [each for each in old.exchanges if self._is_migrated(each)]
        self._textless = any(each.answer and each.answer.text is None for each in old.exchanges)
        self._stopped = expected.stopped_on_none(old, new)
        self.accepted: set[str] = set()  # what changed, as it does in every migration
        self.mismatches = list(self._all())

    def _is_migrated(self, old: Exchange) -> bool:
        return old.endpoint == "chat" and self._twins.get(old, old).endpoint == "responses"

    def _all(self) -> Iterator[Mismatch]:
        yield from self._requests()
        if any(new.refused and not (new.twin and new.twin.refused) for new in self._new.exchanges):
            return  # whatever else differs follows from that
        if self._new.status is None:
            what = "asks again and again" if self._new.ran_away else "does not end in time"
            yield Mismatch(self._last_reached(), f"the new program {what}")
            return
        if not self._plain and expected.stopped_on_a_cut(self._new):
            self.accepted.add(expected.CUT_RAISES)
            return
        if failure := self._new_failure():
            yield failure
            return
        yield from self._missing_requests()
        if self._stopped:
            self.accepted.add(expected.NONE_STOPPED)
        else:
            yield from self._extra_requests()
        yield from self._outputs()
        yield from self._files()
        if not self._stopped and self._old.status == self._again.status != self._new.status:
            shown = [f"- {self._old.status}", f"+ {self._new.status}"]
            if ended := printed.crash(self._old):
                shown[0] += f" ({ended.message})"
            yield Mismatch(self._last_reached(), "the exit status differs", shown)

    def _requests(self) -> Iterator[Mismatch]:
        for new in self._new.exchanges:
            old = new.twin
            if new.refused and not (old and old.refused):
                yield Mismatch(old or self._like(new), "the request is refused", [new.refused])
            elif old and old.ask and new.ask:
                again = self._repeats.get(old, old)
                asks = [old.ask, again.ask, new.ask]
                if expected.replays_a_refusal(old, new):
                    self.accepted.add(expected.REFUSAL_REPLAYED)
                    asks = list(map(expected.without_refusals, asks))
                texts = (asked.lines(self._as_allowed(ask)) for ask in asks)
                if shown := [line for hunk in self._real(*texts) for line in hunk.shown()]:
                    yield Mismatch(old, "the request differs", shown)
                if self._as_allowed(old.ask) != old.ask != new.ask:
                    self.accepted.add(expected.PERMITTED)

    def _as_allowed(self, ask: Json) -> Json:
        waived = {*self._settings.drop, *(["store"] if self._settings.store else [])}
        kept = {key: value for key, value in ask.items() if key not in waived}
        if "raise-token-limit" in self._settings.allow and isinstance(kept.get("limit"), int):
            kept["limit"] = max(kept["limit"], _LEAST_LIMIT)
        return kept

    def _missing_requests(self) -> Iterator[Mismatch]:
        repeated = self._old.exchanges if self._again is self._old else self._repeats
        for old in self._old.exchanges:
            if old not in self._twins and old in repeated:
                yield Mismatch(old, "a request is no longer made", _last_turn(old, "-"))
                return

    def _extra_requests(self) -> Iterator[Mismatch]:
        extra = [new for new in self._new.exchanges if new.twin is None]
        if extra and len(self._again.exchanges) == len(self._old.exchanges):
            cause = self._like(extra[0]) or self._last_reached()
            yield Mismatch(cause, "a request is added", _last_turn(extra[0], "+"))

    def _new_failure(self) -> Mismatch | None:
        """A test that only the new program fails, or an exception that ends only that one."""
        if failed := suites.new_failures(self._new, self._old, self._again):
            shown = [f"+ {line}" for line in failed]
            return Mismatch(self._blame_test(failed[0]), "a test fails", shown)
        old, new = printed.crash(self._old), printed.crash(self._new)
        if new is None or (old and old.kind == new.kind):
            return None
        if not self._plain and self._stopped:
            return None
        if old and not self._plain and new.kind not in _SLIPS:
            self.accepted.add(f"An uncaught {old.kind} is now an uncaught {new.kind}.")
            return None
        shown = [f"- {old.message}"] if old else []
        return Mismatch(
            self._blame_crash(new), "the new program fails", [*shown, f"+ {new.message}"]
        )

    def _outputs(self) -> Iterator[Mismatch]:
        warned = printed.warnings(self._old)
        for warning in warned - printed.warnings(self._new):
            self.accepted.add(f"{expected.WARNING_GONE} {warning}")
        for stream in STREAMS:
            old, again, new = (printed.lines(run, stream, warned) for run in self._runs())
            if self._stopped and suites.failures(self._old):
                continue  # a test runner, whose report changes with the failure
            if self._stopped:  # only what the old program got to print
                old, again, new = old[:-1], again[:-1], new[: len(old[:-1])]
            yield from self._texts(f"the {stream} differs", old, again, new, stream)

    def _files(self) -> Iterator[Mismatch]:
        names = {*self._old.files, *self._new.files}
        for name in sorted(names):
            if (name in self._old.files) != (name in self._again.files):
                continue
            if name not in self._old.files and self._old.files.keys() != self._again.files.keys():
                continue  # the program makes up names
            if self._stopped and self._new.files.get(name, b"-"):
                continue  # it got further, and neither emptied nor removed the file
            old, again, new = (_file_lines(run, name) for run in self._runs())
            yield from self._texts(f"the file {name} differs", old, again, new, stream=None)

    def _runs(self) -> tuple[Run, Run, Run]:
        return self._old, self._again, self._new

    def _texts(
        self,
        what: str,
        old: list[printed.Line],
        again: list[printed.Line],
        new: list[printed.Line],
        stream: str | None,
    ) -> Iterator[Mismatch]:
        before, repeated, after = ([line.text for line in each] for each in (old, again, new))
        text = "\n".join(before)
        if any(each.answer and f"id_{each.answer.id}" in text for each in self._migrated):
            self.accepted.add(expected.IDS)
        concurrent = len({each.origin.worker for each in self._old.exchanges}) > 1
        if concurrent and before != after and sorted(before) == sorted(after):
            self.accepted.add(expected.ORDER)
            return
        for hunk in self._real(before, repeated, after):
            end = old[min(hunk.start, len(old) - 1)].end if old else 0
            earlier = [e for e in self._migrated if not stream or e.printed[stream] <= end]
            yield Mismatch(_blame(hunk, earlier or self._migrated), what, hunk.shown())

    def _real(self, old: list[str], again: list[str], new: list[str]) -> Iterator[Hunk]:
        if self._textless and is_none_as_empty(old, again, new):
            self.accepted.add(expected.NONE_AS_EMPTY)
            return
        for hunk in steady_hunks(old, again, new):
            if not (self._textless and is_none_as_empty(hunk.removed, hunk.removed, hunk.added)):
                yield hunk

    def _last_reached(self) -> Exchange | None:
        last = self._new.exchanges[-1] if self._new.exchanges else None
        if last and last.twin is None and (alike := self._like(last)):
            return alike
        return self._migrated[-1] if self._migrated else next(iter(self._old.exchanges), None)

    def _like(self, new: Exchange) -> Exchange | None:
        """The old request whose twin came from the same line as this one."""
        same = [e for e in self._new.exchanges if e.origin.frames[:1] == new.origin.frames[:1]]
        return next((each.twin for each in same if each.twin), None)

    def _blame_test(self, test: str) -> Exchange | None:
        """The test's last request that was made, or else the one that failed before it was sent."""
        names = set(re.findall(r"\w+", test))
        own = [
            each
            for each in self._old.exchanges
            if any(frame.function in names for frame in each.origin.frames)
        ]
        made = [each for each in own if each in self._twins]
        return next(iter(made[::-1] or own), None) or self._last_reached()

    def _blame_crash(self, crash: printed.Crash) -> Exchange | None:
        """The call that failed before it could send, or else the one whose result was in use."""
        missing = next((old for old in self._old.exchanges if old not in self._twins), None)
        sent = {(f.path, f.line) for each in self._new.exchanges for f in each.origin.frames[:1]}
        for file, line, source in crash.frames:
            has_sent = any(file.endswith(path) and line == at for path, at in sent)
            if missing and "responses" in source and not has_sent:
                return missing
        lost = self._old.text("output")[len(self._new.text("output")) :].partition("\n")[0]
        return _blame(Hunk(0, [lost], []), self._migrated) or missing


def _blame(hunk: Hunk, candidates: Sequence[Exchange]) -> Exchange | None:
    """The latest request whose answer has gone from these lines, or else simply the latest."""
    old, new = "\n".join(hunk.removed), "\n".join(hunk.added)
    for exchange in reversed(candidates):
        if answer := exchange.answer:
            marks = [answer.id, (answer.text or answer.id).strip()[:40]]
            if any(old.count(mark) > new.count(mark) for mark in marks):
                return exchange
    return candidates[-1] if candidates else None


def _last_turn(exchange: Exchange, sign: str) -> list[str]:
    return [f"{sign} {line}" for line in asked.lines({"turns": exchange.ask.get("turns", [])[-1:]})]


def _file_lines(run: Run, name: str) -> list[printed.Line]:
    if name not in run.files:
        return [printed.Line("(not written)", 0)]
    return printed.file_lines(run.files[name])
