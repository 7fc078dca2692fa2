"""The dicts that the project saves or sends away, and that can come back as unseen data."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option
from migrate_responses.flow.model import ESCAPES, Container, Use
from migrate_responses.queries import doubles, unseen
from migrate_responses.queries.sites import sites_given
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

# Libraries that only show what they get, or pass it to a model.
_KEEP_NOTHING = (
    "print", "len", "logging.", "loguru.", "pprint.", "rich.", "openai.", "anthropic.", "tiktoken.",
    "litellm.", "langchain", "ollama.", "google.genai.", "google.generativeai.",
)  # fmt: skip
# Where to look. The graph decides what is found there.
_PART = r"""type(?:["']: *|=)["'](?:image_url|text)["']"""
_OTHER_KEY = r"""["'](?!role|content)\w+["']:"""
_WITH_OTHER_KEYS = (
    rf"""role["':=][^{{}}]{{0,200}}(?:name["':=]|{_OTHER_KEY})"""
    rf"""|(?:name["':=]|{_OTHER_KEY})[^{{}}]{{0,200}}role["':=]"""
    r"""|\[["']name["']\] *=[^=]"""
)


@remembered
def content_part(context: Context) -> Node | None:
    """A part of a message's content, in chat's shape, that goes into storage."""
    for part in _dicts_with(context, "type", _PART, "text", "image_url"):
        kinds = _strings(context, part, "type")
        has_body = any(
            options.of_dict(context, part)[kind] for kind in kinds & {"image_url", "text"}
        )
        if has_body and _is_in_a_list(context, part) and _is_stored(context, part):
            return part.node
    return None


@remembered
def other_keys(context: Context) -> list[Option]:
    """The keys besides the role and the content, in messages that go into storage."""
    found: dict[str, Option] = {}
    for message in _dicts_with(context, "role", _WITH_OTHER_KEYS, "content"):
        fields = options.of_dict(context, message)
        roles = _strings(context, message, "role")
        is_spoken = not fields["tool_call_id"] and roles.isdisjoint({"tool", "function"})
        known = {"role", "content", *found, *(() if is_spoken else ["name"])}
        others = [each for each in fields if each.name not in known and context.present(each.cell)]
        if others and fields["content"] and _is_stored(context, message):
            found |= {option.name: option for option in others}
    return list(found.values())


def _dicts_with(context: Context, key: str, pattern: str, *others: str) -> Iterator[Container]:
    """The dicts made with this key and one of the others, in the definitions with the pattern."""
    graph = context.graph
    roots = (graph.load_at(source, offset) for source, offset in graph.search(key, pattern))
    for root in filter(None, dict.fromkeys(roots)):
        for display in context.tree.within(root, cst.Dict, cst.Call):
            items = (
                display.args if isinstance(display, cst.Call) else getattr(display, "elements", ())
            )
            keys = set(map(_key_of, items))
            if key in keys and not keys.isdisjoint(others) and graph.knows(display):
                yield from (v for v in graph.origins(display) if isinstance(v, Container))


def _key_of(item: Node) -> str | None:
    if isinstance(item, cst.Arg):
        return nodes.dotted(item.keyword)
    return nodes.string(getattr(item, "key", None))


def _strings(context: Context, container: Container, key: str) -> set[str]:
    given = options.of_dict(context, container)[key]
    return {text for option in given for text in context.graph.strings(option.cell)}


def _is_in_a_list(context: Context, part: Container) -> bool:
    holders = (cell.owner for cell in context.graph.cells(part))
    return any(isinstance(holder, Container) and not holder.keyed for holder in holders)


def _is_stored(context: Context, container: Container) -> bool:
    return any(_may_keep(context, use) for use in unseen.uses_of(context, container))


def _may_keep(context: Context, use: Use) -> bool:
    if use.kind not in ESCAPES or use.kind in ("format", "exported") or use.key == "uncalled":
        return False
    if sites_given(context, use) or doubles.receives(context, use):
        return False
    return not all(root.startswith(_KEEP_NOTHING) for root in unseen.callee_roots(context, use))
