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


def blockers(setup="", client="OpenAI()", model='"gpt-4o"', files=(), flags=()):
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
        (".env", f"OPENAI_BASE_URL=\n# OPENAI_BASE_URL={URL}", False),
        ("config.json", '{"OPENAI_BASE_URL": null}', False),
        ("run.sh", "echo $OPENAI_BASE_URL is in use", False),
        ("README.md", f"OPENAI_BASE_URL={URL}", False),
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
    assert blockers(model=model) == {("chat-only-model", None)}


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
        ("", 'os.getenv("D", "a")', 'os.getenv("D", "b")'),
        ('import random\nALL = ["a", "b"]', "random.choice(ALL)", "random.choice(ALL)"),
        ('ALL = ["a", "b"]', "ALL[0]", "ALL[1]"),
        ('ALL = [os.getenv("A")]\nALL.append(ALL[0] + "-2")', "ALL[0]", "ALL[-1]"),
        ("import json\nc = json.loads('1')\nd = c['d']\nc = json.loads('2')", "d", "c['d']"),
        (f"{SWITCH}\nfirst = now()\nswitch()", "first", "now()"),
        ("ALL = [name.strip() for name in input().split()]", "ALL[0]", "ALL[1]"),
        (f"{NAMED}\na, b = Named('a'), Named('b')", "a.name", "b.name"),
        (f"{NAMED}\na = Named('a')\nfirst = a.name\na.name = 'b'", "first", "a.name"),
        ("def row(x):\n    return {'d': x}\na = row('a')\nb = row('b')", "a['d']", "b['d']"),
        ("", "input()", "input()"),
        ("def ask():\n    return input()", "ask()", "ask()"),
    ],
)
def test_a_deployment_that_may_differ_blocks(setup, deployment, model):
    assert blockers(setup, AZURE.format(deployment), model) == {("azure-deployment", None)}
