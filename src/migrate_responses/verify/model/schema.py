"""Make a value that fits a JSON schema."""

import math
from typing import Any

from migrate_responses.verify.model.ask import Json

_FORMATS = {
    "date": "2025-06-15",
    "date-time": "2025-06-15T12:00:00Z",
    "time": "12:00:00",
    "duration": "P1D",
    "email": "ada@example.com",
    "hostname": "example.com",
    "uri": "https://example.com/",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "3f2b8c1e-5d4a-4b6c-9e7f-0a1b2c3d4e5f",
}


class _Endless(Exception):
    """This part of the schema contains itself."""


def instance(schema: Json) -> Any:
    try:
        return _value(schema, schema, ())
    except _Endless:
        return None


def _value(schema: Any, root: Json, entered: tuple[str, ...]) -> Any:
    if not isinstance(schema, dict):  # `true` allows anything
        return _text({})
    if reference := schema.get("$ref"):
        if reference in entered:
            raise _Endless
        target = root
        for step in reference.split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~"), {})
        return _value(target, root, (*entered, reference))
    if schema.get("enum") or "const" in schema:
        return (schema.get("enum") or [schema["const"]])[0]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _first_finite(options, root, entered)
    if schema.get("allOf"):
        values = [_value(part, root, entered) for part in schema["allOf"]]
        objects = [value for value in values if isinstance(value, dict)]
        return {key: item for each in objects for key, item in each.items()} or values[0]
    kind = schema.get("type", "object")
    if isinstance(kind, list):
        return _first_finite([schema | {"type": each} for each in kind], root, entered)
    if kind == "object":
        return _object(schema, root, entered)
    if kind == "array":
        return _array(schema, root, entered)
    if kind in ("integer", "number"):
        return _number(schema, whole=kind == "integer")
    return {"boolean": True, "null": None}.get(kind, _text(schema))


def _first_finite(options: list[Any], root: Json, entered: tuple[str, ...]) -> Any:
    for option in options:
        try:
            return _value(option, root, entered)
        except _Endless:
            continue
    raise _Endless


def _object(schema: Json, root: Json, entered: tuple[str, ...]) -> Json:
    fields = {}
    for key, part in (schema.get("properties") or {}).items():
        try:
            fields[key] = _value(part, root, entered)
        except _Endless:
            if key in schema.get("required", ()):
                raise
    return fields


def _array(schema: Json, root: Json, entered: tuple[str, ...]) -> list[Any]:
    count = min(max(schema.get("minItems", 1), 1), schema.get("maxItems", math.inf))
    try:
        parts = schema.get("prefixItems") or [schema.get("items", True)] * count
        return [_value(part, root, entered) for part in parts]
    except _Endless:
        return []


def _number(schema: Json, *, whole: bool) -> float:
    usual, margin = (3, 1) if whole else (1.5, 1e-3)
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + margin)
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - margin)
    value: float = min(max(usual, low), high)
    if step := schema.get("multipleOf"):
        above = math.ceil(value / step) * step
        value = above if above <= high else above - step
    return math.ceil(value) if whole else value


def _text(schema: Json) -> str:
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if "pattern" in schema and schema.get("examples"):
        return str(schema["examples"][0])
    return "Paris".ljust(schema.get("minLength", 0), "s")[: schema.get("maxLength")]
