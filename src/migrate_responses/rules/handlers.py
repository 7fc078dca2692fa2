"""Code that knows an overlong prompt by the words of chat's error, which Responses words anew."""

import re
from collections.abc import Iterator

import libcst as cst

from migrate_responses.rewrite.edits import Append, Wrap
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.doubles import testcode
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Problem, Step, Steps, Untied
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_CHAT_WORDS = "maximum context length"
_NEW_WORDS = '"exceeds the context window"'
_KNOWS_BOTH = re.compile(rb"context window|context_length_exceeded")
_SEARCHES = (".search", ".match", ".findall", ".compile", ".find", ".startswith")


def handlers(context: Context, site: Site) -> Steps:
    """Those of the call's own module, and of the modules that it names or that name it."""
    own = context.tree.source(site.node).path
    for path in _paths(context):
        if path == own or _names(context, path, own) or _names(context, own, path):
            yield from _widen_all(context, path)


@remembered
def _paths(context: Context) -> list[str]:
    found = context.project.containing(_CHAT_WORDS.encode())
    unaware = (path for path in found if not _KNOWS_BOTH.search(context.project.read(path)))
    return [path for path in unaware if not testcode.is_collected(path)]


def _names(context: Context, path: str, other: str) -> bool:
    name = re.escape(testcode.module_name(other)).encode()
    return bool(re.search(rb"(?:from|import) [\w., ]*\b%s\b" % name, context.project.read(path)))


@remembered
def _widen_all(context: Context, path: str) -> list[Step]:
    source = context.graph.loader.source(path)
    strings = _strings(context, source) if source else ()
    return [step for string in strings for step in _widen(context, string)]


def _strings(context: Context, source: Source) -> Iterator[Node]:
    for found in re.finditer(_CHAT_WORDS, source.text):
        if root := context.graph.loader.load_at(source, found.start()):
            for spot in map(context.tree.spot, context.tree.within(root, cst.SimpleString)):
                if spot.start <= found.start() < spot.end:
                    yield spot.node


def _widen(context: Context, words: Node) -> Steps:
    tree = context.tree
    parent = tree.parent(words)
    outer = tree.parent(parent) if parent else None
    if isinstance(parent, cst.Comparison) and parent.left is words:
        test = parent.comparisons[0]
        also = {cst.In: f" or {_NEW_WORDS} in ", cst.NotIn: f" and {_NEW_WORDS} not in "}
        if joint := also.get(type(test.operator)):
            yield Untied(Wrap(parent, (), (joint, test.comparator), loose=True))
    elif isinstance(parent, cst.Element) and outer:
        yield Untied(Append(outer, (_NEW_WORDS,)))
    elif isinstance(outer, cst.Call) and tree.text(outer.func).endswith(_SEARCHES):
        message = "this looks for the words of chat's error, which Responses does not use"
        yield Problem("unsupported-read", words, message, final=True)
