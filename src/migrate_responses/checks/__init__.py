"""Findings that belong to no rewrite: faults in half-migrated code, and an inventory of the rest.

A fault fails `--check`, so each is reported only where the code leaves no other reading.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from migrate_responses.checks import calls, frameworks, inventory, shutdowns
from migrate_responses.checks.faults import Faults
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import FIXED_BY_WRITING, Finding, Place
from migrate_responses.queries import installed, testcode
from migrate_responses.rules.common import keep_comments
from migrate_responses.sdk.needles import may_call_responses
from migrate_responses.syntax import imports
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.source import Source


def check(
    parsed: Parsed,
    context: Context,
    paths: Sequence[str],
    staying: Sequence[Site],
    migrating: Sequence[Site],
) -> Iterator[Finding]:
    """`paths` are the chosen files that hold a needle."""
    sources = [source for source in map(parsed.source, paths) if source]
    yield from _inventory(context, sources, [*staying, *migrating])
    yield from shutdowns.notes(staying, migrating)
    faults = Faults(parsed, context.settings, list(context.routes.values()))
    found = [finding for site in staying for finding in faults.at_site(site)]
    found += [_pending(finding) for site in migrating for finding in faults.at_site(site)]
    for source in sources:
        if may_call_responses(parsed.project.read(source.path)):
            found += faults.in_file(source)
        found += faults.in_reader(source)
    once: dict[tuple[Place, str], Finding] = {}  # many calls may lead to one faulty line
    for finding in found:
        once.setdefault((finding.place, finding.message), finding)
    yield from once.values()


def _pending(finding: Finding) -> Finding:
    if finding.severity != "fault":
        return finding
    fix = "Apply the rewrite of this call: Responses takes tools and reasoning together."
    return finding._replace(fix=fix, flag=FIXED_BY_WRITING)


def _inventory(context: Context, sources: list[Source], sites: list[Site]) -> Iterator[Finding]:
    """What belongs to a call that has a verdict of its own is left out, as are tests' URLs."""
    judged: defaultdict[Source, list[range]] = defaultdict(list)
    for node in (anchor for site in sites for anchor in site.anchors):
        spot = context.tree.spot(node)
        judged[spot.source].append(range(spot.start, spot.end))
    for source in sources:
        has_comment = keep_comments.KEEP.search(source.text)
        found = [
            item
            for item in inventory.items(source, _from_outside(context, source))
            if not any(item.offset in r for r in judged[source])
            if not (item.code == "raw-url" and testcode.is_test_file(context, source.path))
            if not (has_comment and _is_kept(context, source, item.offset))
        ]
        if source.document.is_notebook:
            hidden = inventory.hidden_calls(source)
            found += [item for item, lines in hidden if not keep_comments.KEEP.search(lines)]
        for code, offset, message in found:
            yield Finding(code, "note", source.place(offset), message)


def _from_outside(context: Context, source: Source) -> list[Import]:
    """The imports of the libraries in the inventory, less the project's own of those names."""
    named = (package for package in inventory.packages(source) if package in source.text)
    outside = tuple(p for p in named if not installed.is_the_projects(context, source.path, p))
    found = imports.in_file(context.project, source.path) if outside else []
    return [each for each in found if frameworks.family(each) in outside]


def _is_kept(context: Context, source: Source, offset: int) -> bool:
    node = calls.node_at(context, source, offset)
    return node is not None and keep_comments.is_kept(context.tree, node)
