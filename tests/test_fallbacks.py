"""A chat call stays where the program has it in place of its own call of Responses."""

import textwrap

import pytest

from support.programs import migrate

PROGRAM = """\
import os

import openai

client = openai.OpenAI(base_url=os.environ["LLM_URL"])
API = os.getenv("LLM_API")


def new(text):
    return client.responses.create(model="gpt-4o", input=text).output_text


def old(text):
    chat = [{"role": "user", "content": text}]
    return client.chat.completions.create(model="gpt-4o", messages=chat).choices[0].message.content


"""
CLASSES = """\
import os

import openai


class Base:
    def connect(self):
        return openai.OpenAI(base_url=os.environ["LLM_URL"])


class New(Base):
    def ask(self, text):
        return self.connect().responses.create(model="gpt-4o", input=text).output_text


class Old(Base):
    def ask(self, text):
        chat = [{"role": "user", "content": text}]
        reply = self.connect().chat.completions.create(model="gpt-4o", messages=chat)
        return reply.choices[0].message.content
"""
METHODS = CLASSES.replace("class New(Base):\n    def ask", "    def first").replace(
    "class Old(Base):\n    def ask", "    def second"
)


def stays(files):
    migration = migrate(files, "--allow", "all")
    (site,) = migration.report["sites"]
    assert (site["status"] == "manual") == ("chat-fallback" in migration.codes())
    return site["status"] == "manual"


@pytest.mark.parametrize(
    ("code", "is_a_fallback"),
    [
        ('print(new("Hi") if API == "responses" else old("Hi"))', True),
        ('ask = old if API == "chat_completions" else new\nprint(ask("Hi"))', True),
        ('print({"responses": new, "chat": old}[API]("Hi"))', True),
        ('try:\n    print(new("Hi"))\nexcept openai.NotFoundError:\n    print(old("Hi"))', True),
        (
            """
            def retried(text):
                return old(text) or old(text)
            def ask(text, use_responses):
                if use_responses:
                    return new(text)
                return retried(text)
            print(ask("Hi", bool(API)))
            """,
            True,
        ),
        ('print(new("Hi") if input() == "summarize" else old("Hi"))', False),
        ('if API == "responses":\n    print(new("Hi"), old("Hi"))', False),
    ],
)
def test_a_choice_between_functions(code, is_a_fallback):
    assert stays({"main.py": PROGRAM + textwrap.dedent(code) + "\n"}) == is_a_fallback


def test_a_choice_between_methods():
    code = """
    def ask(self, text):
        try:
            return self.first(text)
        except openai.NotFoundError:
            pass
        return self.second(text)


print(Base().ask("Hi"))
"""
    assert stays({"main.py": METHODS + code})


def test_a_choice_between_classes_in_another_file():
    main = "import os\nfrom llm import New, Old\n"
    main += 'model = New() if os.getenv("USE_RESPONSES") else Old()\nprint(model.ask("Hi"))\n'
    assert stays({"llm.py": CLASSES, "main.py": main})


def test_a_name_for_the_method_of_either_class_selects_nothing():
    main = "from llm import New, Old\nfor model in (New(), Old()):\n"
    main += '    try:\n        model.ask("Hi")\n    except OSError:\n        model.ask("Again")\n'
    assert not stays({"llm.py": CLASSES, "main.py": main})
