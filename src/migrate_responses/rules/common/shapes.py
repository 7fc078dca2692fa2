"""Data may change shape only if nothing but the migrating calls looks at what changes."""

from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Needs, Problem, Reshapes, Steps, Then
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Cell, Container, Use
from migrate_responses.flow.queries import paths
from migrate_responses.queries import doubles, unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.syntax import nodes

KEYED = ("item", "delete", "contains")


def rekeyed(
    context: Context,
    container: Container,
    keys: frozenset[str],
    what: str,
    followed: frozenset[Use] = frozenset(),
) -> Steps:
    """These keys of a dict are renamed, moved or given other values.

    Any code that looks at them is a problem, except for the reads that are `followed` by an edit.
    """
    yield Reshapes()
    for use in unseen.uses_of(context, container):
        if use.kind in ESCAPES:
            yield from handed_on(context, use, what)
        elif use.kind in ("keys", "iterate", "compare", "length") or (
            use.kind in KEYED and key_of(use) in (None, *keys)
        ):
            if use not in followed and not is_none_test(context, use):
                message = f"{what} must change shape, but is also read at {context.code(use.node)}"
                yield Problem("shared-shape", use.node, message)
    for copy in container.included_by:
        yield Then(rekeyed, copy, keys, what, followed)
    for entry in list(container.entries):
        if entry.key in keys and isinstance(entry.node, cst.Arg):
            yield from other_callees(context, str(entry.key), entry.value, entry.node)
            for home in homes(context, entry.value):
                if home is not container:
                    yield Then(rekeyed, home, keys, what, followed)


def homes(context: Context, value: Cell) -> list[Container]:
    """The dicts that a value is put into: for a keyword, those of every possible callee."""
    owners = (target.owner for target in _targets(context, value))
    return list(dict.fromkeys(owner for owner in owners if isinstance(owner, Container)))


def other_callees(context: Context, name: str, value: Cell, keyword: cst.Arg) -> Steps:
    """A keyword changes, so each function that its call may reach must collect it in a dict."""
    if any(target.role == "bind" for target in _targets(context, value)):
        message = f"another function that this may call takes `{name}` by name"
        yield Problem("shared-shape", keyword, message)
    for use in value.uses:
        yield from handed_on(context, use, f"`{name}`")


def _targets(context: Context, value: Cell) -> list[Cell]:
    """Where the value goes next, once all the callees that it is passed to are known."""
    for use in value.feeds:
        context.graph.origins(use.cell)
    return value.targets


def regrown(context: Context, history: Container) -> Steps:
    """One entry of this list becomes any number of output items, of other shapes."""
    yield Reshapes()
    for use in unseen.uses_of(context, history):
        if use.kind in ESCAPES:
            yield from handed_on(context, use, "a history that gains output items")
        elif use.kind not in ("attribute", "copy", "test", "isinstance"):
            if not is_none_test(context, use) and not _touches_only_the_start(context, use):
                message = "a history that gains output items is also read, counted or trimmed"
                yield Problem("shared-shape", use.node, f"{message} at {context.code(use.node)}")
    for copy in history.included_by:
        yield Then(regrown, copy)


def handed_on(context: Context, use: Use, what: str) -> Steps:
    """The calls that get the value must migrate too; nobody else may get it."""
    if sites := sites_given(context, use):
        yield from (Needs(site, use.node) for site in sites)
    elif not doubles.receives(context, use):
        yield unseen.escape(context, use, "shared-shape", what)


def modified_unseen(
    context: Context, container: Container, code: str, what: str, flag: str | None = None
) -> Steps:
    """Problems for the unseen code that gets hold of a container, and may add to it."""
    for use in context.graph.direct_uses(container):
        if unseen.may_modify(context, use) and not sites_given(context, use):
            if not doubles.receives(context, use) and not paths.is_last_use(
                context.graph, container, use.cell
            ):
                problem = unseen.escape(context, use, code, what)
                yield replace(problem, message=f"{problem.message}, which may add to it", flag=flag)


def is_none_test(context: Context, use: Use) -> bool:
    return use.kind == "compare" and nodes.presence_test(context.tree, use.node) is not None


def _touches_only_the_start(context: Context, use: Use) -> bool:
    """`insert(0, m)` and `[:1]` concern the opening message, which no output item precedes."""
    if use.kind == "slice" and isinstance(use.node, cst.Subscript):
        return context.tree.text(use.node.slice[0]).replace(" ", "") in (":1", "0:1")
    return use.kind == "reorder" and use.key == 0
