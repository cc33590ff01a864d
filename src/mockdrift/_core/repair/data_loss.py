"""How much of a recorded result another one still holds.

This is what tells an answer from a failure that no list knows, in any language: a release keeps
most of a result's values or their keys, and a failure has others.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from mockdrift._core.compare.shape_similarity import are_similar_names
from mockdrift._core.values.json import MAX_DEPTH, Json, parse_nested_json, to_text
from mockdrift._core.values.key_names import is_data_key, normalize_key
from mockdrift._core.values.regex import regex
from mockdrift._core.values.string_formats import FORMATS, format_of

_MOST_NAME_PAIRS = 10_000
_BOOLEANS = {"true", "false", "0", "1"}
_WORD = regex(r"[^\W_]+")


class Loss(IntEnum):
    NONE = 0
    TEXT = 1
    """Its keys are there, over texts that say something else."""
    ITEMS = 2
    """Its lists are all empty, or its values all zero."""
    FIELDS = 3
    ALL = 4


class _Content:
    """The values of a result by the key that they stand under, wherever that is."""

    def __init__(self, result: Json) -> None:
        self.values: dict[str, set[Json]] = defaultdict(set)
        self.keys: set[str] = set()
        """Those with a value anywhere below them."""
        self.list_sizes: set[int] = set()
        pending: list[tuple[tuple[str, ...], Json, int]] = [((), result, 0)]
        while pending:
            keys, value, depth = pending.pop()
            if isinstance(value := parse_nested_json(value), dict | list):
                if isinstance(value, list):
                    self.list_sizes.add(len(value))
                children = _children(keys, value) if depth <= MAX_DEPTH else ()
                pending += [(below, child, depth + 1) for below, child in children]
            elif value is not None and str(value).strip():
                self.values[keys[-1] if keys else ""].add(value)
                self.keys.update(keys or [""])

    @property
    def has_values(self) -> bool:
        """Zeros and `false` are what an empty record is filled with."""
        return any(map(any, self.values.values()))

    def texts(self, key: str) -> set[str]:
        return {normalize_key(to_text(value)) for value in self.values.get(key, ())}


def loss_of(recorded: Json, other: Json) -> Loss:
    recorded, other = parse_nested_json(recorded), parse_nested_json(other)
    old, new = _Content(recorded), _Content(other)
    if any(old.list_sizes) and new.list_sizes == {0}:
        return Loss.ITEMS
    if old.has_values and not new.has_values:
        return Loss.ITEMS if old.keys & new.keys else Loss.ALL
    parts = [old]
    if isinstance(recorded, dict) and not (isinstance(other, dict) and other.keys() & recorded):
        # Its envelope may have been taken off.
        inner = (part for part in recorded.values() if part and isinstance(part, dict | list))
        parts += map(_Content, sorted(inner, key=lambda part: len(to_text(part)))[-1:])
    return min(_loss(part, new) for part in parts if part.values or part is old)


def _loss(old: _Content, new: _Content) -> Loss:
    new_keys = new.values.keys() - old.keys
    inherited = {text for key in new_keys for text in new.texts(key)} - _BOOLEANS
    same = {key for key in old.values if old.texts(key) & (new.texts(key) | inherited)}
    lost = old.values.keys() - same - new.keys
    if len(lost) * len(new_keys) <= _MOST_NAME_PAIRS:
        lost -= {
            key for key in lost for new_key in new_keys if key and are_similar_names(key, new_key)
        }
    # What is new may be the failure's own, and then only equal values speak for the rest.
    kept = len(same) if new_keys else len(old.values) - len(lost)
    has_lost_a_list = any(old.list_sizes) and not new.list_sizes
    if lost and kept <= len(lost) * (2 if new_keys or has_lost_a_list else 1):
        return Loss.FIELDS
    reworded = [key for key in old.values.keys() - same - lost if _is_reworded(old, new, key)]
    return Loss.TEXT if reworded and len(same) <= len(reworded) else Loss.NONE


def _is_reworded(old: _Content, new: _Content, key: str) -> bool:
    """Whether a key held or holds prose, and most of what stands in its place was not recorded."""
    keys = [key] if key in new.values else new.values.keys() - old.keys
    sides = old.values[key], {value for each in keys for value in new.values[each]}
    prose = {"text", "html"} if len(old.values) > 1 else {"text", "html", "word"}
    texts = (value for side in sides for value in side if isinstance(value, str))
    if not any(FORMATS[format_of(text)].family in prose for text in texts):
        return False
    before, now = (set(_WORD.findall(" ".join(map(to_text, side)).casefold())) for side in sides)
    return 2 * len(before & now) <= len(now)


def _children(keys: tuple[str, ...], holder: Json) -> Iterator[tuple[tuple[str, ...], Json]]:
    if isinstance(holder, list):
        return ((keys, item) for item in holder)
    return ((keys if is_data_key(key) else (*keys, key), child) for key, child in holder.items())
