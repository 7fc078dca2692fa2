"""Token counts: prompt and completion become input and output."""

from migrate_responses.flow.model import Use
from migrate_responses.rules.context import Context
from migrate_responses.rules.results import reading
from migrate_responses.rules.results.reading import Shape, renames, same
from migrate_responses.rules.steps import Floor, Steps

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


def _input_details(context: Context, use: Use) -> Steps:
    yield Floor("1.77.0")
    yield from reading.rename(context, use, "usage", "input_tokens_details")
    yield from reading.follow(context, use, _INPUT)


USAGE = Shape(
    "usage",
    "the usage object",
    {
        "total_tokens": same,
        "prompt_tokens": renames("usage", "input_tokens"),
        "completion_tokens": renames("usage", "output_tokens"),
        "prompt_tokens_details": _input_details,
        "completion_tokens_details": renames("usage", "output_tokens_details", _OUTPUT),
    },
    renamed=RENAMED,
)
