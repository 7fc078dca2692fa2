"""`response_format` and `verbosity` move into `text`; a model class becomes `text_format`."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Steps, Then
from migrate_responses.flow.lower import hierarchy
from migrate_responses.flow.model import Class, Container, Value
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import CannotRewrite, Comments, Replace, Template, Wrap
from migrate_responses.rules.common import adapting, annotations, flatten, keys, removing
from migrate_responses.rules.request import idle, parameters

_CODE = "unseen-definition"


def response_format(context: Context, request: Request, option: Option) -> Steps:
    values = context.present(option.cell)
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
    elif _takes_a_class(context, request, option):
        yield from keys.rename(context, option, "text_format")
        if not request.site.keeps_chat_result:
            yield from _model_classes(context, option, values)
    elif any(isinstance(value, Class) for value in values):
        raise CannotRewrite(option.node, "the format is a class on one path and a dict on another")
    else:
        converted = Then(adapting.convert, "to_format", option.value)
        yield adapting.or_converted(request, "definitions", Then(_format, option), converted)
        yield from _into_text(context, request, option, "format")


def verbosity(context: Context, request: Request, option: Option) -> Steps:
    if options.is_unset(context, option):
        yield from removing.remove(context, option)
        return
    yield Floor("1.99.9")
    yield from parameters.nested_marker(context, option)
    partner = _partner(context, request, option)
    if partner is None or _are_set_in_turn(context, request, option, partner):
        yield from _into_text(context, request, option, "verbosity")
    elif partner.holder is option.holder and partner.is_item:
        first, second = sorted((option, partner), key=lambda o: context.tree.spot(o.node).start)
        yield from keys.merge(context, first, second, "text", _merged(context, first, second))
    else:
        message = "`verbosity` and `response_format` must share one `text`, but are set apart"
        yield Problem("cannot-rewrite", option.node, message, fix="Set them side by side.")


def _into_text(context: Context, request: Request, option: Option, key: str) -> Steps:
    """Put the value under this key of `text`, unless it is merged with its partner."""
    partner = _partner(context, request, option)
    if partner and not _are_set_in_turn(context, request, option, partner):
        return
    if partner and isinstance(option.node, cst.Subscript):
        yield Replace(option.node, (option.node.value, f'.setdefault("text", {{}})["{key}"]'))
        yield from keys.changes(context, option)
    else:
        yield from keys.rename(context, option, "text", same_value=False)
        yield Wrap(option.value, (f'{{"{key}": ',), ("}",))


def _are_set_in_turn(context: Context, request: Request, one: Option, other: Option) -> bool:
    """Whether both go into one dict, as it is made or by `d[key] = value`, and not both at once."""
    given = [each for name in (one.name, other.name) for each in request.options[name]]
    home = one.home
    if home is None or any(each.home is not home for each in given):
        return False
    later = [each for each in given if each.holder is not home.node]
    return len(given) - len(later) < 2 and all(isinstance(e.node, cst.Subscript) for e in later)


def _takes_a_class(context: Context, request: Request, option: Option) -> bool:
    is_dict = any(isinstance(value, Container) for value in context.present(option.cell))
    return request.site.method != "create" and not is_dict


def _model_classes(context: Context, option: Option, values: list[Value]) -> Steps:
    for value in values:
        order = context.graph.lineage(value).order if isinstance(value, Class) else []
        if hierarchy.definer(order, "__len__") or hierarchy.definer(order, "__bool__"):
            message = "`output_parsed` is None whenever an instance of this class is falsy"
            yield Problem("unsupported-read", value.node or option.node, message)


def _partner(context: Context, request: Request, option: Option) -> Option | None:
    """The other of the two options that make up `text`."""
    other = "verbosity" if option.name == "response_format" else "response_format"
    given = (o for o in request.options[other] if not options.is_unset(context, o))
    return next(
        (o for o in given if other == "verbosity" or not _takes_a_class(context, request, o)), None
    )


def _merged(context: Context, first: Option, second: Option) -> Template:
    keys = ["verbosity", "format"] if first.name == "verbosity" else ["format", "verbosity"]
    one, other = (f'"{key}": ' for key in keys)
    if not context.tree.source(first.node).starts_line(context.tree.spot(first.node).start):
        return "{", one, first.value, ", ", other, second.value, "}"
    return (
        *("{\n\t", Comments(first.node), one, first.value),
        *(",\n\t", Comments(second.node), other, second.value, ",\n}"),
    )


def _format(context: Context, option: Option) -> Steps:
    if not context.present(option.cell):
        yield from idle.flattened(context, option, '{"type": "text"}')
        return
    if options.may_be_absent(context, option):
        yield from options.or_else(context, option, '{"type": "text"}')
    for value in context.present(option.cell):
        if isinstance(value, Container):
            yield Then(_format_dict, value)
        else:
            yield from unseen.source(context, value, option.cell, _CODE, "`response_format`")


def _format_dict(context: Context, container: Container) -> Steps:
    fields = options.of_dict(context, container)
    yield from flatten.unseen_keys(context, fields, _CODE, "`response_format`")
    yield Then(annotations.retype, container, "request")
    for nested in fields["json_schema"]:
        yield from flatten.flatten(context, nested, {"strict": "False"}, "a response format")
