"""Decoding JSON quickly, and reading the fields that every format spells in its own way."""

import gc
import json
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import msgspec

from mockdrift._core.values import MAX_DEPTH, Json, JsonObject
from mockdrift._traces.skipped import TOO_DEEP, Unusable

_decode = msgspec.json.Decoder().decode
_validate = msgspec.json.Decoder(msgspec.Raw).decode
_YEAR_5000 = 10**11


def loads(text: str) -> Json:
    """Decode with msgspec, or with `json` what only it accepts: NaN and lone surrogates."""
    try:
        return _decode(text)
    except ValueError:
        return json.loads(text)


def is_json(text: str) -> bool:
    """Whether text is JSON, mostly without building its value. Raises as `check_depth` does.

    It may say no to what only `json` accepts.
    """
    try:
        if text.count("{") + text.count("[") > MAX_DEPTH:
            check_depth(loads(text))
        else:
            _validate(text)
    except ValueError:
        return False
    return True


def check_depth(*values: Json) -> None:
    """Raise `Unusable` if a value is nested past `MAX_DEPTH`."""
    # The collector lists the children of a whole level in one C call. A loop in Python would
    # cost several times as much as decoding the record did.
    level = gc.get_referents(*values)
    depth = 0
    while level:
        if (depth := depth + 1) > MAX_DEPTH:
            raise Unusable(TOO_DEEP)
        level = gc.get_referents(*level)


def first(record: JsonObject, *keys: str) -> Json:
    """The value of the first of `keys` that is there and not null."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def seconds(time: Json) -> float | None:
    """Seconds since the epoch, from a date in text or a count of seconds to nanoseconds.

    A date without a zone is UTC. Anything else is no time.
    """
    if isinstance(time, str):
        try:
            time = float(time)
        except ValueError:
            return _date_seconds(time)
    if type(time) in (int, float) and time > 0:
        for unit in (1, 10**3, 10**6, 10**9):
            if time < _YEAR_5000 * unit:
                return float(time / unit)
    return None


def _date_seconds(text: str) -> float | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            date = parse(text)
            return seconds(date.replace(tzinfo=date.tzinfo or UTC).timestamp())
    return None
