"""What one loop over a stream reads from its chunks."""

from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Outside, Use
from migrate_responses.rules.streams.generators import FIELDS
from migrate_responses.syntax.tree import Node


@dataclass
class Reads:
    """A level is an object on the way to a field: the chunk, its choices, the choice, the delta."""

    fields: dict[Node, str] = field(default_factory=dict)  # each read of a field, with its name
    probes: dict[Node, str] = field(default_factory=dict)  # each `hasattr` for a field
    levels: set[Node] = field(default_factory=set)  # the expressions that give a level
    choices: set[Node] = field(default_factory=set)  # those that give the list of choices
    indexed: set[Node] = field(default_factory=set)  # the subscripts of that list
    are_local: bool = True  # all are within the loop, and of this loop's chunks alone
    tests_a_level: bool = False  # in a way that stays, so the level must remain an object
    counts_choices: bool = False  # it can tell a chunk without choices, short of raising

    @property
    def names(self) -> set[str]:
        return {*self.fields.values(), *self.probes.values()}


def survey(context: Context, iteration: Use) -> Reads:
    graph, tree, reads = context.graph, context.tree, Reads()
    loop = iteration.node
    scope = (tree.parent(loop) if isinstance(loop, cst.CompFor) else None) or loop
    pending = [iteration]
    for maker in pending:
        for value in graph.results(maker):
            for use in graph.uses(value):
                is_own = tree.holds(scope, use.node) and context.present(use.cell) == [value]
                reads.are_local &= is_own
                if _note(reads, maker, value, use) and use not in pending:
                    pending.append(use)
    return reads


def _note(reads: Reads, maker: Use, value: Outside, use: Use) -> bool:
    """Record one use of a level. Returns whether it gives the next level."""
    subject = [use.cell.node] if use.cell.node else []
    reads.levels.update(subject)
    if maker.key == "choices":
        reads.choices.update(subject)
        reads.indexed.update([use.node] if use.kind == "item" else [])
        reads.counts_choices |= use.kind != "item"
    elif use.kind in ("test", "compare", "isinstance"):
        is_folded_away = maker.key == "delta" and use.cell.node is value.node
        reads.tests_a_level |= not is_folded_away
    if use.kind == "has":
        reads.levels.add(use.node)
        reads.probes.update({use.node: str(use.key)} if use.key in FIELDS else {})
    elif use.key in FIELDS:
        reads.fields[use.node] = str(use.key)
    elif use.result and (use.kind != "attribute" or use.key in ("choices", "delta")):
        reads.levels.add(use.node)
        return True
    return False
