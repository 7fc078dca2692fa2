"""The objects within a chat result, and the calls that a value of each kind comes from."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context, remembered_for_these_ways
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import (
    Cell,
    Computed,
    Constant,
    Container,
    Outside,
    Use,
    Value,
    call_of,
)
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import doubles, reads
from migrate_responses.queries.sites import sites_called
from migrate_responses.sdk import result_shape
from migrate_responses.sdk.result_shape import DUMPS, Kind

__all__ = ["DUMPS", "Kind"]

Reader = Callable[[Context, Use], Steps]

DUMPABLE = ("result", "reply", "choice", "message", "usage")  # a dump may stand for these
_MAKE_TEXT = ("str", "repr", "json.dumps")
_RESHAPED_KEYS = (None, "choices", "usage", "output")


@dataclass
class Sources:
    sites: dict[Site, None] = field(default_factory=dict)
    foreign: list[tuple[Value, Cell]] = field(default_factory=list)
    messages: set[Use] = field(default_factory=set)  # the reads of `.message` on the way
    is_dumped: bool = False  # on the way, an object is dumped to a dict

    def offer(self, option: str) -> bool:
        return any(site.offers(option) for site in self.sites)

    def offer_custom(self) -> bool:
        return any(site.offers_custom_tools for site in self.sites)

    def may_offer_custom(self) -> bool:
        return any(site.offers_custom_tools or site.offers_unseen_tools for site in self.sites)

    def may_call(self) -> bool:
        """Whether the model may be offered tools, be it by a caller that is yet to be written."""
        given = (request.options for site in self.sites for request in site.requests)
        return self.is_open() or any(each["tools"] or each["functions"] for each in given)

    def is_open(self) -> bool:
        """Whether a request may have options that the source does not show."""
        return any(request.options.unseen for site in self.sites for request in site.requests)


@remembered_for_these_ways
def sources(context: Context, cell: Cell, kind: Kind) -> Sources:
    """The calls whose results arrive here as this kind, and what else arrives."""
    found, dicts = Sources(), list[tuple[Container, Cell, Kind]]()
    pending = [(cell, kind)]
    seen = set(pending)
    for current, expected in pending:
        for value in context.present(current):
            sites, holders = _made_by(context, value, expected)
            found.sites.update(dict.fromkeys(sites))
            pending += [holder for holder in holders if holder not in seen]
            seen.update(holders)
            if isinstance(value, Container) and value.shape == "dict":
                dicts.append((value, current, expected))
            elif not sites and not holders and not _is_harmless(context, value):
                found.foreign.append((value, current))
            elif holders and reads.indexed_dump(context, value):
                found.is_dumped = True
            elif holders and expected == "message" and isinstance(value, Outside) and value.use:
                found.messages.add(value.use)
    for value, current, expected in dicts:
        if (
            found.is_dumped or _looks_like_a_body(context, value, expected)
        ) and not doubles.is_double(context, value):
            found.foreign.append((value, current))
    return found


def _made_by(
    context: Context, value: Value, kind: Kind
) -> tuple[list[Site], list[tuple[Cell, Kind]]]:
    """The sites that return the value, and the cells that it is read from, each with its kind."""
    use = value.use if isinstance(value, Outside) else None
    if use is None:
        return [], []
    if kind == "http" and use.node in context.posts:
        return _unless_kept([context.posts[use.node]]), []
    if kind == "body" and (loads := call_of(value, "json.loads")):
        return [], [(loads.positional[0].cell, kind)]
    if use.kind == "call" and kind in ("result", "reply", "raw"):
        sites = sites_called(context, use.cell)[0]
        if sites := [site for site in sites if bool(site.wrapper) == (kind == "raw")]:
            return _unless_kept(sites), []
    if use.kind == "call" and (method := reads.indexed_dump(context, value)):
        return [], [(method.cell, kind)] if kind in DUMPABLE else []
    read, name = reads.step(context, use)
    outer = result_shape.around(kind, name)
    return [], [(read.cell, outer)] if outer else []


def _unless_kept(sites: list[Site]) -> list[Site]:
    """What a converted or routed call gives keeps chat's shape, like any other vendor's result."""
    return [] if any(site.keeps_chat_result for site in sites) else sites


def is_kind(context: Context, value: Value, kind: Kind) -> bool:
    sites, holders = _made_by(context, value, kind)
    return bool(sites) or any(sources(context, *holder).sites for holder in holders)


def _looks_like_a_body(context: Context, value: Container, kind: Kind) -> bool:
    """A dict that meets a reply's JSON is harmless only if it lacks the keys that change."""
    if not result_shape.is_json(kind):
        return False
    keys = [entry.key for entry in context.graph.entries(value)]
    if kind == "body":
        return any(key in _RESHAPED_KEYS for key in keys)
    return bool(keys) or kind != "body usage"


def _is_harmless(context: Context, value: Value) -> bool:
    """Text, numbers, lists and dicts have none of a result's attributes, before or after."""
    if isinstance(value, Container) and value.shape != "namespace" and not value.fields:
        return True
    built_in = getattr(builtins, getattr(value, "root", None) or "", None)
    is_exception = isinstance(value.node, cst.ExceptHandler) or (
        isinstance(built_in, type) and issubclass(built_in, BaseException)
    )
    if isinstance(value, Outside) and value.node and conditions.is_dead(context.graph, value.node):
        return True
    is_plain = isinstance(value, Constant | Computed) or any(call_of(value, f) for f in _MAKE_TEXT)
    return is_plain or is_exception or doubles.is_double(context, value)
