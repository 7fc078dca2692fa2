"""Which handlers an error reaches, from the call of `fail()` in each program."""

import libcst as cst
import pytest

from migrate_responses.engine.context import Context
from migrate_responses.files.project import Project
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.queries import handlers
from migrate_responses.rules.common.libraries import new_graph
from migrate_responses.settings import Settings

IMPORTS = "import asyncio, backoff, contextlib, functools, openai, tenacity\n"
ASK = "def ask():\n    return fail()\n"
GUARD = """
def guard(function):
    @functools.wraps(function)
    def inner(*args):
        try:
            return function(*args)
        except openai.APIError:
            return None
    return inner
"""
TRY = "try:\n    {}\nexcept {}:\n    pass\n"
CAUGHT = {
    "around it": TRY.format("fail()", "openai.RateLimitError"),
    "by a base class": TRY.format("fail()", "(KeyError, openai.OpenAIError)"),
    "in a caller": ASK + "def outer():\n    ask()\n" + TRY.format("outer()", "Exception"),
    "in another file": ASK.replace("ask", "elsewhere"),
    "by a named tuple": "BAD = (openai.APIError,)\n" + TRY.format("fail()", "BAD as error"),
    "in a decorator": GUARD + "@guard\n" + ASK,
    "by suppress": "with contextlib.suppress(openai.APIError):\n    fail()\n",
    "at a yield": "@contextlib.contextmanager\ndef quiet():\n    try:\n        yield\n"
    "    except openai.APIError:\n        pass\nwith quiet():\n    fail()\n",
    "in __exit__": "class Quiet:\n    def __enter__(self): ...\n"
    "    def __exit__(self, *error):\n        return True\nwith Quiet():\n    fail()\n",
    "by tenacity, bare": "@tenacity.retry\n" + ASK,
    "by tenacity": "@tenacity.retry(retry=tenacity.retry_if_exception_type(openai.APIError))\n"
    + ASK,
    "by a named retry": "again = tenacity.retry(reraise=True)\n@again\n" + ASK,
    "by an attempt": "for attempt in tenacity.Retrying():\n    with attempt:\n        fail()\n",
    "by Retrying": ASK + "tenacity.Retrying()(ask)\n",
    "by backoff": "@backoff.on_exception(backoff.expo, openai.RateLimitError)\n" + ASK,
    "where a generator is read": "def pieces():\n    yield fail()\nmade = pieces()\n"
    + TRY.format("list(made)", "Exception"),
    "where a task is awaited": f"async {ASK}async def main():\n"
    "    task = asyncio.create_task(ask())\n    try:\n        await task\n"
    "    except Exception:\n        pass\n",
    "by gather": f"async {ASK}async def main():\n    tasks = [ask()]\n"
    "    await asyncio.gather(*tasks, return_exceptions=True)\n",
    "where a future is read": ASK
    + "from concurrent.futures import ThreadPoolExecutor\n"
    + "future = ThreadPoolExecutor().submit(ask)\n"
    + TRY.format("future.result()", "Exception"),
    "by a framework": "import flask\napp = flask.Flask('')\n@app.route('/')\n"
    + ASK
    + "@app.errorhandler(openai.APIError)\ndef sorry(error): ...\n",
}
UNCAUGHT = {
    "another class": TRY.format("fail()", "(ValueError, openai.BadRequestError)"),
    "the project's class": "class Own(Exception): ...\n" + TRY.format("fail()", "Own"),
    "in the handler": "try:\n    pass\nexcept Exception:\n    fail()\n",
    "another user of the decorator": GUARD.replace("openai.APIError", "KeyError")
    + "@guard\n" + ASK + "@guard\ndef other(): ...\n" + TRY.format("other()", "Exception"),
    "a retry on results": "@tenacity.retry(retry=tenacity.retry_if_result(bool))\n" + ASK,
    "backoff on another class": "@backoff.on_exception(backoff.expo, KeyError)\n" + ASK,
    "a plain __exit__": "class Timer:\n    def __exit__(self, *error):\n        print()\n"
    "with Timer():\n    fail()\n",
}  # fmt: skip


def failing_call(folder, code):
    (folder / "main.py").write_text(IMPORTS + code)
    (folder / "user.py").write_text("import main\n" + TRY.format("main.elsewhere()", "Exception"))
    graph = new_graph(Parsed(Project([folder])))
    source = graph.source("main.py")
    root = graph.load_at(source, source.text.index("fail()"))
    calls = graph.tree.within(root, cst.Call)
    return Context(graph, Settings()), next(c for c in calls if graph.tree.text(c) == "fail()")


@pytest.mark.parametrize("name", CAUGHT | UNCAUGHT)
def test_a_rate_limit_error(tmp_path, name):
    context, call = failing_call(tmp_path, (CAUGHT | UNCAUGHT)[name])
    assert bool(handlers.first(context, call, "openai.RateLimitError")) == (name in CAUGHT)


@pytest.mark.parametrize(
    ("body", "differs"),
    [
        ("except openai.APIError:\n    pass", False),
        ("except openai.RateLimitError:\n    pass\nexcept Exception:\n    pass", True),
        ("except Exception as e:\n    print(isinstance(e, openai.RateLimitError))", True),
        ("except Exception as e:\n    print(isinstance(e, KeyError))", False),
    ],
)
def test_handlers_that_tell_two_errors_apart(tmp_path, body, differs):
    context, call = failing_call(tmp_path, f"try:\n    fail()\n{body}\n")
    found = handlers.telling_apart(context, call, "openai.RateLimitError", "openai.APIError")
    assert bool(found) == differs
