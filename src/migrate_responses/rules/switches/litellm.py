"""litellm: a prefix on the model's name. Messages, results and streams keep chat's shape."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Needs, Problem, Skip, Steps
from migrate_responses.flow.model import GAP, Cell, Outside, Use, Value
from migrate_responses.queries import testcode, unseen
from migrate_responses.rewrite.edits import Append, CannotRewrite, Replace, Wrap
from migrate_responses.rules.client import endpoints, origins
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.rules.request import storing
from migrate_responses.rules.switches import bridged, hosts, members, patches, prefixes, settings
from migrate_responses.rules.switches.switch import Selector, Switch, switch_at
from migrate_responses.sdk import providers, switches
from migrate_responses.sdk.switches import LITELLM, LITELLM_FUNCTIONS
from migrate_responses.syntax import nodes

_PREFIX = "openai/responses/"
_KNOWN = (*switches.LITELLM_KEEPS, *LITELLM.refused, *LITELLM.limits)


def _find(context: Context, paths: list[str]) -> Iterator[Use]:
    for use in members.calls(context, LITELLM, LITELLM_FUNCTIONS, paths):
        request = Request(switch_at(context, _CALL, use), use)
        may_be_moved = context.project.containing(b"responses/")
        names = _names(context, _models(request)) if may_be_moved else set()
        is_moved = bool(names) and all("responses/" in name for name in names)
        routes_all = _global(context, "route_all_chat_openai_to_responses")
        is_routed = any(c.value for option in routes_all for c in context.constants(option.cell))
        if not is_moved and not is_routed and not request.options["mock_response"]:
            yield use


def _call(context: Context, switch: Switch) -> Steps:
    found = [each for request in switch.requests for each in _hosts(context, request)]
    names = {name for r in switch.requests for name in _names(context, _models(r))}
    vendors = {
        name for request in switch.requests for name in request.strings("custom_llm_provider")
    }
    if (names and all(map(_is_foreign, names)) and not vendors) or _are_foreign(vendors):
        message = "litellm sends this model to another provider"
        yield Skip(Problem("other-provider", switch.node, message, severity="note"))
    if skip := hosts.skip(context, found):
        yield skip
    if any(name.startswith("azure/") for name in names):
        message = "litellm's settings for Azure are not checked, so the call is left to you"
        fix = "Use the prefix `azure/responses/`, `store=False` and an API version from 2025-03-01."
        yield Problem("cannot-rewrite", switch.node, message, fix=fix)
        return
    yield from hosts.judge(context, switch.node, found, {n.removeprefix("openai/") for n in names})
    yield Floor(switches.LITELLM_FLOOR, "litellm")
    yield from patches.inspected(context, (*LITELLM_FUNCTIONS, "litellm", *_aliases(switch)))
    yield from patches.of_the_endpoint(context)
    for request in switch.requests:
        yield from _request(context, switch, request)


def _data(context: Context, switch: Switch) -> Steps:
    yield from bridged.results(context, switch)
    for request in switch.requests:
        yield from bridged.messages(context, request)
        yield from bridged.tools(context, request, _calls_given)


def _request(context: Context, switch: Switch, request: Request) -> Steps:
    given, models = request.options, _models(request)
    yield from settings.judge(context, LITELLM, [given])
    yield from settings.chat_only_models(context, models)
    for option in given:
        # A parameter that no caller fills today counts, so only a written None is harmless.
        if option.name not in _KNOWN and not nodes.is_none(option.cell.node or option.node):
            message = f"`{option.name}` is not known to work the same on Responses"
            yield Problem("blocking-setting", option.node, message)
    if len(request.call.positional) > 2 or any(a.star == "*" for a in request.call.arguments):
        raise CannotRewrite(switch.node, "settings are passed by position")
    if len(context.present(request.use.cell)) > 1 and not all(
        members.name_of(context, LITELLM, callee) or testcode.holds(context, callee.node)
        for callee in context.present(request.use.cell)
    ):
        raise CannotRewrite(switch.node, "this may call something other than litellm")
    if not models and not given.unseen:
        yield Problem(
            "unseen-model", switch.node, "no model is seen to reach the call", by_absence=True
        )
    for cell in models:
        yield from _prefixed(context, cell, request.strings("custom_llm_provider") == {"openai"})
    for option in given["store"]:
        yield from storing.explicit(context, request, option)
    if not any(a.name or a.star for a in request.call.arguments) and not context.settings.store:
        yield Append(switch.node, ("store=False",))
    else:
        yield from storing.default(context, request)


def _models(request: Request) -> list[Cell]:
    first = [argument.cell for argument in request.call.positional[:1]]
    return first + [option.cell for option in request.options["model"]]


def _names(context: Context, models: list[Cell]) -> set[str]:
    return {name for cell in models for name in context.graph.strings(cell)}


def _is_openai(name: str) -> bool:
    return name.startswith("openai/") or providers.matches(name, switches.OPENAI_MODELS)


def _is_foreign(name: str) -> bool:
    """Whether what is known of the name shows a provider other than OpenAI and Azure."""
    start = name.partition(GAP)[0].lower()
    is_named = providers.matches(start, (*providers.FOREIGN_MODELS, "command*"))
    return is_named and not start.startswith(("openai/", "azure/"))


def _are_foreign(vendors: set[str]) -> bool:
    return bool(vendors) and not any(GAP in v or v in ("openai", "azure") for v in vendors)


def _hosts(context: Context, request: Request) -> list[Destination]:
    given = hosts.renamed(request.options, {"api_base": "base_url"})
    urls = Options({"base_url": given["base_url"] or _global(context, "api_base")})
    found = endpoints.of_client(context, request.use.node, urls, is_azure=False)
    if not urls["base_url"]:
        found += endpoints.of_variable(context, request.use.node, "OPENAI_API_BASE")
    return found


def _global(context: Context, name: str) -> list[Option]:
    """Where the project sets `litellm.name`."""
    return origins.assignments(context, name, Outside(None, "litellm"))


def _aliases(switch: Switch) -> list[str]:
    called = getattr(switch.node, "func", None)
    return [called.value] if isinstance(called, cst.Name) else []


def _prefixed(context: Context, model: Cell, is_openai: bool) -> Steps:
    """The name changes where it is written, or at the call if other code uses it too."""
    values, names = context.present(model), context.graph.strings(model)
    assert model.node is not None
    others = sorted(name for name in names if not is_openai and not _is_openai(name))
    if any(name.startswith(GAP) for name in others):
        for value in values:
            if isinstance(value, Outside):
                yield from unseen.source(context, value, model, "unseen-model", "the model")
                return
    if others or not values:
        shown = f"`{others[0].replace(GAP, '...')}`" if others else "any provider's"
        message = f"the model may be {shown}, for which the prefix `{_PREFIX}` is wrong"
        yield Problem("unseen-model", model.node, message, by_absence=not values)
    elif any("responses/" in name for name in names):
        yield Problem("both-apis", model.node, "some of these models are on Responses already")
    elif all(_is_only_for_litellm(context, value, model) for value in values):
        for value in values:
            old = "openai/" if (prefixes.opening(value) or "").startswith("openai/") else ""
            yield prefixes.changed(context, value, old, _PREFIX)
            for use in context.graph.uses(value):
                yield from (Needs(site, use.node) for site in _calls_given(context, use))
    else:
        yield from _prefixed_at_the_call(context, model, names)


def _prefixed_at_the_call(context: Context, model: Cell, names: set[str]) -> Steps:
    written = model.node
    assert written is not None
    if not any(use.kind == "argument" for use in model.uses):
        raise CannotRewrite(written, "the model's name is shared, and not written at the call")
    if any(GAP in name or name.startswith("openai/") for name in names):
        yield Wrap(written, (f'"{_PREFIX}" + ',), ('.removeprefix("openai/")',), loose=True)
    elif nodes.dotted(written):
        yield Replace(written, (f'f"{_PREFIX}{{{nodes.dotted(written)}}}"',))
    else:
        yield Wrap(written, (f'"{_PREFIX}" + ',), (), loose=True)


def _is_only_for_litellm(context: Context, name: Value, model: Cell) -> bool:
    if prefixes.opening(name) is None:
        return False
    if name.node is model.node and any(use.kind == "argument" for use in model.uses):
        return True
    if testcode.holds(context, name.node):
        return False
    uses = unseen.uses_of(context, name)
    return all(use.kind == "test" or _calls_given(context, use) for use in uses)


def _calls_given(context: Context, use: Use) -> list[Switch]:
    """The calls of litellm that an argument goes to."""
    if use.kind != "argument" or use.given is None:
        return []
    callees = [value for value in context.present(use.given) if isinstance(value, Outside)]
    if not any(
        v.path and members.name_of(context, LITELLM, v) in LITELLM_FUNCTIONS for v in callees
    ):
        return []
    return [switch_at(context, _CALL, members.call_given(use))]


_CALL = Selector(LITELLM, _find, _call, _data)
SELECTORS = (_CALL,)
