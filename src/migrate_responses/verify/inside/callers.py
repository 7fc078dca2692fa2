"""Which lines of the project led to a request, also from another task or thread."""

# ruff: noqa: PTH100
from __future__ import annotations

import _thread
import contextlib
import os
import sys
from typing import Any
from weakref import WeakKeyDictionary

from .link import Link, is_within

Frame = tuple[str, int, str]  # file, line, function

_MOST_FRAMES = 20
# By task or thread: the project's frames at the moment when it was handed its work. A context
# variable would not do, as `asyncio.run` and frameworks bring contexts of their own.
_inherited: WeakKeyDictionary[Any, tuple[Frame, ...]] = WeakKeyDictionary()


def origin(link: Link) -> dict[str, Any]:
    """The calling lines, innermost first; a name for the task or thread; the packages between."""
    worker = f"{os.getpid()} {_thread.get_ident()} {id(_task())}"
    modules = (str(frame.f_globals.get("__name__")) for frame in _stack())
    packages = sorted({module.partition(".")[0] for module in modules})
    return {"frames": _frames(link), "worker": worker, "packages": packages}


def is_the_projects(file: str, link: Link) -> bool:
    path = os.path.abspath(file)
    return is_within(path, link.copy) and "site-packages" not in path and not file.startswith("<")


def _task() -> Any:
    with contextlib.suppress(KeyError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return None


def _current_thread() -> Any:
    import threading

    return threading.current_thread()


def _stack() -> list[Any]:
    """The frames of the running task, or else of the thread."""
    frames = []
    frame: Any = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") != "asyncio.events":
        frames.append(frame)
        frame = frame.f_back
    return frames


def _frames(link: Link) -> tuple[Frame, ...]:
    frames = [(each.f_code.co_filename, each.f_lineno, each.f_code.co_name) for each in _stack()]
    task = _task()
    if task:  # as in `gather(client.responses.create(...))`, where no frame of the project waits
        frames += getattr(task.get_coro(), "cr_origin", None) or ()
    own = [
        (os.path.abspath(file)[len(link.copy) + 1 :].replace(os.sep, "/"), line, function)
        for file, line, function in frames
        if is_the_projects(file, link)
    ]
    return (*own, *_inherited.get(task or _current_thread(), ()))[:_MOST_FRAMES]


def _follow_tasks(base_events: Any, link: Link) -> None:
    create_task = base_events.BaseEventLoop.create_task
    sys.set_coroutine_origin_tracking_depth(3)  # for one that is made before the loop runs

    def create_followed_task(*arguments: Any, **options: Any) -> Any:
        sys.set_coroutine_origin_tracking_depth(3)  # each thread has its own
        task = create_task(*arguments, **options)
        _inherited[task] = _frames(link)
        return task

    base_events.BaseEventLoop.create_task = create_followed_task


def _follow_threads(threading: Any, link: Link) -> None:
    start = threading.Thread.start

    def start_followed(thread: Any) -> None:
        _inherited[thread] = _frames(link)
        start(thread)

    threading.Thread.start = start_followed


def _follow_jobs(thread: Any, link: Link) -> None:
    submit = thread.ThreadPoolExecutor.submit

    def submit_followed(pool: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        frames = _frames(link)

        def job() -> Any:
            _inherited[_current_thread()] = frames
            return function(*arguments, **options)

        return submit(pool, job)

    thread.ThreadPoolExecutor.submit = submit_followed


PATCHES = {
    "asyncio.base_events": _follow_tasks,
    "concurrent.futures.thread": _follow_jobs,
    "threading": _follow_threads,
}
