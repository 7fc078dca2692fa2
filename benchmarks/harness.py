"""What the benchmarks share: finding the tools, laying out a tree, and timing a command."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

DJANGO_UPGRADE = ["django-upgrade", "--check", "--target-version", "5.2"]
RSS_PER_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float  # of CPU time, children included
    megabytes: float  # Linux reports at least this process's own peak
    status: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """The common options. Tools installed beside this interpreter come first on the PATH."""
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--tool", type=shlex.split, default="migrate-responses", help="the command and its options"
    )
    return parser


def lay_out(root: Path, files: dict[str, bytes]) -> None:
    """Make `root` a project of exactly these files."""
    shutil.rmtree(root, ignore_errors=True)
    (root / ".git").mkdir(parents=True)
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def cost(
    command: list[str], tree: Path, runs: int, prepare: Callable[[], None] | None = None
) -> Cost:
    """The median time, the peak memory and the worst exit status of several runs."""
    costs = []
    for _ in range(runs):
        if prepare:
            prepare()
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=tree, stdout=quiet, stderr=quiet) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = abs(os.waitstatus_to_exitcode(status))
        seconds = usage.ru_utime + usage.ru_stime
        costs.append(Cost(seconds, usage.ru_maxrss / RSS_PER_MEGABYTE, child.returncode))
    times, peaks, statuses = zip(*costs, strict=True)
    return Cost(median(times), max(peaks), max(statuses))


def conclude(misses: list[str]) -> int:
    print("; ".join(misses) or "every target holds")
    return int(bool(misses))
