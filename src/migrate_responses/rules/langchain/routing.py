"""The model stays on LangChain's code for chat, and the adapter routes the clients under it.

Replies keep chat's shape, so nothing that gets the model or a reply has to be known.
"""

from dataclasses import replace

import libcst as cst

from migrate_responses import pins
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Bound, Use
from migrate_responses.queries import testcode, unseen
from migrate_responses.rewrite.edits import Append, Replace, Verbatim, Wrap
from migrate_responses.rewrite.imports import is_lazy
from migrate_responses.rules.common import adapting
from migrate_responses.rules.conversion import chat_only, handover
from migrate_responses.rules.conversion import routing as of_the_sdk
from migrate_responses.rules.langchain import agents, models, switch, versions, walk
from migrate_responses.rules.langchain.models import ROUTER, Model
from migrate_responses.rules.request import parameters
from migrate_responses.sdk import keywords, langchain

_SDK = "openai"
_OWN_CLIENTS = ("client", "async_client", "root_client", "root_async_client")
_URL_FIELDS = {"base_url", "openai_api_base", "azure_endpoint"}
_SENT = (*keywords.CHAT_ONLY, *keywords.LIMITS, "model", "extra_body")


def routed(context: Context, model: Model) -> Steps:
    if reason := _obstacle(context, model):
        yield Problem(switch.MODEL, model.node, reason, final=True)
        return
    if versions.is_on_the_old_sdk(context, model.node):
        message = "routing needs the SDK's clients, and this LangChain runs on the SDK before 1.0"
        fix = "Upgrade LangChain and the SDK, and run again."
        yield Problem("pin-conflict", model.node, message, fix=fix, final=True)
    yield Floor(handover.STREAM_FLOOR, _SDK)
    for option in model.options:
        if version := keywords.first_sdk(option.name, "create"):
            yield Floor(version, _SDK)
    for use in model.constructions:
        call = cst.ensure_type(use.node, cst.Call)
        router, maker = adapting.function(context, ROUTER, call), context.tree.text(call.func)
        if model.name_given:
            yield Wrap(model.name_given, (router, "(", switch.INIT, ", "), (")",))
        else:
            yield Replace(call.func, (router,))
            yield Append(call, (Verbatim(maker),), next(iter(call.args), None))
    message = f"the model goes through `{ROUTER}`"
    yield Problem("adapter-added", model.node, message, adapting.ROUTING, severity="note")


def _obstacle(context: Context, model: Model) -> str | None:
    given, subclass = model.options, model.subclass
    made = model.constructions if model.requests else []
    if not made or not all(_is_written_as_a_call(context, use) for use in made):
        return "routing needs the calls that make this model, and the source does not show them"
    if given["use_responses_api"]:
        return "the program itself chooses the API, with `use_responses_api`"
    if any(given[name] for name in _OWN_CLIENTS):
        return "routing would change a client that the program hands to the model"
    if subclass and not _URL_FIELDS.isdisjoint({*subclass.fields, *subclass.bound}):
        return "this subclass sets a host of its own"
    if model.method == langchain.INIT:
        if given["configurable_fields"] or not (given["model"] or given.unseen):
            return "LangChain makes this model anew for each run, so routing cannot reach it"
    is_sure_of_the_sdk = model.maker.startswith("langchain_openai.")
    if not is_sure_of_the_sdk and not _has_the_sdk(context, model):
        return "the adapter needs the OpenAI SDK, which the project may run without"
    return None


def _is_written_as_a_call(context: Context, use: Use) -> bool:
    """False where other code is asked to make the model, as with `to_thread(ChatOpenAI)`."""
    if not isinstance(use.node, cst.Call):
        return False
    if use.kind == "argument":  # a model's name
        return True
    callee, owner = context.graph.cell(use.node.func), use.cell.owner
    return use.cell is callee or (isinstance(owner, Bound) and owner in context.present(callee))


def _has_the_sdk(context: Context, model: Model) -> bool:
    """Whether the project requires it, or some module of its own cannot load without it."""
    project, path = context.project, context.tree.source(model.node).path
    stated = {
        package: [r for r in pins.allowed(project, path, package).stated if not r.is_optional]
        for package in (_SDK, langchain.PACKAGE, "langchain")
    }
    if stated[_SDK] or stated[langchain.PACKAGE]:
        return True
    if any(_SDK in each.place.source.partition("#")[0] for each in stated["langchain"]):
        return True  # `langchain[openai]`
    if model.providers <= set(langchain.PROVIDERS) and not stated["langchain"]:
        return True
    paths = (p for p in project.containing(b"openai") if not testcode.is_collected(p))
    return any(is_lazy(each) is False for each in filter(None, map(context.graph.source, paths)))


def some_client_moves(context: Context, model: Model) -> Steps:
    return of_the_sdk.some_destination_moves(context, switch.destinations(context, model))


def some_request_moves(context: Context, model: Model) -> Steps:
    for construction in model.requests:
        yield from _in_every_request(context, construction)
        for stop in model.options["stop"] if "stop" in context.settings.drop else ():
            if context.tree.holds(model.node, stop.node):  # the adapter drops no `stop`
                yield from parameters.lacking(context, replace(stop, home=None), "stop")
    uses = [use for value in model.values for use in unseen.uses_of(context, value)]
    uses = [use for use in uses if use.kind not in walk.LOOKS]
    if uses and all(_adds_stop(context, use) for use in uses):
        message = "every request of the model has `stop`, which Responses lacks"
        yield Problem(
            "unsupported-parameter", uses[0].node, message, fix=agents.FIX, by_absence=True
        )


def _in_every_request(context: Context, construction: Request) -> Steps:
    """The SDK's rule judges the options that LangChain sends on, under the SDK's names."""
    sent = Request(construction.site, construction.use)
    sent.options = Options()
    for name in _SENT:
        for option in construction.options[name]:
            is_written_here = context.tree.holds(construction.call.node, option.node)
            home = None if is_written_here else option.home
            sent.options.by_name[name].append(replace(option, name=name, home=home))
    return chat_only.obstacles(context, sent)


def _adds_stop(context: Context, use: Use) -> bool:
    """Whether each request that comes from this use of a model has `stop`."""
    calls = walk.calls_of(context, use) if use.kind == "attribute" else []
    if not calls:
        return agents.bound_option(context, use) == "stop"
    stops = [models.options_of(context, call)["stop"] for call in calls]
    return all(each and not context.may_be_absent(each[0].cell) for each in stops)
