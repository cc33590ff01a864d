"""Moving a recording to a tool's new shape, with its own values."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import judged_value
from mockdrift._core.compare.changes import Change
from mockdrift._core.compare.shape_similarity import key_words
from mockdrift._core.values.conversions import (
    CannotRepair,
    reformat,
    require_same_scale,
    rescale,
    respell,
    retype,
)
from mockdrift._core.values.json import Json, canonical, dump_like, kind_of, parse_nested_json
from mockdrift._core.values.paths import Each, Path, Tag, last_key, select, without_tags

_QUALIFIERS = {
    *("cents", "minor", "micros", "percent", "pct", "bytes", "kb", "mb", "gb", "kg", "km"),
    *("s", "sec", "secs", "seconds", "ms", "millis", "minutes", "hours", "days"),
    *("not", "no", "non"),
}
"""Words in a key that change what its value means."""


def apply_change(
    call: Call, change: Change, fresh: Sequence[Call], changes: Sequence[Change]
) -> Call:
    """The recording with one change made. Raises `Underivable` if that would take an invention.

    `fresh` are calls in the new shape, and `changes` all that was found along with this one.
    """
    value = _repair(judged_value(call), change, list(map(judged_value, fresh)), changes)
    if call.error:
        return call._replace(error=call.error._replace(body=value["error"].get("body")))
    return call._replace(result=value)


def _repair(value: Json, change: Change, fresh: Sequence[Json], changes: Sequence[Change]) -> Json:
    path = change.path

    def samples(place: Path) -> list[Json]:
        return [sample for result in fresh for sample in select(result, place)]

    if change.rule in ("field-renamed", "wrapped"):
        for old in filter(change.holds, select(value, path)):
            _require_same_meaning(require_same_scale(old, samples(change.to)), change)
    if change.rule == "field-renamed":
        shared = next(
            n for n, step in enumerate(path) if step != change.to[n] or n == len(path) - 1
        )
        return _edit(value, path[:shared], partial(_move, path[shared:], change.to[shared:]))
    if change.rule == "field-removed":
        added = [c.path for c in changes if c.rule == "field-added" and c.path[:-1] == path[:-1]]
        heirs = {kind for place in added for new in samples(place) for kind in _kinds_within(new)}
        if any(heirs & _kinds_within(old) for old in select(value, path)):
            raise CannotRepair  # A new field may hold what this one did.
        return _edit(value, path[:-1], partial(_without, path[-1]))

    here, inner = samples(path), change.to[len(path) :]
    converters: dict[str, Callable[[Json], Json]] = {
        "became-null": lambda _: None,
        "type-changed": lambda old: retype(old, here),
        "format-changed": lambda old: reformat(old, here),
        "unit-changed": lambda old: rescale(old, change.factor, here),
        "enum-respelled": lambda old: respell(old, here),
        "tag-changed": partial(_retag, change),
        "wrapped": lambda old: _wrap(old, inner),
        "unwrapped": lambda old: _only(list(select(old, inner))),
    }
    if change.rule not in converters or not change.holds:
        raise CannotRepair
    convert, holds = converters[change.rule], change.holds
    # The change is to the string where it holds of the string, and else to the JSON within.
    return _edit(value, path, lambda old: convert(old) if holds(old) else old)


def _require_same_meaning(value: Json, change: Change) -> None:
    """Refuse a move whose new name or place says that the value would mean something else."""
    old, new = (key_words(last_key(path)) for path in (change.path, change.to))
    differences = old ^ new if change.rule == "field-renamed" else new - old
    if differences & _QUALIFIERS:
        raise CannotRepair
    if change.rule == "wrapped":
        a_list_already = change.to[-1] is Each.ITEM and isinstance(value, str) and "," in value
        if a_list_already or (change.is_guess and not isinstance(value, dict | list)):
            raise CannotRepair
    elif change.is_guess:
        # Any flag fits any other, and any time that marks an event.
        marks_events = bool(old & {"at", "on"} and new & {"at", "on"})
        if isinstance(value, bool) or marks_events:
            raise CannotRepair


def _edit(value: Json, path: Path, edit: Callable[[Json], Json]) -> Json:
    """A copy with `edit` applied wherever the path leads. JSON text stays text."""
    if not path and (edited := edit(value)) is not value:
        return edited
    if (inner := parse_nested_json(value)) is not value:
        edited = _edit(inner, path, edit)
        return value if canonical(edited) == canonical(inner) else dump_like(edited, value)
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(value, list) and step is Each.ITEM:
        return [_edit(item, rest, edit) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(step, Tag):
        return _edit(value, rest, edit) if value.get(step.key) == step.word else value
    return {
        key: _edit(child, rest, edit) if step in (key, Each.VALUE) else child
        for key, child in value.items()
    }


def _without(key: object, record: Json) -> Json:
    return {k: v for k, v in record.items() if k != key} if isinstance(record, dict) else record


def _move(source: Path, target: Path, holder: Json) -> Json:
    """Take what is at `source` in an object, and put it at `target`."""
    if not isinstance(holder, dict) or not (found := list(select(holder, source))):
        return holder
    value = _only(list({canonical(value): value for value in found}.values()))
    if len(source) == 1 and (target[0] == source[0] or target[0] not in holder):
        placed = _place({}, without_tags(target), value)
        entries = (
            placed.items() if key == source[0] else [(key, old)] for key, old in holder.items()
        )
        return dict(entry for group in entries for entry in group)
    emptied = _edit(holder, source[:-1], partial(_without, source[-1]))
    return _place(emptied, without_tags(target), value)


def _place(holder: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if step is Each.ITEM and isinstance(holder, list) and holder:
        return [_place(item, rest, value) for item in holder]
    if not isinstance(step, str) or not isinstance(holder, dict):
        raise CannotRepair
    return {**holder, step: _place(holder.get(step, {}), rest, value)}


def _retag(change: Change, old: Json) -> Json:
    """A change may concern several tags, but names the successor of only one."""
    if old != json.loads(change.before):
        raise CannotRepair
    return json.loads(change.after)


def _wrap(value: Json, path: Path) -> Json:
    for step in reversed(path):
        value = [value] if step is Each.ITEM else {step: value}
    return value


def _only(values: list[Json]) -> Json:
    if len(values) != 1:
        raise CannotRepair
    return values[0]


def _kinds_within(value: Json) -> set[str]:
    children = value.values() if isinstance(value, dict) else ()
    return {kind_of(value), *map(kind_of, children)} - {"null"}
