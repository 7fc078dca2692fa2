"""A constant that the edits leave unused goes, unless code elsewhere may take it."""

import pytest

from support.programs import migrate

MODULE = """\
from openai import OpenAI

CHOICES = 1


def ask():
    chat = [{"role": "user", "content": "Hi"}]
    reply = OpenAI().chat.completions.create(model="gpt-5", messages=chat, n=CHOICES)
    print(reply.choices[0].message.content)
"""
FILES = {"app/__init__.py": "", "app/llm.py": MODULE}
PACKAGING = {"pyproject.toml": '[project]\nname = "app"\nversion = "1"\n'}
ELSEWHERE = {
    "unused": ({"main.py": "from app import llm\nllm.ask()\n"}, False),
    "published": (PACKAGING, True),
    "listed": ({"app/llm.py": MODULE + '__all__ = ["CHOICES", "ask"]\n'}, True),
    "by-a-long-name": ({"main.py": "import app.llm\nprint(app.llm.CHOICES)\n"}, True),
    "by-an-alias": ({"main.py": "import app.llm as m\nprint(getattr(m, 'CHOICES'))\n"}, True),
    "passed-on-by-a-star": (
        {"app/__init__.py": "from .llm import *\n", "main.py": "from app import CHOICES\n"},
        True,
    ),
}


@pytest.mark.parametrize(("files", "stays"), ELSEWHERE.values(), ids=list(ELSEWHERE))
def test_a_constant_stays_if_other_code_may_take_it(files, stays):
    after = migrate(FILES | files).files["app/llm.py"]
    assert ".responses.create" in after
    assert ("CHOICES = 1" in after) == stays
