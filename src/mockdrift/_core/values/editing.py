"""Copies of a value with something changed, moved or taken out at a path."""

from collections.abc import Callable
from functools import partial

from mockdrift._core.values.conversions import CannotRepair
from mockdrift._core.values.json import Json, canonical, dump_like, parse_nested_json
from mockdrift._core.values.paths import Each, Path, Tag, select, untag


def edit_at(value: Json, path: Path, edit: Callable[[Json], Json]) -> Json:
    """A copy with `edit` applied wherever the path leads. JSON text stays text."""
    if not path and (edited := edit(value)) is not value:
        return edited
    if (inner := parse_nested_json(value)) is not value:
        edited = edit_at(inner, path, edit)
        return value if canonical(edited) == canonical(inner) else dump_like(edited, value)
    if not path:
        return value
    step, rest = path[0], path[1:]
    if step is Each.DESCENDANT:
        each = Each.ITEM if isinstance(value, list) else Each.VALUE
        return edit_at(edit_at(value, rest, edit), (each, *path), edit)
    if isinstance(value, list) and step is Each.ITEM:
        return [edit_at(item, rest, edit) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(step, Tag):
        return edit_at(value, rest, edit) if value.get(step.key) == step.word else value
    return {
        key: edit_at(child, rest, edit) if step in (key, Each.VALUE) else child
        for key, child in value.items()
    }


def drop_key(key: object, record: Json) -> Json:
    return {k: v for k, v in record.items() if k != key} if isinstance(record, dict) else record


def move_within(source: Path, target: Path, holder: Json) -> Json:
    """Take what is at `source` in an object, and put it at `target`."""
    if not isinstance(holder, dict) or not (found := list(select(holder, source))):
        return holder
    value = only_value(list({canonical(value): value for value in found}.values()))
    if len(source) == 1 and (target[0] == source[0] or target[0] not in holder):
        placed = _place({}, untag(target), value)
        entries = (
            placed.items() if key == source[0] else [(key, old)] for key, old in holder.items()
        )
        return dict(entry for group in entries for entry in group)
    emptied = edit_at(holder, source[:-1], partial(drop_key, source[-1]))
    return _place(emptied, untag(target), value)


def _place(holder: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if step is Each.ITEM and isinstance(holder, list) and holder:
        return [_place(item, rest, value) for item in holder]
    if not isinstance(step, str) or not isinstance(holder, dict):
        raise CannotRepair
    return {**holder, step: _place(holder.get(step, {}), rest, value)}


def wrap_at(value: Json, path: Path) -> Json:
    for step in reversed(path):
        value = [value] if step is Each.ITEM else {step: value}
    return value


def only_value(values: list[Json]) -> Json:
    if len(values) != 1:
        raise CannotRepair
    return values[0]
