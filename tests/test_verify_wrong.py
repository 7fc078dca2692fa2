"""`verify --against` passes a right migration by hand, and names the call in a wrong one."""

import pytest

from support.proof import verify

MAIN = """\
import shop

print("Summary:", shop.summarise("The parcel is late."), "Tag:", shop.tag("A lost parcel"))
print("Answer:", shop.answer("Where is it?"))
shop.draft("Say sorry.")
shop.save("Write a note.")
"""
OLD = """\
import json

import openai

client = openai.OpenAI(timeout=30)
CITY = {"type": "object", "properties": {"city": {"type": "string"}}}


def summarise(text):
    reply = client.chat.completions.create(
        model="gpt-5",
        messages=[{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}],
        temperature=0.2,
        max_completion_tokens=100,
    )
    print("Tokens:", reply.usage.prompt_tokens)
    if reply.choices[0].finish_reason == "length":
        print("Too long.")
    content = reply.choices[0].message.content
    return "(nothing)" if content is None else content.replace("\\n", " ")


def tag(text):
    reply = client.chat.completions.create(
        model="gpt-4o",
        messages=[{"role": "system", "content": "Use JSON."}, {"role": "user", "content": text}],
        response_format={"type": "json_object"},
    )
    return reply.choices[0].message.content or "none"


def answer(question):
    turns = [{"role": "user", "content": question}]
    tools = [{"type": "function", "function": {"name": "find", "parameters": CITY}}]
    while True:
        reply = client.chat.completions.create(model="gpt-5", messages=turns, tools=tools)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        turns.append(message)
        for call in message.tool_calls:
            city = json.loads(call.function.arguments)["city"]
            turns.append({"role": "tool", "tool_call_id": call.id, "content": city})


def draft(text):
    turns = [{"role": "user", "content": text}]
    stream = client.chat.completions.create(model="gpt-4o", messages=turns, stream=True)
    try:
        for chunk in stream:
            print(chunk.choices[0].delta.content or "", end="")
    except (openai.APIError, ConnectionError):
        print(" (broken)", end="")
    print()


def save(text):
    turns = [{"role": "user", "content": text}]
    reply = client.chat.completions.create(model="gpt-4o", messages=turns)
    with open("note.txt", "w") as file:
        file.write(reply.choices[0].message.content or "")
"""
RIGHT = """\
import json

import openai

client = openai.OpenAI(timeout=30)
CITY = {"type": "object", "properties": {"city": {"type": "string"}}}


def summarise(text):
    reply = client.responses.create(  # summarise
        model="gpt-5",
        instructions="Be brief.",
        input=text,
        temperature=0.2,
        max_output_tokens=100,
        store=False,
    )
    print("Tokens:", reply.usage.input_tokens)
    if reply.status == "incomplete":
        print("Too long.")
    content = reply.output_text or None
    return "(nothing)" if content is None else content.replace("\\n", " ")


def tag(text):
    turns = [{"role": "system", "content": "Use JSON."}, {"role": "user", "content": text}]
    shape = {"format": {"type": "json_object"}}
    reply = client.responses.create(model="gpt-4o", input=turns, text=shape, store=False)  # tag
    return reply.output_text or "none"


def answer(question):
    turns = [{"role": "user", "content": question}]
    tools = [{"type": "function", "name": "find", "parameters": CITY, "strict": False}]
    while True:
        reply = client.responses.create(  # answer
            model="gpt-5", input=turns, tools=tools, store=False
        )
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        turns += reply.output
        for call in calls:
            city = json.loads(call.arguments)["city"]
            turns.append({"type": "function_call_output", "call_id": call.call_id, "output": city})


def draft(text):
    stream = client.responses.create(model="gpt-4o", input=text, stream=True, store=False)  # draft
    try:
        for event in stream:
            if event.type == "response.output_text.delta":
                print(event.delta, end="")
            elif event.type == "response.failed":
                raise ConnectionError
    except (openai.APIError, ConnectionError):
        print(" (broken)", end="")
    print()


def save(text):
    reply = client.responses.create(model="gpt-4o", input=text, store=False)  # save
    with open("note.txt", "w") as file:
        file.write(reply.output_text)
"""
# The mistake: the call, the right text, the wrong text, and what the report says.
MISTAKES = {
    "system prompt lost": ("summarise", 'instructions="Be brief.",', "", "- system: Be brief."),
    "temperature lost": ("summarise", "temperature=0.2,", "", "- temperature: 0.2"),
    "now stored": ("save", "text, store=False)  # save", "text)  # save", "+ store: true"),
    "chat keyword left": ("summarise", "max_output_tokens", "max_tokens", "TypeError"),
    "chat keyword in a later call": ("tag", "text=shape", "response_format=shape", "TypeError"),
    "limit too low": ("summarise", "tokens=100", "tokens=10", "expected a value >= 16"),
    "model changed": ("draft", '"gpt-4o", input=text, stream', '"o3", input=text, stream', '"o3"'),
    "time limit changed": ("save", "False)  # save", "False, timeout=5)  # save", "timeout: \"5"),
    "choices still read": ("save", "write(reply.output_text", "write(reply.choices", "'choices'"),
    "first item read": (
        "summarise", "reply.output_text or None", "reply.output[0].content[0].text", "TypeError",
    ),
    "usage read as zero": (
        "summarise", "reply.usage.input_tokens", 'getattr(reply.usage, "prompt_tokens", 0)',
        "+ Tokens: 0",
    ),
    "one of two results on a line": (
        "summarise", 'content.replace("\\n", " ")', 'reply.status', "Summary: completed",
    ),
    "None test never true": ("summarise", "output_text or None", "output_text", "(nothing)"),
    "cut-off unnoticed": ("summarise", '"incomplete"', '"length"', "- Too long."),
    "JSON only in instructions": (
        "tag", "input=turns, text", 'instructions="Use JSON.", input=text, text', "word 'json'",
    ),
    "tool still nested": (
        "answer", '"name": "find",', '"function": {"name": "find"},', "tools[].name",
    ),
    "tool now strict": ("answer", ', "strict": False', "", "tools[0].strict"),
    "item id as call id": ("answer", "call.call_id", "call.id", "exactly one tool output"),
    "reasoning not replayed": ("answer", "+= reply.output", "+= calls", "'reasoning' item"),
    "dumped with nulls": (
        "answer", "+= reply.output", "+= [item.model_dump() for item in reply.output]",
        "Unknown parameter",
    ),
    "only the first call run": ("answer", "in calls:", "in calls[:1]:", "exactly one tool output"),
    "tool calls unseen": ("answer", '== "function_call"', '== "function"', "no longer made"),
    "endless loop": ("answer", "if not calls:", "if not calls and print():", "again and again"),
    "every delta printed": (
        "draft", 'event.type == "response.output_text.delta"', 'hasattr(event, "delta")',
        "I cannot help",
    ),
    "broken stream unnoticed": ("draft", '"response.failed"', '"failed"', "(broken)"),
    "other text saved": ("save", "write(reply.output_text", "write(reply.status", "note.txt"),
    "exit status changed": (
        "save", "write(reply.output_text)", "write(reply.output_text)\n    raise SystemExit(3)",
        "exit status",
    ),
}  # fmt: skip
QUICK = (
    "system prompt lost", "chat keyword in a later call", "one of two results on a line",
    "item id as call id", "other text saved", "endless loop",
)  # fmt: skip


def verdicts(source):
    report = verify({"main.py": MAIN, "shop.py": OLD}, by_hand={"shop.py": source})
    lines = source.split("\n")
    assert {call["path"] for call in report["calls"]} == {"shop.py"}
    return report, {lines[call["line"] - 1].rpartition("# ")[2]: call for call in report["calls"]}


def test_the_right_migration_passes():
    report, calls = verdicts(RIGHT)
    assert report["passed"], report
    assert {name: call["verdict"] for name, call in calls.items()} == dict.fromkeys(
        ("summarise", "tag", "answer", "draft", "save"), "same"
    )
    assert calls["draft"]["scenarios"] == ["answers", "refuses", "is cut off", "fails mid-stream"]
    assert "calls several tools" in calls["answer"]["scenarios"]
    assert "`None` is now shown as empty" in report["expected"][0]


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.needs) for name in MISTAKES],
)
def test_a_wrong_migration_fails_at_its_call(name):
    culprit, right, wrong, shown = MISTAKES[name]
    assert RIGHT.count(right) == 1
    report, calls = verdicts(RIGHT.replace(right, wrong))
    different = [name for name, call in calls.items() if call["verdict"] == "different"]
    assert (report["passed"], different) == (False, [culprit]), report
    texts = [
        text for each in calls[culprit]["differences"] for text in (each["what"], *each["diff"])
    ]
    assert shown in "\n".join(texts)
