"""Remove what would differ between two runs though the migration is right."""

from __future__ import annotations

import sys
from typing import Any

from .callers import is_the_projects
from .link import Link


def _seed(random: Any, link: Link) -> None:
    """Each command line gets the same numbers in every run, and so picks the same prompts."""
    random.seed(f"{link.folder} {getattr(sys, 'orig_argv', '')}")


def _steady_logs(logging: Any, link: Link) -> None:
    handle = logging.Logger.handle

    def handle_steadily(logger: Any, record: Any) -> None:
        is_on_the_wire = str(record.name).partition(".")[0] in ("openai", "httpcore", "httpcore2")
        if not (is_on_the_wire and record.levelno == logging.DEBUG):
            record.lineno = 0  # the migration moves lines
            handle(logger, record)

    logging.Logger.handle = handle_steadily


def _note_warnings(warnings: Any, link: Link) -> None:
    """Tell a library's warnings from the project's. The compiler's would come in one run only."""
    show = warnings.showwarning

    def show_and_note(message: Any, category: Any, *arguments: Any, **options: Any) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
            frame = frame.f_back
        if frame.f_code.co_name == "_call_with_frames_removed":
            return
        if not is_the_projects(frame.f_code.co_filename, link):
            link.note("warning", f"{category.__name__}: {message}")
        show(message, category, *arguments, **options)

    warnings.showwarning = show_and_note


PATCHES = {"logging": _steady_logs, "random": _seed, "warnings": _note_warnings}
