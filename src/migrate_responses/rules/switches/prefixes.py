"""Change how a model's name begins, where the name is written."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Cell, Use, Value
from migrate_responses.rewrite.edits import Edit, Replace, Verbatim
from migrate_responses.rules.common import shapes


def opening(value: Value) -> str | None:
    """The text that a string or an f-string is written to begin with."""
    node = value.node
    if isinstance(node, cst.SimpleString):
        return node.raw_value
    if isinstance(node, cst.FormattedString) and node.parts:
        first = node.parts[0]
        return first.value if isinstance(first, cst.FormattedStringText) else None
    return None


def changed(context: Context, literal: Value, old: str, new: str) -> Edit:
    """The literal with `new` in place of the `old` that it begins with."""
    node = literal.node
    assert isinstance(node, cst.SimpleString | cst.FormattedString)
    written, start = context.tree.text(node), len(node.prefix + node.quote)
    written = written[written.lower().index(node.prefix + node.quote) :]
    written = written[: written.rindex(node.quote) + len(node.quote)]
    return Replace(node, (Verbatim(written[:start] + new + written[start + len(old) :]),))


def only_passes(context: Context, use: Use, name: Cell) -> bool:
    """Whether the use leaves the text alone: a test for presence, or a step towards the name."""
    is_step = any(v.node and context.tree.holds(v.node, use.node) for v in context.present(name))
    return is_step or use.kind == "test" or shapes.is_none_test(context, use)
