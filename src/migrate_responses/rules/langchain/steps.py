"""What a step of a chain makes of an input that holds replies.

A step that is not listed is taken for a model. Whether it is one, and migrates, is asked later.
"""

import libcst as cst

from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import (
    Bound,
    Call,
    Cell,
    Container,
    Function,
    Instance,
    Outside,
    Value,
    call_of,
)
from migrate_responses.queries import doubles, mentions, unseen
from migrate_responses.rules.langchain import prompts, shapes
from migrate_responses.rules.langchain import walk as walking
from migrate_responses.rules.langchain.shapes import MESSAGES, PLAIN, Builder, Fields, Form, Keyed
from migrate_responses.rules.langchain.walk import CONSUMER, Walk
from migrate_responses.sdk import langchain
from migrate_responses.syntax.tree import Node

_OWN_PARSING = {"parse_result", "aparse_result", "invoke", "ainvoke", "transform"}
_SAME_INPUT = langchain.WRAPPERS | {"bind_tools", "with_structured_output", "partial"}


def through(walk: Walk, cells: list[Cell], given: Form, at: Node) -> list[Form]:
    """The shapes in which the replies come out of these steps, which run one after the other."""
    return _Passage(walk, at).in_turn(cells, given)


def is_parser(walk: Walk, value: Value) -> bool:
    if not isinstance(value, Instance):
        return walking.made_by(value)[0] in langchain.PARSERS
    order, outside = walk.context.graph.lineage(value.of)
    has_own_way = any(member.bound & _OWN_PARSING for member in order)
    return not has_own_way and any(langchain.short_name(b) in langchain.PARSERS for b in outside)


class _Passage:
    def __init__(self, walk: Walk, at: Node) -> None:
        self._walk, self._context, self._at = walk, walk.context, at
        self._entered: list[Value] = []  # the steps around the one at hand

    def in_turn(self, cells: list[Cell], given: Form) -> list[Form]:
        forms = [given]
        for cell in cells:
            forms = list(dict.fromkeys(new for old in forms for new in self._of_cell(cell, old)))
        return forms

    def _of_cell(self, cell: Cell, given: Form) -> list[Form]:
        if given == PLAIN:
            return [PLAIN]
        found = list[Form]()
        values = self._context.present(cell)
        for value in [each for each in values if not self._is_a_substitute(each)] or values:
            if value in self._entered:  # `llm = llm.bind(...)`, or a chain that a loop extends
                found.append(given if walking.is_pipe(value.node) else PLAIN)
                continue
            self._entered.append(value)
            made = self._of_value(value, given)
            self._entered.pop()
            if made is None:
                self._walk.replays[cell.node or self._at, value, given] = None
            found += made or [PLAIN]
        return found

    def _is_a_substitute(self, step: Value) -> bool:
        """Whether it runs in place of the others: a double, or another provider's model."""
        context, package = self._context, (getattr(step, "root", None) or "").partition(".")[0]
        if package.startswith("langchain_"):
            return package not in langchain.OWN_PACKAGES
        return doubles.is_double(context, step) or unseen.is_only_from_other_projects(context, step)

    def _of_value(self, value: Value, given: Form) -> list[Form] | None:
        walk, graph = self._walk, self._context.graph
        name, call = walking.made_by(value)
        if is_parser(walk, value) and given == MESSAGES:
            return [PLAIN]
        if isinstance(value, Function | Bound | Instance):  # what it returns is followed from there
            return [PLAIN] if self._enters(value, given) else None
        if isinstance(value.node, cst.BinaryOperation) and walking.is_pipe(value.node):
            return self.in_turn([graph.cell(value.node.left), graph.cell(value.node.right)], given)
        if isinstance(value, Container) and value.keyed:
            return self._side_by_side([(e.key, e.value) for e in graph.entries(value)], given)
        if prompt := prompts.of(self._context, value):
            return self._of_prompt(prompt, given)
        if getter := call_of(value, "operator.itemgetter"):
            keys = graph.strings(getter.arguments[0].cell)
            is_known = len(getter.arguments) == 1 and keys and all(map(str.isidentifier, keys))
            return [shapes.item(given, key) for key in keys] if is_known else None
        if name and call:
            return self._of_a_runnable(name, call, given)
        return self._of_a_method(value, given) if isinstance(value, Outside) else None

    def _enters(self, step: Function | Bound | Instance, given: Form) -> bool:
        if isinstance(step, Function):
            return self._walk.follow_parameter(step, given)
        if isinstance(step, Instance):
            method = self._call_method(step)
            return method is not None and self._enters(method, given)
        return not step.is_partial and all(
            isinstance(each, Function) and self._enters(each, given)
            for each in self._context.present(step.callee)
        )

    def _call_method(self, step: Instance) -> Function | None:
        """The `__call__` of an object whose classes are all the project's."""
        graph, tree = self._context.graph, self._context.tree
        order, outside = graph.lineage(step.of)
        owner = next((each for each in order if "__call__" in each.bound), None)
        if owner is None or outside - {"abc.ABC"}:
            return None
        named = mentions.in_file(self._context, tree.source(owner.node).path, r"(?<=def )__call__")
        methods = (graph.function(tree.parent(name)) for name in named)
        return next((each for each in methods if each and each.owner is owner), None)

    def _side_by_side(self, steps: list[tuple[object, Cell]], given: Form) -> list[Form] | None:
        """Each gets the input, and the output is a dict of theirs."""
        if not all(isinstance(key, str) for key, _ in steps):
            return None
        made = ((key, form) for key, cell in steps for form in self._of_cell(cell, given))
        return [shapes.under(str(key), form) for key, form in made]

    def _of_prompt(self, prompt: prompts.Prompt, given: Form) -> list[Form]:
        """An input that is no dict goes to the prompt's only variable."""
        if given == MESSAGES and prompt.placeholders and not prompt.variables:
            return [MESSAGES]
        if isinstance(given, Fields | Keyed) and given.keys:
            is_placed = not prompt.placeholders.isdisjoint(given.keys)
            is_known = isinstance(given, Fields) or not is_placed
            if is_known and not any(map(prompt.may_show, given.keys)):
                return [MESSAGES if is_placed else PLAIN]
        message = "a reply goes into a prompt, which may show it as text"
        self._walk.steps.append(Problem(CONSUMER, self._at, message, final=True))
        return [PLAIN]

    def _of_a_runnable(self, name: str, call: Call, given: Form) -> list[Form] | None:
        arguments = call.arguments
        if name == "RunnablePassthrough" and not arguments:
            return [given]
        if name in ("RunnableLambda", "RunnableParallel") and len(arguments) == 1:
            if call.positional:
                return self._of_cell(arguments[0].cell, given)
        if name in ("RunnableParallel", "RunnablePassthrough.assign"):
            added = self._side_by_side([(each.name, each.cell) for each in arguments], given)
            return added if added is None or name == "RunnableParallel" else [given, *added]
        if name == "RunnableSequence" and not any(each.name or each.star for each in arguments):
            return self.in_turn([each.cell for each in arguments], given)
        if name == "RunnableWithMessageHistory" and arguments:
            return self._of_cell((call.keyword("runnable") or arguments[0]).cell, given)
        if name == "ToolNode":
            self._walk.steps += walking.injected_state(self._context, self._at)
            return [PLAIN]
        return None

    def _of_a_method(self, value: Outside, given: Form) -> list[Form] | None:
        """For a step that a method has made of another."""
        call = value.use.call if value.use else None
        method = value.use.cell.maker if value.use and call else None
        if call is None or method is None or method.kind != "attribute":
            return None
        if method.key == "compile" and isinstance(given, Fields):
            builders = walking.builders(self._context, method)
            self._walk.follow(builders, Builder(given))
            return [given] if builders else None
        if method.key == "pipe" and not any(each.star for each in call.arguments):
            return self.in_turn([method.cell, *(each.cell for each in call.positional)], given)
        if method.key not in _SAME_INPUT:
            return None
        cells = [method.cell]
        if method.key == "with_fallbacks" and call.arguments:
            cells += [cell for _, cell in self._context.elements(call.arguments[0].cell)]
        return [form for cell in dict.fromkeys(cells) for form in self._of_cell(cell, given)]
