"""Tests that replace something around a call still pass after its migration."""

import pytest

from support.cases import Case
from support.judge import judge
from support.programs import migrate

BOT = """\
import asyncio
from functools import partial

from openai import OpenAI

client = OpenAI()
HELLO = [{"role": "user", "content": "Hi"}]
TOOLS = [{"type": "function", "function": {"name": "clock", "parameters": {}}}]
"""
TEST = """\
import asyncio
from types import SimpleNamespace as Bag
from unittest.mock import AsyncMock, Mock, patch

import bot


def test(monkeypatch):
"""
REPLY = 'Bag(choices=[Bag(message=Bag(content="Hello"))])'
PLAIN = """
def ask():
    reply = client.chat.completions.create(model="gpt-4o", messages=HELLO, max_tokens=20)
    return reply.choices[0].message.content
"""
IN_A_THREAD = """
async def ask():
    reply = await asyncio.to_thread(
        client.chat.completions.create, model="gpt-4o", messages=HELLO, max_tokens=20
    )
    return reply.choices[0].message.content
"""
WITH_A_READER = """
def text(reply):
    return reply.choices[0].message.content

def ask():
    return text(client.chat.completions.create(model="gpt-4o", messages=HELLO))
"""

# Each has the program, the test's body, and the best way that keeps the test working.
SCENES = {
    "a partial": (
        """
create = partial(client.chat.completions.create, model="gpt-4o")

def ask():
    return create(messages=HELLO, max_tokens=20).choices[0].message.content
""",
        """
    with patch("bot.create", return_value=REPLY) as create:
        assert bot.ask() == "Hello"
    assert create.call_args.kwargs["max_tokens"] == 20
""",
        "converted",
    ),
    "a wrapper, by assignment": (
        """
class Bot:
    def send(self, **options):
        print(client.chat.completions.create(**options).choices[0].message.content)

    def ask(self):
        self.send(model="gpt-4o", messages=HELLO, max_tokens=20)
""",
        """
    subject = bot.Bot()
    subject.send = Mock()
    subject.ask()
    assert subject.send.call_args.kwargs["max_tokens"] == 20
""",
        "converted",
    ),
    "a runner's answer": (
        IN_A_THREAD,
        """
    with patch("asyncio.to_thread", AsyncMock(return_value=REPLY)):
        assert asyncio.run(bot.ask()) == "Hello"
""",
        "converted",
    ),
    "the method that a runner gets": (
        IN_A_THREAD,
        """
    with patch("asyncio.to_thread", AsyncMock(return_value=REPLY)) as run:
        asyncio.run(bot.ask())
    assert run.call_args.args[0] == bot.client.chat.completions.create
""",
        None,
    ),
    "what a reader gets": (
        WITH_A_READER,
        """
    with patch("bot.text") as text:
        bot.ask()
    assert text.call_args.args[0].choices[0].message.content
""",
        "converted",
    ),
    "a reader that is only counted": (
        WITH_A_READER,
        """
    with patch("bot.text") as text:
        bot.ask()
    text.assert_called_once()
""",
        "in-place",
    ),
    "the tools": (
        """
def ask():
    reply = client.chat.completions.create(model="gpt-4o", messages=HELLO, tools=TOOLS)
    return reply.choices[0].message.tool_calls[0].function.name
""",
        """
    dice = {"type": "function", "function": {"name": "dice", "parameters": {}}}
    monkeypatch.setattr(bot, "TOOLS", [dice])
    assert bot.ask() == "dice"
""",
        "in-place",
    ),
    "what builds the request": (
        """
def options():
    return {"model": "gpt-4o", "messages": HELLO, "max_tokens": 20}

def ask():
    return client.chat.completions.create(**options()).choices[0].message.content
""",
        """
    own = {"model": "gpt-4o", "messages": bot.HELLO, "max_tokens": 30}
    with patch("bot.options", return_value=own):
        assert bot.ask()
""",
        "in-place",
    ),
    "a client that makes up its attributes": (
        PLAIN,
        """
    class Anything:
        def __getattr__(self, name):
            return self

        def __call__(self, model, messages, max_tokens):
            return REPLY

    bot.client = Anything()
    assert bot.ask() == "Hello"
""",
        None,
    ),
    "the method, by a spy that saved it": (
        PLAIN,
        """
    real, seen = bot.client.chat.completions.create, []

    def spy(**options):
        seen.append(options["messages"])
        return real(**options)

    monkeypatch.setattr(bot.client.chat.completions, "create", spy)
    assert bot.ask()
    assert seen == [bot.HELLO]
""",
        "routed",
    ),
}


@pytest.mark.parametrize(("program", "test", "how"), SCENES.values(), ids=SCENES)
def test_replacing(program, test, how):
    files = {"bot.py": BOT + program, "test_bot.py": TEST + test.replace("REPLY", REPLY)}
    header = {"expect": "either", "run": "pytest", "flags": "--allow adapters,routing"}
    verdict = judge(Case(files, header))
    assert verdict.problems == []
    assert verdict.migration.report["sites"][0].get("how") == how


@pytest.mark.parametrize(
    "set_up",
    ["bot.client = fakes.client()", 'patch("bot.client.chat.completions.create", fakes.create)'],
)
def test_a_fake_from_another_package_holds_its_call(set_up):
    test = f"import fakes\n{TEST}    {set_up}\n    bot.ask()\n"
    assert migrate({"bot.py": BOT + PLAIN, "test_bot.py": test}).codes() == {"test-double"}


@pytest.mark.parametrize(
    "set_up",
    [
        'choice.configure_mock(**{"message.content": "Hello"})',
        'choice.attach_mock(Mock(content="Hello"), "message")',
        'type(choice.message).content = "Hello"',
    ],
)
def test_a_reply_that_is_filled_in_by_name_holds_its_call(set_up):
    test = f"""{TEST}    choice = Mock()
    {set_up}
    with patch("bot.client") as client:
        client.chat.completions.create.return_value = Mock(choices=[choice])
        assert bot.ask() == "Hello"
"""
    assert migrate({"bot.py": BOT + PLAIN, "test_bot.py": test}).codes() == {"test-double"}
