"""The adapter file holds only what is used, and can be imported from where it is used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from migrate_responses.adapters import adapter_change, adapter_module, script_module
from migrate_responses.files.project import Project
from migrate_responses.settings import Settings
from support.cases import write_files

NAMES = """
    to_input to_tools to_tool_choice to_format to_message to_legacy_message to_options
    to_completion to_chunks to_async_chunks as_chat as_chat_stream as_chat_parse as_chat_events
    route_create route_create_stream route_parse route_events route_raw as_chat_raw
""".split()  # noqa: SIM905
FORMAT_1 = (Path(__file__).parent / "fixtures" / "format-1" / "responses_adapter.py").read_text()
PATH = "responses_adapter.py"
GUARD = 'if __name__ == "__main__":\n    pass\n'


@pytest.fixture
def project_of(tmp_path):
    def build(files):
        (tmp_path / ".git").mkdir(exist_ok=True)
        write_files(tmp_path, files)
        return Project([tmp_path])

    return build


def generated(project, *names, **settings):
    return adapter_change(project, PATH, set(names), Settings(**settings)).after.decode()


def python(root, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_each_function_comes_with_what_it_uses_and_no_more(project_of):
    texts = {name: generated(project_of({}), name) for name in NAMES}
    for name, text in texts.items():
        assert (".completions" in text) == name.startswith("route_")
        assert ast.parse(text, feature_version=(3, 9)).body
        namespace = {}
        exec(text, namespace)
        assert callable(namespace[name])
    assert "to_input" not in texts["to_tools"]
    assert "Stream" not in texts["to_completion"] + texts["as_chat"] + texts["route_create"]
    assert "Async" not in texts["to_chunks"]


@pytest.mark.parametrize("width", [79, 88, 100, 120, 320])
def test_ruff_accepts_the_adapter_at_any_line_length(project_of, tmp_path, width):
    options = {"drop": {"seed"}, "allow": {"custom-endpoint"}}
    texts = {f"{name}.py": generated(project_of({}), name, **options) for name in NAMES}
    write_files(tmp_path, texts | {"all.py": generated(project_of({}), *NAMES)})
    common = ("--isolated", "--no-cache", f"--line-length={width}", "--target-version=py39")
    for command in (["check", "--extend-select=E,F,W,I,B,UP,SIM,C4,RET,RUF"], ["format", "--diff"]):
        status, output = python(tmp_path, "-m", "ruff", *command, *common)
        assert status == 0, output


def test_an_adapter_of_the_first_release_is_brought_up_to_date(project_of):
    released = NAMES[:7]
    current = generated(project_of({}), *released, "as_chat")
    assert generated(project_of({PATH: FORMAT_1}), "as_chat") == current


def test_an_edited_adapter_of_the_first_release_keeps_its_edits(project_of):
    edited = FORMAT_1.replace('tool.setdefault("strict", False)', 'tool["strict"] = True  # ours')
    text = generated(project_of({PATH: edited + "\n\nLIMIT = 3\n"}), "route_create")
    namespace = {}
    exec(text, namespace)
    message, tool = (
        {"role": "user", "content": "Hi"},
        {"type": "function", "function": {"name": "a"}},
    )
    request = namespace["_request"]({"messages": [message | {"sender": "Ann"}], "tools": [tool]})
    assert (request["input"], request["tools"][0]["strict"]) == ([message], True)
    assert namespace["LIMIT"] == 3
    assert adapter_change(project_of({PATH: text}), PATH, {"route_create"}, Settings()) is None


def test_the_hosts_of_earlier_runs_and_of_the_user_stay(project_of):
    first = generated(project_of({}), "route_create", allow_host={"one.example"})
    edited = first.replace('    "one.example",\n', '    "one.example",\n    "mine.example",\n')
    namespace = {}
    exec(
        generated(project_of({PATH: edited}), "route_parse", allow_host={"two.example"}), namespace
    )
    assert namespace["_HOSTS"][-3:] == ("one.example", "mine.example", "two.example")


def test_a_later_run_adds_only_what_is_missing(project_of):
    both = generated(project_of({}), "to_input", "to_message")
    project = project_of({PATH: generated(project_of({}), "to_message")})
    assert adapter_module(project_of({"a.py": ""}), "a.py") == (PATH, "responses_adapter")
    assert adapter_change(project, PATH, {"to_message"}, Settings()) is None
    assert generated(project, "to_input") == both


def test_the_users_edits_and_line_ends_stay(project_of):
    edited = generated(project_of({}), "to_tools").replace('"strict", False', '"strict", True')
    text = generated(project_of({PATH: edited.replace("\n", "\r\n")}), "to_options", "to_message")
    assert text.count("\n") == text.count("\r\n")
    assert text.count("def _fields(") == 1
    namespace = {}
    exec(text, namespace)
    options = namespace["to_options"]({"tools": [{"type": "function", "function": {"name": "a"}}]})
    assert options["tools"][0]["strict"] is True
    assert "ChatCompletionMessage" in namespace


def test_a_users_file_of_that_name_is_left_alone(project_of):
    project = project_of({"a.py": "", PATH: "mine = 1\n", ".gitignore": PATH})
    assert adapter_module(project, "a.py") == ("responses_adapter_2.py", "responses_adapter_2")


# The files, with USE where the import goes; the adapter's folder; the commands that must work.
LOADER = """\
import importlib, os
for name in {}:
    if name.endswith(".py"):
        importlib.import_module("{}." + name[:-3]).x
"""
LAYOUTS = {
    "loose-script": ({"jobs/a.py": "USE"}, "jobs/", ["jobs/a.py"]),
    "package": (
        {"p/__init__.py": "", "p/q/__init__.py": "", "p/q/a.py": "USE", "m.py": "import p.q.a"},
        "p/",
        ["m.py"],
    ),
    "package-that-imports-itself-by-name": (
        {"p/__init__.py": "", "p/b.py": "import p.q.a", "p/q/a.py": "USE", "m.py": "import p.b"},
        "p/",
        ["m.py"],
    ),
    "unused-module-of-a-package-without-an-init": (
        {"p/__init__.py": "", "p/q/b.py": "", "p/q/a.py": "USE", "m.py": "import p.q.b"},
        "p/q/",
        ["-m p.q.a", "p/q/a.py"],
    ),
    "started-by-a-compose-file": (
        {"p/a.py": "USE\n" + GUARD, "compose.yml": "command: uvicorn p.a:app"},
        "p/",
        ["-m p.a", "p/a.py"],
    ),
    "nothing-shows-how-it-is-loaded": (
        {"p/__init__.py": "", "p/a.py": "USE\nx = 1"},
        "p/",
        ["-m p.a", "p/a.py"],
    ),
    "namespace-package": ({"p/a.py": "USE", "m.py": "from p import a"}, "p/", ["m.py"]),
    "absolute-imports": (
        {"p/b.py": "", "p/q/a.py": "from p import b\nUSE\n" + GUARD},
        "p/",
        ["-m p.q.a"],
    ),
    "relative-imports": ({"p/b.py": "", "p/q/a.py": "from .. import b\nUSE"}, "p/", ["-m p.q.a"]),
    "stray-init-above-the-root": (
        {"r/__init__.py": "", "r/p/__init__.py": "", "r/p/a.py": "USE", "r/m.py": "import p.a"},
        "r/p/",
        ["r/m.py"],
    ),
    "script-in-a-package": (
        {"p/__init__.py": "", "p/a.py": "USE\n" + GUARD, "m.py": "import p"},
        "p/",
        ["p/a.py"],
    ),
    "package-that-imports-siblings-bare": (
        {"p/__init__.py": "", "p/a.py": "USE", "p/m.py": "import a"},
        "p/",
        ["p/m.py"],
    ),
    "module-named-like-its-folder": (
        {"app/app.py": "db = 1", "app/a.py": "from app import db\nUSE"},
        "app/",
        ["app/a.py"],
    ),
    "folder-named-like-a-library": ({"click/a.py": "import click\nUSE"}, "click/", ["click/a.py"]),
    "entry-point": (
        {"p/__init__.py": "", "p/a.py": "USE\n" + GUARD, "Procfile": "web: uvicorn p.a:app"},
        "p/",
        ["-m p.a", "p/a.py"],
    ),
    "imported-and-run": (
        {"p/a.py": "USE\n" + GUARD, "m.py": "from p.a import *"},
        "p/",
        ["m.py", "p/a.py"],
    ),
    "listed-plugins": (
        {"cogs/a.py": "USE\nx = 1", "m.py": LOADER.format("os.listdir('cogs')", "cogs")},
        "",
        ["m.py"],
    ),
    "plugins-in-a-package": (
        {
            "p/__init__.py": "",
            "p/cogs/a.py": "USE\nx = 1",
            "p/__main__.py": LOADER.format("os.listdir('p/cogs')", "p.cogs"),
        },
        "p/",
        ["-m p"],
    ),
    "named-like-a-library": (
        {
            "app/config.py": "",
            "app/core/email/utils.py": "import app.config\nfrom email.utils import quote\nUSE",
        },
        "app/",
        ["-m app.core.email.utils"],
    ),
    "part-of-a-namespace": (
        {"ns/p/__init__.py": "", "ns/p/const.py": "", "ns/p/sub/a.py": "import ns.p.const\nUSE"},
        "ns/p/",
        ["-m ns.p.sub.a"],
    ),
    "plugin-with-a-manifest": (
        {
            "components/__init__.py": "",
            "components/p/__init__.py": "from .const import *\nUSE",
            "components/p/const.py": "",
            "components/p/manifest.json": "{}",
            "m.py": "import components.p",
        },
        "components/p/",
        ["m.py"],
    ),
    "loaded-by-its-path": (
        {"jobs/a.py": "USE", "m.py": "import runpy\nrunpy.run_path('jobs/a.py')"},
        "",
        ["m.py"],
    ),
}


@pytest.mark.parametrize(("files", "folder", "commands"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_the_import_works_where_it_is_used(project_of, tmp_path, files, folder, commands):
    (source,) = [name for name, text in files.items() if "USE" in text]
    project = project_of(files)
    path, module = adapter_module(project, source)
    statement = f"from {module} import to_input"
    if other := script_module(project, source):
        statement = f"if __package__: {statement}\nelse: from {other} import to_input"
    text = files[source].replace("USE", f"{statement}\nprint(to_input)")
    write_files(tmp_path, {path: "to_input = 'found'", source: text})
    assert path == folder + PATH
    assert {python(tmp_path, *command.split()) for command in commands} == {(0, "found\n")}


def test_a_notebook_takes_a_sibling(project_of):
    project = project_of({"p/__init__.py": "", "p/a.ipynb": "{}", "m.py": "import p"})
    assert adapter_module(project, "p/a.ipynb") == (f"p/{PATH}", "responses_adapter")


@pytest.mark.parametrize(
    ("page", "app"),
    [
        ("site/pages/chat.py", "import streamlit\n"),
        ("site/labs/chat.py", "import streamlit as st\nst.Page('labs/chat.py')\n"),
    ],
)
def test_a_streamlit_page_imports_from_beside_its_app(project_of, page, app):
    project = project_of({"site/app.py": app, page: "import streamlit as st\nst.title('Chat')\n"})
    assert adapter_module(project, page) == (f"site/{PATH}", "responses_adapter")
