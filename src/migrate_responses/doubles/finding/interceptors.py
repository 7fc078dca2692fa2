"""The doubles of a client, a resource or a method, each with the calls that it covers."""

from collections import defaultdict
from collections.abc import Iterator

from migrate_responses.doubles.finding import coverage
from migrate_responses.doubles.finding.loading import Loaded
from migrate_responses.doubles.model import (
    CHANGING_THE_CALLERS,
    CHANGING_THE_METHOD,
    Double,
    Obstacle,
    Sites,
)
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Class, Instance, Outside, Use, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import METHODS, reads_leading_to
from migrate_responses.rules.client import clients
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node

_RESOURCES = "openai.resources."


def of_clients(context: Context, loaded: Loaded, sites: Sites) -> Iterator[Double]:
    """Mock and fake clients, and real clients of which a test replaces a part of `chat`."""
    reach = _sites_by_client(context, sites)
    live = {use for s in sites for r in s.resources for use in reads_leading_to(context, r)}
    shadows = [_shadow(context, use) for use in loaded.mentions if use not in live]
    for double in filter(None, shadows):
        groups = [reach.get(_identity(value), ()) for value in double.shadowed]
        sharing = groups[0] if len(groups) == 1 else tuple(dict.fromkeys(sum(groups, ())))
        yield _cover(context, double, [double.node], sharing, sites)
    arrived = [each for each in reach if isinstance(each, Value)]
    lost = [seed for seed in loaded.seeds if getattr(seed, "name", "") != "beta"]
    for value in dict.fromkeys([*arrived, *lost]):
        if value.node and is_double(context, value):
            own = reach.get(value) or reach.get(loaded.represented_by.get(value, value), ())
            double = Double(value.node, client=value)
            yield _cover(context, double, made_at(context, value), own, sites)


def _sites_by_client(context: Context, sites: Sites) -> dict[Value | str, Sites]:
    found: dict[Value | str, dict[Site, None]] = defaultdict(dict)
    for site in sites:
        for value, _ in clients.clients_of(context, site):
            found[_identity(value)][site] = None
    return {client: tuple(each) for client, each in found.items()}


def _identity(client: Value) -> Value | str:
    return getattr(client, "path", None) or client


def _shadow(context: Context, mention: Use) -> Double | None:
    """A mock for the real client at this one mention, which records what the test sets on it."""
    before = mention.cell.maker
    read = before if before and before.key == "beta" else mention
    values = context.present(read.cell)
    real: list[Value] = [
        value
        for value in values
        if isinstance(value, Outside) and not is_double(context, value)
        if not (value.path or "").startswith(("openai.resources", "openai.types"))
    ]
    if values and not real:
        return None
    shadow = Mock(mention.node)
    patching.apply(context.graph, mention, shadow)
    for value in members.below(context, [shadow], "chat"):
        context.graph.cells(value)
    return Double(mention.node, client=shadow, mention=mention, shadowed=real)


def _cover(
    context: Context, double: Double, made: list[Node], reach: Sites, sites: Sites
) -> Double:
    """Fill in the calls that it covers: among those that it reaches, or else among all."""
    assert double.client is not None
    double.made = made
    holders = [double.client, *members.member(context, double.client, "beta")]
    resources = members.below(context, holders, "chat", "completions")
    if not resources:
        if reach and "__getattr__" in members.names(context, double.client):
            double.sites = coverage.covered(context, made, reach, True, True)
            double.obstacle = Obstacle(double.node, "this fake makes up its attributes")
        return double
    is_bare = not any(members.names(context, resource) for resource in resources)
    methods = {p: members.below(context, resources, *p) for p in _paths(context, reach or sites)}
    offered = frozenset(path for path in methods if methods[path] or is_bare)
    able = _calling(context, reach or sites, offered)
    double.sites = coverage.covered(context, made, able, bool(reach), bool(reach))
    double.callees = {site: methods[_path(site)] for site in double.sites}
    return double


def _path(site: Site) -> tuple[str, ...]:
    """The attributes from the resource to the site's method."""
    return (site.wrapper, site.method) if site.wrapper else (site.method,)


@remembered
def _paths(context: Context, sites: Sites) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(map(_path, sites)))


@remembered
def _calling(context: Context, sites: Sites, paths: frozenset[tuple[str, ...]]) -> Sites:
    return tuple(site for site in sites if _path(site) in paths)


def made_at(context: Context, value: Value) -> list[Node]:
    """A class is made where it is called, or handed to a patch."""
    of = value.of if isinstance(value, Instance) else value
    cells = context.graph.cells(of) if isinstance(of, Class) else []
    named = [
        c.node for c in cells if c.role == "read" and c.node and testcode.holds(context, c.node)
    ]
    return named or [node for node in [value.node] if node]


def of_sdk_classes(context: Context, loaded: Loaded, sites: Sites) -> Iterator[Double]:
    """Patches of the SDK's own classes."""
    for target in loaded.installed:
        paths = [owner.path or "" for owner in target.owners if isinstance(owner, Outside)]
        paths = [path for path in paths if path.startswith(_RESOURCES) and ".chat" in path]
        if not paths:
            continue
        node, path = target.patch.node, paths[0]
        through = (going_through(context, sites, f"{each}.{target.write.key}") for each in paths)
        reach = tuple(dict.fromkeys(site for each in through for site in each))
        covered = coverage.covered(context, [node], reach, True)
        double = Double(node, covered, target=target, made=[node])
        double.callees = dict.fromkeys(covered, context.present(target.patch.stand_in))
        is_one_class = len(set(paths)) == 1 and path.endswith("Completions")
        if not is_one_class or target.write.key not in METHODS:
            message = "this patch of the SDK's chat resource has no rewrite"
            double.obstacle = Obstacle(node, message, CHANGING_THE_METHOD)
        yield double


def of_methods(context: Context, sites: Sites) -> Iterator[Double]:
    """Doubles that the program is given in place of a resource or a method alone."""
    found: dict[Value, Double] = {}
    for site in sites:
        given = [(v, [site.method]) for v in context.present(site.use.cell)]
        given += [(v, []) for request in site.requests for v in context.present(request.use.cell)]
        for value, path_to_method in given:
            if value.node and is_double(context, value):
                double = found.setdefault(value, Double(value.node))
                double.sites.append(site)
                double.callees[site] = members.below(context, [value], *path_to_method)
    for value, double in found.items():
        yield double
        outer = [site for site in double.sites if _joins_later(context, site, value)]
        if outer == double.sites:
            double.moves_on = CHANGING_THE_CALLERS
        elif outer:
            message = "this stands for the SDK's method, and also for a variable that holds it"
            yield Double.blocking(double.sites, double.node, message, ("wrapped",))


def _joins_later(context: Context, site: Site, double: Value) -> bool:
    """Whether it replaces what holds the method, and so would replace an adapter there too."""
    return all(double not in context.present(each) for each in (site.use.cell, site.node))


@remembered
def going_through(context: Context, sites: Sites, path: str) -> Sites:
    """The sites that may use this class or method of the SDK."""
    method = path.rpartition(".")[2]
    using = (site for site in sites if method not in METHODS or method == site.method)
    return tuple(site for site in using if _may_be_sdk(context, site, "Async" in path))


def _may_be_sdk(context: Context, site: Site, is_async: bool) -> bool:
    values = (value for value, _ in clients.clients_of(context, site))
    roots = [getattr(v, "root", None) or "" for v in values if not is_double(context, v)]
    return any(
        ("Async" in root) == is_async
        if "openai" in root
        else root.partition(".")[0] not in providers.LOOK_ALIKES
        for root in roots or [""]
    )
