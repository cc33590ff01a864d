"""Arrow's arrays as JSON, and what they would weigh as such."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from mockdrift._core.values.json import Json, JsonObject, to_text, try_parse
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats.structs import Sparse
from mockdrift.errors import InputError

Array: TypeAlias = Any

_STRINGS, _BINARIES = (pa.string(), pa.large_string()), (pa.binary(), pa.large_binary())
_VIEWS = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}
_EXTENSIONS: dict[str, Callable[[Any], Json]] = {
    "arrow.json": try_parse,
    "arrow.uuid": lambda data: str(UUID(bytes=data)),
}
_VARIANTS = (
    {"metadata", "value"},
    {"metadata", "typed_value"},
    {"metadata", "value", "typed_value"},
)
_VALUE_BYTES = 8
_IDLE_ZEROS = regex(r"\.0+$|(000)+$")


def to_json(array: Array) -> list[Json]:
    """Each value as JSON Lines would have it. Only the fields of a struct lose their nulls."""
    if convert := _EXTENSIONS.get(getattr(array.type, "extension_name", "")):
        return _convert(convert, array.storage)
    if types.is_map(array.type):
        return _group(array, lambda pairs: {to_text(key): v for key, v in pairs}, _pairs)
    array = unwrap(array)
    if types.is_struct(array.type):
        return _objects(array)
    if types.is_nested(array.type):
        return _group(array, list, to_json)
    return _scalars(array)


def is_text(array: Array) -> bool:
    return array.type in _STRINGS + _BINARIES


def weigh(array: Array) -> int:
    """About how many bytes the values take once each stands by itself, the nulls included."""
    array = unwrap(array)
    if types.is_struct(array.type):
        size = sum(map(weigh, array.flatten()))
    else:
        size = weigh(array.flatten()) if types.is_nested(array.type) else array.nbytes
    return size + _VALUE_BYTES * len(array)


def unwrap(array: Array) -> Array:
    """The same values with no dictionary or extension, and a map as a list of its entries."""
    if isinstance(array, pa.ExtensionArray):
        return unwrap(array.storage)
    if types.is_dictionary(array.type):
        return unwrap(array.dictionary_decode())
    if types.is_map(array.type):
        return array.cast(pa.list_(pa.struct([array.type.key_field, array.type.item_field])))
    return array.cast(_VIEWS[array.type.id]) if array.type.id in _VIEWS else array


def _objects(array: Array) -> list[JsonObject | None]:
    keys, columns = array.type.names, map(to_json, array.flatten())
    if set(keys) in _VARIANTS and array.type["metadata"].type in (*_BINARIES, pa.binary_view()):
        raise InputError(
            "has a VARIANT column, which pyarrow does not decode",
            next_step="Cast the column to JSON when you export it.",
        )
    return [
        Sparse({k: v for k, v in zip(keys, values, strict=True) if v is not None})
        if is_there
        else None
        for is_there, *values in zip(array.is_valid().to_pylist(), *columns, strict=True)
    ]


def _pairs(entries: Array) -> Iterator[tuple[Json, ...]]:
    return zip(*map(to_json, entries.flatten()), strict=True)


def _group(
    array: Array, collect: Callable[[Any], Json], convert: Callable[[Array], Iterable[Json]]
) -> list[Json]:
    """Convert the items of all lists at once, and deal them out again."""
    lists = unwrap(array)
    items, lengths = iter(convert(lists.flatten())), pc.list_value_length(lists).to_pylist()
    return [None if length is None else collect(islice(items, length)) for length in lengths]


def _scalars(array: Array) -> list[Json]:
    kind = array.type
    if types.is_timestamp(kind):
        zone, texts = "Z" if kind.tz else "", array.cast(pa.timestamp(kind.unit)).cast(pa.string())
        return _convert(lambda text: _trim(text).replace(" ", "T") + zone, texts)
    if types.is_date(kind) or types.is_time(kind):
        return _convert(_trim, array.cast(pa.string()))
    if types.is_duration(kind):
        return _scalars(array.cast(pa.int64()))
    if types.is_decimal(kind):
        return _convert(float if kind.scale > 0 else int, array)
    if types.is_float16(kind) or types.is_float32(kind):
        return _convert(float, array.cast(pa.string()))  # 0.1, and not 0.10000000149.
    if kind in _BINARIES or types.is_fixed_size_binary(kind):
        return _convert(_from_bytes, array)
    return list(array.to_pylist())


def _convert(convert: Callable[[Any], Json], array: Array) -> list[Json]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _trim(time: str) -> str:
    return _IDLE_ZEROS.sub("", time) if "." in time else time


def _from_bytes(data: bytes) -> str:
    """Some writers do not mark their strings as text."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return b64encode(data).decode()
