"""Where a URL leads, and what the user must confirm before Responses is asked there."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Floor, Host, Problem, Step
from migrate_responses.flow.model import GAP, Constant, Outside
from migrate_responses.queries import deployed, mentions, signs
from migrate_responses.queries.signs import Sign
from migrate_responses.sdk import providers
from migrate_responses.sdk.chat_hosts import CHAT_HOSTS
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

CUSTOM = "--allow custom-endpoint"
OPENAI = Host(None)
_AZURE = Host("your Azure resource")
CONFIGURED = Host("the configured endpoint")
_AZURE_V1_FLOOR = "1.108.1"
_URL = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:?#]*)[^/]*(.*)", re.DOTALL)
_PLAUSIBLE_HOST = re.compile(r"(?:^localhost|\.[a-z]+|\.\d+\.\d+\.\d+|:\d+)$")
_ROUTE_ADDERS = ("add_api_route", "add_url_rule", "add_route", "add_post", "path", "Route")

Version = Literal["good", "old", "configured"]


@dataclass(frozen=True)
class Destination:
    """One place to which a client may send its requests."""

    kind: Literal["other-sdk", "openai", "azure", "host", "configured", "unknown"]
    node: Node
    steps: tuple[Step, ...] = ()  # what migrating a call that goes there takes
    host: str | None = None  # if the project names it
    serves: bool | None = None  # whether a named host is known to serve `/responses`
    version: Version | None = None  # of Azure's API
    deployment: tuple[Option, ...] = ()  # each `azure_deployment` that the client may be given
    is_async: bool | None = None

    def needing(self, *steps: Step) -> "Destination":
        return replace(self, steps=(*self.steps, *steps))


def openai(node: Node) -> Destination:
    return Destination("openai", node, (OPENAI,))


def azure(node: Node, host: str | None = None) -> Destination:
    return Destination("azure", node, (_AZURE,), host)


def configured(node: Node, message: str, by_absence: bool = False) -> Destination:
    problem = Problem("custom-endpoint", node, message, CUSTOM, by_absence=by_absence)
    return Destination("configured", node, (problem, CONFIGURED))


def of_option(context: Context, option: Option, is_azure: bool = False) -> list[Destination]:
    """Where the URLs lead that the source shows for an option, and those that settings suggest."""
    found = []
    for url in sorted(deployed.strings(context, option) - {""}):
        if host_of(url) is None:
            found += _of_configured(context, option, url, is_azure)
        elif not _is_vouched_default(context, option, url) and not _is_stray(context, option, url):
            found.append(_of_url(context, option.node, url))
    return found


def of_signs(context: Context, node: Node, suggested: list[Sign]) -> list[Destination]:
    """Vouching for a configured URL does not cover a suggested host that surely lacks Responses."""
    found: dict[str, Destination] = {}
    for sign in suggested:
        host = host_of(sign.text)
        if host and (providers.facts_about(host).serves is False or _is_own_server(context, host)):
            found.setdefault(host, _named(context, node, host, sign))
    return list(found.values())


def is_vouched_for_routing(context: Context, destination: Destination) -> bool:
    """Under `custom-endpoint` the router uses Responses on any host not known to lack it."""
    if destination.kind != "host" or not context.settings.grants(CUSTOM):
        return False
    lacks_it = providers.matches(destination.host or "", CHAT_HOSTS)
    return destination.serves is not False and not lacks_it


def is_elsewhere(sign: Sign, hosts: tuple[str, ...]) -> bool:
    """Whether the sign names a host other than these."""
    host = host_of(sign.text)
    return host is not None and not providers.matches(host, hosts)


def is_openai(url: str) -> bool:
    return providers.matches(host_of(url) or "", providers.OPENAI_HOSTS)


def _of_url(context: Context, node: Node, url: str) -> Destination:
    host = host_of(url) or ""
    if is_openai(url):
        return openai(node)
    is_azure = providers.matches(host, providers.AZURE_HOSTS)
    return _by_path(azure(node, host) if is_azure else _named(context, node, host), url)


def _of_configured(context: Context, option: Option, url: str, is_azure: bool) -> list[Destination]:
    node, suggested = option.node, deployed.suggested(context, option)
    foreign = [sign for sign in suggested if is_elsewhere(sign, providers.AZURE_HOSTS)]
    is_azure = is_azure or (_is_v1(url) and _reads_azure_endpoint(context, option, suggested))
    if providers.matches(_split(url)[0], providers.AZURE_HOSTS) or (is_azure and not foreign):
        first = azure(node)
    elif is_azure:
        first = configured(node, f"{foreign[0].where} suggests an endpoint that is not Azure's")
    else:
        first = configured(node, f"the base URL is set by configuration: {context.code(node)}")
    return [_by_path(first, url), *of_signs(context, node, suggested)]


def _reads_azure_endpoint(context: Context, option: Option, suggested: list[Sign]) -> bool:
    values = deployed.leaves(context, option)
    is_the_sdks = any("AZURE_OPENAI_ENDPOINT" in signs.variables(context, v) for v in values)
    named = (_split(sign.text)[0] for sign in suggested)
    return is_the_sdks or any(providers.matches(host, providers.AZURE_HOSTS) for host in named)


def _by_path(destination: Destination, url: str) -> Destination:
    if "/deployments/" in _split(url)[1]:
        message = "the base URL names a deployment, and `/responses` is not served below one"
        problem = Problem("azure-deployment", destination.node, message)
        return replace(destination, serves=False).needing(problem)
    if destination.kind == "azure" and _is_v1(url):
        return replace(destination, version="good").needing(Floor(_AZURE_V1_FLOOR))
    return destination


def _named(context: Context, node: Node, host: str, sign: Sign | None = None) -> Destination:
    _, serves, caveat = providers.facts_about(host)
    if _is_own_server(context, host):
        serves, caveat = False, "the project's own server has only the chat route"
    verdict = {True: "serves", False: "does not serve", None: "is not known to serve"}[serves]
    subject = f"{sign.where} points the client at" if sign else "the client talks to"
    message = f"{subject} {host}, which {verdict} `/responses`; {caveat}".rstrip("; ")
    flag = f"--allow-host {host}"
    is_offered = serves is not False or context.settings.grants(flag)
    problem = Problem("other-host", node, message, flag if is_offered else None)
    return Destination("host", node, (problem, Host(host)), host, serves)


def _is_vouched_default(context: Context, option: Option, url: str) -> bool:
    """A host that serves Responses needs no flag of its own where it is a setting's default."""
    host, values = host_of(url) or "", deployed.leaves(context, option)
    naming = [v.node for v in values if isinstance(v, Constant) and host in str(v.value).lower()]
    return (
        providers.facts_about(host).serves is True
        and any(host_of(each) is None for each in deployed.strings(context, option))
        and bool(naming)
        and all(node and _is_default(context, node) for node in naming)
    )


def _is_stray(context: Context, option: Option, url: str) -> bool:
    """Code that puts `http://` before a setting makes a URL of any word among the settings."""
    host = host_of(url) or ""
    if _PLAUSIBLE_HOST.search(url.rpartition("://")[2].partition("/")[0].lower()):
        return False
    written = (v.value for v in deployed.leaves(context, option) if isinstance(v, Constant))
    is_configured = any(host_of(each) is None for each in deployed.strings(context, option) - {""})
    return is_configured and not any(f"://{host}" in str(text).lower() for text in written)


def _is_default(context: Context, literal: Node) -> bool:
    parent = context.tree.parent(literal)
    if isinstance(parent, cst.BooleanOperation | cst.IfExp):
        first = parent.left if isinstance(parent, cst.BooleanOperation) else parent.body
        return first is not literal and any(isinstance(v, Outside) for v in context.present(first))
    return context.graph.is_default(literal)


def _is_own_server(context: Context, host: str) -> bool:
    return providers.matches(host, providers.LOCAL_HOSTS) and serves_only_chat(context)


@remembered
def serves_only_chat(context: Context) -> bool:
    """Whether the project has a server of its own, with chat's route and not that of Responses."""
    return _has_route(context, "chat/completions") and not _has_route(context, "/responses")


def _has_route(context: Context, path: str) -> bool:
    pattern = rf"""{path}/?["']"""
    for literal in mentions.nodes(context, path, pattern, in_tests=False, where=_may_add_a_route):
        call = context.tree.enclosing(literal, cst.Call)
        if call:
            is_decorator = isinstance(context.tree.parent(call), cst.Decorator)
            if is_decorator or (nodes.dotted(call.func) or "").split(".")[-1] in _ROUTE_ADDERS:
                return True
    return False


def _may_add_a_route(source: Source, offset: int) -> bool:
    """Whether the text here is within the brackets of a decorator, or of a call that adds one."""
    heads = (source.leading_to(at).strip() for at in source.open_brackets(offset))
    return any(head.startswith("@") or head.endswith(_ROUTE_ADDERS) for head in heads)


def _is_v1(url: str) -> bool:
    return re.search(r"/openai/v1(/|$)", url) is not None


def _split(url: str) -> tuple[str, str]:
    found = _URL.fullmatch(url.strip())
    assert found is not None
    return found[1].lower(), found[2]


def host_of(url: str) -> str | None:
    """None where it is unknown, or a placeholder such as `<your host>`."""
    host = _split(url)[0]
    is_word = GAP not in host and re.fullmatch(r"[\w.[-]+", host) is not None
    is_address = "://" in url or host == "localhost" or re.search(r"\.[a-z]|\.\d+\.\d+\.", host)
    return host if is_word and is_address else None
