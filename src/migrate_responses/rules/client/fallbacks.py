"""A program that chooses between the two APIs keeps chat for the hosts that lack Responses."""

import re

import libcst as cst

from migrate_responses.adapters import is_adapter_file
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import alternatives, mentions
from migrate_responses.queries.sites import METHODS
from migrate_responses.rules.client.clients import clients_of, is_surely_openai
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_CALL = rf"responses\s*\.\s*(?:with_\w+\.)?(?:{'|'.join(METHODS)})\b"
_NAMES_AN_API = re.compile(r"responses|chat.?completion", re.IGNORECASE)


def chosen_instead(context: Context, site: Site) -> Steps:
    if is_surely_openai(context, site):
        return
    for resource in _uses_of_responses(context):
        if _is_chosen_instead(context, site, resource):
            message = "the program calls Responses here, and Chat Completions in its place"
            yield Problem("chat-fallback", resource, message, final=True)
            return


@remembered
def _uses_of_responses(context: Context) -> list[cst.Attribute]:
    """Each `client.responses` whose method the program names."""
    tree = context.tree
    names = mentions.nodes(context, ".responses", _CALL, in_tests=False)
    return [
        read
        for name in names
        if isinstance(read := tree.parent(name), cst.Attribute)
        and not is_adapter_file(context.project, tree.source(read).path)
    ]


def _is_chosen_instead(context: Context, site: Site, resource: cst.Attribute) -> bool:
    """A test that selects a function may just as well select a feature, unless it names an API."""
    for choice, one, other in alternatives.between(context, resource, site.node):
        if isinstance(choice, cst.Try) or (one is resource and other is site.node):
            if _have_one_client(context, site, resource):
                return True
        else:
            shown = [*_conditions(choice), *([] if one is resource else [one])]
            if any(_NAMES_AN_API.search(context.tree.text(each)) for each in shown):
                return True
    return False


def _conditions(choice: Node) -> list[Node]:
    match choice:
        case cst.If(test=test) | cst.IfExp(test=test):
            return [test]
        case cst.Match(subject=subject, cases=cases):
            return [subject, *(case.pattern for case in cases)]
        case cst.Dict(elements=elements):
            return [each.key for each in elements if isinstance(each, cst.DictElement)]
    return []


def _have_one_client(context: Context, site: Site, resource: cst.Attribute) -> bool:
    """Whether both are written alike, or get a client that is made by the same words."""
    written = (nodes.dotted(site.node) or "").partition(".chat.")[0].removesuffix(".beta")
    if written == nodes.dotted(resource.value):
        return True
    own = {context.tree.text(value.node) for value, _ in clients_of(context, site) if value.node}
    made = (value.node for value in context.present(resource.value))
    return any(node and context.tree.text(node) in own for node in made)
