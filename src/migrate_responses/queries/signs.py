"""Which values the project suggests for one that its code reads from configuration."""

import posixpath
from collections.abc import Iterator
from functools import partial

import libcst as cst

from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import (
    GAP,
    Cell,
    Computed,
    Constant,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.queries import settings_files
from migrate_responses.queries.settings_files import Keys, Sign
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

__all__ = ["Sign", "of_member", "of_value", "of_variable", "suggested", "variables"]

_DEEPEST = 8
_ENVIRONMENTS = ("os.environ", "os.getenv", "dotenv.", "decouple.", "environs.", "environ.")
_FILE_READERS = (
    "json.load", "json5.", "orjson.loads", "yaml.", "ruamel.yaml.", "tomllib.", "tomli.", "toml.",
    "tomlkit.", "configparser.", "omegaconf.", "dynaconf.", "streamlit.secrets",
)  # fmt: skip
_GETTERS = ("get", "getint", "getfloat", "pop", "str", "int", "url")
_CONVERSIONS = ("int", "float", "str")
_TIDYING = ("strip", "rstrip", "lstrip", "lower", "get_secret_value")


def suggested(context: Context, of: Cell | Node) -> list[Sign]:
    """The signs for all the unseen values that arrive. Visible defaults are in the graph."""
    signs = (sign for value in context.graph.origins(of) for sign in of_value(context, value))
    return list(dict.fromkeys(signs))


@remembered
def of_value(context: Context, value: Value) -> list[Sign]:
    originals = reach([value], partial(_before_conversion, context), _DEEPEST)
    return [sign for each in originals for sign in _signs(context, each) if sign.text]


def of_member(context: Context, value: Value, key: str) -> list[Sign]:
    """The signs for `value[key]`, where the value is loaded from a settings file."""
    is_loaded = isinstance(value, Outside) and (value.root or "").startswith(_FILE_READERS)
    return (
        _in_loaded_file(context, value, (key,)) if isinstance(value, Outside) and is_loaded else []
    )


def of_variable(context: Context, name: str, reader: Node) -> list[Sign]:
    """A manual beside another program of the project says nothing about this reader."""
    own = context.tree.source(reader).path
    return [
        sign
        for sign in settings_files.of_variable(context, name)
        if not settings_files.is_manual(sign.place.path) or _covers(context, sign.place.path, own)
    ]


def variables(context: Context, value: Value) -> set[str]:
    """The environment variables that this very value is read from."""
    if not isinstance(value, Outside) or not (value.root or "").startswith(_ENVIRONMENTS):
        return set()
    node, use = value.node, value.use
    if isinstance(node, cst.Call) and node.args and context.graph.knows(node.args[0].value):
        return {name for name in context.graph.strings(node.args[0].value) if GAP not in name} - {
            ""
        }
    return {key} if use and (key := _key(context, use)) else set()


def _covers(context: Context, manual: str, source: str) -> bool:
    folder = posixpath.join(posixpath.dirname(manual), "")
    is_general = folder in ("doc/", "docs/") or not _holds_code(context, folder)
    return is_general or source.startswith(folder)


@remembered_for_the_project
def _holds_code(context: Context, folder: str) -> bool:
    return any(path.startswith(folder) for path in context.project.sources)


def _before_conversion(context: Context, value: Value) -> list[Value]:
    inner = _converted(value)
    return context.graph.origins(inner) if inner and context.graph.knows(inner) else []


def _signs(context: Context, value: Value) -> Iterator[Sign]:
    if not isinstance(value, Outside) or value.node is None or _before_conversion(context, value):
        return
    root = value.root or ""
    if root.startswith(_ENVIRONMENTS):
        for name in sorted(variables(context, value)):
            yield from of_variable(context, name, value.node)
    elif root.startswith(_FILE_READERS):
        yield from _in_loaded_file(context, value)
    elif value.use and value.use.kind == "attribute" and isinstance(value.use.key, str):
        for owner in context.graph.origins(value.use.cell):
            if isinstance(owner, Instance):
                yield from _in_field(context, owner, value.use.key)


def _converted(value: Value) -> Node | None:
    """The `x` of `int(x)` or `x.strip()`."""
    node, root = value.node, value.root if isinstance(value, Outside) else None
    if not isinstance(node, cst.Call) or isinstance(value, Constant):
        return None
    if isinstance(node.func, cst.Attribute):
        return node.func.value if node.func.attr.value in _TIDYING else None
    return node.args[0].value if node.args and root in _CONVERSIONS else None


def _key(context: Context, use: Use) -> str | None:
    if isinstance(use.key, str):
        return use.key
    return _only_string(context, use.key_cell) if use.key_cell else None


def _only_string(context: Context, cell: Cell) -> str | None:
    texts = context.graph.strings(cell)
    return next(iter(texts)) if len(texts) == 1 and GAP not in "".join(texts) else None


def _in_loaded_file(context: Context, value: Outside, keys: Keys = ()) -> list[Sign]:
    root = value.root
    for _ in range(_DEEPEST):
        step = step_back(context, value)
        owners = context.graph.origins(step[0]) if step else []
        owner = next((v for v in owners if isinstance(v, Outside) and v.root == root), None)
        if step is None or owner is None:
            break
        value, keys = owner, (*step[1], *keys)
    files = frozenset(_file_names(context, value))
    may_be_any_text = str(root).endswith("json.loads") and not files
    if not keys or keys[-1] is None or may_be_any_text:
        return []
    return settings_files.of_keys(context, keys, files)


def step_back(context: Context, value: Outside) -> tuple[Cell, Keys] | None:
    """What the value is read from, and by which keys."""
    use = value.use
    if use is None:
        return None
    if use.kind in ("item", "attribute"):
        return use.cell, (_key(context, use),)
    if use.kind == "iterate":
        return use.cell, ()
    method = use.cell.maker
    if use.call and use.call.positional and method and method.key in _GETTERS:
        given = use.call.positional
        has_section = str(value.root).startswith("configparser.") and _is_called_directly(value)
        return method.cell, tuple(_only_string(context, a.cell) for a in given[: 1 + has_section])
    return None


def _is_called_directly(value: Outside) -> bool:
    """`parser.get(section, key)`, as against `parser[section].get(key, default)`."""
    method = value.use.cell.maker if value.use else None
    owners = method.cell.values if method else {}
    return any(isinstance(v, Outside) and v.use and v.use.kind == "call" for v in owners)


def _file_names(context: Context, value: Value) -> Iterator[str]:
    """The names of settings files among the strings that went into making the value."""
    for each in reach([value], partial(_ingredients, context), _DEEPEST // 2):
        if isinstance(each, Constant) and settings_files.is_keyed_file(str(each.value)):
            yield posixpath.basename(str(each.value))


@remembered
def _ingredients(context: Context, value: Value) -> list[Value]:
    if not value.node or not isinstance(value, Outside | Computed):
        return []
    within = context.tree.within(value.node, cst.Name, cst.Attribute, cst.SimpleString)
    parts = (node for node in within if node is not value.node and context.graph.knows(node))
    return list(dict.fromkeys(part for node in parts for part in context.graph.origins(node)))


def _in_field(context: Context, owner: Instance, name: str) -> Iterator[Sign]:
    """A field of pydantic's settings is read from the environment, and any may be from a file."""
    order, outside = context.graph.lineage(owner.of)
    declared = next((each.fields[name] for each in order if name in each.fields), None)
    if declared is None:
        return
    if any(base.endswith(".BaseSettings") for base in outside):
        prefixes = [p for each in order for p in _settings(context, each.node, "env_prefix")]
        aliases = _settings(context, declared, "alias", "validation_alias", "env")
        names = aliases or [next(iter(prefixes), "") + name]
        for variable in dict.fromkeys(each for n in names for each in (n.upper(), n)):
            yield from of_variable(context, variable, declared)
    else:
        yield from settings_files.of_keys(context, (name,))


def _settings(context: Context, outer: Node, *names: str) -> list[str]:
    """The strings given under these names, as keywords, dict keys or assignments."""
    tree, found = context.tree, list[str]()
    for root in _with_inner_classes(context, outer):
        for node in tree.within(root, cst.Arg, cst.DictElement, cst.Assign):
            assert isinstance(node, cst.Arg | cst.DictElement | cst.Assign)
            if _name_of(node) in names:
                strings = map(nodes.string, tree.within(node.value, cst.SimpleString))
                found += filter(None, strings)
    return found


def _with_inner_classes(context: Context, outer: Node) -> list[Node]:
    """An inner `class Config` is parsed on its own."""
    if not isinstance(outer, cst.ClassDef):
        return [outer]
    spot = context.tree.spot(outer)
    at = spot.source.blanked.find("class Config", spot.start + 1, spot.end)
    inner = context.graph.load_at(spot.source, at) if at >= 0 else None
    return [outer, inner] if inner else [outer]


def _name_of(node: cst.Arg | cst.DictElement | cst.Assign) -> str | None:
    if isinstance(node, cst.DictElement):
        return nodes.string(node.key)
    return nodes.dotted(node.keyword if isinstance(node, cst.Arg) else node.targets[0].target)
