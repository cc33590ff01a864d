"""What one record may do by itself, but is the tool's doing when every pair shows it."""

from collections.abc import Iterator

from mockdrift._core import priors
from mockdrift._core.compare.changes import BREAKING, WARNING, Change, Phase, Rule
from mockdrift._core.compare.places import Comparison, is_close
from mockdrift._core.compare.rules.words import VALUE_GONE
from mockdrift._core.values.json import Json, kind_of
from mockdrift._core.values.key_names import is_id_key, is_state_key, normalize_key
from mockdrift._core.values.paths import Each, last_key
from mockdrift._core.values.string_formats import format_of, is_volatile

_LONGEST_WORD = 20


def pattern_changes(place: Comparison) -> Iterator[Change]:
    pairs = [pair for pair in place.pairs if pair.old and kind_of(pair.old) == kind_of(pair.new)]
    calls = len({pair.call for pair in pairs})
    if calls < 2 or all(pair.old == pair.new for pair in pairs):
        return
    if not all(is_close(place.pair_factor([pair])) for pair in pairs):
        return
    evidence = f"in {calls} of {calls} records that came back"
    old, new = [pair.old for pair in pairs], [pair.new for pair in pairs]
    key = last_key(place.path)
    if not any(new) and not isinstance(old[0], bool):
        yield from place.change(BECAME_EMPTY, priors.SURE, evidence=evidence, holds=bool)
    elif all(map(_is_word, old + new)) and not is_state_key(key) and not is_id_key(key):
        replaced = not {*map(normalize_key, old)} & {*map(normalize_key, new)}
        if replaced and 1 < len(set(old)) == len(set(new)) == len(set(zip(old, new, strict=True))):
            words = " or ".join(f'"{word}"' for word in sorted(set(old))[:3])
            yield from place.change(
                VALUE_GONE,
                priors.SURE,
                WARNING,
                before=words,
                evidence=evidence,
                holds=old.__contains__,
            )


def column_changes(place: Comparison) -> Iterator[Change]:
    """Rows that are lists have columns, told by their types. More may come at the end."""
    old, new = (_columns([getattr(pair, side) for pair in place.pairs]) for side in ("old", "new"))
    shifted = any(
        ours and theirs and ours != theirs for ours, theirs in zip(old, new, strict=False)
    )
    if (
        len(set(old) - {None}) > 1
        and len(set(new) - {None}) > 1
        and (shifted or len(new) < len(old))
    ):
        yield from place.change(
            COLUMNS_CHANGED,
            priors.SURE,
            path=(*place.path, Each.ITEM),
            before=", ".join(kind or "null" for kind in old),
            after=", ".join(kind or "null" for kind in new),
            evidence="in every row for the same arguments",
        )


def _columns(tables: list[Json]) -> list[str | None]:
    """The type of each column, if all rows agree on them and there are several."""
    rows = [row for table in tables if isinstance(table, list) for row in table]
    if len(rows) < 2 or not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        return []
    kinds = [set(map(kind_of, column)) - {"null"} for column in zip(*rows, strict=True)]
    return [min(kind, default=None) for kind in kinds] if all(len(k) < 2 for k in kinds) else []


def _is_word(value: Json) -> bool:
    short = isinstance(value, str) and 0 < len(value) <= _LONGEST_WORD
    return (
        short and not is_volatile(value) and format_of(value) not in ("numeric", "version", "text")
    )


# fmt: off
BECAME_EMPTY = Rule("became-empty", WARNING, "held something, is now empty or zero",
    "In every one of several records that came back, a text or list is now empty, or a "
    "number zero. Tools that fail silently look like this.",
    "Only one record shows it, or some still hold something.",
    "Find out whether the tool still fills it in. If it is meant not to, refresh the "
    "recordings with `--fail-on warning`.",
    detect=pattern_changes, phase=Phase.FALLBACK)
COLUMNS_CHANGED = Rule("columns-changed", BREAKING, "had the columns {before}, now has {after}",
    "Rows that are lists have their types in another order, or fewer of them, for the same "
    "arguments.",
    "Columns were added at the end, or all columns are of one type.",
    detect=column_changes)
# fmt: on
