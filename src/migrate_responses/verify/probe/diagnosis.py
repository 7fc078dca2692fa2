"""Tell apart the reasons for which an endpoint turns the simplest request away."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from migrate_responses.sdk.providers import FIRST_AZURE_VERSION
from migrate_responses.verify import network
from migrate_responses.verify.model.service import Reply
from migrate_responses.verify.probe.target import Target

_ADVICE = {
    "redirect": "The server redirects, which a probe does not follow. Probe the final URL.",
    "refused-key": "The key is refused.",
    "no-key": "The server wants a key, and none was sent. Name its variable with --key-env.",
    "old-azure-version": f"This api-version has no Responses. Use {FIRST_AZURE_VERSION} or later.",
    "unknown-model": "The server does not know this model, or does not serve it on /responses.",
    "missing-route": "There is no /responses here. Check that the URL is the client's base URL.",
    "rate-limit": "A rate limit or a quota is reached. Try again later.",
    "server-error": "The server failed.",
    "refused-request": "The server refuses the simplest request.",
    "not-responses": "Something answers here, but not with a response object.",
}
_NOT_THERE = (
    "not found", "not exist", "unknown", "unexpected", "invalid", "not support", "unsupported",
    "no ",
)  # fmt: skip
_OTHER_PARAMETER = re.compile(r"\b(?:max_output_tokens|store)\b")  # those of the first request


class Diagnosis(NamedTuple):
    code: str
    advice: str
    detail: str  # the server's own words


def unreachable(target: Target, error: network.Unreachable) -> Diagnosis:
    detail = network.without(target.key, str(error))
    if isinstance(error, network.TimedOut):
        return Diagnosis("time-out", "The server does not answer in time; see --timeout.", detail)
    return Diagnosis("unreachable", "The server cannot be reached.", detail)


def diagnose(target: Target, reply: Reply) -> Diagnosis | None:
    words = network.complaint(reply)
    if words is None and isinstance(network.json_of(reply.content).get("output"), list):
        return None
    code = "not-responses" if words is None else _cause(target, reply, words.lower())
    detail = f"HTTP {reply.status}: {words or reply.content_type}"
    return Diagnosis(code, _ADVICE[code], network.without(target.key, detail))


def _cause(target: Target, reply: Reply, words: str) -> str:
    status, content = reply.status, reply.content.lower()
    if 300 <= status < 400:
        return "redirect"
    names_model = any(_names(name, words) for name in ("model", "deployment", target.model))
    if b"model_not_found" in content or b"deploymentnotfound" in content:
        return "unknown-model"
    if status in (401, 403) or "api key" in words:
        return "refused-key" if target.key else "no-key"
    if status in (402, 429):
        return "rate-limit"
    version = parse_qs(urlsplit(target.url).query).get("api-version", ["9"])[0]
    if "api-version" in words or "api version" in words or version[:10] < FIRST_AZURE_VERSION[:10]:
        return "old-azure-version"
    if status in (400, 422) and _OTHER_PARAMETER.search(words):
        return "refused-request"
    is_missing = any(sign in words for sign in _NOT_THERE)
    if names_model and is_missing and "html" not in reply.content_type:
        return "unknown-model"
    # Some gateways say so under a status of 200, 400 or 500.
    if (
        status in (404, 405, 501)
        or "not implemented" in words
        or (is_missing and "/responses" in words)
    ):
        return "missing-route"
    return "server-error" if status >= 500 else "refused-request"


def _names(name: str, words: str) -> bool:
    """As a word or its plural, and not within a path such as /v1/models."""
    return re.search(rf"(?<![a-z/]){re.escape(name.lower())}s?(?![a-z])", words) is not None
