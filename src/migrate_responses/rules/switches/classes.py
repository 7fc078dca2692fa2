"""Swap a library's class for chat with its twin, wherever the model's type is named."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Use
from migrate_responses.queries import doubles, testcode
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Imported, Replace, text
from migrate_responses.rules.switches import members
from migrate_responses.rules.switches.switch import Switch
from migrate_responses.sdk.switches import Library
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.tree import Node


def find(library: Library, context: Context, paths: list[str]) -> Iterator[Use]:
    """The calls of the class, and the subclasses, whose instances reach chat as well."""
    yield from members.calls(context, library, library.chat_classes, paths)
    for path in paths:
        for node in members.named(context, library, library.chat_classes, path):
            argument = context.tree.parent(node)
            if isinstance(argument, cst.Arg):
                if isinstance(context.tree.parent(argument), cst.ClassDef):
                    yield Use("unmodelled", node, context.graph.cell(node))


def subclassed(context: Context, switch: Switch) -> Problem:
    message = f"a subclass of {context.code(switch.node)} may rely on how that calls chat"
    return Problem("cannot-rewrite", switch.node, message, fix="Port the subclass by hand.")


def swap(context: Context, switch: Switch) -> Steps:
    library, call = switch.library, switch.node
    names = [
        node
        for path in members.files_naming(context, library.chat_classes)
        for node in members.named(context, library, library.chat_classes, path)
    ]
    if not isinstance(call, cst.Call) or call.func not in names:
        raise CannotRewrite(call, "the model's class is not named at the call")
    if len(context.present(call.func)) > 1:
        raise CannotRewrite(call, "this call may make a model of another class too")
    yield renamed(context, call.func, library.twin)
    cells = [cell for model in switch.made for cell in context.graph.cells(model)]
    for hint in dict.fromkeys(cell.annotation for cell in cells):
        for name in _named_in(context, library, hint) if hint else ():
            yield renamed(context, name, library.twin)
    for name in names:
        if _is_tested_for(context, name):
            message = f"{context.code(name)} is tested for here, and the model's class changes"
            in_test = testcode.holds(context, name)
            yield (
                doubles.stale(name, message) if in_test else Problem("shared-shape", name, message)
            )
    yield from _beside_its_twin(context, switch)


def renamed(context: Context, name: Node, dotted: str) -> Edit:
    """Another member of the library in place of this one, imported as it was."""
    module, _, twin = dotted.rpartition(".")
    if isinstance(name, cst.Attribute):
        owners = context.present(name.value) if context.graph.knows(name.value) else []
        if any(getattr(owner, "path", None) == module for owner in owners):
            return text(name.attr, twin)
    local = name.value if isinstance(name, cst.Name) else None
    return Replace(name, (Imported(module, twin, local),))


def _named_in(context: Context, library: Library, hint: Node) -> Iterator[Node]:
    """Where an annotation names the class. The graph does not evaluate annotations."""
    imported = imports.in_file(context.project, context.tree.source(hint).path)
    local = {each.local for each in imported if each.name in library.chat_classes}
    for node in context.tree.within(hint, cst.Name, cst.Attribute):
        dotted = nodes.dotted(node) or ""
        is_whole = not isinstance(context.tree.parent(node), cst.Attribute)
        if is_whole and (dotted in local or dotted.rpartition(".")[2] in library.chat_classes):
            yield node


def _is_tested_for(context: Context, name: Node) -> bool:
    """As by `isinstance`, `type(model) is` or a `case`."""
    for outer in context.tree.ancestors(name):
        if isinstance(outer, cst.Call):
            return nodes.dotted(outer.func) in ("isinstance", "issubclass", "self.assertIsInstance")
        if isinstance(outer, cst.Comparison | cst.MatchClass):
            return True
    return False


def _beside_its_twin(context: Context, switch: Switch) -> Steps:
    """A program that picks one of the two classes has chosen chat on purpose."""
    tree, library = context.tree, switch.library
    twin = (library.twin.rpartition(".")[2],)
    home = tree.enclosing(switch.node, cst.FunctionDef, cst.Module)
    cells = (cell for model in switch.made for cell in context.graph.cells(model))
    merged = {cell for cell in cells if not isinstance(cell.node, cst.Param)}
    is_chosen = tree.enclosing(switch.node, cst.If, cst.IfExp, cst.Match, cst.FunctionDef)
    for call in members.calls(context, library, twin, [tree.source(switch.node).path]):
        if is_chosen and tree.enclosing(call.node, cst.FunctionDef, cst.Module) is home:
            if any(
                merged.intersection(context.graph.cells(v)) for v in context.graph.results(call)
            ):
                message = "the program offers Responses as the other choice here"
                yield Problem("both-apis", switch.node, message, trail=(call.node,))
