"""The manual's examples, commands, tables and links are true."""

import ast
import html
import inspect
import json
import re
import shlex
import shutil
import textwrap
import tomllib
from pathlib import Path

import pytest
from openai.resources.chat.completions import Completions
from shell import SEEDED, lay_out, run

from migrate_responses.adapters.choices import choices_for
from migrate_responses.catalog import entries
from migrate_responses.checks import faults
from migrate_responses.cli import main
from migrate_responses.config import load_settings
from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.plan import passes
from migrate_responses.settings import Settings
from migrate_responses.syntax import limits

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "migrate_responses"
MODULES = sorted(path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py"))
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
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
# Code for the SDK before 1.0 cannot name a client.
OLD_PRELUDE = re.sub(r"(?m)^(?:from .*|import (?!json|openai).*|client = .*)\n", "", PRELUDE)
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
OLD = "openai.ChatCompletion.create(model=model, messages=chat)\n"
AGENTS = "from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner\n"
PYDANTIC_AI = (
    "from pydantic_ai import Agent\nfrom pydantic_ai.models.fallback import FallbackModel\n"
)
CALLS = RESPONSES.format("history") + "item = call = response.output[-1]\n"
EVENTS = RESPONSES.format("chat, stream=True") + "stream = response\n"
TOOLED = RESPONSES.format("history, tools=[{'type': 'function', 'name': 'now'}]")
ANSWERED = (
    "for call in response.output:\n"
    "    history.append({'type': 'function_call_output', 'call_id': call.call_id, 'output': ''})\n"
) + TOOLED
# The code above and below a catalogue example that is only a fragment.
AROUND = {
    "autogen": ("from autogen import ConversableAgent\n", ""),
    "azure-version": ("", CHAT.format("chat")),
    "blocking-setting": (PYDANTIC_AI, "agent.run_sync('Hi')\n"),
    "both-apis": (AGENTS, "Runner.run_sync(Agent(name='a', model=model), 'Hi')\n"),
    "chat-content-part": ("", RESPONSES.format("[{'role': 'user', 'content': parts}]")),
    "chat-result": (RESPONSES.format("chat"), ""),
    "chat-stream": (EVENTS, ""),
    "chat-tool-message": (CALLS, RESPONSES.format("history")),
    "chat-usage": (RESPONSES.format("chat"), ""),
    "crewai": ("from crewai import LLM\n", ""),
    "first-output-item": (RESPONSES.format("chat"), ""),
    "item-as-dict": (RESPONSES.format("history"), ""),
    "json-word": ("json_mode = {'format': {'type': 'json_object'}}\n", ""),
    "langchain": ("from langchain.agents.middleware import SummarizationMiddleware\n", ""),
    "litellm": ("from litellm import Router\n", ""),
    "llamaindex": ("from llama_index.llms.openai import OpenAI\n", ""),
    "missing-reasoning": (TOOLED, ANSWERED),
    "model-shutdown": ("", CHAT.format("chat")),
    "nested-definition": ("", RESPONSES.format("chat, tools=tools")),
    "not-analysed": (CHAT.format("chat"), ""),
    "old-sdk-error-class": ("", OLD),
    "old-sdk-errors": (f"def ask():\n    {OLD}", ""),
    "old-sdk-feature": ("", OLD),
    "old-sdk-setting": ("", OLD),
    "old-sdk-upgraded": ("", OLD),
    "only-completed": (EVENTS + "for event in stream:\n", ""),
    "raw-output-text": ("reply = requests.post('https://api.openai.com/v1/responses')\n", ""),
    "refused-input": (RESPONSES.format("history"), RESPONSES.format("history")),
    "replayed-dump": (RESPONSES.format("history"), RESPONSES.format("history")),
    "semantic-kernel": (
        "from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion\n",
        "",
    ),
    "shared-shape": ("", CHAT.format("history")),
    "stored-responses": (PYDANTIC_AI, "Agent(model).run_sync('Hi')\n"),
    "strict-default": (
        "schema = {'type': 'object', 'properties': {'query': {'type': 'string'}}}\n",
        RESPONSES.format("chat, tools=[tool]"),
    ),
    "unknown-type": (RESPONSES.format("chat"), ""),
    "unpaired-call": (CALLS, RESPONSES.format("history")),
    "unseen-settings": (PYDANTIC_AI, "agent.run_sync('Hi')\n"),
    "unsupported-message": ("", CHAT.format("messages")),
    "unsupported-read": (CHAT.format("chat"), ""),
    "untested-event": (EVENTS, ""),
    "wrong-call-id": (CALLS, RESPONSES.format("history")),
}
# The other files that an example speaks of.
BESIDE = {
    "old-sdk-repaired": {"requirements.txt": "openai>=1.70\n"},
    "old-sdk-setting": {".env": "OPENAI_API_BASE=https://gateway.example/v1\n"},
}
# These take a second file or another format.
NOT_RUN = ("rewrite-pending", "test-double")


def source_of(name):
    return (SOURCE / name).read_text(encoding="utf-8")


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


def migrated(folder, files, *allow, **settings):
    """The files after a run, and its findings."""
    lay_out(folder, files)
    outcome = migrate(Project([folder], ()), Settings(allow=frozenset(allow), **settings))
    return files | {c.path: c.after.decode() for c in outcome.changes}, outcome.findings


def examples():
    for page in ("README.md", "docs/rewrites.md", "docs/adapter.md"):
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
    ignored = frozenset({"models.github.ai"} if code == "ignored-host" else ())
    prelude = OLD_PRELUDE if code.startswith("old-") else PRELUDE
    example = textwrap.indent(entry.before, "    " * above.endswith(":\n"))
    files = {"main.py": prelude + above + example + below, **BESIDE.get(code, {})}
    _, findings = migrated(tmp_path, files, *allow, ignore_host=ignored)
    found = [finding for finding in findings if finding.code == code]
    assert {finding.severity for finding in found} == {entry.severity}, findings
    if entry.flag:
        stem = re.sub(r"[A-Z]+$", "", entry.flag)
        assert any((finding.flag or "").startswith(stem) for finding in found), found


def test_every_code_in_the_source_has_an_entry():
    made = re.compile(r'(?:\b(?:Problem|Finding|Item)\(\s*|_CODE = )"([a-z-]+)"')
    texts = [path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")]
    assert {code for text in texts for code in made.findall(text)} <= entries().keys()
    assert [code for code in entries() if not any(f'"{code}"' in text for text in texts)] == []


def test_every_chat_keyword_is_listed_once():
    keywords = inspect.signature(Completions.create).parameters.keys() - {"self"}
    assert sorted(first_column(section("docs/rewrites.md", "Keywords"))) == sorted(keywords)


def test_every_added_function_is_listed():
    named = re.compile(r'(?:\b_?[Hh]elper\(\s*|name(?:, \w+)? = )"(_\w+)"')
    rules = (name for name in MODULES if name.startswith("rules/"))
    added = {name for rule in rules for name in named.findall(source_of(rule))}
    listed = set(first_column(section("docs/rewrites.md", "Added functions")))
    assert listed <= added
    manual = "".join(PAGES.values())
    assert [name for name in added if f"`{name}`" not in manual] == []


def test_the_adapter_is_listed():
    library = "".join(source_of(name) for name in MODULES if name.startswith("adapters/library/"))
    public = re.findall(r"(?m)^(?:async )?def ([a-z]\w+)", library)
    assert sorted(first_column(section("docs/adapter.md", "Functions"))) == sorted(public)
    constants = first_column(section("docs/adapter.md", "Constants"))
    assert sorted(constants) == sorted(choices_for(Settings()))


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
        return [fields(each) for each in value[:1]] if isinstance(value, list) else None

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
    sizes = re.findall(r"(\d+) kB", section("docs/limits.md", "Large projects"))
    in_full = (passes.MOST_EFFORT, passes.LESSER_EFFORT)
    in_all = (passes.MOST_EFFORT, passes._WORTH_OF_A_CALL)
    bounds = (passes.SMALL_PROJECT, *in_full, *in_all, faults._MOST_REACHED, faults._LEAST_REACHED)
    assert tuple(int(size) * 1000 for size in sizes) == bounds


def test_the_architecture_quotes_real_code():
    page = PAGES["docs/architecture.md"]
    names = re.findall(r"`((?!src/|tests/)[\w/]+(?:\.py|\.txt|/))`", page)
    assert [name for name in names if not (SOURCE / name).exists()] == []
    quoted = ("rules/results/completion.py", "sites/http.py")
    for block, name in zip(blocks(page, "python"), quoted, strict=True):
        assert ast.unparse(ast.parse(block)) in ast.unparse(ast.parse(source_of(name)))


def test_a_word_of_the_glossary_is_defined_once():
    glossary = section("docs/architecture.md", "Glossary")
    for word, home in re.findall(r"(?m)^\| `(\w+)` \|.*\| `(.*)` \|$", glossary):
        defines = re.compile(rf"(?m)^(?:class {word}\b|{word} =)").search
        assert [name for name in MODULES if defines(source_of(name))] == [home]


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
    assert set(PAGES) - set(listed) == {"README.md", "CHANGELOG.md"}


def test_the_changelog_starts_with_this_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert re.findall(r"(?m)^## (\d.*)", PAGES["CHANGELOG.md"])[0] == project["version"]
