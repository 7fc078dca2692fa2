"""pydantic-ai: the model's class or the prefix of its name, and `openai_store`."""

from collections.abc import Iterator
from functools import partial

import libcst as cst
from packaging.version import Version

from migrate_responses import pins
from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Floor, Needs, Problem, Skip, Steps
from migrate_responses.flow.model import Cell, Computed, Constant, Outside, Use, Value
from migrate_responses.queries import doubles, installed, mentions, signs, unseen
from migrate_responses.rewrite.edits import Append, CannotRewrite, Imported, Replace, Wrap
from migrate_responses.rules.client.destinations import UNKNOWN
from migrate_responses.rules.client.hosts import Destination
from migrate_responses.rules.switches import (
    classes,
    hosts,
    members,
    patches,
    prefixes,
    settings,
    transcripts,
)
from migrate_responses.rules.switches.runs import Runs
from migrate_responses.rules.switches.switch import Selector, Switch, switch_at
from migrate_responses.sdk import providers, switches
from migrate_responses.sdk.switches import PYDANTIC_AI
from migrate_responses.syntax.tree import Node

_MODULE = "pydantic_ai.models.openai"
_SETTINGS = "OpenAIResponsesModelSettings"
_PREFIX = "openai-responses:"
_MOVABLE = ("openai-chat:", "openai:", "", "azure:")
_DIRECT = (
    "model_request",
    "model_request_sync",
    "model_request_stream",
    "model_request_stream_sync",
)
_TAKE_NAMES = ("Agent", "FallbackModel", "infer_model", *_DIRECT)
_RUNS = ("run", "run_sync", "run_stream", "run_stream_sync", "run_stream_events", "iter")


def _model(context: Context, switch: Switch) -> Steps:
    if not switch.requests:
        yield classes.subclassed(context, switch)
        return
    found = _hosts(context, switch.node, switch.options)
    if skip := hosts.skip(context, found):
        yield skip
    name = switch.requests[0].call.keyword("model_name", 0)
    models = context.graph.strings(name.cell) if name else set()
    runs = Runs(context, PYDANTIC_AI, given=[switch.options])
    for model in switch.made:
        runs.follow(model, "model")
    yield from hosts.judge(context, switch.node, found, models)
    yield from settings.chat_only_models(context, [name.cell] if name else [])
    yield from _checks(context, switch, runs, models)
    yield from patches.replaced(context, PYDANTIC_AI.chat_classes)
    for option in (*switch.options["profile"], *switch.options["system_prompt_role"]):
        message = f"`{option.name}` describes how the model behaves on Chat Completions"
        yield Problem("blocking-setting", option.node, message)
    yield from classes.swap(context, switch)
    yield from _unstored(context, switch, "settings")


def _hosts(context: Context, node: Node, given: Options) -> list[Destination]:
    found: list[Destination] = []
    for option in given["provider"]:
        for value in context.present(option.cell):
            found += _of_provider(context, value, option)
    return found if given["provider"] else hosts.of_provider(context, node, given)


def _of_provider(context: Context, value: Value, option: Option) -> list[Destination]:
    use = value.use if isinstance(value, Outside) else None
    made = members.maker(context, PYDANTIC_AI, value)
    name = (
        str(value.value) if isinstance(value, Constant) else (made or "").removesuffix("Provider")
    )
    given = options.of_arguments(context, use.call.arguments if use and use.call else ())
    node = value.node or option.node
    if name.lower() in ("openai", "openai-chat", "azure"):
        return hosts.of_provider(context, node, given, is_azure=name.lower() == "azure")
    if name:
        message = f"the provider is {context.code(node)}, not OpenAI or Azure"
        return [Destination("host", node, (Problem("other-host", node, message),), serves=False)]
    problems = unseen.source(context, value, option.cell, "unknown-client", "the provider", UNKNOWN)
    return [Destination("unknown", node, tuple(problems))]


def _find_names(context: Context, paths: list[str]) -> Iterator[Use]:
    """The calls that are given a model by a name that means Chat Completions."""
    calls = members.calls(context, PYDANTIC_AI, _TAKE_NAMES, paths)
    for agent in [value for use in calls for value in context.graph.results(use)]:
        for read in context.graph.uses(agent):
            if read.kind == "attribute" and read.key in (*_RUNS, "override") and read.result:
                calls += (use for use in read.result.uses if use.kind == "call")
    for use in dict.fromkeys(calls):
        cells = _names_given(context, use)
        names = {name for cell in cells for name in context.graph.strings(cell)}
        names.update(sign.text for cell in cells for sign in signs.suggested(context, cell))
        if any(_chat_prefix(context, use.node, name) is not None for name in names):
            yield use


def _names_given(context: Context, use: Use) -> list[Cell]:
    assert use.call is not None
    callee = members.called(context, PYDANTIC_AI, use.cell)
    count = None if callee == "FallbackModel" else int(callee in _TAKE_NAMES)
    named = options.of_arguments(context, use.call.arguments)["model"]
    return [each.cell for each in use.call.positional[:count]] + [each.cell for each in named]


def _chat_prefix(context: Context, node: Node, name: str) -> str | None:
    """The start of the name, if it selects Chat Completions in the project's version."""
    if ":" in name and name.partition(":")[0] in switches.PYDANTIC_CHAT_PROVIDERS:
        return name[: name.index(":") + 1]
    is_bare = providers.matches(name, switches.OPENAI_MODELS)
    if is_bare or name.startswith("openai:"):
        if _is_below(context, node, switches.PYDANTIC_RESPONSES_BY_DEFAULT):
            return "" if is_bare else "openai:"
    return None


def _named(context: Context, switch: Switch) -> Steps:
    callee = members.called(context, PYDANTIC_AI, switch.use.cell) or ""
    cells = _names_given(context, switch.use)
    names = {name for cell in cells for name in context.graph.strings(cell)}
    if all(_chat_prefix(context, switch.node, name) not in (None, *_MOVABLE) for name in names):
        message = f"`{min(names).partition(':')[0]}:` selects a host other than OpenAI's"
        yield Skip(Problem("other-host", switch.node, message, severity="note"))
    runs = Runs(context, PYDANTIC_AI)
    runs.take(switch.use, callee)
    if callee not in _TAKE_NAMES:
        runs.take_owners(switch.use)
    yield from hosts.judge(context, switch.node, _hosts(context, switch.node, Options()), set())
    yield from settings.chat_only_models(context, cells)
    yield from _checks(context, switch, runs, names)
    for cell in cells:
        for value in context.present(cell):
            yield from _renamed(context, switch, value, cell)
    overrides = [call.node for call, name in runs.calls.items() if _replaces_settings(call, name)]
    overrides += [
        o.node for o in runs.options("model_settings") if isinstance(o.node, cst.Attribute)
    ]
    if callee in ("Agent", *_DIRECT, *_RUNS) and not overrides:
        yield from patches.inspected(context, (callee,))
        if callee == "Agent" or not any(given["openai_store"] for given in runs.settings()):
            yield from _unstored(context, switch, "model_settings")
    elif not context.settings.store:
        message = "no settings here are sure to reach the model, so responses would be stored"
        fix = "Give it an `OpenAIChatModel` in place of the name and run again, or pass `--store`."
        yield Problem(
            "stored-responses", next(iter(overrides), switch.node), message, "--store", fix
        )


def _replaces_settings(use: Use, name: str) -> bool:
    return name == "override" and bool(use.call and use.call.keyword("model_settings"))


def _find_strays(context: Context, paths: list[str]) -> Iterator[Use]:
    """Where a name for chat goes to anything but a call that `_find_names` knows."""
    for path in paths:
        if not installed.is_the_projects(context, path, PYDANTIC_AI.module):
            for node in mentions.in_file(context, path, """["']openai-chat:"""):
                values = context.graph.origins(node) if context.graph.knows(node) else []
                uses = [u for value in values for u in context.graph.uses(value)]
                leaving = [use for use in uses if use.kind in ("argument", "stored")]
                if leaving and not any(_goes_to_the_library(context, use) for use in leaving):
                    yield Use("unmodelled", node, context.graph.cell(node))


def _stray(context: Context, switch: Switch) -> Steps:
    message = f"{context.code(switch.node)} selects Chat Completions for runs that cannot be seen"
    yield Problem("unseen-settings", switch.node, message, by_absence=True)


def _goes_to_the_library(context: Context, use: Use) -> bool:
    callee = use.given if use.kind == "argument" else None
    return callee is not None and members.called(context, PYDANTIC_AI, callee) is not None


def _renamed(context: Context, switch: Switch, value: Value, cell: Cell) -> Steps:
    """Another provider's name may stay beside it, as that ignores OpenAI's settings."""
    if members.maker(context, PYDANTIC_AI, value) or doubles.is_double(context, value):
        return
    if isinstance(value, Computed) and isinstance(value.node, cst.BinaryOperation):
        for start in context.present(value.node.left):
            yield from _renamed(context, switch, start, cell)
        readers = context.graph.uses(value)
    else:
        readers, written = context.graph.uses(value), prefixes.opening(value)
        if written is None or (":" not in written and not isinstance(value, Constant)):
            yield from unseen.source(context, value, cell, "unseen-model", "the model's name")
            return
        old = _chat_prefix(context, switch.node, written)
        if old is None or old not in _MOVABLE:
            return
        if old == "azure:":
            raise CannotRewrite(switch.node, "the name leaves Azure's API version to configuration")
        yield prefixes.changed(context, value, old, _PREFIX)
    for use in readers:
        if _goes_to_the_library(context, use):
            yield Needs(switch_at(context, _NAMED, members.call_given(use)), use.node)
        elif not prefixes.only_passes(context, use, cell):
            message = f"the model's name must change, but is also used at {context.code(use.node)}"
            yield Problem("shared-shape", use.node, message)


def _checks(context: Context, switch: Switch, runs: Runs, models: set[str]) -> Steps:
    yield from runs.judge()
    yield from transcripts.readers(context, switch.node, models)
    yield from patches.of_the_endpoint(context)
    prompts = [
        [*(option.node for option in runs.options(name)), *runs.reads(name)]
        for name in ("system_prompt", "instructions")
    ]
    if all(prompts):
        message = "Responses gets `system_prompt` and `instructions` in the other order"
        yield Problem("blocking-setting", prompts[0][0], message, fix="Use only one of the two.")
    package, _ = _pin(context, switch.node)
    if _is_below(context, switch.node, switches.PYDANTIC_STABLE):
        message = f"the project holds {package} below 1.0, whose interface differs"
        yield Problem("pin-conflict", switch.node, message, fix=f"Upgrade {package} first.")
    elif not context.settings.store:
        yield Floor(switches.PYDANTIC_STORE_SETTING, package)
    streams = [call.node for call, name in runs.calls.items() if "stream" in name]
    streams += [option.node for option in runs.options("event_stream_handler")]
    streams += runs.reads("iter")
    if streams and _is_below(context, switch.node, switches.PYDANTIC_RESPONSES_BY_DEFAULT):
        message = f"with {package} 1, a stream of Responses that fails ends as if complete"
        fix = f"Upgrade {package} to {switches.PYDANTIC_RAISES_IN_STREAMS} or later, and run again."
        yield Problem("failed-stream", streams[0], message, fix=fix)
    elif streams:
        yield Floor(switches.PYDANTIC_RAISES_IN_STREAMS, package)


def _unstored(context: Context, switch: Switch, keyword: str) -> Steps:
    """Add `openai_store` to the settings that this call is given, unless they have it."""
    if context.settings.store:
        return
    given, call = switch.options[keyword], switch.node
    if not isinstance(call, cst.Call) or len(switch.uses) > 1 or any(o.home for o in given):
        raise CannotRewrite(call, "there is no place for `openai_store`")
    if not given:
        yield Append(call, (f"{keyword}=", Imported(_MODULE, _SETTINGS), "(openai_store=False)"))
        return
    written, values = given[0].value, context.present(given[0].cell)
    found = settings.read(context, PYDANTIC_AI, given[0].cell)
    is_inline = len(values) == 1 and values[0].node is written and not found[0].unseen
    stores = [option for each in found for option in each["openai_store"]]
    if any(options.may_be_absent(context, option) for option in stores):
        raise CannotRewrite(stores[0].node, "`openai_store` may be None, which now means stored")
    if is_inline and stores:
        return
    if options.is_unset(context, given[0]):
        yield Replace(written, (Imported(_MODULE, _SETTINGS), "(openai_store=False)"))
    elif is_inline and isinstance(written, cst.Dict):
        yield Append(written, ('"openai_store": False',))
    elif is_inline and isinstance(written, cst.Call):
        if settings.is_settings(context, PYDANTIC_AI, values[0]):
            yield classes.renamed(context, written.func, f"{_MODULE}.{_SETTINGS}")
        yield Append(written, ("openai_store=False",))
    elif options.may_be_absent(context, given[0]):
        yield Wrap(written, ('{"openai_store": False, **(',), (" or {})}",))
    else:
        yield Wrap(written, ('{"openai_store": False, **',), ("}",))


def _pin(context: Context, node: Node) -> tuple[str, pins.Allowed]:
    return _pin_of(context, context.tree.source(node).path)


@remembered
def _pin_of(context: Context, path: str) -> tuple[str, pins.Allowed]:
    """The package by which the project asks for the library."""
    found = [(p, pins.allowed(context.project, path, p)) for p in switches.PYDANTIC_PACKAGES]
    return max(found, key=lambda pair: (bool(pair[1].stated), pair[1].is_named))


def _is_below(context: Context, node: Node, version: str) -> bool:
    """Whether a pin or a lock keeps the project below this version. Without one it is current."""
    allowed, limit = _pin(context, node)[1], Version(version)
    return bool(allowed.holding_below(limit) or (allowed.locked and allowed.locked < limit))


_NAMED = Selector(PYDANTIC_AI, _find_names, _named)
SELECTORS = (
    Selector(PYDANTIC_AI, partial(classes.find, PYDANTIC_AI), _model),
    _NAMED,
    Selector(PYDANTIC_AI, _find_strays, _stray),
)
