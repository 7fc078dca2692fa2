"""Which names the code binds, other than by importing them."""

import libcst as cst

from migrate_responses.syntax.tree import Node, Tree

_SCOPES = (cst.FunctionDef, cst.Lambda, cst.ClassDef, cst.Module)
_TARGETS = (cst.AssignTarget, cst.AnnAssign, cst.AugAssign, cst.For, cst.CompFor, cst.NamedExpr)
_UNPACKING = (cst.Tuple, cst.List, cst.Element, cst.StarredElement)
_NAMED = (cst.Param, cst.AsName, cst.MatchAs, cst.MatchStar)


class Scopes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._bound: dict[Node, set[str]] = {}

    def shadows(self, name: str, at: Node) -> bool:
        """Whether a variable, parameter or definition that is visible there has this name."""
        scopes = [node for node in (at, *self._tree.ancestors(at)) if isinstance(node, _SCOPES)]
        visible = [scopes[0], *(s for s in scopes[1:] if not isinstance(s, cst.ClassDef))]
        return any(name in self._names(scope) for scope in visible)

    def _names(self, scope: Node) -> set[str]:
        if scope not in self._bound:
            tree = self._tree
            bound = {
                name.value for name in tree.within(scope, cst.Name) if self._binder(name) is scope
            }
            if isinstance(scope, cst.Module):
                parts = tree.source(scope).top.inner
                bound.update(part.definition.name for part in parts if part.definition)
            self._bound[scope] = bound
        return self._bound[scope]

    def _binder(self, name: cst.Name) -> Node | None:
        """The scope in which this mention binds the name, if it does."""
        tree = self._tree
        node: Node = name
        while isinstance(parent := tree.parent(node), _UNPACKING):
            node = parent
        if isinstance(parent, _TARGETS):
            binds = parent.target is node
        elif isinstance(parent, (*_NAMED, cst.FunctionDef, cst.ClassDef)):
            binds = parent.name is node and not isinstance(tree.parent(parent), cst.ImportAlias)
        else:
            return None
        return tree.enclosing(parent, *_SCOPES) if binds else None
