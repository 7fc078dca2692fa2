"""Take apart the objects that a test nests inside a double, so that their fields can move out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import libcst as cst

from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.flow.libraries import mocks
from migrate_responses.flow.model import Class, Container, Instance, Value
from migrate_responses.flow.queries import objects, paths
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Unused, remove
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

Path = tuple[str, ...]  # attributes, and mocks.ITEM for the first element
ITEM = mocks.ITEM


@dataclass(frozen=True, eq=False)
class Term:
    """An expression within a double, with the arguments and later assignments that complete it."""

    node: Node | None  # None: an object that a mock made up on the way
    parameters: Mapping[str, "Term"] = field(default_factory=dict)  # of the class it is written in
    later: Mapping[Path, "Term"] = field(default_factory=dict)  # what is assigned below it

    def resolved(self) -> "Term":
        given = self.parameters.get(nodes.dotted(self.node) or "")
        return replace(given, later={**given.later, **self.later}).resolved() if given else self

    @property
    def code(self) -> Node:
        """The expression, if it means the same outside its class."""
        term = self.resolved()
        if term.node is None or term.later:
            inner = next(iter(term.later.values()))
            raise CannotRewrite(inner.code, "this sets a part of a field that has to move")
        if isinstance(term.node, cst.ClassDef):
            raise CannotRewrite(term.node.name, "this class is a field of one that has to go")
        for name in _names(term.node):
            given = term.parameters.get(name.value)
            if given and nodes.dotted(given.code) != name.value:
                raise CannotRewrite(name, "this is computed inside a class that has to go")
        return term.node


class Opener:
    """Lists the fields of nested objects, and collects the edits that delete those objects."""

    def __init__(self, context: Context, place: Node) -> None:
        self.context, self.tree = context, context.tree
        self.place = place  # where the fields will be written
        self.edits: list[Edit] = []

    def fields(self, term: Term) -> dict[str, Term]:
        term = term.resolved()
        if isinstance(term.node, cst.Name) and not self._names_a_class(term.node):
            return self.fields(self._variable(term, term.node))
        found = self._written(term, term.node) if term.node else {}
        for (head, *rest), value in term.later.items():
            known = found.get(head, Term(None))
            found[head] = (
                replace(known, later={**known.later, tuple(rest): value}) if rest else value
            )
        return found

    def _names_a_class(self, name: cst.Name) -> bool:
        return any(isinstance(value, Class) for value in self.context.present(name))

    def attempt(self, term: Term) -> dict[str, Term] | None:
        count = len(self.edits)
        try:
            return self.fields(term)
        except CannotRewrite:
            del self.edits[count:]
            return None

    def _written(self, term: Term, node: Node) -> dict[str, Term]:
        def inner(value: Node) -> Term:
            return Term(value, term.parameters)

        if isinstance(node, cst.ClassDef):
            of = objects.classes_at(self.context.graph)[node]
            return self._constructed(of, cst.Call(node.name), term)
        if isinstance(node, cst.List | cst.Tuple) and len(node.elements) < 2:
            if all(isinstance(element, cst.Element) for element in node.elements):
                return {ITEM: inner(node.elements[0].value)} if node.elements else {}
        for value in self.context.graph.origins(node):
            if isinstance(value, Instance) and isinstance(node, cst.Call):
                if value.of in self.context.graph.origins(node.func):
                    return self._constructed(value.of, node, term)
            elif self._is_made_by(value, node):
                self.edits += self._tuple_class(value)
                return {
                    name: inner(item.value)
                    for name, items in members.places(self.context, value).items()
                    for item in items
                    if isinstance(item, cst.Arg | cst.DictElement) and self.tree.holds(node, item)
                }
            elif isinstance(value, Class) and isinstance(node, cst.Name):
                return self._constructed(value, cst.Call(node), term)
        raise CannotRewrite(node, "the fields of this object are not written here")

    def _is_made_by(self, value: Value, node: Node) -> bool:
        items = (*getattr(node, "args", ()), *getattr(node, "elements", ()))
        is_spread = any(
            getattr(i, "star", "") or isinstance(i, cst.StarredDictElement) for i in items
        )
        if is_spread or value.node not in (node, getattr(node, "func", node)):
            return False
        if isinstance(value, mocks.Mock):
            return value.parent is None and "wraps" not in value.settings
        if built := members.sdk_call(value):
            return members.sdk_items(built) is not None
        return isinstance(value, Container) and value.keyed

    def _tuple_class(self, value: Value) -> list[Edit]:
        """The `namedtuple` that made the value goes with its last use."""
        call = members.tuple_call(self.context, value)
        made = self.context.present(call.func) if call else []
        names = (nodes.assigned_name(self.tree, each.node) for each in made if each.node)
        return [Unused(name, name.value) for name in names if name and self._is_private(name)]

    def _variable(self, term: Term, read: cst.Name) -> Term:
        """A local name that only serves to build the object: its statements go."""
        graph, tree = self.context.graph, self.tree
        bindings = paths.bindings(graph, read)
        name = bindings[0].node if len(bindings) == 1 and not term.parameters else None
        made = assignment(self.context, name) if isinstance(name, cst.Name) else None
        readers = paths.readers(graph, name) if name and made else None
        if made is None or readers is None:
            raise CannotRewrite(read, "this object is made elsewhere")
        later, statements = {}, [made]
        for other in sorted(set(readers) - {read}, key=lambda node: tree.spot(node).start):
            path, top = climb(self.context, other)
            written = assignment(self.context, top)
            if written is None or not path:
                raise CannotRewrite(other, "this object is also used here")
            later[path] = Term(written.value)
            statements.append(written)
        self.edits += [remove(self._movable(statement)) for statement in statements]
        return Term(made.value, later={**later, **term.later})

    def _movable(self, statement: cst.Assign) -> Node:
        """Its line, if the value would be the same at the place where it is going."""
        tree = self.tree
        line, goal = (nodes.statement_of(tree, node) for node in (statement, self.place))
        start, end = sorted((tree.spot(line).end, tree.spot(goal).start))
        between = tree.source(line).text[start:end]
        rebinds = (rf"(?m)^\s*{name.value} *\S?=" for name in _names(statement.value))
        is_steady = not any(re.search(pattern, between) for pattern in rebinds)
        block, is_alone = tree.parent(line), len(getattr(line, "body", ())) == 1
        if not (block and tree.holds(block, goal) and is_steady and is_alone):
            raise CannotRewrite(statement, "this part of the reply is set apart from the rest")
        return line

    def _constructed(self, of: Class, call: cst.Call, term: Term) -> dict[str, Term]:
        """The fields of a class that only stores its arguments."""
        tree = self.tree
        found: dict[str, Term] = {}
        defaults: dict[str, Node | None] = {}
        if objects.takes_its_fields(self.context.graph, of):
            defaults = {name: declared.value for name, declared in of.fields.items()}
        initialiser = None
        for name, places in members.places(self.context, of.instance).items():
            for place in places:
                stored = _stored(self.context, place)
                if isinstance(place, cst.FunctionDef) and name == "__init__":
                    initialiser = place
                elif isinstance(place, cst.ClassDef):
                    found |= {} if self._is_called(place) else {name: Term(place)}
                elif stored and tree.holds(of.node, place):
                    found[name] = Term(stored)
                elif name not in defaults:
                    raise CannotRewrite(place, "this class does more than hold its fields")
        if initialiser:
            params = [*initialiser.params.params[1:], *initialiser.params.kwonly_params]
            defaults = {param.name.value: param.default for param in params}
            lines = tree.within(initialiser.body, cst.BaseSmallStatement, cst.BaseCompoundStatement)
            if not all(_only_stores(line, initialiser) for line in lines):
                raise CannotRewrite(initialiser, "this class does more than hold its fields")
        given = _arguments(call, defaults, term)
        if not tree.holds(of.node, self.place) and self._is_private(of.node.name):
            self.edits.append(Unused(of.node, of.node.name.value))
        if initialiser is None:
            return found | given
        given[initialiser.params.params[0].name.value] = Term(initialiser.name)
        return {name: replace(value, parameters=given) for name, value in found.items()}

    def _is_called(self, inner: cst.ClassDef) -> bool:
        """Whether a class within a class serves to make objects, and is no field itself."""
        of = objects.classes_at(self.context.graph)[inner]
        return any(use.kind == "call" for use in members.uses(self.context, of))

    def _is_private(self, defined: cst.Name) -> bool:
        path = self.tree.source(defined).path
        return not self.context.graph.imports.is_taken_from(path, defined.value)


def assignment(context: Context, target: Node | None) -> cst.Assign | None:
    """The statement that assigns to this target alone."""
    parent = context.tree.parent(target) if target else None
    statement = context.tree.parent(parent) if isinstance(parent, cst.AssignTarget) else None
    return statement if isinstance(statement, cst.Assign) and len(statement.targets) == 1 else None


def _stored(context: Context, target: Node) -> Node | None:
    """The value in `target = value` or `self.name: T = value`."""
    parent = context.tree.parent(target)
    if isinstance(parent, cst.AnnAssign) and isinstance(target, cst.Attribute):
        return parent.value
    made = assignment(context, target)
    return made.value if made else None


def _only_stores(line: Node, initialiser: cst.FunctionDef) -> bool:
    """Whether the statement sets an attribute of `self`, or does nothing."""
    if isinstance(line, cst.Assign | cst.AnnAssign):
        target = line.targets[0].target if isinstance(line, cst.Assign) else line.target
        receiver = initialiser.params.params[0].name.value
        return isinstance(target, cst.Attribute) and nodes.dotted(target.value) == receiver
    is_docstring = isinstance(line, cst.Expr) and isinstance(line.value, cst.SimpleString)
    return is_docstring or isinstance(line, cst.Pass)


def climb(context: Context, node: Node) -> tuple[Path, Node]:
    """The attributes and first elements that are read from the node in turn, and the last read."""
    path: list[str] = []
    while parent := context.tree.parent(node):
        index = nodes.index_of(parent) if isinstance(parent, cst.Subscript) else None
        if isinstance(parent, cst.Attribute) and parent.value is node:
            path.append(parent.attr.value)
        elif index and context.tree.text(index) in ("0", "-1"):
            path.append(ITEM)
        else:
            break
        node = parent
    return tuple(path), node


def _arguments(call: cst.Call, defaults: Mapping[str, Node | None], term: Term) -> dict[str, Term]:
    given = {name: Term(default) for name, default in defaults.items() if default}
    for position, argument in enumerate(call.args):
        name = nodes.dotted(argument.keyword) or [*defaults, ""][min(position, len(defaults))]
        if argument.star or name not in defaults:
            raise CannotRewrite(argument, "the fields of this object are not written here")
        given[name] = Term(argument.value, term.parameters)
    return given


def _names(node: Node) -> list[cst.Name]:
    """The variables in an expression."""
    if isinstance(node, cst.Name):
        return [node]
    named = getattr(node, "attr", None) or getattr(node, "keyword", None)
    return [name for child in node.children if child is not named for name in _names(child)]
