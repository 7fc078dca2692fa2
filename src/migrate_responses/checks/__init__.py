"""Findings that belong to no rewrite: faults in half-migrated code, and what else is chat-shaped."""

from collections.abc import Iterator, Sequence

from migrate_responses.outcome import Finding
from migrate_responses.rules.context import Context
from migrate_responses.rules.sites import Site


def check(
    context: Context, paths: Sequence[str], staying: Sequence[Site], migrating: Sequence[Site]
) -> Iterator[Finding]:
    """`paths` are the chosen files that hold a needle."""
    yield from ()
