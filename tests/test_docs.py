"""The manual's examples, commands, tables and links are true."""

import ast
import html
import importlib
import inspect
import json
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from openai.resources.chat.completions import Completions
from shell import SEEDED, lay_out, run

from migrate_responses.catalog import entries
from migrate_responses.cli import main
from migrate_responses.config import load_settings
from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.settings import Settings
from migrate_responses.syntax import limits

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "migrate_responses"
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# What the examples take for granted.
PRELUDE = """\
import json

import instructor
import litellm
import openai
import requests
from groq import Groq
from langchain_openai import ChatOpenAI
from openai import AzureOpenAI, OpenAI
from pydantic import BaseModel

client = OpenAI()
model = "gpt-4o"
messages = [{"role": "user", "content": input()}]
chat = [{"role": "user", "content": input()}]
history = [{"role": "user", "content": input()}]
tools = [{"type": "function", "function": {"name": "now"}}]

# The example
"""
TITLE = """\
from openai import OpenAI

client = OpenAI()

def title(post):
    messages = [{"role": "user", "content": post}]
    response = client.chat.completions.create(model="gpt-4o", messages=messages, max_tokens=20)
    return response.choices[0].message.content
"""
ADDED = re.compile(r"(?m)^(@dataclass\n)?(def|class) _.*\n(?:(?:[ )].*)?\n)*")

CHAT = "response = client.chat.completions.create(model=model, messages={})\n"
RESPONSES = "response = client.responses.create(model='gpt-5', input={})\n"
CALLS = RESPONSES.format("history") + "item = call = response.output[-1]\n"
# The code above and below a catalogue example that is only a fragment.
AROUND = {
    "azure-version": ("", CHAT.format("chat")),
    "chat-content-part": ("", RESPONSES.format("[{'role': 'user', 'content': parts}]")),
    "chat-result": (RESPONSES.format("chat"), ""),
    "chat-stream": (RESPONSES.format("chat, stream=True") + "stream = response\n", ""),
    "chat-tool-message": (CALLS, RESPONSES.format("history")),
    "chat-usage": (RESPONSES.format("chat"), ""),
    "first-output-item": (RESPONSES.format("chat"), ""),
    "nested-definition": ("", RESPONSES.format("chat, tools=tools")),
    "not-analysed": (CHAT.format("chat"), ""),
    "raw-output-text": ("reply = requests.post('https://api.openai.com/v1/responses')\n", ""),
    "shared-shape": ("", CHAT.format("history")),
    "strict-default": (
        "schema = {'type': 'object', 'properties': {'query': {'type': 'string'}}}\n",
        RESPONSES.format("chat, tools=[tool]"),
    ),
    "unsupported-message": ("", CHAT.format("messages")),
    "unsupported-read": (CHAT.format("chat"), ""),
    "wrong-call-id": (CALLS, RESPONSES.format("history")),
}
# These take a second file or another format.
NOT_RUN = ("rewrite-pending", "test-double")


def blocks(text, language):
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```$", text)
    return [textwrap.dedent(block) for block in found]


def prose(text):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", text)


def section(page, heading):
    return PAGES[page].partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def first_column(text):
    cells = re.findall(r"(?m)^\| (.*?) \|", text)
    return [name for cell in cells for name in re.findall("`(.*?)`", cell)]


def sides(diff):
    lines = diff.splitlines()
    return ["".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-"]


def migrated(folder, files, *allow):
    """The files after a run, and its findings."""
    lay_out(folder, files)
    outcome = migrate(Project([folder], ()), Settings(allow=frozenset(allow)))
    return files | {c.path: c.after.decode() for c in outcome.changes}, outcome.findings


def examples():
    for page in ("README.md", "docs/rewrites.md"):
        for part in re.split(r"\n###? ", PAGES[page]):
            heading = part.partition("\n")[0]
            allow = re.findall(r"`--allow ([\w-]+)`", prose(part.partition("```diff")[0]))
            yield from (pytest.param(diff, allow, id=heading) for diff in blocks(part, "diff"))


@pytest.mark.parametrize(("diff", "allow"), list(examples()))
def test_a_rewrite_is_what_the_tool_writes(tmp_path, diff, allow):
    before, after = sides(diff)
    files, _ = migrated(tmp_path, {"main.py": f"{PRELUDE}\n{before}"}, *allow)
    assert ADDED.sub("", files["main.py"].partition("# The example\n")[2]).strip() == after.strip()


def test_the_double_is_what_the_tool_writes(tmp_path):
    before, after = sides(*blocks(PAGES["docs/test-doubles.md"], "diff"))
    imports = "from unittest.mock import Mock, patch\n\nfrom app import title\n\n"
    files, _ = migrated(tmp_path, {"app.py": TITLE, "test_app.py": imports + before})
    assert files["test_app.py"] == imports + after


def test_the_pins_are_what_the_tool_writes(tmp_path):
    rows = re.findall(r"(?m)^\| `(openai.*)` \| `(.*)` \|$", PAGES["docs/rewrites.md"])
    before, after = ("\n".join(column) for column in zip(*rows, strict=True))
    files, _ = migrated(tmp_path, {"app.py": TITLE, "requirements.txt": before})
    assert files["requirements.txt"] == after


@pytest.mark.parametrize(
    "code", [e.code for e in entries().values() if e.language == "python" and e.code not in NOT_RUN]
)
def test_a_catalogue_example_gets_its_finding(tmp_path, code):
    entry, (above, below) = entries()[code], AROUND.get(code, ("", ""))
    allow = ["adapters"] if code == "adapter-added" else []
    _, findings = migrated(tmp_path, {"main.py": PRELUDE + above + entry.before + below}, *allow)
    found = [finding for finding in findings if finding.code == code]
    assert {finding.severity for finding in found} == {entry.severity}, findings
    if entry.flag:
        stem = re.sub(r"[A-Z]+$", "", entry.flag)
        assert any((finding.flag or "").startswith(stem) for finding in found)


def test_every_code_in_the_source_has_an_entry():
    made = re.compile(r'(?:\b(?:Problem|Finding|Item)\(\s*|_CODE = )"([a-z-]+)"')
    texts = [path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")]
    assert {code for text in texts for code in made.findall(text)} <= entries().keys()
    assert [code for code in entries() if not any(f'"{code}"' in text for text in texts)] == []


def test_every_chat_keyword_is_listed_once():
    keywords = inspect.signature(Completions.create).parameters.keys() - {"self"}
    assert sorted(first_column(section("docs/rewrites.md", "Keywords"))) == sorted(keywords)


def test_every_added_function_is_listed():
    named = re.compile(r'(?:Helper\(\s*|name(?:, \w+)? = )"(_\w+)"')
    texts = (path.read_text(encoding="utf-8") for path in SOURCE.glob("rules/**/*.py"))
    added = {name for text in texts for name in named.findall(text)}
    assert set(first_column(section("docs/rewrites.md", "Added functions"))) == added
    adapters = vars(importlib.import_module("migrate_responses.adapters.conversions"))
    listed = first_column(section("docs/rewrites.md", "Adapters"))
    assert set(listed) == {name for name in adapters if name.startswith("to_")}


def test_every_option_is_listed():
    table = PAGES["docs/options.md"].partition("\n## ")[0]
    options = {name for option in main.params for name in option.opts if name.startswith("--")}
    assert {name.split()[0] for name in first_column(table)} == options | {"--help"}


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_parse(page, monkeypatch, tmp_path):
    monkeypatch.chdir(lay_out(tmp_path, {"app/llm.py": "", "app/views.py": ""}))
    for arguments in re.findall(r"(?m)^(?: *|- run: )migrate-responses( [^#>\n]*)", PAGES[page]):
        if "[OPTIONS]" not in arguments:
            main.make_context("migrate-responses", shlex.split(arguments))
    for script in re.findall(r"scripts/[\w.]+|\.ci/run|tests/test_\w+\.py", PAGES[page]):
        assert (ROOT / script.rstrip(".")).is_file()


def test_the_configuration_loads(tmp_path):
    (table,) = blocks(PAGES["docs/options.md"], "toml")
    assert load_settings([lay_out(tmp_path, {"pyproject.toml": table})], {}).only == "tools"


def test_the_json_has_the_fields_shown(tmp_path):
    def fields(value):
        if isinstance(value, dict):
            return {key: fields(each) for key, each in value.items()}
        return [fields(each) for each in value] if isinstance(value, list) else None

    real = run(lay_out(tmp_path, {"llm.py": SEEDED}), "--format", "json").stdout
    (shown,) = blocks(PAGES["docs/json.md"], "json")
    assert fields(json.loads(shown)) == fields(json.loads(real))


def test_the_picture_shows_the_report_of_today(tmp_path):
    copy = shutil.copytree(ROOT / "examples" / "support-bot", tmp_path / "support-bot")
    svg = (ROOT / "docs" / "report.svg").read_text(encoding="utf-8")
    shown = html.unescape(" ".join(re.findall(r'<text class="report-r[^>]*>([^<]*)', svg)))
    assert shown.split() == run(copy).stderr.split(), "run: python scripts/picture.py"


def test_the_limits_are_those_of_the_source():
    stated = re.findall(r"\| ([\d,]+) \|", section("docs/limits.md", "Size of a file"))
    real = [f"{value:,}" for name, value in vars(limits).items() if name.startswith("MOST_")]
    assert stated == real


def test_packages_import_only_those_below_them():
    order = [name.rstrip("/") for name in first_column(section("docs/architecture.md", "Packages"))]
    assert set(order) == {path.parent.name for path in SOURCE.glob("*/__init__.py")}
    for index, package in enumerate(order):
        for path in (SOURCE / package).rglob("*.py"):
            text = path.read_text(encoding="utf-8")
            lines = re.findall(r"from migrate_responses(?:\.(\w+)| import (.*))", text)
            imported = {name for line in lines for name in re.findall(r"\w+", " ".join(line))}
            assert imported.isdisjoint(order[:index]), path


def test_the_architecture_quotes_real_code():
    page = PAGES["docs/architecture.md"]
    for name in re.findall(r"`([\w/]+\.py)`", page):
        assert (SOURCE / name).is_file()
    (rule,) = blocks(page, "python")
    source = (SOURCE / "rules" / "results" / "completion.py").read_text(encoding="utf-8")
    assert ast.unparse(ast.parse(rule)) in ast.unparse(ast.parse(source))


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(path.read_text(encoding="utf-8")))
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, target


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/.*?)\)", section("README.md", "Documentation"))
    assert set(PAGES) - set(listed) == {"README.md"}
