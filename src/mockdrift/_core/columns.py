"""The values at one place in a batch of results, and the ways to divide them.

Most columns are all of one type, one format and one set of keys. Finding that out takes loops
that run in C, so only a mixed column is ever gone through value by value.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeVar

from mockdrift._core.values import Json

_Group = TypeVar("_Group", bound=Hashable)


@dataclass(slots=True)
class Column:
    values: Sequence[Json]
    owners: Sequence[Hashable] | None
    """The result that each value came from; None if no two came from the same."""
    results: int
    """How many results they came from."""

    @classmethod
    def of(cls, values: Sequence[Json], owners: Sequence[Hashable] | None = None) -> "Column":
        return cls(values, owners, len(values) if owners is None else len(set(owners)))

    def holding(self, values: Iterable[Json]) -> "Column":
        """The column with another value in the place of each."""
        return Column(list(values), self.owners, self.results)

    def split(self, groups: Iterable[_Group]) -> "dict[_Group, Column]":
        """The column of each group, given the group of each value."""
        return {group: self._take(rows) for group, rows in _rows_by(groups).items()}

    def tally(self, groups: Mapping[Any, _Group]) -> Mapping[_Group, int]:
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
        sizes = list(map(len, self.values))
        owners = chain.from_iterable(map(repeat, self.owners or range(len(sizes)), sizes))
        return Column.of(list(chain.from_iterable(self.values)), list(owners))

    def fields(self, keys: Collection[str]) -> "dict[str, Column]":
        """For objects: the values under each of these keys."""
        # If no object is smaller than the number of keys, they most likely all have them all.
        if min(map(len, self.values)) >= len(keys):
            with suppress(KeyError):
                return {key: self._field(key) for key in keys}
        rows: dict[str, list[int]] = {key: [] for key in keys}
        for layout, own in _rows_by(map(tuple, self.values)).items():
            for key in rows.keys() & layout:
                rows[key] += own
        return {key: self._take(own)._field(key) for key, own in rows.items()}

    def entries(self, keys: Collection[str]) -> "Column":
        """For objects: the values under all these keys, where each key counts as a result."""
        values = [value for each in self.values for key, value in each.items() if key in keys]
        rows = zip(self.values, self.owners, strict=True) if self.owners else ()
        owners = [(owner, key) for each, owner in rows for key in each if key in keys]
        return Column.of(values, owners or None)

    def throughout(self, part: "Column") -> int:
        """How many results have all their values in a part of this column."""
        if self.owners is None or len(part.values) == len(self.values):
            return part.results
        return len(Counter(self.owners).items() & Counter(part.owners).items())

    def _field(self, key: str) -> "Column":
        return Column(list(map(itemgetter(key), self.values)), self.owners, self.results)

    def _take(self, rows: list[int]) -> "Column":
        if len(rows) == len(self.values):
            return self
        values, owners = self.values, self.owners
        return Column.of([values[row] for row in rows], owners and [owners[row] for row in rows])


def _rows_by(groups: Iterable[_Group]) -> dict[_Group, list[int]]:
    rows = defaultdict(list)
    for row, group in enumerate(groups):
        rows[group].append(row)
    return rows
