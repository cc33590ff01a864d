"""Probes: arguments of the user's own, with dates that do not age."""

import re
from datetime import date, datetime, time, timedelta

from mockdrift._core.values.json import Json, map_leaves

_MOMENT = re.compile(r"\{(today|now)(?:([+-]\d+)([dhm]?))?(?::([^{}]+))?\}")
_UNITS = {"": "days", "d": "days", "h": "hours", "m": "minutes"}


def fill_probe(value: Json, now: datetime, run_id: str = "") -> Json:
    """A probe with `{today-7:%Y-%m-%d}` and `{run_id}` worked out, and TOML's dates as text."""
    if isinstance(value, dict | list):
        return map_leaves(value, lambda leaf: fill_probe(leaf, now, run_id))
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, str):
        return value
    if bad := re.search(r"\{(?:today|now)\b[^}]*\}?", _MOMENT.sub("", value)):
        raise ValueError(f"cannot read {bad[0]}; write it like {{today-7:%Y-%m-%d}} or {{now-2h}}")
    return _MOMENT.sub(lambda match: _write_moment(match, now), value).replace("{run_id}", run_id)


def _write_moment(match: re.Match[str], now: datetime) -> str:
    base, offset, unit, layout = match.groups()
    start = now.replace(hour=0, minute=0, second=0, microsecond=0) if base == "today" else now
    moment = start + timedelta(**{_UNITS[unit or ""]: int(offset or 0)})
    return moment.strftime(layout or ("%Y-%m-%d" if base == "today" else "%Y-%m-%dT%H:%M:%SZ"))
