"""Migrate copies of real repositories; count the calls that went, and look for damage.

    pip install -e ".[dev,bench]"
    python benchmarks/measure.py CLONES --tool "migrate-responses --allow all"

CLONES is a folder with your clone of each row of repos.tsv, at OWNER+NAME or OWNER+NAME/repo.
Calls are counted here, outside tests and the adapter, and not taken from the tool's report. In a
framework's row its model constructors count too. A damaged repository counts as 0%.
No code of the repositories is run, so the damage found is a lower bound: read the diffs too.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from damage import DIRECT, count_calls, count_chat_models, file_damage, type_errors
from harness import Repository, lay_out, parse_with_repositories, parser_for

UNCOUNTED = re.compile(
    r"(^|/)(tests?/|test_[^/]*$|\w*_test\.py$|conftest\.py$|responses_adapter\w*\.py$)"
)
FRAMEWORKS = ("langchain", "agents", "pydantic-ai")
NOT_APPLICATIONS = ("library", "big", "instructor", "llamaindex")


@dataclass
class Result:
    repo: str
    kind: str
    before: int = 0
    after: int = 0
    direct: int = 0  # calls of the Responses API that were added
    damage: list[str] = field(default_factory=list)


def count(files: dict[str, bytes], kind: str) -> tuple[int, int]:
    """The uses of Chat Completions, and the direct calls of Responses."""
    files = {name: data for name, data in files.items() if not UNCOUNTED.search(name)}
    models = count_chat_models(files) if kind in FRAMEWORKS else 0
    return count_calls(files) + models, count_calls(files, DIRECT)


def migrate(root: Path, tool: list[str], result: Result) -> dict[str, bytes]:
    done = subprocess.run([*tool, "--write", "."], cwd=root, capture_output=True)
    if done.returncode:
        result.damage.append(f"the tool ended with {done.returncode}")
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def measure(repository: Repository, options: argparse.Namespace, work: Path) -> Result:
    result, folder = Result(repository.name, repository.kind), repository.clone.name
    old, root = repository.files(), work / folder
    lay_out(root, old)
    new = migrate(root, options.tool, result)
    (result.before, had), (result.after, has) = count(old, result.kind), count(new, result.kind)
    result.direct = min(has - had, result.before - result.after)
    changed = [name for name in old if old[name] != new.get(name)]
    if changed and migrate(root, options.tool, result) != new:
        result.damage.append("a second run edits again")
    for name in changed:
        result.damage += file_damage(name, old[name], new[name])
    if changed and not options.quick:
        words = re.compile(rb"choices|_tokens|tool_calls|\.responses\b")
        names = [n for n, data in new.items() if n.endswith(".py") and words.search(data)]
        now = type_errors(root, names) if names else Counter()
        if now:
            lay_out(work / f"{folder}.before", old)
            now -= type_errors(work / f"{folder}.before", names)
            shutil.rmtree(work / f"{folder}.before")
        result.damage += [f"{name}: {message}" for name, message in now]
    return result


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--quick", action="store_true", help="skip comparing pyright's errors")
    parser.add_argument("--keep", type=Path, help="leave the migrated copies in this folder")
    parser.add_argument("--at-least", type=float, default=0, help="percentage needed for exit 0")
    options, chosen = parse_with_repositories(parser)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        work = (options.keep or Path(scratch)).resolve()
        results = list(pool.map(lambda each: measure(each, options, work), chosen))
    for result in results:
        print(f"{result.before - result.after:4}/{result.before:<4}{result.kind:12}{result.repo}")
        for damage in result.damage[:5]:
            print(f"          DAMAGE {damage}")
    apps = [r for r in results if r.kind not in NOT_APPLICATIONS and r.before]
    share = 100 * mean([0 if r.damage else 1 - r.after / r.before for r in apps] or [0])
    direct = 100 * mean([0 if r.damage else r.direct / r.before for r in apps] or [0])
    whole = sum(not r.after and not r.damage for r in apps)
    damaged = sum(bool(r.damage) for r in results)
    print(
        f"{share:.0f}% of calls migrated, {direct:.0f}% to a direct call"
        f" (mean over {len(apps)} applications, {whole} wholly);"
        f" {damaged} of {len(results)} repositories damaged"
    )
    return 0 if share >= options.at_least and not damaged else 1


if __name__ == "__main__":
    sys.exit(main())
