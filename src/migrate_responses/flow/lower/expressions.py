"""Lower expressions to cells. One that is not modelled loses track of its operands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries import concurrency
from migrate_responses.flow.lower import calls, containers, dicts, hierarchy, modules, narrowing
from migrate_responses.flow.lower.scopes import Scope
from migrate_responses.flow.model import (
    Argument,
    Cell,
    Class,
    Computed,
    Constant,
    Container,
    ContainerKind,
    Entry,
    Function,
    Instance,
    Outside,
    Super,
    Use,
    UseKind,
    Value,
    is_falsy,
    is_none,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp

_PLAIN = (cst.BaseString, cst.BaseNumber)
_JOINING = ("__add__", "__iadd__", "__radd__", "__or__", "__ior__", "__ror__")
_REFLECTING = ("getattr", "setattr", "vars", "getmembers", "inspect.getmembers")


class Expressions(ABC):
    def __init__(self, flow: Flow, scope: Scope) -> None:
        self.flow = flow
        self.scope = scope
        self._comprehending = False

    @abstractmethod
    def function(self, node: cst.Lambda) -> Function:
        """Lower a function in a scope of its own."""

    def value(self, node: Node) -> Cell:
        cell = self.flow.cells[id(node)] = Cell(node)
        if nodes.is_literal(node):
            self.flow.add(cell, Constant(node))
        else:
            _LOWER.get(type(node), Expressions._unmodelled)(self, node, cell)
        return cell

    def sink(self, kind: UseKind, node: Node | None, at: Node | None = None) -> None:
        if node is not None:
            self.flow.use(kind, at or node, self.value(node))

    def assign(self, target: Node, cell: Cell, annotation: Node | None = None) -> None:
        flow = self.flow
        bound = flow.cells[id(target)] = flow.link(cell, Cell(target, "bind"))
        bound.annotation = annotation
        if isinstance(target, cst.Name):
            comprehension = self.scope.overlays[-1:] if self._comprehending else []
            for overlay in comprehension:
                overlay[target.value] = bound
            if not comprehension:
                self.scope.bind(target.value, bound)
        elif isinstance(target, cst.Attribute):
            owner, name = self.value(target.value), target.attr.value
            use = flow.use("set-attribute", target, owner, key=name, given=bound, inputs=[bound])
            flow.index(use, flow.receivers.get(owner))
        elif isinstance(target, cst.Subscript):
            self._assign_item(target, bound)
        elif isinstance(target, cst.Tuple | cst.List):
            self._unpack(target, bound)

    def _assign_item(self, target: cst.Subscript, given: Cell) -> None:
        owner, index = self.value(target.value), nodes.index_of(target)
        if index is None:
            self.flow.use("reorder", target, owner)
            given = self.flow.read("iterate", target, given)
        key = self.value(index) if index else None
        inputs = [given, key] if key else [given]
        self.flow.use("set-item", target, owner, given=given, key_cell=key, inputs=inputs)

    def _unpack(self, target: cst.Tuple | cst.List, cell: Cell) -> None:
        exact = all(isinstance(element, cst.Element) for element in target.elements)
        for position, element in enumerate(target.elements):
            if isinstance(element, cst.Element):
                part = self.flow.read("item", target, cell, position if exact else None)
            else:
                part = self.flow.read("slice", target, cell)
            self.assign(element.value, part)

    def _unmodelled(self, node: Node, cell: Cell) -> None:
        for child in node.children:
            if isinstance(child, cst.BaseExpression):
                self.sink("unmodelled", child, node)
            else:
                self._unmodelled(child, Cell())
        self.flow.add(cell, Outside(node))

    def _name(self, node: cst.Name, cell: Cell) -> None:
        cell.role = "read"
        self.flow.link(self.scope.read(node.value), cell)
        owner = self.scope.owner
        if isinstance(owner, Function) and owner.receiver and owner.owner:
            if owner.receiver.name == node.value:
                self.flow.receivers[cell] = owner.owner

    def _attribute(self, node: cst.Attribute, cell: Cell) -> None:
        owner = self.value(node.value)
        use = self.flow.use("attribute", node, owner, result=cell, key=node.attr.value)
        self.flow.index(use, self.flow.receivers.get(owner))

    def _subscript(self, node: cst.Subscript, cell: Cell) -> None:
        owner, index = self.value(node.value), nodes.index_of(node)
        if index is None:
            for element in node.slice:
                self._unmodelled(element, Cell())
            self.flow.use("slice", node, owner, result=cell)
        else:
            self.flow.use("item", node, owner, result=cell, key_cell=self.value(index))
            if isinstance(index, cst.Name) and index.value == "__name__":
                modules.own_module(self.flow, node, cell)

    def _call(self, node: cst.Call, cell: Cell) -> None:
        name, of = nodes.dotted(node.func), self._class()
        if name == "super" and of:
            self.flow.receivers[self.flow.add(cell, Super(node, of))] = of
        elif (name in ("locals", "globals", "vars") and not node.args) and not self._is_for_exec(
            node
        ):
            scope = self.scope.module if name == "globals" else self.scope
            made = containers.new(self.flow, node, "dict", cell)
            for bound in sorted(scope.bound):
                entry = Entry(bound, scope.anywhere(bound), node)
                containers.write(self.flow, made, entry)
            if scope is self.scope.module and dicts.is_written_to(self.flow.tree, node):
                self._unsettle_constants(node)
        else:
            callee = self.value(node.func)
            if name in _REFLECTING:  # to file them under the attribute's name
                self.flow.want(callee)
            if node in self.flow.forwarding:
                self.flow.call(node, callee, (), cell)
                return
            arguments = [
                Argument(self.value(arg.value), arg, nodes.dotted(arg.keyword), arg.star)
                for arg in node.args
            ]
            self.flow.call(node, callee, arguments, cell)

    def _unsettle_constants(self, node: cst.Call) -> None:
        """Code that writes to `globals()` may give any of the module's constants another value."""
        module = self.scope.module
        for name in module.constants():
            cell = module.widen(name) if module is self.scope else module.variable(name)
            self.flow.add(cell, Outside(node))

    def _is_for_exec(self, node: cst.Call) -> bool:
        """Code in strings is not followed, with or without a namespace passed to it."""
        outer = self.flow.tree.enclosing(node, cst.Call)
        return outer is not None and nodes.dotted(outer.func) in ("exec", "eval")

    def _class(self) -> Class | None:
        owner = self.scope.owner
        return owner.owner if isinstance(owner, Function) else None

    def _await(self, node: cst.Await, cell: Cell) -> None:
        concurrency.awaited(self.flow, node, self.value(node.expression), cell)

    def _lambda(self, node: cst.Lambda, cell: Cell) -> None:
        self.flow.add(cell, self.function(node))

    def _walrus(self, node: cst.NamedExpr, cell: Cell) -> None:
        self.flow.link(self.value(node.value), cell)
        comprehending, self._comprehending = self._comprehending, False
        self.assign(node.target, self.flow.cells[id(node.value)])
        self._comprehending = comprehending

    def _when(self, test: Node, holds: bool, node: Node, cell: Cell) -> dict[str, Cell]:
        with self.scope.branch() as frame:
            narrowing.assume(self.flow, self.scope, test, holds)
            self.flow.link(self.value(node), cell)
        return frame.bindings

    def _conditional(self, node: cst.IfExp, cell: Cell) -> None:
        self.sink("test", node.test)
        paths = [self._when(node.test, True, node.body, cell)]
        self.scope.merge([*paths, self._when(node.test, False, node.orelse, cell)])

    def _boolean(self, node: cst.BooleanOperation, cell: Cell) -> None:
        is_and = isinstance(node.operator, cst.And)
        left, kept = self.value(node.left), Cell(node.left)
        self.flow.use("test", node.left, left)
        kept.accepts = lambda value: is_falsy(value) == is_and
        self.flow.link(self.flow.link(left, kept), cell)
        self.scope.merge([{}, self._when(node.left, is_and, node.right, cell)])

    def _unary(self, node: cst.UnaryOperation, cell: Cell) -> None:
        self.sink("test" if isinstance(node.operator, cst.Not) else "unmodelled", node.expression)
        self.flow.add(cell, Computed(node))

    def _comparison(self, node: cst.Comparison, cell: Cell) -> None:
        left = self.value(node.left)
        self.flow.use("compare", node.left, left)
        for target in node.comparisons:
            right = self.value(target.comparator)
            if isinstance(target.operator, cst.In | cst.NotIn):
                self.flow.use("contains", target.comparator, right, key_cell=left)
            else:
                self.flow.use("compare", target.comparator, right)
            self._own_comparison(node, left, target.operator, right)
            left = right
        self.flow.add(cell, Computed(node))

    def _own_comparison(self, node: Node, left: Cell, operator: Node, right: Cell) -> None:
        if any(side.node and nodes.is_literal(side.node) for side in (left, right)):
            return
        if isinstance(operator, cst.In | cst.NotIn):
            calls.compare(self.flow, node, left, right, "__contains__")
        elif isinstance(operator, cst.Equal | cst.NotEqual):
            calls.compare(self.flow, node, left, right, "__eq__")
            calls.compare(self.flow, node, right, left, "__eq__")

    def _binary(self, node: cst.BinaryOperation, cell: Cell) -> None:
        operands = [self.value(node.left), self.value(node.right)]
        joins = isinstance(node.operator, cst.Add | cst.BitOr)
        self.own_addition(node, *operands)
        self.combine(node, operands, cell, joins)

    def own_addition(self, node: Node, left: Cell, right: Cell) -> None:
        """An object of the project's may take what is added to it to a method."""
        is_addition = isinstance(getattr(node, "operator", None), cst.Add | cst.AddAssign)
        if is_addition and not any(isinstance(side.node, _PLAIN) for side in (left, right)):
            calls.add(self.flow, node, left, right)

    def combine(self, node: Node, operands: list[Cell], cell: Cell, joins: bool) -> None:
        """`+` joins lists and `|` dicts; any other operation gives a new plain value."""
        flow, plain = self.flow, Computed(node)

        def join(value: Value) -> None:
            if isinstance(value, Container):
                shape: ContainerKind = "dict" if value.keyed else "list"
                made = containers.new(flow, node, shape, cell)
                containers.include(flow, made, value)
            elif not is_none(value):
                flow.add(cell, plain)
            if isinstance(value, Instance):
                order = hierarchy.lineage(flow, value.of).order
                if any(hierarchy.definer(order, method) for method in _JOINING):
                    flow.add(cell, value)  # its own operator most likely gives another

        for operand in operands:
            if joins:
                flow.attach(Use("copy", node, operand, join, cell))
            else:
                flow.use("format", node, operand)
        if not joins:
            flow.add(cell, plain)

    def _text(self, node: Node, cell: Cell) -> None:
        for piece in nodes.joined_strings(node):
            self._fields(getattr(piece, "parts", ()))
        self.flow.add(cell, Computed(node))

    def _fields(self, parts: Iterable[Node]) -> None:
        for part in parts:
            if isinstance(part, cst.FormattedStringExpression | cst.TemplatedStringExpression):
                self.sink("format", part.expression)
                self._fields(part.format_spec or ())

    def _sequence(self, node: cst.List | cst.Tuple | cst.Set, cell: Cell) -> None:
        exact = isinstance(node, cst.Tuple) and all(
            isinstance(e, cst.Element) for e in node.elements
        )
        made = containers.new(self.flow, node, "tuple" if exact else "list", cell)
        for position, element in enumerate(node.elements):
            value = self.value(element.value)
            if isinstance(element, cst.Element):
                containers.write(
                    self.flow, made, Entry(position if exact else None, value, element)
                )
            else:
                containers.copy_into(self.flow, made, value, element)

    def _dict(self, node: cst.Dict, cell: Cell) -> None:
        made = containers.new(self.flow, node, "dict", cell)
        for element in node.elements:
            if isinstance(element, cst.DictElement):
                self._pair(made, element)
            else:
                containers.copy_into(self.flow, made, self.value(element.value), element)

    def _pair(self, made: Container, node: cst.DictElement | cst.DictComp) -> None:
        self.value(node.key)
        entry = Entry(nodes.string(node.key), self.value(node.value), node, node.key)
        containers.write(self.flow, made, entry)

    def _comprehension(self, node: _Comprehension, cell: Cell) -> None:
        shapes: dict[type, ContainerKind] = {cst.DictComp: "dict", cst.GeneratorExp: "iterator"}
        made = containers.new(self.flow, node, shapes.get(type(node), "list"), cell)
        if isinstance(node, cst.DictComp) and (copied := dicts.copied(self.flow.tree, node)):
            original = self.value(copied.original)
            if copied.keys is None:
                containers.copy_into(self.flow, made, original, node, copied.dropped)
            for key in copied.keys or ():
                entry = Entry(key, self.flow.read("item", node, original, key), node)
                containers.write(self.flow, made, entry)
            if copied.dropped:
                self.flow.use("keys", node, original)
            return
        self.scope.overlays.append({})
        clause: cst.CompFor | None = node.for_in
        while clause:
            elements = self.flow.read("iterate", clause, self.value(clause.iter))
            comprehending, self._comprehending = self._comprehending, True
            self.assign(clause.target, elements)
            self._comprehending = comprehending
            for condition in clause.ifs:
                self.sink("test", condition.test)
            clause = clause.inner_for_in
        if isinstance(node, cst.DictComp):
            self._pair(made, node)
        else:
            containers.write(self.flow, made, Entry(None, self.value(node.elt), node))
        self.scope.overlays.pop()

    def _yield(self, node: cst.Yield, cell: Cell) -> None:
        flow, function = self.flow, self.scope.owner
        flow.add(cell, Outside(node))
        if not isinstance(function, Function):
            return
        if function.yields is None:
            function.yields = containers.new(flow, function.node, "iterator", function.returns)
        if isinstance(node.value, cst.From):
            containers.copy_into(flow, function.yields, self.value(node.value.item), node)
        elif node.value:
            containers.write(flow, function.yields, Entry(None, self.value(node.value), node))


_LOWER: dict[type, Callable[[Expressions, Any, Cell], None]] = {
    cst.Name: Expressions._name,
    cst.Attribute: Expressions._attribute,
    cst.Subscript: Expressions._subscript,
    cst.Call: Expressions._call,
    cst.Await: Expressions._await,
    cst.Lambda: Expressions._lambda,
    cst.NamedExpr: Expressions._walrus,
    cst.IfExp: Expressions._conditional,
    cst.BooleanOperation: Expressions._boolean,
    cst.UnaryOperation: Expressions._unary,
    cst.Comparison: Expressions._comparison,
    cst.BinaryOperation: Expressions._binary,
    cst.Dict: Expressions._dict,
    cst.Yield: Expressions._yield,
    **dict.fromkeys((cst.List, cst.Tuple, cst.Set), Expressions._sequence),
    **dict.fromkeys(
        (cst.FormattedString, cst.TemplatedString, cst.ConcatenatedString), Expressions._text
    ),
    **dict.fromkeys(
        (cst.ListComp, cst.SetComp, cst.GeneratorExp, cst.DictComp), Expressions._comprehension
    ),
}
