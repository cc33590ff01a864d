"""How alike two shapes or two names are, for telling what became of a field."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from mockdrift._core.evidence.shapes import Record, Shape
from mockdrift._core.values.key_names import normalize_key
from mockdrift._core.values.paths import Each, Path
from mockdrift._core.values.string_formats import FORMATS

ALIKE = 0.6


def similarity(ours: Shape, theirs: Shape) -> float:
    """From 0 for shapes with nothing in common to 1. What is unknown does not count against."""
    if not ours.kinds or not theirs.kinds:
        return ALIKE if ours.kinds == theirs.kinds else ALIKE / 2
    shared = ours.kinds & theirs.kinds
    if "object" in shared:
        return _record_similarity(ours.record, theirs.record)
    if "array" in shared:
        return similarity(ours.items, theirs.items) if ours.items and theirs.items else ALIKE
    if "string" in shared:
        families = _families(ours), _families(theirs)
        return 1.0 if families[0] & families[1] or not all(families) else ALIKE / 2
    return float(bool(shared))


def key_words(key: str) -> set[str]:
    return {word.casefold() for word in re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", key)}


def are_similar_names(ours: str, theirs: str) -> bool:
    """Whether one key reads as another way to write the other, as `order_id` and `orderId` do."""
    words = key_words(ours), key_words(theirs)
    if all(words) and (words[0] <= words[1] or words[1] <= words[0]):
        return True
    ours, theirs = normalize_key(ours), normalize_key(theirs)
    # With another start, as in `active` and `inactive`, it is as likely the opposite.
    return ours[:2] == theirs[:2] and SequenceMatcher(None, ours, theirs).ratio() >= 0.8


def places_inside(shape: Shape, levels: int) -> Iterator[tuple[Path, Shape]]:
    """The places that are always inside a shape, down to so many keys, and the items of lists."""
    if shape.items:
        yield (Each.ITEM,), shape.items
        yield from (((Each.ITEM, *path), s) for path, s in places_inside(shape.items, levels))
    if levels and shape.variants:
        record = shape.record
        for key, child in sorted(record.fields.items()):
            if record.requires(key):
                yield (key,), child
                yield from (((key, *path), s) for path, s in places_inside(child, levels - 1))


def _record_similarity(ours: Record, theirs: Record) -> float:
    if not ours.fields and not theirs.fields:
        return similarity(ours.values, theirs.values) if ours.values and theirs.values else ALIKE
    shared = ours.fields.keys() & theirs.fields.keys()
    required = {key for record in (ours, theirs) for key in record.fields if record.requires(key)}
    return len(shared) / max(len(shared | required), 1)


def _families(shape: Shape) -> set[str]:
    """Names, ids and prose are hard to tell apart, and count as one."""
    families = {FORMATS[name].family for name in shape.formats}
    return {"text" if family in ("word", "id", "numeric") else family for family in families}
