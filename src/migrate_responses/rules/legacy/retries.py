"""The old SDK never tried a request again. The current one does, within each try of the program."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Steps
from migrate_responses.rewrite.edits import CannotRewrite, Template, Wrap
from migrate_responses.rewrite.imports import Imports, aliases
from migrate_responses.rules.legacy import errors, imports, settings
from migrate_responses.rules.legacy.scope import OldCall, Scope
from migrate_responses.syntax.tree import Node


@remembered
def are_the_programs(context: Context, call: OldCall) -> bool:
    """Whether the program has its own answer to a failure of this call."""
    return any(errors.is_handled(context, request.call.node) for request in call.requests)


def turn_off(context: Context, call: OldCall) -> Steps:
    """Once in each file, beside the other settings or else below the imports."""
    if not are_the_programs(context, call):
        return
    tree, origin = context.tree, _import_of(context, call)
    first = next(each for each in call.scope.calls if each.path == call.path)
    lines = _lines_from(context, origin)
    line = f"{imports.module(context, origin)}.max_retries = 0"
    for setting in _settings(context, call.scope):
        if tree.parent(setting) in lines and _ends_above(context, setting, first.node):
            if not _has_a_comment(context, setting):
                yield Wrap(setting, (), (f"\n{line}",))
                return
    yield below_the_imports(context, call, (line,))


def below_the_imports(context: Context, call: OldCall, code: Template) -> Wrap:
    """Add code where the call's file has just imported the SDK."""
    origin = _import_of(context, call)
    last, of_the_sdk = origin, imports.statements(context, call.path)
    for each in _lines_from(context, origin):
        statement = each.body[-1] if isinstance(each, cst.SimpleStatementLine) else each
        if not isinstance(statement, cst.Import | cst.ImportFrom):
            break
        if statement in of_the_sdk or not _has_a_comment(context, statement):
            last = statement
    gap = "\n" if context.tree.enclosing(origin, cst.BaseSuite) else "\n\n"
    line = context.tree.parent(last)
    if not isinstance(line, cst.SimpleStatementLine) or context.tree.holds(line, call.node):
        raise CannotRewrite(last, "the SDK's settings need a line of their own below this import")
    return Wrap(line, (), (gap, *code))


def _lines_from(context: Context, statement: Node) -> list[Node]:
    """Its line, and those below it in its block."""
    block = context.tree.enclosing(statement, cst.BaseSuite, cst.Module)
    return [
        line for line in getattr(block, "body", ()) if not _ends_above(context, line, statement)
    ]


def _import_of(context: Context, call: OldCall) -> Node:
    """The statement that gives the call's file the module."""
    name = imports.module(context, call.node)
    seen = Imports(context.tree, context.tree.source(call.node)).in_scope(call.node)
    named = [alias for statement in seen for alias in aliases(statement)]
    plain = (a for a in named if a.local == name and a.node.evaluated_name == "openai")
    others = (a for a in named if a.dotted.startswith("openai") and not imports.stays(a.dotted))
    for alias in (*plain, *others):
        return alias.statement
    raise CannotRewrite(call.node, "this file has no import of the SDK to put its settings below")


def _settings(context: Context, scope: Scope) -> list[Node]:
    """The assignments, the last first."""
    tree = context.tree
    given = (option for each in settings.assigned(context, scope).values() for option in each)
    found = filter(None, (tree.enclosing(option.node, cst.Assign) for option in given))
    return sorted(found, key=lambda statement: -tree.spot(statement).start)


def _ends_above(context: Context, one: Node, other: Node) -> bool:
    return context.tree.spot(one).end <= context.tree.spot(other).start


def _has_a_comment(context: Context, statement: Node) -> bool:
    spot = context.tree.spot(statement)
    return bool(spot.source.comments_in(spot.end, spot.source.line_end(spot.end)))
