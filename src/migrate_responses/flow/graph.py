"""The questions that rules ask. Each answer is complete, and names where it lost track."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

import libcst as cst

from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.flow.core.state import Flow, Model, Semantics
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.libraries import fixtures, library, mocks, patches, testcode, texts
from migrate_responses.flow.lower import (
    attributes,
    calls,
    classes,
    containers,
    definitions,
    hierarchy,
    modules,
    records,
    stores,
)
from migrate_responses.flow.model import (
    ESCAPES,
    GAP,
    Cell,
    Class,
    Computed,
    Constant,
    Container,
    Entry,
    Function,
    Instance,
    Lineage,
    Module,
    Outside,
    Use,
    UseKind,
    Value,
)
from migrate_responses.flow.nesting import Nesting
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_DEEPEST_STRING = 4
_MOST_CAUSES = 512  # a value with more is simply unseen


class Domain(NamedTuple):
    """What the caller knows of the libraries that it cares about."""

    functions: Mapping[str, Model]  # further library models
    packages: frozenset[str] = frozenset()  # surely installed
    resources: frozenset[str] = frozenset()  # attributes that are followed even with no owner
    is_library: Callable[[str], bool] = lambda _: False  # for a file that counts as unseen code


class Graph:
    def __init__(self, parsed: Parsed, domain: Domain, budget: Budget | None = None) -> None:
        self._domain = domain
        testing = {**mocks.FUNCTIONS, **patches.FUNCTIONS, **fixtures.FUNCTIONS}
        known = {**library.FUNCTIONS, **testing, **domain.functions}
        semantics = Semantics(
            actions={
                "attribute": attributes.read_attribute,
                "set-attribute": attributes.write_attribute,
                "item": containers.read_item,
                "set-item": stores.write_item,
                "slice": containers.read_slice,
                "iterate": containers.iterate,
                "enter": calls.enter,
                "call": calls.call_value,
                **dict.fromkeys(ESCAPES, calls.escape),
            },
            slots={
                Container: containers.open_slot,
                Module: modules.open_global,
                Class: classes.open_member,
                Instance: classes.open_member,
                mocks.Mock: mocks.open_slot,
            },
            lower=definitions.lower,
            functions=known,
            stores=library.STORES,
            is_library=domain.is_library,
            resources=domain.resources,
            packages=domain.packages | {name.partition(".")[0] for name in known if "." in name},
        )
        self._tests: list[testcode.Tests] = []
        actions = testcode.aware(mocks.aware(semantics.actions), self._tests)
        self.budget = budget or Budget()
        self.flow = Flow(parsed, semantics._replace(actions=actions), self.budget)
        self.parsed = parsed
        self._nesting = Nesting(self.flow)
        self.loader = self.flow.loader
        self.tree = self.flow.tree
        self.project = parsed.project
        self.unreadable = parsed.failed  # files that could not be parsed, each with the reason
        self.imports = self.flow.resolver

    def aside(self, effort: float) -> "Graph":
        """An empty graph of the same project, whose searches stop after this much work in all."""
        return Graph(self.parsed, self._domain, Budget(effort, effort, self.budget))

    @property
    def is_complete(self) -> bool:
        """Whether no search was cut short. Rules need not ask: only complete answers are used."""
        return not self.budget.is_cut

    @property
    def has_searches_left(self) -> bool:
        """Whether a scan of the project can still be afforded. If not, answers are incomplete."""
        return self.budget.has_searches_left()

    def lacks_an_argument(self, cell: Cell) -> bool:
        """Whether a search was cut short before it found any value of a parameter on the way."""
        before = () if self.is_complete else reach([cell], lambda each: each.sources)
        return any(isinstance(each.node, cst.Param) and not each.values for each in before)

    def expect_callers(self, subject: Node) -> None:
        """Let the limit of effort grow with the callers of the functions that wrap this code."""
        if function := self.tree.enclosing(subject, cst.FunctionDef):
            self.flow.wrappers[function] = 0

    def describe_tests(self, tests: testcode.Tests) -> None:
        """Say which code is a test's, before any of it is loaded."""
        self._tests[:] = [tests]
        self.flow.is_in_tests = tests.holds

    def source(self, path: str) -> Source | None:
        """The file's text, unless it cannot be decoded."""
        return self.loader.source(path)

    def load_at(self, source: Source, offset: int) -> Node | None:
        """Add the definition around this offset to the graph, and give its root."""
        return self.loader.load_at(source, offset)

    def search(self, word: str, pattern: str) -> list[tuple[Source, int]]:
        """Add the definitions that match the pattern, in the files that hold the word.

        It gives the file and offset of each match that is in the graph.
        """
        self.budget.start_question()
        self.loader.search(word, pattern)
        self.flow.solve()
        return self.loader.matches(word, pattern)

    def files_with(self, text: str) -> Iterator[str]:
        """The files that hold the text, for a search. A glance gets only those it can afford."""
        budget = self.budget
        paths = self.project.containing(text.encode()) if budget.has_searches_left() else []
        for path in paths:
            if not budget.has_searches_left():
                return
            before = budget.spent
            yield path
            budget.searches -= budget.spent - before

    def load_matching(self, paths: Iterable[str], pattern: str) -> None:
        """Add the definitions in these files that match the pattern."""
        self.budget.start_question()
        self.loader.load_in(paths, pattern)

    def global_named(self, path: str, name: str) -> list[Value]:
        """The values of a name at the top level of a file."""
        return self.origins(self.flow.slot(self.flow.module(path), name))

    def holding(self, value: Value) -> Cell:
        """A cell with just this value, for a question that takes a cell."""
        return self.flow.holding(value)

    def knows(self, node: Node) -> bool:
        """Whether the node has a cell: it is an expression, a target or a parameter."""
        return id(node) in self.flow.cells

    def function(self, node: Node | None) -> Function | None:
        """The function that this `def` or `lambda` makes."""
        return self.flow.functions.get(id(node))

    def lineage(self, of: Class) -> Lineage:
        return hierarchy.lineage(self.flow, of)

    def is_plain_model(self, of: Class) -> bool:
        """Whether it is a pydantic model with exactly the fields that it declares."""
        return records.is_plain_model(self.flow, of)

    def is_receiver(self, cell: Cell) -> bool:
        """Whether the cell reads `self`, `cls` or `super()`."""
        return cell in self.flow.receivers

    def is_default(self, node: Node) -> bool:
        """Whether the expression is the default of an option, a field or a setting.

        Ask after the `origins` that it is among.
        """
        return node in self.flow.defaults

    def cell(self, node: Node) -> Cell:
        return self.flow.cells[id(node)]

    def origins(self, of: Cell | Node) -> list[Value]:
        """All the values that can arrive. `Outside` ones are where the graph lost track."""
        cell = of if isinstance(of, Cell) else self.cell(of)
        self.budget.count_question()
        self.flow.want(cell)
        self.flow.solve()
        return list(cell.values)

    def cells(self, value: Value) -> list[Cell]:
        """All the cells that the value reaches."""
        self.budget.count_question()
        self.flow.track(value)
        self.flow.solve()
        return list(value.cells)

    def uses(self, value: Value, unreached: frozenset[Cell] = frozenset()) -> list[Use]:
        """All that is done to the value. Those of a kind in `ESCAPES` are where it is lost."""
        return [*self.direct_uses(value, unreached), *self._nesting.escapes(value, unreached)]

    def direct_uses(self, value: Value, unreached: frozenset[Cell] = frozenset()) -> list[Use]:
        """The same, less the escapes of the lists, dicts and records that hold the value."""
        cells = (cell for cell in self.cells(value) if cell not in unreached)
        return [use for cell in cells for use in cell.uses if use.kind != "internal"]

    def owners(self, value: Value) -> list[Value]:
        """The containers, objects and modules that have the value in a slot."""
        return list(dict.fromkeys(h.owner for h in self._nesting.homes(value) if h.owner))

    def results(self, use: Use) -> list[Outside]:
        """The unseen values that this use makes."""
        values = self.origins(use.result) if use.result else []
        return [
            value
            for value in values
            if isinstance(value, Outside) and value.use and value.node is use.node
        ]

    def named(self, kind: UseKind, name: str) -> list[Use]:
        """The reads or writes of an attribute in the code loaded so far."""
        return [use for use, _ in self.flow.named[kind, name]]

    def own_entries(self, container: Container) -> list[Entry]:
        """What is put into this very container, through any alias."""
        self.origins(container.contents)
        return list(container.entries)

    def copied_from(self, container: Container) -> list[Container]:
        self.origins(container.contents)
        return list(container.includes)

    def layers(self, container: Container) -> dict[Container, frozenset[str]]:
        """The container and those it was copied from, each with the keys that do not get here."""
        found = {container: frozenset[str]()}
        pending = [container]
        for layer in pending:
            self.origins(layer.contents)
            for other, dropped in list(layer.includes.items()):
                lost = dropped | found[layer]
                if other not in found or not found[other] <= lost:
                    found[other] = lost & found.get(other, lost)
                    pending.append(other)
        return found

    def entries(self, container: Container) -> list[Entry]:
        """All that the container can hold, its copied contents too."""
        layers = self.layers(container).items()
        return [e for layer, lost in layers for e in self.own_entries(layer) if e.key not in lost]

    def member(self, holder: Container | Instance, key: str) -> list[Value]:
        """The values that can be under a key, or in a field."""
        return self.origins(self.flow.slot(holder, key))

    def causes(self, value: Value) -> list[Value]:
        """The values at the far end of an unseen value: parameters, imports, results of calls."""
        found, pending, seen = [], [value], {value}
        leads_on: dict[Cell, bool] = {}
        for current in pending:
            cells = self._made_from(current)
            for cell in (cell for cell in cells if cell not in leads_on):
                origins = self.origins(cell)
                if len(pending) + len(origins) > _MOST_CAUSES:
                    return [Outside(value.node)]
                sources = [v for v in origins if isinstance(v, Outside | Computed)]
                leads_on[cell] = bool(sources)
                pending += [source for source in sources if source not in seen]
                seen.update(sources)
            if not any(leads_on[cell] for cell in cells):
                found.append(current)
        return found or [value]

    def _made_from(self, value: Value) -> list[Cell]:
        if isinstance(value, Computed) and isinstance(value.node, cst.BinaryOperation):
            return [self.cell(value.node.left), self.cell(value.node.right)]
        use = value.use if isinstance(value, Outside) and value.root is None else None
        return [use.cell] if use else []

    def strings(
        self, of: Cell | Node, counts: Callable[[Value], bool] = lambda _: True
    ) -> set[str]:
        """The texts that can arrive, also those made from others, with GAP for the unknown.

        Where values arrive and none of them `counts`, the text is unknown.
        """

        @cache
        def of_expression(depth: int, of: Cell | Node) -> set[str]:
            origins = self.origins(of)
            values = list(filter(counts, origins))
            found = {GAP} if origins and not values else set()
            for value in values:
                if isinstance(value, Constant):
                    found.update([] if value.value is None else [str(value.value)])
                else:
                    found |= of_value(depth, value) if depth else {GAP}
            return found

        @cache
        def of_value(depth: int, value: Value) -> set[str]:
            return texts.made(value, partial(of_expression, depth - 1))

        return of_expression(_DEEPEST_STRING, of)

    def leaves(self, cell: Cell) -> list[Value]:
        """The values that arrive, with those that went into each f-string and `+`."""

        def ingredients(value: Value) -> list[Value]:
            if isinstance(value, Computed) and value.node:
                within = self.tree.within(
                    value.node, cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.SimpleString
                )
                parts = (node for node in within if id(node) in self.flow.cells)
                return [part for node in parts for part in self.origins(node)]
            return []

        return reach(self.origins(cell), ingredients)

    def callers(self, node: Node) -> list[Node]:
        """The calls that lead to this code, directly or not."""

        def calls(inner: Node) -> list[Node]:
            function = self.function(self.tree.enclosing(inner, cst.FunctionDef))
            if function is None or function in done:
                return []
            done.add(function)
            self.cells(function)
            return [call.node for call in function.calls]

        done: set[Function] = set()
        return reach(calls(node), calls)
