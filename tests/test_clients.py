"""Calls in unusual spellings, the code that watches them, and Azure's deployments."""

import pytest

from support.programs import migrate

ARGUMENTS = '(model="gpt-4o", messages=[]).id'
CLIENT = "import httpx, openai\nfrom openai import OpenAI\nclient = OpenAI()\n"
CLASSES = "from openai.resources.chat.completions import AsyncCompletions, Completions\n"


def outcome(main, files=()):
    """The status of the only call, the codes, and the new text."""
    migration = migrate({"main.py": main + "\n", **dict(files)})
    (site,) = migration.report["sites"]
    return site["status"], migration.codes(), migration.files["main.py"]


@pytest.mark.parametrize(
    ("setup", "callee", "new"),
    [
        ("from openai import chat\n", "chat.completions.create", "import responses\nprint(resp"),
        ("from openai import chat as c\n", "c.completions.create", "print(responses.create("),
        (
            CLIENT,
            "client.chat.with_raw_response.completions.create",
            "responses.with_raw_response.",
        ),
        (CLIENT, "client.chat.\n    completions.\n    create", "responses."),
        (CLIENT, "client . chat . completions . create", "responses . create"),
        (CLIENT, "client.chat.  # why\n    completions.create", "# why"),
    ],
)
def test_a_call_is_migrated_in_any_spelling(setup, callee, new):
    tail = ARGUMENTS.replace(".id", ".headers") if "raw" in callee else ARGUMENTS
    status, _, text = outcome(f"{setup}print({callee}{tail})")
    assert status == "rewritten"
    assert new in text


@pytest.mark.parametrize(
    "callee",
    [
        'getattr(client.chat, "completions").create',
        'getattr(getattr(client, "chat"), "completions").create',
        "getattr(client.chat.completions, input())",
        "Completions(client).create",
        'operator.attrgetter("chat.completions.create")(client)',
        "openai.resources.Chat(client).completions.create",
        "openai.resources.chat.Completions(client).create",
    ],
)
def test_a_call_without_a_rewrite_is_reported(callee):
    imports = "import operator\nfrom openai.resources.chat import Completions\n"
    status, codes, _ = outcome(f"{CLIENT}{imports}print({callee}{ARGUMENTS})")
    assert status == "manual"
    assert "cannot-rewrite" in codes


CALL = f"\nprint(client.chat.completions.create{ARGUMENTS})"
PATCH = "from unittest.mock import patch\n"


@pytest.mark.parametrize(
    "watcher",
    [
        "Completions.create = print",
        'setattr(Completions, "create", print)',
        'for each in (Completions, AsyncCompletions):\n    setattr(each, "create", print)',
        'for name in ("create", "parse"):\n    setattr(Completions, name, print)',
        "openai.resources.chat.completions.Completions.create = print",
        "client.chat.completions.create = print",
        "resource = client.chat.completions\nresource.create = print",
        "type(client.chat.completions).create = print",
        "client.chat.completions = input()",
        "def meter(c):\n    c.chat.completions.create = print\nmeter(client)",
        'import wrapt\nwrapt.wrap_function_wrapper("openai.resources.chat",'
        ' "Completions.create", print)',
        'import wrapt\nwrapt.wrap_function_wrapper(Completions, "create", print)',
        'import wrapt\nwrapt.wrap_function_wrapper(\n    module="openai", wrapper=print,\n'
        '    name="resources.chat.completions.Completions.create"\n)',
        f'{PATCH}patch("openai.resources.chat.completions.Completions.create", print).start()',
        f'{PATCH}patch.object(Completions, "create", print).start()',
        'def reprint(*_): ...\nreprint(\n    [Completions][0],  # [\n    name="create",\n)',
    ],
)
def test_a_patch_in_another_module_blocks(watcher):
    meter = f"{CLIENT}{CLASSES}{watcher}\n"
    status, codes, _ = outcome(f"from meter import client{CALL}", {"meter.py": meter})
    assert status == "manual"
    assert "watched-call" in codes


@pytest.mark.parametrize(
    "code",
    [
        "AsyncCompletions.create = print",
        "OpenAI().embeddings.create = print",
        "openai.x = 'create'",
    ],
)
def test_a_patch_of_something_else_does_not(code):
    assert outcome(f"{CLIENT}{CLASSES}{code}{CALL}")[0] == "rewritten"


HOOKED = 'client = OpenAI(http_client=httpx.Client(event_hooks={"response": [hook]}))'
ADDED = """\
http = httpx.Client()
http.event_hooks["request"].append(hook)
client = OpenAI(http_client=http)"""
SUBCLASS = """\
class Own(httpx.Client):
    def __init__(self):
        super().__init__(event_hooks={"request": [self.see]})
    def see(self, request):
        print(request.url.path)
client = OpenAI(http_client=Own())"""
TRANSPORT = """\
class Own(httpx.HTTPTransport):
    def handle_request(self, request):
        reply = super().handle_request(request)
        {}
        return reply
client = OpenAI(http_client=httpx.Client(transport=Own()))"""


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (f"def hook(r):\n    print(r.json())\n{HOOKED}", "manual"),
        (f"hook = lambda r: print(r.request.url.path)\n{HOOKED}", "manual"),
        (f"def hook(r):\n    print(r.content)\n{ADDED}", "manual"),
        (f"class M:\n    def see(self, r):\n        r.read()\nhook = M().see\n{HOOKED}", "manual"),
        (SUBCLASS, "manual"),
        (TRANSPORT.format("print(request.content)"), "manual"),
        (TRANSPORT.format("print(reply.read())"), "manual"),
        (f"def hook(r):\n    print(r.status_code, r.headers['a'])\n{HOOKED}", "rewritten"),
        (TRANSPORT.format("print(reply.status_code)"), "rewritten"),
        ("client = OpenAI(http_client=httpx.Client(verify=False))", "rewritten"),
    ],
)
def test_a_hook_blocks_if_it_sees_the_url_or_body(code, status):
    found, codes, _ = outcome(f"import httpx\nfrom openai import OpenAI\n{code}{CALL}")
    assert (found, "watched-call" in codes) == (status, status == "manual")


AZURE = 'AzureOpenAI(api_version="2025-04-01-preview", azure_deployment={})'
IMPORTS = "import os\nfrom openai import AzureOpenAI, OpenAI\n"
ASK = f"client.chat.completions.create{ARGUMENTS}"
BOT = f"""\
class Bot:
    def __init__(self, name):
        self.name = name
        self.client = {AZURE.format("name")}
    def ask(self):
        return self.{ASK}
print(Bot("a").ask(), Bot("b").ask())"""


def made_elsewhere(code):
    return f"from azure_client import client\nprint({ASK})", {"azure_client.py": IMPORTS + code}


@pytest.mark.parametrize(
    ("main", "files", "model"),
    [
        (f"client = {AZURE.format(repr('a'))}\nprint({ASK})", {}, "'a'"),
        (f"D = os.getenv('D')\nclient = {AZURE.format('D')}\nprint({ASK})", {}, 'D or "gpt-4o"'),
        (f"def f(d):\n    client = {AZURE.format('d')}\n    print({ASK})\nf('a')\nf('b')", {}, "d"),
        (BOT, {}, "self.name"),
        (*made_elsewhere(f"NAME = 'a'\nclient = {AZURE.format('NAME')}"), "NAME"),
        (*made_elsewhere("client = " + AZURE.format("os.environ['D']")), "os.environ['D']"),
    ],
)
def test_a_deployment_becomes_the_model(main, files, model):
    assert f"create(model={model}, " in outcome(IMPORTS + main, files)[2]


@pytest.mark.parametrize(
    "main",
    [
        f"client = {AZURE.format(repr('a'))} if input() else OpenAI()\nprint({ASK})",
        f"client = {AZURE.format(repr('a'))} if input() else {AZURE.format(2)}\nprint({ASK})",
        f"D = input()\nclient = {AZURE.format('D')}\nD = input()\nprint({ASK})",
        f"D = input()\nclient = {AZURE.format('D')}\ndef f(D):\n    print({ASK})\nf(1)",
        f"D = input()\nclient = {AZURE.format('D')}\ndef f():\n global D\n D = 'b'\nprint({ASK})",
        BOT.replace("    def ask", "    def rename(self):\n        self.name = 'c'\n    def ask"),
    ],
)
def test_a_deployment_that_the_call_cannot_name_blocks(main):
    assert outcome(IMPORTS + main)[:2] == ("manual", {"azure-deployment"})


def test_a_read_of_choices_is_a_fault_where_responses_is_imported():
    main = 'from openai import responses\nprint(responses.create(model="m", input="a").choices)\n'
    (finding,) = migrate({"main.py": main}).report["findings"]
    assert finding["severity"] == "fault"
