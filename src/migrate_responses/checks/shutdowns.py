"""One note for each model with a shutdown date that a call names."""

from collections.abc import Iterator, Sequence

from migrate_responses.engine.site import Site
from migrate_responses.flow.model import Cell
from migrate_responses.outcome import Finding, Place
from migrate_responses.queries import signs, testcode
from migrate_responses.rules.common import keep_comments
from migrate_responses.sdk.shutdowns import DATES

_KEYWORDS = ("model", "model_name")
_PROVIDERS = ("openai/", "openai:", "openai-chat:")


def notes(staying: Sequence[Site], migrating: Sequence[Site]) -> Iterator[Finding]:
    """Each stands at the first place that names its model."""
    places: dict[str, list[Place]] = {}
    for site in (*staying, *migrating):
        if not keep_comments.is_kept(site.context.tree, site.node):
            for name, place in _named(site):
                bare = next((name.removeprefix(p) for p in _PROVIDERS if name.startswith(p)), name)
                places.setdefault(bare, []).append(place)
    for model in sorted(places.keys() & DATES.keys()):
        first = min(places[model], key=lambda place: (place.path, place.cell or 0, place.line))
        message = f"the shutdown date of `{model}` is {DATES[model]}"
        yield Finding("model-shutdown", "note", first, message)


def _named(site: Site) -> Iterator[tuple[str, Place]]:
    """The models in the code and in the project's settings. A test's are not a deployment's."""
    context = site.context
    for cell in _models(site):
        for constant in context.constants(cell):
            if constant.node and not testcode.holds(context, constant.node):
                yield str(constant.value), context.tree.place(constant.node)
        yield from ((sign.text, sign.place) for sign in signs.suggested(context, cell))


def _models(site: Site) -> Iterator[Cell]:
    """A library that takes anything by position takes the model first."""
    for request in site.requests:
        yield from (option.cell for name in _KEYWORDS for option in request.options[name])
        yield from (argument.cell for argument in request.call.positional[:1])
