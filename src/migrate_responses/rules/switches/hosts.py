"""Where a library sends its requests, judged by the rules for the SDK's own clients."""

from collections.abc import Mapping

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.engine.steps import Problem, Skip, Steps
from migrate_responses.flow.model import GAP, Cell
from migrate_responses.queries import doubles, testcode
from migrate_responses.rules.client import clients, destinations, endpoints
from migrate_responses.rules.client.hosts import CONFIGURED, Destination
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node


def of_client(context: Context, cell: Cell) -> list[Destination]:
    """Those of the SDK's clients that are handed to the library."""
    values = [value for value in context.present(cell) if not doubles.is_double(context, value)]
    deployed = [value for value in values if not testcode.holds(context, value.node)]
    return [d for value in deployed or values for d in destinations.of_value(context, value, cell)]


def of_provider(
    context: Context, node: Node, given: Options, is_azure: bool = False, prefix: str = ""
) -> list[Destination]:
    """Those of a provider, which takes either a client or the options to make one."""
    handed = [d for option in given["openai_client"] for d in of_client(context, option.cell)]
    own = renamed(given, {f"{prefix}base_url": "base_url"})
    return handed or endpoints.of_client(context, node, own, is_azure)


def renamed(given: Options, names: Mapping[str, str]) -> Options:
    """The options with these under the names that the SDK has for them."""
    found = Options(unseen=given.unseen)
    for option in given:
        found.by_name[names.get(option.name, option.name)].append(option)
    return found


def skip(context: Context, found: list[Destination]) -> Skip | None:
    """The reason to leave the site alone, if it only ever goes to another host."""
    used = endpoints.in_use(context, found)
    reasons = [clients.goes_elsewhere(context, list(each.steps)) for each in used]
    return Skip(reasons[0]) if reasons and reasons[0] and all(reasons) else None


def judge(context: Context, node: Node, found: list[Destination], models: set[str]) -> Steps:
    if not found:
        message = f"no client in the project is seen to reach {context.code(node)}"
        yield Problem("unknown-client", node, message, destinations.UNKNOWN, by_absence=True)
    yield from endpoints.steps(context, found)
    for option in (option for each in found for option in each.deployment):
        if len(models) != 1 or context.graph.strings(option.cell) != models or GAP in min(models):
            message = "Responses ignores `azure_deployment`, and asks for the model by its name"
            fix = "Name the deployment as the model, remove `azure_deployment`, and run again."
            yield Problem("azure-deployment", option.node, message, fix=fix)
    is_openai = bool(found) and all(each.kind == "openai" for each in found)
    if (
        is_openai
        and models
        and all(providers.matches(m.lower(), providers.FOREIGN_MODELS) for m in models)
    ):
        message = "OpenAI has no such model, so a gateway must serve it"
        yield Problem("custom-endpoint", node, message, endpoints.CUSTOM, by_absence=True)
        yield CONFIGURED
