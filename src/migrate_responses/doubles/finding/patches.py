"""Find patches, and what they put in place of a library's function that a site calls."""

from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses.doubles.finding import coverage
from migrate_responses.doubles.model import Double, Sites, Target
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.flow.libraries.patches import Patch
from migrate_responses.flow.model import GAP, Outside, Value
from migrate_responses.flow.queries import objects, patching
from migrate_responses.queries.doubles import is_double
from migrate_responses.syntax import nodes

_PATCHERS = ("patch", "patch.object", "setattr")
_MAY_PATCH = r"\bpatch\b|\bsetattr\("
_CALL = "()"
_LONGEST = 12  # steps from an import to the function that is called

Spelling = tuple[str, ...]  # such as ("httpx", "Client", "()", "post")


def may_be_one(call: cst.Call) -> bool:
    return (nodes.dotted(call.func) or "").endswith(_PATCHERS)


@remembered
def targets(context: Context, call: cst.Call) -> list[Target]:
    """What this call patches, as far as the source spells it out."""
    graph = context.graph
    patch = patching.patch_at(graph, call)
    if patch is None:
        return []
    names = sorted(name for name in graph.strings(patch.target) if GAP not in name)
    return [Target(patch, *patching.locate(graph, patch, name)) for name in names]


def in_files(context: Context, paths: list[str], names: Iterable[str]) -> list[Target]:
    """All that these test files patch, and what they assign to attributes of these names."""
    graph, tree, chosen, assigned = context.graph, context.tree, set(paths), sorted(set(names))
    patching.load_tests(graph, paths, rf"{_MAY_PATCH}|\.({'|'.join(assigned)}) *=")
    found: list[Target] = []
    for root in patching.loaded(graph):
        if tree.source(root).path in chosen:
            calls = (call for call in tree.within(root, cst.Call) if graph.knows(call))
            found += [each for call in calls if may_be_one(call) for each in targets(context, call)]
    for write in (use for name in assigned for use in graph.named("set-attribute", name)):
        if write.given and tree.source(write.node).path in chosen:
            patch = Patch(write.node, write.cell, write.cell)
            patch.stand_in = write.given
            found.append(Target(patch, [], write))
    return found


def original(context: Context, target: Target) -> list[Value]:
    """What the patch replaces."""
    write = target.write
    return context.present(objects.attribute(context.graph, write.cell, str(write.key), write.node))


def of_library_calls(context: Context, sites: Sites, found: list[Target]) -> Iterator[Double]:
    """Those patches that intercept any of the sites, and the fakes that the sites are given.

    A patch may replace the function, or any module, class or object on the way to it. Nothing is
    installed, so the graph that rules see stays as it is.
    """
    spelled: dict[Spelling, list[Site]] = {}
    for site in sites:
        for callee in _callees(context, site):
            if is_double(context, callee) and callee.node:
                yield Double(callee.node, [site], callees={site: [callee]}, made=[callee.node])
            elif spelling := _spelling(context, callee):
                spelled.setdefault(spelling, []).append(site)
    for target in found:
        callees: dict[Site, list[Value]] = {}
        for replaced in filter(None, (_spelling(context, v) for v in original(context, target))):
            for spelling, calling in spelled.items():
                if (rest := _after(spelling, replaced)) is not None:
                    called = _follow(context, context.present(target.patch.stand_in), rest)
                    callees |= dict.fromkeys(calling, called)
        node = target.patch.node
        if covered := coverage.covered(context, [node], tuple(callees), False):
            yield Double(node, covered, callees={s: callees[s] for s in covered}, made=[node])


def _callees(context: Context, site: Site) -> list[Value]:
    return [value for request in site.requests for value in context.present(request.use.cell)]


def _spelling(context: Context, value: Value) -> Spelling:
    """The import, attributes and calls that made a library's object; empty for any other value."""
    steps: list[str] = []
    while isinstance(value, Outside) and value.root and len(steps) < _LONGEST:
        if value.path:
            return (*value.path.split("."), *reversed(steps))
        if value.use is None:
            break
        steps.append(_CALL if value.use.call else str(value.use.key))
        made_from = context.present(value.use.cell)
        root = value.root
        value = next((v for v in made_from if getattr(v, "root", None) == root), Value(None))
    return ()


def _after(spelling: Spelling, replaced: Spelling) -> Spelling | None:
    """What is left of the spelling. A method of a class also stands for that of its instances."""
    rest = list(spelling)
    for step in replaced:
        if rest[:1] == [_CALL] and step != _CALL:
            del rest[0]
        if rest[:1] != [step]:
            return None
        del rest[0]
    return tuple(rest)


def _follow(context: Context, values: list[Value], steps: Spelling) -> list[Value]:
    for step in steps:
        if step == _CALL:
            values = [answer for value in values for answer in members.answers(context, value)]
        else:
            values = members.below(context, members.entered(context, values), step)
    return values
