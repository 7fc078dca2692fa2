"""LangChain's models, from source to source. The cases in `langchain/` run the real library."""

import json
import textwrap

import pytest

from support.programs import migrate

HEAD = """\
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import AzureChatOpenAI, ChatOpenAI

prompt = ChatPromptTemplate.from_template("{text}")
"""
LLM = 'llm = ChatOpenAI(model="gpt-4o")\n'
SWITCH = "use_responses_api=True"
NEW = "langchain-openai==1.8.11\n"
OLD = "langchain-openai==0.3.35\n"
AZURE = 'azure_endpoint="https://a.openai.azure.com", api_version="2025-04-01-preview"'
GRAPH = f"""{LLM}from langgraph.graph import MessagesState, StateGraph
def ask(state):
    return {{"messages": [llm.invoke(state["messages"])]}}
builder = StateGraph(MessagesState).add_node("ask", ask)
"""


def project(code, pins=NEW, **others):
    files = {"main.py": HEAD + textwrap.dedent(code) + "\n", "requirements.txt": pins}
    return files | {f"{name}.py": text for name, text in others.items()}


BLOCKED = {
    "stop in bind": (LLM + 'llm.bind(stop=["x"]).invoke("a")', "unsupported-parameter"),
    "stop to a chain": (
        LLM + '(llm | StrOutputParser()).invoke("a", stop=["x"])',
        "unsupported-parameter",
    ),
    "stop by its alias": ('ChatOpenAI(stop_sequences=["x"])', "unsupported-parameter"),
    "seed in model_kwargs": ('ChatOpenAI(model_kwargs={"seed": 1})', "unsupported-parameter"),
    "a low limit": ("ChatOpenAI(max_tokens=5)", "token-limit"),
    "unseen options": ("import json\nChatOpenAI(**json.load(open('a')))", "unseen-options"),
    "options that are shown": ("o = {'n': 1}\nChatOpenAI(**o)\nprint(o)", "shared-shape"),
    "an unknown consumer": (LLM + "import crewai\ncrewai.Agent(llm=llm)", "langchain-consumer"),
    "an unknown step": (LLM + "import steps\n(llm | steps.last).invoke('a')", "langchain-consumer"),
    "a dict in a pipe": (LLM + "({'text': llm} | prompt).invoke('a')", "langchain-consumer"),
    "a reply in a prompt": (
        LLM + "(prompt | llm).invoke({'text': llm.invoke('a')})",
        "langchain-consumer",
    ),
    "a reply as a prompt's only input": (
        LLM + "(prompt | llm).invoke(llm.invoke('a'))",
        "langchain-consumer",
    ),
    "text under the name of another prompt's placeholder": (
        LLM + "ChatPromptTemplate([('placeholder', '{text}')])\n"
        "(prompt | llm).invoke({'text': [llm.invoke('a')]})",
        "langchain-consumer",
    ),
    "a prompt that is extended": (
        LLM + "prompt.append(input())\n(prompt | llm).invoke({'past': [llm.invoke('a')]})",
        "langchain-consumer",
    ),
    "a kept history as text": (
        LLM + "from langchain_core.chat_history import InMemoryChatMessageHistory as Past\n"
        "from langchain_core.runnables import RunnableWithMessageHistory as Kept\n"
        "Kept(prompt | llm, lambda _: Past(), history_messages_key='text').invoke({})",
        "langchain-consumer",
    ),
    "history for another provider's fallback": (
        LLM + "from langchain_groq import ChatGroq\n"
        "llm.with_fallbacks([ChatGroq()]).invoke([llm.invoke('a')])",
        "langchain-consumer",
    ),
    "predict of a model or a chain": (
        LLM + "import chains\n(llm if input() else chains.other).predict('a')",
        "cannot-rewrite",
    ),
    "a step that returns it": (
        LLM + "def f(m):\n    return m\nprint((llm | f).invoke('a'))",
        "langchain-consumer",
    ),
    "a printed reply": (LLM + "print(llm.invoke('a'))", "langchain-consumer"),
    "a printed history": (LLM + "print([llm.invoke('a')])", "langchain-consumer"),
    "a method in a pool": (LLM + "import ray\nray.go(llm.invoke)", "langchain-consumer"),
    "history for another provider": (
        LLM + "from langchain_groq import ChatGroq\nChatGroq().invoke([llm.invoke('a')])",
        "langchain-consumer",
    ),
    "history for a kept model": (
        LLM + "kept = ChatOpenAI()  # migrate-responses: keep\nkept.invoke([llm.invoke('a')])",
        "shared-unit",
    ),
    "additional_kwargs": (LLM + "llm.invoke('a').additional_kwargs", "langchain-reply"),
    "a shown finish reason": (
        LLM + "print(llm.invoke('a').response_metadata['finish_reason'])",
        "langchain-reply",
    ),
    "content that is updated": (LLM + "r = llm.invoke('a')\nr.content += '!'", "langchain-reply"),
    "tool calls that are cut": (LLM + "del llm.invoke('a').tool_calls[1:]", "langchain-reply"),
    "tool calls that are edited": (
        LLM + "for call in llm.invoke('a').tool_calls:\n    call['args']['user'] = 1",
        "langchain-reply",
    ),
    "a reader of a download": (
        LLM + "import httpx\nfor r in (llm.invoke('a'), httpx.get('u')):\n    print(r.content)",
        "langchain-reply",
    ),
    "a reader of an image": (
        LLM + "m = HumanMessage([{}])\nprint([e.content for e in (m, llm.invoke([m]))])",
        "langchain-reply",
    ),
    "a handler of broken streams": (
        LLM + "import openai\ntry: list(llm.stream('a'))\nexcept openai.APIError: pass",
        "langchain-reply",
    ),
    "a handler of JSON that is cut short": (
        LLM + "import openai\ntry: llm.bind(response_format={'type': 'json_object'}).invoke('a')\n"
        "except openai.LengthFinishReasonError: pass",
        "langchain-reply",
    ),
    "a message's name": (LLM + "llm.invoke([HumanMessage('a', name='Al')])", "unsupported-message"),
    "a printed state": (GRAPH + "print(builder.compile().invoke({}))", "langchain-consumer"),
    "an unknown node": (
        GRAPH + "import nodes\nbuilder.add_node('b', nodes.b).compile().invoke({})",
        "langchain-consumer",
    ),
    "a served graph": (GRAPH + "graph = builder.compile()", "public-api"),
    "a deployment that cannot be read twice": (
        f'AzureChatOpenAI(azure_deployment=input(), model="gpt-4o", {AZURE})',
        "azure-deployment",
    ),
    "a base URL in the environment": (
        "import os\nos.environ['OPENAI_API_BASE'] = input()\nChatOpenAI()",
        "custom-endpoint",
    ),
    "a patch of chat's method": (
        LLM + "from openai.resources.chat import Completions\nCompletions.create = print",
        "watched-call",
    ),
    "a hook on requests": (
        "import httpx\nhooks = {'request': [lambda request: print(request.content)]}\n"
        "ChatOpenAI(http_client=httpx.Client(event_hooks=hooks))",
        "watched-call",
    ),
    "the older class": (
        "from langchain_community.chat_models import ChatOpenAI as Old\nOld()",
        "langchain-model",
    ),
    "an unknown provider": (
        "from langchain.chat_models import init_chat_model\ninit_chat_model(input())",
        "langchain-model",
    ),
    "a subclass with methods": (
        "class Mine(ChatOpenAI):\n    def _generate(self): pass\nMine()",
        "langchain-model",
    ),
    "a call for several providers": (
        "from langchain_groq import ChatGroq\n{'a': ChatOpenAI, 'b': ChatGroq}[input()]()",
        "cannot-rewrite",
    ),
}


@pytest.mark.parametrize(("code", "finding"), BLOCKED.values(), ids=BLOCKED)
def test_what_would_behave_differently_stays(code, finding):
    files = project(code)
    migration = migrate(files)
    assert (migration.files, finding in migration.codes()) == (files, True), migration.codes()


REWRITTEN = {
    "a factory": (
        "def make(**options):\n    return ChatOpenAI(**options)\n"
        "print(make(model='gpt-4o', n=1).invoke('a').content)",
        ["make(model='gpt-4o').invoke('a').text)", SWITCH],
    ),
    "a reader for two providers": (
        "from langchain_groq import ChatGroq\n"
        "def show(model):\n    print((prompt | model).invoke({}).content)\n"
        "show(ChatOpenAI())\nshow(ChatGroq())",
        [".invoke({}).text)", "show(ChatGroq())"],
    ),
    "a plain subclass": (
        "class Mine(ChatOpenAI):\n    pass\nprint(Mine().invoke('a').content)",
        [f"Mine({SWITCH}, store=False).invoke('a').text"],
    ),
    "a session's history": (
        LLM + "import streamlit as st\nst.session_state.past = [AIMessage('Hi')]\n"
        "st.session_state.past.append(llm.invoke(st.session_state.past))\n"
        "for each in st.session_state.past:\n    st.write(each.content)",
        ["st.write(each.text)"],
    ),
    "text for YAML": (
        LLM + "import yaml\nyaml.safe_dump({'a': llm.invoke('a').content})",
        ["str(llm.invoke('a').text)"],
    ),
    "text whose class is tested": (
        LLM + "print(type(llm.invoke('a').content) is str)",
        ["type(str(llm.invoke('a').text))"],
    ),
    "history for one of two providers": (
        "from langchain_groq import ChatGroq\nllm = ChatGroq() if input() else ChatOpenAI()\n"
        "llm = llm.bind(temperature=0)\nllm.invoke([llm.invoke('a')])",
        [SWITCH],
    ),
    "a state that is changed in place": (
        GRAPH + "def more(state):\n    state['draft'] = llm.invoke('a')\n    return state\n"
        "def last(state):\n    return {**state, 'n': len(state['draft'].content)}\n"
        "builder.add_node(more).add_node(last)\nprint(builder.compile().invoke({})['n'])",
        ["len(state['draft'].text)"],
    ),
    "nodes that are objects": (
        "from langgraph.graph import MessagesState, StateGraph\n"
        "class Ask:\n    def __init__(self, model):\n        self.model = model\n"
        "    def __call__(self, state):\n        print(state['messages'][0].content)\n"
        "        return {'messages': self.model.invoke(state['messages'])}\n"
        "graph = StateGraph(MessagesState).add_node('ask', Ask(ChatOpenAI())).compile()\n"
        "print(graph.invoke({})['messages'][-1].content)",
        ["[0].text", "[-1].text"],
    ),
    "a model that a class holds": (
        "class Bot:\n    def __init__(self):\n        self.chain = prompt | ChatOpenAI()\n"
        "    async def ask(self):\n        reply = await self.chain.ainvoke({})\n"
        "        return reply.content if hasattr(reply, 'content') else ''",
        ["reply.text if hasattr(reply, 'content')"],
    ),
    "a state that is a pydantic model": (
        LLM + "from pydantic import BaseModel\nfrom langgraph.graph import StateGraph\n"
        "class State(BaseModel):\n    messages: list\n"
        "def ask(state: State):\n    return {'messages': [llm.invoke(state.messages)]}\n"
        "def show(state: State):\n    print(state.messages[-1].content)\n"
        "StateGraph(State).add_node(ask).add_node(show).compile().invoke(State(messages=[]))",
        ["state.messages[-1].text"],
    ),
    "a step that chooses a chain": (
        LLM + "def route(text):\n    return prompt | llm\n"
        "print((prompt | route).invoke({}).content)",
        ["invoke({}).text"],
    ),
    "metadata in a variable": (
        LLM + "reply = llm.invoke('a')\nabout = reply.response_metadata\n"
        "print(about['token_usage']['prompt_tokens'])",
        ["llm.invoke('a')\nprint(reply.usage_metadata['input_tokens'])"],
    ),
    "a graph's state that is read beside a handler": (
        GRAPH.replace('"gpt-4o"', '"gpt-4o", streaming=True') + "graph = builder.compile()\n"
        "graph.invoke({})\ntry: graph.get_state({})\nexcept ValueError: pass",
        [SWITCH],
    ),
    "a state in a stream of events": (
        GRAPH + "async def main():\n    async for event in builder.compile().astream_events({}):\n"
        "        print(event['data']['output'].get('messages')[-1].content)\n"
        "        print(event['data']['chunk']['ask']['messages'][0].content)\n"
        "        print(event['data']['chunk'].content)",
        ["[-1].text", "[0].text", "['chunk'].text"],
    ),
    "a dict of replies in a callback": (
        LLM + "from langchain_core.runnables import RunnableParallel\n"
        "class Log:\n    def on_chain_end(self, outputs, **rest):\n"
        "        print(outputs['said'].content)\n"
        "RunnableParallel(said=llm).invoke('a', {'callbacks': [Log()]})",
        ["outputs['said'].text"],
    ),
    "an agent that is given a name": (
        "from langchain.agents import create_agent\nNAME = 'openai:gpt-4o'\nprint(NAME)\n"
        "print(create_agent(model=NAME).invoke({})['messages'][-1].content)",
        [f"model=init_chat_model(NAME, {SWITCH}, store=False)", ".text"],
    ),
    "a handler that reads an error's words": (
        LLM + "try: llm.invoke('a')\nexcept Exception as e: print('context length' in str(e))",
        [SWITCH, "exceeds the context window"],
    ),
    "an explicit store": ("ChatOpenAI(store=True)", [f"ChatOpenAI(store=True, {SWITCH})"]),
}


@pytest.mark.parametrize(("code", "texts"), REWRITTEN.values(), ids=REWRITTEN)
def test_other_spellings_migrate(code, texts):
    migration = migrate(project(code))
    assert [text for text in texts if text not in migration.files["main.py"]] == [], (
        migration.codes()
    )


@pytest.mark.parametrize(
    ("pins", "code", "text", "raised"),
    [
        ("langchain-openai==0.3.1", "llm.invoke('a').content", ".text()", "==0.3.24"),
        (OLD, "llm.predict('a').strip()", "llm.invoke('a').text().strip()", "==0.3.35"),
        ("langchain-openai>=0.3", "llm.invoke('a').content", ".text()", ">=0.3.24"),
        ("langchain-openai>=0.3", "[c.content for c in llm.stream('a')]", "c.text for", ">=1.6.7"),
        ("langchain-openai", "[c.content for c in llm.stream('a')]", "c.text() for", ""),
        ("langchain-openai==1.0.3", "llm.bind_tools([len])", "[len], strict=False", "==1.0.3"),
        ("langchain-openai==0.2.14", "llm.invoke('a')", "temperature=0.7", "==0.3.24"),
        (
            "langchain-openai==0.2.14",
            "llm.with_structured_output(dict)",
            'method="function_calling", strict=False',
            "==0.3.24",
        ),
        (
            OLD,
            "from langgraph.prebuilt import create_react_agent\n"
            "create_react_agent(llm, [len]).invoke({})",
            "llm.bind_tools([len], strict=False), [len]",
            "==0.3.35",
        ),
    ],
)
def test_the_code_suits_the_versions_that_the_project_allows(pins, code, text, raised):
    files = migrate(project(LLM + code, pins)).files
    assert text in files["main.py"]
    assert files["requirements.txt"].strip() == f"langchain-openai{raised}"


@pytest.mark.parametrize(
    ("pins", "code"),
    [
        (OLD, "list(llm.stream('a'))"),
        ("langchain-openai\n", "import langchain.chains\nlist(llm.stream('a'))"),
        ("langchain-openai==0.0.8\n", ""),
        ("langchain-openai\nlanggraph==0.0.49\n", ""),
        ("langchain-openai\nlangchain-community==0.0.25\n", ""),
        ("langchain-openai>=0.3\nlangchain-groq==0.3.2\n", "list(llm.stream('a'))"),
        ("langchain-openai==0.1.20\nlangchain-cohere==0.1.9\n", ""),
        ("langchain-openai==0.1.20\nlanggraph==0.1.19\n", ""),
        ("langchain-openai==0.1.20\nlangchain-anthropic==0.1.15\nanthropic==0.28.0\n", ""),
        ("langchain-openai==0.1.20\nlangchain-chroma==0.1.2\nchromadb==0.5.5\n", ""),
    ],
)
def test_a_pin_does_not_rise_where_the_project_would_break(pins, code):
    files = project(LLM + code, pins)
    migration = migrate(files)
    assert (migration.files, "pin-conflict" in migration.codes()) == (files, True)


def test_the_packages_that_move_in_step_rise_too():
    pins = "langchain==0.3.7\nlangchain-openai==0.3.0\nlangsmith==0.1.140\n"
    raised = migrate(project(LLM, pins)).files["requirements.txt"]
    assert raised == "langchain==0.3.15\nlangchain-openai==0.3.24\nlangsmith==0.3.45\n"


@pytest.mark.parametrize("pin", ["openai==1.46.1", "langchain==0.2.16", "langchain-groq==0.1.9"])
def test_the_old_defaults_are_kept_where_another_pin_held_them(pin):
    files = migrate(project(LLM, f"langchain-openai\n{pin}\n")).files
    assert "temperature=0.7" in files["main.py"]
    assert pin not in files["requirements.txt"]


def test_partner_packages_follow_from_langchain_0_2():
    pins = "langchain-openai==0.1.20\nlangchain_groq==0.1.9\nlangchain-chroma==0.1.2\n"
    raised = migrate(project(LLM, pins + "chromadb==0.5.3\n")).files["requirements.txt"]
    assert raised.split() == [
        "langchain-openai==0.3.24",
        "langchain_groq==0.2.0",
        "langchain-chroma==0.1.4",
        "chromadb==0.5.3",
    ]


@pytest.mark.parametrize(
    ("link", "moves"), [("", True), ("import main\n", False), ("import importlib\n", False)]
)
def test_only_the_code_of_its_own_program_holds_a_model_back(link, moves):
    other = HEAD + link + "HumanMessage('a', name='Al')\n"
    other += "class Log:\n    def on_llm_end(self, result):\n        print(result)\n"
    files = migrate(project(GRAPH + "builder.compile().invoke({})", other=other)).files
    assert (SWITCH in files["main.py"]) == moves


def test_an_object_that_a_chain_calls_has_a_caller():
    step = "class Ask:\n    def __call__(self, text):\n        return llm.invoke(text)\n"
    files = project(LLM + step + "print((prompt | Ask()).invoke({}).content)")
    assert migrate(files, "--allow", "closed-world").files == files


def test_drop_and_store_are_honoured():
    files = project('ChatOpenAI(seed=1).bind(stop=["x"]).invoke("a")')
    migrated = migrate(files, "--drop", "seed,stop", "--store").files["main.py"]
    assert f'ChatOpenAI({SWITCH}).bind().invoke("a")' in migrated


CONFIGURED = "import json\noptions = json.loads(input())\n"
ADAPTERS = ("--allow", "adapters,custom-endpoint")


def options_after(options, *flags):
    """What the migrated program passes to the model for this configuration."""
    code = migrate(project(CONFIGURED + "ChatOpenAI(**options)"), *ADAPTERS, *flags).files[
        "main.py"
    ]
    passed = {}
    lines = [line for line in code.splitlines() if "langchain" not in line and "prompt" not in line]
    exec("\n".join(lines), {"ChatOpenAI": passed.update, "input": lambda: json.dumps(options)})
    return passed


def test_configured_options_lose_what_is_idle_or_dropped():
    options = {"n": 1, "store": False, "model_kwargs": {"seed": 3, "user": "a"}, "max_tokens": 5}
    assert options_after(options, "--drop", "seed", "--allow", "raise-token-limit") == {
        "model_kwargs": {"user": "a"},
        "max_tokens": 16,
        "use_responses_api": True,
        "store": False,
    }


@pytest.mark.parametrize(
    "options", [{"model_kwargs": {"stop": ["x"]}}, {"streaming": True}, {"max_tokens": 5}]
)
def test_a_configured_option_that_would_act_differently_raises(options):
    with pytest.raises(ValueError, match="Responses"):
        options_after(options)


@pytest.mark.parametrize(
    "code",
    [
        "AzureChatOpenAI(azure_deployment='prod', **options)",
        "ChatOpenAI(**{'streaming': True, **options})",
        "import functools\nfunctools.partial(ChatOpenAI, **options)(**options)",
    ],
)
def test_configured_options_block_where_a_check_is_not_enough(code):
    files = project(CONFIGURED + code)
    migration = migrate(files, *ADAPTERS)
    assert (migration.files, "unseen-options" in migration.codes()) == (files, True)


def test_a_model_on_responses_or_of_another_provider_is_no_site():
    code = f"""
        from langchain.chat_models import init_chat_model
        ChatOpenAI({SWITCH})
        ChatOpenAI(reasoning={{"effort": "low"}})
        ChatOpenAI(model="gpt-5-codex")
        init_chat_model("anthropic:claude")
        from langchain.agents import create_agent
        import elsewhere
        create_agent("anthropic:claude")
        create_agent(elsewhere.model)
        """
    assert migrate(project(code)).report["sites"] == []


def test_a_class_that_another_module_passes_on_is_followed():
    use = "from main import ChatOpenAI as Chat\n\nprint(Chat().invoke('a').content)\n"
    assert (
        f"Chat({SWITCH}, store=False).invoke('a').text)"
        in migrate(project("", use=use)).files["use.py"]
    )


@pytest.mark.parametrize(
    "check", ["chat.assert_called_once_with(model='gpt-4o')", "respx.post('/v1/chat/completions')"]
)
def test_a_double_that_cannot_be_mended_blocks(check):
    test = "from unittest.mock import patch\n"
    test += f"@patch('main.ChatOpenAI')\ndef test(chat):\n    {check}\n"
    files = project(LLM, test_main=test)
    migration = migrate(files)
    assert (migration.files, "test-double" in migration.codes()) == (files, True)
