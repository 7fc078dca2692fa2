"""What is chat-shaped but not rewritten. A comment `# CODE` marks each line that gets that note."""

import inspect
import json
import re
from textwrap import dedent

import pytest
from openai.types.chat import completion_create_params
from shell import lay_out, run
from test_faults import marked_in

from migrate_responses.report import NOTHING_FOUND
from migrate_responses.sdk.shutdowns import DATES
from support.programs import migrate

FOUND = {
    "LangChain": """
        from langchain.agents import middleware
        from langchain.agents.middleware import ModelFallbackMiddleware
        ModelFallbackMiddleware("openai:gpt-4o")  # langchain
        middleware.SummarizationMiddleware(keep=3, model="gpt-4o")  # langchain
        ModelFallbackMiddleware("anthropic:claude")""",
    "litellm": """
        import os, litellm
        from litellm import Router as Pool
        from agents.extensions.models.litellm_model import LitellmModel
        Pool(models)  # litellm
        litellm.batch_completion(model="gpt-4o", messages=[])  # litellm
        LitellmModel("openai/gpt-4o")  # litellm
        LitellmModel("anthropic/claude")
        litellm.batch_completion(model="openai/responses/gpt-5", messages=[])
        litellm.completion_cost(None)""",
    "LlamaIndex": """
        from llama_index.llms import openai as llms
        from llama_index.llms.azure_openai import (
            AzureOpenAI as Azure,  # for production use
        )
        from llama_index.llms.openai import OpenAIResponses
        def make() -> Azure:
            return Azure(engine="main")  # llamaindex
        llms.OpenAI(model=name("a)"))  # llamaindex
        OpenAIResponses()""",
    "Semantic Kernel": """
        from semantic_kernel.connectors.ai.open_ai import *
        AzureChatCompletion()  # semantic-kernel""",
    "AutoGen": """
        import autogen
        from autogen_ext.models.openai import OpenAIChatCompletionClient
        OpenAIChatCompletionClient(model="gpt-4o")  # autogen
        autogen.AssistantAgent("helper", llm_config=config)  # autogen
        autogen.ConversableAgent("human", llm_config=False)""",
    "CrewAI": """
        from crewai import LLM, Agent
        Agent(role="Writer")  # crewai
        Agent(role="Writer", llm=LLM(model="gpt-4o"))  # crewai
        Agent(role="Writer", llm="anthropic/claude")
        LLM(  # crewai
            "openai/gpt-4o",  # api="responses",
        )
        LLM("gpt-5", api="responses")""",
    "assistants": """
        client.beta.assistants.create(model="gpt-4o")  # assistants
        client.beta.threads.runs.create_and_poll(thread_id=one, assistant_id=two)  # assistants""",
    "instructor": """
        import instructor
        from instructor import from_provider
        instructor.from_openai(OpenAI())  # instructor
        from_provider("openai/gpt-4o")  # instructor
        from_provider("anthropic/claude")
        instructor.from_openai(OpenAI(), mode=instructor.Mode.RESPONSES_TOOLS)""",
    "the old SDK": """
        import openai as ai
        from openai import Completion
        Completion.acreate(prompt="Once")  # old-sdk""",
    "legacy completions": """
        from openai import OpenAI
        OpenAI().completions.create(model="davinci-002", prompt="Once")  # legacy-completions
        OpenAI().completions.create(**options)  # legacy-completions""",
    "stored completions": """
        client.chat.completions.retrieve("chatcmpl-1")  # stored-completions
        client.chat.completions.messages.list("chatcmpl-1")  # stored-completions""",
    "batches": """
        line = {"custom_id": "1", "url": "/v1/chat/completions"}  # batch-request
        client.batches.create(endpoint="/v1/chat/completions")  # batch-request""",
    "URLs": """
        urlopen("https://api.openai.com/v1/chat/completions")  # raw-url
        url = f"{base or DEFAULT}/chat/completions?api-version={version}"  # raw-url""",
}

SILENT = {
    "comments, docstrings and prompts": '''
        """Call litellm.completion(model) or ChatOpenAI().

        curl "https://api.openai.com/v1/chat/completions"
        """
        import instructor, litellm, openai
        from langchain_openai import ChatOpenAI
        # openai.ChatCompletion.create(), instructor.patch(), "/v1/chat/completions"
        PROMPT = "Explain client.completions.create(prompt=p) and /v1/chat/completions"''',
    "namesakes": """
        import g4f
        from browser_use import ChatOpenAI  # as in langchain
        from shell import completion  # as in litellm
        ChatOpenAI(), completion("ls"), g4f.ChatCompletion.create()
        anthropic.completions.create(prompt="Hi", max_tokens_to_sample=9)
        course.completions.create(user=user)""",
    "a test's stub": """
        import pytest, respx
        respx.post("https://api.openai.com/v1/chat/completions")""",
    "a route that is served": """
        @app.post("/v1/chat/completions")
        def serve(): ...""",
    "keep comments": """
        import litellm
        from llama_index.llms.openai import OpenAI
        def make():
            # migrate-responses: keep
            return OpenAI()
        litellm.Router(
            models,  # migrate-responses: keep (it is routed)
        )
        URL = f"{base}/chat/completions"  # migrate-responses: keep""",
}


def notebook(*cells):
    listed = [{"cell_type": "code", "source": cell, "outputs": []} for cell in cells]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4})


@pytest.mark.parametrize("name", SILENT)
def test_look_alikes_get_no_note(name):
    assert migrate({"main.py": dedent(SILENT[name]) + "\n"}).report["findings"] == []


@pytest.mark.parametrize("name", FOUND)
def test_each_use_gets_a_note_and_no_edit(name):
    files = {"main.py": dedent(FOUND[name]) + "\n"}
    after, report = migrate(files)
    assert [(f["path"], f["line"], f["code"]) for f in report["findings"]] == marked_in(files)
    assert all(finding["severity"] == "note" and finding["fix"] for finding in report["findings"])
    assert after == files


def test_a_chat_call_through_an_alias_is_no_legacy_call():
    code = "import openai\nresource = openai.OpenAI().chat\nresource.completions.create(**given)\n"
    migration = migrate({"main.py": code})
    assert len(migration.report["sites"]) == 1
    assert "legacy-completions" not in migration.codes()


def test_a_post_with_a_verdict_of_its_own_gets_no_note():
    code = (
        'import requests\nURL = "https://api.openai.com/v1/chat/completions"\n'
        'requests.post(URL, json={"model": "gpt-4o", "messages": [], "seed": 1})\n'
    )
    migration = migrate({"main.py": code})
    assert len(migration.report["sites"]) == 1
    assert "raw-url" not in migration.codes()


def test_the_projects_own_namesake_gets_no_advice():
    code = "import instructor\ninstructor.patch()\n"
    assert migrate({"instructor/demo.py": code}).codes() == {"instructor"}
    assert migrate({"instructor/demo.py": code, "instructor/__init__.py": ""}).codes() == set()
    assert migrate({"school/main.py": code, "school/instructor.py": ""}).codes() == set()


def test_a_url_on_a_host_without_responses_says_so():
    code = "URL = 'https://api.anthropic.com/v1/chat/completions'\n"
    (url,) = migrate({"main.py": code}).report["findings"]
    assert "api.anthropic.com, which has no `/responses`" in url["message"]


def test_a_notebook_is_listed_by_cell_with_its_hidden_calls():
    call = "client.chat.completions.create(model=model, messages=chat)"
    cells = notebook(
        "from crewai import Agent",
        f"%%writefile app.py\n# {call}\n{call}\n# migrate-responses: keep\n{call}",
        'Agent()\nurl = "https://example.com/v1/chat/completions"',
    )
    findings = migrate({"lab.ipynb": cells}).report["findings"]
    assert [(f["cell"], f["line"], f["code"]) for f in findings] == [
        (2, 3, "hidden-call"),
        (3, 1, "crewai"),
        (3, 2, "raw-url"),
    ]


def test_a_project_with_only_notes_is_not_told_that_nothing_was_found(tmp_path):
    done = run(lay_out(tmp_path, {"main.py": dedent(FOUND["instructor"])}), "--check")
    assert done.returncode == 0
    assert "RESPONSES_TOOLS" in done.stderr
    assert NOTHING_FOUND not in done.stderr


def test_a_document_gets_one_note_for_its_examples():
    call = "client.chat.completions.create(model=model)"
    files = {
        "README.md": f"We left `{call}`.\r\n~~~python\r\n{call}\r\n{call}\r\n~~~\r\n{call}\r\n",
        "kept.md": f"<!-- migrate-responses: keep -->\n```\n{call}\n```\n",
        "api.http": "# was /chat/completions\n###\nPOST {{base}}/chat/completions HTTP/1.1\n",
    }
    after, report = migrate(files)
    assert [(f["path"], f["line"], f["code"]) for f in report["findings"]] == [
        ("README.md", 3, "chat-example"),
        ("api.http", 3, "chat-example"),
    ]
    assert "like 1 more" in report["findings"][0]["message"]
    assert after == files


def call_on(client, comment=""):
    return f"{client}.chat.completions.create(model='m', messages=[]){comment}\n"


ELSEWHERE = "import openai\nclient = openai.OpenAI(base_url='https://api.anthropic.com/v1')\n"


@pytest.mark.parametrize(
    ("code", "options", "status"),
    [
        (dedent(FOUND["instructor"]), [], 1),
        (dedent(FOUND["assistants"]), [], 0),
        (ELSEWHERE + call_on("client"), [], 1),
        (ELSEWHERE + call_on("client", "  # migrate-responses: keep"), [], 0),
        ("import openai\n" + call_on("openai"), ["--only", "tools"], 1),
        ("import groq\n" + call_on("groq.Groq()"), [], 0),
        ("import litellm\nlitellm.completion(model='anthropic/claude', messages=[])\n", [], 0),
    ],
)
def test_strict_fails_for_what_still_reaches_chat(tmp_path, code, options, status):
    project = lay_out(tmp_path, {"main.py": code})
    assert run(project, "--check", "--strict", *options).returncode == status


def test_each_model_with_a_shutdown_date_gets_one_note_and_stays():
    call = "openai.chat.completions.create(model={}, messages=[])\n"
    models = ("OLD", '"gpt-4"', '"gpt-5.5"')
    code = "import litellm, openai\nfrom config import OLD\n" + "".join(map(call.format, models))
    code += 'litellm.completion("openai/o1", [], n=2)\n'
    files = {"config.py": 'OLD = "gpt-4"\n', "main.py": code}
    after, report = migrate(files)
    notes = [f for f in report["findings"] if f["code"] == "model-shutdown"]
    assert [(f["path"], f["line"], f["message"]) for f in notes] == [
        ("config.py", 1, "the shutdown date of `gpt-4` is 2026-10-23"),
        ("main.py", 6, "the shutdown date of `o1` is 2026-10-23"),
    ]
    assert after["config.py"] == files["config.py"]


def test_the_shutdown_dates_are_those_of_the_sdk():
    text = " ".join(inspect.getsource(completion_create_params).split())
    rows = re.findall(r"- ([^:]+): Announced shutdown date: ([\d-]+)", text)
    listed = {model: date for models, date in rows for model in re.findall('"([^"]+)"', models)}
    assert listed == DATES
