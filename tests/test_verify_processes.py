"""`verify` in real processes: clients, children, installs, the guard and the end of a run."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from shell import COMMAND, PLAIN, lay_out, snapshot

from support.packages import python_with
from support.proof import commit

slow = pytest.mark.needs
# The user's own sitecustomize. It stands in for the system's connect and name lookup, which raise
# the same audit events, so that a request that gets past verify still goes nowhere.
SITECUSTOMIZE = """\
import builtins, socket, sys

builtins.CUSTOMISED = True
connect, resolve = socket.socket.connect, socket.getaddrinfo


def stub_connect(self, address):
    if address[0] == "127.0.0.1":
        return connect(self, address)
    sys.audit("socket.connect", self, address)
    raise SystemExit("got past the guard")


def stub_resolve(host, port, *rest, **named):
    if host == "127.0.0.1":
        return resolve(host, port, *rest, **named)
    sys.audit("socket.getaddrinfo", host, port, 0, 0, 0)
    raise SystemExit("got past the guard")


socket.socket.connect, socket.getaddrinfo = stub_connect, stub_resolve
"""
OLD = """\
import json, urllib.request

def ask(text):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]}
    url = "https://api.openai.com/v1/chat/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]
"""
# It loses store=False, so one pair of runs settles the matter.
NEW = """\
import json, urllib.request

def ask(text):
    body = {"model": "gpt-4o", "input": text}
    url = "https://api.openai.com/v1/responses"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
        return json.load(reply)["output"][0]["content"][0]["text"]
"""
STORED = [{"scenario": "answers", "what": "the request differs"}]
STORED[0]["diff"] = ["- store: false", "+ store: true"]


class Project:
    def __init__(self, folder):
        self.root, self.temporary = folder / "project", folder / "temporary"
        self.site = lay_out(folder / "site", {"sitecustomize.py": SITECUSTOMIZE})
        self.temporary.mkdir()
        self.programs = Path(sys.executable).parent
        self.path = [self.site, *filter(None, [os.environ.get("PYTHONPATH")])]

    def migrated_by_hand(self, files, module="llm.py"):
        commit(lay_out(self.root, files | {module: OLD}))
        lay_out(self.root, {module: NEW})

    def start(self, *arguments):
        programs = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": programs, "TMPDIR": str(self.temporary)}
        environment["PYTHONPATH"] = os.pathsep.join(map(str, self.path))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"text": True}
        command = [COMMAND, "verify", *arguments]
        return subprocess.Popen(command, cwd=self.root, env=environment, **pipes)

    def verify(self, *arguments, typed=""):
        before = snapshot(self.root)
        printed, errors = self.start("--format", "json", *arguments).communicate(typed)
        assert printed, errors
        assert (snapshot(self.root), list(self.temporary.iterdir())) == (before, [])
        return json.loads(printed)

    def finds_the_mistake(self, *command, at="llm.py"):
        report = self.verify("--against", "HEAD", "--", *command)
        calls = [(call["path"], call["line"], call["differences"]) for call in report["calls"]]
        assert calls == [(at, 6, STORED)], report
        return report


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_child_runs_the_copy_and_its_own_sitecustomize_behind_the_guard(project):
    main = """\
import os, socket, subprocess, sys

assert CUSTOMISED
for attempt in (
    lambda: socket.socket().connect(("192.0.2.1", 443)),
    lambda: socket.getaddrinfo("elsewhere.invalid", 443),
    lambda: open(open("where").read(), "w"),
):
    try:
        attempt()
    except OSError as error:
        print(error)
open("where", "w").close()
path = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
code = "import llm; assert CUSTOMISED; print(llm.ask('Hi'))"
subprocess.run([sys.executable, "-c", code], env={"PYTHONPATH": path}, check=True)
"""
    target = str(project.root / "main.py")
    project.migrated_by_hand({"main.py": main, "where": target}, "src/llm.py")
    project.path.append(project.root / "src")
    notes = project.finds_the_mistake(sys.executable, "main.py", at="src/llm.py")["notes"]
    assert notes[:2] == [
        "Connections were refused to: 192.0.2.1, elsewhere.invalid.",
        f"Writes to the project itself were refused: {target}.",
    ]


FINDER = """\
import importlib.util, sys

class Finder:
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {!r})

sys.meta_path.append(Finder)
"""


@slow
@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_editable_install_runs_the_copy(project, kind):
    files = {".gitignore": ".venv\n", "src/shop/__init__.py": ""}
    project.migrated_by_hand(files, "src/shop/llm.py")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"])
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    finder = FINDER.format(str(project.root / "src/shop/__init__.py"))
    entry = str(project.root / "src") if kind == "path" else "import shop_finder"
    lay_out(packages, {"shop.pth": entry + "\n", "shop_finder.py": finder})
    code = "from shop import llm; print(llm.ask('Hi'))"
    project.finds_the_mistake(".venv/bin/python", "-c", code, at="src/shop/llm.py")


@slow
def test_a_server_is_driven_by_its_client_though_its_route_is_chats(project):
    server = """\
import http.server, llm

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        text = llm.ask(self.rfile.read(2).decode())
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(text.encode())

server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
    client = """\
import sys, subprocess, urllib.request as web

port = int(subprocess.Popen([sys.executable, "server.py"], stdout=-1).stdout.readline())
print(web.urlopen(f"http://127.0.0.1:{port}/v1/chat/" + "completions", b"Hi").read())
"""
    project.migrated_by_hand({"server.py": server, "client.py": client})
    project.finds_the_mistake(sys.executable, "client.py")


def test_a_driver_beside_the_project_is_found(project):
    project.migrated_by_hand({})
    driver = "import sys\nsys.path[0] = ''\nimport llm\nllm.ask('Hi')\n"
    lay_out(project.root.parent, {"driver.py": driver})
    project.finds_the_mistake("python", "../driver.py")


def test_each_run_gets_the_input_and_the_port_of_a_server_that_left_the_group(project):
    server = """\
import socket, llm

server = socket.socket()
server.bind(("127.0.0.1", int(open("port").read())))
server.listen()
print(flush=True)
while True:
    with server.accept()[0] as caller:
        caller.sendall(llm.ask(caller.recv(9).decode()).encode())
"""
    client = """\
import socket, subprocess, sys

server = subprocess.Popen([sys.executable, "server.py"], stdout=-1, start_new_session=True)
server.stdout.readline()
caller = socket.create_connection(("127.0.0.1", int(open("port").read())))
caller.sendall(input().encode())
print(caller.makefile().read())
"""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    project.migrated_by_hand({"server.py": server, "client.py": client, "port": str(port)})
    report = project.verify("--against", "HEAD", "--", sys.executable, "client.py", typed="Hi\n")
    assert [call["differences"] for call in report["calls"]] == [STORED], report
    socket.create_server(("127.0.0.1", port)).close()  # no server is left on it


@slow
def test_a_source_without_bytecode_is_compiled_once_and_a_changed_one_again(project, tmp_path):
    log = tmp_path / "compiled"
    main = f"""\
import sys

def note(event, given):
    if event == "compile" and str(given[1]).endswith(("llm.py", "steady.py")):
        print(given[1].rpartition("/")[2], file=open({str(log)!r}, "a"))

sys.addaudithook(note)
import llm, steady
llm.ask("Hi")
"""
    project.migrated_by_hand({"main.py": main, "steady.py": "assert 1 is not 2\n"})
    assert project.finds_the_mistake(sys.executable, "main.py")["runs"] == 3
    assert log.read_text().split() == ["llm.py", "steady.py", "llm.py"]


@slow
def test_a_test_suite_passes_though_its_failures_quote_other_source(project):
    module = PLAIN.replace("print(", "def text():\n    return (").replace("Hi", "Hello")
    test = (
        "def test_text():\n    from llm import text\n    assert text().strip().endswith('all.')\n"
    )
    lay_out(project.root, {"llm.py": module, "test_llm.py": test, ".git/HEAD": ""})
    report = project.verify("--", sys.executable, "-m", "pytest")
    assert report["passed"], report


@slow
def test_an_sdk_before_1_is_named_and_serves_the_old_program(project):
    old_python = python_with(["openai==0.28.1"])
    main = """\
import asyncio, openai

turns = [{"role": "user", "content": "Hi"}]
print(openai.ChatCompletion.create(model="m", messages=turns).choices[0].message.content)
async def ask():
    return await openai.ChatCompletion.acreate(model="m", messages=turns)
reply = asyncio.run(ask())
print(reply.choices[0].message.content)
"""
    by_hand = """\
import asyncio, openai

print(openai.OpenAI().responses.create(model="m", input="Hi", store=False).output_text)
reply = asyncio.run(openai.AsyncOpenAI().responses.create(model="m", input="Hi", store=False))
print(reply.output_text)
"""
    commit(lay_out(project.root, {"main.py": main}))
    lay_out(project.root, {"main.py": by_hand})
    problem = project.verify("--against", "HEAD", "--", old_python, "main.py")["problem"]
    assert "runs on 0.28.1" in problem
    assert "pip install 'openai>=1.66.5'" in problem
    old_venv = str(Path(old_python).parents[1])
    report = project.verify("--against", "HEAD", "--old-venv", old_venv, "--", "python", "main.py")
    assert [call["verdict"] for call in report["calls"]] == ["same", "same"], report


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=slow)])
def test_an_interrupt_stops_the_command_and_removes_the_copy(project, tmp_path, number):
    project.migrated_by_hand({})
    mark = tmp_path / "pid"
    script = f"echo $$ > '{mark}.new'; mv '{mark}.new' '{mark}'; exec sleep 100"
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # in case it is ignored
    process = project.start("--against", "HEAD", "--", "sh", "-c", script)
    signal.signal(signal.SIGINT, handler)
    while not mark.exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(number)
    errors = process.communicate()[1]
    assert (process.returncode, list(project.temporary.iterdir())) == (2, [])
    assert "several times" in errors
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)


@slow
def test_the_example_passes(project):
    shutil.copytree(Path(__file__).parents[1] / "examples" / "support-bot", project.root)
    printed, _ = project.start("--", "python", "main.py").communicate()
    assert "same         support_bot/orders.py:21" in printed
    assert printed.endswith("Passed: 3 same, in 12 runs.\n")
