"""Whether a whole text is Python, be it newer than the interpreter."""

import ast
import re
import warnings
from collections.abc import Iterator

import libcst as cst

from migrate_responses.files.documents import CELL_END, Unreadable
from migrate_responses.syntax import limits, outline
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.outline import Definition

_FAILURES = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(code: str, blanked: str) -> cst.Module:
    """LibCST's tree of the code. Raises Unreadable."""
    if limit := limits.exceeded(code, blanked):
        raise Unreadable(f"it has {limit}")
    try:
        return cst.parse_module(f"{code}\n")
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError) as error:
        raise Unreadable("it has a syntax error") from error
    except AttributeError as error:  # at a line break within a comprehension's `async for`
        raise Unreadable("LibCST fails on it") from error


def syntax_error(text: str) -> int | None:
    """The offset of the first line with an error, if there is one.

    The interpreter is the quick judge. LibCST hears only the pieces that it rejects.
    """
    if _rejected_line(text) is None:
        return None
    pieces = _cells(text) if CELL_END in text else _pieces(text, blank(text, show_fields=True))
    lines = [
        text.count("\n", 0, offset) + line
        for offset, code in pieces
        if (line := _rejected_line(code)) is not None and not _is_newer(code)
    ]
    if not lines:
        return None
    return min(sum(len(line) + 1 for line in text.split("\n")[: min(lines) - 1]), len(text))


def _rejected_line(code: str, flags: int = 0) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except _FAILURES as error:
        return getattr(error, "lineno", None) or 0
    return None


def _is_newer(code: str) -> bool:
    """Whether the interpreter only lacks the grammar, or the stack, for this code."""
    if _rejected_line(code) and _rejected_line(code, ast.PyCF_ONLY_AST) is None:
        return False
    try:
        parse(code, blank(code, show_fields=True))
    except Unreadable:
        return False
    return True


def _cells(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in re.finditer(re.escape(CELL_END), text):
        yield start, text[start : end.start()]
        start = end.end()


def _pieces(text: str, blanked: str, outer: Definition | None = None) -> Iterator[tuple[int, str]]:
    """Each function, and each class or module without its definitions, on its own lines."""
    inner = outline.definitions(blanked, outer) if outer is None or outer.is_class else []
    start, end, indent = (outer.start, outer.end, outer.indent) if outer else (0, len(text), "")
    code, done = [], start
    for definition in inner:
        yield from _pieces(text, blanked, definition)
        lines = text.count("\n", definition.start, definition.end)
        code += [text[done : definition.start], "pass", "\n" * lines]
        done = definition.end
    code.append(text[done:end])
    if indent:
        yield text.rfind("\n", 0, start), "".join([f"class _:\n{indent}", *code])
    else:
        yield start, "".join(code)
