"""Lower modules, imports, classes and functions."""

import re
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries import fixtures
from migrate_responses.flow.lower import classes, containers, functions, stores, wrappers
from migrate_responses.flow.lower.scopes import Scope
from migrate_responses.flow.lower.statements import Statements
from migrate_responses.flow.model import (
    Argument,
    Binding,
    Cell,
    Class,
    Container,
    ContainerKind,
    Function,
    Module,
    Outside,
    Parameter,
    Value,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Part
from migrate_responses.syntax.tree import PLACEHOLDER, Node

_BINDINGS: dict[str, Binding] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
    "setter": "setter",
    "deleter": "setter",
}


def lower(flow: Flow, part: Part, root: Node) -> None:
    if isinstance(root, cst.Module):
        module = flow.module(part.source.path)
        lowering = Definitions(flow, Scope(flow, module, None, _shared(part, "global")), part)
        lowering.block(root.body)
        lowering.scope.finish()
        if flow.resolver.is_packaged(module.path):
            _export(flow, module, root)
    elif isinstance(root, cst.FunctionDef | cst.ClassDef):
        scope, bound = flow.waiting.pop(part)
        flow.link(Definitions(flow, scope, part).definition(root), bound)


class Definitions(Statements):
    def __init__(self, flow: Flow, scope: Scope, part: Part) -> None:
        super().__init__(flow, scope)
        self.part = part
        self.module = flow.module(part.source.path)

    def define(self, node: Node) -> bool:
        if type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
            self.assign(node.name, self.definition(node))
        elif type(node) is cst.Import:
            self._import(node)
        elif type(node) is cst.ImportFrom:
            self._import_from(node)
        elif type(node) is cst.Expr and nodes.dotted(node.value) == PLACEHOLDER:
            self._defer(self.part.at(self.flow.tree.spot(node).start), node)
        else:
            return False
        return True

    def definition(self, node: cst.FunctionDef | cst.ClassDef) -> Cell:
        flow = self.flow
        made = self.function(node) if isinstance(node, cst.FunctionDef) else self._class_def(node)
        cell = flow.holding(made)
        for decorator in reversed(node.decorators):
            name = (nodes.dotted(decorator.decorator) or "").rpartition(".")[2]
            if name not in _BINDINGS:
                callee = self.value(decorator.decorator)
                if isinstance(made, Class):
                    made.decorators.append(callee)
                    classes.decorate(flow, made, decorator, callee)
                else:
                    cell = flow.call(decorator, callee, [Argument(cell)])
        return cell

    def function(self, node: cst.FunctionDef | cst.Lambda) -> Function:
        flow, owner = self.flow, self.scope.owner
        function = Function(node, owner if isinstance(owner, Class) else None)
        flow.functions[id(node)] = function
        for decorator in getattr(node, "decorators", ()):
            name = (nodes.dotted(decorator.decorator) or "").rpartition(".")[2]
            function.binding = _BINDINGS.get(name, function.binding)
        shared = (
            self.scope.shared if isinstance(owner, Function) else _shared(self.part, "nonlocal")
        )
        inner = Definitions(flow, Scope(flow, function, self.scope, shared), self.part)
        if bypassed := wrappers.forwarding(flow.tree, node):
            function.forwarding = True
            flow.forwarding |= bypassed
        self._parameters(node.params, function, inner)
        functions.connect(flow, function, function)
        if isinstance(node, cst.Lambda):
            flow.link(inner.value(node.body), function.returns)
        else:
            function.returns.annotation = node.returns
            fixtures.supply(flow, function)
            inner.block(node.body.body)
        inner.scope.finish()
        return function

    def _parameters(self, params: cst.Parameters, function: Function, inner: Statements) -> None:
        flow, positional = self.flow, [*params.posonly_params, *params.params]
        for param in (*positional, *params.kwonly_params):
            cell = flow.cells[id(param.name)] = Cell(param, "bind")
            cell.annotation = param.annotation
            parameter = Parameter(param.name.value, cell, param in positional)
            parameter.default = self.value(param.default) if param.default else None
            if param.annotation:
                self._hint(parameter, param.annotation.annotation)
            parameter.injected |= _is_injection(param.default)
            function.parameters.append(parameter)
            inner.scope.bind(parameter.name, cell)
        if function.owner and positional and function.binding != "static":
            function.receiver = receiver = function.parameters[0]
            of_class = function.binding == "class" or receiver.name == "cls"
            flow.link(function.owner.classes if of_class else function.owner.selves, receiver.cell)
        function.rest = self._collector(params.star_arg, "tuple", inner)
        function.options = self._collector(params.star_kwarg, "dict", inner)

    def _hint(self, parameter: Parameter, annotation: Node) -> None:
        """Note the class in `C`, `C | None`, `Optional[C]` and `Annotated[C, Depends(f)]`."""
        if isinstance(annotation, cst.BinaryOperation):
            self._hint(parameter, annotation.left)
        elif isinstance(annotation, cst.Subscript):
            inner = [e.slice.value for e in annotation.slice if isinstance(e.slice, cst.Index)]
            if (nodes.dotted(annotation.value) or "").endswith(("Optional", "Annotated")) and inner:
                self._hint(parameter, inner[0])
                for marker in filter(_is_injection, inner[1:]):
                    parameter.default, parameter.injected = self.value(marker), True
        elif nodes.dotted(annotation):
            parameter.hint = self.value(annotation)
        elif (name := nodes.string(annotation)) and name.isidentifier():
            parameter.hint = self.scope.read(name)

    def _collector(
        self, param: object, shape: ContainerKind, inner: Statements
    ) -> Container | None:
        if not isinstance(param, cst.Param):
            return None
        cell = self.flow.cells[id(param.name)] = Cell(param, "bind")
        inner.scope.bind(param.name.value, cell)
        return containers.new(self.flow, param, shape, cell)

    def _class_def(self, node: cst.ClassDef) -> Class:
        made = Class(node, self.part)
        made.bases = [self.value(base.value) for base in node.bases]
        inner = Definitions(self.flow, Scope(self.flow, made, self.scope, set()), self.part)
        inner.block(node.body.body)
        inner.scope.finish()
        classes.register(self.flow, made)
        return made

    def _defer(self, part: Part, node: Node) -> None:
        assert part.definition is not None
        flow, bound = self.flow, Cell(node, "bind")

        def load() -> None:
            if not flow.loader.load(part):
                flow.add(bound, flow.once(part, partial(Outside, node)))

        bound.load = load
        flow.waiting[part] = self.scope, bound
        self.scope.bind(part.definition.name, bound)

    def _modules(self, node: Node, name: str, level: int = 0) -> list[Module | Outside]:
        paths = self.flow.resolver.find(self.module.path, name, level)
        if any(map(self.flow.semantics.is_library, paths)):
            return [Outside(node, name)]
        found: list[Module | Outside] = [self.flow.module(path) for path in paths]
        return found or [Outside(node, None if level else name)]

    def _import(self, node: cst.Import) -> None:
        for alias in node.names:
            name = alias.evaluated_name if alias.asname else alias.evaluated_name.partition(".")[0]
            cell = Cell(alias, "bind")
            for module in self._modules(alias, name):
                self.flow.add(cell, module)
            self._bind_import(alias.evaluated_alias or name, name, cell)

    def _import_from(self, node: cst.ImportFrom) -> None:
        flow, name = self.flow, nodes.dotted(node.module) or ""
        modules = self._modules(node, name, len(node.relative))
        if isinstance(node.names, cst.ImportStar):
            for module in modules:
                self.module.stars.append(module if isinstance(module, Module) else name)
                if isinstance(module, Module):
                    module.starred_by.append(self.module)
                self._overridden(node, module)
            return
        for alias in node.names:
            cell, member = Cell(alias, "bind"), alias.evaluated_name
            for module in modules:
                if isinstance(module, Module):
                    flow.link(flow.slot(module, member), cell)
                else:
                    path = module.path and f"{module.path}.{member}"
                    store = stores.at(flow, path or "")
                    flow.add(cell, store or Outside(alias, path))
            prefix = "." * len(node.relative)
            self._bind_import(alias.evaluated_alias or member, f"{prefix}{name}.{member}", cell)

    def _overridden(self, node: cst.ImportFrom, star: Value) -> None:
        """`import *` replaces what the names above it hold, as local settings do."""
        flow, module = self.flow, self.module
        if not isinstance(star, Module):
            for name in self.scope.constants():
                flow.add(self.scope.widen(name), Outside(node))
            return
        for name in sorted(self.scope.bound - module.imports.keys()):
            wider = self.scope.widen(name)
            wider.load = flow.slot(module, name).load
            module.overrides.setdefault(name, []).append((star, wider))

    def _bind_import(self, local: str, dotted: str, cell: Cell) -> None:
        self.module.imports.setdefault(local, dotted)
        self.scope.bind(local, cell)


def _is_injection(node: Node | None) -> bool:
    return isinstance(node, cst.Call) and (nodes.dotted(node.func) or "").endswith("Depends")


def _shared(part: Part, keyword: str) -> set[str]:
    """The names in the part's `global` or `nonlocal` statements."""
    lists = re.compile(rf"{keyword} ([\w, ]+)").findall(part.source.blanked, part.start, part.end)
    return {name for names in lists for name in re.findall(r"\w+", names)}


def _export(flow: Flow, module: Module, root: cst.Module) -> None:
    for statement in flow.tree.within(root, cst.Assign, cst.AnnAssign, cst.AugAssign):
        if flow.tree.text(statement).startswith("__all__"):
            for name in flow.tree.within(statement, cst.SimpleString):
                module.exports[name.raw_value] = name
    if module.path.endswith("__init__.py"):
        for statement in flow.tree.within(root, cst.ImportFrom):
            for alias in flow.tree.within(statement, cst.ImportAlias):
                local = alias.evaluated_alias or alias.evaluated_name
                if not local.startswith("_"):
                    module.exports.setdefault(local, alias)
    for local, node in module.exports.items():
        flow.use("exported", node, flow.slot(module, local))
