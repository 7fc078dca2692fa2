"""The conversion functions ask and answer as Chat Completions does."""

import copy
import random

import pytest
from openai import NOT_GIVEN, BadRequestError, omit
from openai.types.chat import ChatCompletionMessage
from pydantic import BaseModel

from migrate_responses.adapters.library.messages import to_input
from migrate_responses.adapters.library.options import (
    to_format,
    to_options,
    to_tool_choice,
    to_tools,
)
from migrate_responses.adapters.library.results import to_message
from migrate_responses.verify.model.ask import read_chat, read_responses
from support.endpoint import simulated_client

HELLO = [{"role": "user", "content": "Hello, in JSON"}]
FUNCTION = {"type": "function", "function": {"name": "look_up"}}
STRICT = {"type": "function", "function": {"name": "b", "strict": True, "parameters": {}}}
GRAMMAR = {"type": "grammar", "grammar": {"syntax": "regex", "definition": ".+"}}
CUSTOM = {"type": "custom", "custom": {"name": "query", "format": GRAMMAR}}
PARTS = [
    {"type": "text", "text": "café"},
    {"type": "image_url", "image_url": {"url": "a.png"}},
    {"type": "image_url", "image_url": {"url": "b.png", "detail": "low"}},
    {"type": "file", "file": {"file_id": "file-1"}},
]


class Answer(BaseModel):
    city: str


def random_turn(rng, number):
    def text():
        words = [f"text {rng.random()}" for _ in range(rng.randint(1, 3))]
        return rng.choice([words[0], [{"type": "text", "text": word} for word in words]])

    kind = rng.choice(["plain", "parts", "refusal", "calls", "legacy"])
    if kind == "plain":
        return [{"role": rng.choice(["system", "developer", "assistant"]), "content": text()}]
    if kind == "parts":
        return [{"role": "user", "content": rng.choices(PARTS, k=rng.randint(1, 4))}]
    reply = {"role": "assistant", "content": rng.choice([None, "", "One moment."])}
    function, results = {"name": "look_up", "arguments": f'{{"n": {number}}}'}, []
    if kind == "refusal":
        reply["refusal"] = "No."
    elif kind == "legacy":
        reply["function_call"] = function
        results = [{"role": "function", "name": "look_up", "content": "found"}]
    else:
        bodies = [("function", function), ("custom", {"name": "query", "input": "x"})]
        reply["tool_calls"] = []
        for index, (key, body) in enumerate(rng.choices(bodies, k=rng.randint(1, 3))):
            reply["tool_calls"].append({"id": f"call_{number}_{index}", "type": key, key: body})
            result = {"role": "tool", "tool_call_id": f"call_{number}_{index}", "content": text()}
            results.append(result | rng.choice([{}, {"name": body["name"]}]))
        rng.shuffle(results)
    return [reply, *results]


def respell(rng, message):
    """The message as it is, as the SDK's object, or as that object's dump."""
    if message["role"] != "assistant" or isinstance(message["content"], list):
        return message
    model = ChatCompletionMessage.model_validate(message | {"annotations": []})
    return rng.choice([message, model, model.model_dump(), model.to_dict()])


@pytest.mark.parametrize("seed", range(10))
def test_the_input_asks_the_same_as_the_history(seed):
    rng = random.Random(seed)
    for _ in range(40):
        turns = [random_turn(rng, number) for number in range(rng.randint(0, 8))]
        history = HELLO + [message for turn in turns for message in turn]
        given = [respell(rng, message) for message in history]
        untouched = copy.deepcopy(given)
        request = {"model": "m", "input": to_input(iter(given)), "store": False}
        assert read_responses(request) == read_chat({"model": "m", "messages": history})
        assert given == untouched


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"role": "user", "content": "a", "name": "Ann"}, "name"),
        ({"role": "user", "content": None}, "user"),
        ({"role": "narrator", "content": "a"}, "narrator"),
        ({"role": "assistant", "audio": {"id": "a"}}, "audio"),
        ({"role": "assistant", "content": [PARTS[1]]}, "image_url"),
        ({"role": "user", "content": [{"type": "input_audio"}]}, "input_audio"),
    ],
)
def test_what_has_no_equivalent_is_named(message, named):
    with pytest.raises(ValueError, match=named):
        to_input([*HELLO, message])


def test_keys_that_chat_ignored_are_dropped_at_every_level():
    def request(**idle):
        parts = [{"type": "text", "text": "a", **idle}]
        messages = [{"role": role, "content": parts, **idle} for role in ("user", "assistant")]
        tools = [{"type": "function", "function": {"name": "f"}, **idle}]
        return to_options({"messages": messages, "tools": tools})

    assert request(name="", detail="low", sender="me") == request()


def test_newer_keywords_may_come_in_the_extra_body():
    given = {"reasoning_effort": "low", "max_completion_tokens": 40}
    assert to_options({"extra_body": given}) == to_options(given)


def test_a_legacy_result_may_be_empty():
    call = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
    _, result = to_input([call, {"role": "function", "name": "f", "content": None}])
    assert result["output"] == ""


@pytest.mark.filterwarnings("error")
def test_a_parsed_message_is_replayed_as_its_text():
    chat = simulated_client(lambda note: None).chat.completions
    message = chat.parse(model="m", messages=HELLO, response_format=Answer).choices[0].message
    assert to_input([message]) == [{"role": "assistant", "content": message.content}]


@pytest.mark.parametrize("absent", [None, NOT_GIVEN, omit])
def test_absent_values_become_the_defaults(absent):
    converted = to_tools(absent), to_tool_choice(absent), to_format(absent)
    assert converted == ([], "auto", {"type": "text"})
    options = dict.fromkeys(["tools", "seed", "user", "max_tokens", "store"], absent)
    assert to_options(options) == {"store": False}


def test_a_function_gets_the_keys_that_the_sdk_requires():
    flat = {"type": "function", "name": "look_up", "parameters": None, "strict": False}
    assert to_tools([FUNCTION]) == [flat]


ALLOWED = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [FUNCTION]}}
SCHEMA = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n": 1, "stop": None, "frequency_penalty": 0.0, "logit_bias": {}, "logprobs": False},
        {"max_tokens": 16, "temperature": 0, "store": True, "metadata": {"a": "b"}},
        {"max_completion_tokens": 99, "reasoning_effort": "low", "timeout": None},
        {"verbosity": "low", "response_format": {"type": "json_object"}},
        {"response_format": SCHEMA, "extra_headers": {"x-app": "a"}},
        {"tools": [FUNCTION, STRICT], "tool_choice": "required", "parallel_tool_calls": False},
        {"tools": [FUNCTION, CUSTOM], "tool_choice": {"type": "custom", "custom": {"name": "a"}}},
        {"tools": [FUNCTION, STRICT], "tool_choice": ALLOWED},
        {"tools": [FUNCTION], "tool_choice": FUNCTION},
        {"tools": [CUSTOM], "stream": True, "stream_options": {"include_usage": True}},
    ],
)
def test_options_ask_the_same(options):
    notes, options = [], {"model": "m", "messages": HELLO, **options}
    client, untouched = simulated_client(notes.append), copy.deepcopy(options)
    client.chat.completions.create(**options)
    client.responses.create(**to_options(options))
    assert notes[0]["ask"] == notes[1]["ask"]
    assert options == untouched


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"seed": 0}, "seed"),
        ({"n": 2, "stop": "."}, "n, stop"),
        ({"logprobs": True}, "logprobs"),
        ({"functions": [{"name": "a"}]}, "functions"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"extra_body": {"max_tokens": 20}}, "max_tokens"),
        ({"max_tokens": 15}, "16 or more"),
        ({"max_tokens": 20, "max_completion_tokens": 30}, "one token limit"),
        ({"tools": [{"type": "retrieval"}]}, "retrieval"),
    ],
)
def test_options_without_an_equivalent_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        to_options(options)


def test_options_can_be_dropped_and_storing_left_to_the_api():
    options = {"seed": 1, "response_format": Answer}
    assert to_options(options, drop=["seed"], store=None) == {"text_format": Answer}


@pytest.mark.parametrize(
    "cue", ["[[no-tool]]", "[[refuse]]", "[[no-tool]] [[truncate]]", "[[parallel]]", "[[preamble]]"]
)
def test_the_message_is_the_one_that_chat_returns(cue):
    client = simulated_client(lambda note: None)
    messages = [{"role": "user", "content": cue}]
    options = {"model": "gpt-5", "messages": messages, "tools": [FUNCTION, CUSTOM]}
    chat = client.chat.completions.create(**options).choices[0].message
    built = to_message(client.responses.create(**to_options(options)))
    assert (built, repr(built), built.to_json()) == (chat, repr(chat), chat.to_json())
    assert built.model_dump(exclude_none=True) == chat.model_dump(exclude_none=True)


def test_commentary_gives_way_to_the_answer():
    response = simulated_client(lambda note: None).responses.create(model="m", input="[[say:Yes]]")
    response.output.insert(0, response.output[0].model_copy(update={"phase": "commentary"}))
    assert to_message(response).content == "Yes"


def test_a_legacy_result_without_its_call_is_given_one():
    call, result = to_input([{"role": "function", "name": "tides", "content": "At noon"}])
    assert (call["type"], call["name"]) == ("function_call", "tides")
    assert result == {
        "type": "function_call_output",
        "call_id": call["call_id"],
        "output": "At noon",
    }


ASKED = {"role": "assistant", "function_call": {"name": "f", "arguments": '{"n": 1}'}}
RESULT = {"role": "function", "name": "f", "content": "1"}


@pytest.mark.parametrize(
    "history",
    [
        [*HELLO, RESULT, *HELLO, RESULT],
        [*HELLO, ASKED, RESULT, RESULT],
        [*HELLO, ASKED, RESULT | {"name": "other"}],
        [RESULT, *HELLO, ASKED, RESULT],
        [*HELLO, RESULT | {"tool_call_id": "call_1"}],
    ],
)
def test_each_legacy_result_answers_a_call_of_its_own(history):
    request = {"model": "m", "input": to_input(history), "store": False}
    assert read_responses(request) == read_chat({"model": "m", "messages": history})


def test_a_legacy_call_without_its_result_is_given_an_empty_one():
    call, result, _ = to_input([ASKED, *HELLO])
    assert result == {"type": "function_call_output", "call_id": call["call_id"], "output": ""}


def test_a_history_trimmed_within_a_turn_is_refused_as_on_chat():
    trimmed = [{"role": "tool", "tool_call_id": "call_9", "name": "f", "content": "a"}, *HELLO]
    client = simulated_client(lambda note: None)
    with pytest.raises(BadRequestError):
        client.responses.create(model="m", input=to_input(trimmed))


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_keys_that_chat_ignored_are_left_out(role):
    message = {"role": role, "content": "Hi"}
    extras = {"metadata": {"title": "a"}, "timestamp": 1, "sender": "Ann", "annotations": [{}]}
    assert to_input([message | extras]) == [message]
