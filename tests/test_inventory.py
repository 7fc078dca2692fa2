"""What is chat-shaped but not rewritten. A comment `# CODE` marks each line that gets that note."""

import json
from textwrap import dedent

import pytest
from shell import lay_out, run
from test_faults import marked_in

from migrate_responses.report import NOTHING_FOUND
from support.programs import migrate

FOUND = {
    "langchain": """
        import langchain_openai as lo
        from langchain.chat_models import init_chat_model
        from langchain_openai import (
            AzureChatOpenAI,  # for production use
            ChatOpenAI as Chat,
        )
        def make() -> Chat:
            return Chat(model="gpt-4o")  # langchain
        AzureChatOpenAI(use_responses_api=False)  # langchain
        lo.ChatOpenAI(  # langchain
            # use_responses_api=True,
        )
        init_chat_model("openai:gpt-4o")  # langchain
        init_chat_model("anthropic:claude")
        Chat(model=name("a)"), use_responses_api=True)""",
    "litellm": """
        import os, litellm
        from litellm import Router, acompletion as ask
        litellm.completion(model="gpt-4o", messages=[])  # litellm
        ask(model="gpt-4o", messages=[])  # litellm
        Router().completion(model="gpt-4o", messages=[])  # litellm
        litellm.completion(model="openai/responses/gpt-5", messages=[])
        litellm.completion_cost(None)""",
    "litellm under another name alone": """
        from litellm import completion as ask
        ask(model="gpt-4o", messages=[])  # litellm""",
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
        ai.ChatCompletion.create(model="gpt-4", messages=[])  # old-sdk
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
    "a route that is served": """
        @app.post("/v1/chat/completions")
        def serve(): ...""",
    "keep comments": """
        import litellm
        from langchain_openai import ChatOpenAI
        def make():
            # migrate-responses: keep
            return ChatOpenAI()
        litellm.completion(
            model="gpt-4o",  # migrate-responses: keep (it is routed)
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


def test_a_library_gets_no_advice_on_itself():
    code = 'import litellm\nlitellm.completion(model="gpt-4o")\n'
    assert migrate({"litellm/demo.py": code}).codes() == {"litellm"}
    assert migrate({"litellm/demo.py": code, "litellm/__init__.py": ""}).codes() == set()


def test_the_advice_names_what_would_be_lost():
    code = (
        "from langchain_openai import ChatOpenAI\nChatOpenAI(stop=['.'], seed=1)\n"
        "URL = 'https://api.anthropic.com/v1/chat/completions'\n"
    )
    model, url = migrate({"main.py": code}).report["findings"]
    assert "Responses has no `stop`, `seed`" in model["message"]
    assert "api.anthropic.com, which has no `/responses`" in url["message"]


def test_a_notebook_is_listed_by_cell_with_its_hidden_calls():
    call = "client.chat.completions.create(model=model, messages=chat)"
    cells = notebook(
        "from langchain_openai import ChatOpenAI",
        f"%%writefile app.py\n# {call}\n{call}\n# migrate-responses: keep\n{call}",
        'ChatOpenAI()\nurl = "https://example.com/v1/chat/completions"',
    )
    findings = migrate({"lab.ipynb": cells}).report["findings"]
    assert [(f["cell"], f["line"], f["code"]) for f in findings] == [
        (2, 3, "hidden-call"),
        (3, 1, "langchain"),
        (3, 2, "raw-url"),
    ]


def test_a_project_with_only_notes_is_not_told_that_nothing_was_found(tmp_path):
    done = run(lay_out(tmp_path, {"main.py": dedent(FOUND["instructor"])}), "--check")
    assert done.returncode == 0
    assert "RESPONSES_TOOLS" in done.stderr
    assert NOTHING_FOUND not in done.stderr
