"""`verify` on the habits of ordinary programs: no false difference, and no real one hidden."""

import json

import pytest

from support.packages import python_with
from support.proof import verify

HEAD = "import asyncio, logging, random, threading, unittest, warnings\nimport openai\n\n"
HEAD += "client, aio = openai.OpenAI(), openai.AsyncOpenAI()\n"
TURNS = '[{"role": "user", "content": f"{topic}"}]'
CHAT = f'chat.completions.create(model="m", messages={TURNS})'
NEW = 'responses.create(model="m", input=f"{topic}", store=False)'
TEXT = ".choices[0].message.content"


def outcome(old, new=None):
    report = verify({"main.py": HEAD + old}, by_hand=new and {"main.py": HEAD + new})
    found = [(c["line"], d["what"], *d["diff"]) for c in report["calls"] for d in c["differences"]]
    return report, found


def test_random_prompts_and_logs_of_lines_and_requests_are_steady():
    main = f"""\
logging.basicConfig(level=logging.DEBUG, format="%(name)s [%(lineno)d] %(message)s")
topic = random.random()
for chunk in client.{CHAT[:-1]}, stream=True):
    print(chunk.choices[0].delta.content or "", end="")
logging.info("done")
"""
    report, _ = outcome(main)
    assert (report["passed"], report["runs"]) == (True, 8), json.dumps(report)


def test_a_request_finds_its_line_though_no_frame_of_the_project_waits_for_it():
    main = f"""\
topic = "tea"
job = aio.{CHAT}
asyncio.run(job)
asyncio.run(aio.{CHAT})
options = dict(model="m", messages={TURNS})
thread = threading.Thread(target=client.chat.completions.create, kwargs=options)
thread.start()
thread.join()
"""
    new = main.replace(CHAT, NEW).replace("chat.completions", "responses")
    report, _ = outcome(main, new.replace("messages=", "store=False, input="))
    reached = [call["line"] for call in report["calls"] if call["verdict"] == "same"]
    assert reached == [6, 8, 11], json.dumps(report)


def test_an_unhandled_none_in_a_task_group_is_named():
    main = f"""\
async def ask(topic):
    print((await aio.{CHAT}){TEXT}.strip())
async def main():
    async with asyncio.TaskGroup() as group:
        group.create_task(ask("tea"))
asyncio.run(main())
"""
    report, found = outcome(main)
    assert (found, "failed on `None`" in report["expected"][0]) == ([], True)


SUITE = f"""\
def ask(topic):
    return client.{CHAT}{TEXT}.strip()
def greet(topic):
    return client.{CHAT}{TEXT} or "nothing"
class TestAll(unittest.TestCase):
    def test_ask(self):
        self.assertIn("Reply", ask("tea"))
    def test_greet(self):
        self.assertTrue(greet("tea"))
"""


@pytest.mark.parametrize(
    "runner",
    [
        "unittest.main()",
        pytest.param(
            "import pytest; raise SystemExit(pytest.main(['main.py']))", marks=pytest.mark.needs
        ),
    ],
    ids=["unittest", "pytest"],
)
def test_one_test_that_failed_on_none_excuses_no_other(runner):
    old = f"{SUITE}if __name__ == '__main__':\n    {runner}\n"
    right = old.replace(CHAT + TEXT, f"{NEW}.output_text")
    report, _ = outcome(old, right)
    assert report["passed"], json.dumps(report)
    _, [(line, what, test, *_)] = outcome(old, right.replace(' or "nothing"', ""))
    assert (line, what, "test_greet" in test) == (8, "a test fails", True)


def test_the_programs_own_warning_must_stay_and_a_librarys_may_go():
    library = "exec(\"warnings.warn('old keyword')\")\n"  # its code is in no file of the project
    own = "warnings.warn('cut short')\n"
    start = "topic = 'tea'\n"
    old = f"{start}client.{CHAT}\n{library}{own}"
    report, found = outcome(old, f"{start}client.{NEW}\n")
    [(_, what, shown)] = found
    assert (what, shown.endswith("UserWarning: cut short")) == ("the error output differs", True)
    assert report["expected"] == [
        "A library no longer gives this warning: UserWarning: old keyword"
    ]


def test_an_absent_key_is_excused_only_where_the_reply_had_no_text():
    post = """\
import requests
url, body = "https://api.openai.com/v1/", dict(model="m", store=False)
"""
    old = f"""{post}topic = "tea"
reply = requests.post(url + "chat/completions", json=body | dict(messages={TURNS})).json()
message = {{key: value for key, value in reply["choices"][0]["message"].items() if value}}
print(message["content"])
"""
    new = f"""{post}
reply = requests.post(url + "responses", json=body | dict(input="tea")).json()
print(reply["output"][0]["content"][0].get("text", ""))
"""
    report, found = outcome(old, new)
    assert (found, "failed on `None`" in report["expected"][0]) == ([], True)
    _, found = outcome(old.replace(" if value}", " if not value}"), new)
    assert found


def test_a_refusal_that_the_programs_own_code_now_replays_is_a_difference():
    start = "topic = 'tea'\nturns = [dict(role='user', content=topic)]\nfor _ in 'ab':\n"
    old = f"""{start}    reply = client.chat.completions.create(model="m", messages=turns)
    turns.append(dict(role="assistant", content=reply{TEXT}))
"""
    new = f"""{start}    reply = client.responses.create(model="m", input=turns, store=False)
    turns += reply.output
"""
    [(_, what, shown)] = outcome(old, new)[1]
    assert (what, shown.startswith("+ assistant.refusal")) == ("the request differs", True)


@pytest.mark.needs
def test_the_agents_sdk_may_not_start_to_raise_for_a_limit_that_the_program_sets():
    old = """\
import agents, openai

model = agents.OpenAIChatCompletionsModel("gpt-4o", openai.AsyncOpenAI())
for limit in (None, 50):
    agent = agents.Agent("A", model=model, model_settings=agents.ModelSettings(max_tokens=limit))
    if limit:
        print(agents.Runner.run_sync(agent, "Briefly?").final_output)
    else:
        print(agents.Runner.run_sync(agent, "At length?").final_output)
"""
    python = python_with(["openai-agents==0.30.0"])
    new = {"main.py": old.replace("ChatCompletions", "Responses")}
    env = ["OPENAI_AGENTS_DISABLE_TRACING=1"]
    report = verify({"main.py": old}, env=env, by_hand=new, on=(python, python))
    verdicts = [(call["line"], call["verdict"]) for call in report["calls"]]
    assert verdicts == [(7, "different"), (9, "same")], json.dumps(report)
    assert report["calls"][0]["differences"][0]["scenario"] == "is cut off"


def test_a_legacy_result_without_its_call_is_taken_as_chat_takes_it():
    turns = '[{"role": "function", "name": "now", "content": "noon"}]'
    main = f'print(client.chat.completions.create(model="m", messages={turns}){TEXT})\n'
    report = verify({"main.py": HEAD + main}, "--allow", "adapters")
    assert (report["passed"], report["notes"]) == (True, []), json.dumps(report)


def test_a_voice_bot_gets_canned_audio_and_a_list_of_models():
    main = f"""\
assert client.models.list().data
topic = client.audio.transcriptions.create(model="w", file=("a.wav", b"\\xff\\0")).text
client.audio.speech.create(model="t", voice="v", input="Hi").write_to_file("a.mp3")
print(client.{CHAT}{TEXT})
"""
    report, _ = outcome(main)
    assert (report["passed"], report["notes"]) == (True, []), json.dumps(report)


def test_a_database_is_compared_by_its_rows():
    save = """\
import sqlite3, time
with sqlite3.connect("a.db") as db:
    db.execute("create table replies (text, at)")
    db.execute("insert into replies values (?, ?)", (text, time.time()))
"""
    new = f"topic = 1\ntext = client.{NEW}.output_text[:3]\n{save}"
    _, found = outcome(f"topic = 1\ntext = client.{CHAT}{TEXT}\n{save}", new)
    ((_, what, _, added),) = found
    assert (what, added[:19]) == ("the file a.db differs", "+ replies: (' Re', ")


def test_a_request_that_is_added_elsewhere_is_shown_at_a_call():
    new = f"topic = 1\nclient.{NEW}\nclient.{NEW}\n"
    _, found = outcome(f"topic = 1\nclient.{CHAT}\n", new)
    assert found == [(6, "a request is added", "+ user: 1")]
