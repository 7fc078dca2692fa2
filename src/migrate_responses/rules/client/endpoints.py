"""From a client's options to its destinations, and from those to a rule's steps.

Nothing here depends on how the client is made, so any route can pass its own options.
"""

from dataclasses import replace

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.queries import reflection
from migrate_responses.queries import environment as variables
from migrate_responses.rules.client import azure_versions, hosts
from migrate_responses.rules.client.hosts import CUSTOM as CUSTOM
from migrate_responses.rules.client.hosts import OPENAI as OPENAI
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node


def endpoint(context: Context, client: Node, options: Options, is_azure: bool) -> Steps:
    """The steps for a client that is made with these options, under the SDK's names."""
    return steps(context, of_client(context, client, options, is_azure))


def base_url(context: Context, option: Option, is_azure: bool = False) -> Steps:
    return steps(context, hosts.of_option(context, option, is_azure))


def environment(context: Context, client: Node, variable: str) -> Steps:
    """The steps for a client that reads its URL, or its kind of API, from this variable."""
    return steps(context, of_variable(context, client, variable))


def query(context: Context, given: list[Option]) -> Steps:
    """A query can carry Azure's version too."""
    if versions := azure_versions.in_query(context, given):
        yield from azure_versions.judge(context, versions[0].node, versions)[1]


def steps(context: Context, found: list[Destination]) -> Steps:
    """What migrating takes, where a call may go to any of these."""
    used = in_use(context, found)
    can_spare = any(each.kind != "other-sdk" and each.serves is not False for each in used)
    for each in found:
        flag = f"--ignore-host {each.host}"
        if each not in used:
            message = f"the call no longer works on {each.host}, so what selects that host can go"
            yield Problem("ignored-host", each.node, message, flag, severity="note")
        elif each.host and can_spare and any(other.host != each.host for other in used):
            yield from (_naming(s, flag) if isinstance(s, Problem) else s for s in each.steps)
        else:
            yield from each.steps


def in_use(context: Context, found: list[Destination]) -> list[Destination]:
    """Those that `--ignore-host` leaves, if it leaves any that is the SDK's."""
    used = [each for each in found if each.host not in context.settings.ignore_host]
    return used if any(each.kind != "other-sdk" for each in used) else found


def _naming(problem: Problem, flag: str) -> Problem:
    if problem.code not in ("other-host", "azure-deployment"):
        return problem
    vouch = f"If it serves /responses, pass `{problem.flag}`. " if problem.flag else ""
    fix = f"{vouch}If no deployment uses this host any more, pass `{flag}`."
    return replace(problem, flag=problem.flag or flag, fix=fix)


def of_client(
    context: Context, client: Node, options: Options, is_azure: bool
) -> list[Destination]:
    found = []
    for value, _ in options.unseen[:1]:
        message = f"the client's options come from {context.code(value.node or client)}"
        found.append(hosts.configured(client, f"{message}, and may hold a base URL"))
    for option in _present(context, options["provider"]):
        found.append(hosts.configured(option.node, f"{context.code(option.node)} sets the host"))
    urls = [*options["base_url"], *(options["azure_endpoint"] if is_azure else ())]
    for option in urls:
        reflection.find_writers(context.graph, option.cell)
        found += hosts.of_option(context, option, is_azure)
    if not any(_is_always_set(context, option) for option in urls):
        found += _by_default(context, client, is_azure)
    elif not found or any(context.graph.lacks_an_argument(option.cell) for option in urls):
        message = f"no value is seen to reach {context.code(urls[0].node)}"
        found.append(hosts.configured(urls[0].node, message, by_absence=True))
    found = [_on_azure(context, each, options) for each in found] if is_azure else found
    return [with_query(context, each, options) for each in found]


def with_query(context: Context, destination: Destination, options: Options) -> Destination:
    versions = azure_versions.in_query(context, options["default_query"])
    return with_version(context, destination, versions) if versions else destination


def with_version(context: Context, destination: Destination, given: list[Option]) -> Destination:
    version, needed = azure_versions.judge(context, destination.node, given)
    return replace(destination, version=version).needing(*needed)


def of_variable(context: Context, client: Node, variable: str) -> list[Destination]:
    settings = variables.settings(context, variable, client)
    others = [
        s for s in settings if not hosts.is_openai(s.text) and s.text not in ("openai", "open_ai")
    ]
    if not others:
        return []
    message = f"{variable} is set in {others[0].where}, and this client reads it"
    return [hosts.configured(client, message), *hosts.of_signs(context, client, others)]


def _by_default(context: Context, client: Node, is_azure: bool) -> list[Destination]:
    """Where a client goes that is given no URL."""
    if not is_azure:
        return [hosts.openai(client), *of_variable(context, client, "OPENAI_BASE_URL")]
    settings = variables.settings(context, "AZURE_OPENAI_ENDPOINT", client)
    foreign = [sign for sign in settings if hosts.is_elsewhere(sign, providers.AZURE_HOSTS)]
    if not foreign:
        return [hosts.azure(client)]
    message = f"{foreign[0].where} suggests an endpoint that is not Azure's"
    return [hosts.configured(client, message), *hosts.of_signs(context, client, foreign)]


def _on_azure(context: Context, destination: Destination, options: Options) -> Destination:
    """The SDK ignores `azure_deployment` beside a base URL."""
    if not any(_is_always_set(context, option) for option in options["base_url"]):
        deployment = tuple(_present(context, options["azure_deployment"]))
        destination = replace(destination, deployment=deployment)
    if destination.version:
        return destination
    return with_version(context, destination, options["api_version"])


def _present(context: Context, given: list[Option]) -> list[Option]:
    return [option for option in given if context.present(option.cell)]


def _is_always_set(context: Context, option: Option) -> bool:
    is_conditional = option.home is not None and option.holder is not option.home.node
    return not is_conditional and not context.may_be_absent(option.cell)
