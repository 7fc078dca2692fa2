"""Tell apart the reasons for which an endpoint turns the simplest request away."""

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
_NOT_THERE = ("not found", "not exist", "unknown", "invalid", "not support", "unsupported", "no ")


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
    names_model = "model" in words or "deployment" in words or _names(target.model, words)
    if b"model_not_found" in content or b"deploymentnotfound" in content:
        return "unknown-model"
    if status in (401, 403) or "api key" in words:
        return "refused-key" if target.key else "no-key"
    if status == 429:
        return "rate-limit"
    version = parse_qs(urlsplit(target.url).query).get("api-version", ["9"])[0]
    if "api-version" in words or "api version" in words or version[:10] < FIRST_AZURE_VERSION[:10]:
        return "old-azure-version"
    if names_model and "html" not in reply.content_type and any(w in words for w in _NOT_THERE):
        return "unknown-model"
    if status in (404, 405, 501):
        return "missing-route"
    return "server-error" if status >= 500 else "refused-request"


def _names(model: str, words: str) -> bool:
    return model.lower() in (word.strip("'\"`.,:") for word in words.split())
