"""A host, a model or a setting is found however the program spells it."""

import pytest

from support.programs import migrate

PROGRAM = """\
import os
from urllib.parse import urljoin

from openai import AzureOpenAI, OpenAI

{setup}
reply = {client}.chat.completions.create(model={model}, messages=[])
print(reply.choices[0].message.content)
"""
URL = "https://gateway.example/v1"


def blockers(setup="", client="OpenAI()", model='"gpt-5.5"', files=(), flags=()):
    """The code and flag of each finding that keeps the call."""
    main = PROGRAM.format(setup=setup, client=client, model=model)
    report = migrate({"main.py": main, **dict(files)}, *flags).report
    stays = report["sites"][0]["status"] != "rewritten"
    return {(finding["code"], finding["flag"]) for finding in report["findings"] if stays}


CUSTOM = {("custom-endpoint", "--allow custom-endpoint")}


@pytest.mark.parametrize(
    "setup",
    [
        f'os.environ["OPENAI_BASE_URL"] = "{URL}"',
        f'os.environ |= {{"OPENAI_BASE_URL": "{URL}"}}',
        f'os.environ.update(dict(OPENAI_BASE_URL="{URL}"))',
        f'for name, value in [("OPENAI_BASE_URL", "{URL}")]:\n    os.environ[name] = value',
        f'"""Usage: OPENAI_BASE_URL={URL} python main.py"""',
        'for name in ["OPENAI_BASE_URL"]:\n    os.environ[name] = input()',
        f'def put(k, v):\n    os.environ[k] = v\nput("OPENAI_BASE_URL", "{URL}")',
        f'class Env:\n    URL: str = "OPENAI_BASE_URL"\nos.environ[Env.URL] = "{URL}"',
    ],
)
def test_code_that_sets_the_base_url_blocks(setup):
    assert blockers(setup) == CUSTOM


@pytest.mark.parametrize(
    "setup",
    [
        'print(os.getenv("OPENAI_BASE_URL"), os.environ.get(\n    "OPENAI_BASE_URL"\n))',
        'if "OPENAI_BASE_URL" in os.environ:\n    del os.environ["OPENAI_BASE_URL"]',
        'os.environ["OPENAI_BASE_URL"] = "https://api.openai.com/v1"',
        f'# os.environ["OPENAI_BASE_URL"] = "{URL}"',
        'print("Set OPENAI_BASE_URL to use a proxy")',
    ],
)
def test_code_that_does_not_set_it_passes(setup):
    assert blockers(setup) == set()


@pytest.mark.parametrize(
    ("path", "text", "sets"),
    [
        (".env", f"export OPENAI_BASE_URL={URL}", True),
        ("config.json", f'{{"OPENAI_BASE_URL": "{URL}"}}', True),
        ("app.ini", f"[env]\nOPENAI_BASE_URL = {URL}", True),
        ("deploy/pod.yaml", f"env:\n  - name: OPENAI_BASE_URL\n    value: {URL}", True),
        ("Procfile", f"web: OPENAI_BASE_URL={URL} python main.py", True),
        ("Dockerfile", f"ENV OPENAI_BASE_URL {URL}", True),
        ("run.ps1", f'$env:OPENAI_BASE_URL = "{URL}"', True),
        (".env.example", f"# OPENAI_BASE_URL={URL}", True),
        (".env", "OPENAI_BASE_URL=\n# OPENAI_BASE_URL=https://api.openai.com/v1", False),
        ("config.json", '{"OPENAI_BASE_URL": null}', False),
        ("run.sh", "echo $OPENAI_BASE_URL is in use", False),
        ("README.md", f"OPENAI_BASE_URL={URL}", True),
        ("README.md", f"Set `OPENAI_BASE_URL` to your server, such as `{URL}`.", True),
        ("README.md", f"On `OPENAI_BASE_URL`, see [the guide]({URL}).", False),
    ],
)
def test_a_file_of_settings_is_read(path, text, sets):
    assert blockers(files={path: f"{text}\n"}) == (CUSTOM if sets else set())


@pytest.mark.parametrize(
    "url",
    [
        f'"{URL}/".rstrip("/")',
        '"https://%s/v1" % HOST',
        '"https://{}/{path}".format(HOST, path="v1")',
        '"https://HOST/v1".replace("HOST", HOST)',
        'urljoin("https://" + HOST, "/v1")',
        'str(f"https://{HOST.lower()}/v1")',
    ],
)
def test_a_host_in_the_source_is_no_custom_endpoint(url):
    client, flags = f"OpenAI(base_url={url})", ["--allow", "custom-endpoint"]
    found = blockers('HOST = "gateway.example"', client, flags=flags)
    assert found == {("other-host", "--allow-host gateway.example")}


def test_a_host_is_known_though_its_port_is_not():
    client = 'OpenAI(base_url=f"http://localhost:{input()}/v1")'
    assert blockers(client=client) == {("other-host", "--allow-host localhost")}


FACTORY = f"""\
def make(provider):
    if provider == "openai":
        return OpenAI()
    return OpenAI(base_url="{URL}")
"""


def test_a_client_that_no_argument_selects_does_not_count():
    assert blockers(FACTORY, 'make("openai")') == set()


def test_a_client_that_a_constant_of_the_module_could_select_counts():
    found = blockers(f'PROVIDER = "openai"\n{FACTORY}', "make(PROVIDER)")
    assert found == {("other-host", "--allow-host gateway.example")}


def test_a_deployment_and_a_model_from_one_argument_pass():
    main = f"""\
import sys
from openai import AzureOpenAI

class Bot:
    def __init__(self, name):
        self.client = {AZURE.format("name")}
        self.model = name

    def ask(self):
        return self.client.chat.completions.create(model=self.model, messages=[]).id

print(Bot(sys.argv[1]).ask(), Bot("small").ask())
"""
    assert migrate({"main.py": main}).report["summary"]["rewritten"] == 1


def test_a_model_is_followed_through_methods():
    model = 'os.getenv("MODEL", "O1-mini ").strip().lower()'
    assert blockers(model=model) == {("chat-only-model", "--allow routing")}


def test_an_old_azure_version_is_followed_through_methods():
    client = 'AzureOpenAI(api_version=os.getenv("VERSION", "2024-02-01").strip())'
    found = blockers(client=client, flags=["--allow", "custom-endpoint"])
    assert found == {("azure-version", "--allow azure-version")}


AZURE = 'AzureOpenAI(api_version="2025-04-01-preview", azure_deployment={})'
NAMED = "class Named:\n    def __init__(self, x):\n        self.name = f'd-{x}'"
NEED = "def need(name):\n    return os.environ[name]"
SWITCH = 'NAME = "a"\ndef switch():\n    global NAME\n    NAME = "b"\ndef now():\n    return NAME'


@pytest.mark.parametrize(
    ("setup", "deployment", "model"),
    [
        ('NAME = "a"', "NAME", '"a"'),
        ('NAME = os.getenv("D", "a")', "NAME", "NAME"),
        ('NAME = "a" if input() else "b"', "NAME", "NAME"),
        ("", 'os.environ["D"]', "os.getenv('D')"),
        (NEED, 'need("D")', 'need("D")'),
        ("from library import settings", "settings.name", "settings.name"),
        ("import json\nc = json.loads(input())", 'c["azure"]["d"]', "c['azure']['d']"),
        (
            "class S:\n    def __init__(self):\n        self.d = os.getenv('D', 'a')\ns = S()",
            "s.d",
            "s.d",
        ),
    ],
)
def test_a_deployment_that_is_the_model_passes(setup, deployment, model):
    assert blockers(setup, AZURE.format(deployment), model) == set()


@pytest.mark.parametrize(
    ("setup", "deployment", "model"),
    [
        (NEED, 'need("A")', 'need("B")'),
        ('def name(x):\n    return f"d-{x}"', 'name("a")', 'name("b")'),
        ('import random\nALL = ["a", "b"]', "random.choice(ALL)", "random.choice(ALL)"),
        ('ALL = ["a", "b"]', "ALL[0]", "ALL[1]"),
        ('ALL = [os.getenv("A")]\nALL.append(ALL[0] + "-2")', "ALL[0]", "ALL[-1]"),
        ("import json\nc = json.loads('1')\nd = c['d']\nc = json.loads('2')", "d", "c['d']"),
        (f"{SWITCH}\nfirst = now()\nswitch()", "first", "now()"),
        ("ALL = [name.strip() for name in input().split()]", "ALL[0]", "ALL[1]"),
        (f"{NAMED}\na, b = Named('a'), Named('b')", "a.name", "b.name"),
        ("def row(x):\n    return {'d': x}\na = row('a')\nb = row('b')", "a['d']", "b['d']"),
        ("", "input()", "input()"),
        ("def ask():\n    return input()", "ask()", "ask()"),
    ],
)
def test_a_deployment_that_may_differ_blocks(setup, deployment, model):
    assert blockers(setup, AZURE.format(deployment), model) == {
        ("azure-deployment", "--allow routing")
    }


GEMINI = "generativelanguage.googleapis.com"
VOUCHED = ["--allow", "custom-endpoint,unknown-client"]
FROM_SETTING = 'OpenAI(base_url=os.getenv("URL"))'
NEW_AZURE = 'AzureOpenAI(api_version="2025-04-01-preview", azure_endpoint={})'
OLD_AZURE = 'AzureOpenAI(api_version="2024-02-01")'
LACKS = {("other-host", None)}
OLD = {("azure-version", "--allow azure-version")}
OWN_SERVER = "from flask import Flask\n@Flask('a').post('/v1/chat/completions')\ndef chat(): ..."


@pytest.mark.parametrize(
    ("setup", "client", "files", "expected"),
    [
        ("", 'OpenAI(base_url=os.getenv("URL", "https://openrouter.ai/api/v1"))', {}, set()),
        (
            "",
            f'OpenAI(base_url=os.getenv("URL", "{URL}"))',
            {},
            {("other-host", "--allow-host gateway.example")},
        ),
        ("", FROM_SETTING, {".env.example": f"URL={URL}"}, set()),
        (
            "",
            FROM_SETTING,
            {"README.md": f"URL=https://{GEMINI}/v1"},
            {("other-host", f"--ignore-host {GEMINI}")},
        ),
        (
            f'os.environ.setdefault("OPENAI_BASE_URL", "https://{GEMINI}/v1")',
            "OpenAI()",
            {},
            {("other-host", f"--ignore-host {GEMINI}")},
        ),
        (
            "",
            FROM_SETTING,
            {".env.example": "URL=http://localhost:5000/v1", "server.py": OWN_SERVER},
            {("other-host", "--ignore-host localhost"), ("raw-url", None)},
        ),
        ("", 'AzureOpenAI(api_version=os.getenv("V"))', {".env.sample": "V=2024-02-01"}, OLD),
        ("", "AzureOpenAI()", {"compose.yml": "OPENAI_API_VERSION: 2024-10-21"}, OLD),
        ("", "AzureOpenAI()", {"compose.yml": "OPENAI_API_VERSION: 2025-04-01"}, set()),
        ("", NEW_AZURE.format('"https://models.inference.ai.azure.com"'), {}, LACKS),
        (f"from web import app\napp.state.llm = {OLD_AZURE}", "app.state.llm", {}, OLD),
        (f"from web import app\napp.config['llm'] = {OLD_AZURE}", "app.config['llm']", {}, OLD),
        (f"from web import s\ns.set('llm', {OLD_AZURE})", "s.get('llm')", {}, OLD),
        (f"import web\nv = web.Variable()\nv.set({OLD_AZURE})", "v.get()", {}, OLD),
        (f"from web import s\ns.set('other', {OLD_AZURE})", "s.get('llm')", {}, set()),
        (
            "class Own(AzureOpenAI):\n    def __init__(self):\n"
            "        super().__init__(api_version='2024-02-01')",
            "Own()",
            {},
            OLD,
        ),
    ],
)
def test_a_flag_hides_nothing_that_the_project_shows(setup, client, files, expected):
    assert blockers(setup, client, files=files, flags=VOUCHED) == expected


@pytest.mark.parametrize(
    ("client", "files", "expected"),
    [
        ('OpenAI(base_url=os.environ["E"] + "/openai/v1")', {}, CUSTOM),
        ('OpenAI(base_url=os.environ["AZURE_OPENAI_ENDPOINT"] + "/openai/v1")', {}, set()),
        ('OpenAI(base_url=f"https://{input()}.openai.azure.com/openai/v1/")', {}, set()),
        (
            'OpenAI(base_url=os.environ["E"] + "/openai/v1")',
            {".env.example": "E=https://<name>.openai.azure.com"},
            set(),
        ),
        ("OpenAI(provider=input())", {}, CUSTOM),
        (NEW_AZURE.format('os.environ["E"]'), {}, set()),
        (NEW_AZURE.format('os.environ["E"]'), {".env.example": f"E={URL}"}, CUSTOM),
        (NEW_AZURE.format(repr(URL)), {}, {("other-host", "--allow-host gateway.example")}),
    ],
)
def test_only_azures_hosts_are_azure(client, files, expected):
    assert blockers(client=client, files=files) == expected


EITHER = f'(OpenAI(base_url="https://{GEMINI}/v1") if input() else OpenAI())'


def test_a_host_without_responses_can_be_ignored_or_allowed():
    assert blockers(client=EITHER) == {("other-host", f"--ignore-host {GEMINI}")}
    main = {"main.py": PROGRAM.format(setup="", client=EITHER, model='"gpt-4o"')}
    for flag, note in (("--ignore-host", "ignored-host"), ("--allow-host", "other-host")):
        migration = migrate(main, flag, GEMINI)
        assert (
            migration.report["summary"]["rewritten"],
            migration.codes(),
        ) == (1, {note})


def test_a_call_with_no_other_host_stays_when_its_host_is_ignored():
    client = f'OpenAI(base_url="https://{GEMINI}/v1")'
    assert blockers(client=client, flags=["--ignore-host", GEMINI]) == LACKS


def test_a_tests_version_is_neither_a_deployments_nor_edited():
    setup = "def make(version):\n    return AzureOpenAI(api_version=version)"
    main = PROGRAM.format(setup=setup, client='make("2024-06-01")', model='"gpt-4o"')
    test = 'from main import make\ndef test_it():\n    assert make("2023-05-15")\n'
    after = migrate({"main.py": main, "test_main.py": test}, "--allow", "azure-version").files
    assert after["test_main.py"] == test
    assert 'make("2025-03-01-preview")' in after["main.py"]


@pytest.mark.parametrize(
    ("action", "expected"), [("connect", set()), ("ask", {"--allow stale-tests"})]
)
def test_a_host_of_a_test_counts_only_if_the_call_goes_there(action, expected):
    main = """\
from openai import OpenAI
def connect(url):
    return OpenAI(base_url=url)
def ask(url):
    return connect(url).chat.completions.create(model="gpt-5.5", messages=[]).id
ask("https://api.openai.com/v1")
"""
    test = f'import main\ndef test_it():\n    assert main.{action}("{URL}")\n'
    report = migrate({"main.py": main, "test_main.py": test}).report
    assert {finding["flag"] for finding in report["findings"]} == expected


ROUTING = ["--allow", "routing,custom-endpoint"]


@pytest.mark.parametrize(
    ("host", "flags", "outcome"),
    [
        ("openrouter.ai", ROUTING, "routed"),
        ("llm.example", ROUTING, "routed"),
        ("api.deepseek.com", ROUTING, "skipped"),
        ("openrouter.ai", ["--allow", "routing"], "skipped"),
        ("openrouter.ai", ["--allow", "custom-endpoint,adapters"], "skipped"),
        ("openrouter.ai", [*ROUTING, "--allow-host", "openrouter.ai"], "in-place"),
    ],
)
def test_a_call_whose_only_host_is_named(host, flags, outcome):
    main = PROGRAM.format(setup="", client=f'OpenAI(base_url="https://{host}/v1")', model='"m"')
    report = migrate({"main.py": main}, *flags).report
    assert (report["sites"][0].get("how") or report["sites"][0]["status"]) == outcome
    assert any(f"--allow-host {host}" in f"{f['flag']} {f['message']}" for f in report["findings"])


def test_a_word_among_the_settings_is_no_host():
    setup = 'values = {"debug": "false", "model": "glm-4.5-flash", **os.environ}\n'
    setup += 'url = "http://" + values[input()]'
    assert blockers(setup, "OpenAI(base_url=url)") == CUSTOM
    setup = 'url = os.getenv("URL") or "http://gateway/v1"'
    assert ("other-host", "--allow-host gateway") in blockers(setup, "OpenAI(base_url=url)")


@pytest.mark.parametrize(
    ("keep", "take"),
    [
        ('import contextvars\nbox = contextvars.ContextVar("api")\nbox.set({})', "box.get()"),
        ("import threading\nbox = threading.local()\nbox.api = {}", "box.api"),
        ('import registry\nregistry.put("api", {})', 'registry.take("api")'),
    ],
)
def test_a_resource_that_a_library_keeps_is_reported(keep, take):
    store = "from openai import OpenAI\n" + keep.format("OpenAI().chat.completions") + "\n"
    main = f'from store import *\nprint({take}.create(model="gpt-4o", messages=[]))\n'
    files = {"store.py": store, "main.py": main}
    migration = migrate(files, "--allow", "all")
    assert [site["status"] for site in migration.report["sites"]] == ["manual"]
    assert "method-escapes" in migration.codes() and migration.files["main.py"] == main


def test_messages_whose_class_declares_a_name_are_routed():
    setup = "import pydantic\nclass Turn(pydantic.BaseModel):\n    role: str\n    content: str\n"
    setup += "    name: str | None = None\nturn = Turn.model_validate_json(input())"
    main = PROGRAM.format(setup=setup, client="OpenAI()", model='"gpt-4o"')
    main = main.replace("messages=[]", "messages=[turn.model_dump()]")
    assert migrate({"main.py": main}, "--allow", "all").report["sites"][0]["how"] == "routed"


def test_a_name_that_only_some_callers_pass_is_routed():
    main = """\
import openai
def ask(**extra):
    chat = [{"role": "user", "content": "Hi", **extra}]
    print(openai.chat.completions.create(model="gpt-4o", messages=chat).choices[0].message.content)
ask()
ask(name="ann")
"""
    assert migrate({"main.py": main}, "--allow", "routing").report["sites"][0]["how"] == "routed"


OWN_CHAT = "self.chat = self.completions = self\n    def create(self, **options):\n        return 1"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (
            "pass\n    def __getattr__(self, name):\n        return getattr(OpenAI(), name)",
            "routed",
        ),
        ("self.chat = OpenAI().chat", "routed"),
        ("import groq\n        self.chat = groq.Groq().chat", "skipped"),
        (OWN_CHAT, "skipped"),
    ],
)
def test_a_proxy_of_the_sdks_client_is_routed(body, outcome):
    setup = f"class Own:\n    def __init__(self):\n        {body}"
    main = PROGRAM.format(setup=setup, client="Own()", model='"gpt-4o"')
    (site,) = migrate({"main.py": main}, "--allow", "all").report["sites"]
    assert (site.get("how") or site["status"]) == outcome
