import io
import sys
import tomllib
from pathlib import Path

import pytest
from shell import (
    DUMP,
    ENDPOINT,
    FAULT,
    KEPT,
    KEY,
    MIXED,
    REWRITTEN,
    SEED,
    blocker,
    manual,
    outcome_of,
)

from migrate_responses.outcome import Change, Finding, Outcome, Place, SiteVerdict
from migrate_responses.report import Run, show
from migrate_responses.report.flags import asks
from migrate_responses.report.progress import ProgressBar
from migrate_responses.report.safe import mask
from migrate_responses.report.tally import Unlock, unlocks
from migrate_responses.settings import ASSUMPTIONS, Settings


class Stream(io.TextIOWrapper):
    def __init__(self, terminal=False, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding, newline="")
        self.terminal = terminal

    def isatty(self):
        return self.terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode()


def shown(outcome, terminal=False, encoding="utf-8", columns="", **run):
    out, err = Stream(terminal, encoding), Stream(terminal, encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        patch.setenv("TERM", "xterm")
        patch.setenv("COLUMNS", columns)
        patch.delenv("NO_COLOR", raising=False)
        show(outcome, Run(Path.cwd(), **run), "text")
    return out.text(), err.text()


def report(outcome, **run):
    return shown(outcome, **run)[1]


def part(text, title):
    """A section as one line."""
    return " ".join(text.partition(f"== {title} ")[2].partition("\n== ")[0].split()[1:])


def gains(*sites, allow=()):
    return unlocks(outcome_of(*sites), Settings(allow=frozenset(allow)))


def note(code, flag=None, path="app/llm.py"):
    return Finding(code, "note", Place(path, 7), "Why.", flag=flag)


def moved(*findings, how="in-place"):
    return outcome_of(REWRITTEN._replace(findings=findings, how=how), changed=True)


def test_one_cause_is_one_item_with_all_it_takes_to_act():
    text = report(MIXED, verbose=True)
    assert text.count("app/llm.py:3\n") == 1
    for piece in (
        "(4 calls)",
        '| client = OpenAI(base_url=cfg[url], api_key="sk-***")',
        "Via:   app/deps.py:8",
        "| return client",
        "Calls: app/calls.py:10, app/calls.py:11, app/calls.py:12, app/calls.py:13",
        "Why:  Many gateways",
        "Fix:  Check that every endpoint",
        "Flag:  --allow custom-endpoint",
    ):
        assert piece in text


def test_the_plan_leads_and_its_rows_add_up():
    text = report(MIXED)
    order = [
        "== Plan",
        "6 Chat Completions calls: 1 to rewrite, 4 manual, 1 skipped.",
        "   1  Ready now: 1 in place",
        "  +2  --allow custom-endpoint\n      Be sure that every endpoint",
        "  +1  --drop seed",
        "   1  Left for a person\n      Besides the fixes below, that takes `--allow custom-",
        "   1  Skipped: 1 kept by a comment",
        "lab.ipynb:cell4:2",
        "[whole-object]",
        "== Next",
    ]
    assert sorted(order, key=text.index) == order
    assert "[custom-endpoint]" not in text
    assert "keep 1 call that no flag frees" in text


@pytest.mark.parametrize("name", ASSUMPTIONS)
def test_every_assumption_says_what_it_asks(name):
    assert len(list(asks([f"--allow {name}"]))) == 1


def test_the_plan_names_no_flag_that_another_makes_needless():
    text_only = blocker("unseen-messages", 1, "--allow text-history")
    dumped = DUMP._replace(flag="--allow adapters")
    sites = manual(1, text_only), manual(2, dumped, text_only)
    assert gains(*sites) == [Unlock(("--allow adapters",), 2)]
    assert gains(sites[0]) == [Unlock(("--allow text-history",), 1)]
    post = sites[0]._replace(route="http")
    assert Unlock(("--allow text-history",), 1) in gains(post, sites[1])


@pytest.mark.parametrize("flag", ["--allow-host a.io", "--ignore-host a.io", "--drop seed"])
def test_routing_is_offered_in_place_of_a_promise(flag):
    outcome = outcome_of(manual(1, blocker("other-host", 1, flag)))
    assert "--allow routing" in report(outcome)
    given = report(outcome, settings=Settings(allow=frozenset({"routing"})))
    assert "routing" not in part(given, "Plan")
    assert "routing" not in report(outcome_of(outcome.sites[0]._replace(route="http")))


def test_many_hosts_make_one_row_and_lines_that_fit():
    hosts = [f"api.provider-{number}.example" for number in range(9)]
    sites = (manual(1, blocker("other-host", 1, f"--allow-host {host}")) for host in hosts)
    text = report(outcome_of(*sites))
    assert "  +9  --allow-host" in text
    assert max(map(len, text.splitlines())) == 80
    assert all(part(text, "Next").count(host) >= 2 for host in hosts)


def test_a_cause_that_two_flags_lift_is_named_once():
    outcome = outcome_of(manual(1, ENDPOINT), manual(2, ENDPOINT._replace(flag="--allow routing")))
    assert report(outcome).count("app/llm.py:3") == 1
    verbose = report(outcome, verbose=True)
    assert verbose.count("app/llm.py:3") == 1
    assert "Flag:  --allow custom-endpoint or --allow routing" in verbose


def test_the_plan_says_when_it_is_an_estimate():
    site = manual(1, ENDPOINT)
    assert "estimate" not in part(report(outcome_of(site)), "Plan")
    sites = site._replace(is_glanced=True), manual(2, SEED)
    plan = part(report(outcome_of(*sites)), "Plan")
    assert all(words in plan for words in ("estimate", "+1 --drop seed", "+1? --allow custom"))


def test_routing_comes_after_the_flags_whose_calls_it_would_free_too():
    routed = blocker("unseen-options", 1, "--allow routing")
    text_only = blocker("unseen-messages", 3, "--allow text-history")
    sites = manual(1, routed), manual(2, routed), manual(3, text_only)
    assert gains(*sites) == [Unlock((text_only.flag,), 1), Unlock((routed.flag,), 2)]
    assert "stand in for `--allow text-history`" in part(report(outcome_of(*sites)), "Plan")


def test_the_plan_warns_that_two_flags_together_reach_named_hosts():
    host = manual(2, blocker("other-host", 2, "--allow-host a.example"))
    outcome = outcome_of(manual(1, ENDPOINT), host)
    assert "also route" not in part(report(outcome), "Plan")
    routing = Settings(allow=frozenset({"routing"}))
    assert "also route up to 1 call" in part(report(outcome, settings=routing), "Plan")


def test_fixes_that_differ_stand_under_their_findings():
    causes = [
        blocker("whole-object", n)._replace(message=f"Why {n}.", fix=f"Do {n}.") for n in (1, 2)
    ]
    text = report(outcome_of(*(manual(1, cause) for cause in causes)))
    order = ["Why 1.", "Fix: Do 1.", "Why 2.", "Fix: Do 2."]
    assert sorted(order, key=text.index) == order


def test_a_conversion_that_has_no_other_reason_is_shown():
    text = report(moved(note("adapter-added", "--allow adapters"), how="converted"))
    assert "[adapter-added]" in part(text, "Why calls are converted or routed")


def test_locks_are_refreshed_before_the_dependencies_are_reinstalled():
    steps = part(report(moved(note("lock-file")), written=True), "Next")
    assert steps.index("lock files") < steps.index("your tests")


def test_an_estimate_includes_routing_for_the_causes_that_were_not_seen():
    unknown = blocker("unknown-client", 2, "--allow unknown-client")
    site = manual(1, ENDPOINT, unknown)._replace(is_glanced=True)
    assert gains(site) == [Unlock((ENDPOINT.flag, "--allow routing"), 1)]
    unused = blocker("other-host", 3, "--ignore-host a.example")
    assert gains(site._replace(findings=(unused,))) == [Unlock(("--allow routing",), 1)]
    as_seen = [Unlock((ENDPOINT.flag, unknown.flag), 1)]
    assert gains(site, allow=["routing"]) == as_seen
    assert gains(site._replace(route="http")) == as_seen
    assert "routing" not in report(outcome_of(site._replace(route="http")))


def test_a_report_with_much_of_everything_keeps_to_two_screens_and_names_every_code():
    flagged = [
        blocker("other-host", n, f"--allow {name}") for n, name in enumerate(ASSUMPTIONS[:5])
    ]
    stuck = [blocker(code, 9) for code in ("whole-object", "cannot-rewrite", "chat-only-model")]
    notes = tuple(map(note, ("instructor", "crewai", "raw-url", "model-shutdown")))
    outcome = outcome_of(*(manual(1, cause) for cause in (*flagged, *stuck)), loose=notes)
    text = report(outcome)
    assert len(text.splitlines()) <= 64
    assert all(f"[{finding.code}]" in text for finding in (*stuck, *notes))


def test_the_settings_to_paste_keep_those_in_force():
    host = blocker("other-host", 1, '--allow-host a"b.example')
    outcome = outcome_of(manual(1, host, ENDPOINT, blocker("outside-paths", 1, "--whole-units")))
    text = report(outcome, settings=Settings(allow=frozenset({"adapters"})))
    table = text[text.index("[tool.") :].partition("\n3. ")[0]
    assert tomllib.loads(table)["tool"]["migrate-responses"] == {
        "allow": ["adapters", "custom-endpoint"],
        "allow-host": ['a"b.example'],
    }


def test_next_goes_from_probe_to_the_strict_check():
    steps = part(report(MIXED, arguments=("src", "--exclude", "old", "--strict")), "Next")
    order = [
        "migrate-responses probe URL --model MODEL",
        "--allow custom-endpoint --drop seed",
        "migrate-responses verify src --exclude old -- COMMAND",
        "migrate-responses src --exclude old --strict --write",
        "`migrate-responses-check`",
        "migrate-responses src --exclude old --check --strict",
    ]
    assert sorted(order, key=steps.replace("\\ ", "").index) == order
    assert "probe" not in report(moved())


def test_stale_doubles_and_ignored_branches_are_steps():
    stale = note("test-double", "--allow stale-tests", "tests/test_a.py")
    steps = part(report(moved(stale, note("ignored-host", "--ignore-host a.example"))), "Next")
    assert "real API: - tests/test_a.py:7: Why." in steps
    assert "that you ignore: - app/llm.py:7: Why." in steps


def test_a_routed_call_says_why_and_where_it_goes():
    settings = Settings(allow=frozenset({"routing"}), allow_host=frozenset({"a.example"}))
    text = report(moved(note("test-double", "--allow routing"), how="routed"), settings=settings)
    assert "1 routed" in text
    assert "at OpenAI, Azure from 2025-03-01 and a.example." in part(text, "Plan")
    assert "app/llm.py:7" in part(text, "Why calls are converted or routed")
    assert "Mend" not in text
    assert "custom-endpoint" not in text
    configured = moved(note("custom-endpoint", "--allow routing"), how="routed")
    assert "`--allow custom-endpoint` adds" in part(report(configured, settings=settings), "Plan")


def test_the_old_sdk_is_verified_in_its_own_environment():
    outcome = outcome_of(REWRITTEN._replace(route="legacy"), changed=True)
    assert "verify --old-venv FOLDER -- COMMAND" in report(outcome)


def test_notes_of_one_code_show_what_differs():
    said = ("Alpha ends.", "Alpha ends.", "Beta ends.")
    notes = (
        note("fine-tuned-model", path=f"{n}.py")._replace(message=m) for n, m in enumerate(said)
    )
    assert "0.py:7: Alpha ends. - 2.py:7: Beta ends. - also 1.py:7" in part(
        report(moved(*notes)), "Notes"
    )


def test_storing_is_explained_once():
    assert report(moved()).count("store=False") == 1
    assert "store=False" not in report(moved(), settings=Settings(store=True))


def test_strict_says_what_still_fails_it():
    skipped = (
        SiteVerdict(Place("a.py", 1), "skipped", (why,)) for why in (KEPT, note("other-host"))
    )
    outcome = outcome_of(*skipped, REWRITTEN, loose=(note("instructor"), note("assistants")))
    steps = part(report(outcome, check=True, settings=Settings(strict=True)), "Next")
    assert "Migrate or keep 1 skipped call and 1 use through instructor." in steps
    assert "Migrate or keep" not in report(outcome, check=True)


def test_flags_count_only_the_calls_that_they_free():
    assert gains(*MIXED.sites) == [
        Unlock(("--allow custom-endpoint",), 2),
        Unlock(("--drop seed",), 1),
    ]
    assert gains(manual(1, ENDPOINT, SEED), manual(2, SEED, DUMP), manual(3)) == [
        Unlock(("--allow custom-endpoint", "--drop seed"), 1)
    ]


def test_suggested_commands_repeat_the_arguments():
    stop = blocker("unsupported-parameter", 2, "--drop stop")
    text = report(outcome_of(manual(1, SEED, stop), changed=True), arguments=("src",))
    assert "  migrate-responses src --write\n" in text
    assert "  migrate-responses src --drop seed,stop\n" in text


@pytest.mark.parametrize("width", [60, 80, 140])
def test_two_hundred_calls_make_a_short_report_of_the_terminals_width(width):
    source, codes = "x = '漢字' + y" * 30, ("whole-object", "cannot-rewrite", *"abcdef")
    causes = [
        blocker(codes[line % 8], line, source=source)._replace(message=f"{line} " * 20)
        for line in range(200)
    ]
    outcome = outcome_of(*(manual(line, causes[line], ENDPOINT) for line in range(200)))
    text = report(outcome, columns=str(width))
    assert "more places" in text
    assert len(text.splitlines()) < 70
    assert max(len(line.encode("gbk")) for line in text.splitlines()) == width
    verbose = report(outcome, verbose=True)
    assert all(f"app/llm.py:{line}\n" in verbose for line in range(200))


def test_checks_that_source_cannot_show_follow_a_write():
    diff, text = shown(MIXED._replace(floors=(("openai", "1.98.0"),)), written=True)
    assert diff == ""
    assert "1 rewritten" in text
    for piece in ("`openai>=1.98.0`", "permission", "tool calls"):
        assert piece in part(text, "Next")
    assert "verify" not in text
    assert "permission" not in report(MIXED)


def test_a_check_names_the_pending_calls_instead_of_a_diff():
    diff, text = shown(MIXED, check=True)
    assert diff == ""
    assert "app/calls.py:50" in text


def test_only_a_flag_that_was_given_is_an_assumption():
    outcome = outcome_of(REWRITTEN._replace(findings=(SEED._replace(severity="note"),)))
    text = report(outcome, settings=Settings(drop=frozenset({"seed"})))
    assert "Assumptions used" in text
    assert "Fix:" not in text
    assert "Assumptions used" not in report(outcome)


@pytest.mark.parametrize(
    "finding", [FAULT, blocker("not-analysed"), DUMP._replace(severity="note")]
)
def test_no_all_clear_while_a_finding_remains(finding):
    assert report(Outcome(files_read=2)) == "No Chat Completions calls found in 2 files.\n"
    text = report(outcome_of(loose=(finding,))._replace(files_read=2))
    assert finding.code in text
    assert "No Chat Completions" not in text


def test_a_project_with_only_kept_calls_is_told_that_it_is_done():
    kept = SiteVerdict(Place("a.py", 1), "skipped", (KEPT,))
    assert "Nothing is left" in part(report(outcome_of(kept)), "Plan")
    for unfinished in (
        outcome_of(kept._replace(findings=(note("other-host"),))),
        outcome_of(kept, loose=(FAULT,)),
        outcome_of(kept, manual(2, SEED)),
    ):
        assert "Nothing is left" not in part(report(unfinished), "Plan")


def test_source_is_never_markup_or_a_command():
    source = "x[bold]y[/] \x1b[2J ##[error]z"
    finding = blocker("whole-object", source=source)._replace(message="::error::a\n::stop::b")
    for terminal in (False, True):
        text = report(outcome_of(manual(1, finding)), terminal=terminal)
        assert r"x[bold]y[/] \x1b[2J ## [error]z" in text
        assert not any(line.lstrip().startswith("::") for line in text.splitlines())
        assert ("\x1b[" in text) == terminal


def test_the_diff_is_exact_in_a_pipe_and_safe_on_a_terminal():
    line = f"a[red] = '{KEY}\x1b[2J é'\r\n"
    outcome = Outcome(changes=(Change("a.py", b"old\n", line.encode()),))
    assert shown(outcome, encoding="ascii")[0].endswith(f"-old\n+{line}")
    coloured = shown(outcome, terminal=True, encoding="ascii")[0]
    assert "\x1b[32m+a[red] = 'sk-***\\x1b[2J \\xe9'\x1b[0m\n" in coloured


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('OpenAI("{}")', KEY),
        ("OpenAI(api_key='{}')", "plain-Secret"),
        ('api_key: str = "{}"', "hunter2hunter2"),
        ('os.environ["AZURE_OPENAI_KEY"] = "{}"', "Zz9" * 28),
        ('os.getenv("OPENAI_API_KEY", "{}")', "abc.def.123"),
        ('os.getenv("OPENAI_API_KEY") or "{}"', "abc.def.123"),
        ('dict([("Authorization", "Bearer {}")])', "abc123def456"),
        ("https://{}@proxy.example/v1", "me:pw"),
        ("https://proxy.example/v1?api-key={}&x=1", "abc"),
        ("LLM_API_KEY={}", "abcd1234efgh"),
        ('connect(url, "{}")', "0123456789abcdef" * 2),
    ],
)
def test_keys_are_masked(template, secret):
    masked = mask(template.format(secret))
    assert masked.replace("sk-", "") == template.format("***")


@pytest.mark.parametrize(
    "text",
    [
        'OpenAI(api_key=os.environ["OPENAI_API_KEY"], base_url="https://a.example/v1")',
        'headers = {"Authorization": f"Bearer {key}"}',
        "run(task-scheduler, max_tokens=100000000, model=hf_model_name)",
        'sort_key = "created_at"',
        'pick("api_key", "base_url")',
    ],
)
def test_ordinary_code_is_not_masked(text):
    assert mask(text) == text


def test_the_progress_bar_waits_for_a_long_run_and_clears_up():
    stream = Stream()
    with ProgressBar(stream, iter([0.0, 0.5, 2.0]).__next__) as bar:
        bar.update(1, 10)
        assert stream.text() == ""
        bar.update(5, 10)
        assert stream.text().endswith("] 5/10")
    assert stream.text().endswith(" \r")
