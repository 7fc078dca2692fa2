"""The glances at a large project change no verdict."""

import pytest

from migrate_responses.plan import passes
from support.cases import case_name, case_paths, changed, read_case
from support.programs import migrate

CASES = [path for path in case_paths() if path.parent.name not in ("basics", "layout")]


@pytest.mark.parametrize("path", CASES, ids=case_name)
def test_the_shortest_glance_leads_to_the_same_changes(path, monkeypatch):
    monkeypatch.setattr(passes, "_SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "_GLANCES", (passes.Depth(0, 1), passes.Depth(0, 300)))
    case = read_case(path)
    migration = migrate(case.files, *case.header.get("flags", "").split())
    assert changed(case.files, migration.files) == case.expected


def test_a_call_past_the_limit_is_left_and_the_others_migrate(monkeypatch):
    monkeypatch.setattr(passes, "_SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "_GLANCES", (passes.Depth(0, 1),))
    monkeypatch.setattr(passes, "MOST_EFFORT", 5_000)
    call = "OpenAI().chat.completions.create(model='gpt-5', messages={}).choices[0].message.content"
    files = {
        "alone.py": "from openai import OpenAI\n"
        + call.format("[{'role': 'user', 'content': 'Hi'}]"),
        "wide.py": "from openai import OpenAI\ndef ask(turns):\n    return " + call.format("turns"),
    }
    caller = "from wide import ask\nask([{'role': 'user', 'content': 'Hi'}])\n"
    migration = migrate(files | {f"user_{number}.py": caller for number in range(200)})
    assert [site["status"] for site in migration.report["sites"]] == ["rewritten", "manual"]
    assert "too-far" in migration.codes()
