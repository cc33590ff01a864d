"""The walk over two shapes, which sets like beside like and hands each place to the detectors."""

from collections.abc import Iterator
from dataclasses import replace

from mockdrift._core.changes import Change
from mockdrift._core.detect_fields import Objects, field_changes
from mockdrift._core.detect_numbers import unit_changes
from mockdrift._core.detect_strings import format_changes, layout_changes, word_changes
from mockdrift._core.detect_types import null_changes, type_changes
from mockdrift._core.detect_wrapping import wrapping_changes
from mockdrift._core.likeness import ALIKE, likeness, similar_names
from mockdrift._core.paths import Each, Tag, covered, named
from mockdrift._core.places import Place
from mockdrift._core.policy import Policy
from mockdrift._core.shapes import Record, Shape
from mockdrift._core.traits import folded, is_data_key, tag_of
from mockdrift._core.values import opened

DETECTORS = (type_changes, null_changes, format_changes, word_changes, layout_changes, unit_changes)
_OTHER_VARIANT = 3.0
_MIXED_VALUES = 200.0
"""Under keys that are data, values of several types say nothing of each other."""


def compare(root: Place, policy: Policy) -> list[Change]:
    """Every change at or below a place that the policy does not ignore."""
    walk = _Walk(policy)
    changes = [*walk.place(root), *field_changes(walk.objects)]
    return [change for change in changes if not covered(policy.ignore, change.path)]


class _Walk:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.objects: list[Objects] = []

    def place(self, place: Place) -> Iterator[Change]:
        if named(self.policy.ignore, place.path):
            return
        if wrapping := list(wrapping_changes(place)):
            yield from wrapping
            return
        for detector in DETECTORS:
            yield from detector(place)
        old, new = place.old, place.new
        if old.inner and new.inner:
            pairs = tuple(pair.at(opened(pair.old), opened(pair.new)) for pair in place.pairs)
            known = tuple(shape.inner for shape in place.known if shape.inner)
            yield from self.place(place.down(None, old.inner, new.inner, pairs=pairs, known=known))
        if old.items and new.items:
            pairs = tuple(item for pair in _of(place, list).pairs for item in pair.items())
            known = tuple(shape.items for shape in place.known if shape.items)
            yield from self.place(place.down(Each.ITEM, old.items, new.items, pairs=pairs, known=known))
        if old.variants and new.variants:
            yield from self.variants(_of(place, dict))

    def variants(self, place: Place) -> Iterator[Change]:
        """Compare each variant with itself, and then what all variants have in common."""
        old, new = place.old.variants, place.new.variants
        place = replace(
            place,
            results=(
                min(place.results[0], place.old.traits["object"]),
                min(place.results[1], place.new.traits["object"]),
            ),
        )
        if len(old) == 1 and old.keys() == new.keys():
            yield from self.record(Objects(place, place.old.record, place.new.record))
            return
        shared = sorted(old.keys() & new.keys(), key=str)
        for tag in () if place.pooled else shared:
            pairs = tuple(p for p in place.pairs if tag_of(p.old) == tag == tag_of(p.new))
            variant = replace(place, path=(*place.path, *filter(None, [tag])), pairs=pairs)
            yield from self.record(Objects(variant, old[tag], new[tag]))
        if _are_strangers(old, new):
            place = replace(place, unlike=place.unlike * _OTHER_VARIANT)
        mixed = place.pooled or len(old) > 1 or bool(shared)
        yield from self.record(Objects(replace(place, pooled=mixed), place.old.record, place.new.record))

    def record(self, objects: Objects) -> Iterator[Change]:
        place, old, new = objects.place, objects.old, objects.new
        if old.keys_are_data or new.keys_are_data or named(self.policy.maps, place.path):
            yield from self.values(place, old.as_map(), new.as_map(), all_keys=True)
            return
        yield from self.values(place, old.values, new.values, all_keys=False)
        if _is_map(objects):
            objects = replace(objects, is_map=True)
            if changes := list(self.values(place, old.as_map(), new.as_map(), all_keys=True)):
                yield from changes
                return
        self.objects.append(objects)
        nullable = {
            key for side in (old, new) for key, s in side.fields.items() if s.traits["null"]
        }
        kin = [shape.record for shape in place.known if shape.variants]
        kin += [r for above in self.ancestors(objects) for r in (above.old, above.new)]
        for key in sorted(old.fields.keys() & new.fields.keys()):
            child = place.down(
                key,
                old.fields[key],
                new.fields[key],
                pairs=tuple(
                    p.at(p.old[key], p.new[key]) for p in place.pairs if key in p.old and key in p.new
                ),
                known=tuple(record.fields[key] for record in kin if key in record.fields),
                looseness=len(nullable - {key}) / len(old.fields.keys() | new.fields.keys()),
            )
            yield from self.place(child)

    def ancestors(self, objects: Objects) -> list[Objects]:
        return []

    def values(
        self, place: Place, old: Shape | None, new: Shape | None, all_keys: bool
    ) -> Iterator[Change]:
        if not old or not new:
            return
        pairs = tuple(
            pair.at(value, pair.new[key])
            for pair in place.pairs
            for key, value in pair.old.items()
            if key in pair.new and (all_keys or is_data_key(key))
        )
        mixed = len(old.kinds) > 1 or (bool(old.kinds & new.kinds) and len(new.kinds) > 1 < old.seen)
        unlike = place.unlike * (_MIXED_VALUES if len(old.kinds) > 1 and mixed else 1)
        known = tuple(v for shape in place.known if shape.variants and (v := shape.record.as_map()))
        child = place.down(Each.VALUE, old, new, pairs=pairs, known=known, unlike=unlike)
        yield from self.place(child)


def _of(place: Place, container: type) -> Place:
    """The place with only those pairs that hold such a container on both sides."""
    pairs = (p for p in place.pairs if type(p.old) is container is type(p.new))
    return replace(place, pairs=tuple(pairs))


def _are_strangers(old: dict[Tag | None, Record], new: dict[Tag | None, Record]) -> bool:
    """Whether both sides use one tag, and have no word of it in common."""
    ours, theirs = ({(t.key, folded(t.word)) for t in side if t} for side in (old, new))
    return bool({key for key, _ in ours} & {key for key, _ in theirs}) and not ours & theirs


def _is_map(objects: Objects) -> bool:
    """Whether keys that look like names are data: they come and go, over values of one shape."""
    old, new = objects.old, objects.new
    keys = old.fields.keys() | new.fields.keys()
    steady = {key for key in keys if old.requires(key) and new.requires(key)}
    lost, added = keys - new.fields.keys(), keys - old.fields.keys()
    if len(keys) < 3 or 2 * len(steady) >= len(keys):
        return False
    if not objects.looseness and (len(lost) < 2 or not added):
        return False
    first, *others = [shape for side in (old, new) for _, shape in sorted(side.fields.items())]
    if not all(_same_sort(first, other) for other in others):
        return False
    return len(lost) * len(added) > 400 or 2 * sum(
        any(similar_names(key, other) for other in added) for key in lost
    ) <= len(lost)


def _same_sort(ours: Shape, theirs: Shape) -> bool:
    tagged = all(shape.variants and None not in shape.variants for shape in (ours, theirs))
    return tagged or likeness(ours, theirs) >= ALIKE
