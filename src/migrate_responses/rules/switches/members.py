"""Find where the project names and calls a library's classes and functions, under any alias."""

from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Cell, Outside, Use, Value
from migrate_responses.queries import installed, mentions
from migrate_responses.sdk.switches import Library
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node


def name_of(context: Context, library: Library, value: Value) -> str | None:
    """`Agent` for the library's `Agent` and `Agent[T]`; `run` for a method of what it made."""
    if not isinstance(value, Outside) or (value.root or "").partition(".")[0] != library.module:
        return None
    if value.path:
        return value.path.rpartition(".")[2]
    if value.use and value.use.kind in ("item", "slice"):
        generic = (v.path for v in context.present(value.use.cell) if isinstance(v, Outside))
        return next((path.rpartition(".")[2] for path in generic if path), None)
    is_method = value.use is not None and value.use.kind == "attribute"
    return str(value.use.key) if value.use and is_method else None


def called(context: Context, library: Library, callee: Cell) -> str | None:
    """The name of the library's function, class or method that this may be."""
    names = (name_of(context, library, value) for value in context.present(callee))
    return next(filter(None, names), None)


def maker(context: Context, library: Library, value: Value) -> str | None:
    """The name of what the library made this value with."""
    use = value.use if isinstance(value, Outside) else None
    return called(context, library, use.cell) if use and use.kind == "call" else None


def call_given(argument: Use) -> Use:
    """The call that an argument goes to."""
    assert argument.given is not None
    return next(each for each in argument.given.uses if each.call is argument.call)


def calls(
    context: Context, library: Library, names: tuple[str, ...], paths: Iterable[str] | None = None
) -> list[Use]:
    """The calls of these members that start in these files, or else anywhere."""
    found: dict[Use, None] = {}
    anywhere = (path for name in names for path in context.graph.files_with(name))
    for path in anywhere if paths is None else paths:
        pending = _values(context, library, names, path)[:]
        for value in pending:
            for use in context.graph.uses(value):
                if use.kind == "call" and use.call:
                    found[use] = None
                elif use.kind in ("item", "slice"):
                    pending += (v for v in context.graph.results(use) if v not in pending)
    return list(found)


def files_naming(context: Context, names: tuple[str, ...]) -> list[str]:
    return sorted({path for name in names for path in context.project.containing(name.encode())})


@remembered
def named(context: Context, library: Library, names: tuple[str, ...], path: str) -> list[Node]:
    """The expressions in a file that stand for one of these members."""
    return [
        node
        for node in _candidates(context, library, names, path)
        if any(_is_member(library, names, value) for value in context.graph.origins(node))
    ]


@remembered
def _values(context: Context, library: Library, names: tuple[str, ...], path: str) -> list[Value]:
    """With those that the file only imports, for other files to use."""
    if installed.is_the_projects(context, path, library.module):
        return []
    graph = context.graph
    found = [v for node in named(context, library, names, path) for v in graph.origins(node)]
    for each in imports.in_file(context.project, path):
        if each.package == library.module and each.name in names:
            found += graph.global_named(path, each.local)
    return [value for value in dict.fromkeys(found) if _is_member(library, names, value)]


def _is_member(library: Library, names: tuple[str, ...], value: Value) -> bool:
    parts = (value.path or "").split(".") if isinstance(value, Outside) else [""]
    return parts[0] == library.module and parts[-1] in names


def _candidates(
    context: Context, library: Library, names: tuple[str, ...], path: str
) -> Iterator[Node]:
    if installed.is_the_projects(context, path, library.module):
        return
    data, imported = context.project.read(path), imports.in_file(context.project, path)
    words = {name for name in names if name.encode() in data}
    words.update(each.local for each in imported if each.name in names)
    for word in sorted(words):
        for node in mentions.in_file(context, path, rf"{word}(?<!\w{word})\b"):
            parent = context.tree.parent(node)
            whole = parent if isinstance(parent, cst.Attribute) and parent.attr is node else node
            is_import = context.tree.enclosing(node, cst.Import, cst.ImportFrom) is not None
            if isinstance(node, cst.Name) and not is_import and context.graph.knows(whole):
                yield whole
