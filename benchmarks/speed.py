"""CPU time and peak memory of a preview, beside other rewriting tools on the same trees.

    pip install -e ".[bench]" && python benchmarks/speed.py

The trees are the sources of released wheels, which pip downloads once. None is installed or run.
"""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from harness import DJANGO_UPGRADE, conclude, cost, parser_for

RULES = Path(__file__).resolve().parent / "baseline" / "rules.yml"
# Wheel, then the most CPU time allowed as a multiple of each peer's.
TARGETS = {
    "litellm==1.115.1": {"django-upgrade": 0.5, "ast-grep": 0.8},  # 1.3M lines
    "camel-ai==0.2.90": {"django-upgrade": 1.5, "pyupgrade": 0.25},  # 150k lines
    "mem0ai==2.2.1": {"pyupgrade": 0.6},  # 32k lines
    "sympy==1.13.3": {"django-upgrade": 0.1, "ast-grep": 0.1},  # 750k lines, no calls
}
MOST_MEGABYTES = 300


def unpack(requirement: str, tree: Path) -> list[str]:
    wheels = Path(tempfile.gettempdir(), "migrate-responses-wheels", requirement)
    if not any(wheels.glob("*.whl")):
        download = ["pip", "download", "-qq", "--no-deps", "--only-binary=:all:", "-d", str(wheels)]
        subprocess.run([sys.executable, "-m", *download, requirement], check=True)
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        names = [name for name in wheel.namelist() if name.endswith(".py")]
        wheel.extractall(tree, names)
    return names


def compare(requirement: str, tool: list[str], runs: int) -> Iterator[str]:
    """Print the figures for one tree, and yield each target that is missed."""
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        names = unpack(requirement, tree)
        peers = {
            "django-upgrade": [*DJANGO_UPGRADE, *names],
            "ast-grep": ["ast-grep", "scan", "--rule", str(RULES), "."],
            "pyupgrade": ["pyupgrade", "--py310-plus", *names],
        }
        ours = cost([*tool, "."], tree, runs)
        print(f"{requirement}: {ours}")
        if ours.status:
            yield f"{requirement} failed"
        if ours.megabytes > MOST_MEGABYTES:
            yield f"{requirement} {ours.megabytes:.0f} MB"
        for peer, most in TARGETS[requirement].items():
            theirs = cost(peers[peer], tree, runs).seconds
            ratio = ours.seconds / theirs
            print(f"    {ratio:.2f}x {peer} ({theirs:.2f} s); target {most}x")
            if ratio > most:
                yield f"{requirement} {ratio:.2f}x {peer}"


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--match", default="", help="only wheels whose name holds this")
    options = parser.parse_args()
    wheels = [wheel for wheel in TARGETS if options.match in wheel]
    if not wheels:
        parser.error(f"no wheel matches {options.match!r}")
    return conclude([miss for w in wheels for miss in compare(w, options.tool, options.runs)])


if __name__ == "__main__":
    sys.exit(main())
