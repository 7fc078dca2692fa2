"""Which lines of the project led to a request, also from another task or thread."""

# ruff: noqa: PTH100
from __future__ import annotations

import _thread
import contextlib
import os
import sys
from contextvars import ContextVar
from typing import Any

from .link import Link, is_within

Frame = tuple[str, int, str]  # file, line, function

_MOST_FRAMES = 20
# The project's frames at the moment when the running task or job was handed over.
_inherited: ContextVar[tuple[Frame, ...]] = ContextVar("inherited", default=())


def origin(link: Link) -> dict[str, Any]:
    """The calling lines, innermost first, and a name for the task or thread."""
    worker = f"{os.getpid()} {_thread.get_ident()} {id(_task())}"
    return {"frames": _frames(link), "worker": worker}


def _task() -> Any:
    with contextlib.suppress(KeyError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return None


def _frames(link: Link) -> tuple[Frame, ...]:
    frames: list[Frame] = []
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "asyncio.events":
        frames.append((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name))
        frame = frame.f_back
    task = _task()
    if task:  # as in `gather(client.responses.create(...))`, where no frame of the project waits
        frames += getattr(task.get_coro(), "cr_origin", None) or ()
    own = []
    for file, line, function in frames:
        path = os.path.abspath(file)
        is_library = "site-packages" in path or file.startswith("<")
        if is_within(path, link.copy) and not is_library:
            own.append((path[len(link.copy) + 1 :].replace(os.sep, "/"), line, function))
    return (*own, *_inherited.get())[:_MOST_FRAMES]


def _follow_tasks(base_events: Any, link: Link) -> None:
    create_task = base_events.BaseEventLoop.create_task

    def create_followed_task(*arguments: Any, **options: Any) -> Any:
        sys.set_coroutine_origin_tracking_depth(3)
        before = _inherited.set(_frames(link))
        try:
            return create_task(*arguments, **options)
        finally:
            _inherited.reset(before)

    base_events.BaseEventLoop.create_task = create_followed_task


def _follow_jobs(thread: Any, link: Link) -> None:
    submit = thread.ThreadPoolExecutor.submit

    def submit_followed(pool: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        frames = _frames(link)

        def job() -> Any:
            _inherited.set(frames)
            context = getattr(function, "func", function)  # `to_thread` brings its own context
            if type(getattr(context, "__self__", None)).__name__ == "Context":
                context.__self__.run(_inherited.set, frames)
            return function(*arguments, **options)

        return submit(pool, job)

    thread.ThreadPoolExecutor.submit = submit_followed


PATCHES = {"asyncio.base_events": _follow_tasks, "concurrent.futures.thread": _follow_jobs}
