"""Follow a model to everything that it and its replies reach."""

from collections import Counter

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Value
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.rules.langchain import graphs, listeners, models, replies, runnables, shapes
from migrate_responses.rules.langchain.models import Model
from migrate_responses.rules.langchain.shapes import Builder, Fields, Form, Keyed, Runnable
from migrate_responses.rules.langchain.walk import Walk

_MOST_SHAPES = 12  # of one value; a chain that a loop extends could have any number


@remembered
def walk_of(context: Context, model: Model) -> Walk:
    walk = Walk(context, model.node)
    walk.follow(model.values, shapes.MODEL)
    if model.name_given:
        walk.steps += graphs.agent(walk, model.use, model.requests[0].call, shapes.MODEL)
    walk.steps += listeners.follow(walk)
    counts: Counter[Value] = Counter()
    for value, shape in walk.reached:
        counts[value] += 1
        if counts[value] > _MOST_SHAPES:
            raise CannotRewrite(value.node or model.node, "this chain nests without end")
        walk.steps += list(_steps(walk, value, shape))
    return walk


def of_all(context: Context) -> dict[Model, Walk]:
    return {model: walk_of(context, model) for model in models.in_project(context)}


def _steps(walk: Walk, value: Value, shape: Form) -> Steps:
    for use in unseen.uses_of(walk.context, value):
        if isinstance(shape, Runnable):
            yield from runnables.use_of(walk, use, value, shape)
        elif isinstance(shape, Builder):
            yield from graphs.use_of(walk, use, shape)
        else:
            yield from replies.use_of(walk, use, value, shape)
    if isinstance(shape, Runnable):
        runnables.in_dicts(walk, value, shape)
        if isinstance(shape.output, Fields | Keyed):
            listeners.follow_dict(walk, shape.output)
    elif isinstance(shape, Builder):
        yield from graphs.reducers(walk.context, value, shape.state)
