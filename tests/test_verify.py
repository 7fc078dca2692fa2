"""What `verify` compares, what it lets pass, and `--live` against a server on loopback."""

import gzip
import io
import json
import signal
import zipfile

import pytest
from click.testing import CliRunner
from shell import PLAIN, lay_out

from migrate_responses import cli
from migrate_responses.outcome import Outcome
from migrate_responses.verify import contents, leftovers, printed, runs
from migrate_responses.verify.lines import steady_hunks
from migrate_responses.verify.model.schema import instance
from migrate_responses.verify.model.service import error
from support.proof import verify
from support.server import faithful, serving

slow = pytest.mark.needs
HEAD = "import openai\n\nclient = openai.OpenAI()\n"
CHAT = (
    'client.chat.completions.create(model="gpt-4o", messages=[{{"role": "user", "content": {}}}])'
)
TEXT = ".choices[0].message.content"
NEW = 'client.responses.create(model="gpt-4o", input={}, store=False)'


def verdicts(report):
    return [(call["path"], call["line"], call["verdict"]) for call in report["calls"]]


def test_calls_are_listed_as_same_or_not_reached():
    main = f"{HEAD}print({CHAT.format('str(1)')}{TEXT})\ndef idle():\n    {CHAT.format('str(2)')}\n"
    report = verify({"main.py": main})
    assert report["passed"], json.dumps(report)
    assert verdicts(report) == [("main.py", 4, "same"), ("main.py", 6, "not reached")]


def test_reaching_no_call_fails():
    report = verify({"main.py": "print(1)\n", "idle.py": HEAD + CHAT.format("'Hi'")})
    assert (report["passed"], verdicts(report)) == (False, [("idle.py", 4, "not reached")])


@pytest.mark.parametrize(
    ("main", "problem"),
    [
        ("print(1)\n", "No call would be rewritten"),
        (f"{HEAD}import missing\n{CHAT.format('str(1)')}", "No module named 'missing'"),
        (f"{HEAD}import time\ntime.sleep(60)\n{CHAT.format('str(1)')}", "did not end within 2"),
    ],
    ids=["nothing pending", "old program fails", "hangs"],
)
def test_an_obstacle_is_explained(main, problem):
    seconds = "2" if "sleep" in main else "50"
    assert problem in verify({"main.py": main}, "--timeout", seconds)["problem"]


@slow
def test_what_differs_between_old_runs_hides_nothing_else():
    old = HEAD + "import uuid\nrun = uuid.uuid4()\nopen(f'{run}.log', 'w').close()\n"
    prompt = "f'Job {run}: hello'"
    files = {"main.py": f"{old}print(run, 'got', {CHAT.format(prompt)}{TEXT})\n"}
    assert (report := verify(files))["passed"], json.dumps(report)
    wrong = f"{old}print(run, 'got', {NEW.format(prompt.replace('hello', 'bye'))}.output_text)\n"
    (difference,) = verify(files, by_hand={"main.py": wrong})["calls"][0]["differences"]
    assert difference["diff"][1].endswith(": bye")


@pytest.mark.parametrize(
    ("old", "again", "new", "left"),
    [
        ("at 12:00:01 ok", "at 12:00:03 ok", "at 12:00:02 ok", 0),
        ("at 12:00:01 ok", "at 12:00:03 ok", "at 12:00:02 failed", 1),
        ("a|x|b", "a|y|y|b", "a|z|z|z|b", 0),
        ("a|x|b|c|d", "a|x|y|b|c|d", "a|x|b|c|e", 1),
        ("a|b|c", "b|a|c", "c|b|a", 0),
        ("a|b", "a|b", "b|a", 2),
    ],
)
def test_noise_is_told_from_a_difference(old, again, new, left):
    assert len(list(steady_hunks(*(text.split("|") for text in (old, again, new))))) == left


def test_the_worker_that_ran_a_test_is_no_difference():
    texts = (f"[gw{n}] [ {n}0%] PASSED t.py::test_a".encode() for n in (1, 2))
    first, second = (printed.file_lines(text) for text in texts)
    assert first == second


def test_an_archive_is_compared_by_its_contents():
    assert contents.readable(gzip.compress(b"Hi", mtime=1)) == b"Hi"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "Hi")
    assert contents.readable(packed.getvalue()) == b"a.txt:\nHi"
    assert contents.readable(b"PK\3\4 damaged") == b"PK\3\4 damaged"


def test_last_words_are_awaited_while_a_leftover_lives(tmp_path, monkeypatch):
    (tmp_path / "1").touch()
    lives = iter([True, True, False])
    monkeypatch.setattr(leftovers, "_is_locked", lambda _: next(lives))
    leftovers.let_finish(tmp_path, object)
    assert list(lives) == []


@slow
def test_an_unhandled_none_is_named_unless_it_guarded_a_write():
    old, new = (
        f"{CHAT.format('str(1)')}{TEXT}.strip()",
        f"{NEW.format('str(1)')}.output_text.strip()",
    )
    shown, saved = HEAD + "print({})\n", HEAD + "text = {}\nopen('doc', 'w').write(text)\n"
    report = verify({"main.py": shown.format(old)}, by_hand={"main.py": shown.format(new)})
    assert report["passed"], json.dumps(report)
    assert "failed on `None`" in report["expected"][0]
    files = {"main.py": saved.format(old), "doc": "precious"}
    (difference,) = verify(files, by_hand={"main.py": saved.format(new)})["calls"][0]["differences"]
    assert (difference["scenario"], difference["what"]) == ("refuses", "the file doc differs")


@slow
def test_stored_turns_count_as_sent():
    old = (
        "turns = [{'role': 'user', 'content': 'Hi'}]\nfor word in 'ab':\n"
        "    reply = client.chat.completions.create(model='m', messages=turns)\n"
        f"    turns += [{{'role': 'assistant', 'content': reply{TEXT}}}]\n"
        "    turns += [{'role': 'user', 'content': word}]\n"
    )
    new = (
        "last = None\nfor word in ('Hi', 'a'):\n"
        "    last = client.responses.create(model='m', input=word, previous_response_id=last).id\n"
    )
    report = verify({"main.py": HEAD + old}, "--store", by_hand={"main.py": HEAD + new})
    assert not [d for d in report["calls"][0]["differences"] if d["scenario"] == "answers"]
    unstored = HEAD + new.replace("input=", "store=False, input=")
    assert "not found" in json.dumps(verify({"main.py": HEAD + old}, by_hand={"main.py": unstored}))


@slow
def test_requests_from_tasks_threads_and_the_adapter_belong_to_their_call():
    main = """\
import asyncio
from concurrent.futures import ThreadPoolExecutor

import openai

client, aio = openai.OpenAI(), openai.AsyncOpenAI()


def ask(text):
    reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    print(reply.id)


async def main():
    jobs = [
        aio.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
        for text in "xy"
    ]
    for reply in await asyncio.gather(*jobs):
        print(reply.choices[0].model_dump()["finish_reason"])


list(ThreadPoolExecutor().map(ask, "abc"))
asyncio.run(main())
"""
    report = verify({"main.py": main}, "--allow", "adapters")
    assert verdicts(report) == [("main.py", 10, "same"), ("main.py", 16, "same")], report
    assert any("resp_" in note for note in report["expected"])


def live(respond):
    files = {"main.py": f"{HEAD}assert {CHAT.format('str(1)')}{TEXT} == 'Real.'\n"}
    with serving(respond) as (url, received):
        env = [f"OPENAI_BASE_URL={url}", "OPENAI_API_KEY=the real key"]
        report = verify(files, "--live", "--allow", "custom-endpoint", env=env)
    return report, [(request.endpoint, request.key) for request in received]


def test_live_asks_each_request_once_and_replays_the_old_reply():
    def respond(request):
        return faithful(request, say="Real." if request.endpoint == "chat" else "Another.")

    report, received = live(respond)
    assert (report["passed"], report["notes"]) == (True, [])
    assert received == [("chat", "the real key"), ("responses", "the real key")]


def test_live_shows_the_servers_objection_without_the_key():
    def respond(request):
        is_chat = request.endpoint == "chat"
        return faithful(request, say="Real.") if is_chat else error(404, f"No. {request.key}")

    report, received = live(respond)
    assert report["calls"][0]["differences"][0]["diff"] == ["HTTP 404: No. ***"]
    assert len(received) == 2


TREE = {"type": "object", "required": ["kids"], "properties": {
    "kids": {"type": "array", "items": {"$ref": "#"}},
    "parent": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
}}  # fmt: skip


@pytest.mark.parametrize(
    "schema",
    [
        TREE,
        {"type": "integer", "minimum": 10, "multipleOf": 4},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "array", "minItems": 3, "items": {"type": "string", "maxLength": 2}},
        {"type": "array", "prefixItems": [{"const": 1}, {"type": "string", "minLength": 9}]},
        {"allOf": [{"$ref": "#/definitions/a"}], "definitions": {"a": {"enum": ["x"]}}},
        {"type": ["string", "null"], "format": "date"},
    ],
)
def test_the_simulated_model_follows_a_schema(schema):
    import jsonschema

    jsonschema.validate(instance(schema), schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("verify", "Give the command to run after --"),
        ("verify --allow nope -- python", "is not one of"),
        ("verify --against HEAD -- python", "--against: "),
        ("verify --timeout 0 -- python", "--timeout"),
    ],
)
def test_wrong_usage(tmp_path, monkeypatch, arguments, message):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(cli.main, arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_strict_check_fails_while_chat_is_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Outcome, "uses_chat", True)
    runs = (
        CliRunner().invoke(cli.main, flags) for flags in ("--check --strict", "--check", "--strict")
    )
    assert [run.exit_code for run in runs] == [1, 0, 0]


def test_a_folder_called_verify_is_still_a_path(tmp_path, monkeypatch):
    (tmp_path / "verify").mkdir()
    monkeypatch.chdir(tmp_path)
    for arguments in ("./verify", "--check verify"):
        assert CliRunner().invoke(cli.main, arguments).exit_code == 0


def test_an_interrupt_while_the_command_starts_stops_it_too(tmp_path, monkeypatch):
    started = []

    def start_and_interrupt(*arguments, start=runs.start):
        started.append(start(*arguments))
        signal.raise_signal(signal.SIGTERM)
        return started[0]

    monkeypatch.setattr(runs, "start", start_and_interrupt)
    monkeypatch.chdir(lay_out(tmp_path, {"main.py": PLAIN, ".git/HEAD": ""}))
    result = CliRunner().invoke(cli.main, "verify -- sleep 100")
    assert (result.exit_code, started[0].poll()) == (2, -signal.SIGKILL)
