"""The HTTP side of the simulation: which routes exist, and replies as bytes."""

import json
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from migrate_responses.sdk import providers
from migrate_responses.verify.model import wire
from migrate_responses.verify.model.answer import Answer
from migrate_responses.verify.model.ask import Json, Refused, read_chat, read_responses, require

# The SDK states its time limit in this header since 1.0; for other clients it is filled in.
TIMEOUT = "x-stainless-read-timeout"


class Request(NamedTuple):
    url: str
    headers: dict[str, str]  # names in lower case
    body: Json

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def path(self) -> str:
        return urlsplit(self.url).path.rstrip("/")

    @property
    def endpoint(self) -> str:
        """One of chat, responses and other."""
        if self.path.endswith("/chat/completions"):
            return "chat"
        return "responses" if self.path.endswith("/responses") else "other"

    @property
    def key(self) -> str:
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("api-key") or bearer

    @property
    def timeout(self) -> str | None:
        """In seconds. One version of the SDK says 600, and another 600.0."""
        seconds = self.headers.get(TIMEOUT, "None")
        return None if seconds == "None" else seconds.removesuffix(".0")

    @property
    def fields(self) -> Json:
        """The body, with the Azure deployment that the path names as its model."""
        deployment = self.path.partition("/deployments/")[2].split("/")[0]
        return self.body | {"model": deployment} if deployment else self.body


class Reply(NamedTuple):
    status: int
    content_type: str
    content: bytes


def read(request: Request, host_serves_responses: bool) -> Json:
    """What the request asks. Raises Refused where the API would refuse it."""
    try:
        if request.endpoint == "chat":
            return read_chat(request.fields)
        if request.endpoint == "responses":
            _check_route(request, host_serves_responses)
            return read_responses(request.fields)
    except (LookupError, TypeError, AttributeError) as error:
        raise Refused(f"The request is malformed: {error!r}.") from error
    require(wire.other_body(request.path, request.body), f"{request.path} is not served.")
    # The encoding is the SDK's own choice, which it undoes.
    return {key: value for key, value in request.fields.items() if key != "encoding_format"}


def render(request: Request, answer: Answer) -> Reply:
    """The answer as the request's endpoint would send it."""
    body, chat = request.fields, request.endpoint == "chat"
    if answer.status != 200:
        return error(answer.status, "The request was turned away.")
    if providers.matches(request.host, providers.OPENAI_HOSTS):  # other hosts must be asked for it
        body = body | {"include": [*(body.get("include") or []), "reasoning.encrypted_content"]}
    if not body.get("stream"):
        return whole(wire.chat_body(body, answer) if chat else wire.responses_body(body, answer))
    if chat:
        events = wire.chat_events(body, answer, _is_azure(request))
        frames = [*(f"data: {json.dumps(event)}" for event in events), "data: [DONE]"]
    else:
        events = wire.responses_events(body, answer)
        frames = [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]
    return Reply(200, "text/event-stream", "".join(f"{frame}\n\n" for frame in frames).encode())


def whole(body: Json | None, status: int = 200) -> Reply:
    return Reply(status, "application/json", json.dumps(body).encode())


def error(status: int, message: str) -> Reply:
    return whole({"error": {"message": message, "type": "invalid_request_error"}}, status)


def _is_azure(request: Request) -> bool:
    return providers.matches(request.host, providers.AZURE_HOSTS)


def _check_route(request: Request, host_serves_responses: bool) -> None:
    missing = f"{request.host}{request.path} is not served."
    require("/deployments/" not in request.path, missing)
    if _is_azure(request):
        version = parse_qs(urlsplit(request.url).query).get("api-version", [""])[0]
        recent = version[:10] >= providers.FIRST_AZURE_VERSION[:10]
        require("/openai/v1/" in request.path or recent, "The api-version is too old.")
    else:
        is_openai = providers.matches(request.host, providers.OPENAI_HOSTS)
        require(is_openai or host_serves_responses, missing)
    model = str(request.body.get("model"))
    require(not providers.matches(model, providers.CHAT_ONLY_MODELS), f"{model} is not supported.")
