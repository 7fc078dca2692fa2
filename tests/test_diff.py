import os
import random

import pytest
from shell import git, lay_out, snapshot

from migrate_responses.outcome import Change
from migrate_responses.report.diff import applies_from, patch_lines


def patch(changes, root, start=None):
    return b"".join(line for _, line in patch_lines(changes, root, start or root))


def assert_applies(changes, root, start=None):
    lay_out(root, {item.path: item.before for item in changes if item.before is not None})
    git(start or root, "apply", given=patch(changes, root, start))
    assert snapshot(root) == {item.path: item.after for item in changes}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(b"a\r\nb\r\nc\r\n", b"a\r\nB\r\nc\r\n", id="crlf"),
        pytest.param(b"a\r\nb\nc\rd\n", b"a\r\nb\nC\rd\n", id="mixed ends"),
        pytest.param(b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfA\nb\n", id="bom"),
        pytest.param(b"# caf\xe9\x85\na\n", b"# caf\xe9\x85\nA\n", id="latin-1"),
        pytest.param(b"a\nb", b"a\nB", id="last line without newline"),
        pytest.param(b"a\nb", b"A\nb", id="context without newline"),
        pytest.param(b"a", b"a\nb\n", id="newline gained"),
        pytest.param(b"\x0ca\n\x0c\nb\x1c\n", b"\x0cA\n\x0c\nb\x1c\n", id="form feeds"),
        pytest.param(b"-- a\n++ b\n", b"++ a\n-- b\n", id="lines like headers"),
        pytest.param(None, b"a\n", id="new file"),
        pytest.param(None, b"", id="new empty file"),
        pytest.param(b"", b"a\n", id="was empty"),
        pytest.param(b"a\n", b"", id="becomes empty"),
    ],
)
def test_git_applies_any_content(tmp_path, before, after):
    assert_applies([Change("a.py", before, after), Change("z.py", b"1\n", b"2\n")], tmp_path)


def test_git_applies_to_odd_paths(tmp_path):
    names = ["my dir/a b.py", "café/[id].py", "-x.py"]
    if os.name != "nt":
        names += ['q"uo te.py', "back\\slash.py", "tab\tnew\nline.py"]
    changes = [Change(name, b"a\n", b"b\n") for name in names]
    assert_applies(changes + [Change(f"new/{name}", None, b"n\n") for name in names], tmp_path)


@pytest.mark.parametrize("repository", [True, False])
def test_git_applies_from_a_subfolder(tmp_path, repository):
    lay_out(tmp_path, {"pkg/pkg/a.py": "", ".git/placeholder": ""})
    if repository:
        git(tmp_path, "init", "-q")
    assert_applies([Change("pkg/pkg/a.py", b"a\n", b"b\n")], tmp_path, tmp_path / "pkg")


def test_changes_above_the_working_directory_apply_from_the_root(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path / "pkg", {"a.py": ""}))
    inside, above = Change("pkg/a.py", b"", b"a"), Change("requirements.txt", b"", b"a")
    assert applies_from([inside], tmp_path) == tmp_path / "pkg"
    assert applies_from([inside, above], tmp_path) == tmp_path


def test_git_applies_random_edits(tmp_path):
    chance = random.Random(1)
    changes = []
    for number in range(150):
        kinds = chance.choice([2, 10, 1000])
        old = [b"%d\n" % chance.randrange(kinds) for _ in range(chance.choice([3, 40, 300]))]
        new = [*old, b"end"]
        for _ in range(chance.randrange(20)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(4)] = chance.choices(old, k=chance.randrange(4))
        changes.append(Change(f"{number}.py", b"".join(old), b"".join(new)))
    assert_applies(changes, tmp_path)


@pytest.mark.parametrize("name", [b"def f%d():\n", b"def f():%.0a\n"], ids=["distinct", "alike"])
def test_thousands_of_edits_stay_small_hunks(tmp_path, name):
    body = b"    a\n    b\n    c\n    OLD\n    d\n    e\n    f\n\n"
    before = b"".join(name % number + body for number in range(5000))
    lines = patch([Change("a.py", before, before.replace(b"OLD", b"X\n    Y"))], tmp_path)
    assert (lines.count(b"\n@@ "), lines.count(b"\n- "), lines.count(b"\n+ ")) == (
        5000,
        5000,
        10000,
    )
