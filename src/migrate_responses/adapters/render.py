"""Copy the wanted functions of `conversions.py`, with what they use and nothing else."""

import ast
from collections.abc import Iterable, Iterator
from collections.abc import Set as AbstractSet
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class _Template(NamedTuple):
    docstring: str
    imports: list[ast.ImportFrom]
    definitions: dict[str, str]
    uses: dict[str, set[str]]


def is_adapter(text: str) -> bool:
    """Whether an earlier run wrote this text, even if it was edited since."""
    return _template().docstring.partition("\n")[0] in text


def render(names: AbstractSet[str]) -> str:
    """A module that defines these functions."""
    needed = _closure(names, frozenset()) | {"annotations"}
    imports = "\n".join(filter(None, _import_groups(needed)))
    return f"{_template().docstring}\n\n{imports}{_definitions(needed)}"


def extend(text: str, names: AbstractSet[str]) -> str:
    """An earlier run's module with the functions that it lacks. The user's edits stay."""
    body = ast.parse(text).body
    present = {name for statement in body for name in _bound(statement)}
    public = {name for name in present & _template().definitions.keys() if name[0] != "_"}
    if text == render(public):
        return render(public | set(names))
    needed = _closure(names, present)
    if not needed:
        return text
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    end, lines = (imports or body[:1])[-1].end_lineno, text.rstrip("\n").split("\n")
    lines[end:end] = "".join(_import_groups(needed)).splitlines()
    return "\n".join(lines) + "\n" + _definitions(needed)


def _closure(names: Iterable[str], present: AbstractSet[str]) -> set[str]:
    found: set[str] = set()
    queue = list(names)
    while queue:
        if (name := queue.pop()) not in found and name not in present:
            found.add(name)
            queue += _template().uses.get(name, ())
    return found


def _import_groups(needed: set[str]) -> list[str]:
    """The imports from `__future__`, the standard library and the SDK."""
    groups = ["", "", ""]
    for node in _template().imports:
        if names := [name for name in _bound(node) if name in needed]:
            group = {"__future__": 0, "openai": 2}.get(str(node.module).partition(".")[0], 1)
            groups[group] += f"from {node.module} import {', '.join(names)}\n"
    return groups


def _definitions(needed: set[str]) -> str:
    return "".join(f"\n\n{text}\n" for n, text in _template().definitions.items() if n in needed)


def _bound(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name
        case ast.Assign(targets=[ast.Name(id=name)]):
            yield name
        case ast.ImportFrom(names=aliases):
            yield from (alias.asname or alias.name for alias in aliases)


@cache
def _template() -> _Template:
    text = files(__package__).joinpath("conversions.py").read_text("utf-8")
    lines = text.split("\n")
    docstring, *body = ast.parse(text).body
    template = _Template("\n".join(lines[: docstring.end_lineno]), [], {}, {})
    previous = docstring
    for node in body:
        if isinstance(node, ast.ImportFrom):
            template.imports.append(node)
        else:
            (name,) = _bound(node)
            with_comments = lines[previous.end_lineno : node.end_lineno]
            template.definitions[name] = "\n".join(with_comments).strip()
            template.uses[name] = {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
        previous = node
    return template
