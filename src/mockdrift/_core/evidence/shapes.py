"""Counts of what stands at each place in a tool's results. They merge, in any order.

A count is of results, not of values: a thousand items in one list are one observation, since they
came from one query on one day. Only the values of a map count once per key.
"""

from collections.abc import Iterator, Mapping
from typing import Self, TypeAlias

from msgspec import Struct, field

from mockdrift._core.values.json import KINDS
from mockdrift._core.values.paths import Tag
from mockdrift._core.values.string_formats import FORMATS
from mockdrift.errors import InputError

MAX_FIELDS = 500
"""An object with more distinct keys than this is a map."""
MIN_MAP_KEYS = 20
"""So many keys, none of which is always there, suggest a map."""
MAX_VARIANTS = 64
"""More distinct tags than this are data, and tell no variants apart."""
MAX_WORDS = 32
"""More distinct words, or labels, than this are no vocabulary."""
MAX_PLACES = 200_000
"""Distinct paths in all results. Each bound above is per place, and places nest."""

Vocabulary: TypeAlias = dict[str, int] | None
"""The results that hold each word; None once there are too many words."""

_VALUED = frozenset(KINDS.values()) - {"null"}
_FORMAT_NAMES = {f"string:{name}": name for name, row in FORMATS.items() if row.family != "blank"}


class TooManyPlaces(InputError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            f"the results have more than the limit of {MAX_PLACES:,} distinct paths",
            next_step="Leave out the tool whose nested keys are data, with --tool or `unchecked`.",
        )


class Counts(dict[str, int]):
    """What is used of a `Counter`, which takes twenty times as long to make and to add to."""

    __slots__ = ()

    def __missing__(self, _: str) -> int:
        return 0

    def add(self, other: Mapping[str, int]) -> None:
        for name, count in other.items():
            self[name] = self.get(name, 0) + count


class Shape(Struct):
    """The values at one place."""

    seen: int = 0
    """Results with a value here."""
    always: int = 0
    """For a field: results in which every object that could hold it does."""
    counts: Counts = field(default_factory=Counts)
    items: "Shape | None" = None
    inner: "Shape | None" = None
    """What the strings here hold as JSON."""
    variants: "dict[Tag | None, Record]" = field(default_factory=dict)
    tags_are_data: bool = False
    words: Vocabulary = field(default_factory=dict)
    labels: Vocabulary = field(default_factory=dict)
    magnitudes: set[int] = field(default_factory=set)
    """The least and the greatest power of ten among the numbers here."""

    @property
    def kinds(self) -> set[str]:
        """The JSON types seen, null aside."""
        return self.counts.keys() & _VALUED

    @property
    def formats(self) -> dict[str, int]:
        """The count of each format of string that says something."""
        return {_FORMAT_NAMES[key]: n for key, n in self.counts.items() if key in _FORMAT_NAMES}

    @property
    def record(self) -> "Record":
        """All objects here, whatever their variant. Its counts are sums over the variants."""
        if len(self.variants) == 1:
            return next(iter(self.variants.values()))
        pooled = Record()
        for variant in self.variants.values():
            pooled.merge(variant)
        return pooled

    def merge(self, other: "Shape") -> Self:
        """Add another shape's counts. Nothing of the other is shared or changed."""
        self.seen += other.seen
        self.always += other.always
        self.counts.add(other.counts)
        if other.words != {}:
            self.words = add_vocabularies(self.words, other.words)
        if other.labels != {}:
            self.labels = add_vocabularies(self.labels, other.labels)
        if other.magnitudes:
            both = self.magnitudes | other.magnitudes
            self.magnitudes = {min(both), max(both)}
        if other.items:
            self.items = _merge(self.items, other.items)
        if other.inner:
            self.inner = _merge(self.inner, other.inner)
        if other.variants:
            self.tags_are_data |= other.tags_are_data
            for tag, variant in other.variants.items():
                self.variants.setdefault(tag, Record()).merge(variant)
            self.bound_variants()
        return self

    def bound_variants(self) -> None:
        if self.tags_are_data or len(self.variants) > MAX_VARIANTS:
            self.variants, self.tags_are_data = {None: self.record}, True

    def places(self) -> "Iterator[Shape]":
        """This shape and every one inside it."""
        found = [self]
        for shape in found:
            yield shape
            found += filter(None, (shape.items, shape.inner))
            for record in shape.variants.values():
                found += filter(None, (*record.fields.values(), record.values))


class Record(Struct):
    """The objects of one variant at one place."""

    seen: int = 0
    fields: dict[str, Shape] = field(default_factory=dict)
    values: Shape | None = None
    """What stands under the keys that are data."""
    keys_are_data: bool = False

    def requires(self, key: str) -> bool:
        return key in self.fields and self.fields[key].always == self.seen

    def as_map(self) -> Shape | None:
        """The values under all keys."""
        pooled = _merge(None, self.values)
        for shape in self.fields.values():
            pooled = _merge(pooled, shape)
        if pooled:
            pooled.always = 0
        return pooled

    def merge(self, other: "Record") -> None:
        self.seen += other.seen
        self.values = _merge(self.values, other.values)
        self.keys_are_data |= other.keys_are_data
        for key, shape in other.fields.items():
            self.fields[key] = (self.fields.get(key) or Shape()).merge(shape)
        if self.keys_are_data or len(self.fields) > MAX_FIELDS:
            self.values, self.fields, self.keys_are_data = self.as_map(), {}, True


def _merge(ours: Shape | None, theirs: Shape | None) -> Shape | None:
    return (ours or Shape()).merge(theirs) if theirs else ours


def add_vocabularies(ours: Vocabulary, theirs: Vocabulary) -> Vocabulary:
    """The sum of two."""
    if ours is None or theirs is None:
        return None
    both = ours | {word: ours.get(word, 0) + count for word, count in theirs.items()}
    return both if len(both) <= MAX_WORDS else None
