"""The requirement on the SDK rises with the code, and nothing around it moves."""

import json

import pytest

from migrate_responses.files.project import Project
from migrate_responses.pins import raise_pins, stale_pins

OLD, NEW = "openai==1.40.0\n", "openai==1.66.3\n"


@pytest.fixture
def project_of(tmp_path):
    def build(files):
        (tmp_path / ".git").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Project([tmp_path])

    return build


@pytest.fixture
def run(project_of):
    """Raise the pins for one source, check that this settles them, and give the changed files."""

    def raised(files, source="app.py"):
        project = project_of({source: "", **files})
        changes, notes = raise_pins(project, {source: "1.66.3"}, {})
        after = {change.path: change.after for change in changes}
        assert sorted(stale_pins(project, source, "1.66.3")) == list(after)
        assert raise_pins(project_of(after), {source: "1.66.3"}, {})[0] == []
        return after, notes

    return raised


@pytest.mark.parametrize(
    "line",
    [
        "openai",
        "openai>=1.66.3",
        "openai==2.1.0",
        "openai>=1.0,>=1.70",
        "openai<3",
        "openai!=1.2.0",
        "openai-whisper==1.0",
        "openai_agents==0.1",
        "langchain-openai==0.1.0",
        "# openai==1.0",
    ],
)
def test_requirements_that_stay(run, line):
    assert run({"requirements.txt": line}) == ({}, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("openai==0.28.1", "openai==1.66.3"),
        ("OpenAI == 1.2  # why", "OpenAI == 1.66.3  # why"),
        ("openai[x]>=1.2 ; os_name == 'nt'", "openai[x]>=1.66.3 ; os_name == 'nt'"),
        ("openai (>=1.2,<2.0)", "openai (>=1.66.3,<2.0)"),
        ("openai>1.2", "openai>=1.66.3"),
        ("openai>=1.0.0rc1, <=1.60, !=1.3", "openai>=1.66.3, <2, !=1.3"),
        ("openai<1.60", "openai>=1.66.3,<2"),
        ("openai~=1.40.0", "openai~=1.66.3"),
        ("openai~=1.40", "openai~=1.66,>=1.66.3"),
        ("openai==1.*", "openai==1.*,>=1.66.3"),
        ("openai==1.40.*", "openai==1.66.*,>=1.66.3"),
    ],
)
def test_requirements_that_rise(run, old, new):
    after, _ = run({"requirements.txt": f"flask==1.0\n{old}\n"})
    assert after == {"requirements.txt": f"flask==1.0\n{new}\n".encode()}


PYPROJECT = """\
[project]
description = "openai>=1.0"
keywords = ["openai"]
dependencies = [
    # "openai==1.0", it's old
    "click>=1.0", 'openai[x]>=VERSION; os_name == "nt"',
]
[project.optional-dependencies]
openai = ["openai>=VERSION", "tiktoken>=0.1"]
[dependency-groups]
dev = [{ include-group = "x" }, "openai==VERSION"]
[[tool.other]]
openai = "1.0"
"""
POETRY = """\
[tool.poetry.dependencies]
python = "^1.0"
openai = "^VERSION"  # why
[tool.poetry.group.a.dependencies]
"openai" = { extras = ["x"], version = "~VERSION", python = "1.0" }
[tool.poetry.group.b.dependencies.openai]
version = "VERSION"
[tool.poetry.group.c.dependencies]
openai = [{ version = ">=VERSION <2", python = "<3.9" }, { version = "*" }]
"""
MANIFESTS = {
    "pep-621": ("pyproject.toml", PYPROJECT),
    "poetry": ("pyproject.toml", POETRY),
    "pipfile": ("Pipfile", '[packages]\nopenai = "==VERSION"\n[requires]\nopenai = "1.0"\n'),
    "setup-cfg": (
        "setup.cfg",
        "[options]\ninstall_requires =\n    openai>=VERSION\n"
        "[options.extras_require]\nopenai = openai==VERSION\n[other]\nx = openai==1.0\n",
    ),
    "setup-py": (
        "setup.py",
        "# it's 'openai==1.0'\nsetup(install_requires=['a==1.0', \"openai>=VERSION\"],\n"
        "      tests_require='''\n  openai==VERSION\n''')\n",
    ),
    "conda": (
        "environment.yml",
        "dependencies:\n  - conda-forge::openai=VERSION  # why\n  - openai-whisper=1.0\n"
        "  - pip:\n    - 'openai>=VERSION'\n",
    ),
    "requirements": ("dev-requirements.in", "openai==VERSION\n# café\n"),
    "constraints": ("constraints.txt", "openai==VERSION"),
    "inline": (
        "app.py",
        '# /// script\n# dependencies = [\n#   "openai==VERSION",\n# ]\n# ///\nx = "openai==1.0"\n',
    ),
}


@pytest.mark.parametrize(("name", "template"), MANIFESTS.values(), ids=list(MANIFESTS))
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_each_format(run, name, template, start, end):
    text = start + template.replace("\n", end)
    after, notes = run({name: text.replace("VERSION", "1.40.0")})
    assert (after, notes) == ({name: text.replace("VERSION", "1.66.3").encode()}, [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "latin-1"])
def test_encodings_are_kept(run, encoding):
    text = "\ufeff" * ("16" in encoding) + "{}# café\r\n"
    after, _ = run({"requirements.txt": text.format(OLD).encode(encoding)})
    assert after == {"requirements.txt": text.format(NEW).encode(encoding)}


def test_a_conda_build_and_poetry_alternatives_go_with_their_version(run):
    poetry = '[tool.poetry.dependencies]\nopenai = "{}"\n'
    files = {"env.yaml": "- openai=1.3.0=pyhd_0\n", "pyproject.toml": poetry.format("^0.28 || ^1")}
    assert run(files)[0] == {
        "env.yaml": b"- openai=1.66.3\n",
        "pyproject.toml": poetry.format("^1.66.3").encode(),
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%pip install -q a==1.0 openai==1.2 b", "%pip install -q a==1.0 openai==1.66.3 b"),
        ("!python -m pip install 'openai>=1.2'", "!python -m pip install 'openai>=1.66.3'"),
        ("!pip install \\\n openai~=1.2", '!pip install \\\n "openai~=1.66,>=1.66.3"'),
    ],
)
def test_a_notebook_that_installs_the_sdk(run, old, new):
    def notebook(line):
        cells = [("markdown", old), ("code", line), ("code", "%pip install langchain-openai==1.0")]
        return json.dumps({"cells": [{"cell_type": k, "source": s} for k, s in cells]}).encode()

    assert run({"a.ipynb": notebook(old)}, "a.ipynb")[0] == {"a.ipynb": notebook(new)}


def test_an_inline_pin_is_raised_on_top_of_the_rewrite(project_of):
    script = b'# /// script\n# dependencies = ["openai==%s"]\n# ///\n%s\n'
    project = project_of({"app.py": script % (b"1.0", b"chat")})
    changes, _ = raise_pins(project, {"app.py": "1.66.0"}, {"app.py": script % (b"1.0", b"new")})
    assert changes == [("app.py", script % (b"1.0", b"chat"), script % (b"1.66.0", b"new"))]


def test_the_highest_floor_wins(project_of):
    project = project_of({"a.py": "", "b.py": "", "requirements.txt": OLD})
    (change,), _ = raise_pins(project, {"a.py": "1.99.2", "b.py": "1.100.0"}, {})
    assert change.after == b"openai==1.100.0\n"


def test_ancestors_and_their_includes_govern(run):
    governing = ["api/requirements.txt", "pins/base.pip", "requirements/prod.txt"]
    files = dict.fromkeys([*governing, "web/requirements.txt", "deploy/requirements.txt"], OLD)
    files["requirements.txt"] = "-r pins/base.pip\n-c missing.txt\n-r requirements.txt\n"
    assert list(run(files, "api/src/app.py")[0]) == governing


def test_a_manifest_elsewhere_serves_unless_it_is_another_projects(run):
    files = dict.fromkeys(["deploy/requirements.txt", "web/deploy/requirements.txt"], OLD)
    files |= {"web/main.py": "", "requirements.txt": "flask\n"}
    assert list(run(files, "api/app.py")[0]) == ["deploy/requirements.txt"]


LOCKED = '[[package]]\nname = "openai"\nversion = "{}"\n'


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("uv.lock", LOCKED, "uv lock --upgrade-package openai"),
        ("poetry.lock", LOCKED, "poetry update openai"),
        ("pdm.lock", LOCKED, "pdm update openai"),
        ("Pipfile.lock", '{{"default": {{\n"openai": {{\n"version": "=={}"}}}}}}', "pipenv update"),
        ("requirements.txt", "\n\nopenai=={} \\\n    --hash=sha256:00\n", "--generate-hashes"),
    ],
)
def test_a_lock_file_gets_a_note_and_no_edit(run, name, text, command):
    after, (note,) = run({name: text.format("1.40.0")})
    assert (after, note.code, note.place[:2]) == ({}, "lock-file", (name, 3))
    assert command in note.fix
    assert run({name: text.format("1.70.0")}) == ({}, [])


def test_a_recent_lock_file_must_still_take_in_the_new_pin(run):
    pyproject = '[project]\ndependencies = ["openai>=1.0"]\n'
    _, (note,) = run({"pyproject.toml": pyproject, "uv.lock": LOCKED.format("1.70.0")})
    assert note.fix == "Run `uv lock`."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "openai @ https://example.com/openai-1.0.zip"),
        ("requirements.txt", "-e git+https://example.com/fork.git@v1#egg=openai"),
        ("Pipfile", '[packages]\nopenai = {git = "https://example.com/fork", ref = "v1"}'),
    ],
)
def test_a_url_gets_a_note(run, name, text):
    after, notes = run({name: text})
    assert (after, [note.code for note in notes]) == ({}, ["sdk-pin"])


def test_an_inline_floor_on_its_own_line_gains_a_line(project_of):
    script = b'# /// script\n# dependencies = [\n#   "openai>=1.2",\n%s# ]\n# ///\n'
    raised = script % b'#   "openai>=1.66.0",\n'
    changes, _ = raise_pins(project_of({"app.py": script % b""}), {"app.py": "1.66.0"}, {})
    assert [change.after for change in changes] == [raised]
    assert raise_pins(project_of({"app.py": raised}), {"app.py": "1.66.0"}, {}) == ([], [])


def test_a_pin_that_older_code_needs_is_left_and_noted(project_of):
    files = {
        "requirements.txt": b"openai==0.28.1\n",
        "new/app.py": b"",
        "old.py": b"import openai\n",
    }
    changes, _ = raise_pins(project_of(files), {"new/app.py": "1.66.0"}, {})
    assert [change.after for change in changes] == [b"openai==1.66.0\n"]
    files["old.py"] += b"openai.ChatCompletion.create()\n"
    changes, notes = raise_pins(project_of(files), {"new/app.py": "1.66.0"}, {})
    assert (changes, [note.code for note in notes]) == ([], ["sdk-pin"])


def test_a_frozen_list_admits_what_the_new_version_requires(run):
    frozen = "anyio==3.7.1\nopenai==1.3.0\ntyping_extensions==4.8.0  # via openai\njiter>=0.1\n"
    after, _ = run({"requirements.txt": frozen})
    expected = frozen.replace("1.3.0", "1.66.3").replace("4.8.0", "4.11.0")
    assert after == {"requirements.txt": expected.encode()}
