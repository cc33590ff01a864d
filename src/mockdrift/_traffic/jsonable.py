"""Python values as JSON."""

import dataclasses
import datetime as dt
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from enum import Enum
from typing import Any

from mockdrift._core.values.json import MAX_DEPTH, Json, canonical
from mockdrift._core.values.string_formats import format_of
from mockdrift._traffic.outages import Unreachable


def to_jsonable(value: Any, like: Json = None, depth: int = 0) -> Json:
    """A value as JSON. Where JSON has no one way to write it, it is written as `like` is."""
    if depth > MAX_DEPTH:
        raise Unreachable(f"the answer is nested deeper than the limit of {MAX_DEPTH} levels")
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Mapping):
        models = like if isinstance(like, dict) else {}
        keyed = ((_key(key), child) for key, child in value.items())
        return {key: to_jsonable(child, models.get(key), depth + 1) for key, child in keyed}
    if isinstance(value, list | tuple | Set) or (
        isinstance(value, Iterator) and not hasattr(value, "read")
    ):
        model = like[0] if isinstance(like, list) and like else None
        items = [to_jsonable(item, model, depth + 1) for item in value]
        return sorted(items, key=canonical) if isinstance(value, Set) else items
    if isinstance(value, dt.datetime):
        return _dump_datetime(value, like)
    if isinstance(value, Decimal):
        whole = value.is_finite() and value == value.to_integral_value()
        return str(value) if isinstance(like, str) else int(value) if whole else float(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value).decode(errors="replace")
    return to_jsonable(_simplify(value, like), like, depth + 1)


def _simplify(value: Any, like: Json) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, dt.timedelta):
        return str(value) if isinstance(like, str) else value.total_seconds()
    if hasattr(value, "model_dump"):
        return _dump_model(value, like)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # A stream, an array of numpy's, and the Binary and conditions of boto3's DynamoDB.
    for method in ("read", "tolist", "__bytes__", "get_expression"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    for builtin in (str, int, float):
        if isinstance(value, builtin):
            return builtin(value)
    if hasattr(value, "__dict__") and str(value) == repr(value):
        return {name: child for name, child in vars(value).items() if not name.startswith("_")}
    return str(value)


def _dump_model(model: Any, like: Json) -> Any:
    """A pydantic model, by the names or the aliases that `like` has."""
    named, aliased = (model.model_dump(by_alias=alias) for alias in (False, True))
    wanted = like.keys() if isinstance(like, dict) and isinstance(named, dict) else set()
    by_alias = bool(wanted) and len(wanted & aliased.keys()) > len(wanted & named.keys())
    dumped = model.model_dump(mode="json", by_alias=by_alias)
    return dumped if like is None else _keep_native(dumped, aliased if by_alias else named)


def _keep_native(dumped: Json, raw: Any) -> Any:
    """A model's own JSON, but for times and decimals, which may be recorded in other ways."""
    if isinstance(dumped, dict) and isinstance(raw, dict):
        return {key: _keep_native(child, raw.get(key)) for key, child in dumped.items()}
    if isinstance(dumped, list) and isinstance(raw, list) and len(dumped) == len(raw):
        return list(map(_keep_native, dumped, raw))
    usual = isinstance(dumped, str) and (
        isinstance(raw, Decimal) or "datetime" in format_of(dumped)
    )
    return raw if usual and isinstance(raw, Decimal | dt.datetime) else dumped


def _dump_datetime(value: dt.datetime, like: Json) -> Json:
    if isinstance(like, int | float):
        return value.timestamp()
    value = value.astimezone(dt.UTC) if value.tzinfo else value
    spaced = isinstance(like, str) and format_of(like) == "spaced_datetime"
    return value.isoformat(" " if spaced else "T")


def _key(key: Any) -> str:
    name = to_jsonable(key)
    return name if isinstance(name, str) else canonical(name)
