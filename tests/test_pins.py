"""The requirement on the SDK rises with the code, and nothing around it moves."""

import json

import pytest
from packaging.version import Version

from migrate_responses.files.project import Project
from migrate_responses.pins import Rise, allowed, governed, raise_pins, stale_pins

OLD, NEW = "openai==1.40.0\n", "openai==1.66.3\n"


def needs(floors, package="openai"):
    return [Rise(source, package, Version(floor)) for source, floor in floors.items()]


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
        changes, notes = raise_pins(project, needs({source: "1.66.3"}), {})
        after = {change.path: change.after for change in changes}
        assert sorted(stale_pins(project, *needs({source: "1.66.3"}))) == list(after)
        assert raise_pins(project_of(after), needs({source: "1.66.3"}), {})[0] == []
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
    "pixi": (
        "pixi.toml",
        '[dependencies]\nopenai = ">=VERSION,<2"\n[feature.x.pypi-dependencies]\n'
        'openai = { version = "==VERSION" }\n[tasks]\nopenai = "1.0"\n',
    ),
    "tox": ("tox.ini", "[testenv]\ndeps =\n    openai==VERSION\n"),
    "docker": (
        "docker/api.dockerfile",
        "FROM python:3.12\n# RUN pip install openai==1.0\nRUN set -e && pip install a \\\n"
        '  # why\n  openai==VERSION && true\nRUN ["pip", "install", "openai>=VERSION"]\n',
    ),
    "workflow": (".github/workflows/a.yml", "steps:\n- run: uv pip install 'openai==VERSION'\n"),
    "shell": ("run.sh", "poetry add openai@^VERSION\nuv run --with=openai==VERSION app.py\n"),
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
        ("!uv add openai==1.2", "!uv add openai==1.66.3"),
        ("%mamba install -y openai=1.2.0", "%mamba install -y openai=1.66.3"),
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
    changes, _ = raise_pins(
        project, needs({"app.py": "1.66.0"}), {"app.py": script % (b"1.0", b"new")}
    )
    assert changes == [("app.py", script % (b"1.0", b"chat"), script % (b"1.66.0", b"new"))]


def test_the_highest_floor_wins(project_of):
    project = project_of({"a.py": "", "b.py": "", "requirements.txt": OLD})
    (change,), _ = raise_pins(project, needs({"a.py": "1.99.2", "b.py": "1.100.0"}), {})
    assert change.after == b"openai==1.100.0\n"


def test_ancestors_and_their_includes_govern(run):
    governing = ["api/requirements.txt", "pins/base.pip", "requirements/prod.txt"]
    files = dict.fromkeys([*governing, "web/requirements.txt", "deploy/requirements.txt"], OLD)
    files["requirements.txt"] = "-r pins/base.pip\n-c missing.txt\n-r requirements.txt\n"
    assert list(run(files, "api/src/app.py")[0]) == governing


@pytest.mark.parametrize(
    "other", [{"web/main.py": "import openai\n"}, {"web/main.py": "", "web/setup.py": ""}]
)
def test_a_manifest_elsewhere_serves_unless_it_is_another_projects(run, other):
    files = dict.fromkeys(["deploy/requirements.txt", "web/deploy/requirements.txt"], OLD)
    files |= other | {"requirements.txt": "flask\n"}
    assert list(run(files, "api/app.py")[0]) == ["deploy/requirements.txt"]


def test_a_script_that_never_names_the_package_makes_no_project_of_its_folder(run):
    files = {"docker/requirements.txt": OLD, "docker/build_model.py": "import torch\n"}
    assert list(run(files, "api/app.py")[0]) == ["docker/requirements.txt"]
    assert list(run(files | {"requirements.txt": OLD}, "api/app.py")[0]) == ["requirements.txt"]


LOCKED = '[[package]]\nname = "openai"\nversion = "{}"\n'


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("uv.lock", LOCKED, "uv lock --upgrade-package openai"),
        ("poetry.lock", LOCKED, "poetry update openai"),
        ("pdm.lock", LOCKED, "pdm update openai"),
        ("pylock.dev.toml", LOCKED.replace("package", "packages"), "upgrading openai"),
        ("requirements-dev.lock", "-e file:.\n\nopenai=={}\n", "upgrading openai"),
        ("pixi.lock", "- pypi: x\n  name: openai\n  version: {}\n", "pixi update openai"),
        ("pixi.lock", "\n\n- conda: https://a.example/noarch/openai-{}-pyh_0.conda\n", "pixi"),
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
        ("requirements.txt", "git+https://example.com/openai/openai-python.git@v1"),
        ("Dockerfile", "RUN pip install openai==${SDK}"),
        ("Dockerfile", 'RUN sh -c "pip install openai~=1.2"'),
        ("app.py", 'image = slim().pip_install("openai==1.2")'),
        ("pyproject.toml", '[project]\ndependencies = ["openai==1.2"]\nx = {\na = 1,\n} }'),
        ("Pipfile", '[packages]\nopenai = {git = "https://example.com/fork", ref = "v1"}'),
    ],
)
def test_what_cannot_be_edited_gets_a_note(run, name, text):
    after, notes = run({name: text})
    assert (after, [note.code for note in notes]) == ({}, ["sdk-pin"])


def test_an_inline_floor_on_its_own_line_gains_a_line(project_of):
    script = b'# /// script\n# dependencies = [\n#   "openai>=1.2",\n%s# ]\n# ///\n'
    raised = script % b'#   "openai>=1.66.0",\n'
    changes, _ = raise_pins(project_of({"app.py": script % b""}), needs({"app.py": "1.66.0"}), {})
    assert [change.after for change in changes] == [raised]
    assert raise_pins(project_of({"app.py": raised}), needs({"app.py": "1.66.0"}), {}) == ([], [])


def test_any_package_rises_and_takes_along_only_the_companions_that_hold_it_back(project_of):
    frozen = "LangChain_OpenAI=={}\ntyping_extensions=={}  # via\njiter>=0.1\nopenai==1.2\n"
    project = project_of({"app.py": "", "requirements.txt": frozen.format("0.2.1", "4.8.0")})
    companions = (("typing-extensions", Version("4.11.0")), ("jiter", Version("0.4.0")))
    rise = Rise("app.py", "langchain-openai", Version("0.3.9"), companions)
    (change,), _ = raise_pins(project, [rise], {})
    assert change.after.decode() == frozen.format("0.3.9", "4.11.0")


@pytest.mark.parametrize(
    ("specifier", "inside", "outside"),
    [
        ("==1.2.3", "1.2.3", "1.2.4"),
        (">=1,<=1.5", "1.5", "1.5.1"),
        ("~=1.2", "1.99", "2"),
        ("~=1.2.0", "1.2.9", "1.3"),
        ("1.2.*", "1.2.9", "1.3"),
        ("^0.2.1", "0.2.9", "0.3"),
        ("^1.2 || ^2", "2.9", "3"),
        ("~1.2.3", "1.2.9", "1.3"),
    ],
)
def test_the_versions_that_a_project_allows(project_of, specifier, inside, outside):
    files = {
        "pyproject.toml": f'[tool.poetry.dependencies]\nopenai = "{specifier}"\n',
        "poetry.lock": LOCKED.format(inside),
    }
    versions = allowed(project_of({"app.py": "", **files}), "app.py", "openai")
    assert versions.locked == Version(inside)
    assert versions.holding_below(Version(inside)) is None
    assert versions.holding_below(Version(outside)).place[:2] == ("pyproject.toml", 2)


def test_a_pin_does_not_govern_a_folder_with_a_contrary_one(project_of):
    files = {"requirements.txt": "openai==0.28.1", "new/requirements.txt": OLD}
    project = project_of(files | dict.fromkeys(["a.py", "lib/b.py", "new/c.py"], ""))
    assert governed(project, "requirements.txt", "openai") == ["a.py", "lib/b.py"]
    assert governed(project, "new/requirements.txt", "openai") == ["new/c.py"]
