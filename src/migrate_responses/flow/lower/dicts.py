"""Recognise code that copies a dict or some of its keys, or that writes to one."""

from typing import NamedTuple

import libcst as cst

from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree


class Copy(NamedTuple):
    original: Node
    keys: list[str] | None = None  # None: all, less those dropped
    dropped: frozenset[str] = frozenset()


def copied(tree: Tree, node: cst.DictComp) -> Copy | None:
    """`{k: v for k, v in d.items() if ...}` and `{k: d[k] for k in ("a", "b")}`."""
    clause, key = node.for_in, tree.text(node.key)
    targets = [name.value for name in tree.within(clause.target, cst.Name)]
    if clause.inner_for_in:
        return None
    if (
        targets == [key]
        and isinstance(node.value, cst.Subscript)
        and (keys := strings(clause.iter))
    ):
        index, original = nodes.index_of(node.value), node.value.value
        return (
            Copy(original, keys) if nodes.dotted(index) == key and nodes.dotted(original) else None
        )
    method = clause.iter.func if isinstance(clause.iter, cst.Call) else None
    if targets != [key, tree.text(node.value)] or not isinstance(method, cst.Attribute):
        return None
    tests = [each.test for each in clause.ifs]
    on_key = [test for test in tests if nodes.is_variable_in(tree.text(test), key)]
    if method.attr.value != "items" or len(on_key) > 1:
        return None
    if not on_key:
        return Copy(method.value)
    test = on_key[0]
    compared = nodes.comparison(tree, test.left) if isinstance(test, cst.Comparison) else None
    named = strings(compared[2]) if compared and nodes.dotted(compared[0].left) == key else None
    if compared is None or named is None:
        return None
    if isinstance(compared[1], cst.NotIn | cst.NotEqual):
        return Copy(method.value, None, frozenset(named))
    return Copy(method.value, named) if isinstance(compared[1], cst.In | cst.Equal) else None


def strings(node: Node) -> list[str] | None:
    """The texts of a string literal, or of a display of them."""
    items = [element.value for element in getattr(node, "elements", ())] or [node]
    found = [text for text in map(nodes.string, items) if text is not None]
    return found if len(found) == len(items) else None


def is_written_to(tree: Tree, node: Node) -> bool:
    """Whether the dict that this expression gives is changed on the spot."""
    parent = tree.parent(node)
    if isinstance(parent, cst.Subscript):
        return getattr(tree.parent(parent), "target", None) is parent
    return isinstance(parent, cst.Attribute) and parent.attr.value in ("update", "setdefault")
