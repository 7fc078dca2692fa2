"""A pin rises to a version that works, or the call stays and the report says what holds it."""

import pytest
from packaging.version import Version

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.queries import rises
from migrate_responses.settings import Settings
from support.cases import write_files

CALL = """\
from openai import OpenAI

reply = OpenAI().chat.completions.create(
    model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]%s
)
print(reply.choices[0].message.content)
"""
PLAIN = CALL % ""
NEEDS_2_8 = CALL % ', prompt_cache_retention="24h"'
NEEDS_3_77 = CALL % ", prompt_cache_options={}"
PIN = "openai==1.12.0\n"
STORES = "def stores(client):\n    return client.beta.vector_stores.list()\n"


def run(folder, app, requirements, others):
    (folder / ".git").mkdir()
    write_files(folder, {"app.py": app, "requirements.txt": requirements, **others})
    return migrate(Project([folder]), Settings())


def pyproject(python):
    return {"pyproject.toml": f'[project]\nrequires-python = "{python}"\n'}


def other(code):
    return {"other.py": code}


@pytest.mark.parametrize(
    ("app", "requirements", "others", "cause"),
    [
        (NEEDS_2_8, PIN + "langchain_openai==0.2.14", {}, "line 2, asks for langchain_openai"),
        (NEEDS_2_8, "instructor~=1.7.0", {}, "needs openai below 2"),
        (NEEDS_3_77, PIN + "langchain-openai>=1,<1.1", {}, "needs openai below 3"),
        (NEEDS_3_77, PIN + "idna==3.7", {}, "needs idna 3.18"),
        (NEEDS_3_77, PIN + "pydantic==2.1.1", {}, "rules out pydantic"),
        (PLAIN, "openai==0.28.1\nhttpx==0.13.3", {}, "needs httpx 0.23.0"),
        (NEEDS_2_8, PIN, pyproject(">=3.8"), "needs Python 3.9"),
        (NEEDS_3_77, "openai", {"Dockerfile": "FROM python:3.9-slim"}, "needs Python 3.10"),
        (PLAIN, PIN, {".python-version": "3.7.9\n"}, "needs Python 3.8"),
        (NEEDS_3_77, PIN, other("def f():\n    from httpx import get\n"), "other.py, line 2"),
        (PLAIN, "openai>=1.30", other(STORES), "vector stores"),
        (PLAIN, PIN, other("import openai\nb = openai.OpenAI().beta\nb.vector_stores"), "line 3"),
        (PLAIN, PIN, other("from openai.types.beta import VectorStore"), "vector stores"),
        (PLAIN, PIN, other("from openai.resources.chat.completions import Stream"), "1.63.0 lacks"),
        (PLAIN, PIN, other("def f(c): c.beta.assistants.create(file_ids=[])"), "Assistants"),
    ],
)
def test_a_rise_that_is_ruled_out_blocks(tmp_path, app, requirements, others, cause):
    outcome = run(tmp_path, app, requirements, others)
    (finding,) = outcome.sites[0].findings
    assert (outcome.changes, finding.code, finding.flag) == ((), "pin-conflict", None)
    assert cause in finding.message


@pytest.mark.parametrize(
    ("app", "old", "others", "new"),
    [
        (PLAIN, "openai==1.66.0", {}, "openai==1.66.5"),
        (PLAIN, "openai==1.99.2", {}, "openai==1.99.9"),
        (PLAIN, "openai>=1.70,<=1.99.2", {}, "openai>=1.99.9,<2"),
        (PLAIN, "openai==1.99.5", {}, "openai==1.99.9"),
        (PLAIN, PIN, other("from openai.resources.chat import Chat"), "openai==1.66.5\n"),
        (PLAIN, "openai==1.99.1", {}, "openai==1.99.1"),
        (PLAIN, PIN + "langchain-openai==0.2.14", {}, "openai==1.66.5\nlangchain-openai==0.2.14"),
        (NEEDS_2_8, PIN + "instructor>=1.0", {}, "openai==2.8.0\ninstructor>=1.0"),
        (NEEDS_2_8, PIN + "jiter==0.5.0", pyproject(">=3.9"), "openai==2.8.0\njiter==0.10.0"),
        (NEEDS_3_77, PIN + "httpx", other("import httpx"), "openai==3.77.0\nhttpx"),
        (
            PLAIN,
            "openai==1.12.0",
            other("# c.beta.vector_stores\nc.vector_stores"),
            "openai==1.66.5",
        ),
        (PLAIN, "openai==1.70.0", other(STORES), "openai==1.70.0"),
        (PLAIN, "openai>=0.27", other("import openai\nopenai.Image.create()"), "openai>=1.66.5"),
        (
            PLAIN,
            "openai==1.12.0",
            {"old/a.py": STORES, "old/requirements.txt": "openai==1.30.0"},
            "openai==1.66.5",
        ),
    ],
)
def test_any_other_rise_goes_ahead(tmp_path, app, old, others, new):
    outcome = run(tmp_path, app, old, others)
    after = {change.path: change.after.decode() for change in outcome.changes}
    assert [site.status for site in outcome.sites] == ["rewritten"]
    assert after.get("requirements.txt", old) == new


def test_a_framework_takes_the_sdk_along():
    needed = {"langchain-openai": Version("0.3.34"), "openai": Version("1.66.5")}
    assert rises.with_the_sdk(needed) == needed | {"openai": Version("1.104.2")}


@pytest.mark.parametrize(
    "old", ["import openai as o\no.Embedding.create()", "from openai.error import Timeout"]
)
def test_a_pin_that_old_code_needs_stays_and_does_not_hold_a_client(tmp_path, old):
    outcome = run(tmp_path, PLAIN, "openai==0.28", other(old))
    assert [site.status for site in outcome.sites] == ["rewritten"]
    assert "requirements.txt" not in [change.path for change in outcome.changes]
    assert [f.place.path for f in outcome.findings if f.code == "sdk-pin"] == ["requirements.txt"]
