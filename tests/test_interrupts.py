"""Ctrl-C ends the analysis before the process goes on to exit."""

import signal
import sys
import threading

import libcst
import pytest

from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.plan import pipeline
from migrate_responses.settings import Settings


def test_no_worker_is_left_in_the_parser(tmp_path, monkeypatch, capfd):
    def parse_for_ever(*_):
        signal.raise_signal(signal.SIGINT)
        while True:
            libcst.parse_module("x = [1, 2]\n" * 100)

    (tmp_path / "a.py").write_text("client.chat.completions.create()")
    monkeypatch.setattr(pipeline, "run", parse_for_ever)
    before = threading.active_count(), sys.getrecursionlimit()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            migrate(Project([tmp_path]), Settings())
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (threading.active_count(), sys.getrecursionlimit()) == before
    assert capfd.readouterr().err == ""
