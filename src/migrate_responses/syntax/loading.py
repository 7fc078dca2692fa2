"""Import LibCST without the parts of its node classes that this tool has no use for.

Each of some 200 node classes is a frozen dataclass. Generating their methods takes most of the
import, and setting fields past the freeze takes a good part of each parse.
"""

import dataclasses
import sys
from typing import Any

_DATACLASS = dataclasses.dataclass


def import_libcst() -> None:
    """Has no effect once LibCST is imported, so a program that uses it too keeps frozen nodes."""
    if "libcst" in sys.modules:
        return
    dataclasses.dataclass = _dataclass  # type: ignore[assignment]
    try:
        import libcst  # noqa: F401
    finally:
        dataclasses.dataclass = _DATACLASS


def _dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Nothing assigns to a node, and its base class gives it equality, a hash and a repr."""
    if cls is None:
        return lambda given: _dataclass(given, **options)
    if cls.__module__.startswith("libcst._nodes.") and hasattr(cls, "deep_equals"):
        options |= {"frozen": False, "eq": False, "repr": False}
    return _DATACLASS(cls, **options)
