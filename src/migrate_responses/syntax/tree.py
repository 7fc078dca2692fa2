"""Parse parts with LibCST, and know each node's file, offsets and parent."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

import libcst as cst

from migrate_responses.files.documents import Unreadable
from migrate_responses.outcome import Place
from migrate_responses.syntax import validity
from migrate_responses.syntax.grammar import LAYOUTS, OPTIONAL, PUNCTUATION, TOKEN
from migrate_responses.syntax.source import Part, Source

Node = cst.CSTNode
N = TypeVar("N", bound=Node)

PLACEHOLDER = "__inner_part__"
_SPACE = re.compile(r"(?:[\s\\,;]++|#.*+)*+")
_MAY_START_SPACE = frozenset(" \t\f\r\n\\,;#")
_COMMENT = re.compile("#.*")
_TEXTS = (cst.FormattedStringText, cst.TemplatedStringText)
_FIELDS = (cst.FormattedStringExpression, cst.TemplatedStringExpression)


class Spot:
    """Where a node is. Offsets cover its parentheses, but not a comma or comment after it."""

    __slots__ = ("end", "first", "last", "node", "parent", "source", "start")

    def __init__(
        self, node: Node, parent: Node | None, source: Source, start: int, first: int
    ) -> None:
        self.node = node
        self.parent = parent
        self.source = source
        self.start = self.end = start
        self.first = self.last = first  # its stretch of Tree.order


class Tree:
    def __init__(self, earlier: "Tree | None" = None) -> None:
        """Parts that are unchanged since an `earlier` version of the project keep its nodes."""
        self._by_code: dict[tuple[str, str], Node] = {}
        self._unclaimed = dict(earlier._by_code) if earlier else {}
        self.spots: dict[int, Spot] = {}
        self.order: list[Node] = []
        self.parts: dict[Source, list[Node]] = {}  # the roots parsed so far, the module first

    def parse(self, part: Part, parent: Node | None) -> Node:
        """The part's Module, ClassDef or FunctionDef; each inner part is a placeholder name."""
        source = part.source
        text = part.own(source.text, PLACEHOLDER)
        indent = part.definition.indent if part.definition else ""
        code = f"if 1:\n{indent}{text}" if indent else text
        key = source.path, code
        node = self._unclaimed.pop(key, None) or validity.parse(code, part.own(source.blanked, "_"))
        self._by_code[key] = node
        if part.definition:
            for _ in range(2 if indent else 1):
                node = _only_statement(node)
        placer = _Placer(self, part)
        placer.place(node, parent)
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
        return _of_kinds(self.order[spot.first : spot.last], kinds)

    def children(self, node: Node) -> Iterator[Node]:
        """Those directly below the node, less white space and punctuation."""
        spot = self.spot(node)
        at = spot.first + 1
        while at < spot.last:
            yield (child := self.order[at])
            at = self.spot(child).last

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
    types = _types(kinds)
    return (node for node in nodes if type(node) in types)


@cache
def _types(kinds: Any) -> frozenset[type]:
    """`isinstance` is slow on LibCST's classes, which are abstract base classes."""
    return frozenset(each for each in LAYOUTS if issubclass(each, kinds))


def _only_statement(node: Node) -> Node:
    body = node.body.body if isinstance(node, cst.If) else cst.ensure_type(node, cst.Module).body
    if len(body) != 1:
        raise Unreadable("its indentation is inconsistent")
    return body[0]


class _Placer:
    """Match a tree to its text, token by token."""

    def __init__(self, tree: Tree, part: Part) -> None:
        self.spots, self.order = tree.spots, tree.order
        self.source, self.text = part.source, part.source.text
        self.inner = iter(part.inner)
        self.position = self.token_end = part.start

    def place(self, node: Any, parent: Node | None) -> None:
        kind, before = type(node), self.token_end
        if self.text[self.position : self.position + 1] in _MAY_START_SPACE and kind not in _TEXTS:
            self.skip_space()
        spot = Spot(node, parent, self.source, self.position, len(self.order))
        self.spots[id(node)] = spot
        self.order.append(node)
        if kind is cst.Name and not node.lpar:
            self._name(node.value)
        elif kind in _TEXTS:
            self.position = self.token_end = self.position + len(node.value)
        else:
            self._contents(node)
            if kind in _FIELDS:
                self._end_of_field(node)
        spot.end, spot.last = self.token_end, len(self.order)
        if self.token_end == before:  # it has no tokens
            spot.start = before

    def skip_space(self) -> None:
        """Go to the next token, noting the comments on the way; LibCST drops or moves a few."""
        space = _SPACE.match(self.text, self.position)
        assert space is not None
        if "#" in space[0]:
            for comment in _COMMENT.finditer(self.text, self.position, space.end()):
                self.source.comments[comment.start()] = comment[0]
        self.position = space.end()

    def _contents(self, node: Node) -> None:
        if type(node) not in LAYOUTS:
            raise Unreadable(f"it has syntax that this tool does not know: {type(node).__name__}")
        for role, word in LAYOUTS[type(node)]:
            if role == TOKEN:
                self._token(word)
            elif role == OPTIONAL:
                self._optional(word)
            elif not (value := getattr(node, word)) or value is cst.MaybeSentinel.DEFAULT:
                continue
            elif type(value) is str:
                self._token(value)
            else:
                for child in value if type(value) in (tuple, list) else (value,):
                    if token := PUNCTUATION.get(type(child)):
                        self._token(token)
                    else:
                        self.place(child, node)

    def _name(self, name: str) -> None:
        if name == PLACEHOLDER:
            self.position = self.token_end = next(self.inner).end
        else:
            self._token(name)

    def _end_of_field(self, node: Any) -> None:
        """What follows the expression in a field of an f-string."""
        if node.conversion:
            self._token(f"!{node.conversion}")
        if node.format_spec is not None:
            self._token(":")
            for part in node.format_spec:
                self.place(part, node)
        self._token("}")

    def _token(self, token: str) -> None:
        if not self.text.startswith(token, self.position):
            self.skip_space()
            if not self.text.startswith(token, self.position):
                raise Unreadable("LibCST does not reproduce its text")
        self.position = self.token_end = self.position + len(token)

    def _optional(self, token: str) -> None:
        self.skip_space()
        end = self.position + len(token)
        is_longer_word = token.isidentifier() and self.text[self.position : end + 1].isidentifier()
        if self.text.startswith(token, self.position) and not is_longer_word:
            self.position = self.token_end = end
