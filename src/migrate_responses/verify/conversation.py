"""Answer the requests of one run, and keep them.

The first run of the old program gets fresh answers. Every later run is given those same answers,
so that one difference in a request does not change everything after it.
"""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from migrate_responses.verify import asked, live, network
from migrate_responses.verify.model import service, wire
from migrate_responses.verify.model.answer import Answer, answer
from migrate_responses.verify.model.ask import Json, Refused, require
from migrate_responses.verify.model.service import Reply, Request
from migrate_responses.verify.relay import Frame, Origin

Cues = dict[str, str]


@dataclass(eq=False)
class Exchange:
    endpoint: str
    origin: Origin
    printed: dict[str, int]  # the bytes on each output stream so far
    ask: Json = field(default_factory=dict)
    refused: str | None = None  # why the API turned it away
    given: Answer | Reply | None = None  # a Reply is passed on as it is
    twin: "Exchange | None" = None  # the first run's exchange whose answer this one got

    @property
    def answer(self) -> Answer | None:
        return self.given if isinstance(self.given, Answer) else None


class Conversation:
    def __init__(
        self,
        cues: Callable[[tuple[Frame, ...]], Cues],
        first: Sequence[Exchange] | None = None,
        *,
        is_live: bool = False,
        restate: Callable[[Exchange, Answer], Answer] = lambda _, given: given,
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.printed: Callable[[], dict[str, int]] = dict
        self._cues, self._first, self._live = cues, first, is_live
        self._restate = restate
        self._unused = list(first or ())
        self._stored: dict[str, list[Json]] = {}  # by response id: the items up to its end
        self._lock = threading.Lock()

    @property
    def runs_away(self) -> bool:
        """Whether the program asks so much more than at first that it must be in a loop."""
        return self._first is not None and len(self.exchanges) > 2 * len(self._first) + 20

    def respond(self, request: Request, origin: Origin) -> Reply:
        exchange = Exchange(request.endpoint, origin, self.printed())
        with self._lock:
            try:
                request = self._with_stored_turns(request)
                exchange.ask = asked.read(request, live=self._live)
            except Refused as refusal:
                exchange.refused = str(refusal)
            exchange.twin = self._take_twin(exchange)
            self.exchanges.append(exchange)
        exchange.given = self._given(request, exchange)
        if isinstance(exchange.given, Reply):
            return exchange.given
        if request.endpoint == "responses" and request.body.get("store") is not False:
            reply = wire.responses_body(request.body, replace(exchange.given, reasons=False))
            items = [{k: v for k, v in item.items() if k != "id"} for item in reply["output"]]
            self._stored[reply["id"]] = [*_items(request.body), *items]
        return service.render(request, self._restate(exchange, exchange.given))

    def _given(self, request: Request, exchange: Exchange) -> Answer | Reply:
        twin = exchange.twin
        if self._live and self._first is None:
            return self._really_asked(request, exchange)
        if self._live and twin and twin.given:
            if twin.endpoint == exchange.endpoint or twin.refused:
                exchange.refused = twin.refused
                return twin.given
            # A request without a twin is a difference already, and is not worth paying for.
            exchange.refused = exchange.refused or live.objection(request)
        if exchange.refused:
            return service.error(400, exchange.refused)
        if twin and twin.answer:
            return twin.answer
        if request.endpoint == "other":
            return service.whole(wire.other_body(request.path, request.body))
        return answer(exchange.ask, self._cues(exchange.origin.frames))

    def _really_asked(self, request: Request, exchange: Exchange) -> Answer | Reply:
        given = live.ask_chat(request) if request.endpoint == "chat" else live.send(request)
        words = network.complaint(given) if isinstance(given, Reply) else None
        exchange.refused = words and network.without(request.key, words)
        return given

    def _take_twin(self, exchange: Exchange) -> Exchange | None:
        """The first run's request that this one stands for: an equal one, or else the nearest."""
        is_other = exchange.endpoint == "other"
        candidates = [old for old in self._unused if (old.endpoint == "other") == is_other]
        near = self._near(exchange, candidates)
        twin = next((old for old in (*near, *candidates) if old.ask == exchange.ask), None)
        if twin is None and near:
            twin = near[0]
            if len({old.origin.worker for old in near}) > 1:  # their order tells nothing
                lines = Counter(asked.lines(exchange.ask))
                twin = max(near, key=lambda old: (Counter(asked.lines(old.ask)) & lines).total())
        if twin:
            self._unused.remove(twin)
        return twin

    def _near(self, exchange: Exchange, candidates: list[Exchange]) -> list[Exchange]:
        """Those from the same loop, or else from the same functions, or else all."""
        for earlier in reversed(self.exchanges):
            if earlier.twin and earlier.origin.frames == exchange.origin.frames:
                return [
                    old for old in candidates if old.origin.frames == earlier.twin.origin.frames
                ]
        here = _functions(exchange)
        return [old for old in candidates if _functions(old) & here] or candidates

    def _with_stored_turns(self, request: Request) -> Request:
        """Spell out the turns for which `previous_response_id` stands."""
        previous = request.body.get("previous_response_id")
        if request.endpoint != "responses" or not previous:
            return request
        if self._live and previous not in self._stored:
            return request  # the real server has them
        require(previous in self._stored, f"Previous response with id '{previous}' not found.")
        body = {key: value for key, value in request.body.items() if key != "previous_response_id"}
        return request._replace(body=body | {"input": self._stored[previous] + _items(body)})


def _items(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def _functions(exchange: Exchange) -> set[tuple[str, str]]:
    """The functions on the way to a request; their lines move in a migration, their names stay."""
    frames = exchange.origin.frames
    named = [frame for frame in frames if frame.function != "<module>"]
    return {(frame.path, frame.function) for frame in (named or frames)[:2]}
