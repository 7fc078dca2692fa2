"""Signs that unseen messages hold more than a role and text. No flag vouches against them."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Class, Container, Instance, Outside, Value
from migrate_responses.queries import declared, stored, unseen
from migrate_responses.rules.results.text import may_be_none


def signs(context: Context, value: Value) -> Steps:
    """`value` is a message, a list of them, or the source of some of a message's keys."""
    # A glance spares itself the classes: nothing is rewritten in place from its answers.
    if context.graph.is_complete and (field := _declared_field(context, value)):
        message = f"a message may hold more than a role and text: {context.code(field)}"
        yield Problem("unseen-messages", field, message)
    if not unseen.is_only_from_other_projects(context, value):
        yield Then(_stored_earlier)


def is_plain_text(context: Context, value: Value) -> bool:
    """Whether it is a pydantic model of just a role and a text, which the SDK dumps itself."""
    if not isinstance(value, Instance) or not context.graph.is_plain_model(value.of):
        return False
    fields = declared.fields_of(context, value.of)
    if fields.keys() != {"role", "content"}:
        return False
    if declared.alternatives(context, fields["content"].annotation.annotation) != {"str"}:
        return False
    assigned = context.graph.member(value, "content")  # pydantic checks no assignment
    return not any(isinstance(each, Container) or may_be_none(context, each) for each in assigned)


def _stored_earlier(context: Context) -> Steps:
    """What the project saves can come back among the messages that it loads."""
    for key in stored.other_keys(context):
        message = f"Responses has no `{key.name}` on a message, and this one is stored"
        is_lost = key.name == "name"
        code = "unsupported-message" if is_lost else "extra-message-key"
        yield Problem(code, key.node, f"{message} and may be loaded", final=is_lost)
    if part := stored.content_part(context):
        message = f"{context.code(part)} is stored in chat's shape, and may be loaded as content"
        yield Problem("unseen-messages", part, message)


@remembered
def _declared_field(context: Context, value: Value) -> cst.AnnAssign | None:
    """A field that holds more, in the project's class for these messages."""

    def made_from(each: Value) -> list[Value]:
        return context.present(each.use.cell) if isinstance(each, Outside) and each.use else []

    if not all(declared.may_be_a_field(context, name) for name in ("role", "content")):
        return None
    classes = declared.classes_behind(context, reach(declared.wholes(context, value), made_from))
    return next((field for of in classes for field in _beyond_text(context, of)), None)


def _beyond_text(context: Context, of: Class) -> Iterator[cst.AnnAssign]:
    fields = declared.fields_of(context, of)
    if fields.keys() >= {"role", "content"}:
        for name, field in fields.items():
            if name == "content":
                if declared.allows_a_list(context, field.annotation.annotation):
                    yield field
            elif name != "role":
                yield field
