"""The size of a project changes no verdict, and a call that leads too far harms no other."""

from itertools import islice

import pytest

from migrate_responses import sites
from migrate_responses.checks import faults
from migrate_responses.files.project import Project
from migrate_responses.flow.core.budget import Budget
from migrate_responses.flow.graph import Graph
from migrate_responses.migrate import migrate as migrate_project
from migrate_responses.plan import passes
from migrate_responses.sdk import needles
from migrate_responses.settings import Settings
from migrate_responses.sites.sdk import ROUTE
from support.cases import case_name, case_paths, changed, read_case, sampled
from support.programs import migrate

CASES = [path for path in case_paths() if path.parent.name not in ("basics", "layout")]
PADDING = {"padding.py": "# This line only takes up room.\n" * (passes.SMALL_PROJECT // 30)}
CALL = "OpenAI().chat.completions.create(model='gpt-5', messages={}).choices[0].message.content"
HI = "[{'role': 'user', 'content': 'Hi'}]"
WIDE = {
    "alone.py": "from openai import OpenAI\n" + CALL.format(HI),
    "wide.py": "from openai import OpenAI\ndef ask(turns):\n    return " + CALL.format("turns"),
    "relay.py": "from wide import ask\nsend = ask\n",
    **{f"user_{number}.py": f"from relay import send\nsend({HI})\n" for number in range(200)},
}
NEEDLES = sites.NEEDLES | {"legacy": needles.may_use_the_old_sdk}


def migrate_case(case, more=None):
    return migrate(case.files | (more or {}), *case.words("flags"))


def may_use(case, route):
    return case.header["expect"] == "migrate" and NEEDLES[route](
        "".join(case.files.values()).encode()
    )


def is_migrated_by(migration, route):
    """A route that serves several libraries reports each under the library's name."""
    others = NEEDLES.keys() - {route}
    rewritten = (site for site in migration.report["sites"] if site["status"] == "rewritten")
    return any(site["route"] not in others for site in rewritten)


def verdicts(migration):
    return [(site["status"], site.get("how")) for site in migration.report["sites"]]


@pytest.mark.parametrize("path", sampled(CASES, 6), ids=case_name)
def test_the_shortest_glance_leads_to_the_same_changes(path, monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1), passes.Depth(0, 300)))
    case = read_case(path)
    migration = migrate(case.files, *case.words("flags"))
    assert changed(case.files, migration.files) == case.expected


@pytest.mark.parametrize("route", NEEDLES)
def test_every_kind_of_site_fares_alike_in_a_large_project(route):
    """It takes the first cases that the route migrates, so a new route needs a case."""
    cases = (read_case(path) for path in [*CASES, *case_paths(needs=True)])
    migrations = ((case, migrate_case(case)) for case in cases if may_use(case, route))
    own = (each for each in migrations if is_migrated_by(each[1], route))
    compared = list(islice(own, 4))
    assert compared
    for case, small in compared:
        large = migrate_case(case, PADDING)
        assert verdicts(large) == verdicts(small)
        assert large.files == small.files | PADDING


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("", ("manual", None)),
        ("--allow adapters", ("rewritten", "converted")),
        ("--allow routing", ("rewritten", "routed")),
        ("--allow all", ("rewritten", "routed")),
    ],
)
def test_a_call_past_the_limit_takes_another_way_and_spares_the_others(flags, verdict, monkeypatch):
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1),))
    monkeypatch.setattr(passes, "FIRST_EFFORT", 3_000)
    monkeypatch.setattr(passes, "MOST_EFFORT", 3_000)
    migration = migrate(WIDE, *flags.split())
    assert verdicts(migration) == [("rewritten", "in-place"), verdict]
    assert "too-far" in migration.codes()


def test_the_limit_grows_with_the_callers_of_a_wrapper(monkeypatch):
    monkeypatch.setattr(passes, "FIRST_EFFORT", 3_000)
    monkeypatch.setattr(passes, "MOST_EFFORT", 3_000)
    callers = {name: f"from wide import ask\nask({HI})\n" for name in WIDE if "user" in name}
    assert set(verdicts(migrate(WIDE | callers))) == {("rewritten", "in-place")}


def test_a_lack_of_memory_is_a_finding_and_changes_nothing(monkeypatch, tmp_path):
    def refuse(*_):
        raise MemoryError

    monkeypatch.setattr(Graph, "layers", refuse)
    (tmp_path / ".git").mkdir()
    (tmp_path / "alone.py").write_text(WIDE["alone.py"])
    outcome = migrate_project(Project([tmp_path]), Settings())
    assert [finding.code for finding in outcome.findings] == ["out-of-memory"]
    assert not outcome.changes


@pytest.mark.parametrize("name", ["main.py", "test_live.py"])
def test_a_call_is_reported_even_if_a_glance_finds_no_use_of_it(name, monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    uses = Graph.uses

    def only_in_full(graph, *arguments):
        graph.budget.is_cut |= graph.budget.is_glance
        return [] if graph.budget.is_glance else uses(graph, *arguments)

    monkeypatch.setattr(Graph, "uses", only_in_full)
    found = verdicts(migrate({name: WIDE["alone.py"]}))
    assert found == [("rewritten", "in-place")]


def test_a_kept_call_stays_even_if_no_glance_saw_it(monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1),))
    monkeypatch.setattr(passes, "MOST_EFFORT", -(10**6))
    calls = [CALL.format(HI)] * 11 + [CALL.format(HI) + "  # migrate-responses: keep"]
    files = {"main.py": "\n".join(["from openai import OpenAI", *calls])}
    found = verdicts(migrate(files, "--allow", "routing"))
    assert found == [("rewritten", "routed")] * 11 + [("skipped", None)]


@pytest.mark.parametrize(
    ("starter", "action"),
    [
        ("from app import ask\nHANDLERS.append(ask)\n", "server.get('/')"),
        (
            "from app import ask\ndef run():\n    ask()\nif __name__ == '__main__':\n    run()\n",
            "from starter import run; run()",
        ),
    ],
    ids=["a module that a framework loads", "a script that a test imports"],
)
def test_a_double_is_found_among_many_tests_if_any_can_run_the_call(starter, action):
    post = (
        "import requests\ndef ask():\n"
        "    url = 'https://api.openai.com/v1/chat/completions'\n"
        f"    reply = requests.post(url, json={{'model': 'gpt-5', 'messages': {HI}}}).json()\n"
        "    return reply['choices'][0]['message']['content']\n"
    )
    test = (
        "from unittest.mock import patch\nimport server\n@patch('requests.post')\n"
        "def test_page(post):\n"
        "    post.return_value.json.return_value = {'choices': [{'message': {'content': 'x'}}]}\n"
        f"    {action}\n"
    )
    files = {"app.py": post, "test_page.py": test, "test_bulk.py": PADDING["padding.py"]}
    migration = migrate(files | {"starter.py": starter})
    assert verdicts(migration) == [("rewritten", "in-place")]
    assert "choices" not in migration.files["test_page.py"]


@pytest.mark.parametrize("flags", ["", "--allow routing"])
def test_a_call_is_not_skipped_for_the_only_client_that_a_glance_saw(flags, monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1_000),))
    files = {
        "bot.py": "from groq import Groq\ndef ask(client=Groq()):\n"
        f"    client.chat.completions.create(model='gpt-5', messages={HI})\nask()\n",
        "main.py": "from openai import OpenAI\nfrom bot import ask\nask(OpenAI())\n",
    }
    expected = ("rewritten", "routed") if flags else ("manual", None)
    assert verdicts(migrate(files, *flags.split())) == [expected]


def test_a_default_host_is_not_taken_for_the_only_one(monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1_000),))
    monkeypatch.setattr(passes, "LAST_GLANCE", passes.Depth(0, 300))
    monkeypatch.setattr(passes._LargeProject, "_worth_spending", lambda *_: 10)
    files = {
        "bot.py": "from openai import OpenAI\ndef ask(url):\n"
        "    client = OpenAI(base_url=url or 'https://api.deepseek.com')\n"
        f"    client.chat.completions.create(model='gpt-5', messages={HI})\n",
        "relay.py": "from bot import ask\ndef relay(url):\n    ask(url)\n" + "    print(1)\n" * 50,
        "main.py": "from relay import relay\nrelay(input())\n",
    }
    found = verdicts(migrate(files, "--allow", "routing,custom-endpoint"))
    assert found == [("rewritten", "routed")]


def test_a_rule_that_goes_round_is_stopped_and_spares_the_other_calls(monkeypatch):
    def goes_round(context, site):
        while context.tree.source(site.node).path == "wide.py":
            context.graph.origins(site.node)
        yield from ()

    monkeypatch.setitem(ROUTE.rules, "in-place", (*ROUTE.rules["in-place"], goes_round))
    migration = migrate({name: WIDE[name] for name in ("alone.py", "wide.py", "user_0.py")})
    assert verdicts(migration) == [("rewritten", "in-place"), ("manual", None)]
    assert "too-far" in migration.codes()


@pytest.mark.parametrize(
    ("first", "step", "client", "keywords"),
    [
        ("'https://api.openai.com'", "x = f'{x}/'", "base_url=x", ""),
        ("100", "x = x + x", "", "max_tokens=x"),
        ("'Hi'", "x = x + x", "", "user=x"),
        ("'a'", "x = json.load(open(x, x))['next']", "base_url=x['url']", ""),
    ],
    ids=["a URL", "a limit", "a text", "a settings file"],
)
def test_a_value_that_is_made_from_many_others_is_not_too_far(first, step, client, keywords):
    steps = "".join(f"if input() == '{number}':\n    {step}\n" for number in range(40))
    call = f"OpenAI({client}).chat.completions.create(model='gpt-5', messages={HI}, {keywords})"
    source = f"import json\nfrom openai import OpenAI\nx = {first}\n{steps}{call}\n"
    migration = migrate({"main.py": source}, "--allow", "custom-endpoint")
    assert verdicts(migration) == [("rewritten", "in-place")]


def test_routing_takes_over_where_a_better_way_is_not_worth_its_effort(monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1),))
    monkeypatch.setattr(passes._LargeProject, "_worth_spending", lambda *_: 100)
    assert verdicts(migrate(WIDE, "--allow", "routing")) == [("rewritten", "routed")] * 2
    assert verdicts(migrate(WIDE)) == [("rewritten", "in-place")] * 2


@pytest.mark.parametrize(
    ("folder", "more"),
    [
        ("src", {}),
        ("backend", {"backend/pyproject.toml": "[project]\nname = 'backend'\n"}),
        ("backend", {"pytest.ini": "[pytest]\npythonpath = backend\n"}),
        ("backend", {"tools/paths.py": "import sys\nsys.path.insert(0, str(ROOT / 'backend'))\n"}),
    ],
    ids=["src", "packaged", "pythonpath", "sys.path"],
)
def test_a_reader_is_found_through_a_folder_on_the_path_that_has_an_init(folder, more):
    call = f"OpenAI().chat.completions.create(model='gpt-5', messages={HI})"
    files = {
        f"{folder}/__init__.py": "",
        f"{folder}/llm.py": f"from openai import OpenAI\ndef ask():\n    return {call}\n",
        "tools/show.py": "from llm import ask\nprint(ask().choices[0].message.content)\n",
    }
    assert "ask().output_text" in migrate(files | more).files["tools/show.py"]


@pytest.fixture
def effort(monkeypatch):
    """All that the graphs spend on the migration of some files."""
    spent, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda self, n: (spent.append(n), spend(self, n)))

    def of(files):
        spent.clear()
        migrate(files)
        return sum(spent)

    return of


def test_the_effort_grows_in_line_with_the_calls_that_share_a_history(effort):
    turn = "def turn_{}(text):\n    chat.append({{'role': 'user', 'content': text}})\n    {}\n"

    def for_a_call(count):
        turns = (turn.format(number, CALL.format("chat")) for number in range(count))
        source = "".join(["from openai import OpenAI\nchat = []\n", *turns])
        return effort({"main.py": source}) / count

    assert for_a_call(150) < 1.1 * for_a_call(30)


def test_a_fake_does_not_lead_to_all_the_code_that_uses_its_names(effort):
    files = {
        "app.py": "def ask(client):\n    return " + CALL.format(HI).replace("OpenAI()", "client"),
        "main.py": "from app import ask\nfrom openai import OpenAI\nask(OpenAI())\n",
        "test_app.py": "from types import SimpleNamespace as NS\nfrom app import ask\n"
        "class Completions:\n    def create(self, **_):\n"
        "        return NS(choices=[NS(message=NS(content='Hello'))])\n"
        "def test_it():\n    assert ask(NS(chat=NS(completions=Completions()))) == 'Hello'\n",
    }
    others = {f"shop/{n}.py": "def order(orders):\n    orders.create()\n" for n in range(100)}
    assert verdicts(migrate(files | others)) == [("rewritten", "in-place")]
    assert effort(files | others) == effort(files)


@pytest.mark.parametrize(
    "setting_up", ["request.cls.driver = Driver()", "request.config.register([Driver])"]
)
def test_a_helper_of_the_tests_is_found_by_name_once_it_is_out_of_sight(setting_up):
    call = f"OpenAI().chat.completions.create(model='gpt-5', messages={HI})"
    files = {
        "app.py": f"from openai import OpenAI\ndef ask():\n    return {call}\n",
        "conftest.py": "import pytest\nfrom app import ask\n"
        "class Driver:\n    def send(self):\n        return ask()\n"
        f"Driver().send()\n@pytest.fixture\ndef driver(request):\n    {setting_up}\n",
        "test_app.py": "class TestApp:\n    def test_it(self):\n"
        "        assert self.driver.send().usage.prompt_tokens\n",
    }
    assert verdicts(migrate(files)) == [("manual", None)]


def test_calls_that_lead_too_far_for_the_search_for_faults_cost_less_and_less(effort, monkeypatch):
    monkeypatch.setattr(faults, "_MOST_REACHED", 4_000)
    monkeypatch.setattr(faults, "_LEAST_REACHED", 100)
    call = "    OpenAI().responses.create(model='gpt-5', input=turns)\n"

    def with_calls(count):
        source = "from openai import OpenAI\ndef ask(turns):\n" + call * count
        return effort(WIDE | {"alone.py": "", "wide.py": source})

    assert 4_000 < with_calls(1) < with_calls(8) < 4 * with_calls(1)


def test_a_call_is_checked_for_faults_in_a_new_glance_too(monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1_000),))
    monkeypatch.setattr(faults, "_TANGLED", 0)
    call = CALL.format(HI).replace("OpenAI()", "OpenAI(base_url='https://api.deepseek.com')")
    files = WIDE | {"alone.py": f"from openai import OpenAI\n{call}"}
    migration = migrate(files, "--allow", "routing")
    assert verdicts(migration)[0] == ("skipped", None)
    assert "internal-error" not in migration.codes()


def test_a_field_that_is_looked_for_with_in_is_optional():
    call = "OpenAI(base_url=os.environ['URL']).chat.completions.create"
    code = (
        f"import os\nfrom openai import OpenAI\nreply = {call}(model='gpt-5', messages={HI})\n"
        "for choice in reply.choices:\n    if 'text' in choice:\n        print(choice.text)\n"
    )
    ((status, _),) = verdicts(migrate({"app.py": code}, "--allow", "all"))
    assert status == "rewritten"
