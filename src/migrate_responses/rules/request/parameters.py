"""Keywords that stay, keywords that are renamed, and keywords that Responses lacks."""

from dataclasses import replace

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.flow.model import Constant, Container, Value
from migrate_responses.flow.queries import paths, reflection
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import Imported, Wrap, text
from migrate_responses.rules.client import endpoints
from migrate_responses.rules.common import keys
from migrate_responses.sdk import providers
from migrate_responses.settings import DROPPABLE
from migrate_responses.syntax import nodes

# The same on both, each with the first SDK whose `create` and `parse` take it.
SHARED = {
    **dict.fromkeys(
        ("temperature", "top_p", "metadata", "stream", "parallel_tool_calls"), "1.66.0"
    ),
    **dict.fromkeys(("extra_headers", "extra_query", "timeout"), "1.66.0"),
    **dict.fromkeys(providers.TRACING_KEYWORDS, "1.66.0"),
    "service_tier": "1.97.1",
    "safety_identifier": "1.99.1",
    "prompt_cache_key": "1.99.1",
    "prompt_cache_retention": "2.8.0",
    "prompt_cache_options": "3.77.0",
    "moderation": "3.77.0",
}
# Only on chat, each with the values that change nothing.
CHAT_ONLY: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "stop": ([],),
    "seed": (),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "prediction": (),
    "modalities": (["text"],),
    "audio": (),
    "web_search_options": (),
}


def shared(context: Context, request: Request, option: Option) -> Steps:
    version = SHARED[option.name]
    if option.name == "extra_query":
        yield from endpoints.query(context, [option])
    is_late = request.site.method == "stream" and version in ("1.97.1", "1.99.1")
    yield Floor("1.109.1" if is_late else version)


def model(context: Context, request: Request, option: Option) -> Steps:
    for name in sorted(context.graph.strings(option.cell)):
        written = (c.node for c in context.constants(option.cell) if c.value == name and c.node)
        node = next(written, option.node)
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
    idle = CHAT_ONLY[option.name]
    reflection.find_writers(context.graph, option.cell)
    flag = f"--drop {option.name}" if option.name in DROPPABLE else None
    for value in context.present(option.cell):
        if _plain(context, value) in idle:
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
    yield from keys.remove(context, option)


def reasoning_effort(context: Context, request: Request, option: Option) -> Steps:
    if not context.present(option.cell):
        yield from keys.remove(context, option)
        return
    yield from keys.rename(context, option, "reasoning", same_value=False)
    guard, name = "", nodes.dotted(option.value)
    if context.may_be_absent(option.cell):
        guard = f" if {name} else None" if name else ""
        yield Floor("1.66.0" if name else "1.109.1")  # which leaves out a nested NOT_GIVEN
    yield Wrap(option.value, ('{"effort": ',), (f"}}{guard}",))


def not_nullable(context: Context, request: Request, option: Option) -> Steps:
    """`user` and `top_logprobs` may be None on chat, but not on Responses."""
    if option.name == "top_logprobs":
        yield Floor("1.109.1" if request.site.method == "stream" else "1.97.1")
    if not context.present(option.cell):
        yield from keys.remove(context, option)
    elif any(
        isinstance(v, Constant) and v.value is None for v in context.graph.origins(option.cell)
    ):
        yield from keys.changes(context, option)
        yield Wrap(option.value, (), (" or ", Imported("openai", "omit")), loose=True)
        yield Floor("2.0.0")


def logprobs(context: Context, request: Request, option: Option) -> Steps:
    values = context.present(option.cell)
    wanted = [value for value in values if _plain(context, value) is not False]
    if not wanted:
        yield from keys.remove(context, option)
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
        yield from keys.remove(context, option)
    for value in kept:
        yield Floor("1.99.2")
        for usage in options.of_dict(context, value)["include_usage"]:
            yield from keys.remove(context, usage)


def extra_body(context: Context, request: Request, option: Option) -> Steps:
    """It goes to the server unchecked, so may hold only what both APIs take."""
    for value in context.present(option.cell):
        body = options.of_dict(context, value) if isinstance(value, Container) else None
        if body is None or body.unseen:
            message = "`extra_body` may hold fields that only Chat Completions takes"
            yield Problem("unseen-options", option.node, message, final=True)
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
