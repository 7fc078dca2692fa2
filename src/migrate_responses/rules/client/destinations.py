"""Every place to which a call of the SDK may go."""

import sys
from dataclasses import replace

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Options
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Cell, Instance, Outside, Use, Value
from migrate_responses.queries import doubles, testcode, unseen
from migrate_responses.rules.client import endpoints, hosts, origins
from migrate_responses.rules.client.hosts import Destination as Destination
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node

UNKNOWN = "--allow unknown-client"
_MODULE_SETTINGS = ("base_url", "api_type", "azure_endpoint", "api_version", "default_query")


def destinations(context: Context, site: Site) -> list[Destination]:
    """Those of each real client that can reach the call, less the hosts that the user ignores."""
    return endpoints.in_use(context, with_ignored(context, site))


def with_ignored(context: Context, site: Site) -> list[Destination]:
    found = []
    for value, cell in origins.real_clients(context, site):
        own = of_value(context, value, cell)
        if origins.is_of_a_test(context, site, value) and any(d.kind != "openai" for d in own):
            message = "only tests give the call a client, so the source does not show a real one"
            problem = Problem("unknown-client", own[0].node, message, UNKNOWN, by_absence=True)
            own = [Destination("unknown", problem.node, (problem,), is_async=own[0].is_async)]
        found += own
    return found


@remembered
def of_value(context: Context, value: Value, cell: Cell) -> list[Destination]:
    """Those of one client, which arrives in this cell."""
    return _examine(context, value, cell, frozenset({value}))


def _examine(
    context: Context, value: Value, cell: Cell, seen: frozenset[Value]
) -> list[Destination]:
    node = value.node or cell.node
    assert node is not None
    if isinstance(value, Instance):
        bases = sorted(filter(origins.is_sdk_class, context.graph.lineage(value.of).outside))
        if bases:
            return _of_subclass(context, value, bases[0])
        if _is_a_proxy(context, value, cell):
            name = context.code(value.of.node.name)
            message = f"the client is the project's own {name}, which hands on another's `chat`"
            fix = "Call the SDK's client itself."
            return [
                Destination("unknown", node, (Problem("unknown-client", node, message, fix=fix),))
            ]
    if not isinstance(value, Outside):
        name = context.code(getattr(node, "name", node))
        return [_other_sdk(node, f"the client is the project's own {name}")]
    if value.path in providers.SDK_MODULES:
        return _of_module(context, value, node)
    made = origins.constructed(context, value)
    if made and origins.is_sdk_class(made):
        given = _through_the_module(context, origins.arguments(context, value))
        found = _of_class(context, node, made, given)
        return found + _set_later(context, value, found)
    if method := origins.copied(value):
        found = _of_copy(context, value, method, seen)
        return found + _set_later(context, value, found)
    if _is_look_alike(value, made):
        return [_other_sdk(node, f"the client comes from {value.root}, not the OpenAI SDK")]
    return _of_unseen(context, value, cell, seen)


def _is_a_proxy(context: Context, client: Instance, cell: Cell) -> bool:
    """Whether its `chat` may be the SDK's. It may lack `responses`, so only routing is safe."""
    reads = [use for use in cell.uses if use.key == "chat" and use.result]
    chats = [chat for use in reads if use.result for chat in context.present(use.result)]
    unseen_chats = [chat for chat in chats if isinstance(chat, Outside)]
    if any("__getattr__" in each.bound for each in context.graph.lineage(client.of).order):
        return bool(unseen_chats) or not chats
    taken = (chat for chat in unseen_chats if chat.use and chat.use not in reads)
    return any(not _is_look_alike(chat, None) for chat in taken)


def _through_the_module(context: Context, given: Options) -> Options:
    """An argument such as `base_url=openai.base_url` stands for what the project assigns there."""
    for name in _MODULE_SETTINGS:
        for option in list(given[name]):
            values = context.present(option.cell)
            reads = [value for value in values if getattr(value, "path", None) == f"openai.{name}"]
            if reads and (assigned := _assigned(context, name, Outside(reads[0].node, "openai"))):
                if values == reads:
                    given[name].remove(option)
                given[name].extend(assigned)
    return given


def _other_sdk(node: Node, message: str) -> Destination:
    return Destination("other-sdk", node, (Problem("other-sdk", node, message),))


def _is_look_alike(value: Outside, made: str | None) -> bool:
    """A known vendor's package, or an instance of any other installed class."""
    package = (value.root or "").partition(".")[0]
    is_class = (made or "").rpartition(".")[2][:1].isupper()
    installed = package not in sys.stdlib_module_names and package != "openai"
    return package in providers.LOOK_ALIKES or (is_class and installed)


def _of_class(context: Context, node: Node, path: str, given: Options) -> list[Destination]:
    name = path.rpartition(".")[2]
    if "Bedrock" in name:
        found = [hosts.configured(node, "Bedrock serves `/responses` only for some models")]
    else:
        found = endpoints.of_client(context, node, given, "Azure" in name)
    return [replace(each, is_async=name.startswith("Async")) for each in found]


def _of_subclass(context: Context, instance: Instance, base: str) -> list[Destination]:
    """The user may vouch for a subclass, but not for what it visibly hands to the SDK's class."""
    node = instance.of.node
    message = "the client is a subclass of the SDK's, which may choose its own endpoint"
    found = [replace(hosts.configured(node, message), is_async=".Async" in base)]
    for call in origins.base_calls(context, instance):
        found += _of_class(context, call.node, base, options.of_arguments(context, call.arguments))
    return found


def _of_module(context: Context, module: Outside, node: Node) -> list[Destination]:
    """`openai.chat...` follows the settings that any module puts on `openai`."""
    settings = Options()
    for name in _MODULE_SETTINGS:
        settings.by_name[name] += _assigned(context, name, module)
    kinds = {kind for option in settings["api_type"] for kind in context.graph.strings(option.cell)}
    if "amazon-bedrock" in kinds:
        return _of_class(context, node, "BedrockOpenAI", settings)
    is_azure = bool(settings["azure_endpoint"] or kinds - {"openai", "open_ai"})
    found = endpoints.of_client(context, node, settings, is_azure)
    urls = settings["base_url"]
    if urls and not is_azure and all(_may_be_skipped(context, url.node) for url in urls):
        found += endpoints.of_client(context, node, Options(), is_azure)
    found += [] if kinds else endpoints.of_variable(context, node, "OPENAI_API_TYPE")
    return [replace(each, is_async=False) for each in found]


def _may_be_skipped(context: Context, assignment: Node) -> bool:
    """Whether it stands in the last branch of an `if` that has no `else`."""
    branch = context.tree.enclosing(assignment, cst.If)
    return branch is not None and branch.orelse is None


def _of_copy(
    context: Context, copy: Outside, method: Use, seen: frozenset[Value]
) -> list[Destination]:
    given, found = origins.arguments(context, copy), []
    for original in context.present(method.cell):
        if original not in seen and not doubles.is_double(context, original):
            found += _examine(context, original, method.cell, seen | {original})
    for option in given["provider"]:
        found.append(hosts.configured(option.node, f"{context.code(option.node)} sets the host"))
    found += _moved(context, given["base_url"], found)
    if given["api_version"]:
        found = [endpoints.with_version(context, each, given["api_version"]) for each in found]
    return [endpoints.with_query(context, each, given) for each in found]


def _set_later(context: Context, client: Outside, before: list[Destination]) -> list[Destination]:
    return _moved(context, _assigned(context, "base_url", client), before)


def _moved(
    context: Context, urls: list[options.Option], before: list[Destination]
) -> list[Destination]:
    is_async = before[0].is_async if before else None
    return [replace(d, is_async=is_async) for url in urls for d in hosts.of_option(context, url)]


def _assigned(context: Context, name: str, owner: Outside) -> list[options.Option]:
    is_test = testcode.holds(context, owner.node)
    found = origins.assignments(context, name, owner)
    return [option for option in found if is_test or not testcode.holds(context, option.node)]


def _of_unseen(
    context: Context, value: Outside, cell: Cell, seen: frozenset[Value]
) -> list[Destination]:
    """The flag vouches for clients that the source does not show, and so not for those it does."""
    problems = unseen.source(context, value, cell, "unknown-client", "the client", UNKNOWN)
    steps = tuple(replace(problem, code="unknown-client", flag=UNKNOWN) for problem in problems)
    found = [Destination("unknown", steps[0].node, steps)]
    for stored, home in origins.stored_alike(context, value):
        found += [] if stored in seen else _examine(context, stored, home, seen | {stored})
    return found + _set_later(context, value, found)
