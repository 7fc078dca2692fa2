"""Descriptions of edits. Each is keyed by an original node, and edits within it still apply.

In the text of a template `"` stands for the quote in use there, a newline continues at the node's
indentation and a tab is one more level. Parentheses are added where precedence needs them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from migrate_responses.syntax.tree import Node


@dataclass(frozen=True)
class Operand:
    """An expression, in parentheses unless it binds as tightly as a call."""

    node: Node


@dataclass(frozen=True)
class Bare:
    """An expression without the parentheses around it."""

    node: Node


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Comments:
    """The comments above and beside an item, which move here with it."""

    item: Node


@dataclass(frozen=True)
class Imported:
    """A name from a module, imported if need be."""

    module: str
    name: str
    replaces: str | None = None  # the import goes beside that of this local name
    file: str | None = None  # the project's file for the module, if the run has to add to it


@dataclass(frozen=True)
class Helper:
    """A private function or class, added once to the module that uses it.

    Its source depends on the features that the module's edits ask for, and names what it needs
    as `${module.name}`, `${_other_helper}` or `${T?}` for an optional T.
    """

    name: str
    source: Callable[[frozenset[str]], str]
    features: frozenset[str] = frozenset()
    needs: tuple["Helper", ...] = ()


Piece = str | Node | Operand | Bare | Verbatim | Comments | Imported | Helper
Template = tuple[Piece, ...]


@dataclass(frozen=True)
class Replace:
    """Other code in place of a node. An empty statement is removed."""

    node: Node
    template: Template


@dataclass(frozen=True)
class Wrap:
    """Code around an expression, whatever else happens to it."""

    node: Node
    before: Template
    after: Template
    loose: bool = False  # it makes the expression an operand of an operator
    inner: bool = False  # it goes inside any other wrapping, as a loose one does


@dataclass(frozen=True)
class Items:
    """Any number of items in place of one argument, element, parameter or imported name."""

    node: Node
    items: tuple[Template, ...] = ()
    note: str = ""  # a comment that stands for a removed item, if that has comments of its own


@dataclass(frozen=True)
class Inline:
    """The items of a bracketed node in place of the one that holds it."""

    node: Node
    inner: Node


@dataclass(frozen=True)
class Append:
    """One more item in a call, a display or a parameter list."""

    node: Node
    item: Template
    before: Node | None = None


@dataclass(frozen=True)
class Unwrap:
    """One of a compound statement's blocks in its place."""

    node: Node
    block: Node


@dataclass(frozen=True)
class Known:
    """A test whose result is now certain. What it guards is simplified."""

    node: Node
    holds: bool
    otherwise: Template | None = None  # stands in for the test, rather than losing a whole branch


@dataclass(frozen=True)
class Above:
    """A comment on a new line, directly above the line on which the node starts."""

    node: Node
    comment: str


@dataclass(frozen=True)
class Below:
    """Later statements leave their place, and follow this one: edited, or else as they were."""

    node: Node
    statements: tuple[Node, ...]
    edited: bool


@dataclass(frozen=True)
class Unused:
    """An assignment or a class to remove if the other edits leave no mention of its name."""

    node: Node
    name: str


Edit = Replace | Wrap | Items | Inline | Append | Unwrap | Known | Above | Below | Unused
EXCLUSIVE = (Replace, Items, Inline, Unwrap, Known)  # a node can take only one of these


class CannotRewrite(Exception):
    def __init__(self, node: Node, reason: str) -> None:
        super().__init__(reason)
        self.node = node


def pieces_of(edit: Edit) -> Iterator[Piece]:
    if isinstance(edit, Replace):
        yield from edit.template
    elif isinstance(edit, Wrap):
        yield from (*edit.before, *edit.after)
    elif isinstance(edit, Append):
        yield from edit.item
    elif isinstance(edit, Items):
        yield from (piece for item in edit.items for piece in item)
    elif isinstance(edit, Known):
        yield from edit.otherwise or ()


def text(node: Node, code: str) -> Replace:
    return Replace(node, (code,))


def remove(statement: Node) -> Replace:
    return Replace(statement, ())
