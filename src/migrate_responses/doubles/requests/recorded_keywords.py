"""A test's reads of a recorded dict of keywords, whose keys change as the real call's do."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.requests import checks, expected_calls, recorded_values
from migrate_responses.doubles.requests.expected_calls import GONE, LIMITS, MOVED
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Constant, Container, Use
from migrate_responses.flow.queries import objects
from migrate_responses.queries import testcode
from migrate_responses.rewrite.edits import Append, CannotRewrite, Edit, Wrap
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TWINS = {
    "response_format": "verbosity",
    "verbosity": "response_format",
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": "max_tokens",
}
_RESHAPED = (*MOVED, "tools", "tool_choice")


def in_cell(context: Context, cell: Cell, sites: Sites) -> Steps:
    """For the dict that a mock has recorded, which the graph does not otherwise see."""
    return of_dict(context, objects.dict_in(context.graph, cell), sites)


def of_dict(context: Context, recorded: Container, sites: Sites) -> Steps:
    """For such a dict, or the `**kwargs` of a fake."""
    for use in uses_of(context, recorded):
        yield from _use(context, use, sites)


def uses_of(context: Context, recorded: Container) -> list[Use]:
    """What is done to the dict and its copies. A method shows up as what it does."""

    def copies(each: Container) -> list[Container]:
        context.graph.cells(each)
        return each.included_by

    uses = (use for copy in reach([recorded], copies) for use in context.graph.uses(copy))
    return [use for use in uses if use.kind != "attribute"]


def _use(context: Context, use: Use, sites: Sites) -> Steps:
    compared = nodes.comparison(context.tree, use.node)
    if use.kind in ("item", "contains", "delete"):
        yield from _key(context, use.key_node, use, sites)
    elif checks.assertion(use) in ("assertIn", "assertNotIn") and use.call and not use.nested:
        yield from _key(context, use.call.arguments[0].cell.node, use, sites)
    elif use.kind == "keys" and compared and isinstance(compared[1], cst.In | cst.NotIn):
        yield from _key(context, compared[2], use, sites)
    elif use.kind == "keys" and compared and (part := _part(context, use, compared[0])):
        for entry in context.graph.entries(part):
            yield from _key(context, entry.key_node, use, sites, is_alone=False)
    elif other := checks.compared_with(context, use):
        yield from expected_calls.display(context, other, use, sites)
    elif not checks.is_idle(use) and not is_searched_as_text(context, use):
        raise CannotRewrite(use.node, "the test uses the recorded arguments as a whole")


def _part(context: Context, use: Use, test: cst.Comparison) -> Container | None:
    """The dict in `{...}.items() <= recorded.items()`, written either way round."""
    left, right = test.left, test.comparisons[0]
    is_left = right.comparator is use.node
    other = left if is_left else right.comparator
    if not isinstance(right.operator, cst.LessThanEqual if is_left else cst.GreaterThanEqual):
        return None
    method = other.func if isinstance(other, cst.Call) else None
    values = context.present(method.value) if isinstance(method, cst.Attribute) else []
    return values[0] if len(values) == 1 and isinstance(values[0], Container) else None


def is_searched_as_text(context: Context, use: Use) -> bool:
    """Whether this is `"words" in str(recorded)`, for words that no keyword's change affects."""
    is_text = use.call and use.given and nodes.dotted(use.given.node) in ("str", "repr")
    searches = checks.uses(context, use.call.result) if use.call and is_text else []
    changing = ("messages", "input", "store", "function", *LIMITS, *_RESHAPED, *GONE)
    words = [nodes.string(each.key_node) if each.kind == "contains" else None for each in searches]
    return bool(words) and all(
        each is not None and set(re.findall(r"\w+", each)).isdisjoint(changing) for each in words
    )


def _key(
    context: Context, key: Node | None, use: Use, sites: Sites, is_alone: bool = True
) -> Steps:
    """One read by key. The key may be a variable that takes several names in turn."""
    values = context.graph.origins(key) if key and context.graph.knows(key) else []
    names = [v for v in values if isinstance(v, Constant) and isinstance(v.value, str)]
    if not names or len(names) != len(values):
        raise CannotRewrite(use.node, "the test reads an argument whose name is computed")
    for constant in names:
        name = str(constant.value)
        new = _new_name(name, use, sites)
        if name in _RESHAPED and (len(names) > 1 or not is_alone):
            raise CannotRewrite(use.node, f"`{name}` is read in a way that has no rewrite")
        if new != name:
            _check_is_only_a_key(context, constant, key)
            yield restring(constant.node or use.node, new)
        if use.result and name in MOVED and new == MOVED[name][0]:
            yield from _one_level_down(use.node, name)
        if use.result:
            yield from recorded_values.reads(context, name, use.result, sites)


def _new_name(name: str, use: Use, sites: Sites) -> str:
    is_given = bool(expected_calls.given(sites, name))
    may_be_given = is_given or (expected_calls.is_converted_late(sites) and use.result is not None)
    has_twin = bool(expected_calls.given(sites, _TWINS.get(name, "")))
    if name in LIMITS and has_twin and not is_given:
        return name  # it was absent, and still is
    is_ambiguous = has_twin and (name in LIMITS or not use.result)
    if (name in GONE and may_be_given) or (name == "store" and not is_given) or is_ambiguous:
        raise CannotRewrite(use.node, f"the test checks `{name}`, which the call no longer shows")
    return expected_calls.new_name(sites, name)


def _check_is_only_a_key(context: Context, name: Constant, key: Node | None) -> None:
    """A name that is written elsewhere may change only if nothing else depends on it."""
    graph = context.graph
    cells = [] if name.node is key else graph.cells(name)
    holders = {cell.owner for cell in cells if isinstance(cell.owner, Container)}
    uses = [use for holder in holders for use in graph.uses(holder)]
    uses += graph.uses(name) if cells else []
    for use in uses:
        is_a_look = use.node is key or use.kind in (
            "iterate",
            "keys",
            "attribute",
            "item",
            "format",
        )
        if not is_a_look or not testcode.holds(context, use.node):
            raise CannotRewrite(use.node, f"this also depends on the name `{name.value}`")
    homes = {context.tree.enclosing(c.node, cst.FunctionDef) for c in cells if c.node}
    if name.node and len(homes) > 1:
        raise CannotRewrite(name.node, "this name of a keyword is shared with other code")


def _one_level_down(read: Node, name: str) -> Iterator[Edit]:
    inner = MOVED[name][1]
    if isinstance(read, cst.Subscript):
        yield Wrap(read, (), (f'["{inner}"]',))
    elif isinstance(read, cst.Call) and len(read.args) == 1:
        yield Append(read, ("{}",))
        yield Wrap(read, (), (f'.get("{inner}")',))
    else:
        raise CannotRewrite(read, f"`{name}` is read in a way that has no rewrite")
