"""Whether an expression is surely a string with something in it."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Computed, Constant, Outside, Value, call_of
from migrate_responses.queries import declared
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEEPEST = 6
_KEEP_THE_WORDS = ("strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize")
_TIDY = ("textwrap.dedent", "inspect.cleandoc", "str")
_MAKE_TEXT = ("input", "str", "repr", "json.dumps", "os.environ", "streamlit.text_input")


def has_text(context: Context, node: Node) -> bool:
    if _has_words(context, node, 0):
        return True
    return _is_text(context, node) and declared.is_tested_as_true(context, node)


@remembered
def _has_words(context: Context, node: Node, depth: int) -> bool:
    """Whether every value is a string that holds more than white space."""
    values = context.graph.origins(node) if depth < _DEEPEST and context.graph.knows(node) else []
    return bool(values) and all(_is_made_of_words(context, value, depth + 1) for value in values)


def _is_made_of_words(context: Context, value: Value, depth: int) -> bool:
    node = value.node
    if isinstance(value, Constant):
        return isinstance(value.value, str) and bool(value.value.strip())
    if isinstance(value, Outside):
        tidied = next(filter(None, (call_of(value, name) for name in _TIDY)), None)
        given = tidied.positional[0].cell.node if tidied else None
        if call_of(value, "json.dumps") or (given and _has_words(context, given, depth)):
            return True
    if isinstance(node, cst.BaseString):
        return any(piece.strip() for piece in _literal_pieces(node))
    if isinstance(node, cst.AugAssign) and isinstance(node.operator, cst.AddAssign):
        return _has_words(context, node.value, depth) or _grows_from_words(context, node, depth)
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
        return any(_has_words(context, side, depth) for side in (node.left, node.right))
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Modulo):
        return _has_own_words(context, node.left, "%")
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        if node.func.attr.value in ("format", "format_map"):
            return _has_own_words(context, node.func.value, "{")
        if node.func.attr.value in _KEEP_THE_WORDS and not node.args:
            return _has_words(context, node.func.value, depth)
    return False


def _grows_from_words(context: Context, update: cst.AugAssign, depth: int) -> bool:
    def earlier(node: Node | None) -> list[Value]:
        is_growth = isinstance(node, cst.AugAssign) and isinstance(node.operator, cst.AddAssign)
        cell = declared.before_update(context, node) if isinstance(node, cst.AugAssign) else None
        return context.graph.origins(cell) if cell and is_growth else []

    history = reach(earlier(update), lambda value: earlier(value.node))
    starts = [value for value in history if not earlier(value.node)]
    return bool(starts) and all(_is_made_of_words(context, value, depth) for value in starts)


def _has_own_words(context: Context, template: Node, field: str) -> bool:
    """Whether each template has words of its own, before its first field or after its last."""
    values = context.graph.origins(template)
    are_text = all(isinstance(v, Computed | Constant) for v in values)
    texts = context.graph.strings(template) if values and are_text else set()
    return bool(texts) and all(any(map(str.isalnum, _outside(text, field))) for text in texts)


def _outside(template: str, field: str) -> str:
    after = template.rpartition("}")[2] if field == "{" else ""
    return template.partition(field)[0] + after


def _literal_pieces(string: Node) -> list[str]:
    """The text of an f-string outside its fields, less its escapes of white space."""
    found = []
    for piece in nodes.joined_strings(string):
        for part in getattr(piece, "parts", [piece]):
            is_written = isinstance(part, cst.FormattedStringText)
            found.append(part.value if is_written else nodes.string(part) or "")
    return [text.replace("\\n", "").replace("\\t", "").replace("\\\n", "") for text in found]


def _is_text(context: Context, node: Node) -> bool:
    """Whether every value is made as a string, or comes by a variable that is declared as one."""
    cell = context.graph.cell(node)
    values = context.graph.origins(cell)
    return bool(values) and all(is_text(context, value, cell) for value in values)


def is_text(context: Context, value: Value, at: Cell) -> bool:
    """Whether this value is a string where it arrives."""
    if isinstance(value, Constant):
        return isinstance(value.value, str)
    if isinstance(value, Computed) and value.is_text:
        return True
    if not isinstance(value, Outside | Computed):
        return False
    if getattr(value, "root", None) in _MAKE_TEXT:
        return True
    way = declared.way_of(context, value, at)
    return not way or any(
        nodes.dotted(each) == "str" for each in declared.annotations(context, way)
    )
