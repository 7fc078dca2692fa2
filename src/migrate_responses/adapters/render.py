"""Write a project's adapter: the wanted definitions of `library/`, and what they use."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from functools import cache
from typing import NamedTuple

Choices = Mapping[str, tuple[str, ...] | bool]  # values for the constants that record the options

_TITLE = "Convert between the shapes of Chat Completions and those of the Responses API."
_DOCSTRING = f'''"""
{_TITLE}

What has no equivalent raises ValueError, or stays on chat if it is routed.
"""'''
_MODULES = (
    "models", "routing", "calls", "parsing", "options", "messages", "results", "chunks", "fields",
)  # fmt: skip
_WIDTH = 79


class _Definition(NamedTuple):
    text: str  # with the comment above it
    node: ast.stmt
    lines: slice


class _Import(NamedTuple):
    module: str
    name: str | None  # None: `import module`
    local: str


class _Module(NamedTuple):
    definitions: dict[str, _Definition]
    imports: dict[str, _Import]


def is_adapter(text: str) -> bool:
    """Whether an earlier run wrote this text, even if it was edited since."""
    return _TITLE in text


def render(names: AbstractSet[str], choices: Choices) -> str:
    """A module that defines these functions."""
    needed = _closure(names, frozenset()) | {"annotations"}
    texts = {name: _text(name, choices) for name in _library().definitions if name in needed}
    constants = [texts.pop(name) for name in choices if name in texts]
    head = "\n\n".join([_DOCSTRING, *filter(None, _import_groups(needed)), *constants])
    return "\n\n\n".join([head, *texts.values()]) + "\n"


def extend(text: str, names: AbstractSet[str], choices: Choices) -> str:
    """An earlier run's module with these functions, up to date. The user's edits stay."""
    module = _read(text)
    choices = _merged(module, choices)
    ours = {name for name, each in module.definitions.items() if _is_ours(name, each, choices)}
    if _holds_only(text, module, ours):
        return render({*names, *(name for name in ours if not name.startswith("_"))}, choices)
    needed = _closure(names, module.definitions.keys() - ours)
    lines = text.rstrip("\n").split("\n")
    for name, old in reversed(module.definitions.items()):
        if name in needed and _digest(old.text) != _digest(_text(name, choices)):
            lines[old.lines] = _text(name, choices).split("\n")
    missing = needed - module.definitions.keys() - module.imports.keys()
    body = ast.parse(text).body
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    end = (imports or body[:1])[-1].end_lineno
    lines[end:end] = "\n".join(filter(None, _import_groups(missing))).splitlines()
    added = (_text(name, choices) for name in _library().definitions if name in missing)
    return "\n\n\n".join(["\n".join(lines), *added]) + "\n"


def _merged(module: _Module, choices: Choices) -> Choices:
    """The choices, with all that earlier runs or the user put into their constants."""
    merged = dict(choices)
    for name in choices.keys() & module.definitions.keys():
        old, new = _literal(module.definitions[name].node), choices[name]
        if isinstance(old, tuple) and isinstance(new, tuple):
            merged[name] = tuple(dict.fromkeys((*old, *new)))
        elif isinstance(old, bool):
            merged[name] = old or new
    return merged


def _is_ours(name: str, definition: _Definition, choices: Choices) -> bool:
    """Whether the user has left this definition as some release wrote it."""
    if name not in _library().definitions:
        return _digest(definition.text) in _released()
    value = _literal(definition.node)
    current = _text(name, {name: value} if name in choices and value is not None else {})
    return _digest(definition.text) in (*_released(), _digest(current))


def _holds_only(text: str, module: _Module, ours: AbstractSet[str]) -> bool:
    """Whether the module has nothing of the user's: no statement, import or comment."""
    rest = text.split("\n")
    for name in reversed([name for name in module.definitions if name in ours]):
        del rest[module.definitions[name].lines]
    docstring, *others = ast.parse("\n".join(rest)).body
    own_words = ast.unparse(docstring).count("\\n") > _DOCSTRING.count("\n")
    own_code = not all(isinstance(node, ast.Import | ast.ImportFrom) for node in others)
    own_imports = not module.imports.keys() <= _library().imports.keys()
    return not (own_words or own_code or own_imports or any("#" in line for line in rest))


def _digest(text: str) -> str:
    """The same for any layout of the same code and comments."""
    import hashlib

    comments = [line.partition("# ")[2] for line in text.split("\n") if "# " in line]
    return hashlib.sha256(repr((ast.unparse(ast.parse(text)), comments)).encode()).hexdigest()[:12]


def _literal(node: ast.stmt) -> tuple[str, ...] | bool | None:
    match getattr(node, "value", None):
        case ast.Constant(value=bool(value)):
            return value
        case ast.Tuple(elts=items) if all(isinstance(item, ast.Constant) for item in items):
            return tuple(str(ast.literal_eval(item)) for item in items)
    return None


def _text(name: str, choices: Choices) -> str:
    text = _library().definitions[name].text
    if name not in choices:
        return text
    value = choices[name]
    if isinstance(value, bool) or len(value) < 2:
        written = repr(value).replace("'", '"')
    else:
        written = "(\n" + "".join(f'    "{item}",\n' for item in value) + ")"
    return f"{text.rpartition(' = ')[0]} = {written}"


def _closure(names: Iterable[str], present: AbstractSet[str]) -> set[str]:
    found: set[str] = set()
    queue = list(names)
    while queue:
        name = queue.pop()
        if name in found or name in present:
            continue
        found.add(name)
        if definition := _library().definitions.get(name):
            queue += (node.id for node in ast.walk(definition.node) if isinstance(node, ast.Name))
    return found


def _import_groups(needed: AbstractSet[str]) -> list[str]:
    """The imports from `__future__`, the standard library and packages, as isort orders them."""
    statements: dict[tuple[bool, str], list[str]] = {}
    for each in sorted(_library().imports.values(), key=lambda each: each.local):
        if each.local in needed:
            key = (each.name is not None, each.module)
            statements.setdefault(key, []).append(each.local)
    groups: list[list[str]] = [[], [], []]
    for (is_from, module), names in sorted(statements.items()):
        line = f"from {module} import {', '.join(names)}" if is_from else f"import {module}"
        if len(line) > _WIDTH:
            line = f"from {module} import (\n" + "".join(f"    {n},\n" for n in names) + ")"
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        groups[0 if module == "__future__" else 1 if is_standard else 2].append(line)
    return ["\n".join(group) for group in groups]


def _read(text: str) -> _Module:
    module, lines = _Module({}, {}), text.split("\n")
    for node in ast.parse(text).body:
        module.imports.update((each.local, each) for each in _imports(node))
        if name := _defined(node):
            start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
            while start and lines[start - 1].startswith("#"):
                start -= 1
            span = slice(start, node.end_lineno)
            module.definitions[name] = _Definition("\n".join(lines[span]), node, span)
    return module


def _defined(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return statement.name
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _imports(statement: ast.stmt) -> Iterator[_Import]:
    match statement:
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            yield from (_Import(module, each.name, each.asname or each.name) for each in aliases)
        case ast.Import(names=aliases):
            yield from (_Import(each.name, None, each.asname or each.name) for each in aliases)


@cache
def _released() -> frozenset[str]:
    """The `_digest` of each definition that an earlier release wrote."""
    from importlib.resources import files

    return frozenset(files(__package__).joinpath("released.txt").read_text("ascii").split())


@cache
def _library() -> _Module:
    """All of `library/` as one module, with its public functions first."""
    from importlib.resources import files

    folder, whole = files(__package__).joinpath("library"), _Module({}, {})
    for name in _MODULES:
        module = _read(folder.joinpath(f"{name}.py").read_text("utf-8"))
        whole.definitions.update(module.definitions)
        whole.imports.update(module.imports)
    ordered = sorted(whole.definitions.items(), key=lambda pair: pair[0].startswith("_"))
    return _Module(dict(ordered), whole.imports)
