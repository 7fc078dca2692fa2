"""Imports of names that are gone give way to `import openai`, and annotations follow."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import exports
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Imported,
    Items,
    Replace,
    Wrap,
    remove,
    text,
)
from migrate_responses.rewrite.imports import Alias, Imports, Statement, aliases, package_of
from migrate_responses.rules.legacy import references
from migrate_responses.sdk import legacy
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def no_row(node: Node, name: str) -> Problem:
    message = f"`openai.{name}` has no counterpart in the current SDK that acts the same"
    return Problem("old-sdk-feature", node, message, final=True)


def module(context: Context, at: Node) -> str:
    """The name under which the code at this node has the module `openai`, once it is edited."""
    seen = [alias for s in _file(context, at).in_scope(at) for alias in aliases(s)]
    for alias in seen:
        if alias.dotted == "openai" or alias.node.evaluated_name == "openai":
            return alias.local
    if any(_is_the_sdks(alias) and not stays(alias.dotted) for alias in seen):
        return "openai"
    raise CannotRewrite(at, "this file does not import `openai`, which the new code needs")


def stays(path: str) -> bool:
    """Whether this is an error that `openai` has under the same name."""
    error = legacy.error_of(legacy.name_of(path))
    return error is not None and legacy.ERRORS[error] == (error,)


def statements(context: Context, path: str) -> list[Statement]:
    """The file's imports from the SDK."""
    source = context.graph.source(path)
    wanted = references.sdk_imports(context, path)
    roots = [context.graph.load_at(source, each.start) for each in wanted] if source else []
    found = (s for root in roots if root for s in context.tree.within(root, cst.BaseSmallStatement))
    starts = {each.start for each in wanted}
    return [
        statement
        for statement in dict.fromkeys(found)
        if isinstance(statement, Statement) and context.tree.spot(statement).start in starts
    ]


def rewrite(context: Context, path: str) -> Steps:
    having_the_module: set[Node] = set()  # blocks
    found = statements(context, path)
    for statement in found:
        named = [alias for alias in aliases(statement) if _is_the_sdks(alias)]
        if any(alias.node.evaluated_name == "openai" for alias in named):
            having_the_module.add(_file(context, statement).block_of(statement))
    for statement in found:
        if isinstance(statement.names, cst.ImportStar):
            raise CannotRewrite(statement, "`import *` hides which names come from the old SDK")
        yield from _statement(context, path, statement, having_the_module)
    yield from _annotations(context, found)


def _statement(context: Context, path: str, statement: Statement, having: set[Node]) -> Steps:
    imports, named = _file(context, statement), list(aliases(statement))
    old = [a for a in named if _is_the_sdks(a) and a.node.evaluated_name != "openai"]
    gone = [alias for alias in old if not stays(alias.dotted)]
    for alias in gone:
        yield from _check(context, path, alias)
    block = imports.block_of(statement)
    lines = ["import openai"] if gone and having.isdisjoint((block, imports.root)) else []
    having.update([block] if lines else ())
    if kept := [_spelled(alias) for alias in old if alias not in gone]:
        lines.append(f"from openai import {', '.join(kept)}")
    if len(old) < len(named):  # `import os, openai.error`
        for number, alias in enumerate(old):
            yield Items(alias.node, (("openai",),) if lines and not number else ())
    elif not kept:  # the tidying of imports would also take away a replacement
        yield remove(whole_line(context, statement))
        yield from (Wrap(whole_line(context, statement), (), (f"\n{line}",)) for line in lines)
    elif gone or nodes.dotted(getattr(statement, "module", None)) != "openai":
        yield text(statement, "\n".join(lines))


def whole_line(context: Context, statement: Node) -> Node:
    line = context.tree.parent(statement)
    is_alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
    return line if line and is_alone else statement


def _check(context: Context, path: str, alias: Alias) -> Iterator[Problem]:
    whole = alias.node.evaluated_name if isinstance(alias.statement, cst.Import) else alias.dotted
    name = legacy.name_of(whole)
    has_a_row = name in (*legacy.RESULT_TYPES, *legacy.NAMESPACES) or legacy.error_of(name)
    if not has_a_row:
        yield no_row(alias.node, name)
    elif alias.local != "openai" and exports.is_taken(context, path, alias.local, True):
        message = f"other code takes `{alias.local}` from this module, and the name has to go"
        yield Problem("cannot-rewrite", alias.node, message, fix="Import it from `openai` there.")


def _annotations(context: Context, found: list[Statement]) -> Steps:
    tree = context.tree
    meanings = {a.local: a.dotted for s in found for a in aliases(s) if _is_the_sdks(a)}
    roots = tree.parts[tree.source(found[0])] if found else []
    for annotation in (each for root in roots for each in tree.within(root, cst.Annotation)):
        for node in tree.within(annotation, cst.Name, cst.Attribute):
            first, dot, rest = (nodes.dotted(node) or "").partition(".")
            if first not in meanings or isinstance(tree.parent(node), cst.Attribute):
                continue
            name = legacy.name_of(meanings[first] + dot + rest)
            if name in legacy.RESULT_TYPES:
                yield Replace(node, (Imported("typing", "Any"),))
            elif error := legacy.error_of(name):
                classes = legacy.ERRORS[error]
                if dot or not stays(meanings[first]):
                    new = classes[0] if len(classes) == 1 else "APIStatusError"
                    yield text(node, f"{module(context, node)}.{new}")
            elif name:
                yield no_row(node, name)


def _spelled(alias: Alias) -> str:
    name = alias.node.evaluated_name
    return name if name == alias.local else f"{name} as {alias.local}"


def _is_the_sdks(alias: Alias) -> bool:
    return package_of(alias.dotted) == "openai"


def _file(context: Context, at: Node) -> Imports:
    return _imports_of(context, context.tree.source(at).path)


@remembered
def _imports_of(context: Context, path: str) -> Imports:
    source = context.graph.source(path)
    assert source is not None
    statements(context, path)
    return Imports(context.tree, source)
