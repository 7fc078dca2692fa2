"""Values that a user supplies at run time: command-line options, fields and settings.

Such a value is unseen, but its declaration shows some of what it can be: the default, the choices
and the least number that is allowed. Those arrive beside the unseen value.
"""

from collections.abc import Callable
from functools import partial

from migrate_responses.flow.core.state import Flow, Model
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import (
    Argument,
    Call,
    Cell,
    Constant,
    Entry,
    Function,
    Modelled,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax import nodes

_PARSER = "argparse.ArgumentParser"
_GIVE_A_PARSER = (
    "add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser",
)  # fmt: skip
_LOOKUPS = ("get", "getint", "getfloat", "setdefault")
_PARSE = ("parse_args", "parse_intermixed_args")
_PARSE_SOME = ("parse_known_args", "parse_known_intermixed_args")


def environment(flow: Flow, call: Call) -> None:
    """`os.getenv(name, default)`."""
    flow.add(call.result, Outside(call.node, root="os.environ"))
    _default(flow, call.keyword("default", 1), call.result)


def lookup(flow: Flow, call: Call) -> None:
    """`get(key, default)` on an unseen object. An empty default says nothing of the setting."""
    if default := call.keyword("fallback") or call.keyword("default", 1):
        kept = Cell(default.cell.node)
        kept.accepts = lambda value: isinstance(value, Constant) and bool(value.value)
        _default(flow, default, kept)
        flow.link(kept, call.result)


def shown_by(callee: Outside) -> Model | None:
    """What adds the visible values to the result of this unseen function, if it has any."""
    name = str(callee.use.key) if callee.use else (callee.path or "").rpartition(".")[2]
    if name in _LOOKUPS:
        return lookup
    return _WIDGETS.get(name) if (callee.root or "").startswith("streamlit.") else None


def _widget(flow: Flow, call: Call, **positions: int) -> None:
    """Streamlit's inputs. The keywords say where each of the widget's arguments stands."""
    constants = Cell(call.node)
    constants.accepts = lambda value: isinstance(value, Constant) and value.value not in (None, "")
    flow.link(constants, call.result)
    for name, position in positions.items():
        given = call.keyword(name, position)
        if name == "value":
            _default(flow, given, constants)
        elif given and name == "options":
            flow.link(flow.read("iterate", call.node, given.cell), constants)
        elif given:
            flow.link(given.cell, constants)


_WIDGETS: dict[str, Model] = {
    **dict.fromkeys(("slider", "number_input"), partial(_widget, min_value=1, value=3)),
    **dict.fromkeys(("selectbox", "radio", "select_slider"), partial(_widget, options=1)),
    "text_input": partial(_widget, value=1),
}


def field(flow: Flow, call: Call) -> None:
    """A field of a dataclass or a model. Its class decides whether unseen values arrive too."""
    flow.link(_declared(flow, call, position=0), call.result)
    if factory := call.keyword("default_factory"):
        flow.call(call.node, factory.cell, (), call.result)


def parameter(flow: Flow, call: Call, root: str) -> None:
    """The default of a parameter that a framework fills, such as `typer.Option(5)`."""
    flow.add(call.result, Outside(call.node, root=root))
    flow.link(_declared(flow, call, position=0), call.result)
    for callback in filter(None, map(call.keyword, ("callback", "default_factory"))):
        flow.use("unmodelled", call.node, callback.cell)


def click_option(flow: Flow, call: Call) -> None:
    """A decorator that declares one parameter of a command."""
    name, shown = _destination(call), _declared(flow, call)

    def declare(command: Value) -> None:
        for each in command.parameters if isinstance(command, Function) else ():
            if name and each.name == name.lower():
                flow.link(shown, each.cell)

    def decorate(applied: Call) -> None:
        for command in applied.positional[:1]:
            flow.link(command.cell, applied.result)
            flow.each(applied.node, command.cell, None, declare)
            flow.use("unmodelled", applied.node, command.cell)

    flow.add(call.result, Modelled(call.node, "click", on_call=decorate))
    for callback in filter(None, map(call.keyword, ("callback", "default"))):
        flow.use("unmodelled", call.node, callback.cell)


def click_type(flow: Flow, call: Call, are_choices: bool) -> None:
    """`Choice([...])` and `IntRange(least)` stand for the values that they show."""
    flow.add(call.result, Outside(call.node, root="click"))
    if given := call.keyword("choices" if are_choices else "min", 0):
        shown = flow.read("iterate", call.node, given.cell) if are_choices else given.cell
        flow.link(shown, call.result)


def argument_parser(flow: Flow, call: Call) -> None:
    parser = _Parser(flow, call)
    flow.add(call.result, parser.value)
    if parents := call.keyword("parents"):
        each = flow.read("iterate", call.node, parents.cell)
        flow.each(call.node, each, parser.options.contents, parser.inherit)


class _Parser:
    """An argument parser with its groups and subcommands, and the options that they declare."""

    def __init__(self, flow: Flow, call: Call) -> None:
        self.flow = flow
        self.value = Modelled(call.node, _PARSER, on_read=self._read_method)
        self.options = containers.new(flow, call.node, "namespace")
        flow.once(("options", self.value), lambda: self.options)
        flow.when_wanted(self.options.contents, partial(flow.track, self.value))

    def inherit(self, parent: Value) -> None:
        if options := self.flow.once(("options", parent), lambda: None):
            containers.include(self.flow, self.options, options)

    def _read_method(self, use: Use) -> bool:
        name = str(use.key)
        if name in _GIVE_A_PARSER:
            return self._method(use, lambda call: self.flow.add(call.result, self.value))
        if name in (*_PARSE, *_PARSE_SOME):
            return self._method(use, partial(self._parse, with_rest=name in _PARSE_SOME))
        declare = {"add_argument": self._add_argument, "set_defaults": self._set_defaults}
        return name in declare and self._method(use, declare[name])

    def _method(self, use: Use, action: Callable[[Call], object]) -> bool:
        assert use.result is not None
        method = Modelled(use.node, _PARSER, use, on_call=action)
        self.flow.add(use.result, method)
        self.flow.track(method)
        return True

    def _add_argument(self, call: Call) -> None:
        if name := _destination(call):
            entry = Entry(name, _declared(self.flow, call), call.node)
            containers.write(self.flow, self.options, entry)
        for callback in filter(None, map(call.keyword, ("type", "action"))):
            self.flow.use("unmodelled", call.node, callback.cell)

    def _set_defaults(self, call: Call) -> None:
        for argument in call.arguments:
            self.flow.use("unmodelled", call.node, argument.cell)
            if argument.name:
                shown = Cell(argument.cell.node)
                _default(self.flow, argument, shown)
                containers.write(self.flow, self.options, Entry(argument.name, shown, call.node))

    def _parse(self, call: Call, with_rest: bool) -> None:
        flow = self.flow
        parsed = flow.holding(Modelled(call.node, _PARSER, on_read=self._read_option))
        if given := call.keyword("namespace", 1):
            flow.link(given.cell, parsed)
            flow.use("argument", call.node, given.cell, call=call, given=flow.holding(self.value))
        if with_rest:
            pair = containers.new(flow, call.node, "tuple", call.result)
            containers.write(flow, pair, Entry(0, parsed, call.node))
            containers.write(flow, pair, Entry(1, flow.holding(Outside(call.node)), call.node))
        else:
            flow.link(parsed, call.result)

    def _read_option(self, use: Use) -> bool:
        """`args.name`, and `vars(args)["name"]`."""
        assert use.result is not None
        key = containers.key_of(use)
        if use.kind == "attribute" and key == "__dict__":
            self.flow.add(use.result, Modelled(use.node, _PARSER, use, on_read=self._read_option))
            return True
        if use.kind == "attribute" and key == "get":
            return self._method(use, self._get_option)
        if isinstance(key, str):
            self.flow.link(self.flow.slot(self.options, key), use.result)
        return False

    def _get_option(self, call: Call) -> None:
        self.flow.add(call.result, Outside(call.node, root=_PARSER))
        lookup(self.flow, call)
        if call.positional and (key := nodes.string(call.positional[0].cell.node)):
            self.flow.link(self.flow.slot(self.options, key), call.result)


def _destination(call: Call) -> str | None:
    """The name under which argparse and click hand an option to the program."""
    given = [*filter(None, [call.keyword("dest")]), *call.positional]
    names = list(filter(None, (nodes.string(argument.cell.node) for argument in given)))
    best = min(names, key=lambda name: (name[0] == "-", name[:2] != "--"), default=None)
    return best and best.partition("/")[0].lstrip("-").replace("-", "_")


def _declared(flow: Flow, call: Call, position: int | None = None) -> Cell:
    """The values that a declaration shows. Its default is a keyword, or at this position."""
    shown = Cell(call.node)
    _default(flow, call.keyword("default", position), shown)
    constants = Cell(call.node)
    constants.accepts = lambda value: isinstance(value, Constant)
    for argument in filter(None, map(call.keyword, ("const", "ge", "min", "type"))):
        flow.link(argument.cell, constants)
    if choices := call.keyword("choices"):
        flow.link(flow.read("iterate", call.node, choices.cell), constants)
    if bound := call.keyword("gt"):
        flow.each(call.node, bound.cell, shown, partial(_add_next_integer, flow, shown))
    return flow.link(constants, shown)


def _add_next_integer(flow: Flow, cell: Cell, bound: Value) -> None:
    if isinstance(bound, Constant) and isinstance(bound.value, int):
        least = Constant(bound.node)
        least.value = bound.value + 1
        flow.add(cell, least)


def _default(flow: Flow, default: Argument | None, cell: Cell) -> None:
    if default and default.cell.node:
        flow.defaults.add(default.cell.node)
        flow.link(default.cell, cell)
