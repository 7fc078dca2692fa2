"""What a Responses call surely sends.

The graph does not know the order of events, so a dict that is looked into or that also goes
elsewhere may well be converted on its way, or be meant for another API.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

import libcst as cst

from migrate_responses.checks import calls, guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import (
    ESCAPES,
    Cell,
    Class,
    Computed,
    Constant,
    Container,
    Function,
    Use,
    Value,
)
from migrate_responses.flow.queries import paths
from migrate_responses.queries import unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.rules.common.shapes import KEYED
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

Problems = Iterator[Problem]
Typed = tuple[str | None, Options]  # a dict and its `type`, if that is one known string

_TESTS = ("compare", "contains", "isinstance", "has", "unmodelled")
_HOLDERS = (cst.BaseSmallStatement, cst.WithItem, cst.BaseComp, cst.IfExp)
_KEPT_ON_THE_SERVER = ("previous_response_id", "conversation", "prompt", "extra_body")


def fault(code: str, node: Node, message: str, fix: str = "") -> Problem:
    return Problem(code, node, message, fix=fix, severity="fault")


def is_dict(value: Value) -> bool:
    return isinstance(value, Container) and value.shape == "dict"


def is_list(value: Value) -> bool:
    return isinstance(value, Container) and value.shape == "list"


def is_string(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, str)


def is_class(value: Value) -> bool:
    return isinstance(value, Class)


def is_plain_function(value: Value) -> bool:
    """A decorator may make anything of one."""
    return isinstance(value, Function) and not getattr(value.node, "decorators", ())


def dicts_in(context: Context, given: list[Option]) -> list[Options]:
    """The dicts that these options hold, themselves or in a list."""
    values = (value for option in given for value, _ in context.elements(option.cell))
    found = dict.fromkeys(v for v in values if isinstance(v, Container) and is_dict(v))
    return [options.of_dict(context, container) for container in found]


def is_new_input(call: ResponsesCall, asker: object) -> bool:
    """False if this asker has had the same input from another call, which bounds the work."""
    context, given = call.context, call.options["input"]
    key = (asker, frozenset(value for option in given for value in context.present(option.cell)))
    return context.answers.setdefault(key, call.use) is call.use


def input_items(call: ResponsesCall) -> list[tuple[Value, Cell]]:
    """What the lists in `input` hold, and any other value that is given in place of a list."""
    given = call.options["input"]
    return list(dict.fromkeys(pair for each in given for pair in call.context.elements(each.cell)))


def typed_items(call: ResponsesCall) -> list[Typed]:
    """The dicts in `input` that may have a `type`."""
    items = dicts_in(call.context, call.options["input"])
    return [(kind_of(call.context, item), item) for item in items if item["type"] or item.unseen]


def object_items(call: ResponsesCall) -> list[tuple[Value, Cell]]:
    """What `input` holds apart from text and the dicts that the source shows."""
    others = (pair for pair in input_items(call) if not is_dict(pair[0]))
    return [pair for pair in others if not isinstance(pair[0], Constant | Computed)]


def is_whole_conversation(call: ResponsesCall) -> bool:
    """Whether neither the server nor unseen code can add to what is seen to reach `input`."""
    context, given = call.context, call.options
    earlier = (option for name in _KEPT_ON_THE_SERVER for option in given[name])
    if given.unseen or any(context.present(option.cell) for option in earlier):
        return False
    values = (value for option in given["input"] for value in context.present(option.cell))
    lists = (value for value in values if isinstance(value, Container))
    layers = (layer for each in lists for layer in context.graph.layers(each))
    uses = (use for layer in layers for use in context.graph.uses(layer))
    return not any(unseen.may_modify(context, u) and not _goes_to_responses(call, u) for u in uses)


def is_always_given(context: Context, option: Option) -> bool:
    is_written = option.home is None or option.holder is option.home.node
    return is_written and not context.may_be_absent(option.cell)


def is_always(call: ResponsesCall, name: str, truth: bool) -> bool:
    """Whether the option is given on every path, and is nothing but this truth value."""
    context, given = call.context, call.options[name]
    values = [value for option in given for value in context.graph.origins(option.cell)]
    is_it = all(isinstance(value, Constant) and value.value is truth for value in values)
    return bool(values) and is_it and any(is_always_given(context, option) for option in given)


def is_sent(
    call: ResponsesCall, fields: Options, option: Option, right: Sequence[Option] = ()
) -> bool:
    """Whether a key gets to the call as it is, on some path, with no `right` one as its match."""
    context = call.context
    return (
        bool(context.present(option.cell))
        and not (option.home and is_inspected(call, fields, option.name))
        and not guards.has_alternative(context.tree, option.node, (each.node for each in right))
    )


def sent_wrongly(
    call: ResponsesCall, fields: Options, name: str, is_wrong: Callable[[Value], bool]
) -> list[Option]:
    """The options of this name that send a wrong value, unless another one may overwrite it."""
    context = call.context

    def has_wrong_value(option: Option) -> bool:
        wrong = filter(is_wrong, context.graph.origins(option.cell))
        return any(is_untested(context, value, option.cell) for value in wrong)

    given = fields[name]
    wrong = list(filter(has_wrong_value, given))
    if any(each not in wrong and not is_keyword_of_a_caller(each) for each in given):
        return []
    return [] if wrong and wrong[0].home and is_inspected(call, fields, name) else wrong


def unknown_words(
    call: ResponsesCall, fields: Options, name: str, known: Collection[str]
) -> Iterator[tuple[Option, str]]:
    """The strings outside a closed set that are sent, with no lookup or choice on their way."""

    def is_unknown(value: Value) -> bool:
        return isinstance(value, Constant) and is_string(value) and value.value not in known

    for option in sent_wrongly(call, fields, name, is_unknown):
        for value in filter(is_unknown, call.context.graph.origins(option.cell)):
            passed = (cell.node for cell in paths.route(value, option.cell))
            if not any(isinstance(node, cst.Call | cst.IfExp) for node in passed):
                yield option, str(getattr(value, "value", ""))


def is_keyword_of_a_caller(option: Option) -> bool:
    """Whether it comes through `**kwargs`, where each caller gives its own."""
    return bool(option.home) and isinstance(getattr(option.home, "node", None), cst.Param)


def is_untested(context: Context, value: Value, at: Cell) -> bool:
    """Whether the value gets here with no code having had a look that could hold it back."""
    uses = context.graph.uses(value)
    if any(use.kind in _TESTS and not use.nested for use in uses):
        return False
    if any(use.kind == "argument" and sites_given(context, use) for use in uses):
        return False  # it may be meant for Chat Completions alone
    if _passes_a_computed_key(value, at) or _is_asked_its_type(context, value):
        return False
    if isinstance(value, Constant) and not value.value and any(u.kind == "test" for u in uses):
        return False
    passed = (cell.node for cell in paths.route(value, at) if isinstance(cell.node, cst.Call))
    return not any(nodes.dotted(getattr(call, "func", None)) == "max" for call in passed)


def _passes_a_computed_key(value: Value, at: Cell) -> bool:
    """The graph gives all of a dict's values for a key that it does not know."""
    for slot, after in pairwise(paths.route(value, at)):
        owner = slot.owner
        if isinstance(owner, Container) and owner.keyed and after is owner.everything:
            if slot is not owner.slots.get(None):
                return True
    return False


def _is_asked_its_type(context: Context, value: Value) -> bool:
    """By `type(value)`, which the graph does not list among the uses."""
    tree = context.tree
    parents = (tree.parent(cell.node) for cell in context.graph.cells(value) if cell.node)
    outer = (tree.parent(each) for each in parents if isinstance(each, cst.Arg))
    return any(isinstance(each, cst.Call) and nodes.dotted(each.func) == "type" for each in outer)


def is_inspected(call: ResponsesCall, fields: Options, key: str) -> bool:
    """Whether code reads this key or the dict's kind, goes through it, or sends it elsewhere."""
    copies = list(fields.dicts)
    for container in copies:
        for use in call.context.graph.uses(container):
            is_read = use.kind in KEYED and key_of(use) in (None, key, "type", "role")
            is_read = is_read and not _is_only_shown(call.context, use)
            if is_read or use.kind in ("keys", "iterate") or _goes_elsewhere(call, use):
                return True
        copies += [copy for copy in container.included_by if copy not in copies]
    return False


def _is_only_shown(context: Context, read: Use) -> bool:
    """Whether a field goes straight to a statement such as `print(...)`, and so decides nothing."""
    holder = context.tree.enclosing(read.node, *_HOLDERS)
    if read.kind != "item" or not read.result or not isinstance(holder, cst.Expr | cst.WithItem):
        return False
    field = read.result
    for call in field.feeds:
        context.graph.origins(call.cell)  # which shows where the argument goes
    uses = [use for use in field.uses if use.kind != "internal"]
    is_shown = (use.kind == "format" or "" not in unseen.callee_roots(context, use) for use in uses)
    return bool(uses) and not field.targets and all(is_shown)


def is_left_alone(call: ResponsesCall, value: Value) -> bool:
    """Whether a dict from out of sight is only passed on, and never looked into."""
    uses = call.context.graph.uses(value)
    return all(use.kind in ESCAPES and not _goes_elsewhere(call, use) for use in uses)


def _goes_to_responses(call: ResponsesCall, use: Use) -> bool:
    if use.kind != "argument" or use.given is None:
        return False
    return use.node is call.use.node or calls.calls_responses(call.context, use.given)


def _goes_elsewhere(call: ResponsesCall, use: Use) -> bool:
    if _goes_to_responses(call, use):
        return False
    if use.kind == "argument" and use.given:
        if use.key in ("messages", "tools", "json") or sites_given(call.context, use):
            return True
    return unseen.may_modify(call.context, use)


def missing_keys(call: ResponsesCall, fields: Options, keys: Sequence[str]) -> list[str]:
    """Those of the keys that a dict surely lacks when it is sent."""
    absent = [] if fields.unseen else [key for key in keys if not fields[key]]
    return [key for key in absent if not is_inspected(call, fields, key)]


def place_of(fields: Options) -> Node | None:
    """The dict's first key, where a finding about the whole dict is shown."""
    return next((option.node for option in fields), None)
