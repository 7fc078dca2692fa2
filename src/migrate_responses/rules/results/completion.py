"""The result, its choice and its message, which are all one `Response` now."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Adaptable, Floor, Reshapes, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import effects, kinds
from migrate_responses.rewrite.edits import CannotRewrite, Known, Operand, Replace, Template, Wrap
from migrate_responses.rules.common import adapting, helpers
from migrate_responses.rules.results import (
    aliases,
    choices,
    reading,
    sharing,
    tool_calls,
    whole_objects,
)
from migrate_responses.rules.results import text as texts
from migrate_responses.rules.results.reading import Shape, renames, same
from migrate_responses.rules.results.usage import USAGE
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def _choices(context: Context, use: Use) -> Steps:
    return choices.choices(context, use, "result", CHOICES, (aliases.operand(use), ".output"))


def _created(context: Context, use: Use) -> Steps:
    yield from reading.rename(context, use, "result", "created_at")
    yield Wrap(use.node, ("int(",), (")",))


def _message(context: Context, use: Use) -> Steps:
    in_place = Then(_collapsed_message, use)
    found = kinds.sources(context, use.cell, "choice")
    uses = (each for value in context.graph.results(use) for each in context.graph.uses(value))
    is_a_tests = any(whole_objects.is_compared_with_a_double(context, u, "message") for u in uses)
    if found.is_dumped or is_a_tests or any(site.method != "create" for site in found.sites):
        yield in_place
    else:
        yield Adaptable("history", in_place, Then(_converted_message, use))


def _collapsed_message(context: Context, use: Use) -> Steps:
    tree, base = context.tree, reading.base(use)
    yield Then(sharing.exclusive, use.cell, "choice")
    alias, test = nodes.assigned_name(tree, use.node), nodes.presence_test(tree, use.node)
    edits = aliases.collapse(context, use.node, base)
    if alias and (name := tool_calls.variable(context, alias)):
        edits[-1] = tool_calls.declare(context, alias, name)
    elif test and reading.is_only_tested(context, test[0]) and not any(tree.within(base, cst.Call)):
        present = (Operand(base), ".output")
        edits = [Known(*test, present if test[1] else ("not ", *present))]
    yield from edits
    yield from reading.follow(context, use, MESSAGE)


def _converted_message(context: Context, use: Use) -> Steps:
    found = kinds.sources(context, use.cell, "choice")
    name = "to_legacy_message" if found.offer("functions") else "to_message"
    convert = adapting.function(context, name, use.node)
    yield from tool_calls.one_form(context, use, found)
    yield from reading.replace(context, use, "choice", convert, "(", reading.base(use), ")")
    yield adapting.noted(context, name, use.node)


def _finish_reason(context: Context, use: Use) -> Steps:
    tree, base = context.tree, reading.base(use)
    found = kinds.sources(context, use.cell, "choice")
    compared = nodes.comparison(tree, use.node)
    name = nodes.string(compared[2]) if compared else None
    root = aliases.root_of(context, base)
    if compared and isinstance(compared[1], cst.Equal) and name in helpers.CUT_SHORT:
        is_alone = tree.source(use.node).blanked.count("finish_reason") == 1
        if is_alone and isinstance(root, cst.Name) and _is_whole_test(context, compared[0]):
            yield Then(sharing.exclusive, use.cell, "choice")
            reason = f'.incomplete_details.reason == "{helpers.CUT_SHORT[name]}"'
            yield Replace(compared[0], (base, ".incomplete_details and ", root, reason))
            return
    yield from tool_calls.one_form(context, use, found)
    helper = helpers.finish_reason(found.may_call(), found.may_offer_custom(), may_fail=True)
    rename = '.replace("tool_calls", "function_call")' if found.offer("functions") else ""
    yield from reading.replace(context, use, "choice", helper, "(", reading.base(use), f"){rename}")


def _is_whole_test(context: Context, test: cst.Comparison) -> bool:
    parent = context.tree.parent(test)
    return nodes.is_tested(context.tree, test) and not isinstance(parent, cst.UnaryOperation)


def _logprobs(context: Context, use: Use) -> Steps:
    if not kinds.sources(context, use.cell, "choice").offer("logprobs"):
        yield reading.unsupported(context, use, "a choice of a call that asks for none")
    yield Then(sharing.exclusive, use.cell, "choice")
    if (test := nodes.presence_test(context.tree, use.node)) and _always_has_logprobs(context, use):
        present = (helpers.LOGPROBS, "(", reading.base(use), ")")
        yield Known(*test, present if test[1] else ("not ", *present))
        return
    yield from aliases.collapse(context, use.node, reading.base(use))
    yield from reading.follow(context, use, LOGPROBS)


def _always_has_logprobs(context: Context, use: Use, kind: kinds.Kind = "choice") -> bool:
    sites = kinds.sources(context, use.cell, kind).sites
    return all(r.strings("logprobs") == {"True"} for site in sites for r in site.requests)


def _logprobs_tested(context: Context, use: Use) -> Steps:
    if _always_has_logprobs(context, use, "logprobs"):
        return
    yield reading.unsupported(context, use, "`logprobs`, which is None when it is not asked for,")


def _tokens(context: Context, use: Use) -> Steps:
    yield Floor("1.92.0")
    yield from reading.replace(
        context, use, "logprobs", helpers.LOGPROBS, "(", reading.base(use), ")"
    )


def _refusal(context: Context, use: Use) -> Steps:
    """Under `if message.refusal:` it gets a name, so that it is read once and stays narrowed."""
    template: Template = (helpers.REFUSAL, "(", reading.base(use), ")")
    if guard := _guard_of_repeats(context, use):
        name = aliases.free_name(context, guard, "refusal", "refused")
        template = (f"{name} := ", *template) if guard.test is use.node else (name,)
    yield from reading.replace(context, use, "message", *template)


def _guard_of_repeats(context: Context, use: Use) -> cst.If | None:
    """The `if` that tests this read, with a body that repeats it and assigns nothing."""
    tree, written = context.tree, context.tree.text(use.node)
    for guard in tree.ancestors(use.node):
        if isinstance(guard, cst.If) and tree.text(guard.test) == written:
            repeats = [n for n in tree.within(guard.body, cst.Attribute) if tree.text(n) == written]
            targets = tree.within(guard.body, cst.AssignTarget, cst.For, cst.If)
            is_steady = not any(
                written.startswith(tree.text(getattr(t, "target", t))) for t in targets
            )
            if repeats and is_steady and use.node in (guard.test, *repeats):
                return guard
    return None


def _dump(context: Context, use: Use) -> Steps:
    """A dump that only goes back to the model becomes the output items."""
    calls = [call for call in context.graph.cell(use.node).uses if call.call]
    values = [value for call in calls for value in context.graph.results(call)]
    uses = [each for value in values for each in context.graph.uses(value)]
    goes_back = uses and all(each.nested and each.kind == "argument" for each in uses)
    if not goes_back or not all(map(_keeps_text_and_calls, (call.node for call in calls))):
        yield reading.unsupported(context, use, "the message")
        return
    yield from (Reshapes(), Then(sharing.exclusive, use.cell, "message"))
    yield from (Replace(call.node, (aliases.operand(use), ".output")) for call in calls)
    yield from (Then(reading.value_uses, value, DUMP) for value in values)


def _keeps_text_and_calls(dump: Node) -> bool:
    kept = {"role", "content", "tool_calls"}
    for argument in cst.ensure_type(dump, cst.Call).args:
        names = {nodes.string(e.value) for e in getattr(argument.value, "elements", ())}
        keyword = nodes.dotted(argument.keyword)
        if keyword is None or (keyword == "include" and not kept <= names):
            return False
        if keyword == "exclude" and (not names or not names.isdisjoint({None, *kept})):
            return False
    return True


def _constant(kind: kinds.Kind, code: str) -> kinds.Reader:
    def reader(context: Context, use: Use) -> Steps:
        if effects.acts(context, reading.base(use)):
            raise CannotRewrite(use.node, "a constant in its place would lose the call within it")
        yield from reading.replace(context, use, kind, code)

    return reader


DUMP = Shape("dump", "a dump of the message", {}, replayable=True)
LOGPROBS = Shape(
    "logprobs",
    "the log probabilities",
    {"content": _tokens},
    dict.fromkeys(("test", "compare"), _logprobs_tested),
)
MESSAGE = Shape(
    "message",
    "the message",
    {
        "content": texts.content,
        "parsed": renames("message", "output_parsed"),
        "refusal": _refusal,
        "role": _constant("message", '"assistant"'),
        "tool_calls": tool_calls.tool_calls,
        "function_call": tool_calls.function_call,
        **dict.fromkeys(kinds.DUMPS, _dump),
    },
    renamed={"content": "output_text", "parsed": "output_parsed"},
    replayable=True,
)
CHOICE = Shape(
    "choice",
    "the choice",
    {
        "message": _message,
        "finish_reason": _finish_reason,
        "logprobs": _logprobs,
        "index": _constant("choice", "0"),
    },
)
CHOICES = choices.list_of("choices", CHOICE)
RESULT = Shape(
    "result",
    "the result",
    {
        "choices": _choices,
        "usage": reading.then(USAGE),
        "created": _created,
        **dict.fromkeys(("id", "model", "service_tier", "metadata", "_request_id"), same),
    },
    renamed={"choices": "output", "created": "created_at"},
)
