"""Tests that replace a part of a library, and would see or miss what the switch changes."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Function
from migrate_responses.queries import doubles, mentions, testcode
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_PATCHERS = ("patch", "object", "setattr", "multiple", "spy")
_COMPARING = (
    r"assert_(?:called|awaited)(?:_once)?_with\b|assert_any_(?:call|await)\b"
    r"|assert_has_(?:calls|awaits)\b"
)
_RECORDED = r"(?:call|await)_args(?:_list)?\b|mock_calls\b"
_CHANGING = ("model", "tools", "store", "model_settings", "settings")


def replaced(context: Context, names: tuple[str, ...]) -> Steps:
    """These names are no longer used, so a patch of one would miss."""
    for node in _patches(context, names):
        yield doubles.stale(node, f"a test replaces {context.code(node)}, which the rewrite drops")


def inspected(context: Context, names: tuple[str, ...]) -> Steps:
    """These are still called, with other arguments, so only a test that looks at those fails."""
    for node in _patches(context, names):
        for reader in _readers(context, node):
            message = f"a test replaces {context.code(node)}, and looks at arguments that change"
            yield doubles.stale(reader, message)


@remembered
def of_the_endpoint(context: Context) -> list[Problem]:
    """Stubs below the library, which answer only chat's URL or method."""
    pattern = r"""chat/completions/?["']|Completions\.create["']|Completions,\s*["']create"""
    tests = (
        p for p in context.project.containing(b"ompletions") if testcode.is_test_file(context, p)
    )
    found = (node for path in tests for node in mentions.in_file(context, path, pattern))
    return [doubles.stale(node, "a test answers only Chat Completions here") for node in found]


@remembered
def _patches(context: Context, names: tuple[str, ...]) -> list[Node]:
    """The strings and attributes by which tests replace something of these names."""
    found = []
    for name in names if testcode.test_files(context) else ():
        pattern = rf"""{name}(?<=["'.]{name})(?:["']|[ \t]*=(?!=))"""
        for path in context.project.containing(name.encode()):
            if testcode.is_test_file(context, path):
                found += [
                    n for n in mentions.in_file(context, path, pattern) if _is_target(context, n)
                ]
    return found


def _is_target(context: Context, node: Node) -> bool:
    parent = context.tree.parent(node)
    outer = context.tree.parent(parent) if parent else None
    if isinstance(parent, cst.Arg) and isinstance(outer, cst.Call):
        return (nodes.dotted(outer.func) or "").rpartition(".")[2] in _PATCHERS
    return isinstance(parent, cst.Attribute) and isinstance(outer, cst.AssignTarget)


def _readers(context: Context, target: Node) -> Iterator[Node]:
    """A fixture's mock may be examined in any test, and any other in its own file."""
    own = context.tree.source(target).path
    paths = list(testcode.test_files(context)) if own.endswith("conftest.py") else [own]
    for path in paths:
        yield from mentions.in_file(context, path, _COMPARING)
        for record in mentions.in_file(context, path, _RECORDED):
            if not _reads_what_stays(context, context.tree.parent(record) or record):
                yield record
    statement = context.tree.enclosing(target, cst.Call, cst.Assign) or target
    for name in context.tree.within(statement, cst.Name, cst.Lambda):
        for value in context.graph.origins(name) if context.graph.knows(name) else ():
            if isinstance(value, Function) and _minds_the_change(context, value):
                yield name


def _reads_what_stays(context: Context, node: Node) -> bool:
    """Whether a recorded call is only read by keys that keep their values."""
    tree, parent = context.tree, context.tree.parent(node)
    if isinstance(parent, cst.Subscript) and parent.value is node:
        key = nodes.string(nodes.index_of(parent))
        return key not in _CHANGING if key else _reads_what_stays(context, parent)
    if isinstance(parent, cst.Attribute):
        call = tree.parent(parent)
        if parent.attr.value == "get" and isinstance(call, cst.Call) and call.args:
            return nodes.string(call.args[0].value) not in (None, *_CHANGING)
        return _reads_what_stays(context, parent)
    if isinstance(parent, cst.Assign) and (home := tree.enclosing(parent, cst.FunctionDef)):
        bound = [name for target in parent.targets for name in tree.within(target, cst.Name)]
        words = {name.value for name in bound} - {"_"}
        reads = (n for n in tree.within(home, cst.Name) if n.value in words and n not in bound)
        variables = (n for n in reads if getattr(tree.parent(n), "attr", None) is not n)
        return all(_reads_what_stays(context, n) for n in variables if not tree.holds(parent, n))
    return False


def _minds_the_change(context: Context, fake: Function) -> bool:
    """Whether a stand-in refuses one more keyword, or reads one that changes."""
    if fake.options is None:
        return True
    body = getattr(fake.node, "body", fake.node)
    taken = {parameter.name for parameter in fake.parameters}.intersection(_CHANGING)
    uses = context.graph.uses(fake.options)
    return any(name.value in taken for name in context.tree.within(body, cst.Name)) or any(
        use.kind != "item" or key_of(use) in (None, *_CHANGING)
        for use in uses
        if use.kind != "attribute"
    )
