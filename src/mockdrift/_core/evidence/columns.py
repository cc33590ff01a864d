"""The values at one place in a batch of results, and the ways to divide them.

Most columns are all of one type, one format and one set of keys. Finding that out takes loops
that run in C, so only a mixed column is ever gone through value by value.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any, TypeVar

from msgspec import Struct

from mockdrift._core.values.json import Json, JsonObject

_Group = TypeVar("_Group", bound=Hashable)


class Column(Struct, gc=False):
    values: Sequence[Json]
    owners: Sequence[Hashable] | None
    """The result that each value came from; None if no two came from the same."""
    results: int
    """How many results they came from."""

    @classmethod
    def of(cls, values: Sequence[Json], owners: Sequence[Hashable] | None = None) -> "Column":
        return cls(values, owners, len(values) if owners is None else len(set(owners)))

    def holding(self, values: Sequence[Json]) -> "Column":
        """The column with another value in the place of each."""
        return Column(values, self.owners, self.results)

    def split(self, groups: Iterable[_Group]) -> "dict[_Group, Column]":
        """The column of each group, given the group of each value."""
        return {group: self.take(rows) for group, rows in _rows_by(groups).items()}

    def count_by(self, groups: Mapping[Any, _Group]) -> Mapping[_Group, int]:
        """How many results have a value of each group, given the group of each distinct value."""
        if len(names := set(groups.values())) == 1:
            return {names.pop(): self.results}
        return self.count(map(groups.__getitem__, self.values))

    def count(self, groups: Iterable[_Group]) -> Mapping[_Group, int]:
        """How many results have a value of each group, given the group of each value."""
        if self.owners is not None:
            groups = map(itemgetter(0), set(zip(groups, self.owners, strict=True)))
        return Counter(groups)

    def items(self) -> "Column":
        """For lists: their items."""
        sizes, owners = list(map(len, self.values)), self.owners or range(len(self.values))
        return Column(
            list(chain.from_iterable(self.values)),
            list(chain.from_iterable(map(repeat, owners, sizes))),
            len(set(compress(owners, sizes))),
        )

    def throughout(self, part: "Column") -> int:
        """How many results have all their values in a part of this column."""
        if self.owners is None or len(part.values) == len(self.values):
            return part.results
        return len(Counter(self.owners).items() & Counter(part.owners).items())

    def take(self, rows: list[int]) -> "Column":
        if len(rows) == len(self.values):
            return self
        values, owners = self.values, self.owners
        return Column.of([values[row] for row in rows], owners and [owners[row] for row in rows])


class Table:
    """A column of objects, to be divided by their keys."""

    def __init__(self, objects: Column) -> None:
        self.objects = objects
        self._by_key = _transpose(objects.values)
        self.keys = set(self._by_key) or set[str]().union(*objects.values)

    def fields(self, keys: Collection[str]) -> dict[str, Column]:
        """The values under each of these keys."""
        objects = self.objects
        if self._by_key:
            return {key: objects.holding(self._by_key[key]) for key in keys}
        rows: dict[str, list[int]] = {key: [] for key in keys}
        for layout, own in _rows_by(map(tuple, objects.values)).items():
            for key in rows.keys() & layout:
                rows[key] += own
        parts = {key: objects.take(own) for key, own in rows.items()}
        return {key: part.holding([o[key] for o in part.values]) for key, part in parts.items()}

    def entries(self, keys: Collection[str]) -> Column:
        """The values under all these keys, where each key counts as a result."""
        objects = self.objects
        values = [value for each in objects.values for key, value in each.items() if key in keys]
        rows = zip(objects.values, objects.owners, strict=True) if objects.owners else ()
        owners = [(owner, key) for each, owner in rows for key in each if key in keys]
        return Column.of(values, owners or None)


def _transpose(objects: Sequence[JsonObject]) -> dict[str, Sequence[Json]]:
    """The values under each key, if all the objects have the same keys. Else nothing."""
    keys = objects[0].keys()
    if keys and sum(map(len, objects)) == len(keys) * len(objects):
        with suppress(KeyError):
            rows = map(itemgetter(*keys), objects)
            columns = zip(*rows, strict=True) if len(keys) > 1 else [list(rows)]
            return dict(zip(keys, columns, strict=True))
    return {}


def _rows_by(groups: Iterable[_Group]) -> dict[_Group, list[int]]:
    rows = defaultdict(list)
    for row, group in enumerate(groups):
        rows[group].append(row)
    return rows
