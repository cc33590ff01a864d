"""JSON values: their kinds, their identity, and the limits on their size."""

import gc
import hashlib
import json
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec

# A recursive alias would cost a cast at every step of every walk, and catch nothing.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

MAX_DEPTH = 100
"""Levels of nesting in one result."""
MAX_BYTES = 64 * 2**20
"""Size of one answer or trace record, after decompression."""
MAX_VALUES = 5_000_000
"""Values in one file, answer or trace record. Decoded, a value of two bytes can take seventy."""

KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}

_decode = msgspec.json.Decoder().decode
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def kind_of(value: Json) -> str:
    """The JSON type of a value. Whole and fractional numbers are one kind."""
    return KINDS[type(value)]


def canonical(value: Json) -> str:
    """Text that is equal for equal values, whatever their key order."""
    return _encode(value)


def digest(value: Json, length: int = 8) -> str:
    """A short, stable name for a value."""
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:length]


def loads(text: str | bytes | msgspec.Raw) -> Json:
    """Decode with msgspec, or with `json` what only it accepts: NaN and lone surrogates."""
    try:
        return _decode(text)
    except ValueError:
        return json.loads(text if isinstance(text, str) else bytes(text).decode())


def try_parse(text: str) -> Json:
    """The value that `text` spells in JSON, or the text itself if it is not JSON."""
    try:
        return loads(text)
    except (ValueError, RecursionError):
        return text


def parse_nested_json(value: Json) -> Json:
    """The object or list that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        return try_parse(value)
    return value


def dump_like(value: Json, like: str) -> str:
    """A value as JSON text, laid out as `like` is."""
    lines = like.strip().split("\n")
    indent = lines[1][: -len(lines[1].lstrip())] if lines[1:] else None
    tight = indent is None and '":' in like and '": ' not in like
    return json.dumps(
        value, indent=indent, separators=(",", ":") if tight else None, ensure_ascii="\\u" in like
    )


def without_nulls(value: Json) -> Json:
    """A copy in which no object has a key whose value is null."""
    if isinstance(value, dict):
        return {key: without_nulls(child) for key, child in value.items() if child is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def preview(value: Json) -> str:
    """The start of a value, on one line."""
    return shorten(json.dumps(value, ensure_ascii=False), 100)


def is_too_deep(value: Json, allowance: int = 0) -> bool:
    """Whether a value is nested past `MAX_DEPTH`, not counting so many levels of wrapping."""
    # The collector lists the children of a whole level in one C call. A loop in Python would
    # cost several times as much as decoding the value did.
    level, depth = [value], 0
    while (level := gc.get_referents(*level)) and depth < MAX_DEPTH + allowance:
        depth += 1
    return bool(level)


def to_text(value: Json) -> str:
    """A value as a URL or a command line takes it: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else canonical(value)


def has_too_many_values(text: str | bytes) -> bool:
    """Whether JSON text is too much to decode. Each value follows a `,`, `[` or `{`."""
    if len(text) <= MAX_VALUES:
        return False
    signs = map(text.count, ",[{") if isinstance(text, str) else map(text.count, b",[{")
    return sum(signs) > MAX_VALUES


def map_leaves(value: Json, convert: Callable[[Any], Json]) -> Json:
    """A copy with each value that is no object or list converted."""
    if isinstance(value, dict):
        return {key: map_leaves(child, convert) for key, child in value.items()}
    return [map_leaves(v, convert) for v in value] if isinstance(value, list) else convert(value)


def map_keys_and_leaves(value: Json, convert: Callable[[Json], Json]) -> Json:
    if isinstance(value, dict):
        return {convert(key): map_keys_and_leaves(child, convert) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [map_keys_and_leaves(item, convert) for item in value]
    return convert(value)
