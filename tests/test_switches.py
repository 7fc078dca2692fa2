"""The Agents SDK, pydantic-ai and litellm, as text in and text out. Nothing here imports them.

A comment `# CODE` marks each line that gets that blocker.
"""

import re
from textwrap import dedent

import pytest

from support.programs import migrate

AGENTS = """\
from agents import Agent, ModelSettings, OpenAIChatCompletionsModel, RunConfig, Runner
from openai import AsyncAzureOpenAI, AsyncOpenAI
"""
CHAT_MODEL = 'model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI())\n'
PYDANTIC = """\
import json, os
from pydantic_ai import Agent, ModelSettings
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
"""
LITELLM = "import json, os\nimport litellm\nchat = [{'role': 'user', 'content': 'Hi'}]\n"


def program(head, body, **others):
    files = {
        name.replace("_py", ".py").replace("_txt", ".txt"): text for name, text in others.items()
    }
    return {"main.py": head + dedent(body).lstrip("\n") + "\n", **files}


def squeezed(text):
    return re.sub(r",?([)}\]])", r"\1", re.sub(r"\s", "", text)).replace("'", '"')


# Each has the program, its options, and what the result holds.
MOVED = {
    "agents: an alias, an annotation and another agent's limit": (
        program(
            "import agents\nfrom agents import OpenAIChatCompletionsModel as Chat\nimport openai\n",
            """
            def make() -> Chat:
                return Chat("gpt-4o", openai.AsyncOpenAI())
            inner = agents.Agent[int](name="a", model=make())
            limit = agents.ModelSettings(max_tokens=50)
            outer = agents.Agent(name="b", handoffs=[inner], model_settings=limit)
            agents.Runner.run_sync(outer, "Hi")""",
        ),
        [],
        ["-> agents.OpenAIResponsesModel", "return agents.OpenAIResponsesModel("],
    ),
    "agents: the default and a provider": (
        program(
            "from agents import Agent, OpenAIProvider, RunConfig, Runner, set_default_openai_api\n",
            """
            set_default_openai_api("chat_completions")
            config = RunConfig(model_provider=OpenAIProvider(use_responses=False))
            Runner.run_sync(Agent(name="a"), "Hi", run_config=config)""",
        ),
        [],
        ["Runner\nconfig =", "use_responses=True"],
    ),
    "agents: Azure stored nothing": (
        program(
            AGENTS,
            """
            client = AsyncAzureOpenAI(api_version="2025-04-01-preview")
            agent = Agent(name="a", model=OpenAIChatCompletionsModel("gpt-4o", client))
            Runner.run_sync(agent, "Hi")""",
        ),
        [],
        ["model_settings=ModelSettings(store=False)"],
    ),
    "agents: a penalty is dropped": (
        program(
            AGENTS + CHAT_MODEL,
            'Agent("a", model=model, model_settings=ModelSettings(presence_penalty=1, top_p=1))',
        ),
        ["--drop", "presence_penalty"],
        ["ModelSettings(top_p=1)", "OpenAIResponsesModel("],
    ),
    "pydantic-ai: names in several spellings": (
        program(
            PYDANTIC + "from names import MODEL, SHARED\n",
            """
            Agent(MODEL, model_settings=SHARED).run_sync("Hi")
            Agent(f"openai-chat:{os.environ['M']}", model_settings=ModelSettings(top_p=1))
            Agent[None, str](model="openai-chat:" + os.environ["M"], model_settings={"top_p": 1})
            Agent().run_sync("Hi", model="openai-chat:o3")""",
            names_py='MODEL = "openai-chat:gpt-4o"\nSHARED = {"timeout": 5}\n',
        ),
        [],
        [
            'MODEL = "openai-responses:gpt-4o"',
            '{"openai_store": False, **SHARED}',
            'f"openai-responses:{os',
            "OpenAIResponsesModelSettings(top_p=1, openai_store=False)",
            '"openai-responses:" + os.environ["M"]',
            'model_settings={"top_p": 1, "openai_store": False}',
            'model="openai-responses:o3", model_settings=OpenAIResponsesModelSettings(',
        ],
    ),
    "pydantic-ai: the plain prefix before version 2, and the pin": (
        program(PYDANTIC, 'Agent("openai:gpt-4o")', requirements_txt="pydantic-ai==1.20.0\n"),
        [],
        ['"openai-responses:gpt-4o"', "pydantic-ai==1.52.0"],
    ),
    "pydantic-ai: --store and --drop": (
        program(
            PYDANTIC,
            """
            agent = Agent(OpenAIChatModel("gpt-4o"))
            agent.run_sync("Hi", model_settings={"stop_sequences": ["."], "top_p": 1})""",
        ),
        ["--store", "--drop", "stop"],
        ['Agent(OpenAIResponsesModel("gpt-4o"))', 'model_settings={"top_p": 1}'],
    ),
    "litellm: a re-export, a partial, a dict and a name that is shown": (
        program(
            LITELLM + "from functools import partial\nfrom llm import ask\n",
            """
            ask("openai/gpt-4o", chat)
            quick = partial(litellm.acompletion, model="o3")
            quick(messages=chat)
            given = {"model": "gpt-4.1", "messages": chat, "n": 1}
            litellm.completion(**given)
            for chunk in ask("o1", chat, stream=True):
                print(chunk.choices[0].delta.content or "", chunk.choices[0].finish_reason)
            MODEL = "gpt-5"
            print(MODEL, litellm.completion(model=MODEL, messages=chat, tools=json.load(f)))""",
            llm_py="from litellm import completion as ask\n",
        ),
        [],
        [
            'ask("openai/responses/gpt-4o", chat, store=False)',
            'model="openai/responses/o3"',
            "quick(messages=chat, store=False)",
            '"model": "openai/responses/gpt-4.1"',
            'model=f"openai/responses/{MODEL}"',
            "tools=_non_strict(json.load(f))",
        ],
    ),
    "litellm: a mock that only answers": (
        program(
            LITELLM,
            'def ask():\n    return litellm.completion(model="gpt-4o", messages=chat)',
            test_main_py=dedent("""
                from unittest.mock import patch
                import main
                def test_ask():
                    with patch("litellm.completion") as fake:
                        main.ask()
                    assert fake.call_args.kwargs["messages"]
                """),
        ),
        [],
        ["openai/responses/gpt-4o"],
    ),
}

BLOCKED = {
    "agents: settings at a distance": program(
        AGENTS + CHAT_MODEL,
        """
        inner = Agent(name="a", model=model)
        inner.model_settings.presence_penalty = 1  # blocking-setting
        inner.clone(model_settings=ModelSettings(extra_args={"seed": 1}))  # blocking-setting
        config = RunConfig(model_settings=ModelSettings(max_tokens=99))  # blocking-setting
        Runner.run_sync(Agent(name="b", handoffs=[inner]), "Hi", run_config=config)""",
    ),
    "agents: the default, with a limit in a subclass": program(
        "import agents\n",
        """
        agents.set_default_openai_api("chat_completions")
        class Short(agents.Agent):
            def __init__(self):
                limit = agents.ModelSettings(max_tokens=99)  # blocking-setting
                super().__init__(name="a", model_settings=limit)""",
    ),
    "agents: out of sight": program(
        AGENTS + CHAT_MODEL + "import server\n",
        'server.serve(Agent(name="a", model=model))  # unseen-settings',
    ),
    "agents: a choice of both": program(
        AGENTS + "from agents import OpenAIResponsesModel\n",
        """
        def make(old):
            if old:
                return OpenAIChatCompletionsModel("o3", AsyncOpenAI())  # both-apis
            return OpenAIResponsesModel("o3", AsyncOpenAI())
        Agent(name="a", model=make(input()))""",
    ),
    "agents: a provider of the project's": program(
        AGENTS + "from agents import ModelProvider\n",
        """
        class Own(ModelProvider):
            def get_model(self, name):
                return OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI())
        agent = Agent("a", model_settings=ModelSettings(max_tokens=30))  # blocking-setting
        Runner.run_sync(agent, "Hi", run_config=RunConfig(model_provider=Own()))""",
    ),
    "agents: handed over later, and taken from a result": program(
        AGENTS + CHAT_MODEL,
        """
        inner, outer = Agent("a", model=model), Agent("b")
        outer.handoffs = [inner]
        config = RunConfig(model_settings=ModelSettings(max_tokens=9))  # blocking-setting
        Runner.run_sync(outer, "Hi", run_config=config)
        last = Runner.run_sync(inner, "Hi").last_agent
        last.clone(model_settings=ModelSettings(presence_penalty=1))  # blocking-setting""",
    ),
    "pydantic-ai: runs and settings that the name cannot reach": program(
        PYDANTIC + "import server\n",
        """
        server.serve(Agent("openai-chat:gpt-4o").run)  # unseen-settings
        server.start("openai-chat:gpt-4o")  # unseen-settings
        Agent("openai-chat:o3").override(model_settings={"top_p": 1})  # stored-responses""",
    ),
    "agents: a part in the shape of chat": program(
        AGENTS + CHAT_MODEL,
        """
        parts = [{"type": "input_text", "text": "What is this?"}]
        parts.append({"type": "image_url", "image_url": {"url": input()}})  # blocking-setting
        Runner.run_sync(Agent("a", model=model), [{"role": "user", "content": parts}])""",
    ),
    "pydantic-ai: readers of a reasoning model's messages": program(
        PYDANTIC,
        """
        reply = Agent(OpenAIChatModel("gpt-5-mini")).run_sync("Hi").response
        print(reply.parts[-1], [p.content for p in reply.parts if p.part_kind == "text"])
        print(reply.parts[0].content)  # blocking-setting
        print([part.content for part in reply.parts])  # blocking-setting
        print(reply.provider_details)  # blocking-setting""",
    ),
    "agents: a subclass": program(
        AGENTS, "class Mine(OpenAIChatCompletionsModel): ...  # cannot-rewrite"
    ),
    "agents: a handler around a stream": program(
        AGENTS + CHAT_MODEL + "import openai\n",
        """
        async def main():
            run = Runner.run_streamed(Agent(name="a", model=model), "Hi")
            try:
                async for event in run.stream_events():
                    print(event.type)
            except openai.APIError:  # failed-stream
                print("cut")""",
    ),
    "pydantic-ai: settings of the model, the agent and a run": program(
        PYDANTIC,
        """
        model = OpenAIChatModel("gpt-4o", settings=ModelSettings(seed=1))  # blocking-setting
        class Bot:
            def __init__(self):
                self.agent = Agent(model, model_settings={"max_tokens": 5})  # token-limit
            def ask(self, **given):
                return self.agent.run_sync("Hi", **given).output
        Bot().ask(model_settings={"stop_sequences": ["."]})  # blocking-setting
        Bot().ask(model_settings=json.load(f))  # unseen-settings""",
    ),
    "pydantic-ai: both kinds of prompt": program(
        PYDANTIC,
        """
        agent = Agent("openai-chat:gpt-4o", system_prompt="Be brief.")  # blocking-setting
        @agent.instructions
        def today(): ...""",
    ),
    "pydantic-ai: a stream before version 2": program(
        PYDANTIC,
        'Agent("openai:gpt-4o").run_stream("Hi")  # failed-stream',
        requirements_txt="pydantic-ai>=1.60,<2\n",
    ),
    "pydantic-ai: configuration": program(
        PYDANTIC,
        """
        Agent(os.getenv("MODEL", "openai-chat:gpt-4o"))  # unseen-model
        provider = OpenAIProvider(base_url=os.environ["URL"])  # custom-endpoint
        Agent(OpenAIChatModel("gpt-4o", provider=provider))""",
    ),
    "litellm: settings, models and results": program(
        LITELLM,
        """
        litellm.completion(model="gpt-4o", messages=chat, stop=["."])  # blocking-setting
        litellm.completion(model="gpt-4o", messages=chat, fallbacks=["o3"])  # blocking-setting
        def ask(spare=None):
            litellm.completion(model="o3", messages=chat, fallbacks=spare)  # blocking-setting
        ask()
        litellm.completion(model=os.environ["MODEL"], messages=chat)  # unseen-model
        for model in ("gpt-4o", "claude-sonnet-4-5"):
            litellm.completion(model=model, messages=chat)  # unseen-model
        litellm.completion("o3", [{"role": "user", "name": "Al"}])  # blocking-setting
        reply = litellm.completion(model="o3", messages=chat)
        if reply["choices"][0].message.content is None:  # blocking-setting
            print("refused")
        for chunk in litellm.completion(model="o3", messages=chat, stream=True):
            if not chunk.choices[0].finish_reason:
                text += chunk.choices[0].delta.content  # blocking-setting""",
    ),
    "litellm: a host for all calls": program(
        LITELLM,
        """
        litellm.api_base = os.environ["URL"]  # custom-endpoint
        litellm.completion(model="gpt-4o", messages=chat)""",
    ),
    "litellm: a test that looks at the model": program(
        LITELLM,
        'def ask():\n    return litellm.completion(model="gpt-4o", messages=chat)',
        test_main_py=dedent("""
            import main
            def test_ask(mocker):
                fake = mocker.patch.object(main.litellm, "completion")
                main.ask()
                _, given = fake.call_args  # test-double
                assert given["model"] == "gpt-4o"
            """),
    ),
    "pydantic-ai: a test that patches the class": program(
        PYDANTIC,
        'def ask():\n    return Agent(OpenAIChatModel("gpt-4o")).run_sync("Hi").output',
        test_main_py=dedent("""
            def test_ask(monkeypatch):
                monkeypatch.setattr("main.OpenAIChatModel", str)  # test-double
            """),
    ),
}


@pytest.mark.parametrize("name", MOVED)
def test_the_switch_is_turned_once(name):
    files, flags, expected = MOVED[name]
    after, report = migrate(files, *flags)
    assert {site["status"] for site in report["sites"]} == {"rewritten"}, report["findings"]
    result = "".join(after.values())
    assert [text for text in expected if squeezed(text) not in squeezed(result)] == [], result
    assert migrate(after, *flags).report["sites"] == []


@pytest.mark.parametrize("name", BLOCKED)
def test_each_cause_is_reported_and_nothing_changes(name):
    files = BLOCKED[name]
    after, report = migrate(files)
    marked = {
        (path, number, line.rpartition("  # ")[2])
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if "  # " in line
    }
    blockers = (finding for finding in report["findings"] if finding["severity"] == "blocker")
    assert {(each["path"], each["line"], each["code"]) for each in blockers} == marked
    assert after == files


def test_what_goes_elsewhere_or_is_kept_is_skipped():
    files = program(
        AGENTS + LITELLM + "import pydantic_ai\n",
        """
        pydantic_ai.Agent("deepseek:deepseek-chat")
        litellm.completion(model="anthropic/claude-sonnet-4-5", messages=chat)
        litellm.completion(model=f"ollama/{os.environ['M']}", messages=chat)
        litellm.completion(model="gpt-4o", messages=chat)  # migrate-responses: keep
        OpenAIChatCompletionsModel("sonar", AsyncOpenAI(base_url="https://api.perplexity.ai"))""",
    )
    after, report = migrate(files)
    assert [site["status"] for site in report["sites"]] == ["skipped"] * 5
    assert after == files


def test_namesakes_and_what_is_on_responses_are_no_sites():
    files = {
        **program(PYDANTIC, 'Agent("openai:gpt-4o")\nAgent("anthropic:claude-sonnet-4-5")'),
        "own.py": "import litellm\ndef completion(model): ...\ncompletion(model='gpt-4o')\n",
        "lib/litellm/__init__.py": "",
        "lib/litellm/demo.py": "import litellm\nlitellm.completion(model='gpt-4o')\n",
    }
    assert migrate(files).report["sites"] == []
