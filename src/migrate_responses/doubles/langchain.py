"""The patches that stand in for a LangChain model, a chain or one of their methods."""

from migrate_responses.doubles.finding import patches
from migrate_responses.doubles.model import Target
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.libraries import mocks
from migrate_responses.flow.model import Function, Use, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import doubles, testcode
from migrate_responses.rules.langchain import switch
from migrate_responses.rules.langchain.following import walk_of
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.langchain.shapes import Runnable
from migrate_responses.rules.langchain.walk import Walk
from migrate_responses.sdk import langchain

_BELOW_LANGCHAIN = (b"chat/completions", b"completions.create", b"Completions.create")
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
        if any(_is_class(value) for value in replaced):
            _install(context, target)
            patching.call_instead(graph, target.patch, model.use)
            yield from _expected_options(context, target)
        elif any(owner in runnables or _is_langchains(owner) for owner in owners):
            for run in _runs_by(walk, str(target.write.key)):
                patching.call_instead(graph, target.patch, run)
        elif any(_gives(context, value, runnables) for value in replaced):
            _install(context, target)
    yield from _below_langchain(context, model)


def _runs_by(walk: Walk, method: str) -> list[Use]:
    """The calls that run the model through a method of this name."""
    calls = filter(None, (call.result.maker for call in walk.runs.values()))
    return [call for call in calls if call.cell.maker and call.cell.maker.key == method]


def _below_langchain(context: Context, model: Model) -> Steps:
    """A stub of the endpoint or the SDK may serve the model, unless it is for direct calls."""
    for path in testcode.test_files(context):
        data = context.project.read(path)
        if b"langchain" in data or not context.project.containing(b".completions.create("):
            if any(word in data for word in _BELOW_LANGCHAIN):
                yield doubles.stale(model.node, f"{path} stands in for the chat endpoint itself")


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
