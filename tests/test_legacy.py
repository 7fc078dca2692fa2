"""The SDK before 1.0: what holds a unit back, and what is reported. Cases run the rewrites."""

import textwrap

import pytest

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.plan import first_step, passes
from migrate_responses.settings import Settings

ASK = """\
import openai


def ask(text):
    chat = [{"role": "user", "content": text}]
    reply = openai.ChatCompletion.create(model="gpt-4o", messages=chat)
    return reply["choices"][0]["message"]["content"]


print(ask("Hello"))
"""
CALL = 'openai.ChatCompletion.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]'
MAYBE_AZURE = "if input():\n    openai.api_type = 'azure'\nopenai.api_base = input()"
PIN = {"requirements.txt": "openai==0.28.1\n"}


def run(root, files, paths=(".",), **settings):
    (root / ".git").mkdir(exist_ok=True)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return migrate(Project([root / path for path in paths]), Settings(**settings))


def other(code):
    return {"other.py": "import openai\n" + textwrap.dedent(code) + "\n"}


def handlers(*names):
    clauses = "".join(f"except openai.error.{name}:\n    print({name!r})\n" for name in names)
    return other(f"try:\n    {CALL})\n{clauses}")


def caught(code):
    return other(f"try:\n    {CALL})\nexcept Exception as e:\n    print({code})")


def texts(outcome):
    return {change.path: change.after.decode() for change in outcome.changes}


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (other("from openai.embeddings_utils import get_embedding"), "old-sdk-feature"),
        (other("sdk = openai\nsdk.FineTune.list()"), "old-sdk-feature"),
        (other("openai.Image.create_edit(image=b'')"), "old-sdk-feature"),
        (other("openai.api_key_path = 'key.txt'"), "old-sdk-feature"),
        (other("from langchain.chat_models import ChatOpenAI"), "old-sdk-feature"),
        (other(f"new = openai.OpenAI()\n{CALL})"), "old-sdk-feature"),
        (other(f"{CALL}, top_k=3)"), "old-sdk-feature"),
        ({".env.example": "OPENAI_API_BASE=\n"}, "old-sdk-setting"),
        ({"boot.py": "import os\nos.environ['OPENAI_API_BASE'] = 'http://x'\n"}, "old-sdk-setting"),
        ({"compose.yml": "environment:\n  OPENAI_ORGANIZATION: org-1\n"}, "old-sdk-setting"),
        (other("import os\nopenai.api_type = os.environ['KIND']"), "old-sdk-setting"),
        (other(MAYBE_AZURE), "old-sdk-setting"),
        ({"py2.py": "import openai\nprint openai.Embedding.create()\n"}, "cannot-rewrite"),
        (other("print(openai.api_base)"), "old-sdk-setting"),
        (other("for name in ['api_base']:\n    setattr(openai, name, 'x')"), "method-escapes"),
        (other(f"import json\n{CALL}, **json.load(open('o.json')))"), "unseen-options"),
        (other("import jobs\njobs.retry(openai.Embedding.create)"), "method-escapes"),
        (handlers("APIError", "ServiceUnavailableError"), "old-sdk-errors"),
        (handlers("APIConnectionError", "Timeout"), "old-sdk-errors"),
        (other("raise openai.error.RateLimitError('slow down')"), "old-sdk-errors"),
        (caught("e.json_body"), "old-sdk-errors"),
        (caught("type(e).__name__ == 'InvalidRequestError'"), "old-sdk-errors"),
        (caught("str(e).startswith('Rate limit')"), "old-sdk-errors"),
        (caught("e.user_message == 'Busy'"), "old-sdk-errors"),
        (other(f"print({CALL}))"), "old-result-as-dict"),
        (other(f"print({CALL}).openai_id)"), "unsupported-read"),
        (other(f"{CALL})  # migrate-responses: keep"), "shared-unit"),
    ],
)
def test_one_obstacle_holds_all_the_code_under_the_pin(tmp_path, files, code):
    outcome = run(tmp_path, {"app.py": ASK, **PIN, **files})
    (site,) = (site for site in outcome.sites if site.place.path == "app.py")
    assert (outcome.changes, site.status, site.route) == ((), "manual", "legacy")
    assert code in [finding.code for finding in site.findings]
    assert "old-sdk" not in [finding.code for finding in outcome.findings]


def test_a_unit_in_which_no_call_can_move_is_left_with_that_cause(tmp_path):
    app = ASK.replace('"gpt-4o",', '"gpt-4o", seed=1,')
    outcome = run(tmp_path, {"app.py": app, **PIN})
    (finding,) = outcome.sites[0].findings
    assert (outcome.changes, finding.flag, finding.place.line) == ((), "--drop seed", 6)
    assert "ChatCompletion" in finding.place.source


def test_twin_functions_that_the_first_step_leaves_alone_are_both_rewritten(tmp_path):
    twin = "class {}:\n    def ask(self):\n        return send().choices[0].message.content\n"
    code = f"def send():\n    return {CALL})\n{twin.format('A')}{twin.format('B')}"
    outcome = run(tmp_path, PIN | other(code + "print(A().ask(), B().ask())"))
    assert texts(outcome)["other.py"].count("return send().output_text") == 2


def test_each_pin_has_a_unit_of_its_own(tmp_path):
    files = {"a/app.py": ASK, "b/app.py": ASK + "openai.FineTune.list()\n"}
    pins = {f"{folder}/requirements.txt": "openai==0.27.0\n" for folder in "ab"}
    assert sorted(texts(run(tmp_path, files | pins))) == ["a/app.py", "a/requirements.txt"]


def test_a_unit_is_not_cut_by_the_named_paths(tmp_path):
    files = {"app.py": ASK, **PIN, **other(f"print({CALL})['usage']['total_tokens'])")}
    outcome = run(tmp_path, files, ["app.py"])
    assert (outcome.changes, outcome.sites[0].findings[0].flag) == ((), "--whole-units")
    written = texts(run(tmp_path, files, ["app.py"], whole_units=True))
    assert sorted(written) == ["app.py", "other.py", "requirements.txt"]
    assert "openai.responses.create" in written["other.py"]


@pytest.mark.parametrize("obstacle", ["openai.Edit.create()", f"{CALL}, seed=1)"])
def test_marking_keeps_the_calls_and_changes_nothing_else(tmp_path, obstacle):
    app = ASK.replace('"gpt-4o",', '"gpt-4o", seed=1,')
    files = {"app.py": app, **PIN, **other(obstacle)}
    written = texts(run(tmp_path, files, mark=True))
    assert [x for x in written["app.py"].split("\n") if "keep (" not in x] == app.split("\n")
    again = run(tmp_path, files | written, mark=True)
    assert (again.changes, again.uses_chat) == ((), False)


def test_a_base_url_from_the_environment_is_kept(tmp_path):
    app = ASK.replace("\n\n", '\nimport os\nopenai.api_base = os.environ["OPENAI_API_BASE"]\n', 1)
    files = {"app.py": app, ".env.example": "OPENAI_API_BASE=\n", **PIN}
    assert run(tmp_path, files).sites[0].findings[0].flag == "--allow custom-endpoint"
    written = texts(run(tmp_path, files, allow=frozenset({"custom-endpoint"})))["app.py"]
    assert 'openai.base_url = os.environ["OPENAI_API_BASE"].rstrip("/") + "/"' in written


def test_code_for_the_current_sdk_beside_it_is_not_taken_for_old(tmp_path):
    new = "from openai import APIError, OpenAI\nOpenAI()\nprint(APIError)\n"
    app = "from keys import OPENAI_KEY\n" + ASK
    assert sorted(texts(run(tmp_path, {"app.py": app, "new.py": new}))) == ["app.py"]


CURRENT_PIN = {"requirements.txt": "openai>=1.3\n"}
NEW_CALL = CALL.replace("openai.ChatCompletion", "openai.OpenAI().chat.completions")


def test_old_code_under_a_current_pin_is_upgraded(tmp_path):
    outcome = run(tmp_path, {"app.py": ASK, "fetch.py": "import requests\n", **CURRENT_PIN})
    assert "openai.responses.create(" in texts(outcome)["app.py"]
    assert texts(outcome)["requirements.txt"] == "openai>=1.66.5\n"
    assert "old-sdk-repaired" in [finding.code for finding in outcome.sites[0].findings]


def test_an_old_call_among_current_code_changes_nothing_around_it(tmp_path):
    app = f"""\
import openai
from openai import APIError, OpenAI

try:
    reply = {CALL}) if input() else {NEW_CALL})
    print(reply.choices[0].message.content or "", openai.api_key)
except APIError:
    print("failed")
"""
    outcome = run(tmp_path, {"app.py": app, **CURRENT_PIN})
    written = texts(outcome)["app.py"]
    assert [site.how for site in outcome.sites] == ["in-place", "in-place"]
    assert written.startswith("import openai\nfrom openai import APIError, OpenAI\n\ntry:")
    assert written.endswith('openai.api_key)\nexcept APIError:\n    print("failed")\n')


@pytest.mark.parametrize(
    "code",
    [
        f"if openai.__version__ < '1':\n    {CALL})\nelse:\n    {NEW_CALL})",
        f"if not hasattr(openai, 'chat'):\n    {CALL})",
        f"from importlib.metadata import version\nif version('openai') < '1':\n    {CALL})",
        f"try:\n    from openai import OpenAI\nexcept ImportError:\n    {CALL})",
        f"def new():\n    {NEW_CALL})\ntry:\n    {CALL})\nexcept Exception:\n    new()",
        f"openai.api_base = 'https://llm.example'\n{CALL})\nopenai.models.list()",
        f"openai.base_url = 'https://llm.example'\n{CALL}, api_key='k')",
        f"try:\n    {CALL})\n    openai.models.list()\nexcept openai.error.Timeout:\n    pass",
    ],
)
def test_an_old_call_under_a_current_pin_stays_if_reviving_it_is_unsure(tmp_path, code):
    outcome = run(tmp_path, {**other(code), **CURRENT_PIN}, allow=frozenset({"custom-endpoint"}))
    (site,) = (site for site in outcome.sites if site.route == "legacy")
    assert (site.status, site.findings[0].code) == ("manual", "old-sdk-feature")
    assert "openai.ChatCompletion.create(" in texts(outcome).get("other.py", code)


def test_a_package_that_came_with_the_old_sdk_is_listed(tmp_path):
    written = texts(run(tmp_path, {"app.py": ASK, "fetch.py": "import requests\n", **PIN}))
    assert written["requirements.txt"] == "openai==1.66.5\nrequests\n"


def test_one_script_on_azure_does_not_take_the_base_url_of_another(tmp_path):
    azure = other("""
        openai.api_type = "azure"
        openai.api_base = "https://eu.openai.azure.com"
        openai.api_version = "2025-03-01-preview"
        """)
    app = ASK.replace("\n\n", '\nopenai.api_base = "https://llm.example/v1"\n', 1)
    written = texts(run(tmp_path, {"app.py": app, **azure}, allow_host=frozenset({"llm.example"})))
    assert 'openai.base_url = "https://llm.example/v1/"' in written["app.py"]
    assert "openai.azure_endpoint =" in written["other.py"]


def test_a_key_that_tells_two_endpoints_apart_is_still_tested(tmp_path):
    either = other(f"""
        reply = {CALL}) if input() else openai.Completion.create(model="davinci-002", prompt="Hi")
        choice = reply["choices"][0]
        print(choice["message"]["content"] if "message" in choice else choice.get("text"))
        """)
    written = texts(run(tmp_path, {"app.py": ASK, **either}))["other.py"]
    assert "choice = reply.choices[0].to_dict()" in written
    assert 'if "message" in choice else choice.get("text")' in written


def test_a_file_with_a_bom_and_crlf_migrates_alike(tmp_path):
    app = handlers("RateLimitError")["other.py"].replace("openai\n", "openai.error\n", 1)
    plain = texts(run(tmp_path, {"app.py": app}))["app.py"]
    outcome = run(tmp_path, {"app.py": "\ufeff" + app.replace("\n", "\r\n")})
    assert "\nopenai.max_retries = 0\n" in plain
    assert texts(outcome)["app.py"] == "\ufeff" + plain.replace("\n", "\r\n")
    assert outcome.sites[0].place.line == 3


@pytest.mark.parametrize(
    "app",
    [
        f"import os, openai; limit = 1\n{CALL})\n",
        f"import openai  # the SDK\n{CALL})\n",
        f"def ask():\n\timport openai\n\t{CALL})\n",
    ],
)
def test_the_old_variable_is_copied_on_lines_of_its_own(tmp_path, app):
    written = texts(run(tmp_path, {"app.py": app}))["app.py"]
    assert app.split("\n")[0] + "\n" in written and "\t " not in written
    assert written.index('environ["OPENAI_API_BASE"]\n') < written.index("responses.create")


@pytest.fixture
def little_effort(monkeypatch):
    monkeypatch.setattr(passes, "MOST_EFFORT", 5_000)
    monkeypatch.setattr(first_step, "_EFFORT_FOR_A_BYTE", 0)


LONG = "    size = len(str(1))\n" * 1_000


def test_a_file_that_names_openai_only_in_strings_is_not_analysed(tmp_path, little_effort):
    robot = f"def observe(kind='openai'):\n{LONG}"
    assert run(tmp_path, {"app.py": ASK, "robot.py": robot, **PIN}).sites[0].status == "rewritten"


@pytest.mark.parametrize(
    ("more", "code"), [({}, "too-far"), (other("import llama_index"), "old-sdk-feature")]
)
def test_a_unit_that_spreads_too_far_has_a_verdict(tmp_path, little_effort, more, code):
    outcome = run(tmp_path, {"app.py": ASK.replace("    chat =", f"{LONG}    chat ="), **more})
    (site,) = outcome.sites
    assert (outcome.changes, site.status) == ((), "manual")
    assert [finding.code for finding in site.findings] == [code]
