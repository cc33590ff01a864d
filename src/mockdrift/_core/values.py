"""JSON values: their kinds, their identity, and the limits on their size."""

import hashlib
import json
from typing import Any, TypeAlias

# A recursive alias would cost a cast at every step of every walk, and catch nothing.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

MAX_DEPTH = 100
"""Levels of nesting in one result."""
MAX_BYTES = 64 * 2**20
"""Size of one answer or trace record, after decompression."""

KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def kind_of(value: Json) -> str:
    """The JSON type of a value. Whole and fractional numbers are one kind."""
    return KINDS[type(value)]


def canonical(value: Json) -> str:
    """Text that is equal for equal values, whatever their key order."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: Json, length: int = 8) -> str:
    """A short, stable name for a value."""
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:length]


def parsed(text: str) -> Json:
    """The value that `text` spells in JSON, or the text itself if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def opened(value: Json) -> Json:
    """The object or list that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        return parsed(value)
    return value


def too_deep(value: Json) -> bool:
    """Whether a value is nested past `MAX_DEPTH`."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return False
    return True
