"""Let the stand-in of a patch flow to the code that reads what the patch replaces."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from migrate_responses.doubles.model import Sites, Target
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Class, Container, Function, Instance, Outside, Use, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries.doubles import is_double
from migrate_responses.rules.client import clients

Steps = tuple[str, ...]  # attributes and calls, from a stand-in to a value within it
_CALL = "()"
_DEEPEST = 6


class Installer:
    """Of the patches that put like clients in one place it installs the first only.

    The others would go to the same calls, and every mock reaching every call costs their product.
    """

    def __init__(self, context: Context, sites: Sites, represented_by: dict[Value, Value]) -> None:
        self._context, self._sites = context, sites
        self._represented_by = represented_by
        self._first: dict[Hashable, dict[Steps, Value]] = {}

    def install(self, target: Target, chat_shaped: dict[Value, Steps]) -> None:
        """`chat_shaped` has the values for whose sake the patch is installed."""
        graph, write = self._context.graph, target.write
        target.owners = graph.origins(write.cell)
        if own := self._clients(chat_shaped):
            owners = frozenset(getattr(owner, "path", None) or owner for owner in target.owners)
            first = self._first.setdefault((owners, write.key, frozenset(own)), own)
            if first is not own:
                self._represented_by.update((own[steps], first[steps]) for steps in own)
                return
        patching.install(graph, write)
        for owner in target.owners:  # a library's class has no slot to write to
            for call in self._constructions.get(f"{getattr(owner, 'path', '')}.{write.key}", ()):
                patching.call_instead(graph, target.patch, call)

    def _clients(self, chat_shaped: dict[Value, Steps]) -> dict[Steps, Value]:
        """The clients among these values; none if anything else lies outside their `chat`."""
        outer = {value: steps for value, steps in chat_shaped.items() if "chat" not in steps}
        found = {steps: value for value, steps in outer.items()}
        are_clients = all("chat" in members.names(self._context, value) for value in outer)
        return found if are_clients and len(found) == len(outer) else {}

    @cached_property
    def _constructions(self) -> dict[str | None, dict[Use, None]]:
        """The calls that make the sites' real clients, by the dotted name that they call."""
        found: dict[str | None, dict[Use, None]] = defaultdict(dict)
        for site in self._sites:
            for client, _ in clients.clients_of(self._context, site):
                if isinstance(client, Outside) and client.use and client.use.call:
                    found[client.root][client.use] = None
        return found


def contents(context: Context, target: Target) -> dict[Value, Steps]:
    """The patch's stand-in, its attributes and what calling them gives, to some depth."""
    found: dict[Value, Steps] = dict.fromkeys(context.present(target.patch.stand_in), ())
    pending = list(found)
    for value in pending:
        # Whatever holds a chat-shaped value is tracked by now, so the rest need not be followed.
        may_hold = value.tracked or isinstance(value, Instance | Class)
        if may_hold and len(found[value]) < _DEEPEST and is_double(context, value):
            for step, inner in _within(context, value):
                if inner not in found:
                    found[inner] = (*found[value], step)
                    pending.append(inner)
    return found


def _within(context: Context, value: Value) -> Iterator[tuple[str, Value]]:
    yield from ((_CALL, answer) for answer in members.answers(context, value))
    if isinstance(value, Container):
        yield from ((str(e.key), each) for e in value.entries for each in list(e.value.values))
    elif not isinstance(value, Function):
        for name in members.names(context, value):
            yield from ((name, each) for each in members.member(context, value, name))
