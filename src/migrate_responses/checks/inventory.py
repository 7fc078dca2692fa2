"""What else in a file reaches Chat Completions or an older API. It gets advice, and no edit.

All of it is found in the text, with comments and strings blanked, so nothing is parsed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.checks import names
from migrate_responses.sdk import providers
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.source import Source

_LANGCHAIN_MODELS = ("ChatOpenAI", "AzureChatOpenAI")
_LANGCHAIN_MAKERS = (*_LANGCHAIN_MODELS, "init_chat_model")
_LANGCHAIN_SWITCH = re.compile(
    r"""\buse_responses_api["']?\s*[=:]\s*+(?!False|None)|\b(?:reasoning|include|truncation)\s*="""
    r"""|\boutput_version\s*=\s*["']responses/"""
)
_LANGCHAIN_LOSES = re.compile(r"\b(stop|stop_sequences|seed|n|\w+_penalty|logit_bias)\s*=(?!=)")
_OPENAI_MODEL = re.compile(r"""["'](?:(?:azure_)?openai[:"']|gpt-(?!oss)|o[1-9]\b)""")
_LITELLM_FUNCTIONS = (
    "completion", "acompletion", "completion_with_retries", "acompletion_with_retries",
    "batch_completion",
)  # fmt: skip
_INSTRUCTOR_CLIENTS = ("from_openai", "from_provider", "from_litellm", "patch", "apatch")
_RESOURCE = re.compile(
    r"\.completions\s*\.(?:with_\w+_response\s*\.)?"
    r"(create|retrieve|list|update|delete|messages\s*\.list)\b"
)
_URL = re.compile(r"chat/completions/?[\"'?]")
_HIDDEN = re.compile(r"\.completions\.\w|ChatCompletion\.a?create\b")


class Item(NamedTuple):
    code: str
    offset: int
    message: str


def items(source: Source, own_package: str | None) -> Iterator[Item]:
    """A library's own code gets no advice on using that library."""
    for word, finder in (
        ("langchain", _langchain),
        ("litellm", _litellm),
        ("instructor", _instructor),
        ("Completion.", _old_sdk),
        (".completions", _resources),
        ("chat/completions", _urls),
    ):
        if word != own_package and word in source.text:
            yield from finder(source)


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


def _langchain(source: Source) -> Iterator[Item]:
    for path, start, end in names.mentions(source, r"langchain\w*", _LANGCHAIN_MAKERS):
        name, given = path.rpartition(".")[2], names.arguments(source, end)
        if given is None:
            continue
        written = _without_comments(source, given)
        is_openai = name == "init_chat_model" and _OPENAI_MODEL.search(written)
        if (name in _LANGCHAIN_MODELS or is_openai) and not _LANGCHAIN_SWITCH.search(written):
            message = f"`{name}` uses Chat Completions unless `use_responses_api` is on"
            if not path.startswith("langchain_openai.") and not is_openai:
                message = f"this `{name}` has no `use_responses_api`; that of langchain-openai has"
            if lost := dict.fromkeys(_LANGCHAIN_LOSES.findall(source.blanked[given])):
                message += f"; Responses has no {', '.join(f'`{each}`' for each in lost)}"
            yield Item("langchain", start, message)


def _litellm(source: Source) -> Iterator[Item]:
    """Its functions under any name, and the methods of that name, which a `Router` has."""
    if not names.imports(source, "litellm"):
        return
    mentions = names.mentions(source, "litellm", _LITELLM_FUNCTIONS)
    found = {end: path.rpartition(".")[2] for path, _, end in mentions}
    for method in re.finditer(r"\.(a?completion)(?<!self\.completion)(?=\()", source.blanked):
        found.setdefault(method.end(), method[1])
    for end, name in found.items():
        given = names.arguments(source, end)
        if given is None or "responses/" not in _without_comments(source, given):
            yield Item("litellm", end - 1, f"litellm's `{name}` keeps the Chat Completions shape")


def _instructor(source: Source) -> Iterator[Item]:
    for path, start, end in names.mentions(source, "instructor", _INSTRUCTOR_CLIENTS):
        name, given = path.rpartition(".")[2], names.arguments(source, end)
        if given is None:
            continue
        written = _without_comments(source, given)
        other_vendor = name == "from_provider" and re.match(
            r"""\s*(?:model\s*=\s*)?f?["'](?!(?:azure_)?openai/)[\w-]+/""", written
        )
        if not other_vendor and not re.search(r"(?i)responses_tools", written):
            message = f"the client from instructor's `{name}` sends Chat Completions requests"
            yield Item("instructor", start, message)


def _old_sdk(source: Source) -> Iterator[Item]:
    if not re.search(r"Completion\.a?create\b", source.text):
        return
    for path, start, end in names.mentions(source, "openai", ("ChatCompletion", "Completion")):
        if method := re.compile(r"\.a?create\b").match(source.blanked, end):
            message = f"`{path}{method[0]}` was removed in version 1.0 of the SDK"
            yield Item("old-sdk", start, message)


def _resources(source: Source) -> Iterator[Item]:
    code = source.blanked
    for found in _RESOURCE.finditer(code):
        start, method, given = found.start(), found[1], names.arguments(source, found.end())
        if given is None:
            continue
        is_chat = re.search(r"chat[\s\\]*$", code[max(start - 80, 0) : start])
        if is_chat and method != "create":
            message = f"`{''.join(method.split())}` sees only what Chat Completions stored"
            yield Item("stored-completions", start, message)
        elif not is_chat and method == "create" and _is_openai_prompt(source, code[given]):
            message = "`completions.create` continues a text, on models that Responses lacks"
            yield Item("legacy-completions", start, message)


def _is_openai_prompt(source: Source, given: str) -> bool:
    """Anthropic's SDK has the same method, with another name for the limit."""
    if re.search(r"\b(?:messages|max_tokens_to_sample)\s*=", given):
        return False
    is_spread = "**" in given and names.imports(source, "openai")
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


def _without_comments(source: Source, stretch: slice) -> str:
    pairs = zip(source.text[stretch], source.blanked[stretch], strict=True)
    return "".join(" " if shown == " " else written for written, shown in pairs)
