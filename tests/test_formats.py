import json
import os
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt
from shell import ENDPOINT, KEY, MIXED, blocker, manual, outcome_of

from migrate_responses.outcome import Finding, Outcome, Place
from migrate_responses.report import FORMATS, Run, render

MARKUP = "<b>x</b> [a](b) *y* ``z` 100%\n::error::boo ##[error]boo"
ODD = Finding("kept", "blocker", Place("a, b:[é].py", 1, None, MARKUP), MARKUP, MARKUP)


def rendered(outcome, form, root=None, **run):
    return render(outcome, Run(root or Path.cwd(), **run), form)


def test_json_has_the_documented_shape():
    document = json.loads(rendered(MIXED, "json"))
    assert document["summary"] == {"rewritten": 1, "manual": 4, "skipped": 1}
    assert document["how"] == {"in-place": 1, "converted": 0, "routed": 0}
    site = document["sites"][2]
    assert (site["path"], site["line"], site["status"]) == ("app/calls.py", 12, "manual")
    assert site["codes"] == ["custom-endpoint", "unsupported-parameter"]
    endpoint, seed = (document["findings"][index] for index in site["findings"])
    assert endpoint["trail"] == [{"path": "app/deps.py", "line": 8, "cell": None}]
    assert (seed["severity"], seed["line"], seed["flag"]) == ("blocker", 20, "--drop seed")
    assert seed["fix"].startswith("Remove the parameter")
    assert document["findings"][-1]["cell"] == 4
    manual_page = (Path(__file__).parents[1] / "docs/json.md").read_text()
    assert [key for key in (*document, *site, *seed) if f'"{key}"' not in manual_page] == []


def test_paths_suit_their_reader(tmp_path, monkeypatch):
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    findings = json.loads(rendered(MIXED, "json", tmp_path))["findings"]
    assert {finding["path"] for finding in findings} == {"llm.py", "calls.py", "../lab.ipynb"}
    assert "file=app/llm.py," in rendered(MIXED, "github", tmp_path)


@pytest.mark.parametrize("form", FORMATS[1:])
def test_no_format_shows_a_key(form):
    finding = ENDPOINT._replace(message=f"It is {KEY}.", fix=KEY, trail=(ENDPOINT.place,))
    text = rendered(outcome_of(manual(1, finding)), form)
    assert "It is sk-" in text
    assert KEY[8:] not in text


@pytest.mark.parametrize("form", ["json", "markdown", "sarif"])
def test_no_format_carries_a_workflow_command(form):
    text = rendered(outcome_of(manual(1, ODD)), form)
    assert "##[" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_markdown_shows_source_as_text():
    html = MarkdownIt().render(rendered(outcome_of(manual(1, ODD)), "markdown"))
    assert html.count("&lt;b&gt;x&lt;/b&gt; [a](b) *y* ``z` 100%") == 3


def test_markdown_folds_but_lists_everything():
    sites = [manual(line, blocker("whole-object", line)) for line in range(1, 51)]
    text = rendered(outcome_of(*sites), "markdown")
    assert "<summary>47 more places</summary>" in text
    assert all(f"`app/llm.py:{line}`" in text for line in range(1, 51))


def test_markdown_follows_the_plan():
    text = rendered(MIXED, "markdown")
    order = ["## Plan", "**+2** `--allow custom-", "## Calls that need", "```toml", "## Details"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize("form", ["markdown", "github"])
def test_the_name_of_a_link_is_text(form):
    text = rendered(Outcome(skipped_links=(MARKUP,)), form)
    assert "100%" in text
    assert "##[" not in text
    assert "\n::" not in text


def test_github_annotates_what_asks_for_action():
    lines = rendered(MIXED, "github").splitlines()
    assert lines[0] == "::error file=lab.ipynb,title=made-up-fault::Cell 4, line 2: No choices."
    assert lines[1].startswith("::warning file=app/llm.py,line=30,title=whole-object::")
    assert lines[2].startswith("::warning file=app/llm.py,line=3,title=custom-endpoint::")
    assert lines[4].startswith("::notice file=app/calls.py,line=50,title=rewrite-pending::")
    assert "rewrite-pending" not in rendered(MIXED, "github", written=True)


def test_github_escapes_paths_and_messages():
    command, _ = rendered(outcome_of(manual(1, ODD)), "github").splitlines()
    assert command.startswith("::warning file=a%2C b%3A[é].py,line=1,")
    assert "100%25%0A::error" in command


def test_sarif_results_point_at_rules_and_places():
    document = json.loads(rendered(outcome_of(*MIXED.sites, manual(1, ODD)), "sarif"))
    assert document["version"] == "2.1.0"
    (run,) = document["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"])
    places = {item["ruleId"]: item["locations"][0]["physicalLocation"] for item in run["results"]}
    assert places["custom-endpoint"]["region"] == {"startLine": 3}
    assert places["kept"]["artifactLocation"]["uri"] == "a%2C%20b%3A%5B%C3%A9%5D.py"


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="needs OASIS's schema file")
@pytest.mark.parametrize("outcome", [Outcome(), MIXED, outcome_of(manual(1, ODD))])
def test_sarif_is_valid(outcome):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    validator = jsonschema.validators.validator_for(schema)(schema)
    assert list(validator.iter_errors(json.loads(rendered(outcome, "sarif")))) == []


def test_sarif_doubles_braces():
    finding = Finding("cannot-rewrite", "blocker", Place("a.py", 1), "`{0}` is odd")
    (run,) = json.loads(rendered(outcome_of(manual(1, finding)), "sarif"))["runs"]
    assert run["results"][0]["message"]["text"].startswith("`{{0}}` is odd")
