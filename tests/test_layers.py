"""Imports run one way, in the order that docs/architecture.md gives."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "migrate_responses"
# Each module by its path from the source folder, such as `rules/client/hosts` or `rules/client`.
MODULES = {
    path.relative_to(SOURCE).with_suffix("").as_posix().removesuffix("/__init__"): path
    for path in sorted(SOURCE.rglob("*.py"))
    if path.stat().st_size and path != SOURCE / "__init__.py"
}


def layers():
    """The row of each package or module in the table, from the top."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("\n## Packages\n")[2].partition("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    return {
        name.removesuffix("/").removesuffix(".py"): row
        for row, cell in enumerate(cells)
        for name in re.findall("`(.*?)`", cell)
    }


def row_of(module, rows):
    return next((row for name, row in rows.items() if f"{module}/".startswith(f"{name}/")), -1)


def statements(node, with_types):
    """The imports at any depth, those inside functions too."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING":
            yield from statements(child, with_types) if with_types else ()
        elif not isinstance(child, ast.expr):
            yield from statements(child, with_types)


@cache
def parsed(module):
    return ast.parse(MODULES[module].read_bytes())


def imports(module, with_types=True):
    """The modules of this project that a module imports."""
    found = set()
    for statement in statements(parsed(module), with_types):
        start = (getattr(statement, "module", None) or "").split(".")
        if level := getattr(statement, "level", 0):
            start = [*MODULES[module].relative_to(SOURCE.parent).parts[:-level], *start]
        for alias in statement.names:
            package, *parts = filter(None, [*start, *alias.name.split(".")])
            if package == "migrate_responses":
                name = "/".join(parts)
                found.add(name if name in MODULES else "/".join(parts[:-1]))
    return found


def test_every_module_has_a_layer():
    rows = layers()
    assert rows.keys() <= MODULES.keys()
    split = {name.partition("/")[0] for name in rows if "/" in name}
    assert {"rules", "flow"} <= split
    assert {module for module in MODULES if row_of(module, rows) < 0} == split
    assert [module for module in split if imports(module)] == []


def test_no_module_imports_a_layer_above_its_own():
    rows = layers()
    upward = [
        f"{module} imports {other}"
        for module in MODULES
        for other in imports(module)
        if row_of(other, rows) < row_of(module, rows)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    """An import that only a type checker reads may close a cycle."""
    graph = {module: imports(module, with_types=False) for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()
