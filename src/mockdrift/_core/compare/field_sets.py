"""The fields that only one side of a comparison has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mockdrift._core import priors
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.chance import Frequency, chance_new, prior_of_absence
from mockdrift._core.compare.places import Comparison, Contrast
from mockdrift._core.compare.shape_similarity import places_inside
from mockdrift._core.evidence.shapes import Record, Shape
from mockdrift._core.priors import KNOWN_TO_VARY
from mockdrift._core.values.json import canonical
from mockdrift._core.values.key_names import is_paging_key
from mockdrift._core.values.paths import Path, is_named, select
from mockdrift._core.values.record_match import Pair


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects of one variant at one place, on both sides."""

    place: Comparison
    old: Record
    new: Record
    policy: Policy
    is_map: bool = False

    @cached_property
    def looseness(self) -> float:
        """The share of the fields that come and go within a side."""
        sides = (self.old, self.new)
        varying = {key for side in sides for key in side.fields if not side.requires(key)}
        return len(varying) / max(len(self.old.fields.keys() | self.new.fields.keys()), 1)

    @cached_property
    def turnover(self) -> tuple[int, int]:
        """How many keys went, and how many came."""
        old, new = self.old.fields.keys(), self.new.fields.keys()
        return sum(not self.may_be_null(key) for key in old - new), len(new - old)

    def may_be_null(self, key: str) -> bool:
        """Whether a recorded key was always null, and the fresh results would not show that."""
        return self.place.lacks_nulls and not self.old.fields[key].kinds

    def is_declared_optional(self, key: str) -> bool:
        return is_named(self.policy.optional, (*self.place.path, key))

    def is_optional(self, key: str) -> bool:
        known = (shape.record for shape in self.place.known if shape.variants)
        return self.is_declared_optional(key) or any(
            not record.requires(key) or (self.place.lacks_nulls and field.counts["null"])
            for record in (self.old, *known)
            if (field := record.fields.get(key))
        )


@dataclass(frozen=True, eq=False)
class LostField:
    """A recorded field that some or all of the fresh objects lack."""

    objects: Objects
    key: str

    @property
    def path(self) -> Path:
        return (*self.objects.place.path, self.key)

    @property
    def shape(self) -> Shape:
        return self.objects.old.fields[self.key]

    @property
    def partial(self) -> bool:
        return self.key in self.objects.new.fields

    @cached_property
    def witnesses(self) -> list[Pair]:
        """The pairs in which the recording has it and the fresh result does not."""
        place, key = self.objects.place, self.key
        pairs = (pair for pair in place.pairs if key in pair.old and key not in pair.new)
        return [pair for pair in pairs if pair.old[key] is not None or not place.lacks_nulls]

    @cached_property
    def same_records(self) -> list[Pair]:
        """The pairs in which nothing explains the loss. The last page has no next one."""
        elsewhere = self.objects.policy.on_another_system
        return [
            pair
            for pair in self.witnesses
            if pair.is_same_record(on_another_system=elsewhere) and not self.objects.is_map
            if pair.has_more or not (is_paging_key(self.key) and pair.old[self.key])
        ]

    @cached_property
    def seen(self) -> Contrast:
        place, old, new = self.objects.place, self.objects.old, self.objects.new
        now = new.fields[self.key].always if self.partial else 0
        nulls = self.shape.counts["null"] if place.lacks_nulls else 0
        seen = place.contrast((max(self.shape.seen - nulls, 1), old.seen), (now, new.seen))
        return seen._replace(pair_factor=priors.SURE) if self.same_records else seen

    @property
    def respelt(self) -> list[Pair]:
        """Records where it was null or empty before: the data is the same, its spelling is not."""
        return [
            p for p in self.same_records if not p.old[self.key] and self.objects.place.is_close(p)
        ]

    def noise_score(self, turnover: float = 0.0) -> float:
        """By the counts alone. `turnover` is the share of its siblings that only one side has."""
        objects, (before, now, *_) = self.objects, self.seen
        if self.partial:
            return chance_new(before.total, Frequency(now.total - now.hits, now.total))
        is_optional = objects.is_map or objects.is_optional(self.key)
        if self.same_records:
            return priors.SUSPECT / priors.SURE if is_optional else 1.0
        prior = prior_of_absence(self.key, objects.looseness, turnover * (not self.witnesses))
        return (KNOWN_TO_VARY if is_optional else prior) * objects.place.chance_lost(self.seen)


@dataclass(frozen=True, eq=False)
class NewPlace:
    """A place that no recording has: a new field, or something inside one."""

    objects: Objects
    steps: Path
    shape: Shape

    @property
    def path(self) -> Path:
        return (*self.objects.place.path, *self.steps)

    @property
    def is_new_field(self) -> bool:
        return len(self.steps) == 1 and self.steps[0] not in self.objects.old.fields

    @cached_property
    def values(self) -> dict[str, set[str]]:
        """What stands here in the fresh result of each recorded call, as canonical text."""
        found: dict[str, set[str]] = {}
        for pair in self.objects.place.pairs:
            found.setdefault(pair.call, set()).update(map(canonical, select(pair.new, self.steps)))
        return found


def find_lost(objects: Objects) -> Iterator[LostField]:
    old, new, pooled = objects.old, objects.new, objects.place.pooled
    for key in sorted(
        key for key in old.fields if not (new.requires(key) or objects.may_be_null(key))
    ):
        field = LostField(objects, key)
        if key not in new.fields:
            is_explained = {_is_left_out_as_empty(pair, key) for pair in field.witnesses} == {True}
            if not is_explained and (old.requires(key) or not pooled):
                yield field
        elif not (pooled or objects.is_map) and (
            field.respelt or not (objects.is_optional(key) or is_paging_key(key))
        ):
            yield field


def _is_left_out_as_empty(pair: Pair, key: str) -> bool:
    """Whether a list is left out for being empty, as a count beside it shows."""
    size = len(pair.old[key]) if isinstance(pair.old[key], list) else 0
    return size > 0 and any(value == size and pair.new.get(k) == 0 for k, value in pair.old.items())


def find_new(objects: Objects) -> Iterator[NewPlace]:
    old, new = objects.old, objects.new
    gone = {shape.seen for key, shape in old.fields.items() if key not in new.fields}
    for key, shape in sorted(new.fields.items()):
        # Some recordings may have the new name already: then each has one name or the other.
        if key in old.fields and not (
            new.requires(key) and old.seen - old.fields[key].seen in gone
        ):
            continue
        yield NewPlace(objects, (key,), shape)
        for steps, inner in places_inside(shape, 2):
            if isinstance(steps[-1], str):
                yield NewPlace(objects, (key, *steps), inner)
