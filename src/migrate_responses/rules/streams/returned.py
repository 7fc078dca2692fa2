"""What a call returns: a result or a stream, the SDK's `stream()` helper, or a raw response."""

from dataclasses import replace

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Use
from migrate_responses.rules.results import completion, reading
from migrate_responses.rules.results.reading import Shape, same
from migrate_responses.rules.streams import consumers, events, usage


def result(context: Context, site: Site) -> Steps:
    shape = RAW if site.wrapper else MANAGER if site.method == "stream" else RESULT
    for request in site.requests:
        yield from reading.follow(context, request.use, shape)


def _final(context: Context, use: Use) -> Steps:
    yield from events.final_response(context, use)
    yield from reading.called(RESULT)(context, use)


RESULT = replace(
    completion.RESULT,
    attributes={
        **completion.RESULT.attributes,
        "usage": usage.of_result,
        **dict.fromkeys(("close", "response"), same),
    },
    uses={
        **completion.RESULT.uses,
        "iterate": consumers.consumer,
        "argument": consumers.handed_on,
        **dict.fromkeys(("enter", "copy"), same),
    },
)
MANAGER = Shape(
    "result",
    "the stream",
    {"close": same, "get_final_completion": _final},
    {"iterate": events.consumer, "enter": same},
)
RAW = Shape(
    "raw",
    "the raw response",
    {
        "parse": reading.called(RESULT),
        **dict.fromkeys(("headers", "status_code", "request_id", "elapsed", "retries_taken"), same),
        **dict.fromkeys(("http_version", "is_closed", "close"), same),
    },
    {"enter": same},
)
