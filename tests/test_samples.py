"""A file that tests only read is their input, and is not edited."""

import pytest
from click.testing import CliRunner

from migrate_responses.cli import main
from support.cases import write_files
from support.programs import migrate

PROGRAM = """\
from openai import OpenAI
OpenAI().chat.completions.create(model="gpt-5", messages=[{"role": "user", "content": "Hi"}])
"""


@pytest.mark.parametrize(
    "path", ["tests/testdata/bot.py", "lint/testdata/deep/bot.py", "tests/unit/fixtures/bot.py"]
)
def test_a_sample_stays_and_passes_the_strict_check(path, tmp_path, monkeypatch):
    migration = migrate({path: PROGRAM})
    assert migration.codes() == {"test-data"}
    assert migration.files == {path: PROGRAM}
    write_files(tmp_path, {path: PROGRAM})
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["--check", "--strict"]).exit_code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"data/bot.py": PROGRAM},
        {"tests/bot.py": PROGRAM},
        {"tests/fixtures/bot.py": PROGRAM, "tests/test_bot.py": "from fixtures import bot\n"},
    ],
    ids=["outside the tests", "beside them", "imported by one"],
)
def test_other_code_migrates(files):
    assert [site["status"] for site in migrate(files).report["sites"]] == ["rewritten"]
