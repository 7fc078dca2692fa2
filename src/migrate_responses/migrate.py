"""The pipeline as a library call: a project and settings in, an outcome out."""

import gc
import sys
import threading
from contextlib import suppress

from migrate_responses import examples
from migrate_responses.files.project import Project
from migrate_responses.outcome import Finding, Outcome, Place, Progress
from migrate_responses.sdk.needles import may_call_responses, may_need_checks, may_read_a_result
from migrate_responses.settings import Settings
from migrate_responses.sites import may_hold_a_site
from migrate_responses.syntax.loading import import_libcst

_STACK_BYTES = 255 * 2**20  # the most that Windows grants; only what is used is committed
_RECURSION_LIMIT = 100_000
_PATIENCE = 0.2  # seconds


def migrate(project: Project, settings: Settings, progress: Progress | None = None) -> Outcome:
    paths = []
    for path in project.chosen:
        try:
            data = project.read(path)
            paths += [path] if may_hold_a_site(data) or may_need_checks(data) else []
        except OSError as error:
            project.unreadable[path] = error.strerror or str(error)
    paths += _readers_of_other_calls(project, set(paths))
    outcome = _analyse(project, settings, paths, progress) if paths else Outcome()
    unread = [
        Finding("not-analysed", "blocker", Place(path, 1), f"cannot be read: {reason}")
        for path, reason in sorted(project.unreadable.items())
        if project.is_chosen(path)
    ]
    return outcome._replace(
        findings=(*outcome.findings, *examples.notes(project), *unread),
        files_read=sum(path not in project.unreadable for path in project.chosen),
        skipped_links=tuple(project.skipped_links),
        responses_calls=_count_responses_calls(project, paths),
    )


def _readers_of_other_calls(project: Project, known: set[str]) -> list[str]:
    """The files named one by one, as by a hook, that may read a Responses call made elsewhere."""
    others = (
        path for path in project.chosen if path not in known and path not in project.unreadable
    )
    named = filter(project.is_named, others)
    readers = [path for path in named if may_read_a_result(project.read(path))]
    callers = project.containing(b"responses") if readers else []
    return readers if any(may_call_responses(project.read(path)) for path in callers) else []


def _count_responses_calls(project: Project, paths: list[str]) -> int:
    """As they are spelled in the code; nothing is parsed."""
    paths = [path for path in paths if may_call_responses(project.read(path))]
    if not paths:
        return 0
    from migrate_responses.checks.calls import mentions
    from migrate_responses.flow.core.loader import Parsed

    return sum(len(mentions(source)) for source in map(Parsed(project).source, paths) if source)


def _analyse(
    project: Project, settings: Settings, paths: list[str], progress: Progress | None
) -> Outcome:
    """Syntax trees are deep and long-lived: use a large stack, and no cycle collection."""
    results: list[Outcome | BaseException] = []
    finished = threading.Event()
    message = "the analysis ran out of memory, so nothing was migrated"
    out_of_memory = Outcome(
        findings=(Finding("out-of-memory", "blocker", Place(paths[0], 1), message),)
    )

    def work() -> None:
        try:
            import_libcst()
            from migrate_responses.plan import upgrading

            results.append(upgrading.run(project, settings, paths, progress or (lambda *_: None)))
        except MemoryError:
            results.append(out_of_memory)
        except BaseException as error:
            results.append(error)
        finally:
            finished.set()

    limit, collects, stack = (
        sys.getrecursionlimit(),
        gc.isenabled(),
        threading.stack_size(_STACK_BYTES),
    )
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.disable()
    worker = threading.Thread(target=work, daemon=True)
    try:
        worker.start()
        while not finished.wait(_PATIENCE):  # on Windows, an endless wait is deaf to Ctrl-C
            pass
    except BaseException:
        _stop(worker)
        raise
    finally:
        threading.stack_size(stack)
        sys.setrecursionlimit(limit)
        if collects:
            gc.freeze()
            gc.enable()
    if results[0] is out_of_memory:
        gc.unfreeze()
        gc.collect()  # to make room for the report
    if isinstance(results[0], BaseException):
        raise results[0]
    return results[0]


def _stop(worker: threading.Thread) -> None:
    """Raise an exception in the worker, and wait for it to end.

    The process would abort if it exited while the worker is inside LibCST's native parser, or if
    the recursion limit were lowered while the worker is deep in its stack.
    """
    import ctypes

    while worker.ident in sys._current_frames():  # `is_alive` errs after an interrupted `join`
        with suppress(KeyboardInterrupt):  # a second Ctrl-C
            thread, stop = ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, stop)
            worker.join(_PATIENCE)
