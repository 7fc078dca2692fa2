"""The import statements in the parsed parts of one file."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.syntax import nodes
from migrate_responses.syntax.imports import in_code
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node, Tree

Statement = cst.Import | cst.ImportFrom
SDK_PACKAGES = ("openai", "langchain_openai")  # importing one of these loads the SDK


class Alias(NamedTuple):
    statement: Statement
    node: cst.ImportAlias
    local: str
    dotted: str  # what the local name stands for


def module_of(statement: Statement) -> str:
    if isinstance(statement, cst.Import):
        return statement.names[0].evaluated_name
    return "." * len(statement.relative) + (nodes.dotted(statement.module) or "")


def package_of(module: str) -> str:
    return module.partition(".")[0]


def aliases(statement: Statement) -> Iterator[Alias]:
    for node in () if isinstance(statement.names, cst.ImportStar) else statement.names:
        name, alias = node.evaluated_name, node.evaluated_alias
        if isinstance(statement, cst.ImportFrom):
            yield Alias(statement, node, alias or name, f"{module_of(statement)}.{name}")
        else:
            bound = name if alias else package_of(name)
            yield Alias(statement, node, alias or bound, bound)


def is_lazy(source: Source) -> bool | None:
    """Whether the file imports the SDK only on some paths; None if it does on none."""
    starts = [each.start for each in in_code(source.blanked) if each.package in SDK_PACKAGES]
    leads = (source.leading_to(start).rstrip(" ") or source.indent_at(start) for start in starts)
    return all(lead[:1].isspace() or lead.endswith(":") for lead in leads) if starts else None


class Imports:
    def __init__(self, tree: Tree, source: Source, may_lack_sdk: bool = False) -> None:
        """`may_lack_sdk` says that the file must load where the SDK is not installed."""
        self.may_lack_sdk = may_lack_sdk or bool(is_lazy(source))
        parts = tree.parts[source]
        self.tree, self.source, self.root = tree, source, cst.ensure_type(parts[0], cst.Module)
        self.all: list[Statement] = [
            statement
            for part in parts
            for statement in tree.within(part, cst.BaseSmallStatement)
            if isinstance(statement, Statement)
        ]
        self.all.sort(key=lambda statement: tree.spot(statement).start)
        self._by_block: dict[Node, list[Statement]] = defaultdict(list)
        self._by_function: dict[Node | None, list[Statement]] = defaultdict(list)
        for statement in self.all:
            self._by_block[self.block_of(statement)].append(statement)
            self._by_function[tree.enclosing(statement, cst.FunctionDef)].append(statement)

    def block_of(self, statement: Node) -> Node:
        return self.tree.enclosing(statement, cst.BaseSuite) or self.root

    def before(self, block: Node, offset: int) -> list[Statement]:
        """The imports directly in the block that have run by this point."""
        return [s for s in self._by_block.get(block, ()) if self.tree.spot(s).end <= offset]

    def in_scope(self, at: Node) -> list[Statement]:
        """The imports of the functions around a node and of the module, the nearest first."""
        functions = (n for n in self.tree.ancestors(at) if isinstance(n, cst.FunctionDef))
        return [s for scope in (*functions, None) for s in self._by_function.get(scope, ())]

    def is_for_types(self, statement: Statement) -> bool:
        guard = self.tree.parent(self.block_of(statement))
        return isinstance(guard, cst.If) and self.tree.text(guard.test).endswith("TYPE_CHECKING")
