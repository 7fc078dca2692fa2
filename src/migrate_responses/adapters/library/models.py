"""A LangChain model stays on its code for chat, and the SDK's clients under it are routed."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, TypeVar

from typing_extensions import ParamSpec

from .calls import _then
from .parsing import _parsed, _with_schema
from .routing import (
    _is_of_the_sdk,
    _route,
    client_with,
    route_create_stream,
    route_events,
    route_parse,
    route_raw,
)

_Model = TypeVar("_Model")
_Options = ParamSpec("_Options")


def route_model(
    make: Callable[_Options, _Model],
    /,
    *args: _Options.args,
    **kwargs: _Options.kwargs,
) -> _Model:
    """Make a LangChain model that uses Responses wherever that can be.

    Its replies keep chat's shape. Another provider's model stays as it is.
    """
    model = make(*args, **kwargs)
    classes = {each.__name__ for each in type(model).__mro__}
    if classes.isdisjoint({"ChatOpenAI", "AzureChatOpenAI"}):
        return model
    for field in ("client", "async_client"):
        completions: Any = getattr(model, field, None)
        if _is_of_the_sdk(getattr(completions, "create", None)):
            _reroute(completions)
            _reroute(completions._client.beta.chat.completions)
    return model


def _reroute(completions: Any) -> None:
    """Replace the methods of one client that LangChain calls."""
    client = client_with(copy.copy(completions))

    def routed(route: Callable[..., Any], method: str) -> Any:
        def send(**options: Any) -> Any:
            if options.get("stop"):  # agents rely on it, so it is not dropped
                return attrgetter(method)(client.chat.completions)(**options)
            return route(client, **options)

        return send

    completions.create = routed(route_create_stream, "create")
    completions.parse = routed(route_parse, "parse")
    completions.stream = routed(route_events, "stream")
    completions.with_raw_response = SimpleNamespace(
        create=routed(route_raw, "with_raw_response.create"),
        parse=routed(_route_raw_parse, "with_raw_response.parse"),
    )


def _route_raw_parse(client: Any, /, **options: Any) -> Any:
    """`chat.completions.with_raw_response.parse`, through either API."""
    responses, request = _route(client, options, "parse", _with_schema)
    if responses is None:
        return client.chat.completions.with_raw_response.parse(**options)

    def as_parsed(raw: Any) -> Any:
        raw.parse = partial(_parsed, options, raw.parse())
        return raw

    return _then(responses.with_raw_response.create(**request), as_parsed)
