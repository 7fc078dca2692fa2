"""CPU time and peak memory of a preview of each real repository, beside pyupgrade on the same tree.

    pip install -e ".[bench]"
    python benchmarks/cost.py CLONES --repos benchmarks/heavy.tsv

CLONES is as for measure.py. A preview may take a share of pyupgrade's time, plus a fixed allowance
that is counted in starts of pyupgrade.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Repository, conclude, cost, lay_out, parse_with_repositories, parser_for

# The tool's options, and the share of pyupgrade's time that they may take.
MODES = {"": 0.5, "--allow all --drop seed,stop,frequency_penalty,presence_penalty": 1.0}
STARTS_ALLOWED = 20
MOST_MEGABYTES = 300


def misses(repository: Repository, options: argparse.Namespace, allowance: float) -> Iterator[str]:
    files = repository.files()
    scripts = [name for name in files if name.endswith(".py")]
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "tree")
        lay_out(tree, files)
        ours = {mode: cost([*options.tool, *mode.split(), "."], tree, 1) for mode in MODES}
        peer = cost(["pyupgrade", "--py310-plus", *scripts], tree, 1).seconds
    for mode, found in ours.items():
        name = f"{repository.name} with {'every flag' if mode else 'no options'}"
        most = MODES[mode] * peer + allowance
        print(f"{name}: {found}; {found.seconds / peer:.1f}x pyupgrade; allowed {most:.1f} s")
        if found.status or found.seconds > most or found.megabytes > MOST_MEGABYTES:
            yield name


def main() -> int:
    options, chosen = parse_with_repositories(parser_for(__doc__))
    allowance = STARTS_ALLOWED * cost(["pyupgrade"], Path(), 5).seconds
    return conclude([miss for each in chosen for miss in misses(each, options, allowance)])


if __name__ == "__main__":
    sys.exit(main())
