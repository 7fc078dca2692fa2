"""The bundled example shows what the README promises."""

from pathlib import Path

from support.cases import Case, read_files
from support.judge import judge

EXAMPLE = Path(__file__).parents[1] / "examples" / "support-bot"


def test_the_example_migrates_but_for_its_seeded_call():
    files = {name: text for name, text in read_files(EXAMPLE).items() if "__pycache__" not in name}
    header = {"expect": "migrate", "remain": "1", "codes": "unsupported-parameter"}
    verdict = judge(Case(files, header))
    assert verdict.problems == []
    assert verdict.migration.report["summary"]["rewritten"] == 3
    assert verdict.migration.files["requirements.txt"] == "openai==1.98.0\n"
