"""Import the project's modules from its copy, and patch libraries as they are imported."""

# ruff: noqa: PTH110
from __future__ import annotations

import _thread
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.util import spec_from_file_location
from typing import Any

from .link import Link

Patch = Callable[[Any, Link], None]


def install(link: Link, patches: Mapping[str, Patch]) -> None:
    sys.path[:] = [link.in_copy(entry) for entry in sys.path]
    sys.meta_path.insert(0, _Finder(link, patches))
    for name, patch in patches.items():
        if name in sys.modules:
            patch(sys.modules[name], link)


class _Finder:
    """Asks the other finders, such as that of an editable install, and amends what they find."""

    def __init__(self, link: Link, patches: Mapping[str, Patch]) -> None:
        self._link, self._patches = link, patches
        self._asking: set[tuple[int, str]] = set()  # another finder may ask this one in turn

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> Any:
        question = (_thread.get_ident(), name)
        if question in self._asking:
            return None
        self._asking.add(question)
        try:
            spec = self._found_by_others(name, path and list(map(self._link.in_copy, path)), target)
        finally:
            self._asking.discard(question)
        if spec is None or not spec.has_location:
            return spec
        if name in self._patches:
            self._patch_once_loaded(spec.loader, name)
            return spec
        copy = self._link.in_copy(spec.origin)
        is_copied = copy != spec.origin and os.path.exists(copy)
        return spec_from_file_location(name, copy) if is_copied else spec

    def _found_by_others(self, name: str, path: Sequence[str] | None, target: Any) -> Any:
        for finder in list(sys.meta_path):
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
        return None

    def _patch_once_loaded(self, loader: Any, name: str) -> None:
        execute = loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            if module.__name__ == name:  # one loader may serve many modules
                self._patches[name](module, self._link)

        loader.exec_module = execute_and_patch
