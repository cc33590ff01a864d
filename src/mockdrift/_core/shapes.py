"""Counts of what stands at each place in a tool's results. They merge, in any order.

A count is of results, not of values: a thousand items in one list are one observation, since they
came from one query on one day. Only the values of a map count once per key.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import NamedTuple, Self

from mockdrift._core.layouts import labels_of
from mockdrift._core.paths import Tag
from mockdrift._core.traits import (
    EPOCH_START,
    FORMATS,
    date_order,
    epoch_unit,
    format_of,
    is_data_key,
    quoted_epoch_unit,
    tag_of,
)
from mockdrift._core.values import KINDS, MAX_DEPTH, Json, opened

MAX_FIELDS = 500
"""An object with more distinct keys than this is a map."""
MAX_VARIANTS = 64
"""More distinct tags than this are data, and tell no variants apart."""
MAX_WORDS = 32
"""More distinct words, or labels, than this are no vocabulary."""


@dataclass(slots=True)
class Shape:
    """The values at one place."""

    seen: int = 0
    """Results with a value here."""
    always: int = 0
    """For a field: results in which every object that could hold it does."""
    traits: Counter[str] = field(default_factory=Counter)
    items: "Shape | None" = None
    inner: "Shape | None" = None
    """What the strings here hold as JSON."""
    variants: "dict[Tag | None, Record]" = field(default_factory=dict)
    tags_are_data: bool = False
    words: Counter[str] | None = field(default_factory=Counter)
    labels: Counter[str] | None = field(default_factory=Counter)
    magnitudes: set[int] = field(default_factory=set)
    """The least and the greatest power of ten among the numbers here."""

    @property
    def kinds(self) -> set[str]:
        """The JSON types seen, null aside."""
        return {trait for trait in self.traits if ":" not in trait} - {"null"}

    @property
    def formats(self) -> dict[str, int]:
        """The count of each format of string that says something."""
        names = (
            trait.removeprefix("string:") for trait in self.traits if trait.startswith("string:")
        )
        return {n: self.traits[f"string:{n}"] for n in names if FORMATS[n].family != "blank"}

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
        self.traits.update(other.traits)
        self.items = _merged(self.items, other.items)
        self.inner = _merged(self.inner, other.inner)
        self.words = _vocabulary(self.words, other.words)
        self.labels = _vocabulary(self.labels, other.labels)
        self.magnitudes = _extremes(self.magnitudes | other.magnitudes)
        self.tags_are_data |= other.tags_are_data
        for tag, variant in other.variants.items():
            self.variants.setdefault(tag, Record()).merge(variant)
        self._bound_variants()
        return self

    def _bound_variants(self) -> None:
        if self.tags_are_data or len(self.variants) > MAX_VARIANTS:
            self.variants, self.tags_are_data = {None: self.record}, True


@dataclass(slots=True)
class Record:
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
        pooled = _merged(None, self.values)
        for shape in self.fields.values():
            pooled = _merged(pooled, shape)
        if pooled:
            pooled.always = 0
        return pooled

    def merge(self, other: "Record") -> None:
        self.seen += other.seen
        self.values = _merged(self.values, other.values)
        self.keys_are_data |= other.keys_are_data
        for key, shape in other.fields.items():
            self.fields.setdefault(key, Shape()).merge(shape)
        if self.keys_are_data or len(self.fields) > MAX_FIELDS:
            self.values, self.fields, self.keys_are_data = self.as_map(), {}, True


def shape_of(results: Sequence[Json]) -> Shape:
    """Count a batch of results. The walk goes column by column, which keeps its loops in C."""
    return _shape(_Column(results, range(len(results))), 0)


class _Column(NamedTuple):
    """The values at one place in a batch, and the result that each came from."""

    values: Sequence[Json]
    owners: Sequence[Hashable]

    @property
    def results(self) -> int:
        return len(set(self.owners))

    def split(self, by: Callable[[Json], Hashable]) -> "dict[Json, _Column]":
        groups = list(map(by, self.values))
        if len(set(groups)) == 1:
            return {groups[0]: self}
        rows: defaultdict[Hashable, list[tuple[Json, Hashable]]] = defaultdict(list)
        for group, row in zip(groups, zip(*self, strict=True), strict=True):
            rows[group].append(row)
        return {group: _Column(*zip(*part, strict=True)) for group, part in rows.items()}


def _shape(column: _Column, depth: int) -> Shape:
    shape = Shape(seen=column.results)
    for python_type, part in column.split(type).items():
        kind = KINDS[python_type]
        if kind == "number" and kind in shape.traits:
            continue
        if kind == "number" and part is not column:
            part = column.split(lambda value: KINDS[type(value)])[kind]
        shape.traits[kind] = shape.seen if part is column else part.results
        if depth <= MAX_DEPTH and kind in _COUNTERS:
            _COUNTERS[kind](shape, part, depth + 1)
    return shape


def _count_numbers(shape: Shape, column: _Column, _: int) -> None:
    sizes = [size for size in map(abs, set(column.values)) if 0 < size < math.inf]
    if not sizes:
        return
    shape.magnitudes = {math.floor(math.log10(size)) for size in (min(sizes), max(sizes))}
    if any(size % 1 for size in sizes):
        shape.traits["number:fraction"] = column.split(lambda value: value % 1 > 0)[True].results
    if max(sizes) >= EPOCH_START:
        for unit, part in column.split(epoch_unit).items():
            if unit:
                shape.traits[f"number:{unit}"] = part.results


def _count_strings(shape: Shape, column: _Column, depth: int) -> None:
    formats = {text: format_of(text) for text in set(column.values)}
    for name, part in column.split(formats.__getitem__).items():
        shape.traits[f"string:{name}"] = part.results
        if name == "json":
            shape.inner = _shape(_Column(list(map(opened, part.values)), part.owners), depth)
        elif name in _REFINEMENTS:
            prefix, refine = _REFINEMENTS[name]
            shape.traits.update(
                {f"{prefix}:{k}": p.results for k, p in part.split(refine).items() if k}
            )
        elif FORMATS[name].family == "word":
            words = Counter(word for word, _ in set(zip(*part, strict=True)))
            shape.words = _vocabulary(shape.words, words)
        elif name == "text":
            labels = {text: found for text in set(part.values) if (found := labels_of(text))}
            rows = zip(*part, strict=True) if labels else ()
            used = {(label, owner) for text, owner in rows for label in labels.get(text, ())}
            shape.labels = _vocabulary(shape.labels, Counter(label for label, _ in used))


def _count_lists(shape: Shape, column: _Column, depth: int) -> None:
    if items := list(chain.from_iterable(column.values)):
        owners = chain.from_iterable(map(repeat, column.owners, map(len, column.values)))
        shape.items = _shape(_Column(items, list(owners)), depth)


def _count_objects(shape: Shape, column: _Column, depth: int) -> None:
    shape.variants = {tag: _record(part, depth) for tag, part in column.split(tag_of).items()}
    shape._bound_variants()


def _record(column: _Column, depth: int) -> Record:
    record = Record(seen=column.results)
    layouts = column.split(tuple)
    pieces: defaultdict[str, list[_Column]] = defaultdict(list)
    for keys, part in layouts.items():
        for key, values in zip(keys, zip(*map(dict.values, part.values), strict=True), strict=True):
            pieces[key].append(_Column(values, part.owners))
    data = {key for key in pieces if is_data_key(key)}
    if len(pieces) - len(data) > MAX_FIELDS:
        data, record.keys_are_data = set(pieces), True
    for key in (key for key in pieces if key not in data):
        shape = record.fields[key] = _shape(_joined(pieces[key]), depth)
        lacking = (part.owners for keys, part in layouts.items() if key not in keys)
        shape.always = record.seen - len(set(chain.from_iterable(lacking)))
    if data:
        entries = [
            _Column(piece.values, list(zip(piece.owners, repeat(key))))
            for key in data
            for piece in pieces[key]
        ]
        record.values = _shape(_joined(entries), depth)
    return record


_REFINEMENTS = {"year_last": ("first", date_order), "numeric": ("quoted", quoted_epoch_unit)}
_COUNTERS = {
    "number": _count_numbers,
    "string": _count_strings,
    "array": _count_lists,
    "object": _count_objects,
}


def _joined(columns: list[_Column]) -> _Column:
    if len(columns) == 1:
        return columns[0]
    values, owners = zip(*columns, strict=True)
    return _Column(list(chain.from_iterable(values)), list(chain.from_iterable(owners)))


def _merged(ours: Shape | None, theirs: Shape | None) -> Shape | None:
    return (ours or Shape()).merge(theirs) if theirs else ours


def _vocabulary(ours: Counter[str] | None, theirs: Counter[str] | None) -> Counter[str] | None:
    if ours is None or theirs is None:
        return None
    ours.update(theirs)
    return ours if len(ours) <= MAX_WORDS else None


def _extremes(numbers: Iterable[int]) -> set[int]:
    ordered = sorted(numbers)
    return {*ordered[:1], *ordered[-1:]}
