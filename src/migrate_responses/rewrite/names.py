"""The imports and private helpers that a file's edits call for, under names that are free."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import libcst as cst

from migrate_responses.rewrite import definitions
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Helper, Imported
from migrate_responses.rewrite.imports import SDK_PACKAGES, Alias, aliases, module_of, package_of
from migrate_responses.rewrite.placement import Insertion, Placement, Wanted
from migrate_responses.rewrite.scopes import Scopes
from migrate_responses.syntax.tree import Node

VARIABLE = re.compile(r"(?<![\w.])[^\W\d]\w*")
_BUILTIN = re.compile(r"(?<![\w.])(?:all|any|bool|dict|int|len|list|max|min|next|str)(?=[([])")


class Names:
    """Spell the same pieces twice: `additions` settles the names that were asked for before it."""

    def __init__(self, placement: Placement) -> None:
        self._placement, self._imports = placement, placement.imports
        self.tree, self.source = self._imports.tree, self._imports.source
        self.style = placement.style
        self._scopes = Scopes(self.tree)
        self._locals: dict[str, str] = {}  # for the dotted names that are newly imported
        self._wanted: dict[tuple[str, Node], dict[str, str]] = defaultdict(dict)
        self._first_uses: dict[tuple[str, Node], int] = {}
        self._helpers: dict[str, tuple[Helper, Node]] = {}  # each with its first user
        self._helper_names: dict[str, str] = {}

    def spell(self, piece: Imported | Helper, at: Node) -> str:
        if isinstance(piece, Imported):
            return self._imported(piece, at)
        if shared := self._placement.shared.get(piece.name):
            return self._imported(shared, self._placement.anchor(self._top_statement(at)), True)
        if piece.name in self._helper_names:
            return self._helper_names[piece.name]
        user = self._top_statement(at)
        known, first = self._helpers.get(piece.name, (piece, user))
        first = min(first, user, key=lambda node: self.tree.spot(node).start)
        needs = tuple(dict.fromkeys((*known.needs, *piece.needs)))
        for needed in needs:  # all users share one definition, so the first needs what any does
            self.spell(needed, first)
        merged = replace(known, features=known.features | piece.features, needs=needs)
        self._helpers[piece.name] = merged, first
        return piece.name

    def with_builtins(self, code: str, at: Node, at_top: bool = False) -> str:
        """The code, with other names for the builtins that the user's names hide there."""
        scope = self._imports.root if at_top else at

        def visible(found: re.Match[str]) -> str:
            is_hidden = self._scopes.shadows(found[0], scope) or self._bindings(found[0], scope)
            return self._imported(Imported("builtins", found[0]), at) if is_hidden else found[0]

        return _BUILTIN.sub(visible, code)

    def additions(self) -> tuple[list[Edit], list[Insertion]]:
        """The helpers and imports that were asked for."""
        added: dict[int, list[str]] = defaultdict(list)
        for name, (helper, user) in self._helpers.items():
            anchor = self._placement.anchor(user)
            code, needed_at = self._definition(helper, anchor), self._placement.above(user)
            for local in _candidates(name, name):
                renamed = re.sub(rf"\b{name}\b", local, code)
                if local not in self._taken:
                    added[self._placement.above(anchor)].append(renamed)
                elif not definitions.is_defined(self.source, local, renamed, needed_at):
                    continue
                self._helper_names[name] = local
                break
        return self._placement.add(self._needed(), added)

    @property
    def blocks(self) -> set[Node]:
        """Those that gain an import."""
        return {where.block for where, names in self._needed().items() if names}

    @property
    def is_renamed(self) -> bool:
        return any(name != local for name, local in self._helper_names.items())

    def _needed(self) -> dict[Wanted, dict[str, str]]:
        """The new imports, less those in a block that the whole module gets anyway."""
        root, wanted = self._imports.root, {}
        for (module, block), names in self._wanted.items():
            everywhere = {} if block is root else self._wanted.get((module, root), {})
            own = {name: local for name, local in names.items() if name not in everywhere}
            wanted[Wanted(module, block, self._first_uses[module, block])] = own
        return wanted

    @cached_property
    def _taken(self) -> set[str]:
        return set(VARIABLE.findall(self.source.blanked))

    def _top_statement(self, at: Node) -> Node:
        return [at, *self.tree.ancestors(at)][-2]

    def _bindings(self, local: str, at: Node) -> list[Alias]:
        return [a for s in self._imports.in_scope(at) for a in aliases(s) if a.local == local]

    def _imported(self, piece: Imported, at: Node, at_top: bool = False) -> str:
        block: Node = self._imports.root
        offset = self.tree.spot(self._top_statement(at)).start
        wanted, home = f"{piece.module}.{piece.name}", None if at_top else self._home(piece, at)
        statements = self._imports.before(block, offset)
        if home:
            block, offset = home
            statements += self._imports.before(block, offset)
        for alias in (alias for statement in statements for alias in aliases(statement)):
            if alias.dotted in (wanted, piece.module) and self._means(alias, at):
                return alias.local if alias.dotted == wanted else f"{alias.local}.{piece.name}"
        if wanted not in self._locals:
            taken = self._taken.union(self._locals.values())
            prefix = "OpenAI" if piece.name[0].isupper() else package_of(piece.module) + "_"
            names = _candidates(piece.name, prefix.lstrip("_") + piece.name)
            self._locals[wanted] = next(name for name in names if name not in taken)
        key = piece.module, block
        self._wanted[key][piece.name] = self._locals[wanted]
        self._first_uses[key] = min(offset, self._first_uses.get(key, offset))
        return self._locals[wanted]

    def _means(self, alias: Alias, at: Node) -> bool:
        """Whether the local name surely stands for what it imports."""
        others = self._bindings(alias.local, at)
        is_alone = all(other.dotted == alias.dotted for other in others)
        return is_alone and not self._scopes.shadows(alias.local, at)

    def _home(self, piece: Imported, at: Node) -> tuple[Node, int] | None:
        """The block for an import that must be conditional or local, and where it is needed."""
        imports, start = self._imports, self.tree.spot(at).start
        if piece.replaces:
            if self._scopes.shadows(piece.replaces, at):
                raise CannotRewrite(at, f"`{piece.replaces}` is not only bound by its import")
            near = [alias.statement for alias in self._bindings(piece.replaces, at)]
        elif not imports.may_lack_sdk or not (piece.file or package_of(piece.module) == "openai"):
            return None
        else:
            near = [
                statement
                for statement in imports.in_scope(at)
                if package_of(module_of(statement)) in SDK_PACKAGES
                and self.tree.spot(statement).end <= start
                and not imports.is_for_types(statement)
            ]
        # An import in another branch does not run on the way here.
        near = [each for each in near if self.tree.holds(imports.block_of(each), at)] or near
        blocks = [imports.block_of(statement) for statement in near]
        if not near and not piece.replaces:
            blocks = self._paths_to(at)
        if not blocks or imports.root in blocks or not isinstance(blocks[0], cst.IndentedBlock):
            return None
        return blocks[0], max([start, *(self.tree.spot(statement).end for statement in near[:1])])

    def _paths_to(self, at: Node) -> list[Node]:
        """The branches around a node within its function, the nearest first, and then its body."""
        tree, function = self.tree, self.tree.enclosing(at, cst.FunctionDef)
        if function is None or not tree.holds(function.body, at):
            return []
        branches = [
            block
            for block in tree.ancestors(at)
            if isinstance(block, cst.IndentedBlock)
            and isinstance(tree.parent(block), cst.If | cst.Else | cst.MatchCase)
            and tree.enclosing(block, cst.FunctionDef, cst.ClassDef) is function
        ]
        return [*branches, function.body]

    def _definition(self, helper: Helper, user: Node) -> str:
        def name_of(module: str, name: str) -> str:
            if module:
                return self._imported(Imported(module, name), user, at_top=True)
            if shared := self._placement.shared.get(name):
                return self._imported(shared, user, at_top=True)
            return self._helper_names.get(name, name)

        code = self.with_builtins(helper.source(helper.features), user, at_top=True)
        return definitions.write(code, name_of, self.style, self._imports.may_lack_sdk)


def _candidates(name: str, alternative: str) -> Iterator[str]:
    yield from dict.fromkeys((name, alternative))
    yield from (f"{alternative}_{number}" for number in itertools.count(2))
