"""What litellm's conversion between the two APIs loses: of tools, of messages, of results."""

from collections.abc import Callable, Iterator, Sequence

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request, Site
from migrate_responses.engine.steps import Problem, Steps, Untied
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import ESCAPES, Cell, Container, Key, Use, Value
from migrate_responses.rewrite.edits import Edit, Helper, Wrap
from migrate_responses.rules.common import flatten, shapes
from migrate_responses.rules.switches.switch import Switch

_NON_STRICT = Helper(
    "_non_strict",
    lambda _: (
        '''\
def _non_strict(tools: ${typing.Any}) -> ${typing.Any}:
    """The tools, each as strict as on Chat Completions: only if it says so."""
    return tools and [{**t, "function": {"strict": False, **t["function"]}} for t in tools]
'''
    ),
)
_TO_THE_TEXT = ("choices", "message", "delta", None)
_TESTS = ("test", "compare", "isinstance")

CallsGiven = Callable[[Context, Use], Sequence[Site]]


def tools(context: Context, request: Request, calls_given: CallsGiven) -> Steps:
    """`"strict": False` suits both APIs. Tools that others use too get it at the call."""
    for option in request.options["tools"]:
        listed = [tool for tool, _ in context.elements(option.cell)]
        functions = _dicts(context, [o for t in _fields(context, listed) for o in t["function"]])
        if options.is_unset(context, option) or _is_marked(context, option):
            continue
        escapes = (u for f in functions for u in context.graph.uses(f) if u.kind in ESCAPES)
        is_seen = bool(listed) and all(isinstance(each, Container) for each in listed + functions)
        if is_seen and all(calls_given(context, use) for use in escapes):
            for fields in _fields(context, functions):
                steps = flatten.add_defaults(context, fields, {"strict": "False"})
                yield from (Untied(step) if isinstance(step, Edit) else step for step in steps)
        else:
            yield Wrap(option.value, (_NON_STRICT, "("), (")",))


def _is_marked(context: Context, option: Option) -> bool:
    listed = [tool for tool, _ in context.elements(option.cell)]
    nested = [each for fields in _fields(context, listed) for each in fields["function"]]
    functions = _fields(context, _dicts(context, nested))
    flags = [each["strict"] for each in functions]
    is_certain = all(f and not options.may_be_absent(context, f[0]) for f in flags)
    return bool(listed) and len(functions) == len(listed) and is_certain


def messages(context: Context, request: Request) -> Steps:
    cells = [argument.cell for argument in request.call.positional[1:2]]
    cells += [option.cell for option in request.options["messages"]]
    written = _fields(context, [value for cell in cells for value, _ in context.elements(cell)])
    for fields in written:
        if not _roles(context, fields) <= {"tool"}:
            for option in (*fields["name"], *fields["audio"], *fields["function_call"]):
                message = f"litellm drops a message's `{option.name}` on Responses"
                yield Problem("blocking-setting", option.node, message)
    for cell in cells:
        yield from _joined_prompts(context, cell)
    formats = _fields(context, _dicts(context, request.options["response_format"]))
    if any(flatten.kind_of(context, fields) == "json_object" for fields in formats):
        yield from _asks_for_json(context, request, written)


def _joined_prompts(context: Context, cell: Cell) -> Steps:
    for history in context.present(cell):
        if isinstance(history, Container) and isinstance(history.node, cst.List):
            opening = [element.value for element in history.node.elements[:2]]
            values = [
                v for node in opening if context.graph.knows(node) for v in context.present(node)
            ]
            roles = [_roles(context, fields) for fields in _fields(context, values)]
            if len(opening) == 2 and roles == [{"system"}] * 2:
                message = "litellm joins the opening system messages into one on Responses"
                yield Problem("blocking-setting", opening[1], message, fix="Make them one message.")


def _asks_for_json(context: Context, request: Request, written: list[Options]) -> Steps:
    """Responses looks for the word in its input, and litellm moves a system message out of that."""
    others = [fields for fields in written if "system" not in _roles(context, fields)]
    texts = (
        t for fields in others for o in fields["content"] for t in context.graph.strings(o.cell)
    )
    if (not written or len(others) < len(written)) and not any("json" in t.lower() for t in texts):
        message = "JSON mode needs the word JSON outside the system message on Responses"
        fix = "Ask for JSON in the user's message too, or use a JSON schema."
        yield Problem(
            "blocking-setting", request.options["response_format"][0].node, message, fix=fix
        )


def results(context: Context, switch: Switch) -> Steps:
    """Two values of `content` change: a refusal's, and that of a stream's first chunk."""
    reads = list(_reads(context, list(switch.made)))
    for read in (read for part, key, read in reads if (part, key) == ("message", "content")):
        for use in _uses(context, read):
            if shapes.is_none_test(context, use) or use.kind == "isinstance":
                message = 'a refusal\'s `content` turns from None to "", and this tells them apart'
                fix = "Test the text for being empty, as in `if not text`, and run again."
                yield Problem("blocking-setting", use.node, message, fix=fix, trail=(read.node,))
    # The last chunk has always had None, so untested code has stopped by `finish_reason`.
    pieces = [read for part, key, read in reads if (part, key) == ("delta", "content")]
    is_tested = any(u.kind in _TESTS for read in pieces for u in _uses(context, read))
    if pieces and not is_tested and any(key == "finish_reason" for _, key, _ in reads):
        message = 'the `content` of the first chunk turns from "" to None, and is not tested'
        fix = 'Write `content or ""`, and run again.'
        yield Problem("blocking-setting", pieces[0].node, message, fix=fix)


def _reads(context: Context, results: list[Value]) -> Iterator[tuple[Key, Key, Use]]:
    """Each read on the way to the text, after the name of what it reads from and its own."""
    pending: list[tuple[Key, Value]] = [(None, result) for result in results]
    seen = set(pending)
    for part, value in pending:
        for use in context.graph.uses(value):
            if use.kind in ("attribute", "item", "iterate"):
                key = use.key if use.kind == "attribute" else key_of(use)
                yield part, key, use
                if key in _TO_THE_TEXT or isinstance(key, int):
                    found = [(key, result) for result in context.graph.results(use)]
                    pending += (pair for pair in found if pair not in seen)
                    seen.update(found)


def _uses(context: Context, read: Use) -> list[Use]:
    return [use for value in context.graph.results(read) for use in context.graph.uses(value)]


def _roles(context: Context, message: Options) -> set[str]:
    return {role for option in message["role"] for role in context.graph.strings(option.cell)}


def _dicts(context: Context, given: list[Option]) -> list[Value]:
    return [value for option in given for value in context.present(option.cell)]


def _fields(context: Context, values: list[Value]) -> list[Options]:
    return [options.of_dict(context, v) for v in values if isinstance(v, Container) and v.keyed]
