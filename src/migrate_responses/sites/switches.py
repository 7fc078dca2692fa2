"""The Agents SDK, pydantic-ai and litellm, which each have a switch between the two APIs."""

from collections.abc import Iterable

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Route, Site
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.switches import agents, litellm, pydantic_ai
from migrate_responses.rules.switches.switch import Switch, switch_at, turn
from migrate_responses.sdk import needles

_KINDS = (
    (needles.may_use_agents_on_chat, agents.KINDS),
    (needles.may_use_pydantic_ai, pydantic_ai.KINDS),
    (needles.may_use_litellm, litellm.KINDS),
)


def _discover(context: Context, paths: Iterable[str]) -> list[Site]:
    found: dict[Site, None] = {}
    for path in sorted(paths):
        for needle, kinds in _KINDS:
            for kind in kinds if needle(context.project.read(path)) else ():
                for use in kind.find(context, [path]):
                    found[switch_at(context, kind, use)] = None
    return list(found)


# The floors of the shared rules are the SDK's; each library names the package of its own.
ROUTE = Route("switches", Switch, "openai", {"in-place": (keep_comments.kept, turn)}, _discover)
