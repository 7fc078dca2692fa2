"""A keyword argument and a key of a dict as one thing, so that each mapping is written once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine import unseen_reads
from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import (
    Argument,
    Call,
    Cell,
    Constant,
    Container,
    Entry,
    Value,
    is_none,
)
from migrate_responses.rewrite.edits import (
    Append,
    CannotRewrite,
    Edit,
    Items,
    Piece,
    Replace,
    Template,
    Verbatim,
    Wrap,
    remove,
    text,
)
from migrate_responses.sdk import keywords
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree


@dataclass(frozen=True)
class Option:
    """`name=value`, `"name": value`, `d["name"] = value` or `d.setdefault("name", value)`."""

    name: str
    cell: Cell
    node: Node
    tree: Tree = field(compare=False)
    home: Container | None = None  # None: an argument of the call itself
    chosen_key: Node | None = None  # the expression that picks the name, if it is no literal

    @property
    def is_item(self) -> bool:
        """Whether it stands between commas, where it can have neighbours."""
        return isinstance(self.node, cst.Arg | cst.DictElement)

    @property
    def holder(self) -> Node:
        return self.tree.parent(self.node) or self.node

    @property
    def value(self) -> Node:
        if isinstance(self.node, cst.Arg | cst.DictElement):
            return self.node.value
        if isinstance(self.node, cst.Call) and self.node.args:
            return self.node.args[-1].value
        statement = self.tree.parent(self.holder)
        if isinstance(statement, cst.Assign) and len(statement.targets) == 1:
            return statement.value
        raise CannotRewrite(self.node, f"`{self.name}` is set in a way that has no rewrite")

    def rename(self, name: str) -> Edit:
        if isinstance(self.node, cst.Arg) and self.node.keyword:
            return text(self.node.keyword, name)
        if self.chosen_key:
            return text(self.chosen_key, f'"{name}"')
        key: Node | None = getattr(self.node, "key", None)
        if isinstance(self.node, cst.Subscript):
            key = nodes.index_of(self.node)
        elif isinstance(self.node, cst.Call) and self.node.args:
            key = self.node.args[0].value
        return restring(key or self.node, name)

    def remove(self) -> Edit:
        if self.is_item:
            return Items(self.node)
        line = nodes.statement_of(self.tree, self.value)
        small = self.tree.enclosing(self.node, cst.BaseSmallStatement)
        if small is None or (isinstance(self.node, cst.Call) and self.holder is not small):
            raise CannotRewrite(self.node, f"`{self.name}` is set within a larger expression")
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
            return remove(small)
        guard = self.tree.enclosing(line, cst.BaseCompoundStatement)
        if isinstance(guard, cst.If) and list(guard.body.body) == [line] and not guard.orelse:
            is_elif = isinstance(self.tree.parent(guard), cst.If)
            effects = self.tree.within(guard.test, cst.Call, cst.NamedExpr)
            if not is_elif and all(map(self._reads_own_dict, effects)):
                return remove(guard)
        return remove(line)

    def _reads_own_dict(self, call: Node) -> bool:
        """Whether this is `d.get(...)`, for the `d` of `d["name"] = value`."""
        owner = nodes.dotted(self.node.value) if isinstance(self.node, cst.Subscript) else None
        return bool(owner) and nodes.dotted(getattr(call, "func", None)) == f"{owner}.get"

    def like(self, name: str, *value: Piece) -> Template:
        """Another item, written the way this one is."""
        if not isinstance(self.node, cst.Arg):
            return (f'"{name}": ', *value)
        start = self.tree.spot(self.node).start + len(self.name)
        equals = self.tree.source(self.node).text[start : self.tree.spot(self.value).start]
        return (name + (equals if equals == " = " else "="), *value)

    def add(self, name: str, *value: Piece) -> Edit:
        """Put another item into the same call or dict."""
        if self.is_item:
            return Append(self.holder, self.like(name, *value))
        line = nodes.statement_of(self.tree, self.node)
        owner = nodes.dotted(self.node.value) if isinstance(self.node, cst.Subscript) else None
        if not owner or not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
            raise CannotRewrite(self.node, f"there is no place for `{name}` beside `{self.name}`")
        return Wrap(line.body[0], (f'{owner}["{name}"] = ', *value, "\n"), ())


@dataclass(eq=False)
class Options:
    by_name: dict[str, list[Option]] = field(default_factory=lambda: defaultdict(list))
    unseen: list[tuple[Value, Cell]] = field(default_factory=list)  # sources of unknown keys
    dicts: list[Container] = field(default_factory=list)
    collected: set[Container] = field(default_factory=set)  # the same, to look them up

    def __getitem__(self, name: str) -> list[Option]:
        return self.by_name.get(name, [])

    def __iter__(self) -> Iterator[Option]:
        return (option for options in self.by_name.values() for option in options)

    def only(self, name: str) -> Option | None:
        return self[name][0] if len(self[name]) == 1 else None


def of_arguments(context: Context, arguments: Iterable[Argument]) -> Options:
    options = Options()
    for argument in arguments:
        if argument.name and argument.node:
            option = Option(argument.name, argument.cell, argument.node, context.tree)
            options.by_name[argument.name].append(option)
        elif argument.star == "**":
            for value in context.present(argument.cell):
                if isinstance(value, Container):
                    _collect(context, options, value)
                else:
                    options.unseen.append((value, argument.cell))
    known = {option.node for option in options}
    # A glance spares itself the added keys: an unseen dict, such as `**kwargs`, leads everywhere.
    sources = [value for value, _ in options.unseen] if context.graph.is_complete else []
    for unseen in dict.fromkeys(sources):
        for option in written_into(context, unseen):
            if option.node not in known:
                known.add(option.node)
                options.by_name[option.name].append(option)
    return options


@remembered
def of_dict(context: Context, container: Container) -> Options:
    options = Options()
    _collect(context, options, container)
    return options


def restring(node: Node, value: str) -> Edit:
    """Another value for a string literal, in the same quotes."""
    if not isinstance(node, cst.SimpleString):
        raise CannotRewrite(node, "this name is not written as a plain string")
    return Replace(node, (Verbatim(f"{node.quote}{value}{node.quote}"),))


def _collect(context: Context, options: Options, container: Container) -> None:
    for layer, dropped in context.graph.layers(container).items():
        if layer in options.collected:
            continue
        options.dicts.append(layer)
        options.collected.add(layer)
        for entry in context.graph.own_entries(layer):
            chosen = None if isinstance(entry.key, str) else entry.key_node
            names = [entry.key] if isinstance(entry.key, str) else _chosen_names(context, entry)
            if not names:
                options.unseen += _unknown_keys(context, entry)
            for name in (name for name in names if name not in dropped):
                option = Option(name, entry.value, entry.node, context.tree, layer, chosen)
                options.by_name[name].append(option)


def _chosen_names(context: Context, entry: Entry) -> list[str]:
    """The names that a computed key can be, if all of them take the same rewrite."""
    key = entry.key_node
    if entry.unseen or key is None or not context.graph.knows(key):
        return []
    names = sorted(context.graph.strings(key))
    if set(names) <= set(keywords.LIMITS):
        return names[-1:]
    return names if set(names) <= set(keywords.UNCHANGED) else []


@remembered
def written_into(context: Context, unseen: Value) -> list[Option]:
    """The keys that the code adds to a dict from out of sight, or to its original."""
    home, found = Container(unseen.node, "dict"), []
    originals = unseen_reads.originals(context, unseen)
    for use in (use for each in originals for use in unseen_reads.uses(context, each)):
        key = key_of(use) if use.kind == "set-item" else None
        if isinstance(key, str) and use.given:
            found.append(Option(key, use.given, use.node, context.tree, home))
        elif use.kind == "attribute" and use.key in ("update", "setdefault"):
            for call in use.calls:
                found += _added_by(context, call, str(use.key), home)
    return found


def _added_by(context: Context, call: Call, method: str, home: Container) -> Iterator[Option]:
    given = call.positional
    if method == "setdefault":
        if len(given) == 2 and (name := nodes.string(given[0].cell.node)):
            yield Option(name, given[1].cell, call.node, context.tree, home)
        return
    for argument in call.arguments:
        if argument.name and argument.node:
            yield Option(argument.name, argument.cell, argument.node, context.tree, home)
        else:
            dicts = (v for v in context.present(argument.cell) if isinstance(v, Container))
            yield from (option for each in dicts for option in of_dict(context, each))


def _unknown_keys(context: Context, entry: Entry) -> list[tuple[Value, Cell]]:
    if entry.unseen:
        return [(value, entry.value) for value in context.graph.origins(entry.value)]
    return [(Value(entry.key_node or entry.node), entry.value)]


def or_else(context: Context, option: Option, default: str) -> Iterator[Edit]:
    """Put a default in place of a value that may be None or NOT_GIVEN."""
    value = option.value
    if isinstance(value, cst.BooleanOperation) and nodes.is_none(value.right):
        yield text(value.right, default)
        return
    if isinstance(value, cst.IfExp) and nodes.is_none(value.orelse):
        if context.tree.text(value.body).replace("'", '"') == default:
            yield Replace(value, (value.body,))
            return
        if not context.may_be_absent(value.body) and not _may_miss(context.graph.cell(value.body)):
            yield text(value.orelse, default)
            return
    if is_unset(context, option):
        yield text(value, default)
    else:
        yield Wrap(value, (), (f" or {default}",), loose=True)


def is_unset(context: Context, option: Option) -> bool:
    """Whether the option is written as None or NOT_GIVEN, as against a variable that is so now."""
    if context.present(option.cell):
        return False
    written = option.value if isinstance(option.node, cst.Subscript) else option.cell.node
    name = nodes.dotted(written.func if isinstance(written, cst.Call) else written) or ""
    return name.rpartition(".")[2] in ("None", "NOT_GIVEN", "not_given", "omit", "NotGiven", "Omit")


def not_null(context: Context, option: Option, default: str) -> Iterator[Edit]:
    """Put a default in place of None, which Responses refuses for this option."""
    if may_be_none(context, option):
        yield from or_else(context, option, default)


def may_be_none(context: Context, option: Option) -> bool:
    return any(map(is_none, context.graph.origins(option.cell))) or _may_miss(option.cell)


def may_be_absent(context: Context, option: Option) -> bool:
    """Whether the value may be None or NOT_GIVEN."""
    return context.may_be_absent(option.cell) or _may_miss(option.cell)


def _may_miss(cell: Cell) -> bool:
    """Whether the None of a lookup such as `kwargs.get("tools")` can arrive. It is no value."""

    def sources(each: Cell) -> list[Cell]:
        return each.sources if not each.accepts or each.accepts(Constant(None)) else []

    calls = (
        each.node for each in reach([cell], sources) if each.role == "value" and not each.accepts
    )
    return any(
        isinstance(call, cst.Call)
        and len(call.args) == 1
        and isinstance(call.func, cst.Attribute)
        and call.func.attr.value in ("get", "getenv")
        for call in calls
    )
