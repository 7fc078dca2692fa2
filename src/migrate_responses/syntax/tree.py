"""Parse parts with LibCST, and know each node's file, offsets and parent."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, TypeVar

import libcst as cst
from libcst._nodes.internal import CodegenState

from migrate_responses.files.documents import Unreadable
from migrate_responses.outcome import Place
from migrate_responses.syntax import validity
from migrate_responses.syntax.source import Part, Source

Node = cst.CSTNode
N = TypeVar("N", bound=Node)

PLACEHOLDER = "__inner_part__"
_UNPLACED = frozenset(
    {
        cst.SimpleWhitespace, cst.ParenthesizedWhitespace, cst.TrailingWhitespace, cst.Newline,
        cst.EmptyLine, cst.Comment, cst.Comma, cst.Dot, cst.Colon, cst.AssignEqual,
        cst.LeftParen, cst.RightParen, cst.LeftSquareBracket, cst.RightSquareBracket,
        cst.LeftCurlyBrace, cst.RightCurlyBrace,
    }
)  # fmt: skip
_SPACE, _COMMENT = re.compile(r"[\s\\]*"), re.compile("#.*")
_NO_CONTEXT = nullcontext()


def _codegen(self: Node, state: CodegenState, **options: Any) -> None:
    """LibCST's method, without its `**` call where that is empty.

    From Python 3.12 on, such calls count against a fixed limit that a long prompt would pass.
    """
    state.before_codegen(self)
    if options:
        self._codegen_impl(state, **options)
    else:
        self._codegen_impl(state)
    state.after_codegen(self)


Node._codegen = _codegen  # type: ignore[method-assign]


class Spot:
    """Where a node is. Offsets cover its parentheses, but not a comma or comment after it."""

    __slots__ = ("end", "first", "last", "node", "parent", "source", "start")

    def __init__(self, node: Node, parent: Node | None, source: Source, first: int) -> None:
        self.node, self.parent, self.source = node, parent, source
        self.start = self.end = -1
        self.first = self.last = first  # its stretch of Tree.order


class Tree:
    def __init__(self) -> None:
        self.spots: dict[int, Spot] = {}
        self.order: list[Node] = []
        self.parts: dict[Source, list[Node]] = {}  # the roots parsed so far, the module first

    def parse(self, part: Part, parent: Node | None) -> Node:
        """The part's Module, ClassDef or FunctionDef; each inner part is a placeholder name."""
        source = part.source
        text = part.own(source.text, PLACEHOLDER)
        indent = part.definition.indent if part.definition else ""
        code = f"if 1:\n{indent}{text}" if indent else text
        node: Node = validity.parse(code, part.own(source.blanked, "_"))
        if part.definition:
            for _ in range(2 if indent else 1):
                node = _only_statement(node)
        placer = _Placer(self, part, parent)
        node._codegen(placer)
        if not part.definition:
            placer.skip_space()
        self.parts.setdefault(source, []).append(node)
        return node

    def spot(self, node: Node) -> Spot:
        return self.spots[id(node)]

    def parent(self, node: Node) -> Node | None:
        return self.spots[id(node)].parent

    def source(self, node: Node) -> Source:
        return self.spots[id(node)].source

    def text(self, node: Node) -> str:
        spot = self.spot(node)
        return spot.source.text[spot.start : spot.end]

    def place(self, node: Node) -> Place:
        spot = self.spot(node)
        return spot.source.place(max(spot.start, 0))

    def ancestors(self, node: Node) -> Iterator[Node]:
        while (parent := self.parent(node)) is not None:
            yield (node := parent)

    def enclosing(self, node: Node, *kinds: Callable[..., N]) -> N | None:
        return next(_of_kinds(self.ancestors(node), kinds), None)

    def within(self, node: Node, *kinds: Callable[..., N]) -> Iterator[N]:
        """The node and its descendants of these kinds, in source order."""
        spot = self.spot(node)
        return _of_kinds(map(self.order.__getitem__, range(spot.first, spot.last)), kinds)

    def between(self, outer: Node, start: int, end: int) -> list[Node]:
        """The descendants that start between two offsets."""
        spot = self.spot(outer)
        low, high = (
            bisect_left(self.order, offset, spot.first, spot.last, key=lambda n: self.spot(n).start)
            for offset in (start, end)
        )
        return self.order[low:high]

    def holds(self, outer: Node, inner: Node) -> bool:
        big, small = self.spot(outer), self.spot(inner)
        return big.source is small.source and big.start <= small.start and small.end <= big.end


def _of_kinds(nodes: Iterable[Any], kinds: Any) -> Iterator[Any]:
    return (node for node in nodes if isinstance(node, kinds))


def _only_statement(node: Node) -> Node:
    body = node.body.body if isinstance(node, cst.If) else cst.ensure_type(node, cst.Module).body
    if len(body) != 1:
        raise Unreadable("its indentation is inconsistent")
    return body[0]


class _Placer(CodegenState):
    """Match the tokens that LibCST would print to the text.

    This is ten times as fast as its position metadata, and right where printing is lossy.
    """

    def __init__(self, tree: Tree, part: Part, parent: Node | None) -> None:
        super().__init__("", "\n")
        self.tree, self.source, self.text = tree, part.source, part.source.text
        self.inner = iter(part.inner)
        self.position = self.token_end = part.start
        self.current: Node | None = None
        self.open: list[Spot] = []
        self.unstarted: list[Spot] = []
        self.root_parent = parent

    def before_codegen(self, node: Node) -> None:
        self.current = node
        if type(node) not in _UNPLACED:
            parent = self.open[-1].node if self.open else self.root_parent
            spot = self.tree.spots[id(node)] = Spot(node, parent, self.source, len(self.tree.order))
            self.tree.order.append(node)
            self.open.append(spot)
            self.unstarted.append(spot)

    def after_codegen(self, node: Node) -> None:
        self.current = None
        if type(node) not in _UNPLACED:
            spot = self.open.pop()
            spot.end, spot.last = self.token_end, len(self.tree.order)
            if spot.start < 0:
                spot.start = self.unstarted.pop().end

    def add_token(self, value: str) -> None:
        kind = type(self.current)
        if kind is cst.SimpleWhitespace or kind is cst.Comment or not value or value.isspace():
            return
        if not self.text.startswith(value, self.position):
            self.skip_space()
        if value == PLACEHOLDER:
            part = next(self.inner)
            start, self.position = part.start, part.end
        else:
            start = self.text.find(value, self.position)
            if start != self.position and (
                start < 0 or self.text[self.position : start].replace("\\", "").strip()
            ):
                raise Unreadable("LibCST does not reproduce its text")
            self.position = start + len(value)
        if value not in (",", ";"):
            self.token_end = self.position
        for spot in self.unstarted:
            spot.start = start
        self.unstarted.clear()

    def skip_space(self) -> None:
        """Go to the next token, noting the comments on the way; LibCST drops or moves a few."""
        space = _SPACE.match(self.source.blanked, self.position)
        assert space is not None
        for comment in _COMMENT.finditer(self.text, self.position, space.end()):
            self.source.comments[comment.start()] = comment[0]
        self.position = space.end()

    def add_indent_tokens(self) -> None:
        pass

    def record_syntactic_position(self, *_: Any, **__: Any) -> Any:
        return _NO_CONTEXT
