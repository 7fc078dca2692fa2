"""Which objects of a result must stay real dicts. The others are read by attribute."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import ESCAPES, Computed, Constant, Outside, Use
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import doubles, effects, handlers, logged, reads, unseen
from migrate_responses.rules.legacy import objects
from migrate_responses.rules.legacy.objects import Objects
from migrate_responses.rules.legacy.scope import Scope
from migrate_responses.sdk import legacy_results as shapes
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

CHANGES = ("set-item", "set-attribute", "delete")


@remembered
def of(context: Context, scope: Scope) -> set[Outside]:
    found = objects.of(context, scope)
    pending = [
        value
        for value, uses in found.uses.items()
        if any(_needs_a_dict(context, found, value, use) for use in uses)
    ]
    dicts = set(pending)
    for value in pending:
        for other in _dicts_with(context, found, value):
            if other not in dicts:
                dicts.add(other)
                pending.append(other)
    return dicts


def _dicts_with(context: Context, found: Objects, value: Outside) -> Iterator[Outside]:
    """What it holds, what shares its readers, and its holder if it cannot be converted itself."""
    yield from (inner for inner, holders in found.holders.items() if value in holders)
    for use in found.uses[value]:
        if use.kind in ("attribute", "has", "item", "iterate", "test", "argument", "format"):
            arriving = () if use.nested else context.present(use.cell)
            yield from (
                each for each in arriving if isinstance(each, Outside) and each in found.kinds
            )
    is_a_step = value.use is not None and value.use.kind == "iterate"
    if is_a_step or shapes.is_list(found.kinds[value]) or _is_optional(found, value):
        yield from found.holders.get(value, ())


def _is_optional(found: Objects, value: Outside) -> bool:
    holders = found.holders.get(value, ())
    has_optional = any(found.kinds[holder] in shapes.OPTIONAL for holder in holders)
    is_of_a_chunk = any(holder.use and holder.use.kind == "iterate" for holder in holders)
    return has_optional or (found.kinds[value] == "usage" and is_of_a_chunk)


def _needs_a_dict(context: Context, found: Objects, value: Outside, use: Use) -> bool:
    kind = found.kinds[value]
    if use.kind in ESCAPES:
        return is_used_whole(context, use) and not is_converted_there(context, found, value, use)
    if shapes.is_list(kind) or (value in found.streams and use.kind in ("iterate", "enter")):
        return False
    if use.kind in ("attribute", "has"):
        return _reads_a_dict(context, found, kind, use)
    if use.kind == "compare":
        compared = nodes.comparison(context.tree, use.node)
        is_identity = compared and isinstance(compared[1], cst.Is | cst.IsNot)
        return not is_identity and not (compared and nodes.is_none(compared[2]))
    if use.kind == "test":  # a delta was empty at the end of the stream
        return kind == "delta" and not is_only_text(context, found, use)
    return True


def is_used_whole(context: Context, use: Use) -> bool:
    """Whether unseen code gets the object, other than the SDK, a logger or another project."""
    if (
        use.node in context.posts
        or logged.only_logs(context, use)
        or doubles.receives(context, use)
    ):
        return False
    return unseen.escape(context, use, "", "").code != "public-api"


def is_converted_there(context: Context, found: Objects, value: Outside, use: Use) -> bool:
    """Whether `.to_dict()` can stand at the use itself."""
    if use.nested or use.kind not in ("argument", "format") or use.cell.node is None:
        return False
    is_plain = not shapes.is_list(found.kinds[value]) and value not in found.streams
    is_alone = all(each in found.kinds for each in context.graph.origins(use.cell))
    is_spread = getattr(context.tree.parent(use.cell.node), "star", "")
    return is_plain and is_alone and not is_spread and not _is_optional(found, value)


def is_only_text(context: Context, found: Objects, use: Use) -> bool:
    """Whether this tests a delta that has either text or nothing."""
    node = use.cell.node
    if node is None or not nodes.is_tested(context.tree, node) or found.others(context, use.cell):
        return False
    return not any(found.requests[stream].site.offers_tools for stream in found.streams)


def _reads_a_dict(context: Context, found: Objects, kind: str, use: Use) -> bool:
    is_keyed = objects.is_keyed(use)
    if use.key not in shapes.FIELDS[kind]:
        return is_keyed or use.key in shapes.DICT_METHODS
    others = found.others(context, use.cell)
    if use.kind != "has":  # text has no keys, before or after
        others = [value for value in others if not isinstance(value, Constant | Computed)]
    if is_keyed and others:
        return True
    if use.kind == "has":
        return is_keyed and use.key in shapes.TELLING.get(kind, ()) and bool(found.streams)
    default = reads.default_of(use)
    if default and effects.acts(context, default):
        return is_keyed
    if not shapes.is_optional(kind, use.key):
        return False
    if isinstance(default, cst.Dict | cst.List) and shapes.FIELDS[kind][str(use.key)]:
        return is_keyed and (isinstance(default, cst.Dict) or not is_empty(default))
    if default and not is_empty(default):
        return is_keyed and effects.acts(context, use.cell.node or use.node)
    return relies_on_absence(context, use)


def relies_on_absence(context: Context, use: Use) -> bool:
    """Whether a handler met the error of a missing key, which the read no longer raises."""
    if isinstance(use.node, cst.Call) or _is_guarded(context, use):
        return False
    error = "KeyError" if use.key_node else "AttributeError"
    handler = handlers.first(context, use.node, error)
    if handler is None or error in handler.classes:
        return handler is not None
    outer = context.tree.parent(use.node)  # a further read still raises, on None
    return not (isinstance(outer, cst.Attribute | cst.Subscript) and outer.value is use.node)


def _is_guarded(context: Context, use: Use) -> bool:
    """Whether a test on the way names the key, or tells the last chunk or a tool call."""
    tree = context.tree
    tests = [test for test, _ in conditions.on_the_way(context.graph, use.node)]
    for outer in tree.ancestors(use.node):
        if isinstance(outer, cst.BooleanOperation) and tree.holds(outer.right, use.node):
            tests.append(outer.left)
        elif isinstance(outer, cst.BaseSimpleComp | cst.DictComp):
            tests += [each.test for each in outer.for_in.ifs]
    words = (each for test in tests for each in tree.within(test, cst.Name, cst.SimpleString))
    named = {nodes.string(word) or nodes.dotted(word) for word in words}
    is_of_the_holder = any(tree.text(t) == tree.text(use.cell.node or t) for t in tests)
    return is_of_the_holder or not named.isdisjoint((use.key, "finish_reason"))


def is_empty(node: Node) -> bool:
    """Whether it is `""`, `[]` or the like."""
    if nodes.is_literal(node):
        return not nodes.literal(node)
    return isinstance(node, cst.List | cst.Tuple | cst.Dict) and not node.elements
