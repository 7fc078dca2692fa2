"""A file's edits, by the nodes that they touch."""

from collections import defaultdict
from collections.abc import Iterable

from migrate_responses.rewrite import comments
from migrate_responses.rewrite.edits import (
    EXCLUSIVE,
    Above,
    Append,
    Below,
    CannotRewrite,
    Comments,
    Edit,
    Inline,
    Items,
    Wrap,
    pieces_of,
)
from migrate_responses.syntax.tree import Node, Tree


class Index:
    def __init__(self, tree: Tree, edits: Iterable[Edit]) -> None:
        self.own: dict[Node, Edit] = {}
        self.wraps: dict[Node, list[Wrap]] = defaultdict(list)
        self.appends: dict[Node, list[Append]] = defaultdict(list)
        self.above: dict[Node, list[str]] = defaultdict(list)
        self.below: dict[Node, Below] = {}
        self.taken: set[Node] = set()  # the statements that go below others
        self.dirty: dict[Node, list[Node]] = {}  # each node's children that have edits within
        self.resequenced: set[Node | None] = set()
        self.moved: set[int] = set()  # the comments that a template places
        self._tree = tree
        for edit in dict.fromkeys(edits):
            self._add(edit)

    def _add(self, edit: Edit) -> None:
        node = edit.node
        if isinstance(edit, EXCLUSIVE) and self.own.setdefault(node, edit) is not edit:
            raise CannotRewrite(node, "two rewrites disagree about this code")
        if isinstance(edit, Wrap):
            self.wraps[node].append(edit)
            self.wraps[node].sort(key=lambda wrap: not (wrap.loose or wrap.inner))
        elif isinstance(edit, Above):
            self.above[node].append(edit.comment)
        elif isinstance(edit, Below):
            self.below[node] = edit
            self.taken.update(edit.statements)
            for statement in edit.statements:
                self._soil(statement)
        elif isinstance(edit, Append):
            self.appends[node].append(edit)
            self.resequenced.add(node)
        elif isinstance(edit, Items | Inline):
            self.resequenced.add(self._tree.parent(node))
        for piece in pieces_of(edit):
            if isinstance(piece, Comments):
                self.moved.update(comments.around(self._tree, piece.item))
        self._soil(node)

    def _soil(self, node: Node) -> None:
        is_known = node in self.dirty
        self.dirty.setdefault(node, [])
        while not is_known and (parent := self._tree.parent(node)):
            is_known = parent in self.dirty
            self.dirty.setdefault(parent, []).append(node)
            node = parent
