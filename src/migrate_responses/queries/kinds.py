"""The objects within a chat result, and the calls that a value of each kind comes from."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import libcst as cst

from migrate_responses.engine.context import Context, remembered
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
from migrate_responses.queries import doubles
from migrate_responses.queries.sites import sites_called
from migrate_responses.syntax import nodes

Kind = Literal[
    "raw", "result", "choices", "choice", "message", "calls", "call", "function", "dump",
    "logprobs", "usage", "input details", "output details",
    "chunk", "chunk choices", "chunk choice", "delta", "fragments", "fragment", "fragment function",
    "event", "reply", "call dump",
    "http", "body", "body choices", "body choice", "body message", "body usage",
]  # fmt: skip
Reader = Callable[[Context, Use], Steps]

DUMPS = ("model_dump", "to_dict", "dict")
_MAKE_TEXT = ("str", "repr", "json.dumps")
_ELEMENT = ("[]",)
# How a value of each kind is read from one of another.
_READ_FROM: dict[Kind, tuple[tuple[Kind, tuple[str, ...]], ...]] = {
    "result": (("raw", ("parse()",)), ("result", ("get_final_completion()", "until_done()"))),
    "choices": (("result", ("choices",)),),
    "choice": (("choices", _ELEMENT),),
    "message": (("choice", ("message",)),),
    "dump": (("message", tuple(f"{name}()" for name in DUMPS)),),
    "calls": (("message", ("tool_calls",)), ("calls", ("[:]",))),
    "call": (("calls", _ELEMENT),),
    "function": (("call", ("function", "custom")), ("message", ("function_call",))),
    "logprobs": (("choice", ("logprobs",)),),
    "usage": (("reply", ("usage",)),),
    "reply": (("result", _ELEMENT), ("raw", ("parse()",)), ("result", ("get_final_completion()",))),
    "call dump": (("call", tuple(f"{name}()" for name in DUMPS)),),
    "body": (("http", ("json()", "text", "content")),),
    "body choices": (("body", ("[choices]",)),),
    "body choice": (("body choices", _ELEMENT),),
    "body message": (("body choice", ("[message]",)),),
    "body usage": (("body", ("[usage]",)),),
    "input details": (("usage", ("prompt_tokens_details",)),),
    "output details": (("usage", ("completion_tokens_details",)),),
    "chunk": (("result", _ELEMENT),),
    "event": (("result", _ELEMENT),),
    "chunk choices": (("chunk", ("choices",)),),
    "chunk choice": (("chunk choices", _ELEMENT),),
    "delta": (("chunk choice", ("delta",)),),
    "fragments": (("delta", ("tool_calls",)),),
    "fragment": (("fragments", _ELEMENT),),
    "fragment function": (("fragment", ("function",)), ("delta", ("function_call",))),
}


@dataclass
class Sources:
    sites: dict[Site, None] = field(default_factory=dict)
    foreign: list[tuple[Value, Cell]] = field(default_factory=list)
    messages: set[Use] = field(default_factory=set)  # the reads of `.message` on the way

    def offer(self, option: str) -> bool:
        return any(site.offers(option) for site in self.sites)

    def offer_custom(self) -> bool:
        return any(site.offers_custom_tools for site in self.sites)

    def may_offer_custom(self) -> bool:
        return any(site.offers_custom_tools or site.offers_unseen_tools for site in self.sites)

    def may_call(self) -> bool:
        """Whether the model may be offered tools."""
        return self.is_open() or any(site.offers_tools for site in self.sites)

    def is_open(self) -> bool:
        """Whether a request may have options that the source does not show."""
        return any(request.options.unseen for site in self.sites for request in site.requests)


@remembered
def sources(context: Context, cell: Cell, kind: Kind) -> Sources:
    """The calls whose results arrive here as this kind, and what else arrives."""
    found = Sources()
    pending = [(cell, kind)]
    seen = set(pending)
    for current, expected in pending:
        for value in context.present(current):
            step = made_by(context, value, expected)
            if isinstance(step, list):
                found.sites.update(dict.fromkeys(step))
            elif step is None and not _is_harmless(context, value):
                found.foreign.append((value, current))
            elif step is not None and step not in seen:
                seen.add(step)
                pending.append(step)
            if step and expected == "message" and isinstance(value, Outside) and value.use:
                found.messages.add(value.use)
    return found


def made_by(context: Context, value: Value, kind: Kind) -> list[Site] | tuple[Cell, Kind] | None:
    """The sites that return the value, or the cell and kind that it is read from."""
    use = value.use if isinstance(value, Outside) else None
    if use is None or not isinstance(value, Outside):
        return None
    if kind == "http" and use.node in context.posts:
        return _unless_kept([context.posts[use.node]])
    if kind == "body" and (loads := call_of(value, "json.loads")):
        return loads.positional[0].cell, kind
    if use.kind == "call" and kind in ("result", "reply", "raw"):
        sites = sites_called(context, use.cell)[0]
        if sites := [site for site in sites if bool(site.wrapper) == (kind == "raw")]:
            return _unless_kept(sites)
    read = {"item": "[]", "iterate": "[]", "slice": "[:]"}.get(use.kind, use.key)
    if use.kind == "call" and use.cell.maker:
        use = as_item(context, use.cell.maker) or use.cell.maker
        read = f"{use.key}()"
    if use.kind == "item" and isinstance(use.key, str):
        read = f"[{use.key}]"
    return next(
        ((use.cell, outer) for outer, reads in _READ_FROM.get(kind, ()) if read in reads), None
    )


def _unless_kept(sites: list[Site]) -> list[Site] | None:
    """What a converted or routed call gives keeps chat's shape, like any other vendor's result."""
    return None if any(site.keeps_chat_result for site in sites) else sites


def as_item(context: Context, method: Use) -> Use | None:
    """`x.get("key")` as the use that `x["key"]` would be."""
    call = next((use for use in method.result.uses if use.call), None) if method.result else None
    key = call.call.positional[0].cell if call and call.call and call.call.positional else None
    name = nodes.string(key.node) if key and method.key == "get" else None
    if call is None or name is None:
        return None
    return replace(call, kind="item", cell=method.cell, key=name, key_cell=key)


def is_kind(context: Context, value: Value, kind: Kind) -> bool:
    step = made_by(context, value, kind)
    return bool(sources(context, *step).sites) if isinstance(step, tuple) else bool(step)


def _is_harmless(context: Context, value: Value) -> bool:
    """Text, numbers, lists and dicts have none of a result's attributes, before or after."""
    if isinstance(value, Container) and value.shape != "namespace":
        return True
    built_in = getattr(builtins, getattr(value, "root", None) or "", None)
    is_exception = isinstance(value.node, cst.ExceptHandler) or (
        isinstance(built_in, type) and issubclass(built_in, BaseException)
    )
    if isinstance(value, Outside) and value.node and conditions.is_dead(context.graph, value.node):
        return True
    is_plain = isinstance(value, Constant | Computed) or any(call_of(value, f) for f in _MAKE_TEXT)
    return is_plain or is_exception or doubles.is_double(context, value)
