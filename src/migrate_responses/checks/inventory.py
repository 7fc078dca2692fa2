"""What else in a file reaches Chat Completions or an older API. It gets advice, and no edit.

All of it is found in the text, with comments and strings blanked, so nothing is parsed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.checks import frameworks, names
from migrate_responses.sdk import providers
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.source import Source

_RESOURCE = re.compile(
    r"\.completions\s*\.(?:with_\w+_response\s*\.)?"
    r"(create|retrieve|list|update|delete|messages\s*\.list)\b"
)
_ASSISTANTS = re.compile(
    r"\.beta\s*\.(?:assistants\s*\.create|threads\s*\.create_and_run\w*"
    r"|threads\s*\.runs\s*\.(?:create\w*|stream))\("
)
_URL = re.compile(r"chat/completions/?[\"'?]")
_HIDDEN = re.compile(r"\.completions\.\w|ChatCompletion\.a?create\b")


class Item(NamedTuple):
    code: str
    offset: int
    message: str


def packages(source: Source) -> Iterator[str]:
    """Those whose imports may matter in this file."""
    yield from frameworks.packages(source)
    if "Completion." in source.text or ".completions" in source.text:
        yield "openai"


def items(source: Source, imported: list[Import]) -> Iterator[Item]:
    """`imported` are the file's imports from outside the project."""
    for code, offset, message in frameworks.uses(source, imported):
        yield Item(code, offset, message)
    if "Completion." in source.text:
        yield from _old_sdk(source, [each for each in imported if each.package == "openai"])
    if ".completions" in source.text:
        yield from _resources(source, any(each.package == "openai" for each in imported))
    if "chat/completions" in source.text:
        yield from _urls(source)
    for found in _ASSISTANTS.finditer(source.blanked) if ".beta" in source.text else ():
        yield Item("assistants", found.start(), "this is a call of the Assistants API")


def hidden_calls(source: Source) -> Iterator[tuple[Item, str]]:
    """The calls in a notebook's cells that are not Python to it, each with the lines up to it."""
    offset, above = 0, ""
    for number, shown in enumerate(source.text.split("\n"), 1):
        written = source.document.written(number)
        if written != shown and not _HIDDEN.search(shown):
            if _HIDDEN.search(blank(written)):
                message = "this call is in a magic, or in a cell that is not run as Python"
                yield Item("hidden-call", offset, message), f"{above}\n{written}"
        offset, above = offset + len(shown) + 1, written if written.lstrip()[:1] == "#" else ""


def _old_sdk(source: Source, imported: list[Import]) -> Iterator[Item]:
    for path, start, end in names.mentions(source, imported, ("ChatCompletion", "Completion")):
        if method := re.compile(r"\.a?create\b").match(source.blanked, end):
            message = f"`{path}{method[0]}` was removed in version 1.0 of the SDK"
            yield Item("old-sdk", start, message)


def _resources(source: Source, imports_sdk: bool) -> Iterator[Item]:
    code = source.blanked
    for found in _RESOURCE.finditer(code):
        start, method, given = found.start(), found[1], names.arguments(source, found.end())
        if given is None:
            continue
        is_chat = re.search(r"chat[\s\\]*$", code[max(start - 80, 0) : start])
        if is_chat and method != "create":
            message = f"`{''.join(method.split())}` sees only what Chat Completions stored"
            yield Item("stored-completions", start, message)
        elif not is_chat and method == "create" and _is_openai_prompt(code[given], imports_sdk):
            message = "`completions.create` continues a text, on models that Responses lacks"
            yield Item("legacy-completions", start, message)


def _is_openai_prompt(given: str, imports_sdk: bool) -> bool:
    """Anthropic's SDK has the same method, with another name for the limit."""
    if re.search(r"\b(?:messages|max_tokens_to_sample)\s*=", given):
        return False
    is_spread = "**" in given and imports_sdk
    return is_spread or re.search(r"\bprompt\s*=", given) is not None


def _urls(source: Source) -> Iterator[Item]:
    for found in _URL.finditer(source.text):
        literal = names.literal_at(source, found.start())
        url = re.sub(r"\{[^{}]*\}", "{}", source.text[literal]) if literal else ""
        if literal is None or re.search(r"\s|/docs/|/api-reference/", url):
            continue
        before = source.text[max(literal.start - 80, 0) : literal.start]
        is_batch = re.search(r"""(?:\bendpoint\s*=|["']url["']\s*:|\burl\s*=)\s*$""", before)
        if is_batch and url[1] == "/" and re.search(r"\.batches\b|custom_id", source.text):
            yield Item("batch-request", literal.start, "this batch goes to Chat Completions")
        elif not re.search(r"@[\w.]+\(\s*(?:\w+\s*=\s*)?f?$", before):  # a route that is served
            yield Item("raw-url", literal.start, _about(url))


def _about(url: str) -> str:
    host = re.search(r"://([\w.-]+)[:/]", url)
    if host and providers.facts_about(host[1]).serves is False:
        return f"this URL is Chat Completions on {host[1]}, which has no `/responses` to move to"
    return "this URL is that of Chat Completions"
