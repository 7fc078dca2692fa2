"""However a fixture is spelled, its migration behaves as before or leaves it untouched.

By default a sample of the fixtures is respelled once. `RESPELL_SEEDS=N` respells all, N times.
"""

import os
import re
import zlib
from itertools import pairwise
from random import Random

import pytest
import shell

from support.cases import Case, case_name, case_paths, changed, read_case, write_files
from support.judge import differences, judge
from support.programs import migrate, run
from support.respell import NEW_MODULE, RESPELLINGS, move_to_another_module, respell

SEEDS = int(os.environ.get("RESPELL_SEEDS", "0"))
SAMPLE = 12  # one fixture in so many
STEPS = 6  # respellings of each program


def can_respell(name, case):
    """Respelling loses comments, and knows neither notebooks nor the targets of patches."""
    has_keep_comment = any("# migrate-responses" in text for text in case.files.values())
    return not (name.startswith("project/") or "run" in case.header or has_keep_comment)


FIXTURES = {case_name(path): read_case(path) for path in case_paths()}
CASES = {name: case for name, case in FIXTURES.items() if can_respell(name, case)}
# Chosen by name, so that a new fixture changes nothing for the others.
CHOSEN = [name for name in CASES if SEEDS or zlib.crc32(name.encode()) % SAMPLE == 0]
MIGRATING = [name for name in CHOSEN if CASES[name].header["expect"] == "migrate"]


def respelled(name, seed, respellings=None):
    case, random = CASES[name], Random(f"{name} {seed}")
    stand_ins = [path for flag, path in pairwise(case.words("flags")) if flag == "--exclude"]
    files = respell(case.files, respellings or random.sample(RESPELLINGS, STEPS), random, stand_ins)
    kept = {key: case.header[key] for key in ("flags", "env", "waive") if key in case.header}
    return Case(files, {"expect": "either", **kept})


def listing(files):
    return "".join(f"-- {path} --\n{text}" for path, text in files.items())


@pytest.mark.parametrize("seed", range(SEEDS or 1))
@pytest.mark.parametrize("name", CHOSEN)
def test_behaves_as_before_or_is_untouched(name, seed):
    case = respelled(name, seed)
    verdict = judge(case)
    problems = verdict.broken + sorted(verdict.migration.codes() & {"internal-error"})
    if problems:
        result = changed(case.files, verdict.migration.files)
        pytest.fail("\n".join([*problems, listing(case.files), listing(result)]), pytrace=False)


@pytest.mark.parametrize("respelling", RESPELLINGS, ids=lambda each: each.__name__)
def test_a_respelling_changes_the_code_and_not_the_behaviour(respelling):
    name = "tools/agent-loop-on-finish-reason"
    plain = respelled(name, 0, [lambda draft: None]).files
    files = respelled(name, 0, [respelling] * 3).files
    assert files != plain
    assert not list(differences(run(plain), run(files), []))


def test_most_respelled_programs_still_migrate():
    left = []
    for name in MIGRATING:
        case = respelled(name, 0)
        if not migrate(case.files, *case.words("flags")).report["summary"]["rewritten"]:
            left.append(name)
    assert len(left) <= len(MIGRATING) // 4, left


@pytest.mark.parametrize("name", MIGRATING[:: 1 if SEEDS else 4])
def test_names_and_order_of_files_do_not_matter(name):
    case = respelled(name, 0, [move_to_another_module] * 3)
    flags, paths = case.words("flags"), sorted(p for p in case.files if p.endswith(".py"))

    def swap(files, old, new):
        pattern = re.compile(rf"\b{old}(?=\d)")
        return {pattern.sub(new, path): pattern.sub(new, text) for path, text in files.items()}

    forwards = migrate(case.files, *flags, *paths)
    assert migrate(case.files, *flags, *reversed(paths)) == forwards
    whole = migrate(case.files, *flags).files
    first = "a" * len(NEW_MODULE)  # sorts before main.py, and makes no line longer
    renamed = migrate(swap(case.files, NEW_MODULE, first), *flags).files
    assert swap(renamed, first, NEW_MODULE) == whole


def test_the_hash_seed_does_not_matter(tmp_path):
    plain = [name for name in MIGRATING if not {"flags", "env"} & CASES[name].header.keys()]
    (tmp_path / ".git").mkdir()
    for number, name in enumerate(plain):
        write_files(tmp_path / f"program{number}", respelled(name, 0).files)
    first, second = (shell.run(tmp_path, PYTHONHASHSEED=seed) for seed in ("1", "2"))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert ".responses." in first.stdout
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)
