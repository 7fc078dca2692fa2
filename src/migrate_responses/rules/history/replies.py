"""Whether a reply goes back to the model as it came, or is rebuilt from its text and calls."""

from collections.abc import Iterable

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import GAP, Cell, Container, Entry, Value
from migrate_responses.queries import deployed, kinds
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import Helper
from migrate_responses.rules.client import clients
from migrate_responses.rules.common import shapes
from migrate_responses.rules.history import item_helpers
from migrate_responses.sdk import providers


def rebuilder(context: Context, cell: Cell, kind: kinds.Kind) -> Helper | None:
    """The function that rebuilds the replies that arrive here, if their items cannot be replayed.

    Only OpenAI's own host returns reasoning in a form that it takes back with nothing stored, and
    the items of `parse` have fields that the API refuses and that most SDKs would send.
    """
    makers = list(kinds.sources(context, cell, kind).sites)
    uses = (use for value in context.present(cell) for use in context.graph.uses(value))
    takers = [site for use in uses for site in sites_given(context, use)]
    is_own_host = context.settings.store or all(
        clients.is_surely_openai(context, site) for site in {*makers, *takers}
    )
    is_plain = all(site.method == "create" for site in makers)
    if is_own_host and is_plain and not _mix_models(context, {*makers, *takers}):
        return None
    return item_helpers.turn_items(_kinds_of_call(makers))


def without_ids(context: Context, messages: Cell) -> Helper:
    """The function that rebuilds these replies from their text and calls."""
    makers = kinds.sources(context, messages, "message").sites
    return item_helpers.turn_items(_kinds_of_call(makers))


def _mix_models(context: Context, sites: Iterable[Site]) -> bool:
    """A model that reasons may refuse the item ids of one that does not: they lack a reasoning."""
    given = (option for site in sites for r in site.requests for option in r.options["model"])
    names = {name for option in given for name in deployed.strings(context, option)} - {GAP}
    return len({providers.matches(name, providers.REASONING_MODELS) for name in names}) > 1


def stays_one_entry(context: Context, entry: Entry) -> bool:
    """Whether these replies hold only text, and must keep one place each in a counted history."""
    values = context.present(entry.value)
    kind: kinds.Kind = "message" if kinds.is_kind(context, values[0], "message") else "dump"
    if not all(kinds.is_kind(context, value, kind) for value in values):
        return False
    if _kinds_of_call(kinds.sources(context, entry.value, kind).sites):
        return False
    if any(_is_read_back(context, value, entry.value) for value in values):
        return False
    holders = [cell.owner for cell in entry.value.targets if isinstance(cell.owner, Container)]
    uses = (use for holder in holders for use in context.graph.uses(holder))
    is_searched = any(use.key in ("remove", "index", "count") for use in uses)
    return not is_searched and any(_is_counted(context, each) for each in holders)


def _kinds_of_call(sites: Iterable[Site]) -> frozenset[str]:
    found = set()
    for site in sites:
        for given in (request.options for request in site.requests):
            if given.unseen or given["tools"] or given["functions"]:
                found.add("function")
        if site.offers_custom_tools or site.offers_unseen_tools:
            found.add("custom")
    return frozenset(found)


def _is_counted(context: Context, history: Container) -> bool:
    lists = reach([history], lambda each: each.included_by)
    steps = (step for each in lists for step in shapes.regrown(context, each))
    return any(isinstance(step, Problem) for step in steps)


def _is_read_back(context: Context, value: Value, added: Cell) -> bool:
    """Whether any code gets the reply out of the history again, and so expects an object."""
    context.graph.cells(value)
    slots = (cell for cell in added.targets if isinstance(cell.owner, Container))
    onward = reach(slots, lambda cell: (each for each in cell.targets if value in each.values))
    return any(use.kind != "internal" for cell in onward for use in cell.uses)
