"""Stand-ins for a client, a resource or a method, each with the calls that it covers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from migrate_responses.doubles.finding import coverage, loading
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Class, Instance, Outside, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS, reads_leading_to
from migrate_responses.rules.client import clients
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node

_RESOURCES = "openai.resources."


@dataclass(eq=False)
class Double:
    node: Node
    sites: list[Site] = field(default_factory=list)
    client: Value | None = None  # its `chat.completions` becomes `responses`
    mention: Use | None = None  # of `.chat` on a real client, which `client` shadows
    target: loading.Target | None = None  # a method of the SDK's class
    callees: dict[Site, list[Value]] = field(default_factory=dict)  # what each site calls
    made: list[Node] = field(default_factory=list)  # where it is set up
    stale: str = ""  # why it cannot be mended


def of_clients(context: Context, loaded: loading.Loaded, sites: list[Site]) -> Iterator[Double]:
    """Stand-ins for a client, and real clients whose `chat` a test meddles with."""
    reach: dict[Value | str, list[Site]] = defaultdict(list)
    for site in sites:
        for value in dict.fromkeys(value for value, _ in clients.clients_of(context, site)):
            reach[_identity(value)].append(site)
    live = {use for s in sites for r in s.resources for use in reads_leading_to(context, r)}
    shadows = [_shadow(context, use) for use in loaded.mentions if use not in live]
    context.graph.flow.solve()
    for double, real in filter(None, shadows):
        sharing = list(dict.fromkeys(site for value in real for site in reach[_identity(value)]))
        yield _client(context, double, [double.node], sharing, sites)
    lost = [seed for seed in loaded.seeds if getattr(seed, "name", "") != "beta"]
    for value in dict.fromkeys([*(each for each in reach if isinstance(each, Value)), *lost]):
        if value.node and is_double(context, value):
            double = Double(value.node, client=value)
            yield _client(context, double, made_at(context, value), reach[value], sites)


def _identity(client: Value) -> Value | str:
    return getattr(client, "path", None) or client


def _shadow(context: Context, mention: Use) -> tuple[Double, list[Value]] | None:
    """A mock that takes the part of the real client at this one mention."""
    before = mention.cell.maker
    read = before if before and before.key == "beta" else mention
    real = [
        value
        for value in context.present(read.cell)
        if isinstance(value, Outside) and not is_double(context, value)
        if not (value.path or "").startswith(("openai.resources", "openai.types"))
    ]
    if not real and context.present(read.cell):
        return None
    shadow = Mock(mention.node)
    context.graph.flow.semantics.actions[mention.kind](context.graph.flow, mention, shadow)
    for value in members.below(context, [shadow], "chat"):
        context.graph.cells(value)
    return Double(mention.node, client=shadow, mention=mention), [*real]


def _resources(context: Context, client: Value) -> list[Value]:
    """What stands in for `chat.completions`."""
    holders = [client, *members.member(context, client, "beta")]
    return members.below(context, holders, "chat", "completions")


def _client(
    context: Context, double: Double, made: list[Node], reach: list[Site], sites: list[Site]
) -> Double:
    assert double.client is not None
    double.made = made
    found = _resources(context, double.client)
    is_bare = not any(members.names(context, resource) for resource in found)
    callees = {
        site: members.below(context, found, *filter(None, [site.wrapper]), site.method)
        for site in (reach or sites if found else ())
    }
    able = [site for site in callees if callees[site] or is_bare]
    double.sites = coverage.covered(context, made, able, bool(reach), bool(reach))
    double.callees = {site: callees[site] for site in double.sites}
    return double


def made_at(context: Context, value: Value) -> list[Node]:
    """A class is made where it is called, or handed to a patch."""
    of = value.of if isinstance(value, Instance) else value
    cells = context.graph.cells(of) if isinstance(of, Class) else []
    named = [
        c.node for c in cells if c.role == "read" and c.node and testcode.holds(context, c.node)
    ]
    return named or [node for node in [value.node] if node]


def of_methods(context: Context, loaded: loading.Loaded, sites: list[Site]) -> Iterator[Double]:
    """Patches of the SDK's own classes, and stand-ins for a resource or a method alone."""
    for target in loaded.installed:
        paths = [owner.path or "" for owner in target.owners if isinstance(owner, Outside)]
        path = next((p for p in paths if p.startswith(_RESOURCES) and ".chat" in p), None)
        if path is not None:
            whole = f"{path}.{target.write.key}"
            reach = [site for site in sites if goes_through(context, site, whole)]
            double = Double(target.patch.node, target=target, made=[target.patch.node])
            double.sites = coverage.covered(context, [double.node], reach, True)
            double.callees = dict.fromkeys(double.sites, context.present(target.patch.stand_in))
            if not path.endswith("Completions") or target.write.key not in METHODS:
                double.stale = "this patch of the SDK's chat resource has no rewrite"
            yield double
    alone: dict[Value, Double] = {}
    for site in sites:
        given = [(v, [site.method]) for v in context.present(site.use.cell)]
        given += [(v, []) for request in site.requests for v in context.present(request.use.cell)]
        for value, path_to_method in given:
            if value.node and is_double(context, value):
                double = alone.setdefault(value, Double(value.node))
                double.sites.append(site)
                double.callees[site] = members.below(context, [value], *path_to_method)
    yield from alone.values()


def goes_through(context: Context, site: Site, path: str) -> bool:
    """Whether the site may use this class or method of the SDK."""
    method = path.rpartition(".")[2]
    values = (value for value, _ in clients.clients_of(context, site))
    roots = [getattr(v, "root", None) or "" for v in values if not is_double(context, v)]
    return (method not in METHODS or method == site.method) and any(
        ("Async" in root) == ("Async" in path)
        if "openai" in root
        else root.partition(".")[0] not in providers.LOOK_ALIKES
        for root in roots or [""]
    )
