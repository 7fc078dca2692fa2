"""Judge a library's settings by its table, wherever they are written."""

from collections.abc import Iterable
from dataclasses import replace

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import ESCAPES, GAP, Cell, Constant, Container, Outside, Value
from migrate_responses.flow.queries import paths, reflection
from migrate_responses.queries import unseen
from migrate_responses.rules.client import endpoints
from migrate_responses.rules.common import removing
from migrate_responses.rules.request import limits
from migrate_responses.rules.switches import members
from migrate_responses.sdk import providers
from migrate_responses.sdk.keywords import SHARED
from migrate_responses.sdk.switches import Library, Refused
from migrate_responses.settings import DROPPABLE

_PASSED_ON = ("extra_args", "extra_body")
_SAME_ON_BOTH = (*SHARED, "user", "store")


def read(context: Context, library: Library, cell: Cell) -> list[Options]:
    """The settings that can arrive: dicts, and objects of the library's classes for settings."""
    return [of_value(context, library, value, cell) for value in context.present(cell)]


def of_value(context: Context, library: Library, value: Value, cell: Cell) -> Options:
    if isinstance(value, Container) and value.keyed:
        return options.of_dict(context, value)
    use = value.use if isinstance(value, Outside) else None
    if not use or not use.call or not is_settings(context, library, value):
        return Options(unseen=[(value, cell)])
    found = options.of_arguments(context, use.call.arguments)
    for argument in use.call.positional:
        found.unseen += ((each, argument.cell) for each in context.present(argument.cell))
    later = [*options.written_into(context, value), *assigned(context, value)]
    for option in later:
        found.by_name[option.name].append(option)
    return found


def is_settings(context: Context, library: Library, value: Value) -> bool:
    return (members.maker(context, library, value) or "").endswith("ModelSettings")


def assigned(context: Context, value: Value) -> list[Option]:
    """The attributes that the project sets on an object."""
    return [
        Option(str(use.key), use.given, use.node, context.tree)
        for use in context.graph.uses(value)
        if use.kind == "set-attribute" and use.given
    ]


def judge(context: Context, library: Library, found: Iterable[Options]) -> Steps:
    for given in found:
        for value, cell in given.unseen:
            yield from unseen.source(context, value, cell, "unseen-settings", "a setting")
        for container in given.dicts:
            yield from _changed_unseen(context, library, container)
        yield from (Then(_setting, library, option) for option in given)


def chat_only_models(context: Context, cells: Iterable[Cell]) -> Steps:
    for cell in cells:
        for name in sorted(context.graph.strings(cell)):
            bare = name.rpartition("/")[2].rpartition(":")[2]
            if cell.node and providers.matches(bare, providers.CHAT_ONLY_MODELS):
                message = f"`{bare}` is served by Chat Completions only"
                yield Problem("chat-only-model", cell.node, message)


def may_reason(models: set[str]) -> bool:
    """Whether one of these models reasons, or the source does not name it."""
    bare = (name.rpartition(":")[2] for name in models or {GAP})
    return any(GAP in name or providers.matches(name, providers.REASONING_MODELS) for name in bare)


def _setting(context: Context, library: Library, option: Option) -> Steps:
    if option.name in library.refused:
        yield from _refused(context, library, option, library.refused[option.name])
    elif option.name in library.limits:
        yield from _limit(context, library, option)
    elif option.name == "extra_query":
        yield from endpoints.query(context, [option])
    elif option.name in _PASSED_ON:
        yield from _passed_on(context, library, option)


def _refused(context: Context, library: Library, option: Option, refused: Refused) -> Steps:
    """A value that changes nothing stays, as the library leaves it out."""
    reflection.find_writers(context.graph, option.cell)
    values = (v for v in context.present(option.cell) if not _is_idle(context, v, refused.idle))
    if value := next(values, None):
        flag = f"--drop {refused.drop}" if refused.drop in DROPPABLE else None
        message = f"`{option.name}` is set, and on Responses {library.title} {refused.effect}"
        trail = paths.trail(value, option.cell)
        yield Problem("blocking-setting", option.node, message, flag, trail=trail)
        if flag and context.settings.grants(flag):
            yield from _drop(context, library, option)


def _drop(context: Context, library: Library, option: Option) -> Steps:
    """A setting that others share stays written for them, if the library leaves it out anyway."""
    if _is_private(context, library, option):
        yield from removing.discard(context, option)
    yield from removing.ignored_parameter(context, option)


def _limit(context: Context, library: Library, option: Option) -> Steps:
    steps = list(limits.raised(context, option))
    yield from steps
    if steps and not _is_private(context, library, option):
        message = f"`{option.name}` must rise, but other code gets the same settings"
        yield Problem("shared-shape", option.node, message)


def _is_private(context: Context, library: Library, option: Option) -> bool:
    """Whether the option goes to one call of the library, and nothing else looks at it."""
    holders: list[Value] = [option.home] if option.home else []
    if isinstance(option.holder, cst.Call) and context.graph.knows(option.holder):
        made = context.present(option.holder)
        holders += (value for value in made if is_settings(context, library, value))
    holders += option.home.included_by if option.home else []
    uses = [use for holder in holders for use in context.graph.uses(holder)]
    takers = {use.node for use in uses if use.kind in ESCAPES}
    is_read = any(use.kind in ("item", "attribute", "delete", "compare") for use in uses)
    return option.is_item and len(takers) <= 1 and not is_read


def _passed_on(context: Context, library: Library, option: Option) -> Steps:
    """These go to the server as they are, so may hold only what both APIs take."""
    for given in read(context, library, option.cell):
        if given.unseen:
            message = f"`{option.name}` may hold fields that only Chat Completions takes"
            yield Problem("unseen-settings", option.node, message)
        for field in given:
            can_go = field.name in DROPPABLE and _is_private(context, library, field)
            flag = f"--drop {field.name}" if can_go else None
            if field.name not in _SAME_ON_BOTH:
                message = f"`{field.name}` in `{option.name}` is not part of Responses"
                yield Problem("blocking-setting", field.node, message, flag)
            if flag and context.settings.grants(flag):
                yield from _drop(context, library, field)


def _is_idle(context: Context, value: Value, idle: tuple[object, ...]) -> bool:
    if isinstance(value, Container):
        return bool(idle) and not context.graph.entries(value)
    return isinstance(value, Constant) and value.value in idle


def _changed_unseen(context: Context, library: Library, container: Container) -> Steps:
    for use in context.graph.uses(container):
        is_own = (
            use.kind == "argument" and use.given and members.called(context, library, use.given)
        )
        is_assigned = (
            isinstance(use.node, cst.Attribute) and use.node.attr.value == "model_settings"
        )
        if unseen.may_modify(context, use) and not is_own and not is_assigned:
            problem = unseen.escape(context, use, "unseen-settings", "a dict of settings")
            yield replace(problem, message=f"{problem.message}, which may add to it")
