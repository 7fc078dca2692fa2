import ast
from pathlib import Path

import pytest

from migrate_responses.catalog import entries
from migrate_responses.catalog.pages import explanation, manual
from migrate_responses.settings import ASSUMPTIONS, DROPPABLE

DOCS = Path(__file__).parents[1] / "docs"


def test_the_findings_page_is_current():
    advice = "run: python -m migrate_responses.catalog > docs/findings.md"
    assert (DOCS / "findings.md").read_text(encoding="utf-8") == manual(), advice


@pytest.mark.parametrize("entry", entries().values(), ids=entries())
def test_an_entry_is_complete(entry):
    assert entry.severity in ("blocker", "fault", "note")
    assert all((entry.title, entry.meaning, entry.fix, entry.before, entry.after))
    assert entry.before != entry.after
    assert entry.after.strip().splitlines()[0] in explanation(entry)
    if entry.language == "python":
        ast.parse(entry.after)
    if entry.flag.startswith("--allow "):
        assert entry.flag.removeprefix("--allow ") in ASSUMPTIONS


def test_every_assumption_and_droppable_parameter_is_documented():
    page = (DOCS / "options.md").read_text(encoding="utf-8")
    assert [name for name in (*ASSUMPTIONS, *DROPPABLE) if f"`{name}`" not in page] == []
