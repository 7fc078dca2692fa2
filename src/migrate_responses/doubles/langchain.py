"""The patches that stand in for a LangChain model, a chain or one of their methods."""

import re

from migrate_responses.doubles.finding import patches, stubs
from migrate_responses.doubles.model import Target
from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.libraries import mocks
from migrate_responses.flow.model import Function, Use, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import doubles, mentions, testcode
from migrate_responses.rules.langchain import switch
from migrate_responses.rules.langchain.following import walk_of
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.langchain.shapes import Runnable
from migrate_responses.rules.langchain.walk import Walk
from migrate_responses.sdk import langchain
from migrate_responses.syntax import nodes

_ENDPOINT = rb"(?m)^(?!.*\bRequest\().*chat/completions"  # but not in a request made for an error
_BELOW_LANGCHAIN = re.compile(_ENDPOINT + rb"|[cC]ompletions\.create")
# A routed model still calls a patch of the SDK's class, but not one of its own client's method.
_BELOW_ROUTING = re.compile(_ENDPOINT + rb"""|\.(?:async_)?client(?:\.|, *["'])create\b""")
_PATCHED_AGENT = re.compile(rb"""create_(?:react_)?agent(?:["']| = )""")
_METHODS = langchain.RUNS | langchain.RUNS_MANY | langchain.STREAMS


def installed(context: Context, model: Model) -> Steps:
    """Let each stand-in flow to the readers, whose rule then mends the canned replies."""
    tests = testcode.test_files(context)
    if not tests or switch.lacks_a_switch(context, model):
        return
    graph, walk = context.graph, walk_of(context, model)
    runnables = {value for value, shape in walk.reached if isinstance(shape, Runnable)}
    for target in _targets(context) if patching.may_read_tests(graph) else ():
        replaced, owners = patches.original(context, target), context.present(target.write.cell)
        if any(_is_class(value) for value in replaced) and not model.name_given:
            _install(context, target)
            patching.call_instead(graph, target.patch, model.use)
            yield from _expected_options(context, target)
        elif any(owner in runnables or _is_langchains(owner) for owner in owners):
            for run in _runs_by(walk, str(target.write.key)):
                patching.call_instead(graph, target.patch, run)
        elif any(_gives(context, value, runnables) for value in replaced):
            _install(context, target)
    yield from _below_langchain(context, model, _BELOW_LANGCHAIN)


def of_a_routed_model(context: Context, model: Model) -> Steps:
    """Stand-ins for the class, the model and its replies serve as before. These do not."""
    yield from _below_langchain(context, model, _BELOW_ROUTING)
    for path in testcode.test_files(context):
        data = context.project.read(path)
        if b"sys.modules" in data and re.search(rb"""["']langchain_openai["']""", data):
            message = f"{path} replaces langchain_openai, so may run without the adapter's SDK"
            yield doubles.stale(model.node, message)
        if model.method.encode() + b"(" in data:
            yield from _quoted_source(context, model, path)


def _quoted_source(context: Context, model: Model, path: str) -> Steps:
    """A test that looks for `llm = ChatOpenAI(` in the program's text would not find it again."""
    source = context.tree.source(model.node)
    start = context.tree.spot(model.node).start
    for node in mentions.in_file(context, path, rf"\b{model.method}\("):
        before, name, after = (nodes.string(node) or "").partition(f"{model.method}(")
        is_there = source.text.startswith(before + name + after, start - len(before))
        if name and (before or after) and is_there:
            yield doubles.stale(node, "this test looks for the text that makes the model")


def _runs_by(walk: Walk, method: str) -> list[Use]:
    """The calls that run the model through a method of this name."""
    calls = filter(None, (call.result.maker for call in walk.runs.values()))
    return [call for call in calls if call.cell.maker and call.cell.maker.key == method]


def _below_langchain(context: Context, model: Model, sign: re.Pattern[bytes]) -> Steps:
    """A stub of the endpoint or the SDK may serve the model, unless it is for direct calls."""
    for path in _tests_matching(context, _PATCHED_AGENT) if model.name_given else ():
        message = f"{path} replaces the agent's function, so the model was never made there"
        yield doubles.stale(model.node, message)
    has_direct_calls = bool(context.project.containing(b".completions.create("))
    tests = testcode.test_files(context)
    naming = (path for path in context.project.containing(b"langchain") if path in tests)
    for path in naming if has_direct_calls else tests:
        if path in _tests_matching(context, sign):
            yield doubles.stale(model.node, f"{path} stands in for the chat endpoint itself")
        else:
            yield from (doubles.stale(s.node, s.message) for s in _sure_stubs(context, path))


@remembered_for_the_project
def _tests_matching(context: Context, pattern: re.Pattern[bytes]) -> dict[str, None]:
    paths = testcode.test_files(context)
    return dict.fromkeys(path for path in paths if pattern.search(context.project.read(path)))


@remembered
def _sure_stubs(context: Context, path: str) -> list[stubs.Stub]:
    return [stub for stub in stubs.of_the_sdk(context, [path]) if stub.is_sure]


@remembered
def _targets(context: Context) -> list[Target]:
    return patches.in_files(context, list(testcode.test_files(context)), _METHODS)


def _install(context: Context, target: Target) -> None:
    if target.write.action is None:
        patching.install(context.graph, target.write)


def _is_class(value: Value) -> bool:
    return langchain.short_name(getattr(value, "path", None)) in (*langchain.MODELS, langchain.INIT)


def _is_langchains(value: Value) -> bool:
    return bool(langchain.short_name(getattr(value, "path", None)))


def _gives(context: Context, value: Value, runnables: set[Value]) -> bool:
    """Whether the value is the model or a chain, or a function that returns one."""
    given = context.present(value.returns) if isinstance(value, Function) else [value]
    return not runnables.isdisjoint(given)


def _expected_options(context: Context, target: Target) -> Steps:
    for stand_in in context.present(target.patch.stand_in):
        for use in context.graph.uses(stand_in):
            if use.kind == "attribute" and use.key in (*mocks.EXPECTS, *mocks.EXPECTS_ALL):
                yield doubles.stale(
                    use.node, "this expects the model's options, which gain the switch"
                )
