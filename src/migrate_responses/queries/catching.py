"""What one `except` clause, context manager or retry decorator catches."""

from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Class, Container, Function, Instance, Outside, Value
from migrate_responses.queries import logged
from migrate_responses.sdk import errors
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

ANYTHING = frozenset({"BaseException"})
_EXCEPTION = frozenset({"Exception"})
_SWALLOWING = ("contextlib.suppress", "pytest.raises")
_TENACITY = ("tenacity.retry", "tenacity.Retrying", "tenacity.AsyncRetrying")
_FRAMEWORKS = (
    "flask.", "quart.", "fastapi.", "starlette.", "django.", "rest_framework.", "sanic.", "bottle.",
    "aiohttp.", "litestar.", "celery.", "dramatiq.",
)  # fmt: skip
# The keyword under which each library's decorator takes the classes, and its position.
_RETRIES_ON = {
    "backoff.on_exception": ("exception", 1),
    "retry.retry": ("exceptions", 0),
    "stamina.retry": ("on", None),
    "stamina.retry_context": ("on", 0),
    "retrying.retry": ("retry_on_exception", None),
}


@dataclass(frozen=True)
class Handler:
    """A place where the program reacts to an error."""

    node: Node
    classes: frozenset[str]  # by their names in `sdk.errors`
    tested: frozenset[str] = frozenset()  # classes that it then tells apart, as by `isinstance`
    passes_on: bool = False  # the error may go further, as after the last retry
    reads_class: bool = False  # it takes `type(error)`, for more than a log message

    def catches(self, error: str) -> bool:
        if error == errors.OF_A_LIBRARY and any(map(errors.may_be_a_librarys, self.classes)):
            return True
        return not self.classes.isdisjoint(errors.lineage(error))

    def tests_for(self, error: str) -> frozenset[str]:
        return self.tested.intersection(errors.lineage(error))


@remembered
def of_clause(context: Context, clause: cst.ExceptHandler | cst.ExceptStarHandler) -> Handler:
    tree, graph = context.tree, context.graph
    name = nodes.dotted(clause.name.name) if clause.name else None
    raised = (each.exc for each in tree.within(clause.body, cst.Raise))
    passes_on = any(each is None or (name and nodes.dotted(each) == name) for each in raised)
    tested = set(tested_in(context, clause.body))
    caught = graph.origins(clause.name.name) if clause.name and clause.type else []
    uses = [use for error in caught for use in graph.uses(error)]
    for use in uses:
        if use.kind == "isinstance":
            tested |= mentioned(context, use.node)
    kinds = (use.node for use in uses if use.key == "__class__")
    reads_class = not all(logged.is_in_a_message(context, each) for each in kinds)
    classes = classes_in(context, clause.type) if clause.type else ANYTHING
    return Handler(clause, classes, frozenset(tested), passes_on, reads_class)


def of_manager(context: Context, manager: Node) -> Iterator[Handler]:
    """What `with manager:` catches, unless it is made from a generator."""
    if isinstance(manager, cst.Call) and manager.args:
        method = manager.func.attr.value if isinstance(manager.func, cst.Attribute) else ""
        if method.startswith("assertRaises"):
            yield _of_arguments(context, manager)
            return
    for value in context.graph.origins(manager):
        if isinstance(value.node, cst.Call) and getattr(value, "root", None) in _SWALLOWING:
            yield _of_arguments(context, value.node)
        elif isinstance(value, Instance):
            yield from _of_exit(context, value.of)
        elif isinstance(value, Outside) and (value.root or "").startswith(("tenacity", "stamina")):
            yield from of_retrying(context, value)


def _of_arguments(context: Context, call: cst.Call) -> Handler:
    given = (classes_in(context, each.value) for each in call.args if not each.keyword)
    return Handler(call, frozenset[str]().union(*given))


def of_retrying(context: Context, value: Value) -> Iterator[Handler]:
    """What a retry library's decorator, or an object made from its options, tries again on."""
    while isinstance(value, Outside) and value.use and not value.path:
        if _library(context, value.node):
            break
        value = next(iter(context.graph.origins(value.use.cell)), Value(None))
    call = value.node
    library = _library(context, call)
    if isinstance(value, Outside) and value.path in (*_TENACITY, *_RETRIES_ON) and call:
        yield Handler(call, _EXCEPTION, passes_on=True)  # used bare
    elif isinstance(call, cst.Call) and library:
        keyword, position = _RETRIES_ON.get(library, ("retry", None))
        given = _argument(call, keyword, position)
        if given is None:
            classes = _EXCEPTION
        elif library in _TENACITY:
            classes = _of_condition(context, given)
        else:
            classes = classes_in(context, given)
        options = [call, *(v.node for v in context.present(given) if v.node)] if given else [call]
        tested = (mentioned(context, each) for each in options)
        yield Handler(call, classes, frozenset[str]().union(*tested), passes_on=True)


def of_route(context: Context, decorator: cst.Decorator) -> Iterator[Handler]:
    """A web framework answers 500 to an error in a view, and a task queue marks the task failed."""
    known = context.graph.knows(decorator.decorator)
    values = context.graph.origins(decorator.decorator) if known else []
    if any((getattr(value, "root", None) or "").startswith(_FRAMEWORKS) for value in values):
        yield Handler(decorator, _EXCEPTION)


def classes_in(context: Context, node: Node) -> frozenset[str]:
    """The classes that an expression names. One that cannot be seen may be any."""
    found: set[str] = set()
    pending = context.present(node)
    for value in pending:
        if isinstance(value, Container):
            held = (v for e in context.graph.entries(value) for v in context.present(e.value))
            pending += [each for each in held if each not in pending]
        elif isinstance(value, Outside) and value.path:
            is_group = value.path.endswith("ExceptionGroup")  # which may hold any error
            found |= _EXCEPTION if is_group else {errors.public_name(value.path)}
        elif not isinstance(value, Class):  # the project's own classes catch no library's error
            found |= ANYTHING
    return frozenset(found)


def tested_in(context: Context, code: Node) -> frozenset[str]:
    """The exception classes that this code looks for, by `isinstance` or in a `case`."""
    tree = context.tree
    calls = (c for c in tree.within(code, cst.Call) if nodes.dotted(c.func) == "isinstance")
    kinds = [each.value for call in calls for each in call.args[1:]]
    cases = (tree.text(each.cls).rpartition(".")[2] for each in tree.within(code, cst.MatchClass))
    matched = (prefix + name for name in cases for prefix in ("", "openai.", "pydantic."))
    return frozenset(filter(errors.is_known, matched)).union(
        *(mentioned(context, kind) for kind in kinds)
    )


def mentioned(context: Context, node: Node) -> frozenset[str]:
    """The exception classes that this code names, or a function that it names does."""
    tree, graph = context.tree, context.graph
    found: set[str] = set()
    pending = [node]
    for code in pending:
        for name in filter(graph.knows, tree.within(code, cst.Name, cst.Attribute)):
            if tree.enclosing(name, cst.Raise) or graph.cell(name).role == "bind":
                continue
            for value in graph.origins(name):
                if isinstance(value, Function) and code is node:
                    pending.append(value.node)
                elif isinstance(value, Container | Outside):
                    found |= classes_in(context, name) - ANYTHING
    return frozenset(filter(errors.is_known, found))


def paths_of(context: Context, node: Node) -> set[str]:
    """The dotted names of the imported things that the expression may be."""
    values = context.graph.origins(node) if context.graph.knows(node) else []
    return {value.path for value in values if isinstance(value, Outside) and value.path}


def _library(context: Context, call: Node | None) -> str | None:
    called = paths_of(context, call.func) if isinstance(call, cst.Call) else set()
    return next((name for name in (*_TENACITY, *_RETRIES_ON) if name in called), None)


def _argument(call: cst.Call, keyword: str, position: int | None) -> Node | None:
    for index, argument in enumerate(call.args):
        if nodes.dotted(argument.keyword) == keyword or (index, argument.keyword) == (
            position,
            None,
        ):
            return argument.value
    return None


def _of_condition(context: Context, condition: Node) -> frozenset[str]:
    """The classes on which tenacity's `retry=` may try again."""
    found: set[str] = set()
    for value in context.present(condition):
        made = value.node
        called = paths_of(context, made.func) if isinstance(made, cst.Call) else set()
        names = {path.rpartition(".")[2] for path in called}
        if isinstance(made, cst.BinaryOperation):
            found |= _of_condition(context, made.left) | _of_condition(context, made.right)
        elif isinstance(made, cst.Call) and made.args and names == {"retry_if_exception_type"}:
            found |= classes_in(context, made.args[0].value)
        elif not names & {"retry_if_result", "retry_if_not_result"}:
            found |= _EXCEPTION
    return frozenset(found)


def _of_exit(context: Context, manager: Class) -> Iterator[Handler]:
    """An `__exit__` is a handler if it looks at the error or may swallow it."""
    tree, graph = context.tree, context.graph
    for each in graph.lineage(manager).order:
        for part in each.part.inner:
            if part.definition and part.definition.name in ("__exit__", "__aexit__"):
                graph.load_at(part.source, part.end - 1)
        source = tree.source(each.node)
        methods = (m for root in tree.parts[source] for m in tree.within(root, cst.FunctionDef))
        for method in methods:
            function = graph.function(method)
            if method.name.value not in ("__exit__", "__aexit__") or function is None:
                continue
            given = {parameter.name for parameter in function.parameters[1:]}
            looks = any(name.value in given for name in tree.within(method.body, cst.Name))
            returned = (each.value for each in tree.within(method, cst.Return) if each.value)
            swallows = any(nodes.dotted(value) not in ("False", "None") for value in returned)
            if function.owner is each and (looks or swallows):
                yield Handler(method, ANYTHING, mentioned(context, method.body), passes_on=True)
