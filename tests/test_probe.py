"""`probe`, against servers that the tests start on loopback."""

import json
import os
import threading

import pytest
from click.testing import CliRunner

from migrate_responses import cli
from migrate_responses.config import load_settings
from migrate_responses.verify.model.service import Reply, error, whole
from migrate_responses.verify.probe.target import target
from support.server import faithful, serving

KEY = "a key with no telling form"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("OPENAI_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GATEWAY_KEY", KEY)


def probe(url, *arguments, model="gpt-5"):
    return CliRunner().invoke(cli.main, ["probe", url, "--model", model, *arguments])


def report(respond, *arguments, query="", model="gpt-5"):
    with serving(respond) as (url, _):
        result = probe(url + query, "--format", "json", *arguments, model=model)
    found = json.loads(result.stdout)
    assert result.exit_code == (0 if found["passed"] else 1)
    return found


def test_a_good_endpoint_ends_with_a_setting_that_loads(tmp_path):
    with serving() as (url, received):
        result = probe(url + "/chat/completions")
    assert (result.exit_code, result.stdout.count(" ok\n")) == (0, 8)
    assert {(each.path, each.body["store"]) for each in received} == {("/v1/responses", False)}
    assert any(item.get("encrypted_content") for item in received[-1].body["input"])
    (tmp_path / "pyproject.toml").write_text(result.stdout.partition("pyproject.toml:")[2])
    assert load_settings([tmp_path], {}).allow_host == {"127.0.0.1"}


def test_a_model_without_reasoning_passes():
    found = report(
        editing(lambda body: body["usage"].pop("output_tokens_details")), model="llama-3"
    )
    assert found["passed"]
    assert [row["check"] for row in found["checks"] if row["verdict"] != "ok"] == ["reasoning"]


def editing(edit):
    def respond(request):
        reply = faithful(request)
        if request.body.get("stream") or reply.status != 200:
            return reply
        edit(body := json.loads(reply.content))
        return whole(body)

    return respond


def ignoring(field):
    return lambda request: faithful(request._replace(body=request.body | {field: None}))


def drop_reasoning(body):
    kept = (item for item in body["output"] if item["type"] != "reasoning")
    body["output"] = [{key: item[key] for key in item.keys() - {"id"}} for item in kept]


def refusing_store(request):
    return error(400, "store is not supported") if "store" in request.body else faithful(request)


def cutting_streams(request):
    reply = faithful(request)
    return reply._replace(content=reply.content.partition(b"event: response.completed")[0])


@pytest.mark.parametrize(
    ("respond", "wrong"),
    [
        (ignoring("instructions"), "instructions"),
        (ignoring("stream"), "stream"),
        (cutting_streams, "stream"),
        (ignoring("text"), "JSON schema"),
        (refusing_store, "store=False"),
        (editing(lambda body: body.update(store=True)), "store=False"),
        (editing(lambda body: body["output"][-1].pop("call_id", None)), "tools"),
        (editing(drop_reasoning), "reasoning"),
        (editing(lambda body: body.update(usage=None)), "usage"),
    ],
)
def test_a_fault_of_a_bridge_is_named(respond, wrong):
    found = report(respond)
    assert [row["check"] for row in found["checks"] if row["verdict"] == "wrong"] == [wrong]
    assert (found["passed"], found["setting"]) == (False, None)


@pytest.mark.parametrize(
    ("reply", "query", "code"),
    [
        (Reply(404, "text/html", b"<h1>Not Found</h1>"), "", "missing-route"),
        (whole({"detail": "Method Not Allowed"}, 405), "", "missing-route"),
        (error(401, "Incorrect API key provided"), "", "refused-key"),
        (error(404, "The model `gpt-5` does not exist"), "", "unknown-model"),
        (error(404, "No endpoints found for gpt-5."), "", "unknown-model"),
        (whole({"error": {"code": "DeploymentNotFound"}}, 404), "", "unknown-model"),
        (error(404, "Resource not found"), "?api-version=2024-10-21", "old-azure-version"),
        (error(400, "Enabled only for api-version 2025-03-01-preview"), "", "old-azure-version"),
        (error(500, "not implemented"), "", "missing-route"),
        (whole({"error": "Unexpected endpoint. (POST /v1/responses)"}), "", "missing-route"),
        (error(404, "No route for /v1/responses; see /v1/models"), "", "missing-route"),
        (error(400, "This model is not supported on /v1/responses"), "", "unknown-model"),
        (error(400, "max_output_tokens is not supported by this model"), "", "refused-request"),
        (error(402, "No credit for this model"), "", "rate-limit"),
        (error(429, "Slow down"), "", "rate-limit"),
        (error(500, "Oops"), "", "server-error"),
        (Reply(200, "text/html", b"<html>Welcome</html>"), "", "not-responses"),
        (whole({"choices": []}), "", "not-responses"),
        (None, "", "unreachable"),
    ],
)
def test_the_reasons_for_a_refusal_are_told_apart(reply, query, code):
    found = report(lambda _: reply, "--key-env", "GATEWAY_KEY", query=query)
    assert (found["problem"]["code"], found["checks"]) == (code, [])


def test_a_silent_server_is_a_time_out():
    over = threading.Event()
    found = report(lambda _: over.wait(30) and None, "--timeout", "0.1")
    over.set()
    assert found["problem"]["code"] == "time-out"


def test_a_redirect_is_not_followed():
    with serving(lambda _: error(302, "Moved")) as (url, received):
        assert "redirects" in probe(url).stdout
    assert len(received) == 1


def test_openais_key_goes_only_where_it_belongs(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    with serving(lambda _: error(401, "No.")) as (url, received), serving() as (elsewhere, _):
        assert "--key-env" in probe(url).stdout
        probe(url, "--key-env", "GATEWAY_KEY")
        for base in (elsewhere, url):
            monkeypatch.setenv("OPENAI_BASE_URL", base)
            probe(url)
    assert [request.key for request in received] == ["", KEY, "", "for-openai"]


@pytest.mark.parametrize(
    ("url", "route", "headers"),
    [
        ("https://api.openai.com", "/v1/responses", {"authorization": "Bearer k"}),
        ("http://api.openai.com/v1", "/v1/responses", {}),
        ("https://api.openai.com.example/v1/", "/v1/responses", {}),
        ("https://x.openai.azure.com", "/openai/v1/responses", {}),
        (
            "https://x.openai.azure.com/openai/deployments/d/chat/completions?api-version=1",
            "/openai/responses?api-version=1",
            {},
        ),
    ],
)
def test_the_route_and_key_are_settled_without_a_request(url, route, headers):
    chosen = target(url, "m", None, {"OPENAI_API_KEY": "k"})
    assert (chosen.url.partition(chosen.host)[2], chosen.headers) == (route, headers)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_servers_words_stay_text_and_show_no_key(form):
    with serving(lambda request: error(401, f"\x1b[2J\n::error::bad {request.key}")) as (url, _):
        shown = probe(url, "--key-env", "GATEWAY_KEY", "--format", form).output
    assert "bad ***" in shown
    assert not any(text in shown for text in (KEY, "\x1b", "\n::"))


def test_a_part_of_the_key_is_not_shown_either():
    found = report(
        lambda request: error(401, f"bad {request.key[1:-1]}!"), "--key-env", "GATEWAY_KEY"
    )
    assert found["problem"]["detail"] == "HTTP 401: bad ***!"


@pytest.mark.parametrize(
    "arguments",
    [["gateway"], ["file:///x"], ["http://me:pw@x"], ["http://x", "--key-env", "UNSET"]],
)
def test_wrong_usage_sends_nothing(arguments, monkeypatch):
    monkeypatch.delattr("migrate_responses.verify.network.post")
    result = probe(*arguments)
    assert (result.exit_code, result.stderr[:6]) == (2, "Usage:")
