"""Prove that every client that can reach a call is the OpenAI SDK's."""

import sys
from dataclasses import replace

from migrate_responses import doubles
from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Host, Problem, Skip, Step, Steps, Then
from migrate_responses.flow.model import Cell, Computed, Constant, Instance, Outside, Use, Value
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import testcode, unseen
from migrate_responses.queries.sites import METHODS, NO_CLIENT, WRAPPERS, reads_leading_to
from migrate_responses.rules.client import endpoints
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node

_UNKNOWN = "--allow unknown-client"
_CLASSES = ("OpenAI", "AsyncOpenAI", "Client", "AsyncClient", "AzureOpenAI", "AsyncAzureOpenAI")
_ELSEWHERE = ("other-sdk", "other-host")


def client(context: Context, site: Site) -> Steps:
    """A call that only ever goes elsewhere is skipped; one that may do so is blocked."""
    real = _real(context, site)
    verdicts = [_verdict(context, value, cell) for value, cell in real]
    elsewhere = [goes_elsewhere(context, steps) for steps in verdicts]
    if elsewhere and all(elsewhere):
        yield Skip(next(problem for problem in elsewhere if problem))
        return
    if not real and not context.graph.loader.is_partial:
        message = f"no client in the project is seen to reach {context.code(site.node)}"
        yield Problem("unknown-client", site.node, message, _UNKNOWN)
    for value, cell in real:
        yield Then(_qualifies, value, cell)
        if isinstance(value, Outside):
            yield Then(_changed_later, value)


def models(context: Context, site: Site) -> Steps:
    """What the call's models say about its clients."""
    real = _real(context, site)
    for value, _ in real:
        for option in _deployments(context, value):
            yield from endpoints.deployment(context, site, option)
    if real and all(_hosts(_verdict(context, *pair)) == {endpoints.OPENAI} for pair in real):
        yield from endpoints.implied_by_models(context, site)


def _real(context: Context, site: Site) -> list[tuple[Value, Cell]]:
    """The clients that are no doubles, less those that cannot get here."""
    real = [pair for pair in clients_of(context, site) if not doubles.is_double(context, pair[0])]
    return [pair for pair in real if _can_arrive(context, pair[0])] or real


def _can_arrive(context: Context, value: Value) -> bool:
    made = _constructed(context, value) if isinstance(value, Outside) else None
    is_dead = value.node and conditions.is_dead(context.graph, value.node)
    return not is_dead and not (made or "").startswith(providers.WITHOUT_CHAT_COMPLETIONS)


def clients_of(context: Context, site: Site) -> list[tuple[Value, Cell]]:
    """What `.chat` is read from, and any object of the project's that stands in for a resource."""
    found = []
    for resource in site.resources:
        for chat in reads_leading_to(context, resource):
            beta = (
                chat.cell.maker
                if chat.cell.maker and chat.cell.maker.key in ("beta", *WRAPPERS)
                else chat
            )
            values = context.present(beta.cell) if chat.key == "chat" else []
            found += [(v, beta.cell) for v in values if not isinstance(v, Constant | Computed)]
    return [pair for pair in dict.fromkeys(found) if getattr(pair[0], "root", "") != NO_CLIENT]


def is_surely_openai(context: Context, site: Site) -> bool:
    steps = (s for value, cell in clients_of(context, site) for s in _verdict(context, value, cell))
    return not any(isinstance(step, Problem | Host) and step != endpoints.OPENAI for step in steps)


def _hosts(steps: list[Step]) -> set[Host]:
    return {step for step in steps if isinstance(step, Host)}


def _changed_later(context: Context, client: Outside) -> Steps:
    """`client.base_url = ...`, and a method put in place of the SDK's own."""
    for option in [] if client.path else _assignments(context, "base_url", client):
        yield from endpoints.base_url(context, option)
    for method in (use for name in METHODS for use in context.graph.named("set-attribute", name)):
        resource = method.cell.maker
        if resource and resource.key == "completions" and not testcode.holds(context, method.node):
            chats = reads_leading_to(context, resource)
            if any(client in context.graph.origins(chat.cell) for chat in chats):
                message = "this replaces the method, and a call of Responses would bypass it"
                yield Problem("method-escapes", method.node, message)


def _assignments(context: Context, name: str, owner: Outside) -> list[Option]:
    """Where any module sets this attribute of the client, or of `openai` itself."""
    graph, found = context.graph, []
    graph.loader.search(f".{name}", rf"\.{name}(?<!self\.{name})[ \t]*=(?!=)")
    for use in graph.named("set-attribute", name):
        owners = [] if graph.is_receiver(use.cell) else graph.origins(use.cell)
        modules = {getattr(each, "path", None) for each in owners}
        if use.given and (owner in owners or (owner.path and modules & {owner.path, "openai"})):
            found.append(Option(name, use.given, use.node, context.tree))
    return found


def _qualifies(context: Context, value: Value, cell: Cell) -> Steps:
    yield from _verdict(context, value, cell)


def goes_elsewhere(context: Context, steps: list[Step]) -> Problem | None:
    problems = [step for step in steps if isinstance(step, Problem)]
    if (
        endpoints.OPENAI not in steps
        and problems
        and all(problem.code in _ELSEWHERE for problem in problems)
    ):
        if not any(problem.flag and context.settings.grants(problem.flag) for problem in problems):
            return replace(problems[0], severity="note")
    return None


@remembered
def _verdict(context: Context, value: Value, cell: Cell) -> list[Step]:
    return list(_examine(context, value, cell, frozenset()))


def _examine(context: Context, value: Value, cell: Cell, seen: frozenset[Value]) -> Steps:
    node = value.node or cell.node
    assert node is not None
    if isinstance(value, Instance) and _extends_the_sdk(context, value):
        message = "the client is a subclass of the SDK's, which may choose its own endpoint"
        yield Problem("custom-endpoint", node, message, endpoints.CUSTOM)
    elif not isinstance(value, Outside):
        message = f"the client is the project's own {context.code(getattr(node, 'name', node))}"
        yield Problem("other-sdk", node, message)
    elif value.path in providers.SDK_MODULES:
        yield Floor("1.66.3")
        yield from _module_client(context, value, node)
    elif (made := _constructed(context, value)) and _is_sdk_class(made):
        yield from endpoints.endpoint(context, node, _options(context, value), "Azure" in made)
    elif copied := _copied(context, value):
        yield from endpoints.overrides(context, node, _options(context, value))
        for original in context.present(copied.cell):
            if original not in seen and not doubles.is_double(context, original):
                yield from _examine(context, original, copied.cell, seen | {original})
    elif _is_look_alike(value, made):
        yield Problem("other-sdk", node, f"the client comes from {value.root}, not the OpenAI SDK")
    else:
        for problem in unseen.source(
            context, value, cell, "unknown-client", "the client", _UNKNOWN
        ):
            yield replace(problem, code="unknown-client", flag=_UNKNOWN)


def _is_sdk_class(path: str) -> bool:
    module, _, name = path.rpartition(".")
    return module in providers.SDK_MODULES and name in _CLASSES


def _is_look_alike(value: Outside, made: str | None) -> bool:
    """A known vendor's package, or an instance of any other installed class."""
    package = (value.root or "").partition(".")[0]
    is_class = bool(made) and (made or "").rpartition(".")[2][:1].isupper()
    installed = package not in sys.stdlib_module_names and package != "openai"
    return package in providers.LOOK_ALIKES or (is_class and installed)


def _extends_the_sdk(context: Context, instance: Instance) -> bool:
    return any(map(_is_sdk_class, context.graph.lineage(instance.of).outside))


def _constructed(context: Context, value: Outside) -> str | None:
    """The dotted name whose call made the value."""
    callees = context.graph.origins(value.use.cell) if value.use and value.use.call else []
    named = {callee.path for callee in callees if isinstance(callee, Outside)}
    return value.root if value.root in named and value.use and value.use.kind == "call" else None


def _copied(context: Context, value: Outside) -> Use | None:
    method = value.use.cell.maker if value.use and value.use.kind == "call" else None
    return method if method and method.key in ("with_options", "copy") else None


def _options(context: Context, value: Outside) -> Options:
    arguments = value.use.call.arguments if value.use and value.use.call else ()
    return options.of_arguments(context, arguments)


def _deployments(context: Context, value: Value) -> list[Option]:
    if not isinstance(value, Outside) or "Azure" not in (value.root or ""):
        return []
    copied = _copied(context, value)
    originals = [v for v in context.present(copied.cell) if v is not value] if copied else [value]
    made = [original for original in originals if isinstance(original, Outside)]
    return [option for each in made for option in _options(context, each)["azure_deployment"]]


def _module_client(context: Context, module: Outside, node: Node) -> Steps:
    """`openai.chat...` follows the settings that any module puts on `openai`."""
    settings = Options()
    for name in ("base_url", "api_type", "azure_endpoint", "api_version"):
        settings.by_name[name] += _assignments(context, name, module)
    kinds = {kind for option in settings["api_type"] for kind in context.graph.strings(option.cell)}
    is_azure = bool(settings["azure_endpoint"] or kinds - {"openai", "open_ai"})
    yield from endpoints.endpoint(context, node, settings, is_azure)
    yield from endpoints.environment(context, node, "OPENAI_API_TYPE")
