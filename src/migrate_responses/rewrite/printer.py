"""What the editors of items and of expressions need from the renderer that calls them."""

from typing import Protocol

from migrate_responses.rewrite.comments import Ledger
from migrate_responses.rewrite.edits import Template
from migrate_responses.rewrite.index import Index
from migrate_responses.rewrite.style import Style
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree


class Printer(Protocol):
    tree: Tree
    source: Source
    index: Index
    ledger: Ledger
    style: Style

    def copy(self, start: int, end: int) -> str: ...
    def displaced(self, start: int, end: int) -> str: ...
    def render(self, node: Node) -> str: ...
    def expand(self, template: Template, at: Node) -> str: ...
