"""The Agents SDK: a model's class, the default API, and a provider's `use_responses`.

On OpenAI's own host it stores on chat too, so `store=False` is added only elsewhere.
"""

from collections.abc import Iterator
from functools import partial

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import (
    Argument,
    Cell,
    Constant,
    Container,
    Outside,
    Use,
    is_falsy,
)
from migrate_responses.queries import catching, handlers
from migrate_responses.rewrite.edits import Append, CannotRewrite, Imported, remove, text
from migrate_responses.rules.client import endpoints
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.rules.switches import classes, hosts, members, patches, settings
from migrate_responses.rules.switches.runs import Runs
from migrate_responses.rules.switches.switch import Selector, Switch
from migrate_responses.sdk.switches import AGENTS, AGENTS_CHAT_PARTS
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEFAULT_API = ("set_default_openai_api",)
_PROVIDERS = ("OpenAIProvider", "MultiProvider")
_USE_RESPONSES = ("use_responses", "openai_use_responses")
_MODEL_KEYWORDS = ("model", "openai_client")


def _model(context: Context, switch: Switch) -> Steps:
    if not switch.requests:
        yield classes.subclassed(context, switch)
        return
    call, given = switch.requests[0].call, switch.options
    named = [a.cell for a in [call.keyword("model", 0)] if a] or [o.cell for o in given["model"]]
    handed = [a.cell for a in [call.keyword("openai_client", 1)] if a]
    clients = handed or [option.cell for option in given["openai_client"]]
    found = [each for cell in clients for each in hosts.of_client(context, cell)]
    if skip := hosts.skip(context, found):
        yield skip
    models = {name for cell in named for name in context.graph.strings(cell)}
    runs = Runs(context, AGENTS)
    for model in switch.made:
        runs.follow(model, "model")
    for use in members.calls(context, AGENTS, ("RunConfig",)) if runs.joins_any_run else ():
        runs.given.append(options.of_arguments(context, use.call.arguments if use.call else ()))
    is_for_a_run = "RunConfig" in runs.calls.values()  # then it answers for each agent of that
    if is_for_a_run or runs.serves_any_agent:
        _take_agents(context, runs, with_own_model=is_for_a_run)
    yield from _checks(context, switch, runs, found, models)
    yield from settings.chat_only_models(context, named)
    yield from patches.replaced(context, AGENTS.chat_classes)
    for option in given:
        if option.name not in _MODEL_KEYWORDS:
            message = f"`OpenAIResponsesModel` takes no `{option.name}`"
            yield Problem("blocking-setting", option.node, message)
    yield from classes.swap(context, switch)


def _find_default(context: Context, paths: list[str]) -> Iterator[Use]:
    for use in members.calls(context, AGENTS, _DEFAULT_API, paths):
        api = _first_argument(use, "api")
        if api and context.graph.strings(api.cell) != {"responses"}:
            yield use


def _default(context: Context, switch: Switch) -> Steps:
    yield from _for_named_models(context, switch, _default_hosts(context, switch.node))
    yield from patches.replaced(context, _DEFAULT_API)
    api = _first_argument(switch.use, "api")
    assert api is not None and api.cell.node is not None
    if context.graph.strings(api.cell) != {"chat_completions"}:
        message = f"the API is chosen at run time, by {context.code(api.cell.node)}"
        yield Problem("both-apis", switch.node, message)
        return
    statement = context.tree.parent(switch.node)
    line = context.tree.parent(statement) if isinstance(statement, cst.Expr) else None
    is_the_only_call = len(members.calls(context, AGENTS, _DEFAULT_API)) == 1
    is_at_the_top = line is not None and isinstance(context.tree.parent(line), cst.Module)
    if not is_the_only_call and not is_at_the_top:
        yield Problem("both-apis", switch.node, "the program sets the API in more than one place")
    elif statement and is_at_the_top and is_the_only_call and nodes.is_literal(api.cell.node):
        yield remove(line if line and len(getattr(line, "body", ())) == 1 else statement)
    else:
        yield text(api.cell.node, '"responses"')


def _find_providers(context: Context, paths: list[str]) -> Iterator[Use]:
    for use in members.calls(context, AGENTS, _PROVIDERS, paths):
        given = options.of_arguments(context, use.call.arguments if use.call else ())
        values = (
            v for name in _USE_RESPONSES for o in given[name] for v in context.present(o.cell)
        )
        if any(is_falsy(value) or not isinstance(value, Constant) for value in values):
            yield use


def _provider(context: Context, switch: Switch) -> Steps:
    yield from _for_named_models(context, switch, _provider_hosts(context, switch.use))
    for option in (option for name in _USE_RESPONSES for option in switch.options[name]):
        if all(map(is_falsy, context.graph.origins(option.cell))):
            yield text(option.value, "True")
        else:
            message = f"the API is chosen at run time, by {context.code(option.value)}"
            yield Problem("both-apis", option.node, message)


def _for_named_models(context: Context, switch: Switch, found: list[Destination]) -> Steps:
    """This switch affects each agent whose model is a name, or the default."""
    if skip := hosts.skip(context, found):
        yield skip
    runs = Runs(context, AGENTS)
    _take_agents(context, runs, with_own_model=False)
    named = [option.cell for option in runs.options("model")]
    models = {name for cell in named for name in context.graph.strings(cell)}
    yield from _checks(context, switch, runs, found, models)
    yield from settings.chat_only_models(context, named)


def _take_agents(context: Context, runs: Runs, with_own_model: bool) -> None:
    for use in members.calls(context, AGENTS, ("Agent",)):
        model = use.call.keyword("model") if use.call else None
        values = context.graph.origins(model.cell) if model else []
        has_own = bool(values) and all(members.maker(context, AGENTS, v) for v in values)
        if with_own_model or not has_own:
            runs.take(use, "Agent")
    for use in members.calls(context, AGENTS, ("ModelSettings",)):  # such as a subclass's
        for made in context.graph.results(use):
            takers = (u.given for u in context.graph.uses(made) if u.kind == "argument" and u.given)
            if not any(members.called(context, AGENTS, taker) == "Agent" for taker in takers):
                runs.given.append(settings.of_value(context, AGENTS, made, use.cell))


def _default_hosts(context: Context, node: Node) -> list[Destination]:
    handed = members.calls(context, AGENTS, ("set_default_openai_client",))
    clients = filter(None, (_first_argument(use, "client") for use in handed))
    found = [each for client in clients for each in hosts.of_client(context, client.cell)]
    for use in members.calls(context, AGENTS, _PROVIDERS):
        found += _provider_hosts(context, use, by_default=False)
    return found or endpoints.of_client(context, node, options.Options(), False)


def _provider_hosts(context: Context, use: Use, by_default: bool = True) -> list[Destination]:
    given = options.of_arguments(context, use.call.arguments if use.call else ())
    given = hosts.renamed(given, {"openai_base_url": "base_url"})
    if given["base_url"] or given["openai_client"] or given.unseen:
        return hosts.of_provider(context, use.node, given)
    return _default_hosts(context, use.node) if by_default else []


def _checks(
    context: Context, switch: Switch, runs: Runs, found: list[Destination], models: set[str]
) -> Steps:
    yield from hosts.judge(context, switch.node, found, models)
    yield from runs.judge()
    yield from patches.of_the_endpoint(context)
    for call, name in runs.calls.items():
        yield from _chat_parts(context, call) if name.startswith("run") else ()
        yield from _failing_stream(context, call) if name == "run_streamed" else ()
    if not context.settings.store and any(each.kind != "openai" for each in found):
        yield from _unstored(context, switch, runs, models)


def _chat_parts(context: Context, run: Use) -> Steps:
    """Chat's own parts worked on chat. On Responses the library sends them as they are."""
    given = run.call.keyword("input", 1) if run.call else None
    for message in _listed_dicts(context, [given.cell] if given else []):
        for part in _listed_dicts(context, [option.cell for option in message["content"]]):
            for kind in part["type"]:
                if not context.graph.strings(kind.cell).isdisjoint(AGENTS_CHAT_PARTS):
                    problem = f"Responses has no part of the type {context.code(kind.value)}"
                    fix = "Write it as `input_text`, `input_image` or `input_file`, and run again."
                    yield Problem("blocking-setting", kind.node, problem, fix=fix)


def _listed_dicts(context: Context, cells: list[Cell]) -> list[options.Options]:
    values = (value for cell in cells for value, _ in context.elements(cell))
    return [options.of_dict(context, v) for v in values if isinstance(v, Container) and v.keyed]


def _failing_stream(context: Context, run: Use) -> Steps:
    """A stream that fails raised the SDK's error, and now raises the library's."""
    for read in (use for made in context.graph.results(run) for use in context.graph.uses(made)):
        if read.key == "stream_events":
            handler = handlers.telling_apart(context, read.node, "openai.APIError", "Exception")
            if handler and "ModelBehaviorError" not in _caught(context, handler.node):
                message = "a failed stream now raises `ModelBehaviorError`, which this would miss"
                yield Problem("failed-stream", handler.node, message, trail=(read.node,))


def _caught(context: Context, handler: Node) -> set[str]:
    listed = handler.type if isinstance(handler, cst.ExceptHandler) else None
    names = context.tree.within(listed, cst.Name, cst.Attribute) if listed else ()
    return {path.rpartition(".")[2] for name in names for path in catching.paths_of(context, name)}


def _unstored(context: Context, switch: Switch, runs: Runs, models: set[str]) -> Steps:
    """Other hosts stored nothing on chat. Unstored, the library cannot replay reasoning."""
    if settings.may_reason(models):
        message = "this host would start to store responses, which a reasoning model's runs need"
        yield Problem("stored-responses", switch.node, message, "--store")
        return
    for call, name in runs.calls.items():
        if name == "Agent" and isinstance(call.node, cst.Call) and call.call:
            given = options.of_arguments(context, call.call.arguments)["model_settings"]
            if not given:
                made = Imported("agents", "ModelSettings")
                yield Append(call.node, ("model_settings=", made, "(store=False)"))
    for option in runs.options("model_settings"):
        for value in context.graph.origins(option.cell):
            if not settings.of_value(context, AGENTS, value, option.cell)["store"]:
                if not isinstance(value, Outside) or not settings.is_settings(
                    context, AGENTS, value
                ):
                    raise CannotRewrite(option.node, "there is no place for `store=False`")
                yield Append(value.node or option.node, ("store=False",))


def _first_argument(use: Use, name: str) -> Argument | None:
    return use.call.keyword(name, 0) if use.call else None


SELECTORS = (
    Selector(AGENTS, partial(classes.find, AGENTS), _model),
    Selector(AGENTS, _find_default, _default),
    Selector(AGENTS, _find_providers, _provider),
)
