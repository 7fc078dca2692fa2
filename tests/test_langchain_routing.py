"""Which LangChain models are routed. The cases `langchain/routed-*` run the real library."""

import pytest

from support.programs import migrate

HEAD = "from langchain_openai import AzureChatOpenAI, ChatOpenAI\n"
PINS = "langchain-openai==0.3.35\n"
INIT = "from langchain.chat_models import init_chat_model\n"
OLDER = "from langchain_community.chat_models import ChatOpenAI\n"
AGENTS = "from langchain.agents import AgentType, create_react_agent, initialize_agent\n"
SHOWN = "print(ChatOpenAI().invoke('a'))"
ROUTING = ("--allow", "routing")


def project(code, pins=PINS, head=HEAD, **others):
    files = {"main.py": f"{head}{code}\n", "requirements.txt": pins}
    return files | {f"{name}.py": text for name, text in others.items()}


ROUTED = {
    "an unknown consumer": (
        project("import crewai\ncrewai.Agent(llm=ChatOpenAI(model='gpt-4o'))"),
        "llm=route_model(ChatOpenAI, model='gpt-4o')",
    ),
    "the older class": (
        project("ChatOpenAI()", "langchain-community==0.0.25\nopenai\n", OLDER),
        "route_model(ChatOpenAI)",
    ),
    "a class chosen at run time": (
        project("from langchain_groq import ChatGroq\n{'a': ChatOpenAI, 'b': ChatGroq}[input()]()"),
        "route_model({'a': ChatOpenAI, 'b': ChatGroq}[input()])",
    ),
    "a provider chosen at run time": (
        project("init_chat_model(input())", "langchain[openai]\n", INIT),
        "route_model(init_chat_model, input())",
    ),
    "a partial": (
        project("from functools import partial\nmake = partial(ChatOpenAI)\nprint(make(n=1))"),
        "print(route_model(make, n=1))",
    ),
    "a subclass": (
        project(
            "class Mine(ChatOpenAI):\n    def __init__(self):\n        super().__init__(n=1)\n"
            "    def _generate(self): pass\nMine()"
        ),
        "route_model(Mine)",
    ),
    "options from configuration": (
        project("import json\nChatOpenAI(**json.loads(input()))"),
        "route_model(ChatOpenAI, **json.loads(input()))",
    ),
    "pins that cannot rise": (
        project(
            "ChatOpenAI()", "langchain-openai==0.1.20\nlangchain-chroma==0.1.2\nchromadb==0.5.5"
        ),
        "route_model(ChatOpenAI)",
    ),
    "an agent that calls functions": (
        project(AGENTS + "initialize_agent([], ChatOpenAI(), AgentType.OPENAI_FUNCTIONS)"),
        "route_model(ChatOpenAI)",
    ),
    "LangGraph's agent": (
        project(
            "from langgraph.prebuilt import create_react_agent\n"
            "print(create_react_agent(ChatOpenAI(), []).invoke({}))"
        ),
        "route_model(ChatOpenAI)",
    ),
    "an agent that is given a name": (
        project(
            "import os\nprint(create_react_agent(os.getenv('M', 'gpt-4o'), []).invoke({}))",
            head="from langgraph.prebuilt import create_react_agent\n",
        ),
        "route_model(init_chat_model, os.getenv('M', 'gpt-4o'))",
    ),
    "a test that makes one of the SDK's errors": (
        project(SHOWN, test_main="import httpx\nhttpx.Request('POST', '/v1/chat/completions')\n"),
        "route_model(ChatOpenAI)",
    ),
    "a handler that reads an error's words": (
        project(f"try: {SHOWN}\nexcept Exception as e: print('maximum context' in str(e))"),
        "exceeds the context window",
    ),
    "an import for one provider": (
        project(f"def f(a):\n    if a:\n        {HEAD}        {SHOWN}", head=""),
        "        from responses_adapter import route_model\n",
    ),
    "a test that patches the class": (
        project(
            SHOWN,
            test_main="from unittest.mock import patch\n@patch('main.ChatOpenAI')\n"
            "def test(chat):\n    chat.assert_called_once_with()\n",
        ),
        "route_model(ChatOpenAI)",
    ),
}


@pytest.mark.parametrize(("files", "text"), ROUTED.values(), ids=ROUTED)
def test_a_model_that_cannot_take_the_switch_is_routed_once(files, text):
    first = migrate(files, "--allow", "routing,adapters")
    assert text in first.files["main.py"], first.codes()
    assert [site["how"] for site in first.report["sites"]] == ["routed"]
    second = migrate(first.files, *ROUTING)
    assert (second.files, second.report["sites"]) == (first.files, [])


CHAT_ONLY = "unsupported-parameter"
STAYING = {
    "a seed": (project("print(ChatOpenAI(model_kwargs={'seed': 1}))"), CHAT_ONLY),
    "stop": (project("print(ChatOpenAI(stop_sequences=['x']))"), CHAT_ONLY),
    "stop that is bound": (project("print(ChatOpenAI().bind(stop=['x']))"), CHAT_ONLY),
    "a ReAct agent": (project(AGENTS + "create_react_agent(ChatOpenAI(), [], 0)"), CHAT_ONLY),
    "the default agent": (project(AGENTS + "initialize_agent([], ChatOpenAI())"), CHAT_ONLY),
    "a low limit": (project("print(ChatOpenAI(max_tokens=5))"), "token-limit"),
    "another host": (
        project("ChatOpenAI(base_url='https://api.deepseek.com')", head=OLDER),
        "other-host",
    ),
    "an old version of Azure": (
        project("print(AzureChatOpenAI(api_version='2024-02-01'))"),
        "azure-version",
    ),
    "the SDK before 1.0": (project("ChatOpenAI()", "openai==0.28\n", OLDER), "langchain-model"),
    "a model made for each run": (project("init_chat_model()", head=INIT), "langchain-model"),
    "an SDK that is an extra": (
        {
            "main.py": INIT + "init_chat_model(input())\n",
            "pyproject.toml": '[project]\ndependencies = ["langchain"]\n'
            '[project.optional-dependencies]\nopenai = ["langchain-openai"]\n',
        },
        "langchain-model",
    ),
    "a model made in a thread": (
        project("import asyncio\nasync def f():\n    print(await asyncio.to_thread(ChatOpenAI))"),
        "langchain-consumer",
    ),
    "a patched agent that is given a name": (
        project(
            "from langchain.agents import create_agent\ncreate_agent('gpt-4o').invoke({})",
            test_main="from unittest.mock import patch\npatch('main.create_agent')\n",
        ),
        "test-double",
    ),
    "a stub of the endpoint": (
        project(SHOWN, test_main="import respx\nrespx.post('/v1/chat/completions')\n"),
        "test-double",
    ),
    "a test of the program's text": (
        project("llm = ChatOpenAI()\nprint(llm)", test_main="assert 'llm = ChatOpenAI(' in text\n"),
        "test-double",
    ),
}


@pytest.mark.parametrize(("files", "finding"), STAYING.values(), ids=STAYING)
def test_a_model_stays_if_no_request_could_move_or_the_project_would_break(files, finding):
    migration = migrate(files, *ROUTING)
    assert (migration.files, finding in migration.codes()) == (files, True), migration.codes()


def test_a_dropped_stop_leaves_the_source_as_the_adapter_keeps_it():
    files = project("print(ChatOpenAI(model='gpt-4o', stop=['x']))")
    migrated = migrate(files, *ROUTING, "--drop", "stop").files["main.py"]
    assert "route_model(ChatOpenAI, model='gpt-4o')" in migrated


def test_routing_raises_the_sdk_and_no_pin_of_langchain():
    files = project(SHOWN, "langchain-openai==0.0.8\nopenai==1.11.1\n")
    raised = migrate(files, *ROUTING).files["requirements.txt"]
    assert raised == "langchain-openai==0.0.8\nopenai==1.98.0\n"


def test_no_later_run_changes_the_defaults_of_a_routed_model():
    files = migrate(project(SHOWN, "langchain-openai==0.2.14\n"), *ROUTING).files
    files["other.py"] = HEAD + "ChatOpenAI().invoke('a')\n"
    migration = migrate(files)
    assert (migration.files, "pin-conflict" in migration.codes()) == (files, True)


def test_the_report_names_routing_as_the_way_forward():
    findings = migrate(project(SHOWN)).report["findings"]
    assert [each["flag"] for each in findings if each["severity"] == "blocker"] == [
        "--allow routing"
    ]
