"""Any reply, converted or routed, equals what Chat Completions would have sent."""

import asyncio
import json
import random
from dataclasses import dataclass
from unittest.mock import MagicMock, patch

import httpx2
import openai
import pytest
from pydantic import BaseModel

from migrate_responses.adapters.choices import choices_for
from migrate_responses.adapters.library import routing
from migrate_responses.adapters.library.calls import as_chat, as_chat_stream
from migrate_responses.adapters.library.parsing import as_chat_events, as_chat_parse
from migrate_responses.settings import Settings
from support.endpoint import simulated_client

FUNCTION = {"name": "look_up", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": FUNCTION | {"name": name}} for name in "ab"]
CUES = [
    "",
    "[[refuse]]",
    "[[truncate]]",
    "[[filter]]",
    "[[parallel]]",
    "[[preamble]]",
    "[[no-tool]]",
]
HELLO = {"model": "gpt-5", "messages": [{"role": "user", "content": "Hello"}]}


class City(BaseModel):
    name: str


@dataclass
class Port:
    depth: int


def asked(cue):
    return HELLO | {"messages": [{"role": "user", "content": f"In JSON, please. {cue}"}]}


def random_request(rng):
    cues = " ".join(rng.sample([*CUES, "[[fail]]", "[[error]]"], 2))
    choices = [
        [
            {},
            {"tools": TOOLS},
            {"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "b"}}},
            {"functions": [FUNCTION]},
        ],
        [{}, {"response_format": {"type": "json_object"}}, {"max_tokens": 50}],
        [
            {},
            {"logprobs": False, "n": 1, "seed": None},
            {"stream": True},
            {"stream": True, "stream_options": {"include_usage": True}},
        ],
    ]
    return asked(cues) | {key: value for each in choices for key, value in rng.choice(each).items()}


def seen(send):
    """All that a program can tell of the result, of each chunk, or of the failure."""
    shown = []
    try:
        result = send()
        for each in result if isinstance(result, openai.Stream) else [result]:
            shown += [type(each), repr(each), each.model_dump_json(), each.to_json(warnings=False)]
    except openai.OpenAIError as error:
        shown += [type(error), str(error)]
    return shown


@pytest.fixture
def notes():
    return []


@pytest.fixture
def client(notes):
    return simulated_client(notes.append)


def answered_by(handle, kind=openai.OpenAI, **options):
    http = httpx2.AsyncClient if kind is openai.AsyncOpenAI else httpx2.Client
    transport = httpx2.MockTransport(handle)
    return kind(api_key="test-key", max_retries=0, http_client=http(transport=transport), **options)


def events(*bodies):
    text = "".join(f"data: {json.dumps(body)}\n\n" for body in bodies)
    return lambda _: httpx2.Response(200, headers={"content-type": "text/event-stream"}, text=text)


@pytest.mark.parametrize("seed", range(4))
def test_any_reply_is_the_one_that_chat_sends(client, notes, seed):
    rng = random.Random(seed)
    for request in (random_request(rng) for _ in range(20)):
        chat = seen(lambda: client.chat.completions.create(**request))  # noqa: B023
        converted = seen(lambda: as_chat_stream(client.responses.create, **request))  # noqa: B023
        assert converted == chat, request
        assert notes[-1]["ask"] == notes[-2]["ask"]


def test_log_probabilities_are_converted(client):
    request = HELLO | {"logprobs": True, "top_logprobs": 2}
    assert as_chat(client.responses.create, **request) == client.chat.completions.create(**request)


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@pytest.mark.parametrize("cue", CUES[:4])
@pytest.mark.parametrize(
    "options",
    [
        {"response_format": City},
        {"response_format": {"type": "json_object"}},
        {"tools": [openai.pydantic_function_tool(City)]},
    ],
)
def test_parse_reads_and_fails_as_on_chat(client, notes, cue, options):
    request = asked(cue) | options
    chat = seen(lambda: client.chat.completions.parse(**request))
    converted = seen(lambda: as_chat_parse(client.responses.parse, **request))
    assert converted[2:] == chat[2:] if len(chat) > 2 else converted == chat
    assert notes[0]["ask"] == notes[1]["ask"]


def test_parse_takes_a_pydantic_dataclass(client):
    from pydantic.dataclasses import dataclass as validated

    shape = validated(Port)
    reply = as_chat_parse(client.responses.parse, **HELLO, response_format=shape)
    assert reply.choices[0].message.parsed == shape(3)


@pytest.mark.parametrize("cue", CUES[:4])
def test_the_stream_helper_gives_the_same_events(client, cue):
    def read(manager):
        try:
            with manager as stream:
                return [event.type for event in stream], stream.get_final_completion()
        except openai.OpenAIError as error:
            return type(error)

    request = asked(cue) | {"response_format": City}
    converted = read(as_chat_events(client.responses.create, **request))
    assert converted == read(client.chat.completions.stream(**request))


@pytest.mark.parametrize("stream", [False, True])
def test_an_async_client_gets_the_same(client, stream):
    def forward(request):
        reply = client._client.send(request)
        return httpx2.Response(200, headers=reply.headers, content=reply.read())

    async def read(result):
        if not stream:
            return await result
        async with await result as chunks:
            return [await anext(chunks), *[chunk async for chunk in chunks]]

    later, request = answered_by(forward, openai.AsyncOpenAI), HELLO | {"stream": stream}
    converted = asyncio.run(read(as_chat_stream(later.responses.create, **request)))
    assert converted == asyncio.run(read(later.chat.completions.create(**request)))


def test_closing_the_chunks_closes_the_connection(client):
    with as_chat_stream(client.responses.create, **HELLO, stream=True) as chunks:
        assert next(chunks).choices[0].delta.role == "assistant"
    assert chunks.response.is_closed


@pytest.mark.parametrize(
    ("code", "raised"),
    [
        ("rate_limit_exceeded", openai.RateLimitError),
        ("context_length_exceeded", openai.BadRequestError),
    ],
)
def test_a_refused_request_raises_at_the_call(code, raised):
    error = {"code": code, "message": "No."}
    failed = {"object": "response", "status": "failed", "error": error, "output": []}
    for handle, stream in (
        (lambda _: httpx2.Response(200, json=failed), False),
        (events({"type": "response.failed", "response": failed}), True),
        (events({"type": "error", **error}), True),
        (events({"type": "error", "error": error}), True),
    ):
        with pytest.raises(raised, match=r"No\.") as caught:
            as_chat_stream(answered_by(handle).responses.create, **HELLO, stream=stream)
        assert caught.value.code == code


@pytest.fixture
def route(monkeypatch):
    """The path and the model of the one request that a routed call sends."""

    def send(settings=None, kind=openai.OpenAI, request=None, **options):
        for name in ("_HOSTS", "_CHAT_HOSTS", "_CHAT_MODELS"):
            monkeypatch.setattr(routing, name, choices_for(settings or Settings())[name])
        sent = []

        def handle(given):
            sent.append((given.url.path, json.loads(given.content)))
            return httpx2.Response(200, json={"output": [], "choices": []})

        routing.route_create(answered_by(handle, kind, **options), **HELLO | (request or {}))
        (only,) = sent
        return only

    return send


CUSTOM = Settings(allow=frozenset({"custom-endpoint"}))
GEMINI = "generativelanguage.googleapis.com"


@pytest.mark.parametrize(
    ("host", "settings", "moves"),
    [
        ("api.openai.com", None, True),
        ("shop.openai.azure.com/openai", None, True),
        ("shop.cloudapp.azure.com", None, False),
        ("gateway.example", None, False),
        ("gateway.example", CUSTOM, True),
        ("gateway.example", Settings(allow_host=frozenset({"gateway.example"})), True),
        (GEMINI, CUSTOM, False),
        ("api.deepseek.com", CUSTOM, False),
        (GEMINI, CUSTOM._replace(allow_host=frozenset({GEMINI})), True),
    ],
)
def test_the_host_picks_the_api(route, host, settings, moves):
    path, _ = route(settings, base_url=f"https://{host}/v1")
    assert path.endswith("/responses" if moves else "/chat/completions")


@pytest.mark.parametrize(
    ("version", "path", "model"),
    [
        ("2024-10-21", "/openai/deployments/west/chat/completions", "gpt-5"),
        ("2025-04-01-preview", "/openai/responses", "west"),
    ],
)
def test_azure_goes_by_its_version_and_keeps_its_deployment(route, version, path, model):
    place = {"azure_endpoint": "https://shop.openai.azure.com", "azure_deployment": "west"}
    sent, body = route(kind=openai.AzureOpenAI, api_version=version, **place)
    assert (sent, body["model"]) == (path, model)


@pytest.mark.parametrize(
    "request_",
    [{"seed": 0}, {"n": 2}, {"max_tokens": 5}, {"model": "gpt-4o-search-preview"}],
)
def test_what_responses_lacks_goes_to_chat_unchanged(route, request_):
    assert route(request=request_) == ("/v1/chat/completions", HELLO | request_)


def test_chat_gets_all_of_a_generator_that_was_tried(route):
    messages = [*HELLO["messages"], {"role": "user", "content": "Hi", "name": "Ann"}]
    assert route(request={"messages": iter(messages)})[1]["messages"] == messages


def test_a_tool_result_without_its_call_goes_to_chat(route):
    request = {"messages": [{"role": "tool", "tool_call_id": "call_1", "content": "At noon"}]}
    assert route(request=request) == ("/v1/chat/completions", HELLO | request)


def test_a_gateway_gets_its_cache_marks_on_chat(route):
    part = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}
    request = {"messages": [{"role": "user", "content": [part]}]}
    assert route(CUSTOM, request=request, base_url="https://gateway.example")[1] == HELLO | request
    content = route(request=request)[1]["input"][0]["content"]
    assert content == [{"type": "input_text", "text": "Hi"}]


def said(text, phase):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "phase": phase, "content": content}


ASIDE, ANSWER = said("Let me see.", "commentary"), said("Four.", "final_answer")
THOUGHT = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Two and two."}]}
CALL = {"type": "function_call", "call_id": "c", "name": "a", "arguments": ""}


@pytest.mark.parametrize(
    ("output", "content", "reasoning"),
    [
        ([ASIDE, ANSWER], "Four.", ""),
        ([ASIDE], "Let me see.", ""),
        ([ASIDE, CALL], "Let me see.", ""),
        ([THOUGHT, ANSWER], "Four.", "Two and two."),
    ],
)
def test_a_stream_says_what_the_whole_reply_says(output, content, reasoning):
    body, sent = {"status": "completed", "output": output}, []
    for index, item in enumerate(output):
        sent.append({"type": "response.output_item.added", "output_index": index, "item": item})
        for part in item.get("content", ()):
            sent.append({"type": f"response.{part['type']}.delta", "delta": part["text"]})
    streaming = answered_by(events(*sent, {"type": "response.completed", "response": body}))
    chunks = as_chat_stream(streaming.responses.create, **HELLO, stream=True)
    deltas = [chunk.choices[0].delta for chunk in chunks]
    whole = answered_by(lambda _: httpx2.Response(200, json=body))
    message = as_chat(whole.responses.create, **HELLO).choices[0].message
    for shown in (deltas, [message]):
        assert "".join(each.content or "" for each in shown) == content
        for name in ("reasoning", "reasoning_content"):
            assert "".join(getattr(each, name, "") for each in shown) == reasoning


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        ({"code": 429, "message": "Slow down"}, openai.RateLimitError),
        ({"code": 400, "message": "Slow down"}, openai.BadRequestError),
        ("Slow down", openai.InternalServerError),
    ],
)
def test_a_gateways_error_under_status_200_keeps_its_text(error, raised):
    client = answered_by(lambda _: httpx2.Response(200, json={"error": error}))
    with pytest.raises(raised, match="Slow down"):
        as_chat(client.responses.create, **HELLO)


def test_a_mock_or_a_patch_still_gets_the_call(client, notes):
    fake = MagicMock(spec=client)
    assert routing.route_create(fake, **HELLO) is fake.chat.completions.create.return_value
    with patch.object(client.chat.completions, "create") as create:
        routing.route_create(client, **HELLO)
    create.assert_called_once_with(**HELLO)
    assert notes == []
