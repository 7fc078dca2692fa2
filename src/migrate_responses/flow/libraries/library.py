"""How values pass through builtins and well-known libraries. Other outside code is unseen."""

from collections.abc import Sequence
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow, Model
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.libraries import concurrency, decorators, settings, tuples
from migrate_responses.flow.lower import containers, methods, records
from migrate_responses.flow.lower.functions import supply_arguments
from migrate_responses.flow.model import (
    AnyModule,
    Argument,
    Bound,
    Call,
    Cell,
    Class,
    Computed,
    Constant,
    Container,
    ContainerKind,
    Entry,
    Function,
    Key,
    Outside,
    UseKind,
    Value,
)
from migrate_responses.syntax import nodes

STORES = frozenset({"streamlit.session_state"})
IDENTITY = "<identity>"
NEW = "<new>"
_TESTING = ("unittest.mock.", "mock.", "pytest")  # their models take any arguments


def model_of(flow: Flow, call: Call, callee: Outside) -> Model | None:
    model = flow.semantics.functions.get(callee.path or "")
    method = callee.use.key if callee.use and callee.use.kind == "attribute" else None
    if model is None and str(method) in _LOOP_METHODS:
        model = (
            _LOOP_METHODS[str(method)]
            if "asyncio" in (callee.root or "asyncio") or method == "run_in_executor"
            else None
        )
    elif model is None and (callee.root or "").startswith("concurrent.futures."):
        model = {"submit": concurrency.submit, "map": _map}.get(str(method))
    if (callee.path or "").startswith(_TESTING):
        return model
    unbound = getattr(model, "func", model)
    needs_argument = unbound not in _TAKE_ANYTHING and unbound is not _collect
    if needs_argument and (not call.positional or call.positional[0].star):
        return None
    return model


def passes(flow: Flow, call: Call, at: int = 0) -> None:
    for argument in call.positional[at : at + 1]:
        flow.link(argument.cell, call.result)


def _cast(flow: Flow, call: Call) -> None:
    call.result.annotation = call.positional[0].cell.node
    passes(flow, call, 1)


def makes_dict(flow: Flow, call: Call) -> None:
    methods.fill(flow, call, containers.new(flow, call.node, "dict", call.result))


def _namespace(flow: Flow, call: Call) -> None:
    methods.fill(flow, call, containers.new(flow, call.node, "namespace", call.result))


def _default_dict(flow: Flow, call: Call) -> None:
    made = containers.new(flow, call.node, "dict", call.result)
    for factory in call.positional[:1]:
        containers.write(flow, made, Entry(None, flow.call(call.node, factory.cell, ()), call.node))
    methods.fill(flow, call._replace(arguments=call.arguments[1:]), made)


def _collect(
    flow: Flow, call: Call, shape: ContainerKind, start: int = 0, stop: int | None = 1
) -> None:
    made = containers.new(flow, call.node, shape, call.result)
    for argument in call.positional[start:stop]:
        cell = flow.read("iterate", call.node, argument.cell) if argument.star else argument.cell
        containers.copy_into(flow, made, cell, argument.node or call.node)
    if len(call.arguments) > len(call.positional[start:stop]):  # a key, a filter or a bound
        flow.use("reorder", call.node, flow.holding(made))
        for function in filter(None, [call.keyword("key"), *call.positional[:start]]):
            flow.call(call.node, function.cell, [Argument(flow.everything(made))])


def _flatten(flow: Flow, call: Call) -> None:
    made = containers.new(flow, call.node, "iterator", call.result)
    containers.copy_into(flow, made, _elements(flow, call, call.positional[0]), call.node)


def _elements(flow: Flow, call: Call, argument: Argument) -> Cell:
    return flow.read("iterate", call.node, argument.cell)


def _element(flow: Flow, call: Call) -> None:
    flow.link(_elements(flow, call, call.positional[0]), call.result)
    passes(flow, call, 1)


def _zip(flow: Flow, call: Call) -> None:
    methods.pairs(flow, call, *(_elements(flow, call, argument) for argument in call.positional))


def _enumerate(flow: Flow, call: Call) -> None:
    count = flow.holding(Computed(call.node))
    methods.pairs(flow, call, count, _elements(flow, call, call.positional[0]))


def _map(flow: Flow, call: Call) -> None:
    function, *columns = call.positional
    arguments = [Argument(_elements(flow, call, column)) for column in columns]
    made = containers.new(flow, call.node, "iterator", call.result)
    results = flow.call(call.node, function.cell, arguments)
    containers.write(flow, made, Entry(None, results, call.node))


def _partial(flow: Flow, call: Call) -> None:
    callee, *given = (
        argument._replace(cell=flow.link(argument.cell, Cell(argument.cell.node)))
        for argument in call.arguments
    )
    made = Bound(call.node, callee.cell, tuple(given))
    for argument in (callee, *given):
        argument.cell.owner, argument.cell.on_hold = made, partial(flow.track, made)
    flow.add(call.result, made)


def _opaque(flow: Flow, call: Call) -> None:
    flow.use("unmodelled", call.node, call.positional[0].cell)
    flow.add(call.result, Outside(call.node, root="functools"))


def _instantiate(flow: Flow, call: Call) -> None:
    def make(value: Value) -> None:
        flow.add(call.result, value.instance if isinstance(value, Class) else value)

    flow.each(call.node, call.positional[0].cell, call.result, make)


def _looks(flow: Flow, call: Call, kind: UseKind) -> None:
    flow.use(kind, call.node, call.positional[0].cell, call=call)
    flow.add(call.result, Computed(call.node))


def _attribute_use(flow: Flow, call: Call, kind: UseKind) -> None:
    owner, *rest = call.positional
    name = nodes.string(rest[0].cell.node) if rest else None
    given = [argument.cell for argument in rest[1:2] if kind == "set-attribute"]
    if kind == "has":
        flow.add(call.result, Computed(call.node))
    elif kind == "attribute":
        passes(flow, call, 2)
    elif not given:
        return
    chosen = containers.written_texts(rest[0].cell) if given and _is_local(rest[0]) else []
    keys: Sequence[Key] = chosen or (name,)
    for key in keys:
        use = flow.use(
            kind,
            call.node,
            owner.cell,
            result=call.result if kind == "attribute" else None,
            key=key,
            given=next(iter(given), None),
            call=call,
            inputs=given,
        )
        flow.index(use, flow.receivers.get(owner.cell))


def _is_local(argument: Argument) -> bool:
    """Whether no code outside the function can change what the argument is made from."""
    return all(cell.role != "heap" for cell in reach([argument.cell], lambda cell: cell.sources))


def _vars(flow: Flow, call: Call) -> None:
    owner = call.positional[0].cell
    use = flow.use("attribute", call.node, owner, result=call.result, key="__dict__")
    flow.index(use, flow.receivers.get(owner))


def _members(flow: Flow, call: Call) -> None:
    owner, members = call.positional[0].cell, Cell(call.node)
    flow.index(flow.use("attribute", call.node, owner, result=members), flow.receivers.get(owner))
    methods.pairs(flow, call, flow.holding(Outside(call.node, root="inspect")), members)


def _type(flow: Flow, call: Call) -> None:
    """The class of a value, or a new class, whose members are not followed."""
    first, *others = call.arguments
    if others:
        flow.add(call.result, Outside(call.node, root=""))
    else:
        flow.use("attribute", call.node, first.cell, result=call.result, key="__class__")
    for argument in others:
        flow.use("unmodelled", call.node, argument.cell)


def _number(flow: Flow, call: Call) -> None:
    def convert(value: Value) -> None:
        flow.add(call.result, value if isinstance(value, Constant) else unseen)

    unseen = Outside(call.node, root="int")
    flow.each(call.node, call.positional[0].cell, call.result, convert)


def _either(flow: Flow, call: Call) -> None:
    is_floor = flow.tree.text(call.node).startswith("max(") and len(call.positional) > 1
    for argument in call.positional:
        single = len(call.positional) == 1
        if is_floor and argument.cell.node:  # a small number need not be the result
            flow.use("unmodelled", call.node, argument.cell)
            flow.add(call.result, Outside(call.node, root="max"))
            continue
        flow.link(_elements(flow, call, argument) if single else argument.cell, call.result)
    if default := call.keyword("default"):
        flow.link(default.cell, call.result)
    if key := call.keyword("key"):
        flow.call(call.node, key.cell, [Argument(call.result)])


def _replace(flow: Flow, call: Call) -> None:
    passes(flow, call)
    record = call.positional[0].cell
    for argument in call.arguments[1:]:
        given = argument.cell
        use = flow.use(
            "set-attribute", call.node, record, key=argument.name, given=given, inputs=[given]
        )
        flow.index(use)


def _depends(flow: Flow, call: Call) -> None:
    """FastAPI calls the provider, with unseen arguments, and hands on what it returns or yields."""

    def supply(value: Value) -> None:
        if isinstance(value, Function):
            supply_arguments(flow, value, "unseen")

    def unwrap(value: Value) -> None:
        if isinstance(value, Container) and isinstance(value.node, cst.FunctionDef):
            flow.link(flow.everything(value), call.result)
        else:
            flow.add(call.result, value)

    provider = call.positional[0].cell
    flow.each(call.node, provider, call.result, supply)
    flow.each(call.node, flow.call(call.node, provider, ()), call.result, unwrap)


def _import(flow: Flow, call: Call) -> None:
    name = nodes.string(call.positional[0].cell.node)
    found = flow.resolver.find(flow.tree.source(call.node).path, name) if name else []
    for path in found:
        flow.add(call.result, flow.module(path))
    if not found:
        flow.add(call.result, Outside(call.node, name) if name else AnyModule(call.node))


def _any_module(flow: Flow, call: Call) -> None:
    flow.add(call.result, AnyModule(call.node))


def _table(*rows: tuple[Model, str]) -> dict[str, Model]:
    return {name: model for model, names in rows for name in names.split()}


def _in(modules: str, names: str) -> str:
    return " ".join(f"{module}.{name}" for module in modules.split() for name in names.split())


_decorates, _makes_decorator = decorators.bare_or_with_options, decorators.with_options
FUNCTIONS = _table(
    (passes, f"{IDENTITY} iter aiter copy.copy copy.deepcopy contextlib.closing"),
    (passes, "contextlib.aclosing"),
    (concurrency.wait_for, "asyncio.run asyncio.wait_for asyncio.shield"),
    (
        concurrency.start,
        "asyncio.create_task asyncio.ensure_future asyncio.run_coroutine_threadsafe",
    ),
    (concurrency.wait, "asyncio.wait concurrent.futures.wait"),
    (records.as_dict, "dataclasses.asdict"),
    (records.dump_model, records.DUMP),
    (_instantiate, f"{NEW} object.__new__"),
    (_opaque, "functools.singledispatch functools.singledispatchmethod"),
    (passes, "tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm"),
    (passes, "types.MappingProxyType rich.progress.track staticmethod"),
    (_cast, "typing.cast"),
    (makes_dict, "dict collections.OrderedDict"),
    (_namespace, "types.SimpleNamespace argparse.Namespace"),
    (tuples.define, "collections.namedtuple typing.NamedTuple"),
    (_default_dict, "collections.defaultdict"),
    (partial(_collect, shape="list"), "list tuple set frozenset sorted collections.deque"),
    (partial(_collect, shape="list"), "random.sample random.choices"),
    (partial(_collect, shape="list", stop=0), "queue.Queue queue.SimpleQueue asyncio.Queue"),
    (partial(_collect, shape="iterator"), "reversed itertools.islice asyncio.as_completed"),
    (partial(_collect, shape="iterator"), "concurrent.futures.as_completed"),
    (partial(_collect, shape="iterator", start=1, stop=2), "filter"),
    (partial(_collect, shape="iterator", stop=None), "itertools.chain"),
    (_flatten, "itertools.chain.from_iterable"),
    (_element, "next anext random.choice"),
    (_either, "min max"),
    (_zip, "zip"),
    (_enumerate, "enumerate"),
    (_map, "map"),
    (
        concurrency.gather,
        "asyncio.gather tqdm.asyncio.tqdm.gather tqdm.asyncio.tqdm_asyncio.gather",
    ),
    (concurrency.call_through, "asyncio.to_thread anyio.to_thread.run_sync"),
    (
        concurrency.call_through,
        "starlette.concurrency.run_in_threadpool fastapi.concurrency.run_in_threadpool",
    ),
    (concurrency.thread, "threading.Thread"),
    (_partial, "functools.partial"),
    (_decorates, "functools.lru_cache functools.cache functools.cached_property tenacity.retry"),
    (_decorates, "contextlib.contextmanager contextlib.asynccontextmanager abc.abstractmethod"),
    (_decorates, "typing.override typing.final typing.overload typing_extensions.override"),
    (_decorates, "asgiref.sync.sync_to_async asgiref.sync.async_to_sync retrying.retry"),
    (_decorates, "streamlit.cache_resource streamlit.cache_data streamlit.fragment"),
    (_decorates, "langsmith.traceable langfuse.observe langfuse.decorators.observe weave.op"),
    (_makes_decorator, "functools.wraps backoff.on_exception retry.retry stamina.retry"),
    (_makes_decorator, "ratelimit.limits"),
    (decorators.on_predicate, "backoff.on_predicate"),
    (passes, "ratelimit.sleep_and_retry"),
    (partial(_looks, kind="length"), "len"),
    (partial(_looks, kind="test"), "bool callable"),
    (partial(_looks, kind="isinstance"), "isinstance issubclass"),
    (partial(_attribute_use, kind="attribute"), "getattr"),
    (partial(_attribute_use, kind="set-attribute"), "setattr"),
    (partial(_attribute_use, kind="has"), "hasattr"),
    (_vars, "vars"),
    (_members, "inspect.getmembers inspect.getmembers_static"),
    (_type, "type"),
    (settings.environment, "os.getenv os.environ.get os.environ.setdefault decouple.config"),
    (settings.argument_parser, "argparse.ArgumentParser"),
    (settings.click_option, _in("click asyncclick rich_click cloup", "option argument")),
    (partial(settings.click_type, are_choices=True), "click.Choice"),
    (partial(settings.click_type, are_choices=False), "click.IntRange"),
    (partial(settings.parameter, root="typer"), "typer.Option typer.Argument"),
    (partial(settings.parameter, root="fastapi.Query"), _in("fastapi", "Query Body Form Header")),
    (_number, "int float"),
    (settings.field, "dataclasses.field attrs.field attr.ib attr.field pydantic.conint"),
    (settings.field, _in("pydantic pydantic.v1 pydantic.fields sqlmodel", "Field")),
    (_replace, "dataclasses.replace"),
    (_depends, "fastapi.Depends"),
    (_import, "importlib.import_module"),
    (_any_module, "__import__ importlib.util.module_from_spec"),
)
_LOOP_METHODS: dict[str, Model] = {
    "run_in_executor": partial(concurrency.call_through, at=1),
    "run_until_complete": concurrency.wait_for,
    "create_task": concurrency.start,
}
_TAKE_ANYTHING = (
    records.dump_model,
    makes_dict, _namespace, _default_dict, concurrency.gather, concurrency.thread, _decorates,
    _makes_decorator, settings.field, settings.argument_parser, settings.parameter,
    settings.click_type,
)  # fmt: skip
