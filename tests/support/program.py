"""Run a case's program in this process: a fork of the tests, or a Python with other packages."""

import json
import logging
import os
import re
import runpy
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

from support import endpoint

TESTS = str(Path(__file__).parents[1])
OWN_MODULES = [
    *(module.name for module in iter_modules([TESTS])),
    *(module.name for module in iter_modules([f"{TESTS}/support"], "support.")),
]
PLUGINS = {"pytest_mock": "pytest_mock", "pytest_asyncio": "pytest_asyncio.plugin"}


def code_of(name: str, text: str) -> str:
    """The Python in a file. This reading of notebooks is independent of the tool's."""
    if not name.endswith(".ipynb"):
        return text if name.endswith(".py") else ""
    cells = ["".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "code"]
    return re.sub(r"(?m)^([ \t]*)[%!].*$", r"\1pass", "\n".join(cells))


def execute(entry: str, env: Sequence[str], log: Path) -> int:
    notes = log.open("w", 1, "utf-8")
    endpoint.install(lambda note: print(json.dumps(note), file=notes))
    forget_the_test_run()
    os.environ.update(pair.split("=", 1) for pair in ["OPENAI_API_KEY=test-key", *env])
    return run_entry(entry)


def run_entry(entry: str) -> int:
    root = Path.cwd()
    sys.path[:0], sys.argv = [str((root / entry).parent), str(root), str(root / "src")], [entry]
    if entry == "pytest":
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        plugins = [f"-p{plugin}" for package, plugin in PLUGINS.items() if find_spec(package)]
        return import_module("pytest").main(
            ["-q", "-s", "--tb=short", "-pno:cacheprovider", *plugins]
        )
    if entry.endswith(".ipynb"):
        exec(code_of(entry, Path(entry).read_text("utf-8")), {"__name__": "__main__"})
    else:
        runpy.run_path(entry, run_name="__main__")
    return 0


def forget_the_test_run() -> None:
    os.environ.clear()
    logging.root.handlers.clear()
    sys.dont_write_bytecode = True
    sys.path[:] = [folder for folder in sys.path if not folder.startswith(TESTS)]
    sys.meta_path[:] = [hook for hook in sys.meta_path if "pytest" not in type(hook).__module__]
    for name in OWN_MODULES:
        sys.modules.pop(name, None)


if __name__ == "__main__":
    sys.exit(execute(sys.argv[1], sys.argv[3:], Path(sys.argv[2])))
