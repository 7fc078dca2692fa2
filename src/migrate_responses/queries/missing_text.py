"""Whether a program relies on the text of a reply being None, where Responses gives ""."""

from collections.abc import Iterator
from functools import partial

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Constant, Container, Use, Value
from migrate_responses.flow.queries import optional
from migrate_responses.queries import catching, handlers, none_errors, overwriting, unseen
from migrate_responses.queries.none_errors import Failure
from migrate_responses.queries.sites import sites_given
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WRITING_METHODS = (
    "write", "writelines", "write_text", "write_bytes", "execute", "executemany", "put_object",
    "update_one", "update_file", "insert_one", "writerow", "writerows",
)  # fmt: skip
_DISPLAYS = ("streamlit.", "sys.", "tqdm.")
_DUMPS = ("json.dump", "yaml.dump", "yaml.safe_dump", "pickle.dump")
_MOST_DERIVED = 30  # a text that goes into more values than this is taken to be written


@remembered
def must_be_exact(context: Context, read: Use) -> bool:
    """Whether None has to stay None and "" has to stay "", so that `or None` will not do."""
    if not context.graph.is_complete:
        return False  # nothing is rewritten from such a graph, and neither answer blocks a call
    parent = context.tree.parent(read.node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or):
        if parent.left is read.node:
            return False  # neither gets past the `or`
    question = partial(_must_be_exact, context, read)
    return optional.ask(context.graph, "exact text", read.node, question, otherwise=True)


def _must_be_exact(context: Context, read: Use) -> bool:
    for value in context.graph.results(read):
        failures = list(none_errors.of(context, value))
        compared = compared_with(context, value)
        if "" in compared and (None in compared or not _is_always_shielded(context, value)):
            return True
        if failures and None in compared:
            return True
        if any(_matters(context, value, failure) for failure in failures):
            return True
    return False


def compared_with(context: Context, value: Value) -> set[str | None]:
    """Which of None and "" the program looks for in the value, or in a list that holds it."""
    graph, found = context.graph, set[str | None]()
    for use in graph.direct_uses(value):
        if use.kind == "compare":
            found |= _blanks(context, _compared_to(context, use))
        elif _asks_for_the_type(context, use):
            found.add(None)
        elif use.kind == "test":
            found |= _through_and(context, use)
    if any(_is_given_to_type(context, cell) for cell in graph.cells(value)):
        found.add(None)
    holders = (owner for owner in graph.owners(value) if isinstance(owner, Container))
    return found.union(*(_sought_in(context, holder) for holder in holders))


def _asks_for_the_type(context: Context, use: Use) -> bool:
    """Whether this tells a string from None without comparing it."""
    if use.kind == "isinstance" and isinstance(use.node, cst.Call):
        kinds = (catching.classes_in(context, each.value) for each in use.node.args[1:])
        return any("str" in each or each == catching.ANYTHING for each in kinds)
    if use.kind == "has":
        return hasattr(str, str(use.key))
    if use.kind == "unmodelled":
        return isinstance(context.tree.parent(use.node), cst.Match)
    return not use.nested and none_errors.method_of(use) in ("assertIsNone", "assertIsNotNone")


@remembered
def _sought_in(context: Context, holder: Value) -> set[str | None]:
    found: set[str | None] = set()
    for use in context.graph.direct_uses(holder):
        if use.kind == "contains" and use.key_node:
            found |= _blanks(context, [use.key_node]) & {None}
        elif use.kind == "copy" and isinstance(use.node, cst.DictComp):
            found |= _blanks(context, list(context.tree.within(use.node, cst.Comparison)))
        elif use.kind == "attribute" and use.key in ("count", "index", "remove"):
            given = [a.cell.node for call in use.calls for a in call.positional if a.cell.node]
            found |= _blanks(context, given) & {None}
    return found


def _is_given_to_type(context: Context, cell: Cell) -> bool:
    tree = context.tree
    argument = tree.parent(cell.node) if cell.node and cell.role in ("read", "value") else None
    call = tree.parent(argument) if isinstance(argument, cst.Arg) else None
    return isinstance(call, cst.Call) and nodes.dotted(call.func) == "type"


def _compared_to(context: Context, use: Use) -> list[Node]:
    parent = context.tree.parent(use.node)
    if isinstance(parent, cst.Match):
        return [case.pattern for case in parent.cases]
    compared = nodes.comparison(context.tree, use.node)
    return [compared[2]] if compared else []


def _blanks(context: Context, sides: list[Node]) -> set[str | None]:
    """The None or "" that each side is, or lists. Where one lists both, they count as alike."""
    found: set[str | None] = set()
    for side in sides:
        if isinstance(side, cst.Call | cst.Subscript):
            continue
        written: list[Node] = list(context.tree.within(side, cst.Name, cst.SimpleString))
        if isinstance(side, cst.Name | cst.Attribute) and context.graph.knows(side):
            written += _literals(context, side)
        has_none = any(map(nodes.is_none, written))
        if has_none != any(nodes.string(each) == "" for each in written):
            found.add(None if has_none else "")
    return found


def _literals(context: Context, name: Node) -> list[Node]:
    """The literals that a variable holds, itself or in a list."""
    graph = context.graph
    values = graph.origins(name)
    lists = (each for each in values if isinstance(each, Container) and not each.keyed)
    held = [
        value for each in lists for e in graph.entries(each) for value in graph.origins(e.value)
    ]
    return [value.node for value in values + held if isinstance(value, Constant) and value.node]


def _through_and(context: Context, test: Use) -> set[str | None]:
    """`text and other` is None when the text is, so tests of it count too."""
    graph, parent = context.graph, context.tree.parent(test.node)
    if not isinstance(parent, cst.BooleanOperation) or not isinstance(parent.operator, cst.And):
        return set()
    kept = graph.origins(parent.right) if parent.left is test.node else []
    onward = (use for value in kept for use in graph.direct_uses(value) if use.kind == "compare")
    return {blank for use in onward for blank in _blanks(context, _compared_to(context, use))}


def _is_always_shielded(context: Context, value: Value) -> bool:
    compares = (use for use in context.graph.direct_uses(value) if use.kind == "compare")
    return all(none_errors.is_shielded(context, value, use.cell) for use in compares)


def _matters(context: Context, value: Value, failure: Failure) -> bool:
    """Whether a handler or a stored copy would fare differently without this error."""
    node, error, instead = failure
    if instead:
        is_handled = handlers.first(context, node, error) is not None
        return is_handled and handlers.telling_apart(context, node, error, instead) is not None
    if handler := handlers.first(context, failure.node, failure.error):
        later = _parsings(context, value, failure)
        return not any(handlers.first(context, *parsing) == handler for parsing in later)
    if any(_parsings(context, value, failure)):
        return False
    return overwriting.follows(context, node) or _guards_a_write(context, value, failure)


def _parsings(context: Context, value: Value, failure: Failure) -> Iterator[tuple[Node, str]]:
    """Where the same block goes on to parse what is made of the text, and so fails anyway."""
    tree = context.tree
    for text in reach([value], lambda each: _trimmed(context, each)):
        for use in context.graph.direct_uses(text):
            error = none_errors.parser_error(context, use)
            statement = nodes.statement_of(tree, use.node)
            is_simple = isinstance(statement, cst.SimpleStatementLine)
            is_sure = is_simple and not any(tree.within(statement, cst.IfExp))
            if error and is_sure and _follows(context, statement, failure.node):
                yield use.node, error


def _follows(context: Context, statement: Node, node: Node) -> bool:
    """Whether the statement is the node's own, or a later one of a block around the node."""
    tree = context.tree
    block = tree.parent(statement)
    ends_later = tree.spot(statement).end >= tree.spot(node).end
    return block is not None and tree.holds(block, node) and ends_later


def _trimmed(context: Context, value: Value) -> Iterator[Value]:
    """What the text's methods and slices give: nothing but "" if the text is ""."""
    for use in context.graph.direct_uses(value):
        if use.kind in ("attribute", "call", "slice") and use.result:
            yield from (v for v in context.graph.origins(use.result) if v.node is use.node)


def _guards_a_write(context: Context, value: Value, failure: Failure) -> bool:
    """Whether the text, or anything made from it, goes to a file or a database after the error."""
    graph = context.graph
    pending, seen = [value], {value}
    for text in pending:
        for use in graph.uses(text):
            is_the_failure = use.node is failure.node and text is value
            if _writes(context, use):
                if not is_the_failure or none_errors.method_of(use) == "write_text":
                    return True
            new = [made for made in _made_by(context, use) if made not in seen]
            pending += new
            seen.update(new)
        if len(pending) > _MOST_DERIVED:
            return True
    return False


@remembered
def _made_by(context: Context, use: Use) -> list[Value]:
    """The values that come of a use: a method's result, a longer string, a call's result."""
    graph = context.graph
    node: Node | None = use.node
    if use.kind == "format" and not isinstance(node, cst.BinaryOperation | cst.Call):
        node = context.tree.enclosing(use.node, cst.FormattedString)
    if use.kind in ("test", "compare", "length", "contains") or sites_given(context, use):
        return []
    cell = use.result or (graph.cell(node) if node and graph.knows(node) else None)
    return [value for value in graph.origins(cell) if value.node is node] if cell else []


@remembered
def _writes(context: Context, use: Use) -> bool:
    if use.kind != "argument":
        return False
    roots = unseen.callee_roots(context, use)
    if any(root.startswith(_DISPLAYS) for root in roots):
        return False
    to_a_file = roots == {"print"} and use.call is not None and use.call.keyword("file") is not None
    return (
        to_a_file or none_errors.method_of(use) in _WRITING_METHODS or not roots.isdisjoint(_DUMPS)
    )
