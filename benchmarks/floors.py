"""Run every migrated case on exactly the version of the SDK that the tool writes for it.

    python benchmarks/floors.py [WORD...]

Each case gets an old exact pin, is migrated, and runs in an environment with the raised pin.
It must ask and print what the original does. WORDs choose cases by name. Exit 1 on a failure.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.cases import Case, case_name, case_paths, read_case
from support.judge import differences
from support.programs import migrate, run

REQUIREMENTS = "requirements-floor.txt"
OLD_PINS = "openai==1.0.0\nhttpx\n"
# What the cases import besides the SDK.
OTHERS = ("httpx", "pytest", "pytest-asyncio", "pytest-mock", "requests", "tenacity")


class Result(NamedTuple):
    verdict: str
    floor: str = ""
    details: str = ""


def on_its_floor(case: Case) -> Result:
    entry, env, waived = case.header.get("run", "main.py"), case.words("env"), case.words("waive")
    given = case.files | {REQUIREMENTS: OLD_PINS}
    migrated = migrate(given, *case.words("flags")).files
    if migrated[REQUIREMENTS] == OLD_PINS:
        return Result("no pin is raised")
    floor = migrated[REQUIREMENTS].split()[0]
    needs = [floor, *OTHERS]
    after = run(migrated, entry, env, needs)
    if not any(differences(run(given, entry, env), after, waived)):
        return Result("ok", floor)
    # The difference may lie between the two SDKs, and not in the migration.
    before = run(given, entry, env, needs)
    if before.status:
        return Result("the original needs more", floor, before.errors.strip().split("\n")[-1])
    found = "\n".join(differences(before, after, waived))
    return Result("FAILED" if found else "ok", floor, found)


def main(words: list[str]) -> int:
    results = []
    for path in case_paths():
        name, case = case_name(path), read_case(path)
        if case.header["expect"] != "keep" and re.search("|".join(map(re.escape, words)), name):
            results.append(result := on_its_floor(case))
            if result.details:
                print(f"{name}: {result.verdict} on {result.floor}\n{result.details}\n", flush=True)
    for (verdict, floor), count in sorted(Counter(result[:2] for result in results).items()):
        print(f"{count:4} {verdict} {floor}")
    return int(any(result.verdict == "FAILED" for result in results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
