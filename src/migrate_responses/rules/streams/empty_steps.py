"""Whether a loop does nothing for the chunks that carry no text.

Chat opens a reply with an empty string, gives None for the end, a refusal or a tool call, and sends
the usage in a chunk without choices. The loop's body is run in the abstract on each of these.
"""

from typing import Literal

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Container, Use, Value
from migrate_responses.flow.queries import paths
from migrate_responses.queries import unseen
from migrate_responses.rules.results.choices import emptiness_test
from migrate_responses.rules.streams.survey import Reads
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

State = Literal["none", "empty", "true", "false", "unknown"]
_FALSY = ("none", "empty", "false")
_USUALLY_NONE = ("refusal", "tool_calls", "finish_reason", "usage")
_WITHOUT_EFFECT = ("time.sleep", "asyncio.sleep", "sys.stdout.flush", "sys.stderr.flush")
_WRITERS = ("sys.stdout.write", "sys.stderr.write")
_DEEPEST = 4  # generators that pass the pieces on, one to the next


def ignores_empty_text(context: Context, loop: Node, reads: Reads) -> bool:
    """Whether the loop, and all that it hands the text to, can do without the empty pieces."""
    contents: tuple[State, ...] = ("none", "empty")
    return reads.are_local and all(
        _Run(context, loop, _chunk(context, reads, content, True)).does_nothing()
        for content in contents
    )


def ignores_usage_step(context: Context, loop: Node, reads: Reads) -> bool:
    """Whether the chunk without choices has no effect."""
    known = _chunk(context, reads, "none", False)
    return reads.are_local and _Run(context, loop, known).does_nothing()


def ignores_empty_event(context: Context, loop: Use) -> bool:
    """The same for the SDK's `stream()` helper, whose first `content.delta` is empty."""
    graph, known = context.graph, dict[Node, State]()
    for read in (use for event in graph.results(loop) for use in graph.uses(event)):
        compared = nodes.comparison(context.tree, read.node) if read.key == "type" else None
        if compared and isinstance(compared[1], cst.Equal | cst.NotEqual):
            is_text = nodes.string(compared[2]) == "content.delta"
            known[compared[0]] = (
                "true" if is_text == isinstance(compared[1], cst.Equal) else "false"
            )
        elif read.key == "delta":
            known[read.node] = "empty"
    return _Run(context, loop.node, known).does_nothing()


def is_streamlit_writer(context: Context, use: Use) -> bool:
    """Whether the value is handed to `write_stream`, which reads chunks and strings alike."""
    method = use.given.maker.key if use.given and use.given.maker else None
    roots = unseen.callee_roots(context, use)
    is_writer = method == "write_stream" or any(root.endswith(".write_stream") for root in roots)
    return is_writer and not use.nested and all(root.startswith("streamlit.") for root in roots)


def _chunk(context: Context, reads: Reads, content: State, has_choice: bool) -> dict[Node, State]:
    """What the loop's reads come to for one kind of chunk."""
    known: dict[Node, State] = dict.fromkeys(reads.levels, "true")
    for node, name in reads.fields.items():
        if name == "content":
            known[node] = content
        elif name in _USUALLY_NONE and has_choice:
            known[node] = "none"
    for node in reads.choices:
        known[node] = "true" if has_choice else "false"
        if guard := emptiness_test(context, node):
            known[guard[0]] = "true" if guard[1] == has_choice else "false"
    return known


class _Run:
    """One pass through a loop's body, in which some expressions have a known state."""

    def __init__(
        self, context: Context, loop: Node, known: dict[Node, State], depth: int = 0
    ) -> None:
        self.context, self.tree, self.loop = context, context.tree, loop
        self.known, self.depth = known, depth
        self.names: dict[str, State] = {}

    def does_nothing(self) -> bool:
        if isinstance(self.loop, cst.For):
            return self._block(self.loop.body) is not None
        if not isinstance(self.loop, cst.CompFor):
            return False
        for condition in self.loop.ifs:
            if (state := self._state(condition.test)) != "true":
                return state in _FALSY
        if inner := self.loop.inner_for_in:
            return self._state(inner.iter) == "false"
        whole = self.tree.parent(self.loop)
        if not isinstance(whole, cst.BaseSimpleComp) or self._state(whole.elt) != "empty":
            return False
        return self._take_empty_text(self.context.graph.origins(whole))

    def _block(self, block: Node) -> bool | None:
        """None if it has an effect, else whether control goes on past it."""
        for statement in getattr(block, "body", ()):
            if (goes_on := self._statement(statement)) is not True:
                return goes_on
        return True

    def _statement(self, node: Node) -> bool | None:
        if isinstance(node, cst.SimpleStatementLine):
            return self._block(node)
        if isinstance(node, cst.If):
            return self._if(node)
        if isinstance(node, cst.For) and not node.orelse:
            return self._inner_loop(node)
        if isinstance(node, cst.Try) and not node.finalbody and not node.orelse:
            return self._block(node.body)
        if isinstance(node, cst.Continue | cst.Pass):
            return isinstance(node, cst.Pass)
        if isinstance(node, cst.AugAssign) and self._state(node.value) == "empty":
            return True
        if isinstance(node, cst.Assign | cst.AnnAssign) and node.value:
            target = nodes.assigned_name(self.tree, node.value)
            return True if target and self.binds(target, self._state(node.value)) else None
        return True if isinstance(node, cst.Expr) and self._has_no_effect(node.value) else None

    def _inner_loop(self, loop: cst.For) -> bool | None:
        if self._state(loop.iter) == "false":
            return True
        return True if loop.iter in self.known and self._block(loop.body) is not None else None

    def _if(self, node: cst.If) -> bool | None:
        state = self._state(node.test)
        if state == "unknown":
            return None
        if state == "true":
            return self._block(node.body)
        if isinstance(node.orelse, cst.If):
            return self._if(node.orelse)
        return self._block(node.orelse.body) if node.orelse else True

    def binds(self, target: Node, state: State) -> bool:
        """Give a name its state. Returns whether only the rest of this pass can see that."""
        self.names[self.tree.text(target)] = state
        is_statement = isinstance(self.loop, cst.For)
        if is_statement and self._is_shared(target):
            return False
        start = self.tree.spot(target).start
        return state != "unknown" and all(
            not is_statement
            or (self.tree.holds(self.loop, read) and self.tree.spot(read).start > start)
            for read in paths.reads(self.context.graph, target)
        )

    def _is_shared(self, target: Node) -> bool:
        """Whether another function may read the variable."""
        graph = self.context.graph
        for value in graph.origins(target):
            graph.cells(value)  # this links the readers in other scopes
        return any(c.role == "heap" and (c.targets or c.uses) for c in graph.cell(target).targets)

    def _has_no_effect(self, node: Node) -> bool:
        graph = self.context.graph
        if isinstance(node, cst.Await):
            return self._has_no_effect(node.expression)
        if isinstance(node, cst.Yield):
            function = graph.function(self.tree.enclosing(node, cst.FunctionDef))
            if not (function and function.yields and node.value):
                return False
            return self._state(node.value) == "empty" and self._take_empty_text([function.yields])
        if not isinstance(node, cst.Call):
            return False
        called = {getattr(value, "path", None) for value in graph.origins(node.func)}
        if called and called.issubset(_WITHOUT_EFFECT):
            return True
        if [self._state(each.value) for each in node.args if not each.keyword] != ["empty"]:
            return False
        if called == {"print"}:
            ends = [nodes.string(a.value) for a in node.args if nodes.dotted(a.keyword) == "end"]
            return ends == [""]
        if isinstance(node.func, cst.Attribute) and node.func.attr.value == "append":
            return self._take_empty_text(self.context.present(node.func.value))
        return bool(called) and called.issubset(_WRITERS)

    def _take_empty_text(self, holders: list[Value]) -> bool:
        """Whether one more empty string in these lists or generators changes nothing."""
        pending = list(holders)
        for holder in pending:
            if not isinstance(holder, Container):
                return False
            if not all(map(self._overlooks_empty_text, self.context.graph.uses(holder))):
                return False
            pending += [copy for copy in holder.included_by if copy not in pending]
        return bool(pending)

    def _overlooks_empty_text(self, use: Use) -> bool:
        if use.nested:
            return False
        if use.kind == "attribute":
            return use.key in ("append", "extend", "clear", "close", "aclose")
        if use.kind == "iterate" and isinstance(use.node, cst.For | cst.CompFor):
            run = _Run(self.context, use.node, {}, self.depth + 1)
            is_plain = isinstance(use.node.target, cst.Name) and self.depth < _DEEPEST
            return is_plain and run.binds(use.node.target, "empty") and run.does_nothing()
        return use.kind == "copy" or self._joins(use) or is_streamlit_writer(self.context, use)

    def _joins(self, use: Use) -> bool:
        """Whether this is `"".join(pieces)`."""
        method = use.node.func if isinstance(use.node, cst.Call) else None
        if not isinstance(method, cst.Attribute) or method.attr.value != "join":
            return False
        return self.context.graph.strings(method.value) == {""}

    def _state(self, node: Node) -> State:
        if node in self.known:
            return self.known[node]
        if nodes.is_none(node):
            return "none"
        if isinstance(node, cst.Name):
            return self.names.get(node.value, "unknown")
        if isinstance(node, cst.List | cst.Tuple) and not node.elements:
            return "false"
        if isinstance(node, cst.NamedExpr):
            state = self._state(node.value)
            return state if self.binds(node.target, state) else "unknown"
        if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not):
            inner = self._state(node.expression)
            return inner if inner == "unknown" else "true" if inner in _FALSY else "false"
        if isinstance(node, cst.BooleanOperation):
            return self._either(node)
        if isinstance(node, cst.IfExp) and (test := self._state(node.test)) != "unknown":
            return self._state(node.orelse if test in _FALSY else node.body)
        if isinstance(node, cst.Comparison):
            found, left = nodes.presence_test(self.tree, node.left), self._state(node.left)
            if found and found[0] is node and left != "unknown":
                return "true" if (left != "none") == found[1] else "false"
        return "empty" if nodes.string(node) == "" else "unknown"

    def _either(self, node: cst.BooleanOperation) -> State:
        left, is_and = self._state(node.left), isinstance(node.operator, cst.And)
        if left != "unknown":
            return left if (left in _FALSY) == is_and else self._state(node.right)
        is_pure = not any(self.tree.within(node.left, cst.Call, cst.NamedExpr))
        return "false" if is_and and is_pure and self._state(node.right) in _FALSY else "unknown"
