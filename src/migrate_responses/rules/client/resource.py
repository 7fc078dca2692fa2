"""`client.chat.completions.create` becomes `client.responses.create`, under any alias."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Floor, Needs, Problem, Steps, Then
from migrate_responses.flow.model import ESCAPES, Use
from migrate_responses.queries import doubles, unseen
from migrate_responses.queries.sites import (
    WRAPPERS,
    SdkSite,
    chats_before,
    reads_leading_to,
    site_at,
    sites_called,
)
from migrate_responses.rewrite.edits import CannotRewrite, Imported, Replace, text
from migrate_responses.sdk import providers

_HARMLESS = ("test", "compare")


def resource(context: Context, site: SdkSite) -> Steps:
    yield Floor(providers.BASE_FLOOR)
    if site.is_lost:
        message = "this may be called on a `chat.completions` that the project hands to unseen code"
        fix = "Store the client there instead, and call `client.chat.completions` on it."
        yield Problem("method-escapes", site.node, message, fix=fix, final=True)
    elif not site.resources or site.use.key is None:
        what = "the SDK's class, not through a client" if site.use.key else "a name in a string"
        yield Problem("cannot-rewrite", site.node, f"the method is reached by {what}", final=True)
    if site.wrapper and site.method != "create":
        if site.wrapper == "with_streaming_response":
            message = "`with_streaming_response` has only `create` on Responses"
            yield Problem("cannot-rewrite", site.node, message)
        yield Floor("1.91.0")
    for completions in site.resources:
        yield Then(_completions, completions)
    for use in site.method_uses:
        if use.kind in ESCAPES:
            yield unseen.escape(context, use, "method-escapes", f"the `{site.method}` method")
        elif use.kind == "call":
            yield from _other_callees(context, use)


def _other_callees(context: Context, use: Use) -> Steps:
    sites, others = sites_called(context, use.cell)
    yield from (Needs(other, use.node) for other in sites)
    for value in others:
        if not doubles.is_double(context, value):
            named = context.code(value.node or use.node)
            yield Problem("other-sdk", use.node, f"the same arguments may go to {named}")


def _completions(context: Context, use: Use) -> Steps:
    node, chats = _attribute(use), chats_before(context, use)
    wrapper = next((u for u in reads_leading_to(context, use) if u.key in WRAPPERS), None)
    if any(chat.result is None for chat in chats):
        if len(chats) > 1 or not isinstance(node.value, cst.Name):
            raise CannotRewrite(node, "`chat` is imported from the SDK, and handed on")
        yield Replace(
            node, (Imported("openai", "responses", _imported_as(context, chats[0], node)),)
        )
    elif wrapper:
        if wrapper.node is not node.value:
            raise CannotRewrite(node, f"`chat.{wrapper.key}` has a name of its own")
        yield text(_attribute(wrapper).attr, "responses")
        yield text(node.attr, str(wrapper.key))
    else:
        yield text(node.attr, "responses")
    yield from (Then(_chat, chat) for chat in chats if chat.result)
    yield from _methods(context, use)


def _imported_as(context: Context, chat: Use, read: cst.Attribute) -> str | None:
    """The local name of `from openai import chat`, if that import is in the file of this read."""
    is_here = context.tree.source(chat.node) is context.tree.source(read)
    alias = chat.node if isinstance(chat.node, cst.ImportAlias) and is_here else None
    local = (alias.evaluated_alias or alias.evaluated_name) if alias else None
    if local != context.tree.text(read.value):
        raise CannotRewrite(read, "`chat` is imported from the SDK, and handed on")
    return local


def _methods(context: Context, resource: Use) -> Steps:
    for use in _uses(context, resource):
        if site := site_at(context, use):
            yield Needs(site, resource.node)
            for other in reads_leading_to(context, use):
                if other.key not in ("completions", *WRAPPERS):
                    yield Problem("other-sdk", use.node, f"this may be {context.code(other.node)}")
        elif use.key in WRAPPERS:
            yield from _methods(context, use)
        else:
            yield unseen.escape(context, use, "method-escapes", "`chat.completions`")


def _chat(context: Context, chat: Use) -> Steps:
    node = _attribute(chat)
    if chat.key != "chat":
        raise CannotRewrite(node, "`.completions` is also read from this")
    client = node.value
    if isinstance(client, cst.Attribute) and client.attr.value == "beta":
        client = client.value
    elif any(use.key == "beta" for use in reads_leading_to(context, chat)):
        raise CannotRewrite(node, "`.beta` has a name of its own")
    yield Replace(node, (client,))
    for use in _uses(context, chat):
        if use.kind == "attribute" and use.key == "completions":
            yield Then(_completions, use)
        elif (
            use.key in WRAPPERS
            and use.result
            and [u.key for u in use.result.uses] == ["completions"]
        ):
            yield Then(_completions, use.result.uses[0])
        else:
            yield unseen.escape(context, use, "method-escapes", "the client's `chat`")


def _uses(context: Context, read: Use) -> list[Use]:
    graph = context.graph
    uses = (use for value in graph.results(read) for use in graph.uses(value))
    return [use for use in dict.fromkeys(uses) if use.kind not in _HARMLESS]


def _attribute(use: Use) -> cst.Attribute:
    if not isinstance(use.node, cst.Attribute):
        raise CannotRewrite(use.node, "the resource is reached through `getattr`")
    return use.node
