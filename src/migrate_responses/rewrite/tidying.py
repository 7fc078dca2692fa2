"""Remove the definitions and imports whose last use the edits took away."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

import libcst as cst

from migrate_responses.rewrite.edits import Edit, Items, Unused, remove
from migrate_responses.rewrite.imports import (
    Alias,
    Imports,
    Statement,
    aliases,
    module_of,
    package_of,
)
from migrate_responses.rewrite.names import VARIABLE
from migrate_responses.syntax.blanking import blank, literals
from migrate_responses.syntax.imports import in_code
from migrate_responses.syntax.tree import Node

_QUOTED_TYPE = re.compile(r"""(['"])[\w.]+(?:(?:[][,|] ?| \| )[\w.]*)*\1""")
_WITHOUT_EFFECTS = frozenset(
    {"openai", "agents", "pydantic_ai", "typing_extensions", *sys.stdlib_module_names}
)

# Whether code outside the file may use a name of the module; the flag says that it is imported.
IsTaken = Callable[[str, bool], bool]


def tidy(
    imports: Imports, text: str, unused: list[Unused], gaining: set[Node], is_taken: IsTaken
) -> list[Edit]:
    """`text` is the file as edited. `gaining` are the statements and blocks that get imports."""
    tidier = _Tidier(imports, text, gaining, is_taken)
    return [*tidier.definitions(unused), *tidier.type_guards(), *tidier.imported_names()]


class _Tidier:
    def __init__(self, imports: Imports, text: str, gaining: set[Node], is_taken: IsTaken) -> None:
        self.imports, self.tree = imports, imports.tree
        self.gaining, self.is_taken = gaining, is_taken
        self.after = _mentions(text)

    @cached_property
    def before(self) -> Counter[str]:
        return _mentions(self.imports.source.text)

    def definitions(self, unused: list[Unused]) -> Iterator[Edit]:
        tree = self.tree
        defining = {e: tree.enclosing(e.node, cst.BaseSmallStatement) or e.node for e in unused}
        own = {edit: _mentions(tree.text(node))[edit.name] for edit, node in defining.items()}
        waiting = {
            edit: node
            for edit, node in defining.items()
            if self.before[edit.name] > own[edit] and not self._is_visible(node, edit.name, False)
        }
        while orphans := [edit for edit in waiting if self.after[edit.name] == own[edit]]:
            for edit in orphans:  # one removal may orphan another definition
                statement = waiting.pop(edit)
                yield remove(self._whole_line(statement))
                self.after.subtract(_mentions(tree.text(statement)))

    def type_guards(self) -> Iterator[Edit]:
        """Each `if TYPE_CHECKING:` that loses all its imports goes too."""
        imports, tree = self.imports, self.tree
        blocks = dict.fromkeys(imports.block_of(s) for s in imports.all if imports.is_for_types(s))
        for guard in map(tree.parent, blocks):
            if isinstance(guard, cst.If) and not guard.orelse and guard.body not in self.gaining:
                if all(map(self._is_emptied, tree.within(guard.body, cst.BaseSmallStatement))):
                    yield remove(guard)
                    self.after.subtract(_mentions(tree.text(guard.test)))

    def imported_names(self) -> Iterator[Edit]:
        for statement in self.imports.all:
            named = list(aliases(statement))
            gone = [alias for alias in named if self._can_go(alias)]
            if self._is_emptied(statement):
                yield remove(self._whole_line(statement))
            elif len(gone) < len(named) or statement in self.gaining:
                is_from = isinstance(statement, cst.ImportFrom)
                harmless = (a for a in gone if is_from or package_of(a.dotted) in _WITHOUT_EFFECTS)
                yield from (Items(alias.node) for alias in harmless)
            for alias in named:  # `name as name` tells a linter that other modules take it
                is_plain = isinstance(statement, cst.ImportFrom) and alias.node.asname is None
                if is_plain and self._is_orphaned(alias) and alias not in gone:
                    yield Items(alias.node, ((f"{alias.local} as {alias.local}",),))

    def _is_emptied(self, statement: Node) -> bool:
        if not isinstance(statement, Statement) or statement in self.gaining:
            return False
        named = list(aliases(statement))
        is_from = isinstance(statement, cst.ImportFrom)
        modules = [module_of(statement)] if is_from else [alias.dotted for alias in named]
        has_no_effect = _WITHOUT_EFFECTS.issuperset(map(package_of, modules))
        return bool(named) and has_no_effect and all(map(self._can_go, named))

    def _is_orphaned(self, alias: Alias) -> bool:
        return self.after[alias.local] <= 0 < self.before[alias.local]

    def _can_go(self, alias: Alias) -> bool:
        if not self._is_orphaned(alias) or alias.node.evaluated_alias == alias.node.evaluated_name:
            return False
        return not self._is_visible(alias.statement, alias.local, True)

    def _is_visible(self, statement: Node, name: str, is_import: bool) -> bool:
        """Whether other code may read what the statement binds, as a member or from the module."""
        scope = self.tree.enclosing(statement, cst.FunctionDef, cst.ClassDef)
        return self.is_taken(name, is_import) if scope is None else isinstance(scope, cst.ClassDef)

    def _whole_line(self, statement: Node) -> Node:
        line = self.tree.parent(statement)
        is_alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
        return line if line and is_alone else statement


def _mentions(text: str) -> Counter[str]:
    """The variables outside imports, with the strings that may be annotations or exports."""
    code = blank(text, show_fields=True)
    found = Counter(VARIABLE.findall(code))
    for start, end in {(each.start, each.end) for each in in_code(code)}:
        found.subtract(VARIABLE.findall(code[start:end]))
    for string in filter(_QUOTED_TYPE.fullmatch, (text[s:e] for s, e, _ in literals(text))):
        is_a_word = string[1:-1].isidentifier() and string.islower()  # such as "openai"
        if not is_a_word or found["__all__"]:
            found.update(VARIABLE.findall(string))
    return found
