"""Each keyword of the SDK's `chat.completions.create` is kept, mapped, dropped or blocks."""

import ast
import inspect

import pytest
from openai.resources.chat import Completions
from openai.resources.responses import Responses
from openai.types.responses import (
    Response,
    ResponseCustomToolCall,
    ResponseFunctionToolCall,
    ResponseUsage,
)

from migrate_responses.rules.results.fields import OF_ONE_API
from support.programs import migrate

SCHEMA = {"type": "object", "properties": {}}
FORMAT = {"name": "reply", "schema": SCHEMA}
FUNCTION = {"name": "ping", "parameters": SCHEMA}
FLAT_TOOL = {"type": "function", **FUNCTION, "strict": False}
SYSTEM = {"role": "system", "content": "Be brief."}
TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
BEFORE = {"model": "gpt-4o", "messages": TURNS}
AFTER = {"model": "gpt-4o", "input": TURNS, "store": False}

KEPT = {
    "model": "gpt-4.1",
    "temperature": 0.2,
    "top_p": 0.9,
    "store": True,
    "stream": False,
    "parallel_tool_calls": False,
    "top_logprobs": 3,
    "metadata": {"team": "docs"},
    "user": "ada",
    "safety_identifier": "ada",
    "service_tier": "flex",
    "prompt_cache_key": "greeting",
    "prompt_cache_retention": "24h",
    "prompt_cache_options": {"ttl": "30m"},
    "moderation": {"model": "omni-moderation-latest"},
    "extra_headers": {"x-app": "demo"},
    "extra_query": {"trace": "1"},
    "extra_body": {"service_tier": "flex"},
    "timeout": 30,
}
# The keyword, its value, and the keywords that take its place.
MAPPED = [
    ("messages", TURNS[:1], {"input": "Hi"}),
    ("messages", [SYSTEM, *TURNS], {"instructions": "Be brief."}),
    ("max_tokens", 16, {"max_output_tokens": 16}),
    ("max_completion_tokens", 500, {"max_output_tokens": 500}),
    ("reasoning_effort", "none", {"reasoning": {"effort": "none"}}),
    ("verbosity", "low", {"text": {"verbosity": "low"}}),
    ("response_format", {"type": "json_object"}, {"text": {"format": {"type": "json_object"}}}),
    (
        "response_format",
        {"type": "json_schema", "json_schema": FORMAT},
        {"text": {"format": {"type": "json_schema", **FORMAT, "strict": False}}},
    ),
    ("tools", [{"type": "function", "function": FUNCTION}], {"tools": [FLAT_TOOL]}),
    ("tool_choice", "required", {"tool_choice": "required"}),
    (
        "tool_choice",
        {"type": "function", "function": {"name": "ping"}},
        {"tool_choice": {"type": "function", "name": "ping"}},
    ),
    ("functions", [FUNCTION], {"tools": [FLAT_TOOL], "parallel_tool_calls": False}),
    ("function_call", "none", {"tool_choice": "none"}),
    ("function_call", {"name": "ping"}, {"tool_choice": {"type": "function", "name": "ping"}}),
    ("logprobs", True, {"include": ["message.output_text.logprobs"]}),
    (
        "stream_options",
        {"include_usage": True, "include_obfuscation": False},
        {"stream_options": {"include_obfuscation": False}},
    ),
    ("store", None, {"store": False}),
]
# The keyword, a value that has an effect, and whether `--drop` removes it.
NO_EQUIVALENT = [
    ("n", 2, False),
    ("modalities", ["text", "audio"], False),
    ("audio", {"voice": "alloy", "format": "wav"}, False),
    ("web_search_options", {}, False),
    ("extra_body", {"top_k": 5}, False),
    ("stop", "END", True),
    ("seed", 0, True),
    ("frequency_penalty", 0.5, True),
    ("presence_penalty", -0.5, True),
    ("logit_bias", {"50256": -100}, True),
    ("prediction", {"type": "content", "content": "Hello"}, True),
]
ONLY_ON_CHAT = sorted(
    inspect.signature(Completions.create).parameters.keys()
    - inspect.signature(Responses.create).parameters.keys()
    - {"messages", "max_tokens", "max_completion_tokens"}
)
NOT_NULLABLE = ["tools", "tool_choice", "user", "top_logprobs"]
NO_OPS = [
    *((name, None) for name in ONLY_ON_CHAT + NOT_NULLABLE),
    ("n", 1),
    ("frequency_penalty", 0),
    ("presence_penalty", 0.0),
    ("logit_bias", {}),
    ("modalities", ["text"]),
    ("logprobs", False),
    ("stream_options", {"include_usage": True}),
]


def program(name, value):
    arguments = ", ".join(f"{key}={each!r}" for key, each in (BEFORE | {name: value}).items())
    return {"main.py": f"import openai\n\nopenai.OpenAI().chat.completions.create({arguments})\n"}


def migrated_keywords(name, value, *flags):
    migration = migrate(program(name, value), *flags)
    call = ast.parse(migration.files["main.py"]).body[-1].value
    assert ast.unparse(call.func) == "openai.OpenAI().responses.create", migration.report
    keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert keywords.keys() <= inspect.signature(Responses.create).parameters.keys()
    return keywords


def names(rows):
    return [row[0] for row in rows]


def test_every_keyword_of_the_sdk_is_covered():
    covered = {*KEPT, *names(MAPPED), *names(NO_EQUIVALENT)}
    assert covered == inspect.signature(Completions.create).parameters.keys() - {"self"}


@pytest.mark.parametrize(("name", "value"), KEPT.items(), ids=list(KEPT))
def test_kept(name, value):
    assert migrated_keywords(name, value) == AFTER | {name: value}


@pytest.mark.parametrize(("name", "value", "result"), MAPPED, ids=names(MAPPED))
def test_mapped(name, value, result):
    assert migrated_keywords(name, value) == AFTER | result


@pytest.mark.parametrize(("name", "value"), NO_OPS, ids=[f"{n}={v}" for n, v in NO_OPS])
def test_dropped_as_a_no_op(name, value):
    assert migrated_keywords(name, value) == AFTER


@pytest.mark.parametrize(("name", "value", "droppable"), NO_EQUIVALENT, ids=names(NO_EQUIVALENT))
def test_blocks(name, value, droppable):
    files = program(name, value)
    migration = migrate(files)
    blockers = [each for each in migration.report["findings"] if each["severity"] == "blocker"]
    flag = f"--drop {name}" if droppable else None
    assert [(each["code"], each.get("flag")) for each in blockers] == [
        ("unsupported-parameter", flag)
    ]
    assert migration.files == files
    if flag:
        assert migrated_keywords(name, value, *flag.split()) == AFTER


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_limit_below_the_least_blocks_until_it_may_be_raised(name):
    files = program(name, 15)
    migration = migrate(files)
    assert "token-limit" in migration.codes()
    assert migration.files == files
    raised = migrated_keywords(name, 15, "--allow", "raise-token-limit")
    assert raised == AFTER | {"max_output_tokens": 16}


@pytest.mark.parametrize(
    "model", [Response, ResponseFunctionToolCall, ResponseCustomToolCall, ResponseUsage]
)
def test_no_field_of_a_response_passes_for_another_vendors(model):
    assert set(model.model_fields) - OF_ONE_API <= {"total_tokens"}
