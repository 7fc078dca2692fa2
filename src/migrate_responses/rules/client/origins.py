"""Which clients reach a call, and how each of them is made."""

import re
from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import (
    Call,
    Cell,
    Computed,
    Constant,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import doubles, mentions, testcode
from migrate_responses.queries.sites import NO_CLIENT, WRAPPERS, chats_before
from migrate_responses.sdk import providers
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

Client = tuple[Value, Cell]  # with the cell in which it arrives

_CLASSES = ("OpenAI", "Client", "AzureOpenAI", "BedrockOpenAI")


def clients_of(context: Context, site: Site) -> list[Client]:
    """What `.chat` is read from, and any object of the project's that stands in for a resource."""
    found = []
    for chat in (chat for resource in site.resources for chat in chats_before(context, resource)):
        before = chat.cell.maker
        cell = before.cell if before and before.key in ("beta", *WRAPPERS) else chat.cell
        values = context.present(cell) if chat.key == "chat" else []
        found += [(v, cell) for v in values if not isinstance(v, Constant | Computed)]
    return [pair for pair in dict.fromkeys(found) if getattr(pair[0], "root", "") != NO_CLIENT]


def real_clients(context: Context, site: Site) -> list[Client]:
    """The clients that are no doubles, less those that cannot get here or only do in a test."""
    real = [pair for pair in clients_of(context, site) if not doubles.is_double(context, pair[0])]
    real = [pair for pair in real if _can_arrive(context, pair[0])] or real
    return [pair for pair in real if not is_of_a_test(context, site, pair[0])] or real


def is_of_a_test(context: Context, site: Site, client: Value) -> bool:
    return testcode.holds(context, client.node) and not testcode.holds(context, site.node)


def _can_arrive(context: Context, value: Value) -> bool:
    is_dead = value.node and conditions.is_dead(context.graph, value.node)
    made = constructed(context, value) or ""
    return not is_dead and not made.startswith(providers.WITHOUT_CHAT_COMPLETIONS)


def is_sdk_class(path: str) -> bool:
    module, _, name = path.rpartition(".")
    is_sdk = module in (*providers.SDK_MODULES, "openai.lib.bedrock")
    return is_sdk and name.removeprefix("Async") in _CLASSES


def constructed(context: Context, value: Value) -> str | None:
    """The dotted name whose call made the value."""
    if not isinstance(value, Outside) or value.use is None or value.use.kind != "call":
        return None
    callees = context.graph.origins(value.use.cell)
    return value.root if any(getattr(c, "path", None) == value.root for c in callees) else None


def copied(value: Value) -> Use | None:
    """The read of `with_options` or `copy` whose call made the value."""
    use = value.use if isinstance(value, Outside) else None
    method = use.cell.maker if use and use.kind == "call" else None
    return method if method and method.key in ("with_options", "copy") else None


def arguments(context: Context, value: Value) -> Options:
    """Those of the call that made the value."""
    use = value.use if isinstance(value, Outside) else None
    return options.of_arguments(context, use.call.arguments if use and use.call else ())


def base_calls(context: Context, instance: Instance) -> list[Call]:
    """The calls of a base class's `__init__` in the classes of an instance."""
    graph, tree = context.graph, context.tree
    classes = [member.node for member in graph.lineage(instance.of).order]
    graph.load_matching({tree.source(node).path for node in classes}, r"\.__init__\(")
    reads = graph.named("attribute", "__init__")
    own = (use for use in reads if any(tree.holds(node, use.node) for node in classes))
    return [call for use in own for call in use.calls]


def assignments(context: Context, name: str, owner: Outside) -> list[Option]:
    """Where the project sets this attribute of a client, or of `openai` itself."""
    modules = {owner.path, "openai"} if owner.path else set()
    return [
        option
        for option, owners in _attribute_writes(context, name)
        if owner in owners or any(getattr(each, "path", None) in modules for each in owners)
    ]


@remembered
def _attribute_writes(context: Context, name: str) -> list[tuple[Option, list[Value]]]:
    graph = context.graph
    graph.search(f".{name}", rf"\.{name}(?<!self\.{name})[ \t]*=(?!=)")
    return [
        (Option(name, use.given, use.node, context.tree), graph.origins(use.cell))
        for use in graph.named("set-attribute", name)
        if use.given and not graph.is_receiver(use.cell)
    ]


def stored_alike(context: Context, unseen: Value) -> list[Client]:
    """The clients that the project stores under the name by which an unseen one is read.

    A framework's `app.state.llm`, `g["llm"]` or `session.get("llm")` gives back what was put there.
    """
    use = unseen.use if isinstance(unseen, Outside) else None
    name = use.key if use else None
    if use and use.kind == "call" and use.call and use.call.positional:
        name = nodes.string(use.call.positional[0].cell.node)
    found = _stored(context, name) if isinstance(name, str) else []
    read = use.cell.maker if use and use.kind == "call" else use
    return found + (_given_to(context, read.cell, name) if read else [])


def _given_to(context: Context, holder: Cell, name: object) -> list[Client]:
    """The clients that a library's object is made with or, if it has no names, is given later."""
    calls: list[Call] = []
    for owner in context.present(holder):
        if isinstance(owner, Outside) and constructed(context, owner) and owner.use:
            calls += filter(None, [owner.use.call])
            later = context.graph.uses(owner) if name is None else []
            calls += (call for use in later if use.kind == "attribute" for call in use.calls)
    cells = (argument.cell for call in calls for argument in call.arguments)
    return _known_clients(context, cells)


@remembered
def _stored(context: Context, name: str) -> list[Client]:
    word = re.escape(name)
    pattern = rf"""{word}(?:(?<=\.{word})(?<!self\.{word})\s*[:=]|(?<=["']{word})["']\s*[],])"""
    cells = (
        context.graph.cell(given)
        for mention in mentions.nodes(context, name, pattern, in_tests=False)
        for given in _given_beside(context, mention)
        if context.graph.knows(given)
    )
    return _known_clients(context, cells)


def _known_clients(context: Context, cells: Iterable[Cell]) -> list[Client]:
    clients = ((value, cell) for cell in cells for value in context.present(cell))
    return [pair for pair in clients if _is_known_client(context, pair[0])]


def _given_beside(context: Context, name: Node) -> Iterator[Node]:
    """The `x` of `a.name = x`, `a["name"] = x` and `a.set("name", x)`."""
    tree = context.tree
    parent = tree.parent(name)
    if isinstance(parent, cst.Arg):
        call = tree.parent(parent)
        if isinstance(call, cst.Call) and call.args[-1] is not parent:
            yield call.args[-1].value
    elif statement := tree.enclosing(name, cst.Assign, cst.AnnAssign):
        value = getattr(statement, "value", None)
        if value and not tree.holds(value, name):
            yield value


def _is_known_client(context: Context, value: Value) -> bool:
    made = constructed(context, value) or ""
    return is_sdk_class(made) or made.partition(".")[0] in providers.LOOK_ALIKES


def behind(context: Context, resource: Outside, name: str) -> list[Value]:
    """The clients whose `chat` or `chat.completions` this is, as `name` says."""
    read = resource.use
    if read is None or read.kind != "attribute" or read.key != name:
        return []
    chats = [read] if name == "chat" else chats_before(context, read)
    return [client for chat in chats if chat.key == "chat" for client in context.present(chat.cell)]
