"""A rejection that Responses sends within a stream reaches the handler that chat's did."""

import json

import httpx2
import openai
import pytest

from support.programs import migrate

CALL = 'client.chat.completions.create(model="gpt-5", messages=CHAT, stream=True)'
PROGRAM = f"""\
import openai

client = openai.OpenAI(api_key="none")
CHAT = [{{"role": "user", "content": "Hi"}}]


def words():
    for chunk in {CALL}:
        yield chunk.choices[0].delta.content or ""


def helped():
    with client.chat.completions.stream(model="gpt-5", messages=CHAT) as stream:
        return stream.get_final_completion().choices[0].message.content


def by_class():
    try:
        return "".join(words())
    except openai.RateLimitError as error:
        return "limited", error.status_code, error.code
    except openai.BadRequestError as error:
        return "bad", error.status_code, error.code
    except openai.APIError as error:
        return "other", None, error.code


def by_status():
    try:
        return helped()
    except Exception as error:
        status = getattr(error, "status_code", None)
        return {{429: "limited", 400: "bad", None: "other"}}[status], status, error.code
"""
OUTCOMES = {
    "rate_limit_exceeded": ("limited", 429),
    "insufficient_quota": ("limited", 429),
    "context_length_exceeded": ("bad", 400),
    "server_error": ("other", None),
}
RESPONSE = {"id": "resp_1", "output": [], "status": "in_progress"}
EVENTS = {
    "flat": lambda error: {"type": "error", **error},
    "nested": lambda error: {"type": "error", "error": error},
    "failed": lambda error: {"type": "response.failed", "response": RESPONSE | {"error": error}},
}


@pytest.fixture(scope="module")
def program():
    names = {}
    exec(migrate({"main.py": PROGRAM}).files["main.py"], names)
    return names


def client_that_streams(event):
    events = [{"type": "response.created", "response": RESPONSE}, event]
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in events)
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, text=body))
    return openai.OpenAI(api_key="none", http_client=httpx2.Client(transport=transport))


@pytest.mark.parametrize("form", EVENTS)
@pytest.mark.parametrize("reader", ["by_class", "by_status"])
def test_a_failure_has_the_class_that_chat_gave_it(program, reader, form):
    for code, outcome in OUTCOMES.items():
        program["client"] = client_that_streams(EVENTS[form]({"code": code, "message": "No."}))
        assert program[reader]() == (*outcome, code)


def test_no_code_for_statuses_is_added_where_no_handler_needs_it():
    plain = PROGRAM.partition("def helped")[0] + 'print("".join(words()))\n'
    after = migrate({"main.py": plain}).files["main.py"]
    assert "_stream_text" in after
    assert "RateLimitError" not in after
