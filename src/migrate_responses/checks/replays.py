"""The output of a model that reasons, sent back in part or with empty fields."""

from migrate_responses.checks import calls, filters, models, reads, sent
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import ResponsePart
from migrate_responses.checks.sent import Problems, Typed, fault
from migrate_responses.flow.model import GAP, Cell, Outside, Use, Value

_MAY_BE_REASONING = (None, GAP, "reasoning", "item_reference")
_KEEP_EMPTY_FIELDS = ("mode", "by_alias")


def check(call: ResponsesCall) -> Problems:
    if not models.always_reasons(call) or not sent.is_new_input(call, check):
        return
    written, objects = sent.typed_items(call), sent.object_items(call)
    for value, cell in objects:
        if dump := _plain_dump(call, value, cell):
            message = "this dump gives a reasoning item `status=None`, which the API refuses"
            yield fault("replayed-dump", dump.node, message)
    if not any(kind in _MAY_BE_REASONING for kind, _ in written):
        yield from _without_reasoning(call, written, objects)
    if len(objects) == 1 and all(kind not in (None, "function_call") for kind, _ in written):
        yield from _reasoning_alone(call, *objects[0])


def _is_reasoned(call: ResponsesCall, cell: Cell, part: ResponsePart) -> bool:
    """Whether only this part of the results of models that reason gets here."""
    makers = reads.makers(call, cell, part)
    return bool(makers) and all(models.always_reasons(calls.other(call, use)) for use in makers)


def _plain_dump(call: ResponsesCall, value: Value, at: Cell) -> Use | None:
    """The dump that made this dict, if it may be of reasoning and no code tidies it."""
    context, dump = call.context, _dump_behind(call, value)
    method = dump.cell.maker if dump else None
    if not dump or not dump.call or not method or method.key not in ("model_dump", "dict"):
        return None
    if any(argument.name not in _KEEP_EMPTY_FIELDS for argument in dump.call.arguments):
        return None
    ways = [(value, at)]
    if _is_reasoned(call, method.cell, "item"):
        ways += [(item, method.cell) for item in context.present(method.cell)]
    elif not _is_reasoned(call, method.cell, "result"):
        return None
    is_unfiltered = all(filters.is_unfiltered(context, *way) for way in ways)
    return dump if is_unfiltered and sent.is_left_alone(call, value) else None


def _dump_behind(call: ResponsesCall, value: Value) -> Use | None:
    """The call that dumped this item, by itself or with the whole response."""
    holders = [value]
    for _ in range(2 if reads.is_only(call, call.context.graph.holding(value), "item") else 0):
        uses = (each.use for each in holders if isinstance(each, Outside) and each.use)
        holders = [holder for use in uses for holder in call.context.present(use.cell)]
    return holders[0].use if len(holders) == 1 and isinstance(holders[0], Outside) else None


def _reasoning_alone(call: ResponsesCall, item: Value, at: Cell) -> Problems:
    context = call.context
    if at.node and _is_reasoned(call, at, "first item") and sent.is_untested(context, item, at):
        if filters.is_unfiltered(context, item, at):
            message = "`output[0]` is the reasoning, and is sent back without the item after it"
            yield fault("missing-reasoning", at.node, message)


def _without_reasoning(
    call: ResponsesCall, written: list[Typed], objects: list[tuple[Value, Cell]]
) -> Problems:
    """Items that are sent back with their ids, where nothing that is sent can be reasoning."""
    if not all(_is_another_item(call, value, cell) for value, cell in objects):
        return
    replayed = [cell.node for _, cell in objects if cell.node]
    for fields in (fields for kind, fields in written if kind == "function_call"):
        ids = [option for option in fields["id"] if _is_reasoned(call, option.cell, "item id")]
        replayed += [option.node for option in ids if sent.is_sent(call, fields, option)]
    if replayed and sent.is_whole_conversation(call):
        message = "this item is sent back without the reasoning item that came with it"
        yield fault("missing-reasoning", replayed[0], message)


def _is_another_item(call: ResponsesCall, value: Value, at: Cell) -> bool:
    """Whether it is an output item other than reasoning, or a dump of one, that keeps its id."""
    context = call.context
    itself, use = context.graph.holding(value), value.use if isinstance(value, Outside) else None
    if use and use.call and use.cell.maker and reads.is_only(call, itself, "item dump"):
        is_whole = all(each.name not in ("exclude", "include") for each in use.call.arguments)
        cell = use.cell.maker.cell
        items = context.present(cell) if is_whole and sent.is_left_alone(call, value) else []
        return bool(items) and all(_is_another_item(call, item, cell) for item in items)
    if not _is_reasoned(call, itself, "item"):
        return False
    is_changed = any(each.kind == "set-attribute" for each in context.graph.uses(value))
    return not is_changed and filters.is_never_reasoning(context, value, at)
