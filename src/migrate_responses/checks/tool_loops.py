"""Tool loops that do not pair a call with its output, or that replay a result's items wrongly."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.checks import models, reads, sent
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.events import compared_strings
from migrate_responses.checks.sent import Problems, dicts_in, fault, is_dict
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import GAP, Cell, Computed, Constant, Outside, Use, Value
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.queries import reads as fields_read
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_CALL, _OUTPUT = "function_call", "function_call_output"


def check(call: ResponsesCall) -> Problems:
    context = call.context
    if not sent.is_new_input(call, check):
        return
    written = [
        (kind_of(context, f), f)
        for f in dicts_in(context, call.options["input"])
        if f["type"] or f.unseen
    ]
    others = [
        (value, cell)
        for value, cell in sent.input_items(call)
        if not is_dict(value) and not isinstance(value, Constant | Computed)
    ]
    yield from _call_ids(call, written)
    if not others:
        yield from _unpaired(call, written)
    if (others or written) and models.always_reasons(call):
        yield from _plain_dumps(call, others)
        yield from _without_reasoning(call, written, others)


def _call_ids(call: ResponsesCall, written: list[tuple[str | None, Options]]) -> Problems:
    """A program that writes the call's item too, with that id, pairs them all the same."""
    wrong = [
        (kind, option)
        for kind, fields in written
        for option in fields["call_id"]
        if reads.is_only(call, option.cell, "item id")
    ]
    if all(kind != _CALL for kind, _ in wrong):
        for option in (option for kind, option in wrong if kind == _OUTPUT):
            yield fault("wrong-call-id", option.node, "`call_id` is given the item's `id`")


def _unpaired(call: ResponsesCall, written: list[tuple[str | None, Options]]) -> Problems:
    """For an input that holds nothing but dicts, all of whose types are known."""
    kinds = {kind for kind, _ in written}
    if kinds & {None, GAP, "item_reference"} or len(kinds & {_CALL, _OUTPUT}) != 1:
        return
    kind, fields = next(pair for pair in written if pair[0] in (_CALL, _OUTPUT))
    if sent.is_whole_conversation(call) and sent.is_sent(call, fields, fields["type"][0]):
        other = _CALL if kind == _OUTPUT else _OUTPUT
        message = f"this `{kind}` is sent, and no `{other}` ever joins the input"
        fix = "" if kind == _OUTPUT else f"Add a `{_OUTPUT}` with the same `call_id`."
        yield fault("unpaired-call", fields["type"][0].node, message, fix)


def _plain_dumps(call: ResponsesCall, others: list[tuple[Value, Cell]]) -> Problems:
    """Dumps of reasoning items that keep their empty fields, and that no code tidies."""
    context = call.context
    for value, cell in others:
        use = _dump_behind(call, value)
        method = use.cell.maker if use and use.call else None
        if not use or not use.call or not method or method.key not in ("model_dump", "dict"):
            continue
        is_plain = all(argument.name in ("mode", "by_alias") for argument in use.call.arguments)
        if not is_plain or not reads.is_only(call, method.cell, "item", "result"):
            continue
        is_of_an_item = reads.is_only(call, method.cell, "item")
        items = (
            [(item, method.cell) for item in context.present(method.cell)]
            if is_of_an_item
            else [(value, cell)]
        )
        if sent.is_left_alone(call, value) and all(
            _is_unfiltered(context, *each) for each in items
        ):
            message = "this dump gives a reasoning item `status=None`, which the API refuses"
            yield fault("replayed-dump", use.node, message)


def _dump_behind(call: ResponsesCall, value: Value) -> Use | None:
    """The call that dumped this item, by itself or with the whole response."""
    holders = [value]
    for _ in range(2 if reads.is_only(call, call.context.graph.holding(value), "item") else 0):
        uses = (each.use for each in holders if isinstance(each, Outside) and each.use)
        holders = [holder for use in uses for holder in call.context.present(use.cell)]
    return holders[0].use if len(holders) == 1 and isinstance(holders[0], Outside) else None


def _is_unfiltered(context: Context, item: Value, at: Cell) -> bool:
    """Whether the item gets here past no test that names it, apart from one for having a dump."""
    for name in (cell.node for cell in paths.route(item, at) if isinstance(cell.node, cst.Name)):
        for test, _ in _tests_before(context, name):
            words = context.tree.text(test)
            if nodes.is_variable_in(words, name.value) and "model_dump" not in words:
                return False
    return True


def _without_reasoning(
    call: ResponsesCall, written: list[tuple[str | None, Options]], others: list[tuple[Value, Cell]]
) -> Problems:
    """Items that are sent back with their ids, where nothing that is sent can be reasoning."""
    if any(kind in (None, GAP, "reasoning", "item_reference") for kind, _ in written):
        return
    firsts = [cell for _, cell in others if reads.is_only(call, cell, "first item")]
    if (
        len(firsts) == len(others) == 1
        and all(kind != _CALL for kind, _ in written)
        and firsts[0].node
    ):
        if sent.is_untested(call.context, *others[0]) and _is_unfiltered(call.context, *others[0]):
            message = "`output[0]` is the reasoning, and is sent back without the item after it"
            yield fault("missing-reasoning", firsts[0].node, message)
    if not all(_is_item_but_no_reasoning(call, value, cell) for value, cell in others):
        return
    replayed = [cell.node for _, cell in others]
    for kind, fields in written:
        ids = [o for o in fields["id"] if kind == _CALL and reads.is_only(call, o.cell, "item id")]
        replayed += [option.node for option in ids if sent.is_sent(call, fields, option)]
    if replayed and replayed[0] and sent.is_whole_conversation(call):
        message = "this item is sent back without the reasoning item that came with it"
        yield fault("missing-reasoning", replayed[0], message)


def _is_item_but_no_reasoning(call: ResponsesCall, value: Value, at: Cell) -> bool:
    """Whether it is an output item, and each of its ways here passes a test that bars reasoning."""
    context = call.context
    itself = context.graph.holding(value)
    if reads.is_only(call, itself, "item dump") and isinstance(value, Outside) and value.use:
        method, dump = value.use.cell.maker, value.use.call
        if not method or not dump or any(a.name in ("exclude", "include") for a in dump.arguments):
            return False
        items = context.present(method.cell) if sent.is_left_alone(call, value) else []
        return bool(items) and all(_is_item_but_no_reasoning(call, i, method.cell) for i in items)
    if not reads.is_only(call, itself, "item"):
        return False

    def before(cell: Cell) -> list[Cell]:
        if cell.node and _bars_reasoning(context, cell.node):
            return []
        return [source for source in cell.sources if value in source.values]

    is_changed = any(use.kind == "set-attribute" for use in context.graph.uses(value))
    return not is_changed and value.cells[0] not in reach([at], before)


def _bars_reasoning(context: Context, node: Node) -> bool:
    """Whether this read of a name is done only if its `type` is another than "reasoning"."""
    name = node.value if isinstance(node, cst.Name) else None
    for test, holds in _tests_before(context, node) if name else ():
        compared = (
            nodes.comparison(context.tree, test.left) if isinstance(test, cst.Comparison) else None
        )
        read = fields_read.written(compared[0].left) if compared else None
        if compared and read and (nodes.dotted(read[0]), read[1]) == (name, "type"):
            types = compared_strings(context, compared[0].left)
            is_among = isinstance(compared[1], cst.Equal | cst.In) == holds
            if GAP not in types and is_among != ("reasoning" in types):
                return True
    return False


def _tests_before(context: Context, node: Node) -> Iterator[tuple[Node, bool]]:
    """The tests that lead to the node, those of a comprehension too, each with its result."""
    tests = list(conditions.on_the_way(context.graph, node))
    comprehension = context.tree.enclosing(node, cst.ListComp, cst.GeneratorExp)
    if comprehension and context.tree.holds(comprehension.elt, node):
        tests += [
            (each.test, True) for each in context.tree.within(comprehension.for_in, cst.CompIf)
        ]
    for test, holds in tests:
        if isinstance(test, cst.BooleanOperation) and isinstance(test.operator, cst.And) == holds:
            tests += [(test.left, holds), (test.right, holds)]
        yield test, holds
