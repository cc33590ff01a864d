"""The walk over two shapes, which sets like beside like and hands each place to the detectors."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import reduce

from mockdrift._core import priors
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.chance import prior_of_absence
from mockdrift._core.compare.changes import Change, Phase
from mockdrift._core.compare.field_sets import Objects
from mockdrift._core.compare.places import Comparison
from mockdrift._core.compare.rules import detect
from mockdrift._core.compare.shape_similarity import ALIKE, are_similar_names, similarity
from mockdrift._core.evidence.shapes import Record, Shape
from mockdrift._core.values.json import parse_nested_json
from mockdrift._core.values.key_names import (
    TAG_KEYS,
    is_data_key,
    is_link_key,
    normalize_key,
    tag_of,
)
from mockdrift._core.values.paths import Each, is_covered, is_named, untag
from mockdrift._core.values.record_match import Pair

_OF_A_MODEL = {"model", "role", "finish_reason", "finishReason", "stop_reason", "stopReason"}
_REPLY_KEYS = {"content", "text", "answer", "response", "completion", "output", "output_text"}


def compare(root: Comparison, policy: Policy) -> list[Change]:
    """Every change at or below a place that the policy does not ignore."""
    walk = _Walk(policy)
    changes = [*walk.place(root), *detect(Phase.FIELDS, walk.objects)]
    # What all of one variant shows is, over all variants, in a part of the results.
    in_variants = {(c.rule, untag(c.path)) for c in changes if untag(c.path) != c.path}
    return [
        change
        for change in changes
        if not (change.remains and (change.rule, change.path) in in_variants)
        if not is_covered(policy.ignore, change.path)
    ]


class _Walk:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.objects: list[Objects] = []

    def place(self, place: Comparison) -> Iterator[Change]:
        if self.policy.ignore and is_named(self.policy.ignore, place.path):
            return
        if wrapping := list(detect(Phase.WRAPPING, place)):
            yield from wrapping
            return
        old, new = place.old, place.new
        if place.pairs or not _look_alike(old, new):
            yield from list(detect(Phase.VALUES, place)) or detect(Phase.FALLBACK, place)
        is_prose = old.counts["string:text"] or new.counts["string:text"]
        if old.inner and new.inner and not is_prose:
            pairs = tuple(p.at(*map(parse_nested_json, (p.old, p.new))) for p in place.pairs)
            known = tuple(shape.inner for shape in place.known if shape.inner)
            yield from self.place(place.down(None, old.inner, new.inner, pairs=pairs, known=known))
        if old.items and new.items:
            pairs = tuple(item for pair in _of(place, list).pairs for item in pair.items())
            known = tuple(shape.items for shape in place.known if shape.items)
            items = place.down(Each.ITEM, old.items, new.items, pairs=pairs, known=known)
            yield from self.place(items)
        if old.variants and new.variants:
            yield from self.variants(_of(place, dict))

    def variants(self, place: Comparison) -> Iterator[Change]:
        """Compare each variant with itself, and then what all variants have in common."""
        old, new = place.old.variants, place.new.variants
        objects = place.old.counts["object"], place.new.counts["object"]
        results = min(place.results[0], objects[0]), min(place.results[1], objects[1])
        place = place._replace(pairs=tuple(map(Pair.entered, place.pairs)), results=results)
        if levels := _levels_below(place.old):
            tree = reduce(Shape.merge, [place.old, *levels], Shape())
            place = place._replace(known=(*place.known, tree))
        if len(old) == 1 and old.keys() == new.keys():
            yield from self.record(Objects(place, place.old.record, place.new.record, self.policy))
            return
        shared = sorted(old.keys() & new.keys(), key=str)
        for tag in () if place.pooled else shared:
            pairs = tuple(p for p in place.pairs if tag_of(p.old) == tag == tag_of(p.new))
            variant = place._replace(path=(*place.path, *filter(None, [tag])), pairs=pairs)
            yield from self.record(Objects(variant, old[tag], new[tag], self.policy))
        place = place._replace(noise_factor=place.noise_factor * _variant_factor(place))
        mixed = place.pooled or len(old) > 1 or bool(shared)
        yield from self.record(
            Objects(place._replace(pooled=mixed), place.old.record, place.new.record, self.policy)
        )

    def record(self, objects: Objects) -> Iterator[Change]:
        place, old, new = objects.place, objects.old, objects.new
        if old.keys_are_data or new.keys_are_data or is_named(self.policy.maps, place.path):
            yield from self.values(place, old.as_map(), new.as_map(), all_keys=True)
            return
        yield from self.values(place, old.values, new.values, all_keys=False)
        if _is_map(objects):
            objects = replace(objects, is_map=True)
            if changes := list(self.values(place, old.as_map(), new.as_map(), all_keys=True)):
                yield from changes
                return
        self.objects.append(objects)
        yield from self.fields(place, old, new)

    def fields(self, place: Comparison, old: Record, new: Record) -> Iterator[Change]:
        shared = {k: (old.fields[k], new.fields[k]) for k in sorted(old.fields) if k in new.fields}
        flipped = {key for key, (a, b) in shared.items() if bool(a.kinds) != bool(b.kinds)}
        nullable = {key for key, (a, b) in shared.items() if a.counts["null"] or b.counts["null"]}
        nulls, known = (nullable - flipped, flipped), [s.record for s in place.known if s.variants]
        place = place._replace(is_generated=place.is_generated or bool(_OF_A_MODEL & {*shared}))
        for key, (a, b) in shared.items():
            is_reply = place.is_generated and key in _REPLY_KEYS and a.kinds | b.kinds == {"string"}
            is_plain = not (place.pairs or a.variants or a.items or a.inner)
            if is_reply or (is_plain and _look_alike(a, b)):  # Most places need no visit.
                continue
            seen = place.contrast((a.seen, old.seen), (b.seen, new.seen))
            pairs = (pair for pair in place.pairs if key in pair.old and key in pair.new)
            looseness, turnover = ((len(keys) - (key in keys)) / len(shared) for keys in nulls)
            factor = priors.NAMED_VALUE if _is_named_value(key, shared) else 1
            child = place.down(key, a, b, results=(seen.before.hits, seen.now.hits))._replace(
                pairs=tuple(pair.at(pair.old[key], pair.new[key]) for pair in pairs),
                known=tuple(record.fields[key] for record in known if key in record.fields),
                noise_factor=place.noise_factor * factor,
                null_prior=prior_of_absence(key, looseness, turnover, is_link_key(key)),
            )
            yield from self.place(child)

    def values(
        self, place: Comparison, old: Shape | None, new: Shape | None, all_keys: bool
    ) -> Iterator[Change]:
        if not old or not new:
            return
        pairs = tuple(
            pair.at(value, pair.new[key])
            for pair in place.pairs
            for key, value in pair.old.items()
            if key in pair.new and (all_keys or is_data_key(key))
        )
        known = tuple(v for shape in place.known if shape.variants and (v := shape.record.as_map()))
        yield from self.place(place.down(Each.VALUE, old, new, pairs=pairs, known=known))


def _look_alike(old: Shape, new: Shape) -> bool:
    """Without pairs, a detector needs a one-sided type or format, or a lost word or label."""
    return (
        old.counts.keys() == new.counts.keys()
        and (not old.words or new.words is None or old.words.keys() <= new.words.keys())
        and not old.labels
    )


def _levels_below(shape: Shape) -> list[Shape]:
    """The deeper levels of a tree: objects inside these that have the same fields."""
    fields = shape.record.fields
    links = {key: child.items or child for key, child in fields.items()}
    links = {key: child for key, child in links.items() if child.variants}
    levels = [
        child
        for key, child in links.items()
        if len(fields) > 1
        and child.record.fields.keys() - links.keys() == fields.keys() - links.keys()
        if key in child.record.fields or (fields[key].items and len(fields) > len(links))
    ]
    return [deeper for level in levels for deeper in (level, *_levels_below(level))]


def _is_named_value(key: str, keys: Collection[str]) -> bool:
    """Whether objects are the entries of a map, written as a list of names and values."""
    has_name = len(keys) <= 3 and any(other.lower() in ("key", "name") for other in keys)
    return key.lower() == "value" and has_name


def _of(place: Comparison, container: type) -> Comparison:
    """The place with only those pairs that hold such a container on both sides."""
    pairs = (p for p in place.pairs if type(p.old) is container is type(p.new))
    return place._replace(pairs=tuple(pairs))


def _variant_factor(place: Comparison) -> float:
    """Above 1 if both sides use one tag, and have no word of it in common."""
    old, new = place.old, place.new
    ours, theirs = ({(t.key, normalize_key(t.word)) for t in s.variants if t} for s in (old, new))
    keys = {key for key, _ in ours} & {key for key, _ in theirs}
    if not keys or ours & theirs:
        return 1.0
    if len(old.record.fields.keys() ^ new.record.fields.keys()) > 2:
        return priors.OTHER_VARIANT
    return priors.LIKELY_OTHER_VARIANT if keys & set(TAG_KEYS) else priors.MAYBE_OTHER_VARIANT


def _is_map(objects: Objects) -> bool:
    """Whether keys that look like names are data: they come and go, over values of one shape."""
    old, new = objects.old, objects.new
    keys = old.fields.keys() | new.fields.keys()
    steady = {key for key in keys if old.requires(key) and new.requires(key)}
    lost, added = keys - new.fields.keys(), keys - old.fields.keys()
    if len(keys) < 3 or 2 * len(steady) >= len(keys) or len(steady) > 3:
        return False
    if not objects.looseness and (len(lost) < 2 or not added):
        return False
    first, *others = [shape for side in (old, new) for _, shape in sorted(side.fields.items())]
    if not all(_same_sort(first, other) for other in others):
        return False
    return len(lost) * len(added) > 400 or 2 * sum(
        any(are_similar_names(key, other) for other in added) for key in lost
    ) <= len(lost)


def _same_sort(ours: Shape, theirs: Shape) -> bool:
    tagged = all(shape.variants and None not in shape.variants for shape in (ours, theirs))
    return tagged or similarity(ours, theirs) >= ALIKE
