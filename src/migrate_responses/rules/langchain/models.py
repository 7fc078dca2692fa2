"""Find the places that make one of LangChain's chat models for OpenAI."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request, Site
from migrate_responses.flow.model import GAP, Call, Cell, Class, Container, Outside, Use, Value
from migrate_responses.queries import deployed, mentions
from migrate_responses.sdk import langchain, needles
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node

_MAKERS = (*langchain.MODELS, langchain.INIT)
ROUTER = "route_model"  # the adapter's function
_ROUTER = re.compile(rf"\bresponses_adapter\w*\.{ROUTER}$")


@dataclass(eq=False)
class Model(Site):
    """A call that makes a model. Its `use` has no call if a subclass is all that is seen.

    Where an agent is given only a model's name, the `use` is that argument.
    """

    maker: str = ""  # the dotted name of LangChain's class or function
    subclass: Class | None = None

    @property
    def method(self) -> str:
        return self.maker.rpartition(".")[2]

    @property
    def name_given(self) -> Node | None:
        """The text from which an agent makes the model."""
        return self.use.cell.node if self.use.kind == "argument" else None

    @cached_property
    def requests(self) -> list[Request]:
        return [_Construction(self, self.use)] if self.use.call else []

    @property
    def options(self) -> Options:
        """Under the SDK's names, with those in `model_kwargs`."""
        return self.requests[0].options if self.requests else Options()

    @property
    def values(self) -> list[Value]:
        """The model, as the graph knows it."""
        if self.subclass:
            return [self.subclass.instance]
        made = [] if self.name_given else self.context.graph.results(self.use)
        return [value for value in made if value.root == self.maker]

    @cached_property
    def constructions(self) -> list[Use]:
        """The calls whose result is the model."""
        if self.subclass and "__init__" in self.subclass.bound:
            return [use for use in self.context.graph.uses(self.subclass) if use.kind == "call"]
        return [self.use] if self.use.call else []

    @cached_property
    def providers(self) -> set[str]:
        """Those that may serve it; `GAP` stands for one that the source does not show."""
        if self.method != langchain.INIT:
            return {"azure_openai" if self.method.startswith("Azure") else "openai"}
        named = self.options["model_provider"]
        given = {text for option in named for text in deployed.strings(self.context, option)}
        return given or {_provider_of(name) for name in self.names} or {GAP}

    @property
    def names(self) -> set[str]:
        given = self.options["model"]
        return {name for option in given for name in deployed.strings(self.context, option)}


class _Construction(Request):
    site: Model

    @cached_property
    def options(self) -> Options:
        context = self.site.context
        if name := self.site.name_given:
            found = Options()
            found.by_name["model"].append(Option("model", self.use.cell, name, context.tree))
            return found
        found = options_of(context, self.call)
        for first in self.call.positional[: self.site.method == langchain.INIT]:
            node = first.node or self.call.node
            found.by_name["model"].append(Option("model", first.cell, node, context.tree))
        return found


def options_of(context: Context, call: Call) -> Options:
    """A call's options under the SDK's names, with those in its `model_kwargs`."""
    written = options.of_arguments(context, call.arguments)
    found = Options(unseen=list(written.unseen), dicts=list(written.dicts))
    given = [option for option in written if option.name != "model_kwargs"]
    for extra in written["model_kwargs"]:
        for value in context.present(extra.cell):
            if isinstance(value, Container):
                inner = options.of_dict(context, value)
                given += inner
                found.unseen += inner.unseen
                found.dicts += inner.dicts
            else:
                found.unseen.append((value, extra.cell))
    for option in given:
        found.by_name[langchain.ALIASES.get(option.name, option.name)].append(option)
    return found


def discover(context: Context, paths: Iterable[str]) -> list[Model]:
    chosen = (path for path in paths if needles.may_use_langchain(context.project.read(path)))
    return list(dict.fromkeys(model for path in sorted(chosen) for model in _from(context, path)))


def find_again(context: Context, node: Node) -> Model | None:
    """The class may be imported far from the call, so every file is a place to start."""
    own = discover(context, [context.tree.source(node).path])
    found = own if any(model.node is node for model in own) else in_project(context)
    return next((model for model in found if model.node is node), None)


def in_project(context: Context) -> list[Model]:
    project = context.project
    return discover(context, {*project.containing(b"langchain"), *project.containing(b"langgraph")})


def imports_of_the_router(context: Context) -> Iterator[tuple[str, imports.Import]]:
    """Each file in which an earlier run routed a model, with its import of the function."""
    for path in context.project.containing(ROUTER.encode()):
        imported = imports.in_file(context.project, path)
        yield from ((path, each) for each in imported if _ROUTER.search(each.dotted))


def _is_routed(context: Context, subclass: Class) -> bool:
    """Whether the adapter's function makes instances of the class, and nothing else does."""
    routers = {(path, each.local) for path, each in imports_of_the_router(context)}
    uses = context.graph.uses(subclass) if routers else []
    callees = (use.node.func for use in uses if isinstance(use.node, cst.Call))
    named = {(context.tree.source(each).path, context.tree.text(each)) for each in callees}
    return not routers.isdisjoint(named) and not any(use.kind == "call" for use in uses)


@remembered
def _from(context: Context, path: str) -> list[Model]:
    """The models that are made with what this file imports, be it in another file."""
    found: list[Model] = []
    for agent in _imported_in(context, path, langchain.AGENTS):
        given = (_name_given(context, use) for use in context.graph.uses(agent))
        init = f"{langchain.INIT_MODULE}.{langchain.INIT}"
        found += [_model(context, use, init, None) for use in given if use]
    for maker in _imported_in(context, path, _MAKERS):
        name = str(maker.path)
        calls = (use for use in context.graph.uses(maker) if use.kind == "call")
        found += [_model(context, use, name, None) for use in calls]
        for cell in context.graph.cells(maker):
            found += _of_subclass(context, cell, name)
    return [model for model in found if _is_on_chat(model)]


def _name_given(context: Context, agent: Use) -> Use | None:
    """The use of a call's first argument, if that is surely a model's name."""
    given = agent.call.keyword("model", 0) if agent.kind == "call" and agent.call else None
    values = context.present(given.cell) if given else []
    if not given or not values or not all(map(_is_text, values)):
        return None
    return next((u for u in given.cell.uses if u.kind == "argument" and u.call is agent.call), None)


def _is_text(value: Value) -> bool:
    is_made = getattr(value, "is_text", False) or getattr(value, "root", None) == "os.environ"
    return is_made or isinstance(getattr(value, "value", None), str)


def _imported_in(context: Context, path: str, names: tuple[str, ...]) -> list[Outside]:
    """Those of LangChain's classes and functions with these names that the file can call."""
    if not any(name.encode() in context.project.read(path) for name in names):
        return []
    graph, imported = context.graph, imports.in_file(context.project, path)
    local = {each.local for each in imported if each.name in names}
    words = "|".join(sorted({*names, *local}))
    named = mentions.in_file(context, path, rf"\b(?:{words})\b")
    wholes = (_whole_name(context, node) for node in named)
    values = [value for node in wholes if graph.knows(node) for value in graph.origins(node)]
    values += [value for name in sorted(local) for value in graph.global_named(path, name)]
    outside = (value for value in dict.fromkeys(values) if isinstance(value, Outside))
    return [value for value in outside if langchain.short_name(value.path) in names]


def _whole_name(context: Context, name: Node) -> Node:
    parent = context.tree.parent(name)
    return parent if isinstance(parent, cst.Attribute) and parent.attr is name else name


def _model(context: Context, use: Use, maker: str, subclass: Class | None) -> Model:
    """One site for a node, however many imports lead to it."""
    return _by_node(context).setdefault(use.node, Model(context, use, [], None, maker, subclass))


@remembered
def _by_node(context: Context) -> dict[Node, Model]:
    return {}


def _of_subclass(context: Context, base: Cell, maker: str) -> Iterator[Model]:
    """The call of `super().__init__` in a subclass or, if it has none, the calls of the class."""
    graph, tree = context.graph, context.tree
    definition = _class_with_base(context, base)
    if definition is None:
        return
    named = graph.global_named(tree.source(definition).path, definition.name.value)
    subclass = next((v for v in named if isinstance(v, Class) and v.node is definition), None)
    if subclass and _is_routed(context, subclass):
        return
    calls = _given_options(context, subclass) if subclass else []
    for use in calls or [Use("call", definition.name, base)]:
        yield _model(context, use, maker, subclass)


def _class_with_base(context: Context, base: Cell) -> cst.ClassDef | None:
    argument = context.tree.parent(base.node) if base.node else None
    definition = context.tree.parent(argument) if isinstance(argument, cst.Arg) else None
    return definition if isinstance(definition, cst.ClassDef) else None


def _given_options(context: Context, subclass: Class) -> list[Use]:
    graph, tree = context.graph, context.tree
    if any(_class_with_base(context, cell) for cell in graph.cells(subclass)):
        return []
    if "__init__" not in subclass.bound:
        return [use for use in graph.uses(subclass) if use.kind == "call"]
    graph.load_matching([tree.source(subclass.node).path], r"def __init__\b")
    reads = (u for u in graph.named("attribute", "__init__") if tree.holds(subclass.node, u.node))
    return [use for read in reads if read.result for use in read.result.uses if use.call]


def _provider_of(model: str) -> str:
    prefix, colon, _ = model.partition(":")
    if colon and GAP not in prefix and prefix != "ft":
        return prefix
    if model.startswith(langchain.OPENAI_PREFIXES):
        return "openai"
    return GAP if model.startswith(GAP) else "another"


def _is_on_chat(model: Model) -> bool:
    if not any(name in langchain.PROVIDERS or GAP in name for name in model.providers):
        return False
    names = [name.rpartition(":")[2] for name in model.names]
    if names and all(re.match(langchain.RESPONSES_ONLY_MODELS, name) for name in names):
        return False
    context, given = model.context, model.options
    if switches := given["use_responses_api"]:
        return not all(_is_always(context, option, True) for option in switches)
    implying = (option for name in langchain.IMPLY_RESPONSES for option in given[name])
    return not (
        any(context.present(option.cell) for option in implying)
        or any(_is_always(context, option, True) for option in given["use_previous_response_id"])
        or any(_is_always(context, option, "responses/v1") for option in given["output_version"])
    )


def _is_always(context: Context, option: Option, value: object) -> bool:
    found = [getattr(each, "value", None) for each in context.graph.origins(option.cell)]
    is_conditional = option.home is not None and not option.is_item
    return bool(found) and not is_conditional and all(each == value for each in found)
