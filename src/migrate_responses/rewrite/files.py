"""Turn one file's edits into its new bytes, and distrust the result."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterable

import libcst as cst

from migrate_responses.documents import CELL_END
from migrate_responses.rewrite.edits import Append, CannotRewrite, Edit, Unused, remove
from migrate_responses.rewrite.folding import fold
from migrate_responses.rewrite.imports import Imports, aliases
from migrate_responses.rewrite.names import Names, mentions
from migrate_responses.rewrite.renderer import Renderer
from migrate_responses.rewrite.wrapping import wrap
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source

_TIDIED_PACKAGES = ("openai", "typing", "types.", "unittest.mock.", "dataclasses.")


def rewrite(imports: Imports, edits: Iterable[Edit]) -> str:
    """The file's new text. Raises CannotRewrite if that would not be sound."""
    tree, source, root = imports.tree, imports.source, imports.root
    given = list(fold(tree, edits))
    plain = [edit for edit in given if not isinstance(edit, Unused)]
    names = Names(imports)
    text = Renderer(tree, source, plain, names).module(root)
    additions = list(names.additions())
    insertions = [addition for addition in additions if isinstance(addition, tuple)]
    extra = [addition for addition in additions if not isinstance(addition, tuple)]
    text += "".join(lines for _, lines in insertions)
    tidying = _tidy(imports, text, given, extra)
    if additions or tidying:
        text = Renderer(tree, source, [*plain, *extra, *tidying], names).module(root, insertions)
    text = wrap(text, source)
    if problem := _problem(source, text):
        raise CannotRewrite(root, problem)
    return text


def _tidy(imports: Imports, text: str, edits: list[Edit], extra: list[Edit]) -> list[Edit]:
    """Remove the imports and assignments whose last use has gone."""

    def is_orphaned(name: str, bindings: int = 1) -> bool:
        left = mentions(text, name) - sum(mentions(code, name) for code in gone.values())
        return left == bindings < mentions(imports.source.text, name)

    gone: dict[Edit, str] = {}  # one removal may orphan another definition
    waiting = [edit for edit in dict.fromkeys(edits) if isinstance(edit, Unused)]
    while orphan := next((edit for edit in waiting if is_orphaned(edit.name)), None):
        waiting.remove(orphan)
        statement = nodes.statement_of(imports.tree, orphan.node)
        gone[remove(statement)] = imports.tree.text(statement)
    tidying = list(gone)
    bound = Counter(
        local
        for statement in imports.all
        for _, local, dotted in aliases(statement)
        if dotted.startswith(_TIDIED_PACKAGES) and "." in dotted
    )
    unused = {local for local, count in bound.items() if is_orphaned(local, count)}
    gaining = {edit.node for edit in extra if isinstance(edit, Append)}
    return [*tidying, *imports.without(unused, gaining)]


def is_valid(text: str) -> bool:
    """Whether this is Python, be it newer than the interpreter."""
    if _compiles(text):
        return True
    try:
        cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError):
        return False
    return True


def syntax_error(text: str) -> int | None:
    """The offset of the line at which this interpreter gives up on the text, if it does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        lines = text.split("\n")[: (getattr(error, "lineno", None) or 1) - 1]
        return min(sum(map(len, lines)) + len(lines), len(text))
    return None


def _compiles(text: str) -> bool:
    return syntax_error(text) is None


def _problem(source: Source, text: str) -> str | None:
    if not _compiles(text) and (_compiles(source.text) or not is_valid(text)):
        return "the rewritten file would not compile"
    if text.count(CELL_END) != source.text.count(CELL_END):
        return "the rewrite would cross from one cell to another"
    lines = Counter(line[at:] for line in text.split("\n") for at in _hashes(line))
    if Counter(source.comments.values()) - lines:
        return "the rewrite would lose a comment"
    return None


def _hashes(line: str) -> list[int]:
    return [at for at, character in enumerate(line) if character == "#"] if "#" in line else []
