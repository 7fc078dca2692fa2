"""What the benchmarks share: reading a list of repositories, laying out a tree, and timing."""

import argparse
import csv
import io
import os
import re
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
KEPT = re.compile(r"(\.(py|pyi|ipynb|toml|cfg|ya?ml)|\.gitignore|Pipfile|requirements.*|\.env.*)$")
INSTALLED = re.compile(r"(^|/)(site-packages|node_modules|\.?venv)/")


class Cost(NamedTuple):
    seconds: float  # of CPU time, children included
    megabytes: float  # Linux reports at least this process's own peak
    status: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


class Repository(NamedTuple):
    """A row of a list, and the user's clone of it."""

    name: str
    commit: str
    kind: str
    clone: Path

    def files(self) -> dict[str, bytes]:
        """The code and the settings at the commit, without installed packages."""
        listing = self._git("ls-tree", "-rz", self.commit).decode()
        rows = re.findall(r"(?:^|\0)100\d+ blob (\w+)\t([^\0]+)", listing)
        rows = [(b, name) for b, name in rows if KEPT.search(name) and not INSTALLED.search(name)]
        wanted = "\n".join(blob for blob, _ in rows).encode()
        blobs = io.BytesIO(self._git("cat-file", "--batch", given=wanted))
        files = {}
        for _, name in rows:
            if (size := blobs.readline().split()[-1]) != b"missing":
                files[name] = blobs.read(int(size) + 1)[:-1]
        return files

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        inner = (self.clone / "repo", self.clone / ".git")
        git_dir = next((path for path in inner if path.exists()), self.clone)
        command = ["git", f"--git-dir={git_dir}", *arguments]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout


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


def parse_with_repositories(
    parser: argparse.ArgumentParser,
) -> tuple[argparse.Namespace, list[Repository]]:
    """Add the options that choose repositories, and read the command line."""
    parser.add_argument("clones", type=Path, help="holds each at OWNER+NAME or OWNER+NAME/repo")
    parser.add_argument("--repos", type=Path, default=Path(__file__).parent / "repos.tsv")
    parser.add_argument("--match", default="", help="only repositories whose name holds this")
    options = parser.parse_args()
    chosen = []
    for row in csv.DictReader(options.repos.read_text("utf-8").splitlines(), delimiter="\t"):
        if options.match in row["repo"]:
            clone = options.clones / row["repo"].replace("/", "+")
            chosen.append(Repository(row["repo"], row["commit"], row["kind"], clone))
    if not chosen:
        parser.error(f"no repository matches {options.match!r}")
    if missing := [each.clone.name for each in chosen if not each.clone.is_dir()]:
        parser.error(f"{options.clones} lacks {', '.join(missing)}")
    return options, chosen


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
