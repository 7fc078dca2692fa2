"""Keywords that stay, keywords that are renamed, and keywords that Responses lacks."""

from dataclasses import replace

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, is_absent
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Constant, Container, Value, is_none
from migrate_responses.flow.queries import paths, reflection
from migrate_responses.queries import deployed, effects, signs, spelled, unseen
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Imported,
    Items,
    Operand,
    Replace,
    Wrap,
    text,
)
from migrate_responses.rules.client import endpoints, live_tests
from migrate_responses.rules.common import keys, removing
from migrate_responses.sdk import providers
from migrate_responses.sdk.keywords import CHAT_ONLY, SHARED, first_sdk
from migrate_responses.settings import DROPPABLE
from migrate_responses.syntax import nodes


def shared(context: Context, request: Request, option: Option) -> Steps:
    if option.name == "extra_query":
        yield from endpoints.query(context, [option])
    yield from floor(request, option)


def floor(request: Request, option: Option) -> Steps:
    """The SDK that first took this keyword, if Responses began without it."""
    if version := first_sdk(option.name, request.site.method):
        yield Floor(version)


def model(context: Context, request: Request, option: Option) -> Steps:
    for sign in signs.suggested(context, option.cell):
        if providers.matches(sign.text, providers.CHAT_ONLY_MODELS):
            message = f"{sign.where}, names a model that only Chat Completions serves"
            yield Problem("chat-only-model", option.node, message, final=True)
    for word, written_at in spelled.words(context, option.cell):
        if providers.matches(word, providers.CHAT_ONLY_MODELS):
            message = f"`{word}` may be chosen, and names a model that only Chat Completions serves"
            yield Problem("chat-only-model", written_at, message, final=True)
    in_use = deployed.strings(context, option)
    for name in sorted(context.graph.strings(option.cell)):
        written = (c.node for c in context.constants(option.cell) if c.value == name and c.node)
        node = next(written, option.node)
        if name not in in_use and not live_tests.really_sends(context, node, request.site):
            continue
        if providers.matches(name, providers.CHAT_ONLY_MODELS):
            message = f"{context.code(node)} is served by Chat Completions only"
            yield Problem("chat-only-model", node, message, final=True)
        elif name.startswith("ft:"):
            message = "a fine-tuned model may follow its training less closely on Responses"
            yield Problem("fine-tuned-model", node, message, severity="note")
        elif providers.matches(name, providers.REASONING_MODELS):
            for top_p in request.options["top_p"]:
                if any(constant.value == 1 for constant in context.constants(top_p.cell)):
                    message = "Responses may refuse an explicit `top_p=1` while the model reasons"
                    yield Problem("top-p-with-reasoning", top_p.node, message, severity="note")


def chat_only(context: Context, request: Request, option: Option) -> Steps:
    return lacking(context, option, option.name)


def lacking(context: Context, option: Option, keyword: str) -> Steps:
    """Remove an option that stands for one of the keywords that Responses lacks."""
    idle = CHAT_ONLY[keyword]
    reflection.find_writers(context.graph, option.cell)
    flag = f"--drop {keyword}" if keyword in DROPPABLE else None
    for value in context.present(option.cell):
        if _plain(context, value) in idle:
            continue
        if not paths.can_arrive(context.graph, value, option.cell):
            continue
        trail = paths.trail(value, option.cell)
        if isinstance(value, Constant | Container) and value.node:
            message = f"Responses has no `{option.name}`, which gets {context.code(value.node)}"
            yield Problem(
                "unsupported-parameter", option.node, message, flag, trail=trail, final=True
            )
        elif unseen.is_only_from_other_projects(context, value) and not (
            flag and context.settings.grants(flag)
        ):
            causes = unseen.source(context, value, option.cell, "public-api", f"`{option.name}`")
            yield from (replace(problem, final=True) for problem in causes)
        else:
            message = f"Responses has no `{option.name}`, and its value here is not known"
            yield Problem(
                "unsupported-parameter", option.node, message, flag, trail=trail, final=True
            )
    yield from removing.remove(context, option)
    yield from removing.ignored_parameter(context, option)


def reasoning_effort(context: Context, request: Request, option: Option) -> Steps:
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    yield from keys.rename(context, option, "reasoning", same_value=False)
    guard, name = "", nodes.dotted(option.value)
    if name and options.may_be_absent(context, option) and not effects.acts(context, option.value):
        guard = f" if {name} else None"
    else:
        yield from nested_marker(context, option)
    yield Wrap(option.value, ('{"effort": ',), (f"}}{guard}",))


def nested_marker(context: Context, option: Option) -> Steps:
    """The value moves into a dict, where older SDKs fail on NOT_GIVEN."""
    if any(is_absent(v) and not is_none(v) for v in context.graph.origins(option.cell)):
        yield Floor("1.109.1")


def not_nullable(context: Context, request: Request, option: Option) -> Steps:
    """`user` and `top_logprobs` may be None on chat, but not on Responses."""
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    yield from floor(request, option)
    if not options.may_be_none(context, option):
        return
    yield from keys.changes(context, option)
    if request.site.resources:
        yield Wrap(option.value, (), (" or ", Imported("openai", "NOT_GIVEN")), loose=True)
    else:
        yield from _only_if_set(context, option)


def _only_if_set(context: Context, option: Option) -> Steps:
    """JSON has no marker for absence, so the key itself must be left out."""
    value, tree = option.value, context.tree
    if effects.acts(context, value):
        raise CannotRewrite(option.node, f"`{option.name}` may be None, which Responses refuses")
    only = (f'({{"{option.name}": ', value, "} if ", Operand(value), " else {})")
    statement = tree.enclosing(option.node, cst.Assign)
    if option.is_item:
        yield Items(option.node, (("**", *only),))
    elif statement and isinstance(option.node, cst.Subscript):
        yield Replace(statement, (option.node.value, ".update", *only))
    else:
        raise CannotRewrite(option.node, f"`{option.name}` may be None, which Responses refuses")


def logprobs(context: Context, request: Request, option: Option) -> Steps:
    is_off = nodes.is_literal(option.value) and not nodes.literal(option.value)
    if is_off or options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    yield Floor("1.92.0")
    yield from keys.rename(context, option, "include", same_value=False)
    if nodes.is_literal(option.value):
        yield text(option.value, '["message.output_text.logprobs"]')
    else:
        yield Wrap(option.value, ('["message.output_text.logprobs"] if ',), (" else []",), True)


def stream_options(context: Context, request: Request, option: Option) -> Steps:
    """Usage now arrives unasked; only `include_obfuscation` is still an option."""
    kept = []
    for value in context.present(option.cell):
        if not isinstance(value, Container) or options.of_dict(context, value).unseen:
            yield from unseen.source(
                context, value, option.cell, "unseen-options", "`stream_options`"
            )
        elif options.of_dict(context, value)["include_obfuscation"]:
            kept.append(value)
    if not kept:
        yield from removing.remove(context, option)
    for value in kept:
        yield Floor("1.99.9")
        for usage in options.of_dict(context, value)["include_usage"]:
            yield from removing.remove(context, usage)


def extra_body(context: Context, request: Request, option: Option) -> Steps:
    """It goes to the server unchecked, so may hold only what both APIs take."""
    for value in context.present(option.cell):
        body = options.of_dict(context, value) if isinstance(value, Container) else None
        if body is None or body.unseen:
            message = "`extra_body` may hold fields that only Chat Completions takes"
            yield Problem("unseen-options", option.node, message)
        for field in body or ():
            if field.name not in (*SHARED, "user"):
                kind = "On Your Data" if field.name == "data_sources" else f"`{field.name}`"
                message = f"{kind} in `extra_body` is not part of Responses"
                yield Problem("unsupported-parameter", field.node, message, final=True)


def unknown(context: Context, request: Request, option: Option) -> Steps:
    """A key of the caller's own is fine if it is taken out of the dict on the way."""
    uses = (use for each in request.options.dicts for use in context.graph.uses(each))
    if option.home is None or not any(use.key == option.name for use in uses):
        message = f"`{option.name}` is not a keyword of the OpenAI SDK's chat methods"
        yield Problem("unsupported-parameter", option.node, message, final=True)


def _plain(context: Context, value: Value) -> object:
    """The Python value of a constant, or of a container of constants; else the value itself."""
    if isinstance(value, Constant):
        return value.value
    if not isinstance(value, Container):
        return value
    entries = context.graph.entries(value)
    if value.keyed:
        return value if entries else {}
    items = (item for entry in entries for item in context.graph.origins(entry.value))
    return [item.value if isinstance(item, Constant) else item for item in items]
