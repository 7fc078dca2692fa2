"""Where a project begins."""

import os
from collections.abc import Sequence
from pathlib import Path


def find_root(paths: Sequence[Path]) -> Path:
    """The git root, else the nearest `pyproject.toml`, else the folder that holds the paths."""
    spelled = common_folder(paths)
    real = spelled.resolve()
    # The path as spelled comes first, so that a link out of a project does not start another.
    for start in (spelled, real):
        for marker in (".git", "pyproject.toml"):
            for folder in (start, *start.parents):
                if os.path.lexists(folder / marker):
                    return folder.resolve()
    here = Path.cwd().resolve()
    return here if real.is_relative_to(here) else real


def common_folder(paths: Sequence[Path]) -> Path:
    """The deepest folder that holds every path, with links left as they are."""
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))  # noqa: PTH100
    return common if common.is_dir() else common.parent


def relative(path: Path, start: Path) -> str:
    """The way from `start` to `path`, with forward slashes."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path.as_posix()
