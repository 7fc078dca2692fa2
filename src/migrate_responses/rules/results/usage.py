"""Token counts: prompt and completion become input and output."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Floor, Steps
from migrate_responses.flow.model import Use
from migrate_responses.rules.results import reading
from migrate_responses.rules.results.reading import Shape, same

RENAMED = {
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "prompt_tokens_details": "input_tokens_details",
    "completion_tokens_details": "output_tokens_details",
}
_INPUT = Shape(
    "input details", "the usage details", {"cached_tokens": same, "cache_write_tokens": same}
)
_OUTPUT = Shape("output details", "the usage details", {"reasoning_tokens": same})


def _renamed(context: Context, use: Use) -> Steps:
    yield from reading.rename(context, use, "usage", RENAMED[str(use.key)])
    yield from _details(context, use)


def _details(context: Context, use: Use) -> Steps:
    if use.key == "prompt_tokens_details":
        yield Floor("1.77.0")
        yield from reading.follow(context, use, _INPUT)
    elif use.key == "completion_tokens_details":
        yield from reading.follow(context, use, _OUTPUT)


USAGE = Shape(
    "usage",
    "the usage object",
    {"total_tokens": same, **dict.fromkeys(RENAMED, _renamed)},
    renamed=RENAMED,
    as_it_is=_details,
)
