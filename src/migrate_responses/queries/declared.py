"""What the code declares about a value on its way: parameters, annotations and tests of type."""

import builtins
import re
from collections.abc import Callable, Iterator

import libcst as cst

from migrate_responses.engine import unseen_reads
from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Class, Container, Instance, Use, Value
from migrate_responses.flow.queries import conditions
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_MOST_CELLS = 400
_A_LIST = Container(cst.List([]), "list")  # to try the narrowing of a variable on
_LISTS = frozenset({"list", "List", "Sequence", "Iterable", "tuple", "Tuple"})
_WRAPPERS = frozenset({"Optional", "Union", "Annotated", "Required", "NotRequired", "Mapped"})


def upstream(
    context: Context, cell: Cell, passes: Callable[[Cell], bool] = lambda _: True
) -> list[Cell]:
    """The cell and those that feed it, nearest first, as far as they pass a test."""
    context.graph.origins(cell)
    found = [cell] if passes(cell) else []
    seen = {cell}
    for current in found:
        new = [source for source in current.sources if source not in seen]
        seen.update(new)
        if len(found) < _MOST_CELLS:
            found += filter(passes, dict.fromkeys(new))
    return found


def parameter(context: Context, cell: Cell) -> cst.Param | None:
    """The nearest parameter that the cell's values come through."""
    on_the_way = (each.node for each in upstream(context, cell))
    return next((node for node in on_the_way if isinstance(node, cst.Param)), None)


def before_update(context: Context, update: cst.AugAssign) -> Cell | None:
    """What the variable holds just before `+=` or its like."""
    steps = context.graph.cell(update.value).feeds
    return next((use.cell for use in steps if use.node is update), None)


def annotations(context: Context, cells: list[Cell]) -> Iterator[Node]:
    """Those of these variables, and of the fields that these expressions read."""
    for cell in cells:
        if cell.annotation:
            yield getattr(cell.annotation, "annotation", cell.annotation)
        for field in fields_read(context, cell):
            yield field.annotation.annotation


def fields_read(context: Context, cell: Cell) -> Iterator[cst.AnnAssign]:
    """The declarations of the field that `x.name` reads."""
    read = cell.maker
    if read is None or read.kind != "attribute" or not isinstance(read.key, str):
        return
    for owner in context.graph.origins(read.cell):
        if isinstance(owner, Instance):
            yield from filter(None, [fields_of(context, owner.of).get(read.key)])


def allows_a_list(context: Context, annotation: Node) -> bool:
    return not _LISTS.isdisjoint(alternatives(context, annotation))


def alternatives(context: Context, annotation: Node, depth: int = 0) -> set[str]:
    """The names of the types in a union, "None" included, also through an alias."""
    if isinstance(annotation, cst.BinaryOperation):
        sides = (annotation.left, annotation.right)
        return {name for side in sides for name in alternatives(context, side, depth)}
    if written := nodes.string(annotation):
        return {each.strip().partition("[")[0] for each in written.split("|")}
    head = annotation.value if isinstance(annotation, cst.Subscript) else annotation
    name = (nodes.dotted(head) or "").rpartition(".")[2]
    if isinstance(annotation, cst.Subscript) and name in _WRAPPERS:
        inner = [each.slice.value for each in annotation.slice if isinstance(each.slice, cst.Index)]
        types = inner[:1] if name == "Annotated" else inner
        found = {name for each in types for name in alternatives(context, each, depth)}
        return found | {"None"} if name == "Optional" else found
    meanings = _aliased(context, head) if depth < 3 and name not in _LISTS else []
    return {n for meaning in meanings for n in alternatives(context, meaning, depth + 1)} or {name}


def _aliased(context: Context, name: Node) -> list[Node]:
    """The expressions that a type alias of the project stands for."""
    made = (value.node for value in meanings(context, name))
    return [node for node in made if isinstance(node, cst.Subscript | cst.BinaryOperation)]


def fields_of(context: Context, of: Class) -> dict[str, cst.AnnAssign]:
    """The declared fields, inherited ones included."""
    order = context.graph.lineage(of).order
    return {name: field for each in reversed(order) for name, field in each.fields.items()}


@remembered_for_the_project
def may_be_a_field(context: Context, name: str) -> bool:
    """Whether any text looks like its declaration. If none does, no class need be looked for."""
    word, project = name.encode(), context.project
    declaration = re.compile(re.escape(word) + rb"[ \t]*:[ \t]*\S")
    return any(declaration.search(project.read(path)) for path in project.containing(word))


def of_field(context: Context, value: Value) -> Iterator[Node]:
    """The annotations of the field that an unseen value is, be it read from a dump by key."""
    names = {read.name for _, read in unseen_reads.origins(context, value) if read.name}
    names = {name for name in names if may_be_a_field(context, name)}
    for of in classes_behind(context, wholes(context, value)[1:]) if names else ():
        fields = fields_of(context, of)
        yield from (fields[name].annotation.annotation for name in sorted(names & fields.keys()))


def wholes(context: Context, value: Value) -> list[Value]:
    """The value, and all that it is read from."""
    return reach([value], lambda part: (whole for whole, _ in unseen_reads.origins(context, part)))


def of_values(context: Context, values: list[Value]) -> Iterator[Node]:
    """The annotations of the variables and fields that these values reach."""
    return annotations(context, [cell for value in values for cell in context.graph.cells(value)])


def classes_behind(context: Context, values: list[Value]) -> list[Class]:
    """The classes of these values, and those that their annotations lead to through fields."""

    def of_fields(of: Class) -> Iterator[Class]:
        for field in of.fields.values():
            yield from _classes(context, field.annotation.annotation)

    named = (of for each in of_values(context, values) for of in _classes(context, each))
    own = (value.of for value in values if isinstance(value, Instance))
    return list(dict.fromkeys([*own, *reach(dict.fromkeys(named), of_fields)]))


@remembered
def _classes(context: Context, annotation: Node) -> list[Class]:
    names = context.tree.within(annotation, cst.Name)
    named = (v for name in names for v in meanings(context, name) if isinstance(v, Class))
    return [each for of in named for each in context.graph.lineage(of).order]


def meanings(context: Context, name: Node) -> list[Value]:
    """What a name in an annotation stands for."""
    if not isinstance(name, cst.Name) or nodes.is_literal(name) or hasattr(builtins, name.value):
        return []
    return context.graph.global_named(context.tree.source(name).path, name.value)


def way_of(context: Context, value: Value, to: Cell) -> list[Cell]:
    """The cells by which the value arrives without a test having shown it to be text."""

    def is_open(cell: Cell) -> bool:
        if value not in cell.values or (cell.accepts and not cell.accepts(_A_LIST)):
            return False
        return not (cell.node and is_tested_as_text(context, cell.node))

    way = upstream(context, to, is_open)
    starts = (cell for cell in way if not any(value in each.values for each in cell.sources))
    return way if any(starts) else []


@remembered
def is_tested_as_text(context: Context, node: Node) -> bool:
    """Whether `isinstance` has shown the expression to be a string, or no list, on this path."""
    if not isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.Call):
        return False
    for test, holds in _conditions(context, node):
        types = _types_tested(context, test)
        if types and context.tree.text(types[0]) == context.tree.text(node):
            if types[1] == {"str"} if holds else "list" in types[1]:
                return True
    return False


def is_tested_as_true(context: Context, node: Node) -> bool:
    """Whether the code gets here only if the variable, or its stripped text, is true."""
    for test, holds in _conditions(context, node):
        if isinstance(test, cst.Call) and isinstance(test.func, cst.Attribute):
            test = test.func.value if test.func.attr.value == "strip" else test
        test = test.target if isinstance(test, cst.NamedExpr) else test
        if holds and _is_same_variable(context, test, node):
            return True
    return False


def _is_same_variable(context: Context, tested: Node, read: Node) -> bool:
    if not isinstance(read, cst.Name) or nodes.dotted(tested) != read.value:
        return False
    if not context.graph.knows(tested) or not context.graph.knows(read):
        return False
    before, after = (_bindings(context, each) for each in (tested, read))
    return after <= before


def _bindings(context: Context, name: Node) -> set[Cell]:
    cell = context.graph.cell(name)
    if cell.role == "bind":
        return {cell}
    merged = upstream(context, cell, lambda each: each is cell or each.role == "merge")
    return {source for each in merged for source in each.sources if source.role != "merge"}


def types_asked(context: Context, use: Use) -> set[str]:
    """The types that this use tests a value for: by `isinstance`, `type(...)` or `match`."""
    tree = context.tree
    if tested := _types_tested(context, use.node):
        return tested[1] if use.kind == "isinstance" else set()
    if use.key == "__class__" and (compared := nodes.comparison(tree, use.node)):
        return {name.value for name in tree.within(compared[2], cst.Name)}
    statement = tree.parent(use.cell.node) if use.cell.node else None
    if not isinstance(statement, cst.Match):
        return set()
    patterns = [case.pattern for case in statement.cases]
    classes = {
        nodes.dotted(each.cls) or "" for each in patterns if isinstance(each, cst.MatchClass)
    }
    return classes | {"list" for each in patterns if isinstance(each, cst.MatchSequence)}


def _types_tested(context: Context, test: Node) -> tuple[Node, set[str]] | None:
    """The subject and the names of the types in `isinstance(subject, types)`."""
    if not isinstance(test, cst.Call) or nodes.dotted(test.func) != "isinstance":
        return None
    if len(test.args) != 2:
        return None
    names = {name.value for name in context.tree.within(test.args[1].value, cst.Name)}
    return test.args[0].value, {"list" if name in _LISTS else name for name in names}


def _conditions(context: Context, node: Node) -> Iterator[tuple[Node, bool]]:
    """The simple tests whose results are certain where the node is evaluated."""
    pending = conditions.on_the_way(context.graph, node)
    for test, holds in pending:
        if isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
            pending.append((test.expression, not holds))
        elif not isinstance(test, cst.BooleanOperation):
            yield test, holds
        elif isinstance(test.operator, cst.And) == holds:
            pending += [(test.left, holds), (test.right, holds)]
