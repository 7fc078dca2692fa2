"""Spell a program differently without changing what it does.

Built on the standard `ast`, so that it shares nothing with the tool. Comments and layout are lost.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

from support.cases import Files

GENERATED_NAMES = (
    "item", "event", "call", "part", "function", "response", "stream", "tool_calls", "refusal",
    "_stream_text", "_tool_calls", "_finish_reason", "_Delta", "Response", "Iterator", "to_input",
)  # fmt: skip
NEW_MODULE = "moved"  # followed by a number

_VENDOR = """\
from types import SimpleNamespace


class Completions:
    def create(self, *, model, messages, max_tokens):
        message = SimpleNamespace(content=messages[0]["content"])
        usage = SimpleNamespace(prompt_tokens=max_tokens)
        return SimpleNamespace(choices=[SimpleNamespace(message=message)], usage=usage)


class Client:
    def __init__(self):
        self.chat = SimpleNamespace(completions=Completions())
"""
_VENDOR_CALL = """\
import {module}
{reply} = {module}.Client().chat.completions.create(
    model="local", messages=[{{"role": "system", "content": "Echo."}}], max_tokens=5
)
assert ({reply}.choices[0].message.content, {reply}.usage.prompt_tokens) == ("Echo.", 5)
"""
_OF_THE_API = re.compile(r"OpenAI|choice|message|role|content|call|function|usage|stream|delta")
_OWN_SCOPE = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_TIED_TO_ITS_FRAME = ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr


@dataclass
class Draft:
    """One module of a program, open for one respelling."""

    files: Files
    path: str
    tree: ast.Module
    random: Random
    added: Files = field(default_factory=dict)

    def is_free(self, name: str) -> bool:
        texts = (*self.files, *self.files.values())
        return not any(re.search(rf"\b{name}\b", text) for text in texts)

    def fresh(self, stem: str) -> str:
        return next(filter(self.is_free, (f"{stem}{number}" for number in range(1, 1000))))

    def define(self, source: str) -> None:
        """Add statements below the module's opening imports."""
        body = self.tree.body
        start = int(ast.get_docstring(self.tree) is not None)
        while start < len(body) and isinstance(body[start], ast.Import | ast.ImportFrom):
            start += 1
        body[start:start] = ast.parse(source).body


@dataclass
class Spot:
    """An expression that may be evaluated just before its statement."""

    block: list[ast.stmt]
    statement: ast.stmt
    value: ast.expr

    @property
    def code(self) -> str:
        return f"({ast.unparse(self.value)})"

    def precede(self, source: str) -> None:
        at = self.block.index(self.statement)
        self.block[at:at] = ast.parse(source).body

    def become(self, source: str) -> None:
        old, new = self.value, ast.parse(source, mode="eval").body

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                return new if node is old else self.generic_visit(node)

        Swap().visit(self.statement)


def alias_a_value(draft: Draft) -> None:
    if spot := _choose(draft, lambda value: True):
        name = draft.fresh("value")
        spot.precede(f"{name} = {spot.code}")
        spot.become(name)


def mutate_through_an_alias(draft: Draft) -> None:
    """The last entry of a list or dict is put in afterwards, under a second name."""
    if not (spot := _choose(draft, _has_a_last_entry)):
        return
    display, name, alias = spot.value, draft.fresh("built"), draft.fresh("same")
    if isinstance(display, ast.Dict):
        key, value = display.keys.pop(), display.values.pop()
        mutation = f"{alias}[{ast.unparse(key)}] = {ast.unparse(value)}"
    else:
        mutation = f"{alias}.append({ast.unparse(display.elts.pop())})"
    spot.precede(f"{name} = {spot.code}\n{alias} = {name}\n{mutation}")
    spot.become(name)


def extract_a_function(draft: Draft) -> None:
    if spot := _choose(draft, _can_move):
        name, names = draft.fresh("compute"), ", ".join(_free_names(spot.value))
        definition = f"def {name}({names}):\n return {spot.code}"
        spot.become(f"{name}({names})")
        draft.define(definition)


def move_to_another_module(draft: Draft) -> None:
    if spot := _choose(draft, _can_move):
        module, names = draft.fresh(NEW_MODULE), ", ".join(_free_names(spot.value))
        draft.added[f"{module}.py"] = f"def compute({names}):\n    return {spot.code}\n"
        spot.become(f"{module}.compute({names})")
        draft.define(f"import {module}")


def wrap_in_a_class(draft: Draft) -> None:
    """The expression's variables travel as attributes."""
    if not (spot := _choose(draft, _can_move)):
        return
    name, names = draft.fresh("Step"), _free_names(spot.value)
    this, listed = draft.fresh("this") if "self" in names else "self", ", ".join(names)
    lines = [
        f"class {name}:",
        f" def __init__({this}, {listed}):",
        *([f"  {this}.{each}_ = {each}" for each in names] or ["  pass"]),
        f" def run({this}):",
        *(f"  {each} = {this}.{each}_" for each in names),
        f"  return {spot.code}",
    ]
    spot.become(f"{name}({listed}).run()")
    draft.define("\n".join(lines))


def wrap_in_a_closure(draft: Draft) -> None:
    if spot := _choose(draft, _can_move):
        name = draft.fresh("inner")
        spot.precede(f"def {name}():\n return {spot.code}")
        spot.become(f"{name}()")


def wrap_in_a_loop(draft: Draft) -> None:
    _wrap(draft, f"for {draft.fresh('attempt')} in range(1): pass")


def wrap_in_a_try(draft: Draft) -> None:
    _wrap(
        draft, draft.random.choice(["try: pass\nfinally: pass", "try: pass\nexcept OSError: raise"])
    )


def rename_variables(draft: Draft) -> None:
    """Variables take the names that the tool would like for its own."""
    names = [node for node in ast.walk(draft.tree) if isinstance(node, ast.Name)]
    stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    others = " ".join(text for path, text in draft.files.items() if path != draft.path)
    old = sorted(stored - _fixed_names(draft.tree) - set(re.findall(r"\w+", others)))
    taken = _fixed_names(draft.tree) | {node.id for node in names}
    new = [name for name in GENERATED_NAMES if name not in taken]
    draft.random.shuffle(old)
    draft.random.shuffle(new)
    renamed = dict(zip(old, new, strict=False))
    for node in names:
        node.id = renamed.get(node.id, node.id)


def occupy_names(draft: Draft) -> None:
    """Globals with the names that the tool would like, which must keep their values."""
    for name in filter(draft.is_free, GENERATED_NAMES):
        draft.define(f"{name} = 'mine'")
        draft.tree.body += ast.parse(f"assert {name} == 'mine'").body


def add_a_second_vendor(draft: Draft) -> None:
    module = draft.fresh("vendor")
    draft.added[f"{module}.py"] = _VENDOR
    draft.define(_VENDOR_CALL.format(module=module, reply=draft.fresh("echo")))


Respelling = Callable[[Draft], None]
RESPELLINGS: tuple[Respelling, ...] = (
    alias_a_value,
    mutate_through_an_alias,
    extract_a_function,
    move_to_another_module,
    wrap_in_a_class,
    wrap_in_a_closure,
    wrap_in_a_loop,
    wrap_in_a_try,
    rename_variables,
    occupy_names,
    add_a_second_vendor,
)


def respell(files: Files, respellings: list[Respelling], random: Random, spare: list[str]) -> Files:
    """Apply each to one module. Paths that start with one of `spare` are left alone."""
    for respelling in respellings:
        paths = sorted(p for p in files if p.endswith(".py") and not p.startswith(tuple(spare)))
        path = random.choices(paths, [len(files[each]) for each in paths])[0]
        draft = Draft(files, path, ast.parse(files[path]), random)
        respelling(draft)
        files = files | draft.added | {path: ast.unparse(draft.tree) + "\n"}
    return files


def _blocks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for name in () if isinstance(node, ast.ClassDef) else ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                yield block


def _wrap(draft: Draft, source: str) -> None:
    simple = ast.Assign | ast.AugAssign | ast.Return | ast.Expr
    places = [
        (block, at)
        for block in _blocks(draft.tree)
        for at, statement in enumerate(block)
        if isinstance(statement, simple) and not isinstance(statement.value, ast.Constant)
    ]
    if places:
        block, at = draft.random.choice(places)
        wrapper = ast.parse(source).body[0]
        wrapper.body, block[at] = [block[at]], wrapper


def _choose(draft: Draft, suits: Callable[[ast.expr], bool]) -> Spot | None:
    spots = [
        Spot(block, statement, value)
        for block in _blocks(draft.tree)
        for statement in block
        for value in _evaluated_first(statement)
        if suits(value)
    ]
    weights = [10 if _OF_THE_API.search(spot.code) else 1 for spot in spots]
    return draft.random.choices(spots, weights)[0] if spots else None


def _evaluated_first(statement: ast.stmt) -> Iterator[ast.expr]:
    """The expressions that are sure to be evaluated, once, before anything with an effect is."""
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr):
        root = statement.value
    elif isinstance(statement, ast.For | ast.AsyncFor):
        root = statement.iter
    else:
        root = statement.test if isinstance(statement, ast.If) else None
    if root is None:
        return
    effects = [node for node in ast.walk(root) if isinstance(node, ast.Call | _TIED_TO_ITS_FRAME)]
    first_end = min(((node.end_lineno, node.end_col_offset) for node in effects), default=None)
    movable = ast.Attribute | ast.Subscript | ast.Call | ast.List | ast.Dict | ast.ListComp
    for node in _unconditional(root):
        is_early = first_end is None or (node.lineno, node.col_offset) < first_end
        if isinstance(node, movable | ast.Name) and is_early and not _uses_its_frame(node):
            yield node


def _unconditional(node: ast.expr) -> Iterator[ast.expr]:
    """The expression and its parts, apart from callees, targets and what may be skipped."""
    yield node
    match node:
        case ast.BoolOp(values=[first, *_]) | ast.IfExp(test=first) | ast.Compare(left=first):
            parts = [first]
        case ast.NamedExpr(value=first):
            parts = [first]
        case ast.Call():
            parts = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            parts += [*node.args, *(keyword.value for keyword in node.keywords)]
        case _ if isinstance(node, _OWN_SCOPE | ast.JoinedStr):
            parts = []
        case _:
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    for part in parts:
        yield from _unconditional(part)


def _uses_its_frame(value: ast.expr) -> bool:
    names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
    return bool(names & {"super", "locals", "globals"})


def _can_move(value: ast.expr) -> bool:
    """Whether the expression means the same in a function that is handed its variables."""
    inside = list(ast.walk(value))
    return not isinstance(value, ast.Name) and not any(
        isinstance(node, _TIED_TO_ITS_FRAME | ast.Lambda) or getattr(node, "is_async", False)
        for node in inside
    )


def _has_a_last_entry(value: ast.expr) -> bool:
    if isinstance(value, ast.Dict):
        return bool(value.keys) and value.keys[-1] is not None
    entries = value.elts if isinstance(value, ast.List) else []
    return bool(entries) and not isinstance(entries[-1], ast.Starred)


def _free_names(value: ast.expr) -> list[str]:
    names = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return sorted({node.id for node in names} - bound - set(vars(builtins)))


def _fixed_names(tree: ast.Module) -> set[str]:
    """Names that also stand for something other than a variable, or occur in a string."""
    fixed = {"__all__"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            fields = (each for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign))
            fixed.update(re.findall(r"\w+", " ".join(map(ast.unparse, fields))))
        if not isinstance(node, ast.Name | ast.Attribute | ast.keyword):
            for _, value in ast.iter_fields(node):
                texts = value if isinstance(value, list) else [value]
                fixed.update(text for text in texts if isinstance(text, str))
    return fixed
