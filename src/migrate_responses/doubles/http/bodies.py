"""The canned JSON of a chat completion becomes that of a response."""

from collections.abc import Iterable, Iterator

from migrate_responses.doubles.objects import members
from migrate_responses.doubles.objects.nesting import ITEM, Opener, Term
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Needs, Steps, Then
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Constant, Container, Outside, Value, call_of
from migrate_responses.queries import kinds, reads, testcode
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Replace, Template
from migrate_responses.rules.common.helpers import CUT_SHORT
from migrate_responses.rules.results.usage import RENAMED as RENAMED_USAGE
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_UNSEEN = "the source does not show what this reply holds"


def of_responses(context: Context, responses: Iterable[Value]) -> Steps:
    """Rewrite the JSON of these doubles of an HTTP response."""
    for response in members.entered(context, list(responses)):
        for value in _json_of(context, response):
            yield from body(context, value)


def _json_of(context: Context, response: Value) -> list[Value]:
    if isinstance(response, Outside) and not isinstance(response, Mock):
        call = response.use.call if response.use else None
        if members.is_an_error(context, response):
            return []
        if call is None or response.root != "httpx.Response":
            return [response]
        given = {a.name: context.present(a.cell) for a in call.arguments}
        found, texts = given.get("json", []), given.get("text", []) + given.get("content", [])
    else:
        found = members.results_of(context, [response], "json")
        texts = [v for name in ("text", "content") for v in members.member(context, response, name)]
    for text in texts:
        if dumped := call_of(text, "json.dumps"):
            found += context.present(dumped.positional[0].cell)
        elif text.node and "choices" in str(getattr(text, "value", "choices")):
            found += [] if isinstance(text, Mock) else [Value(text.node)]
    return list(dict.fromkeys(found))


def body(context: Context, value: Value) -> Steps:
    """Check that the JSON can be rewritten, and then do that once for all who share it."""
    if value.node is None or isinstance(value, Constant) or members.is_an_error(context, value):
        return
    if isinstance(value, Mock) and not members.names(context, value):
        return
    if not isinstance(value, Container) or options.of_dict(context, value).unseen:
        raise CannotRewrite(value.node, _UNSEEN)
    edits = tuple(_edits(context, value))
    if edits:
        yield from _readers(context, value)
        yield Then(_make, edits)


def _make(context: Context, edits: tuple[Edit, ...]) -> Steps:
    yield from edits


def _readers(context: Context, reply: Container) -> Steps:
    """Code that reads the dict's chat fields has to be a reader of a post that moves with it."""
    for use in context.graph.uses(reply):
        read = reads.by_key(context, use) or use
        if read.key in ("choices", "usage"):
            sites = kinds.sources(context, use.cell, "body").sites
            if not sites:
                raise CannotRewrite(use.node, "this also reads the reply, and stays as it is")
            yield from (Needs(site, use.node) for site in sites)


def _edits(context: Context, reply: Container) -> Iterator[Edit]:
    fields = options.of_dict(context, reply)
    for option in fields["choices"]:
        yield from _choices(context, option)
        yield from (Replace(each.value, ('"response"',)) for each in fields["object"])
    for option in fields["usage"]:
        for counts in context.present(option.cell):
            if not isinstance(counts, Container) or not testcode.holds(context, counts.node):
                raise CannotRewrite(option.node, _UNSEEN)
            named = (o for o in options.of_dict(context, counts) if o.name in RENAMED_USAGE)
            yield from (each.rename(RENAMED_USAGE[each.name]) for each in named)


def _choices(context: Context, option: Option) -> Iterator[Edit]:
    opener = Opener(context, option.node)
    only = opener.fields(Term(option.value)).get(ITEM)
    choice = opener.fields(only) if only else {}
    message = opener.fields(choice["message"]) if "message" in choice else {}
    if "content" not in message or nodes.is_none(message["content"].code):
        raise CannotRewrite(option.value, "a reply without text has no equivalent here")
    for name in message.keys() - {"content", "role"}:
        if not nodes.is_none(message[name].code):
            raise CannotRewrite(message[name].code, f"`{name}` has no rewrite in a reply's JSON")
    part: Template = ('{"type": "output_text", "text": ', message["content"].code, "}")
    yield option.rename("output")
    yield Replace(option.value, ('[{"type": "message", "content": [', *part, "]}]"))
    if "finish_reason" in choice:
        yield from _finish_reason(option, choice["finish_reason"].code)
    yield from opener.edits


def _finish_reason(choices: Option, reason: Node) -> Iterator[Edit]:
    if not nodes.is_literal(reason):
        table = ", ".join(f'"{old}": {{"reason": "{new}"}}' for old, new in CUT_SHORT.items())
        yield choices.add("incomplete_details", f"{{{table}}}.get(", reason, ")")
    elif new := CUT_SHORT.get(nodes.string(reason) or ""):
        yield choices.add("incomplete_details", f'{{"reason": "{new}"}}')
