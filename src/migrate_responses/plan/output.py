"""Render and check every ready unit's files in memory. A unit that fails is left whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from packaging.version import Version

from migrate_responses.adapters import adapter_change, script_module
from migrate_responses.outcome import Change, Finding
from migrate_responses.pins import raise_pins, stale_pins
from migrate_responses.plan.tasks import reach
from migrate_responses.plan.units import Unit
from migrate_responses.rewrite import files
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Imported, pieces_of
from migrate_responses.rewrite.imports import Imports
from migrate_responses.rules.context import Context
from migrate_responses.rules.steps import Problem
from migrate_responses.syntax.source import Source


@dataclass
class Output:
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def render(context: Context, units: list[Unit], extra: Iterable[Edit] = ()) -> Output:
    """The changes of the units that are ready, and `extra` edits that belong to none."""
    extra = list(extra)
    for unit in units:
        if unit.is_ready:
            _check_paths(context, unit)
    while True:
        ready = [unit for unit in units if unit.is_ready]
        by_file = _by_file(context, [*(edit for unit in ready for edit in unit.edits), *extra])
        written: dict[str, bytes] = {}
        for source, edits in by_file.items():
            data = _attempt(context, source, edits)
            if isinstance(data, Problem):
                extra = _blame(context, source, ready, data, extra)
                break
            written[source.path] = data
        else:
            return _complete(context, ready, written)


def _by_file(context: Context, edits: Iterable[Edit]) -> dict[Source, list[Edit]]:
    grouped: dict[Source, list[Edit]] = defaultdict(list)
    for edit in edits:
        grouped[context.tree.source(edit.node)].append(edit)
    return grouped


def _attempt(context: Context, source: Source, edits: list[Edit]) -> bytes | Problem:
    loader = context.graph.loader
    try:
        adapters = {path.rpartition("/")[2][:-3] for path, _ in _adapters(edits)}
        as_script = script_module(context.project, source.path) if adapters else None
        find = partial(context.graph.flow.resolver.find, source.path)
        imports = Imports(
            context.tree,
            loader.parsed(source),
            lambda name: name in adapters or find(name),
            as_script,
        )
        return source.document.encode(files.rewrite(imports, edits))
    except CannotRewrite as error:
        node = error.node if context.tree.parent(error.node) else edits[0].node
        return Problem("cannot-rewrite", node, str(error))
    except Exception as error:  # one file's failure must spare the others
        return Problem("internal-error", edits[0].node, f"{type(error).__name__}: {error}")


def _blame(
    context: Context, source: Source, units: list[Unit], problem: Problem, extra: list[Edit]
) -> list[Edit]:
    """Block the units whose edits fail in this file; all of them, if each is fine alone."""
    edits = {unit: _by_file(context, unit.edits).get(source) for unit in units}
    alone = {unit: _attempt(context, source, own) for unit, own in edits.items() if own}
    failing = {unit: result for unit, result in alone.items() if isinstance(result, Problem)}
    for unit, reason in (failing or dict.fromkeys(alone, problem)).items():
        unit.block(reason)
    return (
        extra if alone else [edit for edit in extra if context.tree.source(edit.node) is not source]
    )


def _adapters(edits: Iterable[Edit]) -> Iterator[tuple[str, str]]:
    pieces = (piece for edit in edits for piece in pieces_of(edit))
    return ((p.file, p.name) for p in pieces if isinstance(p, Imported) and p.file)


def _floors(context: Context, unit: Unit) -> dict[str, str]:
    floors = [floor for task in reach(unit.tasks) for floor in task.floors]
    using_sdk = (site for site in unit.sites if site.resources)
    return {context.tree.source(site.node).path: max(floors, key=Version) for site in using_sdk}


def _check_paths(context: Context, unit: Unit) -> None:
    project, failed = context.project, context.graph.loader.failed
    nodes = {context.tree.source(edit.node).path: edit.node for edit in unit.edits}
    for path in sorted(nodes.keys() & failed.keys()):
        unit.block(Problem("not-analysed", nodes[path], f"{path} cannot be edited: {failed[path]}"))
    if context.settings.whole_units:
        return
    floors = _floors(context, unit).items()
    pins = [pin for source, floor in floors for pin in stale_pins(project, source, floor)]
    for path in dict.fromkeys([*nodes, *pins]):
        if not project.is_chosen(path):
            message = f"{path} must change with this call, and is outside the given paths"
            node = nodes.get(path, unit.sites[0].node)
            unit.block(Problem("outside-paths", node, message, "--whole-units"))


def _complete(context: Context, units: list[Unit], written: dict[str, bytes]) -> Output:
    project = context.project
    floors: dict[str, str] = {}
    adapters: dict[str, set[str]] = defaultdict(set)
    for unit in units:
        for path, floor in _floors(context, unit).items():
            floors[path] = max(floor, floors.get(path, floor), key=Version)
        for path, name in _adapters(unit.edits):
            adapters[path].add(name)
    pins, findings = raise_pins(project, floors, written)
    changes = {path: Change(path, project.read(path), data) for path, data in written.items()}
    added = (adapter_change(project, path, names) for path, names in adapters.items())
    changes.update((change.path, change) for change in (*pins, *filter(None, added)))
    return Output([c for _, c in sorted(changes.items()) if c.before != c.after], findings)
