"""Where a project sets, or tells its users to set, an environment variable that the SDK reads."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import GAP
from migrate_responses.queries import mentions, signs, testcode
from migrate_responses.queries.signs import Sign
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_SETTERS = ("setdefault", "putenv", "setenv", "set_key")
_OLD_URL, _URL = "OPENAI_API_BASE", "OPENAI_BASE_URL"
_READERS = ("getenv", "get", "pop", "delenv", "unsetenv", "env", "config", "print")


def settings(context: Context, variable: str, reader: Node) -> list[Sign]:
    """The values that the variable may have there. `GAP` stands for a part that is not shown."""
    in_code = _in_code(context, variable, testcode.holds(context, reader))
    return [sign for sign in (*in_code, *signs.of_variable(context, variable, reader)) if sign.text]


def is_carried_over(context: Context, node: Node) -> bool:
    """Whether it is in the lines that copy the old SDK's URL, if it is set, to its new variable.

    They show no more of a deployment than the SDK's own read of that variable does.
    """
    branch = context.tree.enclosing(node, cst.If)
    if branch is None or branch.orelse or len(branch.body.body) != 1:
        return False
    strings = map(nodes.string, context.tree.within(branch, cst.SimpleString))
    return sorted(map(str, strings)) == [_OLD_URL, _OLD_URL, _URL]


@remembered
def _in_code(context: Context, variable: str, in_tests: bool) -> list[Sign]:
    found = list(_in_magics(context, variable))
    for node in mentions.nodes(context, variable, rf"""{variable}(?=["']|\s*=)""", in_tests):
        parent = context.tree.parent(node)
        if is_carried_over(context, node):
            found += settings(context, _OLD_URL, node) if variable == _URL else []
            continue
        if isinstance(parent, cst.Arg) and parent.keyword is node:
            texts = _texts(context, parent.value) if _fills_a_dict(context, parent) else set()
        elif nodes.string(node) == variable:
            texts = _values_given(context, node)
        elif isinstance(node, cst.SimpleString):  # a shell command, or a docstring that shows one
            texts = set(re.findall(rf"""{variable}=["']?(\w+://[^\s"']+)""", node.value))
        else:
            continue
        found += [Sign(variable, text, context.tree.place(node)) for text in sorted(texts)]
    return found


def _in_magics(context: Context, variable: str) -> Iterator[Sign]:
    """A notebook's `%env NAME=value`."""
    magic = re.compile(rf"%(?:set_)?env +{variable}[ =]+([^\s\\\"]+)")
    for path in context.project.containing(variable.encode()):
        source = context.graph.source(path) if path.endswith(".ipynb") else None
        if source and (found := magic.search(context.project.read(path).decode(errors="replace"))):
            yield Sign(variable, found[1], source.place(max(source.text.find(variable), 0)))


def _values_given(context: Context, name: Node) -> set[str]:
    """Code can set a variable in many ways, so any mention counts but an optional read."""
    tree = context.tree
    parent = tree.parent(name)
    if isinstance(parent, cst.DictElement) and parent.key is name:
        return _texts(context, parent.value)
    if isinstance(parent, cst.Index) and (item := tree.enclosing(name, cst.Subscript)):
        statement = tree.enclosing(item, cst.Assign)
        if statement and isinstance(tree.parent(item), cst.AssignTarget):
            return _texts(context, statement.value)
        return set() if isinstance(tree.parent(item), cst.Del) else {GAP}  # a read requires it
    if isinstance(parent, cst.Arg) and isinstance(call := tree.parent(parent), cst.Call):
        function = (nodes.dotted(call.func) or "").rpartition(".")[2]
        if function in _SETTERS and call.args[-1] is not parent:
            return _texts(context, call.args[-1].value)
        return set() if function in _READERS else {GAP}
    return set() if nodes.comparison(tree, name) else {GAP}


def _fills_a_dict(context: Context, keyword: cst.Arg) -> bool:
    call = context.tree.parent(keyword)
    function = nodes.dotted(call.func) if isinstance(call, cst.Call) else None
    return (function or "").rpartition(".")[2] in ("update", "dict")


def _texts(context: Context, value: Node) -> set[str]:
    return context.graph.strings(value) if context.graph.knows(value) else {GAP}
