"""The code that shares one installed SDK, and so leaves the old one together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import libcst as cst
from packaging.version import Version

from migrate_responses import pins
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Request, Site
from migrate_responses.flow.model import ESCAPES, Outside, Use
from migrate_responses.queries import programs, testcode
from migrate_responses.rules.legacy import references
from migrate_responses.rules.legacy.references import Reference
from migrate_responses.sdk import floors, legacy
from migrate_responses.sdk.needles import may_use_the_old_sdk

NO_PIN = ""  # in place of a manifest, for all the code that has none
_OLD_CALL = re.compile(r"\bChatCompletion[\s\\]*\.[\s\\]*a?create\b")


@dataclass(eq=False)
class Scope:
    context: Context
    paths: list[str] = field(default_factory=list)  # the files that name `openai`
    manifests: set[str] = field(default_factory=set)
    has_a_current_pin: bool = False  # from 1.0 on, so that the old calls can only raise

    @cached_property
    def is_mixed(self) -> bool:
        """Whether old calls that can only raise share a program with code that works."""
        context = self.context
        if not self.has_a_current_pin:
            return False
        old = [path for path in self.paths if is_for_the_old_sdk(context, path)]
        current = (path for path in self.paths if names_of_the_current_sdk(context, path))
        return any(programs.run_together(context, one, other) for one in current for other in old)

    @cached_property
    def old_paths(self) -> list[str]:
        """A file that suits both SDKs is left out if it only serves code for the current one."""
        context = self.context
        old = [path for path in self.paths if is_for_the_old_sdk(context, path)]
        current = [p for p in self.paths if p not in old and names_of_the_current_sdk(context, p)]

        def serves_the_old(path: str) -> bool:
            return not current or any(programs.run_together(context, path, each) for each in old)

        return [p for p in self.paths if p in old or (p not in current and serves_the_old(p))]

    @cached_property
    def references(self) -> list[Reference]:
        found = (references.starting_in(self.context, path) for path in self.old_paths)
        return list(dict.fromkeys(reference for each in found for reference in each))

    @cached_property
    def calls(self) -> list["OldCall"]:
        """In the order of the source."""
        found: dict[Use, OldCall] = {}
        for reference in self.references:
            for use in resource_uses(self.context, reference):
                if use.kind == "attribute" and use not in found:
                    found[use] = OldCall(self.context, use, scope=self, resource=reference.name)
        calls = [call for call in found.values() if call.row]
        for call in calls:  # so that shared rules know where its arguments go
            self.context.posts.update((request.use.node, call) for request in call.requests)
        spot = self.context.tree.spot
        return sorted(calls, key=lambda call: (call.path, spot(call.node).end))


@dataclass(eq=False, kw_only=True)
class OldCall(Site):
    """One mention of a method of the old SDK, of any endpoint."""

    scope: Scope
    resource: str  # such as "ChatCompletion"

    @property
    def path(self) -> str:
        return self.context.tree.source(self.node).path

    @property
    def is_async(self) -> bool:
        return self.method not in legacy.RESOURCES[self.resource].methods

    @property
    def row(self) -> legacy.Method | None:
        name = self.method.removeprefix("a") if self.is_async else self.method
        return legacy.RESOURCES[self.resource].methods.get(name)

    @property
    def is_a_chat_call(self) -> bool:
        """Whether it is called or handed on, and not just named by a test."""
        escapes = any(use.kind in ESCAPES for use in self.method_uses)
        is_used = self.requests or (escapes and not testcode.holds(self.context, self.node))
        return self.resource == legacy.CHAT and bool(is_used)

    @cached_property
    def method_uses(self) -> list[Use]:
        methods = filter(is_of_the_sdk, self.context.graph.results(self.use))
        return list(dict.fromkeys(use for each in methods for use in self.context.graph.uses(each)))

    @cached_property
    def requests(self) -> list[Request]:
        return [Request(self, use) for use in self.method_uses if use.kind == "call"]


def is_of_the_sdk(value: Outside) -> bool:
    return (value.root or "").startswith("openai.")


def resource_uses(context: Context, reference: Reference) -> Iterator[Use]:
    """What is done to a class such as `ChatCompletion`, or to an instance, which acted alike."""
    values = [reference.value] if reference.name in legacy.RESOURCES else []
    for value in values:
        for use in references.uses(context, value):
            if (
                use.kind == "call"
                and value is reference.value
                and _is_bare_call(context, reference)
            ):
                values += filter(is_of_the_sdk, context.graph.results(use))
            else:
                yield use


def _is_bare_call(context: Context, reference: Reference) -> bool:
    call = context.tree.parent(reference.node)
    return isinstance(call, cst.Call) and not call.args


def is_for_the_old_sdk(context: Context, path: str) -> bool:
    others = (*legacy.IN_BOTH_SDKS, *legacy.ONLY_IN_THE_CURRENT_SDK, "")
    names = _top_level_names(context, path)
    is_surely_old = not names.isdisjoint((*legacy.RESOURCES, "error", "api_base"))
    return is_surely_old or (not names <= {*others} and not names_of_the_current_sdk(context, path))


def names_of_the_current_sdk(context: Context, path: str) -> list[str]:
    return sorted(_top_level_names(context, path).intersection(legacy.ONLY_IN_THE_CURRENT_SDK))


@remembered
def _top_level_names(context: Context, path: str) -> set[str]:
    dotted = [each.dotted for each in references.sdk_imports(context, path)]
    for reference in references.starting_in(context, path):
        if context.tree.source(reference.node).path == path:
            dotted.append(reference.value.path or "")
    return {f"{name}.".split(".")[1] for name in dotted}


def around(context: Context, paths: Iterable[str]) -> list[Scope]:
    """The scopes of those files that may call the old SDK."""
    named = {path for path in paths if may_use_the_old_sdk(context.project.read(path))}
    current = {path for path in named if _has_a_current_pin(context, path)}
    calling = {path for path in current if _spells_an_old_call(context, path)}
    return [*_around(context, named - current, False), *_around(context, calling, True)]


def _has_a_current_pin(context: Context, path: str) -> bool:
    oldest = pins.allowed(context.project, path, "openai").oldest
    return oldest is not None and oldest >= Version(floors.FIRST_CLIENT)


def _spells_an_old_call(context: Context, path: str) -> bool:
    """Under a current pin, `ChatCompletion` by itself is mostly the name of a type."""
    source = context.graph.source(path)
    return source is not None and _OLD_CALL.search(source.blanked) is not None


def _around(context: Context, starts: set[str], is_current: bool) -> list[Scope]:
    scopes: list[Scope] = []
    for path in context.project.containing(b"openai") if starts else ():
        if _has_a_current_pin(context, path) == is_current:
            _join(scopes, Scope(context, [path], pins_of(context, path), is_current))
    for path in starts:  # a module runs on the SDK of whatever imports it
        own = [scope for scope in scopes if path in scope.paths]
        for other in [scope for scope in scopes if own and scope not in own]:
            if any(programs.run_together(context, path, each) for each in other.paths):
                _join(scopes, Scope(context, [], own[0].manifests | other.manifests, is_current))
    return [scope for scope in scopes if not starts.isdisjoint(scope.paths)]


def pins_of(context: Context, path: str) -> set[str]:
    """The files that say which SDK this source gets."""
    allowed = pins.allowed(context.project, path, "openai")
    return {each.manifest.path for each in (*allowed.stated, *allowed.locks)} or {NO_PIN}


def _join(scopes: list[Scope], new: Scope) -> None:
    """Add the scope, as one with those that share a manifest with it."""
    for other in [scope for scope in scopes if scope.manifests & new.manifests]:
        scopes.remove(other)
        new.paths[:0] = other.paths
        new.manifests |= other.manifests
    scopes.append(new)
