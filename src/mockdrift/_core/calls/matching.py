"""A tool's `match`: the arguments, or the parts of them, that count in a replay."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from mockdrift._core.calls.call import value_key
from mockdrift._core.values.json import Json, JsonObject, canonical
from mockdrift._core.values.paths import Path, parse, render, select

_HOUR = 3600


def is_path(entry: str) -> bool:
    """`$filter` is an argument's name."""
    return entry.startswith(("$.", "$["))


def named_by(entry: str, args: JsonObject) -> list[Json]:
    """The values that one entry names. An argument's own name may hold a dot."""
    if entry in args:
        return [args[entry]]
    with suppress(ValueError):
        return list(select(args, parse(entry if is_path(entry) else f"$.{entry}")))
    return []


def match_key(args: JsonObject, entries: Sequence[str] | None) -> str:
    """Equal for calls that agree in all that counts."""
    counted = args if entries is None else {entry: named_by(entry, args) for entry in entries}
    return value_key(counted)


def match_without_clock(args: JsonObject, recorded: JsonObject, now: datetime) -> list[str] | None:
    """A `match` that leaves out the differing values that hold the current time, if any."""
    changed = [
        path
        for path, value in _leaves(args)
        if _is_now(value, now) and canonical([value]) != canonical(list(select(recorded, path)))
    ]
    if not changed:
        return None
    return [render(path).removeprefix("$.") for path in _paths_except(args, (), changed)]


def _leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    if not isinstance(value, dict):
        yield path, value
        return
    for key, child in value.items():
        yield from _leaves(child, (*path, key))


def _paths_except(value: JsonObject, path: Path, left_out: list[Path]) -> Iterator[Path]:
    """The fewest paths that name all else."""
    for key, child in value.items():
        own = (*path, key)
        if not any(other[: len(own)] == own for other in left_out):
            yield own
        elif own not in left_out:
            yield from _paths_except(child, own, left_out)


def _is_now(value: Json, now: datetime) -> bool:
    if type(value) in (int, float):
        return any(abs(value - now.timestamp() * unit) < _HOUR * unit for unit in (1, 1000))
    forms = ("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%H:%M")
    spellings = (moment.strftime(form) for moment in (now, now.astimezone(UTC)) for form in forms)
    return any(re.search(rf"(?<!\d){re.escape(text)}", canonical(value)) for text in spellings)
