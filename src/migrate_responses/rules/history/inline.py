"""A leading system message becomes `instructions`, and a lone user message a string."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.flow.model import Container, Outside, Value
from migrate_responses.flow.queries import paths
from migrate_responses.queries import doubles, effects, texts
from migrate_responses.rewrite.edits import Comments, Edit, Items, Template
from migrate_responses.rules.common import flatten
from migrate_responses.rules.history import unseen_parts
from migrate_responses.rules.history.messages import roles_of
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def shorten(context: Context, request: Request, option: Option) -> list[Edit]:
    """Edits that rename the option too; none if the messages should stay as they are."""
    values = context.present(option.cell)
    history = values[0] if len(values) == 1 else None
    if not isinstance(history, Container) or not isinstance(history.node, cst.List):
        return []
    if not option.is_item or len(request.options["messages"]) > 1 or len(request.site.requests) > 1:
        return []
    if option.home and (option.holder is not option.home.node or _is_read(context, option.home)):
        return []
    if doubles.sees_arguments(context, request.site):
        return []
    elements, is_here = list(history.node.elements), history.node is option.value
    items: list[Template] = []
    edits: list[Edit] = []
    if (system := _content(context, elements[:1], "system")) and _can_move(
        context, request, option, history, system
    ):
        items.append((Comments(elements[0]), *option.like("instructions", system)))
        edits.append(Items(elements.pop(0)))
    said = _content(context, elements, "user") if is_here else None
    if said and texts.has_text(context, said):
        as_text = (Comments(elements[0]), *option.like("input", said))
        return [Items(option.node, (*items, as_text))]
    return edits and [*edits, Items(option.node, (*items, option.like("input", option.value)))]


def _is_read(context: Context, container: Container) -> bool:
    uses = context.graph.uses(container)
    return sum(use.kind == "argument" for use in uses) > 1 or any(
        use.kind == "item" for use in uses
    )


def _content(context: Context, elements: list[cst.BaseElement], role: str) -> Node | None:
    """The content of the one message, if that is written in place with just this role."""
    if len(elements) != 1 or not isinstance(elements[0], cst.Element):
        return None
    display = elements[0].value
    values = context.graph.origins(display)
    if len(values) != 1 or not isinstance(values[0], Container) or values[0].node is not display:
        return None
    fields = options.of_dict(context, values[0])
    content, written = fields.only("content"), fields.only("role")
    if fields.unseen or len(list(fields)) != 2 or content is None or written is None:
        return None
    is_text = not any(_may_be_parts(context, v, content) for v in context.present(content.cell))
    return content.value if is_text and nodes.string(written.value) == role else None


def _may_be_parts(context: Context, value: Value, content: Option) -> bool:
    if isinstance(value, Outside):
        return unseen_parts.sign_of_parts(context, value, content.cell) is not None
    return isinstance(value, Container)


def _may_be_json_mode(context: Context, request: Request) -> bool:
    """JSON mode looks for the word "json" in `input` alone."""
    for option in request.options["response_format"]:
        values = context.present(option.cell)
        dicts = [value for value in values if isinstance(value, Container)]
        if options.is_unset(context, option) or (request.site.method != "create" and not dicts):
            continue
        kinds = {flatten.kind_of(context, options.of_dict(context, each)) for each in dicts}
        if not dicts or len(dicts) < len(values) or not kinds <= {"json_schema", "text"}:
            return True
    return False


def _can_move(
    context: Context, request: Request, option: Option, history: Container, system: Node
) -> bool:
    display = history.node
    assert isinstance(display, cst.List)
    if request.options.unseen or _may_be_json_mode(context, request):
        return False
    if not any(isinstance(element, cst.Element) for element in display.elements[1:]):
        return False
    others = [value for value, _ in context.elements(option.cell)]
    if sum(_may_be_system(context, value) for value in others) > 1:
        return False
    return display is option.value or _is_private(context, option, history, system)


def _may_be_system(context: Context, value: Value) -> bool:
    if not isinstance(value, Container):
        return True
    return not roles_of(context, options.of_dict(context, value)) <= {"user", "assistant"}


def _is_private(context: Context, option: Option, history: Container, system: Node) -> bool:
    """Whether a named list goes to this call alone, and its system text is the same by then."""
    tree, display = context.tree, history.node
    name = nodes.assigned_name(tree, display) if display else None
    if display is None or name is None or paths.readers(context.graph, name) != [option.value]:
        return False
    if isinstance(system, cst.BaseString) and "\n" in tree.text(system):
        return False  # a long prompt reads better where it is
    loops = (n for n in tree.ancestors(option.node) if isinstance(n, cst.For | cst.While))
    end = max(
        [
            tree.spot(option.node).start,
            *(tree.spot(n).end for n in loops if not tree.holds(n, name)),
        ]
    )
    if any(tree.within(system, cst.Call, cst.Attribute, cst.Subscript, cst.Await)):
        return False
    scope = tree.enclosing(name, cst.FunctionDef, cst.Module) or display
    between = tree.between(scope, tree.spot(system).end, end)
    names = {each.value for each in tree.within(system, cst.Name)}
    if any(_rebinds(context, node, names) for node in between):
        return False
    call = tree.parent(option.node)
    earlier = (node for node in between if call is None or not tree.holds(node, call))
    is_repeated = end > tree.spot(option.node).start
    return effects.is_steady(context, system) or not (
        is_repeated or effects.any_acts(context, earlier)
    )


def _rebinds(context: Context, node: Node, names: set[str]) -> bool:
    if not isinstance(node, cst.Name) or node.value not in names:
        return False
    return not context.graph.knows(node) or context.graph.cell(node).role != "read"
