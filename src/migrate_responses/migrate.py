"""The pipeline as a library call: a project and settings in, an outcome out."""

import gc
import sys

from migrate_responses.files.project import Project
from migrate_responses.outcome import Finding, Outcome, Place, Progress
from migrate_responses.sdk.needles import may_need_checks
from migrate_responses.settings import Settings
from migrate_responses.sites import may_hold_a_site

_STACK_BYTES = 255 * 2**20  # the most that Windows grants; only what is used is committed
_RECURSION_LIMIT = 100_000


def migrate(project: Project, settings: Settings, progress: Progress | None = None) -> Outcome:
    paths = []
    for path in project.chosen:
        try:
            data = project.read(path)
            paths += [path] if may_hold_a_site(data) or may_need_checks(data) else []
        except OSError as error:
            project.unreadable[path] = error.strerror or str(error)
    outcome = _analyse(project, settings, paths, progress) if paths else Outcome()
    unread = [
        Finding("not-analysed", "blocker", Place(path, 1), f"cannot be read: {reason}")
        for path, reason in sorted(project.unreadable.items())
        if project.is_chosen(path)
    ]
    return outcome._replace(findings=(*outcome.findings, *unread))


def _analyse(
    project: Project, settings: Settings, paths: list[str], progress: Progress | None
) -> Outcome:
    """Syntax trees are deep and long-lived: use a large stack, and no cycle collection."""
    import threading

    results: list[Outcome | BaseException] = []

    def work() -> None:
        try:
            from migrate_responses.plan import pipeline

            results.append(pipeline.run(project, settings, paths, progress or (lambda *_: None)))
        except BaseException as error:
            results.append(error)

    limit, collects, stack = (
        sys.getrecursionlimit(),
        gc.isenabled(),
        threading.stack_size(_STACK_BYTES),
    )
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.disable()
    try:
        worker = threading.Thread(target=work, daemon=True)  # an interrupt need not wait for it
        worker.start()
        worker.join()
    finally:
        threading.stack_size(stack)
        sys.setrecursionlimit(limit)
        if collects:
            gc.freeze()
            gc.enable()
    if isinstance(results[0], BaseException):
        raise results[0]
    return results[0]
