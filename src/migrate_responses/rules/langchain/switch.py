"""The rules for the call that makes a model: its class, its endpoint and the switch itself."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Needs, Problem, Skip, Steps, Then
from migrate_responses.flow.model import GAP, Bound, Class, Value
from migrate_responses.flow.queries.identity import are_equal
from migrate_responses.queries import effects, testcode
from migrate_responses.rewrite.edits import Append, CannotRewrite, Imported, Verbatim, Wrap
from migrate_responses.rules.client import clients, endpoints, http_hooks, watchers
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.rules.langchain import configured, models, request, versions
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.request import parameters, storing
from migrate_responses.sdk import langchain

MODEL = "langchain-model"
INIT = Imported(langchain.INIT_MODULE, langchain.INIT)
_OLD_TEMPERATURE = "0.7"


def lacks_a_switch(context: Context, model: Model) -> Problem | None:
    """Why the model cannot be switched at all."""
    package, fix = model.maker.partition(".")[0], ""
    if package != "langchain_openai" and model.method != langchain.INIT:
        message = f"the `{model.method}` of {package} has no switch to Responses"
        fix = f"Install langchain-openai, import `{model.method}` from it, and run again."
    elif not model.requests or (model.subclass and _has_own_members(model.subclass)):
        message = "this subclass changes the model in ways that may hold for chat alone"
    elif model.options["use_responses_api"]:
        message = "the program itself sets `use_responses_api`, and may turn it off"
        fix = "Remove the option and run again, or keep the model with a comment."
    elif len(model.providers) > 1 or any(GAP in name for name in model.providers):
        message = "the model may be another provider's, which takes no such switch"
    else:
        return None
    return Problem(MODEL, model.node, message, fix=fix, final=True)


def _has_own_members(subclass: Class) -> bool:
    return bool(subclass.bound - {"__init__"} or subclass.fields)


def destinations(context: Context, model: Model) -> list[Destination]:
    given = model.options
    found = endpoints.of_client(context, model.node, given, model.providers == {"azure_openai"})
    urls = (*given["base_url"], *given["azure_endpoint"])
    if all(context.may_be_absent(url.cell) for url in urls):
        found += endpoints.of_variable(context, model.node, "OPENAI_API_BASE")
    return found


def only_elsewhere(context: Context, model: Model) -> Skip | None:
    found = destinations(context, model)
    reasons = [clients.goes_elsewhere(context, list(each.steps)) for each in found]
    return Skip(reasons[0]) if reasons and reasons[0] and all(reasons) else None


def endpoint(context: Context, model: Model) -> Steps:
    found = destinations(context, model)
    yield from endpoints.steps(context, found)
    if all(each.kind == "openai" for each in found):
        yield from clients.implied_by_models(context, model)
    yield from watched(context, model)
    if model.providers == {"azure_openai"}:
        yield from _deployment(context, model)


def watched(context: Context, model: Model) -> Steps:
    yield from watchers.watchers(context, model)
    yield from (Then(http_hooks.of_client, value) for value in model.values)


def _deployment(context: Context, model: Model) -> Steps:
    """On Responses, LangChain sends `model` if there is one, and only otherwise the deployment."""
    yield from versions.floor(langchain.AZURE)
    given = model.options
    for deployment in given["azure_deployment"]:
        others = [each for each in given["model"] if not _is_same(context, deployment, each)]
        if not others and not given.unseen:
            continue
        if _can_repeat(context, model, deployment):
            yield deployment.add("extra_body", Verbatim(_as_model(context, deployment)))
            continue
        for node in [each.node for each in others] or [model.node]:
            message = f"the model of {context.code(node)} would be sent in place of the deployment"
            fix = "Give `model` the deployment's name, or remove it, and run again."
            yield Problem("azure-deployment", node, message, fix=fix)


def _is_same(context: Context, deployment: Option, named: Option) -> bool:
    names = {name.rpartition(":")[2] for name in context.graph.strings(named.cell)}
    is_known = len(names) == 1 and GAP not in "".join(names)
    if is_known and names == context.graph.strings(deployment.cell):
        return True
    return are_equal(context.graph, deployment.cell, named.cell)


def _can_repeat(context: Context, model: Model, deployment: Option) -> bool:
    """Whether the deployment is a keyword of the call, and gives the same value once more."""
    call, given = model.node, model.options
    if not isinstance(call, cst.Call) or deployment.node not in call.args or given["base_url"]:
        return False
    later = [each.value for each in call.args[call.args.index(deployment.node) + 1 :]]
    return (
        len(given["azure_deployment"]) == 1
        and not effects.acts(context, deployment.value)
        and effects.can_pass(context, deployment.value, later)
    )


def _as_model(context: Context, deployment: Option) -> str:
    """An `extra_body` that overrides `model`, which LangChain still needs for tokens and prices."""
    name = context.tree.text(deployment.value)
    body = f'{{"model": {name}}}'
    if isinstance(deployment.value, cst.SimpleString | cst.FormattedString):
        return body
    test = f"({name})" if isinstance(deployment.value, cst.IfExp) else name
    return f"{body} if {test} else None"


def switch(context: Context, model: Model) -> Steps:
    (construction,), given = model.requests, model.options
    yield from versions.base(context, model.node)
    hidden = [*request.of_unseen(context, given), *request.of_dicts(context, given)]
    yield from configured.checked(context, model, hidden)
    yield from request.of_seen(given)
    for option in given["model"]:
        yield from parameters.model(context, construction, option)
    added = {"use_responses_api": "True"}
    if versions.has_old_defaults(context, model.node):
        yield from _with_the_others(context, model)
        added = added if given["temperature"] else {"temperature": _OLD_TEMPERATURE, **added}
    for option in given["store"]:
        yield from storing.explicit(context, construction, option)
    if not context.settings.store and not given["store"]:
        added["store"] = "False"
    elif not context.settings.store and not all(option.is_item for option in given["store"]):
        message = "`store` may be left unset, and there is no place for a default"
        raise CannotRewrite(model.node, message)
    if name_given := model.name_given:
        written = "".join(f", {name}={value}" for name, value in added.items())
        yield Wrap(name_given, (INIT, "("), (f"{written})",), inner=True)
        return
    call = _own_call(context, model)
    keywords = {each for each in call.args if each.keyword}
    last = next((option for option in reversed(list(given)) if option.node in keywords), None)
    spread = call.args[-1] if last and call.args[-1].star == "**" else None
    for name, value in added.items():
        yield Append(call, last.like(name, value) if last else (f"{name}={value}",), spread)


def _own_call(context: Context, model: Model) -> cst.Call:
    """The call that takes the switch: the model's own or, if there is one, that of its partial."""
    use = model.use
    call = use.cell.owner.node if isinstance(use.cell.owner, Bound) else use.node
    if not isinstance(call, cst.Call):
        raise CannotRewrite(use.node, "there is no place for `use_responses_api=True`")
    makers = filter(_has_the_switch, context.present(use.cell))
    if len({getattr(each, "path", "").rpartition(".")[2] for each in makers}) > 1:
        raise CannotRewrite(call, "this call may make the model of OpenAI or that of Azure")
    for other in context.present(use.cell):
        is_own = model.subclass is not None or _has_the_switch(other)
        if not is_own and not testcode.holds(context, other.node):
            made = context.code(other.node or call)
            raise CannotRewrite(call, f"this call may also make {made}, which has no such switch")
    return call


def _has_the_switch(maker: Value) -> bool:
    path = getattr(maker, "path", None) or ""
    return path.startswith("langchain_openai.") or langchain.short_name(path) == langchain.INIT


def _with_the_others(context: Context, model: Model) -> Steps:
    """The higher pin changes the defaults of every model, so none may stay as it is written."""
    for other in models.in_project(context):
        is_affected = other.maker.startswith("langchain_openai.") or other.method == langchain.INIT
        if is_affected and other is not model:
            yield Needs(other, model.node)
    for path, _ in models.imports_of_the_router(context):
        message = f"the switch needs langchain-openai 0.3, which has other defaults for {path}"
        fix = "Upgrade to langchain-openai 0.3 or later, and run again."
        yield Problem("pin-conflict", model.node, message, fix=fix, final=True)
