"""The values that a project's settings suggest for what its code reads at run time."""

import libcst as cst
import pytest

from migrate_responses.engine.context import Context
from migrate_responses.files.project import Project
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.queries import signs
from migrate_responses.rules.common.libraries import new_graph
from migrate_responses.settings import Settings

IMPORTS = "import configparser, json, os, tomllib, yaml\nfrom pathlib import Path\n"
SETTINGS = "from pydantic import Field\nfrom pydantic_settings import BaseSettings\n"
NESTED = "chat:\n  model: a\n  # model: b\nspeech:\n  model: no\n"


def suggested(folder, code, files):
    """The signs for the argument of `ask(...)`."""
    for path, text in {**files, "app/main.py": IMPORTS + code + "\n"}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    context = Context(new_graph(Parsed(Project([folder]))), Settings())
    root = context.graph.load_at(context.graph.source("app/main.py"), 0)
    calls = context.tree.within(root, cst.Call)
    call = next(call for call in calls if context.tree.text(call.func) == "ask")
    return [(s.text, s.place.line) for s in signs.suggested(context, call.args[0].value)]


@pytest.mark.parametrize(
    "read",
    [
        'os.getenv("M")',
        'os.environ["M"]',
        'os.environ.get("M", "visible")',
        'int(os.getenv("M").strip())',
        'os.getenv("OTHER") or os.getenv("M")',
    ],
)
def test_each_way_to_read_a_variable(tmp_path, read):
    assert suggested(tmp_path, f"ask({read})", {".env.example": "XM=no\nM=a\n"}) == [("a", 2)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env.sample", "\ufeffK=1\r\n# M='a' # optional\r\n"),
        ("env.example", "\nexport M=a"),
        ("compose.yml", "environment:\n  - M=${M:-a}"),
        ("compose.yml", "environment:\n  M: a"),
        ("deploy/pod.yaml", "env:\n- name: M\n  value: a"),
        ("Dockerfile", "FROM python\nENV M a"),
        ("README.md", 'M: the model\nRun `M="a" python main.py`.'),
        ("docs/setup.md", "\n    export M=a"),
    ],
)
def test_each_place_that_sets_a_variable(tmp_path, path, text):
    assert suggested(tmp_path, 'ask(os.getenv("M"))', {path: text}) == [("a", 2)]


def test_other_programs_and_tests_suggest_nothing(tmp_path):
    files = {"other/README.md": "M=a", "other/main.py": "", "tests/.env": "M=a", ".env": "M=\nN=b"}
    assert suggested(tmp_path, 'ask(os.getenv("M"))', files) == []


@pytest.mark.parametrize(
    ("code", "files", "expected"),
    [
        (
            'with open("config.yaml") as f:\n c = yaml.safe_load(f)\nask(c["chat"].get("model"))',
            {"config.example.yaml": NESTED, "other.yaml": NESTED},
            [("a", 2), ("b", 3)],
        ),
        (
            'ask(json.loads(Path("c.json").read_text())["chat"]["limit"])',
            {"c.json": '{"speech": {"limit": 1},\n"chat": {"x": {}, "limit": 8}}'},
            [("8", 2)],
        ),
        (
            'ask(tomllib.load(open(os.getenv("FILE"), "rb"))["chat"]["model"])',
            {"c.toml": '[speech]\nmodel = "no"\n[chat]\nmodel = "a"'},
            [("a", 4)],
        ),
        (
            'p = configparser.ConfigParser()\np.read("c.ini")\nask(p.get("chat", "model"))',
            {"c.ini": "[speech]\nmodel = no\n[chat]\nmodel = a"},
            [("a", 4)],
        ),
        (
            'p = configparser.ConfigParser()\nask(p["chat"].get("model", "visible"))',
            {"c.ini": "[speech]\nmodel = no\n[chat]\nmodel = a"},
            [("a", 4)],
        ),
        (
            "from dataclasses import dataclass\n@dataclass\nclass C:\n    model: str\n"
            'ask(C(**yaml.safe_load(open("c.yml"))).model)',
            {"c.yml": "model: a"},
            [("a", 1)],
        ),
        ('ask(json.loads(input())["model"])', {"c.json": '{"model": "no"}'}, []),
    ],
)
def test_keys_of_loaded_files(tmp_path, code, files, expected):
    assert suggested(tmp_path, code, files) == expected


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("model: str", 1),
        ('model: str = "visible"\n    model_config = {"env_prefix": "app_"}', 2),
        ('model: str\n    class Config:\n        env_prefix = "APP_"', 2),
        ('model: str = Field("visible", alias="LLM")', 3),
    ],
)
def test_fields_of_pydantic_settings(tmp_path, body, line):
    code = f"{SETTINGS}class S(BaseSettings):\n    {body}\nask(S().model)"
    files = {".env.example": "MODEL=a\nAPP_MODEL=a\nLLM=a"}
    assert suggested(tmp_path, code, files) == [("a", line)]
