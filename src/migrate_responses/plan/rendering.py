"""Render and check every ready unit's files in memory. A unit that fails is left whole."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from migrate_responses.adapters import adapter_change, script_module
from migrate_responses.adapters.placement import place
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem
from migrate_responses.files.project import ancestry
from migrate_responses.outcome import Change, Outcome
from migrate_responses.plan import pinning, soundness
from migrate_responses.plan.units import Unit
from migrate_responses.queries import exports, testcode
from migrate_responses.rewrite import files, sharing
from migrate_responses.rewrite.definitions import restyle
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Imported, pieces_of
from migrate_responses.rewrite.imports import Imports, is_lazy
from migrate_responses.rewrite.linting import exempt
from migrate_responses.rewrite.placement import Placement
from migrate_responses.rewrite.sorting import sort_imports
from migrate_responses.rewrite.statements import reflow
from migrate_responses.rewrite.style import Style
from migrate_responses.rules.client import hosts
from migrate_responses.sdk import providers
from migrate_responses.sdk.needles import CHAT
from migrate_responses.syntax import imports
from migrate_responses.syntax.source import Source

_Shares = dict[Unit, list[Edit]]  # of one file's edits


def render(context: Context, units: list[Unit], extra: Iterable[Edit]) -> Outcome:
    loose = _by_file(context, extra)
    for unit in units:
        if unit.is_ready:
            _check_paths(context, unit)
    while True:
        ready = [unit for unit in units if unit.is_ready]
        shares: dict[Source, _Shares] = {source: {} for source in loose}
        for unit in ready:
            for source, edits in _by_file(context, unit.edits).items():
                shares.setdefault(source, {})[unit] = edits
        by_file = {s: (*chain(*own.values()), *loose.get(s, ())) for s, own in shares.items()}
        with_sdk = {s: edits for s, edits in by_file.items() if not _may_lack_sdk(context, s)}
        shared = sharing.share(context.project, with_sdk, partial(_settings, context))
        results = {
            source: _attempt(context, source, edits, shared.imports.get(source, ()))
            for source, edits in by_file.items()
        }
        failures = {source: r for source, r in results.items() if isinstance(r, Problem)}
        if not failures:
            break
        for source, problem in failures.items():
            if not _blame(context, source, shares[source], problem):
                del loose[source]
    written = {source.path: data for source, data in results.items() if isinstance(data, bytes)}
    soundness.check_unwritten(context, units, written)
    return _complete(context, ready, written, shared.changes)


def _by_file(context: Context, edits: Iterable[Edit]) -> dict[Source, list[Edit]]:
    grouped: dict[Source, list[Edit]] = defaultdict(list)
    for edit in edits:
        grouped[context.tree.source(edit.node)].append(edit)
    return dict(grouped)


@remembered
def _attempt(
    context: Context, source: Source, edits: tuple[Edit, ...], shared: sharing.Shared = ()
) -> bytes | Problem:
    try:
        placement = _placement(context, source, edits, shared)
        text = files.rewrite(placement, edits, partial(exports.is_taken, context, source.path))
        return source.document.encode(text)
    except CannotRewrite as error:
        node = error.node if context.tree.parent(error.node) else edits[0].node
        return Problem("cannot-rewrite", node, str(error))
    except MemoryError:
        raise
    except Exception as error:  # one file's failure must spare the others
        return Problem("internal-error", edits[0].node, f"{type(error).__name__}: {error}")


def _placement(
    context: Context, source: Source, edits: Iterable[Edit], shared: sharing.Shared
) -> Placement:
    adapters = {posixpath.basename(path).removesuffix(".py") for path, _ in _adapters(edits)}
    added = adapters | {imported.module for _, imported in shared}
    if added and not _is_first_party(context, source):
        added = set()
    return Placement(
        Imports(context.tree, source, _may_lack_sdk(context, source)),
        Style(source, partial(_settings, context)),
        lambda name: name in added or context.graph.imports.find(source.path, name),
        script_module(context.project, source.path) if adapters else None,
        shared,
    )


def _is_first_party(context: Context, source: Source) -> bool:
    """Whether an import sorter sets a module that is added for this source apart from packages.

    It knows the modules at the top of a project, and the file's author knows those beside it.
    """
    folder = place(context.project, source.path).folder
    home = posixpath.dirname(folder) if posixpath.basename(folder) == "src" else folder
    if not home or _settings(context, posixpath.join(home, "pyproject.toml")):
        return True
    imported = (each.package for each in imports.in_file(context.project, source.path))
    return any(context.graph.imports.find(source.path, name) for name in imported if name)


@remembered
def _may_lack_sdk(context: Context, source: Source) -> bool:
    """Whether the file guards its import of the SDK or, if it has none, all other modules do."""
    own = is_lazy(source)
    if own is not None:
        return own
    homes = (f for f in ancestry(source.path)[1:] if _is_a_distribution(context, f))
    verdicts = _lazy_imports_of_the_sdk(context, next(homes, ""))
    # With no import at all, a call of the SDK gets its client from the package's users.
    return all(verdicts) if verdicts else CHAT.decode() in source.blanked


def _is_a_distribution(context: Context, folder: str) -> bool:
    paths = (posixpath.join(folder, name) for name in ("pyproject.toml", "setup.py"))
    return any((context.project.root / path).is_file() for path in paths)


@remembered
def _lazy_imports_of_the_sdk(context: Context, folder: str) -> set[bool]:
    """Whether each module below the folder that imports the SDK guards it, up to the first no."""
    found: set[bool] = set()
    for path in context.project.containing(b"openai"):
        is_relevant = folder in ancestry(path) and not testcode.is_collected(path)
        source = context.graph.source(path) if is_relevant else None
        if source and (verdict := is_lazy(source)) is not None:
            found.add(verdict)
            if not verdict:
                break
    return found


@remembered
def _settings(context: Context, path: str) -> str:
    is_file = (context.project.root / path).is_file()
    try:
        return context.project.read(path).decode("utf-8-sig", "replace") if is_file else ""
    except OSError:
        return ""


def _blame(context: Context, source: Source, shares: _Shares, problem: Problem) -> bool:
    """Block the units whose edits fail in this file; all of them, if each half is fine alone."""
    is_broken = not soundness.is_sound(context, source.path)
    halves = [] if is_broken or len(shares) < 2 else _halves(shares)
    results = [_attempt(context, source, tuple(chain(*half.values()))) for half in halves]
    failing = [(h, r) for h, r in zip(halves, results, strict=True) if isinstance(r, Problem)]
    for half, reason in failing:
        _blame(context, source, half, reason)
    if not failing:
        for unit, edits in shares.items():
            unit.block(soundness.unreadable(context, edits[0].node) if is_broken else problem)
    return bool(shares)


def _halves(shares: _Shares) -> list[_Shares]:
    pairs = list(shares.items())
    return [dict(pairs[: len(pairs) // 2]), dict(pairs[len(pairs) // 2 :])]


def _adapters(edits: Iterable[Edit]) -> Iterator[tuple[str, str]]:
    pieces = (piece for edit in edits for piece in pieces_of(edit))
    return ((p.file, p.name) for p in pieces if isinstance(p, Imported) and p.file)


def _check_paths(context: Context, unit: Unit) -> None:
    project, failed = context.project, context.graph.unreadable
    nodes = {context.tree.source(edit.node).path: edit.node for edit in unit.edits}
    for path in sorted(nodes.keys() & failed.keys()):
        unit.block(soundness.unreadable(context, nodes[path]))
    pinning.block_if_ruled_out(context, unit)
    if context.settings.whole_units:
        return
    pins = pinning.files_to_raise(context, unit)
    for path in dict.fromkeys([*nodes, *pins]):
        if not project.is_chosen(path):
            message = f"{path} must change with this call, and is outside the given paths"
            node = nodes.get(path, unit.sites[0].node)
            unit.block(Problem("outside-paths", node, message, "--whole-units"))


def _complete(
    context: Context, units: list[Unit], written: dict[str, bytes], shared: list[Change]
) -> Outcome:
    project = context.project
    pins, findings = pinning.raise_for(context, units, written)
    changes = {path: Change(path, project.read(path), data) for path, data in written.items()}
    added = _adapter_changes(context, [edit for unit in units for edit in unit.edits])
    changes.update((change.path, change) for change in (*pins, *shared, *added))
    made = [change for _, change in sorted(changes.items()) if change.before != change.after]
    return Outcome(findings=tuple(findings), changes=tuple(made), floors=pinning.floors(units))


def _adapter_changes(context: Context, edits: list[Edit]) -> Iterator[Change]:
    """A new adapter takes its quotes and indentation from the first file that uses it."""
    names: dict[str, set[str]] = defaultdict(set)
    users: dict[str, Source] = {}
    for edit in edits:
        for path, name in _adapters([edit]):
            names[path].add(name)
            users.setdefault(path, context.tree.source(edit.node))
    for path, user in users.items():
        routes = any(name.startswith("route_") for name in names[path])
        own = providers.LOCAL_HOSTS if routes and hosts.serves_only_chat(context) else ()
        change = adapter_change(context.project, path, names[path], context.settings, own)
        if change and change.before is None:
            style = Style(user, partial(_settings, context))
            text = sort_imports(restyle(change.after.decode(), style), style)
            text = text if style.has_magic_commas else reflow(text, style)
            yield Change(path, None, exempt(text, style).encode())
        elif change:
            yield change
