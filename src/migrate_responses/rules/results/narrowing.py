"""Code that an SDK object never reaches, as a test of its type sends it another way."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Container, Use
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.syntax import nodes


def is_for_other_values(context: Context, use: Use) -> bool:
    """Whether no SDK object gets here, as `isinstance` rules that out."""
    return any(holds and nodes.type_test(test) for test, holds in _checks(context, use))


def is_for_dicts(context: Context, use: Use) -> bool:
    """`x["key"]` and `x.get(...)` fail on an SDK object, so are for the dicts that arrive too."""
    is_keyed = use.kind in ("item", "contains") and isinstance(use.key, str)
    is_for_dicts = is_keyed or (use.kind == "attribute" and use.key in ("get", "items", "keys"))
    failed = (nodes.dotted(test.func) for test, holds in _checks(context, use) if not holds)
    return is_for_dicts and (
        "hasattr" in failed or any(isinstance(v, Container) for v in context.present(use.cell))
    )


def _checks(context: Context, use: Use) -> Iterator[tuple[cst.Call, bool]]:
    """The tests such as `isinstance(x, ...)` on the way to a use of `x`, with their results."""
    subject = use.cell.node
    if subject and not use.nested and nodes.dotted(subject):
        for test, holds in conditions.on_the_way(context.graph, use.node):
            if isinstance(test, cst.Call) and len(test.args) == 2:
                if paths.is_same(context.graph, test.args[0].value, subject):
                    yield test, holds
