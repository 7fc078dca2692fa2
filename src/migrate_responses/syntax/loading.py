"""Import LibCST without the parts of its node classes that this tool has no use for.

Each of some 200 node classes is a frozen dataclass that validates itself. Those serve code that
builds or changes nodes. Here only the parser makes them, and they would add half to its time.
"""

import dataclasses
import sys
from functools import partial
from typing import Any

_DATACLASS = dataclasses.dataclass


def import_libcst() -> None:
    """Has no effect once LibCST is imported, so a program that uses it too keeps those parts."""
    if "libcst" in sys.modules:
        return
    dataclasses.dataclass = _lean_dataclass
    try:
        import libcst  # noqa: F401
    finally:
        dataclasses.dataclass = _DATACLASS


def _lean_dataclass(cls: Any = None, /, **options: Any) -> Any:
    if cls is None:
        return partial(_lean_dataclass, **options)
    if cls.__module__.startswith("libcst._nodes.") and hasattr(cls, "deep_equals"):
        options |= {"frozen": False, "eq": False, "repr": False}  # the base class has its own
        if "__post_init__" in vars(cls) and cls.__name__ == "CSTNode":
            del cls.__post_init__
    return _DATACLASS(cls, **options)
