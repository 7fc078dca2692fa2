"""How the cost grows with the work, what each mode costs, and the hook in a large tree.

pip install -e ".[bench]" && python benchmarks/scaling.py
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import DJANGO_UPGRADE, conclude, cost, lay_out, parser_for

MOST_GROWTH = 12  # for ten times the work, with room for noise
MOST_HOOK_RATIO = 1.5
MODES = ["--check", "--write", "--allow all"]
MODES += [f"--format {name}" for name in ("text", "json", "markdown", "github", "sarif")]

CLIENT = "from openai import OpenAI\n\nclient = OpenAI()\n"
CALL = """
def task_{n}(topic):
    response = client.chat.completions.create(
        model="gpt-4o",
        messages=[{{"role": "user", "content": f"Task {n}: {{topic}}"}}],
        max_tokens=200,{extra}
    )
    print(response.usage.prompt_tokens)
    return response.choices[0].message.content
"""
WRAPPER = """
def ask(messages, **options):
    return client.chat.completions.create(model="gpt-4o", messages=messages, **options)
"""
CALLER = """from app.llm import ask

def task_{n}(topic):
    response = ask([{{"role": "user", "content": f"Task {n}: {{topic}}"}}], max_tokens=200)
    return response.choices[0].message.content
"""
TURN = """
def turn_{n}(question):
    history.append({{"role": "user", "content": question}})
    response = client.chat.completions.create(model="gpt-4o", messages=history)
    history.append({{"role": "assistant", "content": response.choices[0].message.content}})
"""
ANSWER = """
def answer(question):
    messages = [{"role": "user", "content": question}]
    response = client.chat.completions.create(model="gpt-4o", messages=messages)
    return response.choices[0].message.content
"""
TEST = """
@patch("app.client")
def test_{n}(client):
    reply = MagicMock(choices=[MagicMock(message=MagicMock(content="Reply {n}"))])
    client.chat.completions.create.return_value = reply
    assert answer("Question {n}") == "Reply {n}"
"""
SETTINGS = """import os

class Settings:
    def __init__(self):
        self.base_url = os.getenv("LLM_URL")
        self.page_size = 20

settings = Settings()
"""
READER = """from settings import settings

def page_{n}(rows, options):
    options.settings = settings
    return rows[: options.settings.page_size]
"""
UNRELATED = "".join(f"def double_{n}(value):\n    return 2 * value\n\n\n" for n in range(50))

Files = dict[str, bytes]


def calls(count: int) -> list[str]:
    """Every tenth call is blocked, so that the report has work too."""
    return [CALL.format(n=n, extra=" seed=1," * (n % 10 == 9)) for n in range(count)]


def one_file(count: int) -> Files:
    return {"app.py": "".join([CLIENT, *calls(count)]).encode()}


def shared_wrapper(count: int) -> Files:
    files = {f"app/task_{n}.py": CALLER.format(n=n).encode() for n in range(count)}
    return files | {"app/__init__.py": b"", "app/llm.py": (CLIENT + WRAPPER).encode()}


def notebook(count: int) -> Files:
    picture = {"output_type": "display_data", "data": {"image/png": "A" * 10_000}, "metadata": {}}
    cells = [
        {"cell_type": "code", "outputs": [picture], "source": f"!date\n{code}".splitlines(True)}
        for code in [CLIENT, *calls(count)]
    ]
    return {"lab.ipynb": json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()}


def shared_history(count: int) -> Files:
    turns = (TURN.format(n=n) for n in range(count))
    return {"app.py": "".join([CLIENT, "history = []\n", *turns]).encode()}


def mocked_tests(count: int) -> Files:
    imports = "from unittest.mock import MagicMock, patch\n\nfrom app import answer\n"
    tests = "".join([imports, *(TEST.format(n=n) for n in range(count))])
    return {"app.py": (CLIENT + ANSWER).encode(), "test_app.py": tests.encode()}


def settings_object(count: int) -> Files:
    client = CLIENT.replace("OpenAI()", "OpenAI(base_url=settings.base_url)")
    app = f"from settings import settings\n{client}{ANSWER}"
    files = {f"pages/page_{n}.py": READER.format(n=n).encode() for n in range(count)}
    return files | {"settings.py": SETTINGS.encode(), "app.py": app.encode()}


def long_prompt(count: int) -> Files:
    prompt = f'PROMPT = """{"Say it in words, not in tables. " * 60 * count}"""\n'
    return {"app.py": (CLIENT + prompt + ANSWER).encode()}


SHAPES = (
    one_file, shared_wrapper, notebook, shared_history, mocked_tests, settings_object, long_prompt,
)  # fmt: skip


def growth(tool: list[str], tree: Path, runs: int, size: int) -> Iterator[str]:
    tool = [*tool, "--allow", "custom-endpoint"]
    for build in SHAPES:
        name, costs = build.__name__.replace("_", " "), []
        for count in (size, 10 * size):
            lay_out(tree, build(count))
            costs.append(cost(tool, tree, runs))
            report = subprocess.run([*tool, "--format", "json"], cwd=tree, capture_output=True)
            if report.returncode or not json.loads(report.stdout)["summary"]["rewritten"]:
                yield f"{name} of {count} was not migrated"
        small, large = costs
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        print(f"{name}, {size} to {10 * size}: {small} to {large} ({time:.1f}x, {memory:.1f}x)")
        if max(time, memory) > MOST_GROWTH:
            yield f"{name} grows {max(time, memory):.1f}x"


def modes(tool: list[str], tree: Path, runs: int, size: int) -> Iterator[str]:
    afresh = partial(lay_out, tree, one_file(size) | shared_wrapper(size) | notebook(size))
    for mode in MODES:
        found = cost([*tool, *mode.split()], tree, runs, afresh)
        print(f"{mode}: {found}")
        if found.status != int(mode == "--check"):
            yield f"{mode} ended with {found.status}"


def hook(tool: list[str], tree: Path, runs: int, size: int) -> Iterator[str]:
    files = {f"lib/part_{n // 50}/module_{n}.py": UNRELATED.encode() for n in range(50 * size)}
    lay_out(tree, files | shared_wrapper(size))
    path = next(iter(files))
    ours = cost([*tool, "--check", path], tree, 5 * runs)
    theirs = cost([*DJANGO_UPGRADE, path], tree, 5 * runs)
    ratio = ours.seconds / theirs.seconds
    print(f"hook on one of {len(files)} files: {ours}; {ratio:.2f}x django-upgrade ({theirs})")
    if ours.status or ratio > MOST_HOOK_RATIO:
        yield f"the hook takes {ratio:.2f}x django-upgrade and ends with {ours.status}"


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--size", type=int, default=200, help="calls or files in the smaller run")
    options = parser.parse_args()
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in (growth, modes, hook):
            misses += benchmark(options.tool, Path(folder, "tree"), options.runs, options.size)
    return conclude(misses)


if __name__ == "__main__":
    sys.exit(main())
