"""Draw docs/report.svg from the report on examples/support-bot."""

import io
import re
import shutil
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.report import Run, text
from migrate_responses.report.console import WIDTH
from migrate_responses.report.layout import Line
from migrate_responses.report.prepare import prepare
from migrate_responses.settings import Settings

ROOT = Path(__file__).resolve().parents[1]


def report() -> list[Line]:
    """On a copy, so that the example is a project of its own."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT / "examples" / "support-bot", Path(folder, "support-bot"))
        project, settings = Project([copy], ()), Settings()
        outcome = prepare(migrate(project, settings), project.root, project.root)
        return text.lines(outcome, Run(project.root, settings, (), False, False))


def main() -> None:
    console = Console(file=io.StringIO(), record=True, width=WIDTH)
    for line, style in report():
        console.print(Text(line, style))
    svg = console.export_svg(title="migrate-responses", theme=MONOKAI, unique_id="report")
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)  # they load from the web
    svg = re.sub(r"(?m) +$", "", svg)
    (ROOT / "docs" / "report.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
