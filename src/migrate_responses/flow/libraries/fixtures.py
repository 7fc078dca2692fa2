"""The arguments that a test is given: fixtures, parameter sets and the mocks of `@patch`."""

import posixpath
import re
from functools import partial

import libcst as cst

from migrate_responses.flow.core.loader import word
from migrate_responses.flow.core.state import Flow, Model
from migrate_responses.flow.libraries import library, patches
from migrate_responses.flow.lower import classes, hierarchy
from migrate_responses.flow.model import Call, Cell, Function, Outside, Parameter, Value
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_FIXTURE = re.compile(
    r"@[\w.]*fixture\b((?:(?!\bdef ).)*)def (\w+)", re.DOTALL
)  # its options and its name
_RENAMED = re.compile(r"""\bname\s*=\s*["'](\w+)""")
_MOCKERS = ("mocker", "class_mocker", "module_mocker", "package_mocker", "session_mocker")
_BUILT_IN = {"monkeypatch": patches.MONKEYPATCH, **dict.fromkeys(_MOCKERS, "pytest_mock.mocker")}


def supply(flow: Flow, function: Function) -> None:
    """Connect the parameters of a test or a fixture. Any other function is left as it is."""
    node = function.node
    assert isinstance(node, cst.FunctionDef)
    name = fixture_name(flow, node)
    if name:
        flow.when_tracked(function, partial(flow.loader.search, name, _parameter(name)))
    elif not node.name.value.startswith("test") and not _patches(node):
        return
    waiting = {p.name: p for p in function.parameters if p is not function.receiver}
    owner = function.owner.node if function.owner and not name else None
    for call in [*_patches(node), *(_patches(owner) if owner else ())]:
        if first := next(iter(waiting), None):
            _give(flow, waiting.pop(first), partial(_link_mock, flow, call))
    for call in [*_decorators(node, "parametrize"), *_decorators(owner, "parametrize")]:
        names = _parametrised(flow, call)
        for position, each in enumerate(names):
            if each in waiting:
                column = position if len(names) > 1 else None
                _give(flow, waiting.pop(each), partial(_link_column, flow, call, column))
    for parameter in waiting.values():
        if parameter.default is None:
            _request(flow, function, parameter)


def fixture_name(flow: Flow, node: cst.FunctionDef) -> str | None:
    for decorator in node.decorators:
        called = getattr(decorator.decorator, "func", decorator.decorator)
        if (nodes.dotted(called) or "").endswith("fixture"):
            renamed = _RENAMED.search(flow.tree.text(decorator))
            return renamed[1] if renamed else node.name.value
    return None


def _parameter(name: str) -> str:
    return rf"def \w+\([^)]*?{word(name)}"


def _decorators(node: cst.FunctionDef | cst.ClassDef | None, *endings: str) -> list[cst.Call]:
    calls = (d.decorator for d in reversed(node.decorators if node else ()))
    return [
        c
        for c in calls
        if isinstance(c, cst.Call) and (nodes.dotted(c.func) or "").endswith(endings)
    ]


def _patches(node: cst.FunctionDef | cst.ClassDef) -> list[cst.Call]:
    """The decorators that pass a mock, in the order of the parameters that take them."""

    def passes_a_mock(call: cst.Call) -> bool:
        targets = 2 if (nodes.dotted(call.func) or "").endswith("object") else 1
        keywords = [nodes.dotted(argument.keyword) for argument in call.args]
        return "new" not in keywords and keywords.count(None) <= targets

    calls = _decorators(node, "patch", "patch.object")
    return [c for c in calls if passes_a_mock(c) and not _is_route(c)]


def _is_route(call: cst.Call) -> bool:
    """`@app.patch("/path")` is for the HTTP method."""
    first = nodes.string(call.args[0].value) if call.args else ""
    return first is not None and not first[:1].isidentifier()


def _parametrised(flow: Flow, call: cst.Call) -> list[str]:
    is_plain = len(call.args) > 1 and "indirect" not in flow.tree.text(call)
    strings = flow.tree.within(call.args[0], cst.SimpleString) if is_plain else ()
    return [name for string in strings for name in re.findall(r"\w+", string.raw_value)]


def _give(flow: Flow, parameter: Parameter, link: "partial[None]") -> None:
    parameter.injected = True
    flow.soon(partial(link, parameter.cell))


def _link_mock(flow: Flow, call: cst.Call, cell: Cell) -> None:
    def link(value: Value) -> None:
        patch = patches.recorded(flow).get(call)
        flow.link(patch.stand_in if patch else flow.holding(Outside(cell.node)), cell)

    flow.each(call, flow.cells[id(call)], None, link)
    flow.want(flow.cells[id(call)])


def _link_column(flow: Flow, call: cst.Call, column: int | None, cell: Cell) -> None:
    rows = flow.read("iterate", call, flow.cells[id(call.args[1].value)])
    flow.link(rows if column is None else flow.read("item", call, rows, column), cell)


def _request(flow: Flow, function: Function, parameter: Parameter) -> None:
    path, name = flow.tree.source(function.node).path, parameter.name
    if homes := _homes(flow, path, name, function.node):
        _give(flow, parameter, partial(_link_fixture, flow, function, homes))
    elif name in _BUILT_IN:
        parameter.injected = True
        flow.add(parameter.cell, Outside(parameter.cell.node, _BUILT_IN[name]))


def _homes(flow: Flow, path: str, name: str, asker: Node) -> list[tuple[str, int]]:
    """Where the fixture is defined: in this file, else the nearest conftest, else anywhere."""
    spot = flow.tree.spot(asker)
    defined = [
        (home, offset)
        for home, offset in flow.once("fixtures", partial(_index, flow)).get(name, ())
        if home != path or not spot.start <= offset < spot.end
    ]
    above = [
        (home, offset)
        for home, offset in defined
        if posixpath.basename(home) == "conftest.py"
        and path.startswith(home.removesuffix("conftest.py"))
    ]
    nearest = max((home for home, _ in above), key=len, default=None)
    shared = [d for d in defined if not posixpath.basename(d[0]).startswith(("test_", "conftest"))]
    own = [d for d in defined if d[0] == path]
    return own or [d for d in above if d[0] == nearest] or shared


def _index(flow: Flow) -> dict[str, list[tuple[str, int]]]:
    """Each fixture's name, with the files and offsets of its definitions."""
    found: dict[str, list[tuple[str, int]]] = {}
    for path in flow.loader.project.containing(b"fixture"):
        source = flow.loader.source(path)
        for match in _FIXTURE.finditer(source.text) if source else ():
            renamed = _RENAMED.search(match[1])
            found.setdefault(renamed[1] if renamed else match[2], []).append((path, match.start(2)))
    return found


def _link_fixture(flow: Flow, asker: Function, homes: list[tuple[str, int]], cell: Cell) -> None:
    found = []
    for path, offset in homes:
        source = flow.loader.source(path)
        root = flow.loader.load_at(source, offset) if source else None
        found += [flow.functions[id(root)]] if id(root) in flow.functions else []
    visible = hierarchy.lineage(flow, asker.owner).order if asker.owner else []
    providers = [f for f in found if f.owner in visible] or [f for f in found if not f.owner]
    for provider in providers:
        callee = classes.bound(flow, provider, provider.owner.instance) if provider.owner else None
        assert cell.node is not None
        result = flow.call(cell.node, flow.holding(callee or provider), ())
        flow.want(result.maker.cell if result.maker else result)
        flow.link(flow.everything(provider.yields) if provider.yields else result, cell)
    if not providers:
        flow.add(cell, Outside(cell.node))


def _marks(flow: Flow, call: Call) -> None:
    """A decorator that only marks its function, used bare or with options."""
    if isinstance(call.node, cst.Decorator):
        library.passes(flow, call)
    else:
        flow.add(call.result, Outside(call.node, library.IDENTITY))


FUNCTIONS: dict[str, Model] = dict.fromkeys(
    ("pytest.fixture", "pytest_asyncio.fixture", "pytest.mark.parametrize", "pytest.mark.asyncio"),
    _marks,
)
