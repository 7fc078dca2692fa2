"""Which objects of a result must stay real dicts. The others are read by attribute."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import ESCAPES, Computed, Constant, Outside, Use
from migrate_responses.queries import doubles, effects, handlers, logged, reads, unseen
from migrate_responses.rules.legacy import absence, objects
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
        return _reads_a_dict(context, found, value, use)
    if use.kind in ("test", "compare") and test_for_text(context, found, kind, use):
        return False
    if use.kind == "compare":
        compared = nodes.comparison(context.tree, use.node)
        is_identity = compared and isinstance(compared[1], cst.Is | cst.IsNot)
        return not is_identity and not (compared and nodes.is_none(compared[2]))
    if use.kind == "test":  # a delta was empty at the end of the stream
        return kind == "delta"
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
    may_be_none = _is_optional(found, value) or _may_be_replaced_by_none(context, value, use)
    return is_plain and is_alone and not is_spread and not may_be_none


def _may_be_replaced_by_none(context: Context, value: Outside, use: Use) -> bool:
    """Whether it leaves a function that can also end without a `return`."""
    ends = (cell.node for cell in context.graph.cells(value) if cell.role == "heap")
    left = (
        e for e in ends if isinstance(e, cst.FunctionDef) and not context.tree.holds(e, use.node)
    )
    return any(_may_end(context, function.body) for function in left)


def _may_end(context: Context, block: cst.BaseSuite) -> bool:
    """Whether it can run on past its last statement."""
    last = block.body[-1]
    if isinstance(last, cst.With):
        return _may_end(context, last.body)
    if isinstance(last, cst.Try):
        branches = [last.orelse or last, *last.handlers]
        return any(_may_end(context, branch.body) for branch in branches)
    if isinstance(last, cst.While) and nodes.dotted(last.test) == "True":
        return any(context.tree.within(last.body, cst.Break))
    while isinstance(last, cst.If) and not _may_end(context, last.body) and last.orelse:
        if isinstance(last.orelse, cst.Else):
            return _may_end(context, last.orelse.body)
        last = last.orelse
    return not nodes.ends_in_a_jump(block)


def test_for_text(
    context: Context, found: Objects, kind: str, use: Use
) -> tuple[Node, bool] | None:
    """`delta` or `delta != {}`, where it has either text or nothing, and the result for text."""
    tree, node = context.tree, use.cell.node
    if kind != "delta" or node is None or found.others(context, use.cell):
        return None
    if any(found.requests[stream].site.offers_tools for stream in found.streams):
        return None
    compared = nodes.comparison(tree, node)
    if compared and isinstance(compared[2], cst.Dict) and is_empty(compared[2]):
        return compared[0], isinstance(compared[1], cst.NotEqual)
    return (node, True) if nodes.is_tested(tree, node) else None


def _reads_a_dict(context: Context, found: Objects, value: Outside, use: Use) -> bool:
    kind, is_keyed = found.kinds[value], objects.is_keyed(use)
    if use.key not in shapes.FIELDS[kind]:
        return is_keyed or use.key in shapes.DICT_METHODS
    others = found.others(context, use.cell)
    if use.kind != "has":  # text has no keys, before or after
        others = [each for each in others if not isinstance(each, Constant | Computed)]
    if is_keyed and others:
        return True
    if kind == "choice" and use.key in shapes.CONTENTS and found.contents(value) != {use.key}:
        is_sure = isinstance(use.node, cst.Subscript) and not handlers.first(
            context, use.node, "KeyError"
        )
        if is_keyed and not is_sure:
            return True
    if use.kind == "has":
        return False
    default = reads.default_of(use)
    if default and effects.acts(context, default):
        return is_keyed
    if not shapes.is_optional(kind, use.key):
        return False
    if isinstance(default, cst.Dict | cst.List) and shapes.FIELDS[kind][str(use.key)]:
        return is_keyed and (isinstance(default, cst.Dict) or not is_empty(default))
    if default and not is_empty(default):
        return is_keyed and effects.acts(context, use.cell.node or use.node)
    return absence.is_handled(context, use) and not absence.as_a_test(context, use)


def is_empty(node: Node) -> bool:
    """Whether it is `""`, `[]` or the like."""
    if nodes.is_literal(node):
        return not nodes.literal(node)
    return isinstance(node, cst.List | cst.Tuple | cst.Dict) and not node.elements
