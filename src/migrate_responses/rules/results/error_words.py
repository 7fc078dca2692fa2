"""Code that knows an overlong prompt or a refused temperature by the words of chat's error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Step, Steps, Untied
from migrate_responses.flow.model import Use
from migrate_responses.queries import programs, testcode, unseen
from migrate_responses.rewrite.edits import Append, Replace, Verbatim, Wrap
from migrate_responses.rewrite.precedence import inner_span
from migrate_responses.syntax import nodes
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node


class _Wording(NamedTuple):
    of_chat: tuple[str, ...]  # the stretches of chat's error that programs look for
    new: str  # a stretch of the same error on Responses, as code
    whole: str  # that error, in lower case
    known: re.Pattern[bytes]  # a string by which a file knows that error already
    advice: str


_WORDINGS = (
    _Wording(
        ("context length", "maximum context", "messages resulted in", "reduce the length"),
        '"exceeds the context window"',
        "your input exceeds the context window of this model. please adjust your input",
        re.compile(rb"""(?m)^[^#\n]*["'][^"'\n]*(context window|context_length_exceeded)"""),
        'Test `error.code == "context_length_exceeded"`, which both APIs give.',
    ),
    _Wording(
        ("unsupported_value", "nly the default", "temperature' does not support"),
        '"is not supported with this model"',
        "unsupported parameter: 'temperature' is not supported with this model.",
        re.compile(rb"""(?mi)^[^#\n]*["'][^"'\n]*(unsupported.parameter|not supported with)"""),
        'Test `error.param == "temperature"`, which both APIs give.',
    ),
)
_ALSO: dict[type, str] = {cst.In: "or {} in ", cst.NotIn: "and {} not in "}
_DOCSTRING = re.compile(r':[ \t]*+\n\s*+r?("++)[ \t]*+\n(?!\s*+[]),}"+%.])')  # in blanked code
_SEARCHES = (".search", ".match", ".findall", ".compile", ".find", ".startswith")


def handlers(context: Context, site: Site) -> Steps:
    """Those of the modules that run together with the call's own."""
    own = context.tree.source(site.node).path
    for wording in _WORDINGS if context.graph.has_searches_left else ():
        for path in _paths(context, wording):
            if programs.run_together(context, path, own):
                yield from _widen_all(context, path, wording)


@remembered_for_the_project
def _paths(context: Context, wording: _Wording) -> list[str]:
    holding = (context.project.containing(words.encode()) for words in wording.of_chat)
    found = sorted({path for paths in holding for path in paths})
    unaware = (path for path in found if not wording.known.search(context.project.read(path)))
    sources = (context.graph.source(path) for path in unaware if not testcode.is_collected(path))
    return [source.path for source in sources if source and _offsets(source, wording)]


def _offsets(source: Source, wording: _Wording) -> list[int]:
    """Where the words stand in a string that is no docstring."""
    code = source.blanked
    found = (each.start() for each in re.finditer("|".join(wording.of_chat), source.text))
    return [at for at in found if code[at] == '"' and not _is_in_a_docstring(source, at)]


def _is_in_a_docstring(source: Source, at: int) -> bool:
    code, part = source.blanked, source.top.at(at)
    opening = _DOCSTRING.search(code, part.start, part.end) if part.definition else None
    return opening is not None and opening.start(1) <= at < opening.end(1)


@remembered
def _widen_all(context: Context, path: str, wording: _Wording) -> list[Step]:
    source = context.graph.source(path)
    strings = dict.fromkeys(_strings(context, source, wording) if source else ())
    steps = (step for string in strings for step in _widen(context, string, wording))
    return list(dict.fromkeys(steps))


def _strings(context: Context, source: Source, wording: _Wording) -> Iterator[Node]:
    for at in _offsets(source, wording):
        if root := context.graph.load_at(source, at):
            for spot in map(context.tree.spot, context.tree.within(root, cst.BaseString)):
                if spot.start <= at < spot.end and context.graph.knows(spot.node):
                    yield spot.node


def _widen(context: Context, words: Node, wording: _Wording) -> Steps:
    """Follow the words to each test that looks for them, under whatever name."""
    tree, graph = context.tree, context.graph
    listed = _list_of_alternatives(context, words)
    for value in graph.origins(words):
        for use in graph.uses(value):
            compared = nodes.comparison(tree, use.node) if use.kind == "compare" else None
            joint = (
                _ALSO.get(type(compared[1])) if compared and compared[0].left is use.node else None
            )
            callee = use.node.func if isinstance(use.node, cst.Call) else None
            if compared and joint and graph.origins(use.cell) == [value]:
                whole = _whole_test(context, compared[0], wording)
                gap = Verbatim(_gap_after(context, whole, joint.split()[0]))
                also = (gap, joint.format(wording.new), Verbatim(tree.text(compared[2])))
                yield Untied(Wrap(whole, (), also, loose=True))
            elif joint and listed:
                yield Untied(Append(listed, (wording.new,)))
            elif _is_a_plain_search(context, words, use):
                quote = cst.ensure_type(words, cst.SimpleString).quote
                wider = tree.text(words).removesuffix(quote) + f"|{wording.new[1:-1]}{quote}"
                yield Untied(Replace(words, (Verbatim(wider),)))
            elif joint or (callee and tree.text(callee).endswith(_SEARCHES)):
                message = "this looks for the words of chat's error, which Responses does not use"
                yield Problem("unsupported-read", words, message, fix=wording.advice, final=True)


def _gap_after(context: Context, test: Node, operator: str) -> str:
    """A new line if the test ends a line of a chain that has one for each term, else a space."""
    source, end = context.tree.source(test), inner_span(context.tree, test)[1]
    line = source.leading_to(end)
    is_continued = source.text[: end - len(line)].rstrip().endswith("\\")
    ends_the_line = not source.text[end : source.line_end(end)].strip()
    if line.lstrip().startswith(f"{operator} ") and ends_the_line and not is_continued:
        return "\n" + source.indent_at(end)
    return " "


def _whole_test(context: Context, test: cst.Comparison, wording: _Wording) -> Node:
    """The test, with its alternatives and with further demands that only chat's error meets."""
    tree, own = context.tree, test.comparisons[0]
    demanding = cst.And if isinstance(own.operator, cst.In) else cst.Or

    def words_in(node: Node) -> list[str | None]:
        if isinstance(node, cst.BooleanOperation):
            return words_in(node.left) + words_in(node.right)
        is_alike = isinstance(node, cst.Comparison) and tree.text(node.comparisons[0]) == tree.text(
            own
        )
        return [nodes.string(getattr(node, "left", None)) if is_alike else None]

    whole: Node = test
    while isinstance(outer := tree.parent(whole), cst.BooleanOperation):
        others = words_in(outer.right if outer.left is whole else outer.left)
        are_met = all(words and words.lower() in wording.whole for words in others)
        if None in others or (isinstance(outer.operator, demanding) and are_met):
            break
        whole = outer
    return whole


def _is_a_plain_search(context: Context, words: Node, use: Use) -> bool:
    """Whether the words are written as the pattern of an `re.search` whose match is only tested."""
    graph = context.graph
    if unseen.callee_roots(context, use) != {"re.search"} or use.call is None:
        return False
    is_the_pattern = use.call.arguments[0].cell.node is words
    uses = (each for match in graph.origins(use.call.result) for each in graph.uses(match))
    only_tested = all(each.kind in ("test", "compare") for each in uses)
    return isinstance(words, cst.SimpleString) and is_the_pattern and only_tested


def _list_of_alternatives(context: Context, words: Node) -> Node | None:
    """The display of strings that holds the words, if it is only ever iterated over."""
    graph, element = context.graph, context.tree.parent(words)
    display = context.tree.parent(element) if isinstance(element, cst.Element) else None
    if not isinstance(display, cst.List | cst.Tuple | cst.Set):
        return None
    uses = (use for value in graph.origins(display) for use in graph.uses(value))
    are_strings = all(nodes.string(each.value) is not None for each in display.elements)
    return display if are_strings and all(use.kind == "iterate" for use in uses) else None
