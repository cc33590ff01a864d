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


def as_text(value: Json, like: str) -> str:
    """A value as JSON text, laid out as `like` is."""
    lines = like.strip().split("\n")
    indent = lines[1][: -len(lines[1].lstrip())] if lines[1:] else None
    tight = indent is None and '":' in like and '": ' not in like
    return json.dumps(
        value, indent=indent, separators=(",", ":") if tight else None, ensure_ascii="\\u" in like
    )


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def preview(value: Json) -> str:
    """The start of a value, on one line."""
    return shortened(json.dumps(value, ensure_ascii=False), 100)


def too_deep(value: Json, allowance: int = 0) -> bool:
    """Whether a value is nested past `MAX_DEPTH`, not counting so many levels of wrapping."""
    level = [value]
    for _ in range(MAX_DEPTH + allowance + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return False
    return True


def spelt(value: Json) -> str:
    """A value as a URL or a command line takes it: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else canonical(value)
