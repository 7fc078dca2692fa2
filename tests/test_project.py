import os
from pathlib import Path

import pytest
from shell import git, lay_out

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.settings import Settings


@pytest.fixture
def root(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    return tmp_path / "repo"


def touch(root, *names):
    return lay_out(root, dict.fromkeys(names, ""))


def test_the_git_root_wins_over_a_nearer_pyproject(root):
    touch(root, "pkg/pyproject.toml", "pkg/app/a.py", "b.py")
    project = Project([root / "pkg/app"])
    assert project.root == root
    assert project.sources == ["b.py", "pkg/app/a.py"]
    assert project.chosen == ["pkg/app/a.py"]
    assert project.is_chosen("pkg/app/new.py")
    assert not project.is_chosen("pkg/apple.py")


def test_without_git_the_root_is_the_nearest_pyproject(tmp_path):
    touch(tmp_path, "pyproject.toml", "pkg/pyproject.toml", "pkg/app/a.py")
    assert Project([tmp_path / "pkg/app/a.py"]).root == tmp_path / "pkg"


@pytest.mark.parametrize(("here", "expected"), [("top", "top"), ("other", "top/src")])
def test_without_markers_the_root_holds_the_paths(tmp_path, monkeypatch, here, expected):
    touch(tmp_path, "top/src/a/a.py", "top/src/b.py", "other/c.py")
    monkeypatch.chdir(tmp_path / here)
    paths = [Path("../top/src/a"), Path("../top/src/b.py")]
    assert Project(paths).root == tmp_path / expected


@pytest.mark.parametrize(
    "lines",
    [
        "build/\n*.log",
        "/a.py\ndocs/*.py",
        "*\n!*/\n!*.py",
        "docs/**\n!docs/a.py",
        "docs/\n!docs/a.py",
        "docs/*\n!docs/deep/\n*.log",
        "**/deep/a.py\n# comment\n\\#b.py",
        "*.py\n!/a.py",
        "docs/**/",
        "[ab].p?  \r\n[z-a]\n\\\n!\n/",
    ],
)
def test_ignores_what_git_ignores(root, lines):
    git(root, "init", "-q")
    touch(root, "a.py", "#b.py", "x.log", "build/a.py", "src/build", "src/a.py", "src/x.log")
    touch(root, "docs/a.py", "docs/b.py", "docs/deep/a.py", "docs/deep/x.log", "src/gen/c.py", "t")
    nested = "!x.log\n/gen\n"
    lay_out(root, {".gitignore": lines, "src/.gitignore": nested, ".git/info/exclude": "t\n"})
    listed = git(root, "ls-files", "-z", "--others", "--exclude-standard").decode().split("\0")
    assert Project([root]).files == sorted(filter(None, listed))


def test_environments_are_known_by_their_content(root):
    touch(root, "py/pyvenv.cfg", "py/a.py", "c/conda-meta/history", "c/a.py", "venv/mine.py")
    touch(root, "x/site-packages/a.py", "node_modules/a.py", ".ipynb_checkpoints/a.ipynb")
    assert Project([root]).files == ["venv/mine.py"]
    assert Project([root / "py/a.py", root / "node_modules/a.py"]).chosen == []


def test_naming_a_path_overrides_gitignore_but_not_exclude(root):
    touch(root, "out/a.py", "one.py", "old/b.py", "old/c.py")
    lay_out(root, {".gitignore": "out/\none.py\n"})
    project = Project([root / "out", root / "one.py", root / "old/b.py"], ["old"])
    assert project.chosen == project.sources == ["one.py", "out/a.py"]
    assert not project.is_chosen("old/b.py")


def test_a_chosen_folder_obeys_the_ignore_files_above_it(root):
    lay_out(touch(root, "a/b/c.py", "a/b/c_pb2.py"), {".gitignore": "*_pb2.py"})
    assert Project([root / "a/b"]).chosen == ["a/b/c.py"]


def test_named_files_cost_no_walk(root, monkeypatch):
    touch(root, "a.py", "notes.md")
    monkeypatch.delattr(os, "scandir")
    assert Project([root / "a.py", root / "notes.md"]).chosen == ["a.py"]


def test_env_files_are_found_although_ignored(root):
    lay_out(touch(root, ".env", "app/.env.local", "prod.env"), {".gitignore": "*env*"})
    assert Project([root]).env_files == [".env", "app/.env.local", "prod.env"]


def test_links_never_lead_out_or_count_twice(root):
    outside = touch(root.parent / "outside", "secret.py")
    touch(root, "real/a.py")
    links = {"loop": root, "self": root / "self", "away": outside, "alias.py": root / "real/a.py"}
    for name, target in (links | {"out.py": outside / "secret.py"}).items():
        (root / name).symlink_to(target)
    assert Project([root]).files == ["real/a.py"]
    assert Project([root / "alias.py", root / "loop/real/a.py"]).chosen == ["real/a.py"]
    for name in ("out.py", "away", "away/secret.py"):
        project = Project([root / name])
        assert (project.root, project.chosen, project.outside) == (root, [], [root / name])


def test_a_project_can_be_reached_through_a_link(root):
    touch(root, "a.py")
    (root.parent / "link").symlink_to(root)
    assert Project([root.parent / "link"]).chosen == ["a.py"]


def test_search_reads_once_and_records_what_it_cannot_read(root):
    lay_out(root, {"a.py": "needle", "b.ipynb": "needle", "c.txt": "needle", "gone.py": ""})
    project = Project([root])
    assert "gone.py" in project.sources
    (root / "gone.py").unlink()
    assert project.containing(b"needle") == ["a.py", "b.ipynb"]
    assert list(project.unreadable) == ["gone.py"]
    (root / "a.py").write_text("changed")
    assert project.read("a.py") == b"needle"
    with pytest.raises(FileNotFoundError):
        project.read("gone.py")


@pytest.mark.parametrize("layout", ["--index-version=2", "--index-version=4", "--split-index"])
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_tracked_files_are_read_although_they_match_gitignore(tmp_path, layout, hashes):
    git(tmp_path, "init", "-q", f"--object-format={hashes}")
    tracked = [f"lib/{'deep/' * 30}a.py", "lib/z.py", "local_é.py"]
    touch(tmp_path, *tracked, "lib/z.pyi", "lib/new/b.py", "li/c.py", "local_x.py")
    lay_out(tmp_path, {".gitignore": "lib/\nli/\nlocal_*\n"})
    git(tmp_path, "add", "--force", *tracked[:2])
    git(tmp_path, "add", "--force", "--intent-to-add", tracked[2])
    git(tmp_path, "update-index", layout)
    assert Project([tmp_path]).files == [".gitignore", *tracked]
    assert Project([tmp_path], ["lib/"]).sources == tracked[2:]


def test_a_script_is_known_by_its_shebang(root):
    scripts = {
        "bin.d/a": "#!/usr/bin/env python3\r\n",
        "b": "#!/usr/bin/python3.12 -u\n",
        "c": "#!/usr/bin/env -S uv run --quiet --script\n",
        "d.cgi": "#!/usr/bin/pypy",
    }
    others = {"e": "#!/opt/python/bin/bash\n", "f": "\n#!python\n", "g.txt": "#!python\n"}
    lay_out(root, scripts | others)
    assert Project([root]).sources == sorted(scripts)
    assert Project([root / "b", root / "e"]).chosen == ["b"]


def test_links_to_code_outside_the_project_are_listed(root):
    outside = touch(root.parent / "outside", "a.py", "b.txt")
    touch(root, "c.py")
    targets = {"a.py": outside / "a.py", "b.txt": outside / "b.txt", "d.py": "c.py", "lib": outside}
    for name, target in targets.items():
        (root / name).symlink_to(target)
    assert Project([root]).skipped_links == ["a.py", "lib"]
    outcome = migrate(Project([root]), Settings())
    assert (outcome.files_read, outcome.skipped_links) == (1, ("a.py", "lib"))
