"""Compile each source once for all runs, though no `__pycache__` may be written.

That counts for a large project, and for an environment that was installed without bytecode, as
uv does. Bytecode that is already there is used as always.
"""

# ruff: noqa: PTH118
from __future__ import annotations

import contextlib
import io
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from typing import Any

from .link import Link

FOLDER = "bytecode"
_open, _replace = io.open, os.replace  # a test suite may patch these


def install(link: Link) -> None:
    compile_source = SourceFileLoader.source_to_code
    compiler = f"{sys.version} {sys.flags.optimize}"

    def source_to_code(loader: Any, data: Any, path: Any, *rest: Any, **options: Any) -> Any:
        if options or not isinstance(data, bytes):
            return compile_source(loader, data, path, *rest, **options)
        name = source_hash(os.fsencode(f"{compiler} {path} ") + data).hex()
        kept = os.path.join(link.folder, FOLDER, name)
        with contextlib.suppress(OSError), _open(kept, "rb") as file:
            return marshal.loads(file.read())
        code = compile_source(loader, data, path, *rest)
        draft = f"{kept}.{os.getpid()}.{id(code)}"  # another process may be reading
        with contextlib.suppress(OSError):
            with _open(draft, "wb") as file:
                file.write(marshal.dumps(code))
            _replace(draft, kept)
        return code

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]
