"""Add imports where an import sorter would put them, and remove those that edits made unused."""

import re
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise

import libcst as cst

from migrate_responses.rewrite.edits import Append, Edit, Items, Wrap, remove
from migrate_responses.rewrite.layout import indent_unit
from migrate_responses.rewrite.sequences import comments_around
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree

Statement = cst.Import | cst.ImportFrom
Insertion = tuple[int, str]
_STANDARD, _INSTALLED, _OWN = range(3)


def module_of(statement: Statement) -> str:
    if isinstance(statement, cst.Import):
        return statement.names[0].evaluated_name
    return "." * len(statement.relative) + (nodes.dotted(statement.module) or "")


def aliases(statement: Statement) -> Iterator[tuple[cst.ImportAlias, str, str]]:
    """Each imported name with its local name and its dotted name."""
    for alias in () if isinstance(statement.names, cst.ImportStar) else statement.names:
        name = alias.evaluated_name
        if isinstance(statement, cst.ImportFrom):
            yield alias, alias.evaluated_alias or name, f"{module_of(statement)}.{name}"
        else:
            top = name.partition(".")[0]
            yield alias, alias.evaluated_alias or top, name if alias.asname else top


class Imports:
    """The import statements of one file."""

    def __init__(
        self, tree: Tree, parts: list[Node], is_own: Callable[[str], object], as_script: str | None
    ) -> None:
        """`parts` are the module and its parsed definitions; `is_own` knows the project's modules.

        `as_script` is how an added relative import reads when the file is run by its path.
        """
        root = cst.ensure_type(parts[0], cst.Module)
        self.tree, self.root, self.is_own, self.as_script = tree, root, is_own, as_script
        self.source: Source = tree.source(root)
        self.all: list[Statement] = [
            statement
            for part in parts
            for statement in tree.within(part, cst.BaseSmallStatement)
            if isinstance(statement, Statement)
        ]
        self.top = [s for s in self.all if tree.parent(nodes.statement_of(tree, s)) is root]
        self.top.sort(key=lambda statement: tree.spot(statement).start)

    def before(self, offset: int) -> list[Statement]:
        """The unconditional imports that have run by this point of the module."""
        return [statement for statement in self.top if self.tree.spot(statement).end <= offset]

    def binding(self, local: str) -> list[Statement]:
        return [s for s in self.all if any(name == local for _, name, _ in aliases(s))]

    def add(self, module: str, names: list[str], offset: int) -> Iterator[Edit | Insertion]:
        """Import these names, which may be `a as b`, before the offset."""
        earlier = self.before(offset)
        for statement in earlier:
            if isinstance(statement, cst.ImportFrom) and module_of(statement) == module:
                if present := [alias for alias, _, _ in aliases(statement)]:
                    for name in sorted(names, key=_name_order):
                        later = (
                            a for a in present if _name_order(a.evaluated_name) > _name_order(name)
                        )
                        yield Append(statement, (name,), next(later, None))
                    return
        line = _line(module, names)
        if module.startswith(".") and self.as_script:
            unit = indent_unit(self.source)
            line = f"if __package__:\n{unit}{line}\nelse:\n{unit}{_line(self.as_script, names)}"
            yield (
                (self._after(earlier[-1]), f"\n{line}\n")
                if earlier
                else self._insertion(module, line, [])
            )
        elif self._section(module) >= _OWN and "sys.path" in self.source.blanked:
            yield self._insertion(module, line, earlier[-1:])
        else:
            yield self._insertion(module, line, self._first_run(earlier))

    def add_beside(self, module: str, names: list[str], statement: Statement) -> Edit:
        return Wrap(nodes.statement_of(self.tree, statement), (), (f"\n{_line(module, names)}",))

    def without(self, unused: set[str], gaining: set[Node]) -> Iterator[Edit]:
        """Edits that remove these local names; statements in `gaining` get other names."""
        for statement in self.all:
            named = list(aliases(statement))
            gone = [alias for alias, local, _ in named if local in unused]
            line = self.tree.parent(statement)
            if gone and len(gone) == len(named) and statement not in gaining:
                alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
                yield remove(line if line and alone else statement)
            else:
                yield from map(Items, gone)

    def _first_run(self, statements: list[Statement]) -> list[Statement]:
        """The leading imports that no other code interrupts."""
        for index, (one, other) in enumerate(pairwise(statements)):
            between = self.source.blanked[self.tree.spot(one).end : self.tree.spot(other).start]
            if between.strip():
                return statements[: index + 1]
        return statements

    def _section(self, module: str) -> int:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return _STANDARD - (top == "__future__")
        return _OWN + (not top) if not top or self.is_own(top) else _INSTALLED

    def _insertion(self, module: str, line: str, run: list[Statement]) -> Insertion:
        section = self._section(module)
        peers = [s for s in run if self._section(module_of(s)) == section]
        if peers:
            earlier = [s for s in peers if isinstance(s, cst.Import) or module_of(s) < module]
            return (self._after(earlier[-1]) if earlier else self._above(peers[0])), f"{line}\n"
        if earlier := [s for s in run if self._section(module_of(s)) < section]:
            return self._after(earlier[-1]), f"\n{line}\n"
        if run:
            return self._above(run[0]), f"{line}\n\n"
        body = list(self.root.body)
        if re.fullmatch(r'\w*"+', self.source.blanked[slice(*self._span(body[0]))]):
            return self._after(body[0]), f"\n{line}\n"
        return self._above(body[0]), f"{line}\n\n"

    def _span(self, node: Node) -> tuple[int, int]:
        return self.tree.spot(node).start, self.tree.spot(node).end

    def _after(self, statement: Node) -> int:
        return self.source.line_end(self.tree.spot(statement).end) + 1

    def _above(self, statement: Node) -> int:
        return self.source.line_start(self.tree.spot(statement).start)


def above_comments(tree: Tree, statement: Node) -> int:
    """The start of a statement's line, or of the comments that lead directly to it."""
    source = tree.source(statement)
    start = source.line_start(tree.spot(statement).start)
    for offset in reversed(comments_around(tree, statement)):
        if source.line_end(offset) + 1 == start and not source.is_fixed_comment(offset):
            start = source.line_start(offset)
    return start


def _line(module: str, names: list[str]) -> str:
    return f"from {module} import {', '.join(sorted(names, key=_name_order))}"


def _name_order(name: str) -> tuple[bool, bool, str]:
    return not name.isupper(), not name[0].isupper(), name.lower()
