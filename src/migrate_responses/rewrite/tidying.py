"""Remove the definitions and imports whose last use the edits took away."""

import re
import sys
from collections import Counter
from collections.abc import Iterator

import libcst as cst

from migrate_responses.rewrite.edits import Edit, Items, Unused, remove
from migrate_responses.rewrite.imports import Imports, Statement, aliases, module_of, package_of
from migrate_responses.rewrite.names import VARIABLE
from migrate_responses.syntax.blanking import blank, literals
from migrate_responses.syntax.tree import Node

_IMPORT = re.compile(r"\b(?:from[ \t]+[\w.]+[ \t]+)?import\b(?:[ \t]*\([^)]*\)|(?:\\\n|[^\n;])*)")
_QUOTED_TYPE = re.compile(r"""(['"])[\w.]+(?:(?:[][,|] ?| \| )[\w.]*)*\1""")
_WITHOUT_EFFECTS = frozenset({"openai", "typing_extensions", *sys.stdlib_module_names})


def tidy(imports: Imports, text: str, unused: list[Unused], gaining: set[Node]) -> list[Edit]:
    """`text` is the file as edited. `gaining` are the statements and blocks that get imports."""
    tree, before, after = imports.tree, _mentions(imports.source.text), _mentions(text)
    tidying: list[Edit] = []
    defining = {e: tree.enclosing(e.node, cst.BaseSmallStatement) or e.node for e in unused}
    own = {edit: _mentions(tree.text(node))[edit.name] for edit, node in defining.items()}
    waiting = {edit: node for edit, node in defining.items() if before[edit.name] > own[edit]}
    while orphans := [edit for edit in waiting if after[edit.name] == own[edit]]:
        for edit in orphans:  # one removal may orphan another definition
            statement = waiting.pop(edit)
            tidying.append(remove(_whole_line(imports, statement)))
            after.subtract(_mentions(tree.text(statement)))

    def is_emptied(statement: Node) -> bool:
        if not isinstance(statement, Statement) or statement in gaining:
            return False
        names = [alias.local for alias in aliases(statement)]
        is_orphaned = bool(names) and all(before[name] and not after[name] for name in names)
        return is_orphaned and package_of(module_of(statement)) in _WITHOUT_EFFECTS

    guards = [guard for guard in _type_guards(imports) if guard.body not in gaining]
    for guard in guards:
        if all(map(is_emptied, tree.within(guard.body, cst.BaseSmallStatement))):
            tidying.append(remove(guard))
            after.subtract(_mentions(tree.text(guard.test)))
    for statement in imports.all:
        named = list(aliases(statement))
        gone = [alias.node for alias in named if before[alias.local] and not after[alias.local]]
        if is_emptied(statement):
            tidying.append(remove(_whole_line(imports, statement)))
        elif len(gone) < len(named) or statement in gaining:
            tidying += map(Items, gone if isinstance(statement, cst.ImportFrom) else ())
    return tidying


def _mentions(text: str) -> Counter[str]:
    """The variables outside imports, with the strings that may be annotations or exports."""
    strings = (text[start:end] for start, end, _ in literals(text))
    code = _IMPORT.sub("", blank(text, show_fields=True))
    return Counter(VARIABLE.findall(" ".join([code, *filter(_QUOTED_TYPE.fullmatch, strings)])))


def _type_guards(imports: Imports) -> Iterator[cst.If]:
    blocks = dict.fromkeys(imports.block_of(s) for s in imports.all if imports.is_for_types(s))
    guards = map(imports.tree.parent, blocks)
    return (guard for guard in guards if isinstance(guard, cst.If) and not guard.orelse)


def _whole_line(imports: Imports, statement: Node) -> Node:
    line = imports.tree.parent(statement)
    return line if isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1 else statement
