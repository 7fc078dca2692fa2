"""Put new imports where an import sorter would, and new definitions ahead of the others."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.rewrite import comments
from migrate_responses.rewrite.edits import Append, Edit, Imported
from migrate_responses.rewrite.imports import Imports, Statement, aliases, module_of, package_of
from migrate_responses.rewrite.sorting import name_order, statement_order
from migrate_responses.rewrite.style import Style
from migrate_responses.rewrite.wrapping import Wrapper
from migrate_responses.syntax.tree import Node

_FUTURE, _STANDARD, _INSTALLED, _OWN, _RELATIVE = range(5)
_DEFINITION = re.compile(r"@|(?:async|def|class)\b")
_PARAGRAPH = re.compile(r"\n[ \t]*\n(?=\S)")


class Insertion(NamedTuple):
    offset: int  # the start of a line
    lines: str


class Wanted(NamedTuple):
    """Where names from a module are to be imported."""

    module: str
    block: Node
    before: int


class _Slot(NamedTuple):
    offset: int
    above: int = 0  # blank lines
    below: int = 0


class Placement:
    def __init__(
        self,
        imports: Imports,
        style: Style,
        is_own: Callable[[str], object],
        as_script: str | None,
        shared: Iterable[tuple[str, Imported]] = (),
        appends: bool = False,
    ) -> None:
        """`is_own` knows the project's modules. `as_script` is how an added relative import
        reads when the file is run by its path. `shared` are the helpers that another module holds.
        With `appends`, new definitions follow those that the file has."""
        self.imports, self.style, self.shared = imports, style, dict(shared)
        self._appends = appends
        self._tree, self._source = imports.tree, imports.source
        self._is_own, self._as_script = is_own, as_script

    def add(
        self, wanted: dict[Wanted, dict[str, str]], definitions: dict[int, list[str]]
    ) -> tuple[list[Edit], list[Insertion]]:
        """Import these names under their local ones, and define these things at their offsets."""
        edits: list[Edit] = []
        slots: dict[int, list[tuple[_Slot, int, str]]] = defaultdict(list)
        for where in sorted(wanted, key=lambda w: (self._section(w.module), w.module)):
            names = sorted(wanted[where].items(), key=lambda pair: name_order(pair[0]))
            plain = [name for name, local in names if name == local]
            statements = [f"{name} as {local}" for name, local in names if name != local]
            if self.style.has_one_import_a_line:
                statements += plain
            elif plain and (host := self._host(where)):
                edits += _appended(host, plain)
            elif plain:
                statements.append(", ".join(plain))
            for items in sorted(
                statements, key=lambda items: name_order(items.split()[0].strip(","))
            ):
                slot, lines = self._lines(where, items)
                slots[slot.offset].append((slot, self._section(where.module), lines))
        texts = {offset: _joined(added) for offset, added in slots.items()}
        for offset, codes in definitions.items():
            above = texts.get(offset, "")
            is_first = offset == self._source.cell_start(offset) and not above
            gap = (
                0 if is_first else 2 - _blank_lines(self._source.text[offset - 3 : offset] + above)
            )
            texts[offset] = above + "\n" * gap + "".join(f"{code}\n\n" for code in codes)
        return edits, [Insertion(*each) for each in texts.items()]

    def anchor(self, user: Node) -> Node:
        """The statement that a helper goes above, so as not to part the user's own definitions.

        That is the first definition below the imports that precede the helper's first user.
        """
        if self._appends or self._source.document.is_notebook:
            return user
        body, anchor = self.imports.root.body, user
        start = self._tree.spot(user).start
        for statement in reversed([each for each in body if self._tree.spot(each).end < start]):
            if self._defines(statement):
                anchor = statement
            elif self._has_import(statement):
                break
        return anchor

    def above(self, statement: Node) -> int:
        """The offset for a definition that a top-level statement needs.

        That is directly above another definition. For other code it is after the last import or
        definition before it; in a notebook, or if there is none, above its paragraph.
        """
        tree, body = self._tree, self.imports.root.body
        start = comments.start_with_comments(tree, statement)
        if self._defines(statement) or self._appends:
            return start
        earlier = [each for each in body if tree.spot(each).end < start]
        last = next((s for s in reversed(earlier) if self._defines(s) or self._has_import(s)), None)
        if last and not self._source.document.is_notebook:
            start = comments.start_with_comments(
                tree, [*earlier, statement][earlier.index(last) + 1]
            )
            gap = _PARAGRAPH.search(self._source.text, tree.spot(last).end, start + 1)
            return gap.end() if gap else start
        for other in reversed(earlier):
            is_adjacent = self._after(other) == start
            is_header = other is body[0] and self._is_docstring(other)
            if not is_adjacent or is_header or self._has_import(other):
                break
            start = comments.start_with_comments(tree, other)
        return start

    def _host(self, where: Wanted) -> Statement | None:
        """An import from the same module that can take more names."""
        for statement in self.imports.before(where.block, where.before):
            if isinstance(statement, cst.ImportFrom) and module_of(statement) == where.module:
                if any(alias.node.asname is None for alias in aliases(statement)):
                    return statement
        return None

    def _lines(self, where: Wanted, names: str) -> tuple[_Slot, str]:
        wrapper, unit = Wrapper(self.style), self.style.indent
        block = self._tree.spot(where.block)
        indent = "" if where.block is self.imports.root else self._source.indent_at(block.start)

        def line(module: str, indent: str) -> str:
            return "\n".join(wrapper.statement(f"from {module} import {names}", indent)) + "\n"

        earlier = self.imports.before(where.block, where.before)
        if where.module.startswith(".") and self._as_script:
            within, beside = (line(each, indent + unit) for each in (where.module, self._as_script))
            lines = f"{indent}if __package__:\n{within}{indent}else:\n{beside}"
            return _Slot(self._after(earlier[-1]), 1) if earlier else self._first(where), lines
        name = names.split()[0].strip(",")
        slot = (
            self._among(where.module, name, self._run(where.module, earlier)) if earlier else None
        )
        return slot or self._first(where), line(where.module, indent)

    def _run(self, module: str, statements: list[Statement]) -> list[Statement]:
        """The unbroken run of imports that the module's belongs in.

        The code between two runs may be what installs or configures a package.
        """
        runs: list[list[Statement]] = []
        end = None
        for statement in statements:
            start = self._tree.spot(statement).start
            is_apart = end is None or self._source.cell_start(start) > end
            if is_apart or self._source.blanked[end:start].strip("; \t\n\f"):
                runs.append([])
            runs[-1].append(statement)
            end = self._tree.spot(statement).end
        section, package = self._section(module), package_of(module)
        if section >= _OWN and "sys.path" in self._source.blanked:
            return runs[-1]
        if section == _INSTALLED:
            for run in runs:
                if any(package_of(module_of(statement)) == package for statement in run):
                    return run
        return runs[-1] if self._source.document.is_notebook and section > _STANDARD else runs[0]

    def _among(self, module: str, name: str, run: list[Statement]) -> _Slot:
        section = self._section(module)
        peers = [s for s in run if self._section(module_of(s)) == section]
        if kin := [s for s in peers if package_of(module_of(s)) == package_of(module)]:
            peers = [s for s in peers if self._share_a_paragraph(s, kin[-1])]
            if peers != sorted(peers, key=self._order):  # no sorter will move it from its package
                peers = [s for s in peers if s in kin]
        if peers:
            order = statement_order(module, name, self.style)
            earlier = [s for s in peers if self._order(s) <= order]
            return _Slot(self._after(earlier[-1]) if earlier else self._line_above(peers[0]))
        if earlier := [s for s in run if self._section(module_of(s)) < section]:
            return _Slot(self._after(earlier[-1]), above=1)
        return _Slot(self._line_above(run[0]), below=1)

    def _order(self, statement: Statement) -> tuple[object, ...]:
        names = (alias.node.evaluated_name for alias in aliases(statement))
        name = next(names, "*") if isinstance(statement, cst.ImportFrom) else None
        return statement_order(module_of(statement), name, self.style)

    def _first(self, where: Wanted) -> _Slot:
        """The place for a block's first import; in a notebook, in the cell that needs it."""
        cell = self._source.cell_start(where.before) if where.block is self.imports.root else 0
        body: list[Node] = list(getattr(where.block, "body", ()))
        first, *others = (s for s in body if self._tree.spot(s).start >= cell)
        is_documented = bool(others) and self._is_docstring(first)
        offset = self._line_above(others[0] if is_documented else first, with_comments=True)
        below = (
            2
            if where.block is self.imports.root
            and self._defines(others[0] if is_documented else first)
            else 1
        )
        if is_documented:
            blanks = _blank_lines(self._source.text[offset - 3 : offset])
            is_top = where.block is self.imports.root
            return _Slot(self._after(first), int(is_top), max(below - blanks, 0))
        return _Slot(offset, 0, below)

    def _section(self, module: str) -> int:
        package = package_of(module)
        if package in sys.stdlib_module_names:
            return _FUTURE if package == "__future__" else _STANDARD
        if not package:
            return _RELATIVE
        return _OWN if self._is_own(package) else _INSTALLED

    def _share_a_paragraph(self, *statements: Node) -> bool:
        start, end = sorted(self._tree.spot(statement).start for statement in statements)
        return "\n\n" not in self._source.text[start:end]

    def _defines(self, statement: Node) -> bool:
        return bool(_DEFINITION.match(self._source.blanked, self._tree.spot(statement).start))

    def _has_import(self, statement: Node) -> bool:
        return any(self._tree.within(statement, cst.Import, cst.ImportFrom))

    def _is_docstring(self, statement: Node) -> bool:
        spot = self._tree.spot(statement)
        return bool(re.fullmatch(r'\w*"+', self._source.blanked[spot.start : spot.end]))

    def _after(self, statement: Node) -> int:
        line = self._tree.enclosing(statement, cst.SimpleStatementLine)
        is_small = isinstance(statement, cst.BaseSmallStatement)
        return (
            self._source.line_end(self._tree.spot(line if line and is_small else statement).end) + 1
        )

    def _line_above(self, statement: Node, with_comments: bool = False) -> int:
        """The start of a statement's line, or of its comments unless they head the file."""
        start = comments.start_with_comments(self._tree, statement)
        above = self._source.blanked[:start]
        if above.strip() or (with_comments and self._source.text.endswith("\n\n", 0, start)):
            return start
        return self._source.line_start(self._tree.spot(statement).start)


def _appended(statement: Statement, names: list[str]) -> Iterator[Edit]:
    present = [alias.node for alias in aliases(statement)]
    for name in names:
        later = (node for node in present if name_order(node.evaluated_name) > name_order(name))
        yield Append(statement, (name,), next(later, None))


def _joined(added: list[tuple[_Slot, int, str]]) -> str:
    """New imports at one place, in order, with a blank line between sections."""
    (first, section, text), *others = added
    for _, following, lines in others:
        text, section = text + "\n" * (following != section) + lines, following
    return "\n" * first.above + text + "\n" * added[-1][0].below


def _blank_lines(text: str) -> int:
    """How many end the text, up to two."""
    return min(max(len(text) - len(text.rstrip("\n")) - 1, 0), 2)
