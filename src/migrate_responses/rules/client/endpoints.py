"""Whether a client's base URL, or its Azure version and deployment, serve `/responses`."""

import re

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options, of_dict, restring
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Host, Problem, Steps
from migrate_responses.flow.model import GAP, Constant, Container, Outside
from migrate_responses.flow.queries import reflection
from migrate_responses.flow.queries.identity import are_equal
from migrate_responses.queries.environment import setting
from migrate_responses.sdk import providers
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

CUSTOM = "--allow custom-endpoint"
OPENAI = Host(None)
_CONFIGURED = Host("the configured endpoint")
_URL = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:?#]*)[^/]*(.*)", re.DOTALL)
_VERSION = re.compile(r"\d{4}-\d\d-\d\d")


def endpoint(context: Context, client: Node, options: Options, is_azure: bool) -> Steps:
    for value, _ in options.unseen[:1]:
        message = f"the client's options come from {context.code(value.node or client)}"
        yield Problem("custom-endpoint", client, f"{message}, and may hold a base URL", CUSTOM)
        yield _CONFIGURED
    for option in options["base_url"]:
        reflection.find_writers(context.graph, option.cell)
    urls = [option for option in options["base_url"] if context.present(option.cell)]
    for option in urls:
        yield from base_url(context, option, is_azure)
    yield from query(context, options["default_query"])
    for option in options["azure_endpoint"]:
        if any("/deployments/" in url for url in context.graph.strings(option.cell)):
            yield from base_url(context, option, is_azure)
    if is_azure:
        yield Host("your Azure resource")
        if not any("/openai/v1" in url for o in urls for url in context.graph.strings(o.cell)):
            yield from _azure_version(context, client, options["api_version"])
    elif not urls or any(_may_be_unset(context, option) for option in options["base_url"]):
        yield from (OPENAI, *environment(context, client, "OPENAI_BASE_URL"))


def overrides(context: Context, copy: Node, given: Options) -> Steps:
    """What `with_options` changes."""
    for option in given["base_url"]:
        yield from base_url(context, option)
    yield from query(context, given["default_query"])
    yield from _azure_version(context, copy, given["api_version"]) if given["api_version"] else ()


def query(context: Context, given: list[Option]) -> Steps:
    """A query can carry Azure's version too."""
    values = (value for option in given for value in context.present(option.cell))
    for fields in (of_dict(context, value) for value in values if isinstance(value, Container)):
        if versions := fields["api-version"]:
            yield from _azure_version(context, versions[0].node, versions)


def base_url(context: Context, option: Option, is_azure: bool = False) -> Steps:
    urls = context.graph.strings(option.cell) - {""}
    for url in sorted(urls):
        host, path = _split(url)
        facts = providers.facts_about(host)
        azure = providers.matches(host, providers.AZURE_HOSTS) and facts.serves is None
        if "/deployments/" in path:
            message = "the base URL names a deployment, and `/responses` is not served below one"
            yield Problem("azure-deployment", option.node, message)
        elif providers.matches(host, providers.OPENAI_HOSTS) or (
            is_azure and (azure or GAP in host)
        ):
            yield OPENAI
        elif path.rstrip("/").endswith("/openai/v1") and (azure or GAP in host):
            yield from (Host("your Azure resource"), Floor("1.108.1"))
        elif GAP in host or not _is_a_host(host, url):  # a placeholder stands for a setting
            message = f"the base URL is set by configuration: {context.code(option.node)}"
            yield from (Problem("custom-endpoint", option.node, message, CUSTOM), _CONFIGURED)
        elif facts.serves is not False and _is_fallback(context, option, host):
            continue  # the default of a setting, for which the user vouches with the setting
        else:
            yield from (_other_host(option.node, host), Host(host))


def deployment(context: Context, site: Site, option: Option) -> Steps:
    """Chat goes to `azure_deployment` and Responses to `model`, so they must be the same."""
    models = (model for request in site.requests for model in request.options["model"])
    is_model = (are_equal(context.graph, option.cell, model.cell) for model in models)
    if context.present(option.cell) and not all(is_model):
        message = f"{context.code(option.node)} may differ from the model that the call names"
        yield Problem("azure-deployment", option.node, message)


def implied_by_models(context: Context, site: Site) -> Steps:
    """A call that names none of OpenAI's models works only with a base URL from elsewhere."""
    models = [model for request in site.requests for model in request.options["model"]]
    names = {name.lower() for model in models for name in context.graph.strings(model.cell)}
    is_foreign = all(providers.matches(name, providers.FOREIGN_MODELS) for name in names)
    if names and is_foreign and not context.graph.loader.is_partial:
        message = (
            f"OpenAI has no such model, so a gateway must serve {context.code(models[0].node)}"
        )
        yield from (Problem("custom-endpoint", models[0].node, message, CUSTOM), _CONFIGURED)


def environment(context: Context, client: Node, variable: str) -> Steps:
    if place := setting(context, variable):
        message = f"{variable} is set in {place.path}, line {place.line}, and this client reads it"
        yield from (Problem("custom-endpoint", client, message, CUSTOM), _CONFIGURED)


def _may_be_unset(context: Context, option: Option) -> bool:
    is_conditional = option.home is not None and option.holder is not option.home.node
    return is_conditional or context.may_be_absent(option.cell)


def _is_fallback(context: Context, option: Option, host: str) -> bool:
    """Whether the host is named only as the default of a value that configuration supplies."""
    values = context.graph.leaves(option.cell)
    naming = [
        v.node
        for v in values
        if isinstance(v, Constant) and v.node and host in str(v.value).lower()
    ]
    is_configured = any(isinstance(value, Outside) for value in values)
    return is_configured and bool(naming) and all(_is_default(context, node) for node in naming)


def _is_default(context: Context, literal: Node) -> bool:
    parent = context.tree.parent(literal)
    if isinstance(parent, cst.Arg):
        call = context.tree.parent(parent)
        is_setting = isinstance(call, cst.Call) and any(
            getattr(v, "root", "") == "os.environ" for v in context.present(call)
        )
        return is_setting or nodes.dotted(parent.keyword) == "default"
    if isinstance(parent, cst.BooleanOperation | cst.IfExp):
        first = parent.left if isinstance(parent, cst.BooleanOperation) else parent.body
        return first is not literal and any(isinstance(v, Outside) for v in context.present(first))
    return False


def _split(url: str) -> tuple[str, str]:
    found = _URL.fullmatch(url.strip())
    assert found is not None
    return found[1].lower(), found[2]


def _is_a_host(host: str, url: str) -> bool:
    is_word = re.fullmatch(r"[\w.[-]+", host) is not None
    return is_word and ("://" in url or "." in host or host == "localhost")


def _other_host(node: Node, host: str) -> Problem:
    facts = providers.facts_about(host)
    verdict = {True: "serves", False: "does not serve", None: "is not known to serve"}[facts.serves]
    message = f"the client talks to {host}, which {verdict} `/responses`"
    flag = None if facts.serves is False else f"--allow-host {host}"
    return Problem("other-host", node, f"{message}; {facts.caveat}".rstrip("; "), flag)


def _azure_version(context: Context, client: Node, versions: list[Option]) -> Steps:
    values = [value for option in versions for value in context.present(option.cell)]
    is_missing = not values and not (versions and context.graph.loader.is_partial)
    if is_missing or not all(isinstance(value, Constant) for value in values):
        node = versions[0].node if versions else client
        message = "the Azure API version is set by configuration, and Responses needs 2025-03-01"
        yield Problem("custom-endpoint", node, message, CUSTOM)
    for value in (leaf for option in versions for leaf in context.graph.leaves(option.cell)):
        version = str(value.value) if isinstance(value, Constant) else ""
        if value.node and _VERSION.match(version) and version < providers.FIRST_AZURE_VERSION[:10]:
            message = f"Azure API version {version} is older than Responses"
            if others := _repeats(context, value.node, version):
                message += f"; it also stands in {', '.join(others[:5])}, which may need to follow"
            yield Problem("azure-version", value.node, message, "--allow azure-version")
            yield restring(value.node, providers.FIRST_AZURE_VERSION)


def _repeats(context: Context, node: Node, version: str) -> list[str]:
    """The other sources and env files that hold the version."""
    project, text = context.project, version.encode()
    paths = [*(p for p in project.env_files if text in project.read(p)), *project.containing(text)]
    return [path for path in paths if path != context.tree.source(node).path]
