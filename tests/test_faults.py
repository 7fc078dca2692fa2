"""Faults in half-migrated code. A comment `# CODE` marks each line that must get that finding."""

import json
import re
from pathlib import Path
from textwrap import dedent

import pytest
from shell import lay_out, run

from migrate_responses.catalog import entries
from support.cases import case_name, case_paths, read_case, sampled
from support.programs import migrate

SAMPLES = Path(__file__).parent / "fixtures" / "faults"  # `--- NAME` starts each program
OPENING = """\
import requests
from openai import AsyncOpenAI, OpenAI

client = OpenAI()
"""
ASK = 'r = client.responses.create(model="gpt-5", input="Hi")\n'
NOTES = ("strict-default", "temperature-with-reasoning", "first-output-item", "only-completed")
TOOLS = 'tools = [{"type": "function", "function": {"name": "now"}}]\n'
BULK = {"bulk.py": "x = 1\n" * 100_000}  # makes the project a large one

FOUND = {
    "choices": ASK + "print(r.choices[0].message.content)  # chat-result",
    "choices beside a mended line": ASK + "print(r.output_text)\nr.choices[0]  # chat-result",
    "choices under a broad handler": """
        try:
            client.responses.create(model="gpt-5", input="Hi").choices  # chat-result
        except Exception:
            pass""",
    "a reader of two calls": """
        def text(result):
            return result.choices[0].message.content  # chat-result
        text(client.responses.create(model="gpt-5", input="Hi"))
        text(client.responses.parse(model="gpt-5", input="Ho"))""",
    "usage": ASK
    + """
usage = r.usage
print(usage.prompt_tokens)  # chat-usage
print(getattr(r.usage, "completion_tokens", 0))  # chat-usage
print(usage.prompt_tokens_details.cached_tokens, usage.total_tokens)  # chat-usage
print(r.model_dump()["usage"].get("completion_tokens"))  # chat-usage""",
    "a type in a case": """
        for event in client.responses.create(model="gpt-5", input="Hi", stream=True):
            match event.type:  # unknown-type
                case "response.created" | "response.text.delta":
                    print(event)
                case _:
                    pass""",
    "keywords": """
        client.responses.create(
            model="gpt-4o",
            messages=[],  # chat-keyword
            max_tokens=50,  # chat-keyword
            seed=None,  # chat-keyword
            stream_options={"include_usage": True},  # chat-keyword
        )""",
    "keywords in a dict": """
        def ask(limit, **more):
            options = {"model": "gpt-4o", "input": "Hi"}
            if limit:
                options["max_tokens"] = limit  # chat-keyword
            return client.responses.create(**options, **more)
        ask(50, reasoning_effort="low")  # chat-keyword""",
    "an aliased method on an async client": """
        async def main():
            create = AsyncOpenAI().responses.create
            r = await create(model="gpt-4o", input="Hi", n=2)  # chat-keyword
            return r.choices  # chat-result""",
    "a client known by its annotation": """
        def ask(given: OpenAI):
            given.responses.create(model="gpt-4o", messages=[])  # chat-keyword""",
    "a client known by the call": """
        def ask(given):
            return given.responses.create(model="gpt-4o", input="Hi").choices  # chat-result""",
    "a raw reply": """
        reply = client.responses.with_raw_response.create(model="gpt-4o", input="Hi")
        reply.parse().choices  # chat-result""",
    "nested definitions": """
        import openai
        tools = [
            {"type": "function", "function": {"name": "now"}},  # nested-definition
            openai.pydantic_function_tool(Query),  # nested-definition
        ]
        client.responses.create(
            model="gpt-4o",
            input="Hi",
            tools=tools,
            tool_choice={"type": "function", "function": {"name": "now"}},  # nested-definition
            text={"format": {"type": "json_schema", "json_schema": {}}},  # nested-definition
        )""",
    "tool messages": """
        history = [{"role": "user", "content": "Hi"}]
        r = client.responses.create(model="gpt-4o", input=history)
        history.append({"role": "assistant", "tool_calls": r.output})  # chat-tool-message
        for item in r.output:
            history.append({"role": "tool", "content": "noon"})  # chat-tool-message
        client.responses.create(model="gpt-4o", input=history)""",
    "content parts": """
        parts = [
            {"type": "text", "text": "What is this?"},  # chat-content-part
            {"type": "image_url", "image_url": {"url": "a.png"}},  # chat-content-part
            {"type": "input_image", "image_url": {"url": "b.png"}},  # chat-content-part
        ]
        client.responses.create(model="gpt-4o", input=[{"role": "user", "content": parts}])""",
    "the first item": ASK + "print(r.output[0].content[0].text)  # first-output-item",
    "an id as the call id": """
        history = []
        r = client.responses.create(model="gpt-4o", input=history)
        history += r.output
        for c in [item for item in r.output if item.type == "function_call"]:
            history.append({"type": "function_call_output",
                "output": "noon", "call_id": c.id})  # wrong-call-id""",
    "stream loops": """
        for chunk in client.responses.create(model="gpt-4o", input="Hi", stream=True):
            print(chunk.choices[0].delta.content)  # chat-stream
        with client.responses.stream(model="gpt-4o", input="Hi") as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    print(event.delta.content)  # chat-stream
                print(event.usage)  # chat-stream
            stream.get_final_completion()  # chat-result""",
    "raw JSON": """
        BASE = "https://api.openai.com/v1"
        body = {"model": "gpt-4o", "messages": []}  # chat-keyword
        data = requests.post(f"{BASE}/responses", json=body).json()
        print(data["output_text"])  # raw-output-text
        print(data.get("output_text", ""))  # raw-output-text
        print(data["choices"])  # chat-result""",
    "a dump": ASK + 'print(r.model_dump()["output_text"])  # raw-output-text',
    "tools and an effort on a call that stays": TOOLS
    + """
client.chat.completions.create(
    model="gpt-5.4", messages=[], reasoning_effort="low", seed=1,
    tools=tools,  # tools-with-reasoning
)""",
    "tools alone on a kept call": TOOLS
    + """
# migrate-responses: keep
client.chat.completions.create(model="gpt-6", messages=[], tools=tools)  # tools-with-reasoning""",
    "tools in a raw post": TOOLS
    + """
body = {"model": "gpt-5.6", "messages": [], "seed": 1, "tools": tools}  # tools-with-reasoning
requests.post("https://api.openai.com/v1/chat/completions", json=body)""",
    "notes": """
        client.responses.create(
            model="o3",
            input="Hi",
            temperature=0.2,  # temperature-with-reasoning
            tools=[{"type": "function", "name": "now"}],  # strict-default
        )
        client.chat.completions.create(
            model="gpt-5", messages=[], seed=1, temperature=0  # temperature-with-reasoning
        )""",
}

SILENT = {
    "correct code": """
        history = [{"role": "user", "content": [{"type": "input_text", "text": "Hi"}]}]
        tools = [{"type": "function", "name": "now", "strict": False}, {"type": "web_search"}]
        r = client.responses.create(
            model="gpt-5.1", input=history, tools=tools, temperature=0, max_output_tokens=99,
            text={"format": {"type": "text"}},
        )
        history += r.output
        for item in r.output:
            history.append({"type": "function_call_output", "call_id": item.call_id, "output": ""})
            print(item.id, r.output_text, r.usage.input_tokens, r.output[-1].content)""",
    "a reader of both APIs": ASK
    + """
def spent(result):
    return result.usage.prompt_tokens, result.choices
spent(r)
spent(client.chat.completions.create(model="gpt-4o", messages=[], seed=1))""",
    "either method": """
        create = client.responses.create if input() else client.chat.completions.create
        create(model="gpt-4o", messages=[], seed=1).choices""",
    "hasattr": ASK + 'if hasattr(r, "choices"):\n    print(r.choices, r.usage.prompt_tokens)',
    "hasattr on usage": ASK + 'if hasattr(r.usage, "prompt_tokens"):\n    r.usage.prompt_tokens',
    "isinstance": ASK + "if isinstance(r, ChatCompletion):\n    print(r.choices)",
    "a probe": ASK + 'print(getattr(r, "choices", None))',
    "a fallback": ASK
    + 'getattr(r.usage, "input_tokens", 0) or getattr(r.usage, "prompt_tokens", 0)',
    "a handler": ASK + "try:\n    r.choices\nexcept AttributeError:\n    pass",
    "a dispatch by name": ASK
    + """
def text(result, api):
    if api == "chat":
        return result.choices[0].message.content
    return result.output_text
text(r, "responses")""",
    "options for either API": """
        def ask(is_chat):
            options = {"model": "gpt-4o"}
            if is_chat:
                options["seed"] = 1
                return client.chat.completions.create(**options, messages=[])
            return client.responses.create(**options, input="Hi")""",
    "a renamed key": """
        options = {"model": "gpt-4o", "input": "Hi", "max_tokens": 50}
        options["max_output_tokens"] = options.pop("max_tokens")
        client.responses.create(**options)""",
    "a filtered dict": """
        given = {"model": "gpt-4o", "input": "Hi", "seed": 1, "stop": None}
        client.responses.create(**{k: v for k, v in given.items() if k != "seed"})""",
    "converted messages and tools": TOOLS
    + """
def item(message):
    if message["role"] == "tool":
        return {"type": "function_call_output", "call_id": message["tool_call_id"], "output": ""}
    return message
flat = [{**t["function"], "type": "function", "strict": 0} if "function" in t else t for t in tools]
history = [{"role": "tool", "tool_call_id": "1", "content": "noon"}, *saved()]
client.responses.create(model="gpt-4o", input=[item(m) for m in history], tools=flat)""",
    "parts by provider": """
        def part(is_chat):
            if is_chat:
                return {"type": "text", "text": "Hi"}
            return {"type": "input_text", "text": "Hi"}
        client.responses.create(model="o3", input=[{"role": "user", "content": [part(False)]}])""",
    "a first item that is tested": ASK
    + 'if r.output[0].type == "message":\n    r.output[0].content',
    "an id that names both items": """
        history = []
        for call in client.responses.create(model="gpt-4o", input=history).output:
            history.append({"type": "function_call", "call_id": call.id, **named(call)})
            history.append({"type": "function_call_output", "call_id": call.id, "output": ""})""",
    "raw JSON with a fallback": """
        data = requests.post("https://api.openai.com/v1/responses", json={}).json()
        print(data.get("output_text") or data["output"])""",
    "another server's JSON": """
        DOCS = "https://api.openai.com"
        requests.post("https://forms.example/responses", json={"n": 1}).json()["output_text"]""",
    "a mock": """
        from unittest.mock import MagicMock
        MagicMock().responses.create(model="gpt-4o", input="Hi", n=2).choices""",
    "an expected error": """
        import pytest
        with pytest.raises(TypeError):
            client.responses.create(model="gpt-4o", messages=[])""",
    "the project's own attribute": """
        class Store:
            def create(self, **fields):
                return Poll()
        class Survey:
            def __init__(self):
                self.responses = Store()
        Survey().responses.create(model="a", input="b", n=1).choices
        def record(run):
            return run.responses.create(model="a", messages=[]).choices""",
    "the responses package": """
        import responses
        responses.post("https://api.openai.com/v1/responses", json={"choices": [], "n": 1})""",
    "another vendor": """
        from portkey_ai import Portkey
        Portkey().responses.create(model="a", input="Hi", seed=1)""",
    "a keep comment": ASK + "r.choices  # migrate-responses: keep",
    "a dispatch by model": TOOLS
    + """
def ask(model="gpt-5.6"):
    if not model.startswith("gpt-5"):
        client.chat.completions.create(model=model, messages=[], tools=tools, temperature=0)""",
    "a dispatch by setting": TOOLS
    + """
MODEL = "gpt-5.6"
def new():
    client.responses.create(model=MODEL, input="Hi")
def old():
    client.chat.completions.create(model=MODEL, messages=[], tools=tools)""",
    "accepted tools": TOOLS
    + """
def ask(model, effort):
    client.chat.completions.create(model=model, messages=[], tools=tools, reasoning_effort=effort)
ask("gpt-5.4", "none"), ask("o3", "low")
client.chat.completions.create(model="gpt-5.4", messages=[], tools=tools)
client.chat.completions.create(model="gpt-5.6", messages=[], tools=tools, reasoning_effort="none")
gateway = OpenAI(base_url="https://openrouter.ai/api/v1")
gateway.chat.completions.create(model="gpt-5.6", messages=[], tools=tools)""",
}


def found_in(files):
    """The faults, and the notes that come from the same checks, with nothing rewritten."""
    findings = migrate(files, "--only", "tools").report["findings"]
    assert "internal-error" not in {finding["code"] for finding in findings}
    wanted = (f for f in findings if f["severity"] == "fault" or f["code"] in NOTES)
    return sorted((finding["path"], finding["line"], finding["code"]) for finding in wanted)


def marked_in(files):
    return sorted(
        (path, number, mark[1])
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if (mark := re.search(r"  # ([\w-]+)$", line))
    )


def programs():
    """Each sample is a file or a folder of one project, so that the tool runs once."""
    written = {**FOUND, **SILENT}
    files = {re.sub(r"\W", "_", n) + ".py": OPENING + dedent(c) + "\n" for n, c in written.items()}
    for path in sorted(SAMPLES.glob("*.txt")):
        _, *sections = re.split(r"(?m)^--- (.+)\n", path.read_text("utf-8"))
        files |= {n: OPENING + code for n, code in zip(sections[::2], sections[1::2], strict=True)}
    return files


PROGRAMS = programs()


@pytest.fixture(scope="module")
def findings():
    return found_in(PROGRAMS)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_marked_lines_and_no_others_get_findings(name, findings):
    assert [each for each in findings if each[0] == name] == marked_in({name: PROGRAMS[name]})


def test_every_fault_of_the_catalogue_has_a_case():
    tested = {code for _, _, code in marked_in(PROGRAMS)}
    assert {code for code, entry in entries().items() if entry.severity == "fault"} <= tested


@pytest.mark.parametrize("bulk", [{}, BULK], ids=["small", "large"])
def test_faults_are_followed_through_other_modules(bulk):
    files = {
        "clients.py": OPENING,
        "llm.py": "from clients import client\n\n"
        'def ask(history):\n    return client.responses.create(model="o3", input=history)\n',
        "main.py": "from llm import ask\n\n"
        'r = ask([{"role": "tool", "content": "noon"}])  # chat-tool-message\n'
        "print(r.choices)  # chat-result\n",
    }
    assert found_in(files | bulk) == marked_in(files)


def test_a_distant_caller_with_a_chat_result_clears_a_reader():
    reader = "def text(result):\n    return result.choices\n"
    padding = "    print(1)\n" * 2_000
    files = {
        "llm.py": OPENING + reader + ASK + "text(r)\n",
        "a.py": f"from llm import r, text\n\ndef show():\n{padding}    text(None), r\n",
        "z.py": "import groq\nfrom llm import text\n\ntext(groq.ask())\n",
    }
    assert found_in(files | BULK) == []
    del files["z.py"]
    assert found_in(files | BULK) == [("llm.py", 6, "chat-result")]


def test_the_first_item_is_only_a_note_for_a_model_that_does_not_reason():
    code = OPENING + ASK.replace("gpt-5", "gpt-4o") + "r.output[0].content\n"
    [finding] = migrate({"main.py": code}).report["findings"]
    assert (finding["code"], finding["severity"]) == ("first-output-item", "note")


def test_a_fault_fails_the_check_and_says_how_to_mend_it(tmp_path):
    code = OPENING + 'client.responses.create(model="o3", input="Hi", max_tokens=50)\n'
    done = run(lay_out(tmp_path, {"main.py": code}), "--check")
    assert done.returncode == 1
    assert "Write `max_output_tokens=...`." in done.stderr
    assert "1 fault found." in done.stderr


def test_a_fault_of_a_pending_call_goes_with_the_rewrite(tmp_path):
    call = 'client.chat.completions.create(model="gpt-5.6", messages=[], tools=tools)\n'
    lay_out(tmp_path, {"main.py": OPENING + TOOLS + call})
    [fault] = json.loads(run(tmp_path, "--format", "json").stdout)["findings"]
    assert (fault["code"], fault["flag"]) == ("tools-with-reasoning", "--write")
    assert run(tmp_path, "--write", "--check").returncode == 0


@pytest.mark.parametrize(
    "path", sampled([p for p in case_paths() if read_case(p).expected], 8), ids=case_name
)
def test_the_tools_own_output_raises_no_fault(path):
    case = read_case(path)
    report = migrate(case.files | case.expected, *case.words("flags")).report
    assert [finding for finding in report["findings"] if finding["severity"] == "fault"] == []


def test_a_model_that_an_azure_deployment_overrides_is_no_fault():
    tools = '[{"type": "function", "function": {"name": "now"}}]'
    call = f'chat.completions.create(model="gpt-5.6", messages=[], seed=1, tools={tools})\n'
    opening = 'from openai import AzureOpenAI\nAzureOpenAI(api_version="2025-04-01-preview"'
    assert found_in({"main.py": f"{opening}).{call}"}) != []
    assert found_in({"main.py": f'{opening}, azure_deployment="old").{call}'}) == []


def test_no_effort_is_advised_only_for_a_model_that_accepts_it():
    call = 'client.chat.completions.create(model="{}", messages=[], seed=1, tools=tools)\n'
    models = {"a.py": "gpt-5.6", "b.py": "gpt-6-astra"}
    files = {path: OPENING + TOOLS + call.format(model) for path, model in models.items()}
    files = {
        path: code.replace(")\n", ")  # migrate-responses: keep\n") for path, code in files.items()
    }
    faults = [f for f in migrate(files).report["findings"] if f["severity"] == "fault"]
    assert {f["path"]: '"none"' in f["fix"] for f in faults} == {"a.py": True, "b.py": False}


def test_a_rule_of_openai_is_only_a_note_on_another_server():
    client = 'OpenAI(base_url="http://localhost:8000/v1")'
    code = f'{OPENING}{client}.responses.create(model="m", input="Hi", max_output_tokens=1)\n'
    [finding] = migrate({"main.py": code}).report["findings"]
    assert (finding["code"], finding["severity"]) == ("refused-option", "note")


@pytest.mark.parametrize("bulk", [{}, BULK], ids=["small", "large"])
def test_a_hook_finds_the_fault_of_a_file_that_only_reads(tmp_path, bulk):
    files = {
        "llm.py": f"{OPENING}def ask():\n    {ASK}    print(r.choices)\n    return r\n",
        "text.py": "from llm import ask\nprint(ask().choices[0].message.content)\n",
        "cost.py": "import llm\ndef cost(u):\n    return u.prompt_tokens\ncost(llm.ask().usage)\n",
        "poll.py": "def first(poll):\n    return poll.choices[0]\n",
    }
    done = run(lay_out(tmp_path, files | bulk), "--format", "json", "text.py", "cost.py", "poll.py")
    faults = [f for f in json.loads(done.stdout)["findings"] if f["severity"] == "fault"]
    assert sorted((f["path"], f["line"]) for f in faults) == [("cost.py", 3), ("text.py", 2)]
