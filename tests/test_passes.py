"""The size of a project changes no verdict, and a call that leads too far harms no other."""

import pytest

from migrate_responses import sites
from migrate_responses.plan import passes
from support.cases import case_name, case_paths, changed, read_case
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


def verdicts(migration):
    return [(site["status"], site.get("how")) for site in migration.report["sites"]]


@pytest.mark.parametrize("path", CASES, ids=case_name)
def test_the_shortest_glance_leads_to_the_same_changes(path, monkeypatch):
    monkeypatch.setattr(passes, "SMALL_PROJECT", 0)
    monkeypatch.setattr(passes, "GLANCES", (passes.Depth(0, 1), passes.Depth(0, 300)))
    case = read_case(path)
    migration = migrate(case.files, *case.words("flags"))
    assert changed(case.files, migration.files) == case.expected


@pytest.mark.parametrize("route", sites.NEEDLES)
def test_every_kind_of_site_fares_alike_in_a_large_project(route):
    """It takes the first few cases that the route migrates, so a new route needs a case."""
    compared = 0
    for case in map(read_case, CASES):
        if compared < 3 and any(
            sites.NEEDLES[route](case.files[name].encode())
            for name in case.expected
            if name in case.files
        ):
            small, large = (
                migrate(case.files | more, *case.words("flags")) for more in ({}, PADDING)
            )
            assert verdicts(large) == verdicts(small)
            assert large.files == small.files | PADDING
            compared += 1
    assert compared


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
