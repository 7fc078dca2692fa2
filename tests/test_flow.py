"""The flow graph by itself: source in, origins and uses out.

In each program `probe(x)` marks the expression whose origins are asked for, and `made()` is the
unseen value whose uses are.
"""

import ast
import re
from pathlib import Path
from textwrap import dedent

import libcst as cst
import pytest

from migrate_responses.files.documents import open_document
from migrate_responses.files.project import Project
from migrate_responses.flow import graph as graph_module
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.flow.graph import Domain, Graph
from migrate_responses.flow.model import ESCAPES, Constant, Outside
from migrate_responses.flow.queries import reflection
from migrate_responses.syntax import imports
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.grammar import LAYOUTS
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import PLACEHOLDER, Tree

FIXTURES = Path(__file__).parent / "fixtures" / "flow"
UNSEEN = "unseen"


@pytest.fixture
def graph_of(tmp_path):
    def build(main, **modules):
        for name, code in {"main": main, **modules}.items():
            (tmp_path / f"{name}.py").write_text(dedent(code))
        (tmp_path / ".git").mkdir()
        return Graph(Parsed(Project([tmp_path])), Domain({}))

    return build


def call_of(graph, name):
    source = graph.source("main.py")
    root = graph.load_at(source, source.text.index(f"{name}("))
    calls = graph.tree.within(root, cst.Call)
    return next(call for call in calls if graph.tree.text(call.func) == name)


def origins(graph):
    def shown(value):
        if isinstance(value, Constant):
            return value.value
        return UNSEEN if isinstance(value, Outside) else graph.tree.text(value.node)

    cell = graph.cell(call_of(graph, "probe").args[0].value)
    reflection.find_writers(graph, cell)
    return set(map(shown, graph.origins(cell)))


def uses(graph):
    (value,) = graph.origins(call_of(graph, "made"))
    return {"escapes" if use.kind in ESCAPES else use.key or use.kind for use in graph.uses(value)}


def programs(name):
    """Each starts with a line `# title: the expected answers`."""
    text = (FIXTURES / name).read_text()
    for title, expected, code in re.findall(r"(?ms)^# (.*?): (.*?)\n(.*?)(?=^# |\Z)", text):
        yield pytest.param(code, set(ast.literal_eval(f"[{expected}]")), id=title)


@pytest.mark.parametrize(("code", "expected"), list(programs("origins.txt")))
def test_origins(graph_of, code, expected):
    assert origins(graph_of(code)) == expected


@pytest.mark.parametrize(("code", "expected"), list(programs("uses.txt")))
def test_uses(graph_of, code, expected):
    assert uses(graph_of(code)) == expected


def test_an_option_may_be_declared_in_another_file(graph_of):
    main = "import argparse, flags\np = argparse.ArgumentParser()\n"
    main += "flags.add(p)\nprobe(p.parse_args().x)"
    flags = "def add(parser):\n    parser.add_argument_group().add_argument('--x', default=5)"
    assert origins(graph_of(main, flags=flags)) == {5, UNSEEN}


def test_callers_are_found_under_any_name(graph_of):
    other = "from main import f as g\nimport main as m\ng(1)\nm.f(2)"
    assert origins(graph_of("def f(x):\n    probe(x)", other=other)) == {1, 2}


def test_imports_are_read_in_every_spelling():
    code = (
        "import a.b, c as d  # import e\nfrom . import (f,  # )\n    g as h)\n"
        "if x: from ..i.j import *; import k\nfrom l \\\n    import m\n'''\nimport n\n'''\n"
        "def imported():\n    yield from o\n    from.p import(q)\n"
    )
    found = [(each.level, each.dotted, each.local) for each in imports.in_code(blank(code))]
    assert found == [
        (0, "a.b", "a"), (0, "c", "d"), (1, "f", "f"), (1, "g", "h"), (2, "i.j.*", "*"),
        (0, "k", "k"), (0, "l.m", "m"), (1, "p.q", "q"),
    ]  # fmt: skip


def test_the_names_that_other_files_take_from_a_module(graph_of):
    graph = graph_of("", one="from main import a as x\nb", two="import main\nmain.c", no="main.d")
    assert [path for path, _ in graph.imports.importers("main.py")] == ["one.py", "two.py"]
    assert [name for name in "abcd" if graph.imports.is_taken_from("main.py", name)] == ["a", "c"]


def test_every_kind_of_node_is_placed_where_libcst_prints_it():
    text = (FIXTURES / "grammar.txt").read_text()
    source, tree = Source("all.py", open_document("all.py", text.encode())), Tree()
    parts = [source.top]
    for part in parts:
        tree.parse(part, None)
        parts += part.inner

    def tokens(code):
        return re.sub(r"#.*|[\s\\,;]", "", code)

    for node in tree.order:
        printed = cst.Module([]).code_for_node(node) if type(node) is not cst.Annotation else None
        if printed and PLACEHOLDER not in printed:
            assert tokens(tree.text(node)) in (tokens(printed), tokens(f"el{printed}")), type(node)
    unused = LAYOUTS.keys() - set(map(type, tree.order))
    assert {kind.__name__ for kind in unused} == {"LazyImport", "LazyImportFrom", "StarredDictComp"}


def test_only_the_passes_reach_behind_the_graphs_interface():
    package = Path(graph_module.__file__).parent.parent
    allowed = ("flow/", "plan/", "checks/faults.py")
    found = [
        f"{path.relative_to(package)}:{node.lineno}"
        for path in package.rglob("*.py")
        if not path.relative_to(package).as_posix().startswith(allowed)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in ("flow", "loader", "budget", "parsed")
        if ast.unparse(node.value).endswith("graph")
    ]
    assert not found
