import io
import sys
from pathlib import Path

import pytest
from shell import DUMP, ENDPOINT, FAULT, KEY, MIXED, REWRITTEN, SEED, blocker, manual, outcome_of

from migrate_responses.outcome import Change, Outcome
from migrate_responses.report import Run, show
from migrate_responses.report.progress import ProgressBar
from migrate_responses.report.safe import mask
from migrate_responses.report.tally import Unlock, unlocks
from migrate_responses.settings import Settings


class Stream(io.TextIOWrapper):
    def __init__(self, terminal=False, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding, newline="")
        self.terminal = terminal

    def isatty(self):
        return self.terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode()


def shown(outcome, terminal=False, encoding="utf-8", **run):
    out, err = Stream(terminal, encoding), Stream(terminal, encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        patch.setenv("TERM", "xterm")
        patch.delenv("NO_COLOR", raising=False)
        show(outcome, Run(Path.cwd(), **run), "text")
    return out.text(), err.text()


def report(outcome, **run):
    return shown(outcome, **run)[1]


def test_one_cause_is_one_item_with_all_it_takes_to_act():
    text = report(MIXED)
    assert text.count("app/llm.py:3\n") == 1
    for part in (
        "(4 calls, 1 place)",
        '| client = OpenAI(base_url=cfg[url], api_key="sk-***")',
        "Via:   app/deps.py:8",
        "| return client",
        "Calls: app/calls.py:10, app/calls.py:11, app/calls.py:12, app/calls.py:13",
        "Why:  Many gateways",
        "Fix:  Check that every endpoint",
        "Flag:  --allow custom-endpoint",
    ):
        assert part in text


def test_the_most_urgent_comes_first_and_the_totals_add_up():
    text = report(MIXED)
    order = ["lab.ipynb:cell4:2", "[custom-endpoint]", "[whole-object]", "[kept]", "== Next"]
    assert sorted(order, key=text.index) == order
    assert "6 Chat Completions calls: 1 to rewrite, 4 manual, 1 skipped." in text
    assert "up to 3 more calls" in text
    assert "the 1 call that flags cannot free" in text


def test_flags_count_only_the_calls_that_they_free():
    assert unlocks(MIXED) == [Unlock(("--allow custom-endpoint",), 2), Unlock(("--drop seed",), 1)]
    assert unlocks(outcome_of(manual(1, ENDPOINT, SEED), manual(2, SEED, DUMP), manual(3))) == [
        Unlock(("--allow custom-endpoint", "--drop seed"), 1)
    ]


def test_suggested_commands_repeat_the_arguments():
    stop = blocker("unsupported-parameter", 2, "--drop stop")
    text = report(outcome_of(manual(1, SEED, stop), changed=True), arguments=("src",))
    assert "  migrate-responses src --write\n" in text
    assert "  migrate-responses src --drop seed,stop\n" in text


def test_two_hundred_calls_make_a_short_narrow_report():
    causes = [
        blocker("whole-object", line, source="x = '漢字' + y" * 30)._replace(
            message=f"{line} " * 40
        )
        for line in range(200)
    ]
    text = report(outcome_of(*(manual(line, causes[line], ENDPOINT) for line in range(200))))
    assert "197 more places" in text
    assert len(text.splitlines()) < 90
    assert max(len(line.encode("gbk")) for line in text.splitlines()) <= 80


def test_checks_that_source_cannot_show_follow_a_write():
    diff, text = shown(MIXED, written=True)
    assert diff == ""
    for part in ("1 rewritten", "gateway.example", 'curl "$BASE_URL/', "permission", "tool calls"):
        assert part in text
    assert "curl" not in report(MIXED)
    assert "curl" not in report(outcome_of(REWRITTEN._replace(host=None)), written=True)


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
    assert report(Outcome()) == "No Chat Completions calls found.\n"
    text = report(outcome_of(loose=(finding,)))
    assert finding.code in text
    assert "No Chat Completions" not in text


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
