"""Content parts: text by role, images and files one level up."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import (
    GAP,
    Computed,
    Constant,
    Container,
    Instance,
    Outside,
    Value,
)
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import CannotRewrite, Items, Replace, text
from migrate_responses.rules.common import annotations, flatten, shapes
from migrate_responses.rules.history import unseen_parts
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

NO_SUCH_CONTENT = "Keep the call on chat, or send this as text, an image or a file."
_WHAT = "a content part"
_KINDS = ("text", "image_url", "file", "refusal")


def content(context: Context, option: Option, roles: set[str]) -> Steps:
    """Rewrite each list of parts that can be a message's content."""
    yield from unseen_parts.content(context, option, roles)
    for value in context.present(option.cell):
        if not isinstance(value, Container) or value.keyed or value.shape == "future":
            continue
        entries = context.graph.entries(value)
        found = [(part, entry.value) for entry in entries for part in context.present(entry.value)]
        parts = [part for part, _ in found if isinstance(part, Container) and part.keyed]
        if not any(isinstance(part, Container | Instance) for part, _ in found):
            if value.node is not option.cell.node or not found:
                continue  # a list of other things, on a path that the API would refuse
        yield from shapes.modified_unseen(context, value, "unseen-messages", "a list of parts")
        yield Then(annotations.retype, value, "request")
        for joined in _joined_with(context, option, value):
            yield from unseen.source(context, joined, option.cell, "unseen-messages", _WHAT)
        kinds = {flatten.kind_of(context, options.of_dict(context, part)) for part in parts}
        is_assistant = roles == {"assistant"}
        if not is_assistant and roles & {"assistant", GAP} and kinds <= {"text"}:
            raise CannotRewrite(option.node, "a text part's type depends on the role, which varies")
        if _is_said_by_both(context, value):
            raise CannotRewrite(option.node, "these parts serve the user and the assistant alike")
        for part, cell in found:
            if isinstance(part, Container) and part.keyed:
                yield Then(_part, part, is_assistant)
            elif isinstance(part, Constant) and part.node:
                yield _not_a_part(context, part.node)
            else:
                yield Then(unseen.source, part, cell, "unseen-messages", _WHAT)
        if is_assistant and len(parts) == 1:
            yield from _as_string(context, option, value, parts[0])


def _is_said_by_both(context: Context, listed: Container) -> bool:
    """Whether the list is the content of an assistant's message, and of another's too."""
    graph = context.graph
    dicts = (each for each in graph.owners(listed) if isinstance(each, Container) and each.keyed)
    roles = (role for each in dicts for role in options.of_dict(context, each)["role"])
    return len({graph.strings(role.cell) == {"assistant"} for role in roles}) > 1


def _joined_with(context: Context, option: Option, listed: Container) -> list[Value]:
    """The unseen values that `+` puts beside the parts of this list."""
    sums = {layer.node for layer in context.graph.layers(listed)}
    joined = (v for v in context.present(option.cell) if isinstance(v, Computed) and v.node in sums)
    return [
        cause for v in joined for cause in context.graph.causes(v) if isinstance(cause, Outside)
    ]


def _not_a_part(context: Context, node: Node) -> Problem:
    message = f"{context.code(node)} is no kind of content part that Responses has"
    return Problem("unsupported-message", node, message, fix=NO_SUCH_CONTENT, final=True)


def audio(node: Node) -> Problem:
    message = "Responses takes no audio"
    return Problem("unsupported-message", node, message, fix=NO_SUCH_CONTENT, final=True)


def _as_string(context: Context, option: Option, listed: Container, part: Container) -> Steps:
    """An assistant's lone text part is best written as its text."""
    written = options.of_dict(context, part).only("text")
    display = listed.node
    if isinstance(display, cst.List) and display is option.cell.node and option.home and written:
        if [element.value for element in display.elements] == [part.node] and len(
            listed.entries
        ) == 1:
            yield flatten.changes(option.home, ["content"], "a message")
            yield Replace(display, (written.value,))


def _part(context: Context, part: Container, is_assistant: bool) -> Steps:
    fields = options.of_dict(context, part)
    kind, typed = flatten.kind_of(context, fields), fields.only("type")
    yield from flatten.unseen_keys(context, fields, "unseen-messages", _WHAT)
    yield Then(annotations.retype, part, "request")
    assert part.node is not None
    if kind == "input_audio" or fields["input_audio"]:
        yield audio(part.node)
    elif (not fields["type"] and not fields.unseen) or (
        kind and GAP not in kind and kind not in _KINDS
    ):
        yield _not_a_part(context, part.node)
    elif typed is None or kind not in _KINDS:
        raise CannotRewrite(part.node, "the type of this content part is not plain to see")
    elif kind != "refusal":
        yield flatten.changes(part, ["type", "image_url", "detail"], _WHAT)
        new = {"text": "output_text" if is_assistant else "input_text", "file": "input_file"}
        yield text(typed.value, f'"{new.get(kind, "input_image")}"')
    for nested in fields["file"]:
        yield from flatten.flatten(context, nested, {}, _WHAT)
    for nested in fields["image_url"]:
        yield from _image(context, nested, fields)


def _image(context: Context, nested: Option, fields: Options) -> Steps:
    values = context.present(nested.cell)
    dicts = [value for value in values if isinstance(value, Container)]
    if fields["detail"]:
        raise CannotRewrite(fields["detail"][0].node, "`detail` stands where chat ignored it")
    if flatten.is_inline(context, nested):
        yield from flatten.flatten(context, nested, {"detail": '"auto"'}, _WHAT)
        yield from (url.rename("image_url") for url in options.of_dict(context, dicts[0])["url"])
    elif not dicts and not any(hasattr(value, "use") for value in values):
        yield nested.add("detail", '"auto"')
    elif not all(flatten.is_complete(context, each, nested.value) for each in values):
        raise CannotRewrite(nested.node, f"`image_url` is changed after {_WHAT} is made")
    elif (name := nodes.dotted(nested.value)) and nested.is_item:
        url, detail = f'{name}["url"]', f'{name}.get("detail", "auto")'
        yield Items(nested.node, (nested.like("image_url", url), nested.like("detail", detail)))
    else:
        raise CannotRewrite(nested.node, "the image's URL and detail are made elsewhere")
