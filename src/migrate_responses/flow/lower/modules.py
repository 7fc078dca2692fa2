"""A module's globals: who binds them, and which other code reads them."""

import builtins
import posixpath
import re
from collections.abc import Iterator, Set
from functools import partial

from migrate_responses.flow.core.imports import module_name
from migrate_responses.flow.core.loader import InCode
from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Key, Module, Outside, Use, Value
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node

_GLOBALS = InCode(r"globals\(\)")
_ITSELF = "sys.modules[__name__]"
# Reads of members that are not named, from another object than `self`.
BY_ANY_NAME = r"""getattr\((?!\s*(?:self,|[\w.]+,\s*["']+\w*["']\s*[,)]))|getmembers\("""
_USED_WHOLE = r"(?:\.__dict__|[ \t]*[,)\]}\n])"  # what follows a module that is passed or kept
_BY_A_WRITTEN_NAME = r"""(?:attr|patch\.object)\(\s*([\w.]+),\s*"+\s*[,)]"""


class _Global:
    """The hooks of one global. A large module has many, and a `partial` for each is far bigger."""

    __slots__ = ("_cell", "_flow", "_is_loaded", "_module", "_name")

    def __init__(self, flow: Flow, module: Module, name: str, cell: Cell) -> None:
        self._flow, self._module, self._name, self._cell = flow, module, name, cell
        self._is_loaded = False

    def load(self) -> None:
        if not self._is_loaded:
            self._is_loaded = True
            _load(self._flow, self._module, self._name, self._cell)

    def find_writers(self) -> None:
        _find_writers(self._flow, self._module, self._name, self._cell)

    def find_readers(self) -> None:
        _find_readers(self._flow, self._module, self._name, self._cell)


def open_global(flow: Flow, module: Module, name: Key, cell: Cell) -> None:
    if isinstance(name, str):
        hooks = _Global(flow, module, name, cell)
        cell.load, cell.on_hold = hooks.load, hooks.find_readers
        cell.once_wanted(hooks.find_writers)


def read_of_any(flow: Flow, read: Use) -> None:
    """`module.name`, where that may be any module whose global of this name is followed."""

    def guess(module: Value) -> None:
        if isinstance(module, Module) and read.result:
            flow.link(flow.slot(module, read.key), read.result)

    flow.each(read.node, flow.candidates("global", read.key), None, guess)


def own_module(flow: Flow, node: Node, cell: Cell) -> None:
    """A module reaches its own globals by way of `sys.modules`."""
    if flow.tree.text(node) == _ITSELF:
        flow.add(cell, flow.module(flow.tree.source(node).path))


def _load(flow: Flow, module: Module, name: str, cell: Cell) -> None:
    if flow.loader.project.is_source(module.path) and not flow.loader.load_file(module.path):
        flow.add(cell, Outside(None))
    folder = flow.resolver.package_folder(module.path)
    submodule = None if folder is None else flow.resolver.at(folder, name)
    shadowed = module.imports.get(name, "").split(".")[-2:] == [name, name]
    if submodule and not shadowed:
        flow.add(cell, flow.module(submodule))
    for other, wider in module.overrides.get(name, ()):
        if _may_bind(flow, other, name):
            flow.link(flow.slot(other, name), wider)
    if name in module.bound or submodule:
        return
    if hasattr(builtins, name):
        flow.add(cell, Outside(None, name))
        return
    for star in module.stars:
        if isinstance(star, Module):
            flow.link(flow.slot(star, name), cell)
    outside = [star for star in module.stars if isinstance(star, str)]
    flow.at_last(partial(_if_unbound, flow, cell, [f"{star}.{name}" for star in outside]))


def _may_bind(flow: Flow, module: Module, name: str) -> bool:
    """Whether the module or one that it star-imports has this name."""

    def stars(each: Module) -> list[Module]:
        if each.path.endswith(".py"):
            flow.loader.load_file(each.path)
        return [] if name in each.bound else [s for s in each.stars if isinstance(s, Module)]

    return any(name in each.bound for each in reach([module], stars))


def _if_unbound(flow: Flow, cell: Cell, candidates: list[str]) -> None:
    if not cell.values and len(cell.sources) == 1:
        known = [path for path in candidates if path.partition(".")[0] in flow.semantics.packages]
        flow.add(cell, Outside(None, known[0] if len(known) == 1 else None))


def _find_writers(flow: Flow, module: Module, name: str, cell: Cell) -> None:
    unread = []
    if flow.loader.project.is_source(module.path):
        unread += flow.loader.load_in([module.path], InCode(rf"global [^\n]*\b{name}\b"), name)
        unread += flow.loader.load_in([module.path], _GLOBALS)
    assigned = any(source.role == "bind" and source.load is None for source in cell.sources)
    if assigned and name not in module.imports and not module.path.endswith(".ipynb"):
        pattern = rf"\.{name}[ \t]*[+|]?=(?!=)"
        unread += _search_for_attribute(flow, module, name, pattern)
        flow.watch("set-attribute", name)
    flow.lose(cell, "set-attribute", unread)


def _find_readers(flow: Flow, module: Module, name: str, cell: Cell) -> None:
    loader, unread = flow.loader, []
    if not module.path.endswith(".ipynb"):
        importers = _importers(flow, module)
        naming = sorted((importers & {*loader.containing(name)}) - {module.path})
        unread += loader.load_imports(naming, name)
        unread += _search_for_attribute(flow, module, name, rf"\.{name}(?<!self\.{name})\b")
        unread += loader.search(name, rf"""{name}(?<=["'.]{name})["']\s*[,)]""", importers)
    if loader.project.is_source(module.path):
        variable = rf"{name}(?<![\w.]{name})(?!\w)"
        unread += loader.load_in([module.path], InCode(variable), name)
        unread += loader.load_in([module.path], _GLOBALS)
    flow.once(("indirect readers", module), partial(_find_indirect_readers, flow, module))
    for importer in module.starred_by:
        if load := flow.slot(importer, name).load:
            load()
    if name not in module.imports:
        flow.add(flow.candidates("global", name), module)
    flow.watch("attribute", name)
    flow.lose(cell, "attribute", unread)


def _importers(flow: Flow, module: Module) -> Set[str]:
    """To find them takes a scan of the project, which is of no use once searches have stopped."""
    return flow.resolver.may_import(module.path) if flow.budget.may_search() else frozenset()


def _search_for_attribute(flow: Flow, module: Module, name: str, pattern: str) -> list[str]:
    """Lower `x.name` in the files in which `x` may be the module."""
    may_hold = partial(flow.resolver.may_hold_module, module.path)
    importers = _importers(flow, module)
    return flow.loader.search(f".{name}", InCode(pattern), importers, may_hold)


def _find_indirect_readers(flow: Flow, module: Module) -> None:
    importers = _importers(flow, module)
    flow.loader.load_imports(sorted(_star_importers(flow, module)), "*")
    name = re.escape(module_name(module.path))
    flow.loader.search("getattr(", rf"getattr\({name},", importers)
    flow.loader.search("import_module", rf"""import_module\(["'][\w.]*\b{name}["']""", importers)
    if flow.loader.project.is_source(module.path):
        if _ITSELF.encode() in flow.loader.project.read(module.path):
            flow.loader.load_in([module.path], InCode(rf"{re.escape(_ITSELF)}|{BY_ANY_NAME}"))
    if module.path.endswith(".py") and flow.budget.may_search():
        for path, statement in flow.resolver.importers(module.path):
            if statement.dotted.rpartition(".")[2] == module_name(module.path):
                _follow_if_used_whole(flow, module, path, statement)


def _follow_if_used_whole(flow: Flow, module: Module, path: str, statement: imports.Import) -> None:
    """Code that gets the module itself may take any of its globals, by a computed name."""
    source = flow.loader.source(path)
    if source is None:
        return
    name = re.escape(statement.alias or statement.name or statement.module)
    text, statements = source.blanked, imports.in_file(flow.loader.project, path)
    places = {m.start() for m in re.finditer(rf"{name}(?<![\w.]{name}){_USED_WHOLE}", text)}
    places -= {match.start(1) for match in re.finditer(_BY_A_WRITTEN_NAME, text)}
    for place in sorted(places):
        if not any(each.start <= place < each.end for each in statements):
            flow.loader.load_at(source, statement.start)
            flow.loader.load_at(source, place)
            flow.once(("whole", module), partial(_track, flow, module))


def _track(flow: Flow, module: Module) -> None:
    above = posixpath.dirname(module.path.removesuffix("/__init__.py"))
    if package := above and flow.resolver.at(above, ""):
        flow.add(flow.slot(flow.module(package), module_name(module.path)), module)
    flow.track(module)


def _star_importers(flow: Flow, module: Module) -> Iterator[str]:
    importers = _importers(flow, module)
    for path in importers & {*flow.loader.containing("import *")}:
        stars = (each for each in imports.in_file(flow.loader.project, path) if each.name == "*")
        if any(module.path in flow.resolver.find(path, each.module, each.level) for each in stars):
            yield path
