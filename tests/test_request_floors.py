"""The emitted request asks for the lowest SDK on which it runs."""

import pytest

from support.programs import migrate

PROGRAM = """\
import openai
from pydantic import BaseModel


class Tide(BaseModel):
    port: str


def ask(name=None):
    chat = [{{"role": "user", "content": "Hello"}}]
    reply = openai.OpenAI().chat.completions.{method}(model="gpt-4o", messages=chat, {options})
    chat.append(reply.choices[0].message)


ask()
ask("ann")
"""


@pytest.mark.parametrize(
    ("method", "options", "floor"),
    [
        ("create", "user=name", "1.66.5"),
        ("create", "tools=[openai.pydantic_function_tool(Tide)]", "1.66.5"),
        ("create", "service_tier='flex'", "1.77.0"),
        ("create", "prompt_cache_key=name", "1.98.0"),
        ("parse", "response_format=Tide, service_tier='flex'", "1.97.1"),
        ("parse", "response_format=Tide, prompt_cache_key=name", "1.99.1"),
    ],
)
def test_floor(method, options, floor):
    program = PROGRAM.format(method=method, options=options)
    migration = migrate({"main.py": program, "requirements.txt": "openai>=1.40\n"})
    assert migration.files["requirements.txt"] == f"openai>={floor}\n"
