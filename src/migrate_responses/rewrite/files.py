"""Turn one file's edits into its new text, and check that it compiles and keeps its comments."""

import re
from collections import Counter
from collections.abc import Iterable

from migrate_responses.files.documents import CELL_END
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Unused
from migrate_responses.rewrite.folding import fold
from migrate_responses.rewrite.names import Names
from migrate_responses.rewrite.placement import Placement
from migrate_responses.rewrite.renderer import Renderer
from migrate_responses.rewrite.tidying import IsTaken, tidy
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.validity import syntax_error


def rewrite(
    placement: Placement, edits: Iterable[Edit], is_taken: IsTaken = lambda *_: False
) -> str:
    """The file's new text. Raises CannotRewrite if that would not be sound.

    Only the rendered text tells which names are needed or no longer used, so a file whose
    imports or helpers change is rendered twice.
    """
    imports, names = placement.imports, Names(placement)
    given = list(fold(imports.tree, edits))
    plain = [edit for edit in given if not isinstance(edit, Unused)]
    first = Renderer(names, plain)
    text = first.module(imports.root)
    extra, insertions = names.additions()
    uses = "\n".join([text, *(lines for _, lines in insertions)])
    unused = [edit for edit in given if isinstance(edit, Unused)]
    gaining = {*(edit.node for edit in extra), *names.blocks}
    extra += tidy(imports, uses, unused, gaining, is_taken)
    if extra or insertions or names.is_renamed:
        second = Renderer(names, [*plain, *extra], insertions)
        if not names.is_renamed:
            second.reuse(first, extra)
        text = second.module(imports.root)
    if problem := _problem(imports.source, text):
        raise CannotRewrite(imports.root, problem)
    return text


def _problem(source: Source, text: str) -> str | None:
    if syntax_error(text) is not None:
        return "the rewritten file would not compile"
    if text.count(CELL_END) != source.text.count(CELL_END):
        return "the rewrite would cross from one cell to another"
    printed = Counter(comment.rstrip() for comment in re.findall(r"(?=(#.*))", text))
    if Counter(comment.rstrip() for comment in source.comments.values()) - printed:
        return "the rewrite would lose a comment"
    return None
