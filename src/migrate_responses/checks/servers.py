"""Where a Responses call goes: to a server without that API, or to one with rules of its own."""

from dataclasses import replace

from migrate_responses.checks import guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.sent import Problems, fault
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Outside, Use, Value
from migrate_responses.queries import doubles
from migrate_responses.queries.sites import WRAPPERS
from migrate_responses.rules.client import destinations, origins
from migrate_responses.rules.client.destinations import Destination
from migrate_responses.sdk import providers

_CODE = "no-responses-endpoint"
# Those with a caveat serve something at that path.
_HOSTS = [row.pattern for row in providers.HOSTS if row.serves is False and not row.caveat]
_NEEDLES = [word.encode() for word in ("AzureOpenAI", *_HOSTS)]
# What OpenAI's own server refuses, and another may take.
_OPENAI_RULES = (
    "refused-input", "refused-option", "json-word", "replayed-dump", "missing-reasoning",
    "unstored-response",
)  # fmt: skip


def check(call: ResponsesCall) -> Problems:
    context = call.context
    if not any(map(context.project.containing, _NEEDLES)):
        return
    found = _destinations(call)
    if not found or not all(each.host in _HOSTS or _is_old_azure(call, each) for each in found):
        return
    if not _falls_back_on_chat(call):
        node, host = call.use.node, found[0].host
        if host in _HOSTS:
            yield fault(_CODE, node, f"{host} does not serve Responses")
        else:
            fix = f"Set `api_version` to {providers.FIRST_AZURE_VERSION} or later."
            yield fault(_CODE, node, "the client's Azure API version is older than Responses", fix)


def weighed(call: ResponsesCall, problem: Problem) -> Problem:
    """A breach of OpenAI's rules is only a note if the call may go to another server."""
    if problem.code in _OPENAI_RULES:
        if any(each.kind in ("host", "configured") for each in _destinations(call)):
            return replace(problem, severity="note")
    return problem


def _is_old_azure(call: ResponsesCall, destination: Destination) -> bool:
    """One client may be made with several versions, and then the newer may be for this call."""
    if destination.kind != "azure" or destination.version != "old":
        return False
    context = call.context
    given = (
        o for client, _ in _clients(call) for o in origins.arguments(context, client)["api_version"]
    )
    versions = (text for option in given for text in context.graph.strings(option.cell))
    return all(version < providers.FIRST_AZURE_VERSION[:10] for version in versions)


def _destinations(call: ResponsesCall) -> list[Destination]:
    return [
        each for client in _clients(call) for each in destinations.of_value(call.context, *client)
    ]


def _clients(call: ResponsesCall) -> list[tuple[Value, Cell]]:
    """What `.responses` is read from."""
    context = call.context

    def reads_before(use: Use) -> list[Use]:
        values = context.present(use.cell)
        made = (value.use for value in values if isinstance(value, Outside) and value.use)
        return [read for read in made if read.key in (call.method, "responses", *WRAPPERS)]

    ends = (use for use in reach([call.use], reads_before) if not reads_before(use))
    cells = (use.cell for use in ends if use.key in ("responses", *WRAPPERS))
    found = ((value, cell) for cell in cells for value in context.present(cell))
    return [pair for pair in found if pair[0].node and not doubles.is_double(context, pair[0])]


def _falls_back_on_chat(call: ResponsesCall) -> bool:
    """Whether some function chooses between this call and the same client's `chat`."""
    graph = call.context.graph
    uses = (use for client, _ in _clients(call) for use in graph.uses(client))
    chats = [use.node for use in uses if use.key == "chat"]
    chats += [caller for node in chats for caller in graph.callers(node)]
    ways = [call.use.node, *graph.callers(call.use.node)] if chats else []
    return any(guards.has_alternative(graph.tree, node, chats) for node in ways)
