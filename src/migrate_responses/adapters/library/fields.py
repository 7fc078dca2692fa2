"""What every conversion of a request needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from openai import NotGiven, Omit


def _fields(value: Any) -> dict[str, Any]:
    """A copy of a mapping or a model, with the fields that have a value."""
    if hasattr(value, "model_dump"):
        dump = value.model_dump
        value = dump(mode="json", exclude_unset=True, exclude={"parsed"})
    absent = (type(None), NotGiven, Omit)
    return {k: v for k, v in dict(value).items() if not isinstance(v, absent)}


def _flatten(value: object, *kinds: str) -> dict[str, Any]:
    """Turn `{"type": kind, kind: {...}}` into `{"type": kind, ...}`."""
    flat = _fields(value)
    kind = flat.get("type")
    if kind not in kinds:
        raise ValueError(f"Expected a type among {kinds}, not {kind!r}")
    flat.update(_fields(flat.pop(kind, {})))
    return flat


def _reject(keys: Iterable[str], where: str) -> None:
    if names := ", ".join(sorted(keys)):
        raise ValueError(f"Responses has no equivalent of {names} in {where}")
