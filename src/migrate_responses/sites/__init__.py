"""The routes to Chat Completions. Each is a module here that defines `ROUTE`, and a row below.

A route's module is imported only if a file holds its needle, so this one stays free of LibCST.
`legacy` has no row, as it runs in a step of its own.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from migrate_responses.sdk import needles

if TYPE_CHECKING:
    from migrate_responses.engine.site import Route

NEEDLES: dict[str, Callable[[bytes], bool]] = {
    "http": needles.may_post,
    "sdk": needles.may_call_chat,
    "langchain": needles.may_use_langchain,
    "switches": needles.may_use_a_switch,
}


def may_hold_a_site(data: bytes) -> bool:
    return any(needle(data) for needle in NEEDLES.values()) or needles.may_use_the_old_sdk(data)


def routes(files: Sequence[bytes]) -> list["Route"]:
    """The routes that these files may use. Any value can lead to a call of the SDK."""
    used = (name for name, needle in NEEDLES.items() if name == "sdk" or any(map(needle, files)))
    return [import_module(f"{__name__}.{name}").ROUTE for name in used]
