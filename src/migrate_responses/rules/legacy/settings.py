"""The settings that a program puts on the module `openai`."""

from collections import defaultdict

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, may_be_none, restring
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import GAP
from migrate_responses.queries import programs, testcode
from migrate_responses.rewrite.edits import CannotRewrite, Imported, Operand, Template, Wrap, text
from migrate_responses.rules.legacy import imports, references
from migrate_responses.rules.legacy.references import Reference
from migrate_responses.rules.legacy.scope import Scope
from migrate_responses.sdk import legacy
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

KEY_FROM_THE_ENVIRONMENT: Template = (Imported("os", "getenv"), '("OPENAI_API_KEY")')
_NOT_AZURE = {"open_ai", "openai"}


@remembered
def assigned(context: Context, scope: Scope) -> dict[str, list[Option]]:
    found: dict[str, list[Option]] = defaultdict(list)
    modules = dict.fromkeys(each.value for each in scope.references if not each.name)
    for use in dict.fromkeys(use for each in modules for use in references.uses(context, each)):
        if use.kind == "set-attribute" and use.key and use.given:
            found[str(use.key)].append(Option(str(use.key), use.given, use.node, context.tree))
    return found


def in_force(context: Context, scope: Scope, name: str, at: Node) -> list[Option]:
    """The assignments in the programs that this code is part of."""
    path, source = context.tree.source(at).path, context.tree.source
    given = assigned(context, scope)[name]
    return [o for o in given if programs.run_together(context, source(o.node).path, path)]


def is_azure(context: Context, scope: Scope, at: Node) -> bool | None:
    """None if that depends on a branch."""
    tree, given = context.tree, in_force(context, scope, "api_type", at)
    if "azure" not in _api_types(context, given):
        return False
    branches = (tree.enclosing(option.node, cst.If, cst.Try, cst.Match) for option in given)
    blocks = (tree.parent(nodes.statement_of(tree, option.node)) for option in given)
    return (not all(branches) or any(tree.holds(each, at) for each in blocks if each)) or None


def uses_azure(context: Context, scope: Scope) -> bool:
    return "azure" in _api_types(context, assigned(context, scope)["api_type"])


def settings(context: Context, scope: Scope) -> Steps:
    given = assigned(context, scope)
    for name, options in list(given.items()):
        for option in options:
            if name == "api_base":
                yield from _base_url(context, scope, option)
            elif name == "proxy":
                yield from _proxy(context, option)
            elif name not in (*legacy.SETTINGS, *legacy.RESOURCES):
                yield imports.no_row(option.node, name)
    for option in given["api_type"]:
        kinds = _api_types(context, in_force(context, scope, "api_type", option.node))
        if kinds == {"azure"}:
            yield from _azure(context, scope, option)
        elif not kinds <= _NOT_AZURE:
            yield _either_api(option.node)


def _either_api(node: Node) -> Problem:
    message = "`api_type` may or may not be Azure's, and the two now take different settings"
    fix = "Create a client for each, `AzureOpenAI` and `OpenAI`, by hand."
    return Problem("old-sdk-setting", node, message, fix=fix, final=True)


def read(context: Context, scope: Scope, reference: Reference) -> Steps:
    """Until it was assigned, a setting held a default or a variable's value. Now it is None."""
    node, name = reference.node, reference.name
    earlier = (each.node for each in assigned(context, scope)[name])
    if name in legacy.UNCHANGED_SETTINGS and any(_precedes(context, e, node) for e in earlier):
        return
    if name == "api_key" and isinstance(node, cst.Attribute):
        yield Wrap(node, (), (" or ", *KEY_FROM_THE_ENVIRONMENT), loose=True)
    else:
        message = f"`openai.{name}` is read here, and holds something else in the current SDK"
        fix = "Keep the value in a variable of your own, and read that."
        yield Problem("old-sdk-setting", node, message, fix=fix, final=True)


def _precedes(context: Context, assignment: Node, node: Node) -> bool:
    """Whether the assignment has surely run: it is above the node, in a block around it."""
    tree = context.tree
    line = nodes.statement_of(tree, assignment)
    is_above = tree.spot(line).end <= tree.spot(node).start
    return is_above and any(outer is tree.parent(line) for outer in tree.ancestors(node))


def _api_types(context: Context, given: list[Option]) -> set[str]:
    return {kind for option in given for kind in context.graph.strings(option.cell) or {GAP}}


def _attribute(option: Option) -> cst.Attribute:
    if not isinstance(option.node, cst.Attribute):
        raise CannotRewrite(option.node, f"`{option.name}` is set in a way that has no rewrite")
    return option.node


def _base_url(context: Context, scope: Scope, option: Option) -> Steps:
    """The module joins its `base_url` to a path without a slash, and takes None for OpenAI."""
    on_azure = is_azure(context, scope, option.node)
    if on_azure is not False:
        renamed = text(_attribute(option).attr, "azure_endpoint")
        yield renamed if on_azure else _either_api(option.node)
        return
    yield text(_attribute(option).attr, "base_url")
    value = option.value
    if isinstance(value, cst.SimpleString) and not value.prefix:
        yield restring(value, value.raw_value.rstrip("/") + "/")
    elif may_be_none(context, option):
        yield Wrap(value, ("str(",), (').rstrip("/") + "/"',))
    elif nodes.dotted(value) or isinstance(value, cst.Call | cst.Subscript | cst.BaseString):
        yield Wrap(value, (), ('.rstrip("/") + "/"',))
    else:
        yield Wrap(value, ("(",), (').rstrip("/") + "/"',))


def _proxy(context: Context, option: Option) -> Steps:
    urls = context.graph.strings(option.cell)
    if not urls or not all("://" in url for url in urls):
        yield imports.no_row(option.node, "proxy")
        return
    node = _attribute(option)
    yield text(node.attr, "http_client")
    yield Wrap(option.value, (Operand(node.value), ".DefaultHttpxClient(proxy="), (")",))


def _azure(context: Context, scope: Scope, kind: Option) -> Steps:
    """The module makes its Azure client once, at the first call, and reads other variables."""
    given = {name: in_force(context, scope, name, kind.node) for name in legacy.SETTINGS}
    for name in ("api_base", "api_version"):
        real = [option for option in given[name] if not testcode.holds(context, option.node)]
        values = {context.tree.text(option.value) for option in real}
        if not real:
            message = f"`openai.{name}` is not set, and Azure's client has no default for it"
            yield Problem("old-sdk-setting", kind.node, message, fix=f"Set `openai.{name}` here.")
        elif len(values) > 1 or any(map(_may_vary, real)):
            message = f"`openai.{name}` changes, and the current SDK reads it only once for Azure"
            fix = "Create an `AzureOpenAI` client for each, by hand."
            yield Problem("old-sdk-setting", real[-1].node, message, fix=fix, final=True)
    statement = context.tree.enclosing(kind.node, cst.Assign)
    if statement and not given["api_key"]:
        module = Operand(_attribute(kind).value)
        yield Wrap(statement, (module, ".api_key = ", *KEY_FROM_THE_ENVIRONMENT, "\n"), ())


def _may_vary(option: Option) -> bool:
    in_a_loop = option.tree.enclosing(option.node, cst.For, cst.While)
    return bool(in_a_loop) or len({value.node for value in option.cell.values}) > 2
