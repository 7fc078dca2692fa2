import errno
import os
import signal
from pathlib import Path

import pytest
from shell import lay_out, snapshot

from migrate_responses.files.writer import WriteError, write
from migrate_responses.outcome import Change

BEFORE = {"a.py": b"a\r\n", "z.py": b"z"}
CHANGES = [
    Change("a.py", b"a\r\n", b"A\r\n"),
    Change("new/deep/n.py", None, b"N"),
    Change("z.py", b"z", b"Z"),
]


@pytest.fixture
def root(tmp_path):
    return lay_out(tmp_path / "root", BEFORE)


def before_renaming(monkeypatch, name, action):
    replace = Path.replace

    def patched(source, target):
        if target.name == name:
            action()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", patched)


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def assert_untouched(root):
    assert snapshot(root) == BEFORE
    assert not (root / "new").exists()


def test_writes_everything_and_leaves_nothing_else(root):
    write(root, CHANGES)
    assert snapshot(root) == {change.path: change.after for change in CHANGES}


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
@pytest.mark.parametrize("mode", [0o755, 0o600])
def test_keeps_modes(root, mode):
    (root / "a.py").chmod(mode)
    write(root, CHANGES)
    assert (root / "a.py").stat().st_mode & 0o777 == mode
    assert (root / "new/deep/n.py").stat().st_mode == (root / "z.py").stat().st_mode


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (Change("z.py", b"stale", b"Z"), "changed since it was read"),
        (Change("z.py", None, b"Z"), "already exists"),
        (Change("gone.py", b"", b"Z"), "gone.py"),
        (Change("../escape.py", None, b"Z"), "outside the project"),
    ],
)
def test_one_bad_change_stops_all(root, change, reason):
    with pytest.raises(WriteError, match=f"{reason}.*No file was changed"):
        write(root, [*CHANGES[:2], change])
    assert_untouched(root)


def test_never_writes_through_a_link(root):
    outside = lay_out(root.parent / "outside", {"x.py": "x"})
    (root / "away").symlink_to(outside)
    with pytest.raises(WriteError, match="link"):
        write(root, [Change("away/x.py", b"x", b"X")])
    assert snapshot(outside) == {"x.py": b"x"}


def test_a_failure_while_staging_leaves_no_stray_file(root, monkeypatch):
    monkeypatch.setattr(os, "utime", full_disk)
    with pytest.raises(WriteError, match=r"a\.py: No space left"):
        write(root, CHANGES)
    assert_untouched(root)


def test_a_failed_rename_rolls_back(root, monkeypatch):
    before_renaming(monkeypatch, "z.py", full_disk)
    with pytest.raises(WriteError, match=r"z\.py: No space left"):
        write(root, CHANGES)
    assert_untouched(root)


@pytest.fixture(params=["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def number(request):
    """A signal, whose handler is put back afterwards."""
    if not (number := getattr(signal, request.param, None)):
        pytest.skip("not on this system")
    before = signal.signal(number, signal.default_int_handler)
    yield number
    signal.signal(number, before)


def test_an_ignored_signal_stays_ignored(root, monkeypatch, number):
    signal.signal(number, signal.SIG_IGN)
    before_renaming(monkeypatch, "n.py", lambda: signal.raise_signal(number))
    write(root, CHANGES)
    assert all((root / change.path).read_bytes() == change.after for change in CHANGES)


def test_a_read_only_file_stops_the_write(root):
    (root / "z.py").chmod(0o444)
    with pytest.raises(WriteError, match=r"z\.py: it is read-only.*No file was changed"):
        write(root, CHANGES)
    assert_untouched(root)


def test_an_interrupt_rolls_back(root, monkeypatch, number):
    signal.signal(number, handler := lambda *_: pytest.fail("the signal was not deferred"))
    before_renaming(monkeypatch, "n.py", lambda: signal.raise_signal(number))
    with pytest.raises(WriteError, match="interrupted"):
        write(root, CHANGES)
    assert_untouched(root)
    assert signal.getsignal(number) == handler


def test_an_edit_made_during_the_write_survives(root, monkeypatch):
    before_renaming(monkeypatch, "n.py", lambda: (root / "z.py").write_bytes(b"mine"))
    with pytest.raises(WriteError, match="changed since"):
        write(root, CHANGES)
    assert snapshot(root) == BEFORE | {"z.py": b"mine"}


def test_a_failed_rollback_keeps_the_original_and_says_where(root, monkeypatch):
    def break_the_disk():
        monkeypatch.setattr(Path, "replace", full_disk)
        full_disk()

    before_renaming(monkeypatch, "z.py", break_the_disk)
    with pytest.raises(WriteError, match=r"Could not restore a\.py") as caught:
        write(root, CHANGES)
    (copy,) = snapshot(root).keys() - BEFORE.keys()
    assert copy in str(caught.value)
    assert (root / copy).read_bytes() == BEFORE["a.py"]
