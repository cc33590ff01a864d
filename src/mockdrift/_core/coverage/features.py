"""What a batch of results shows that an agent must cope with: nulls, variants and the like."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import compress, filterfalse
from operator import not_
from typing import Any, NamedTuple

from mockdrift._core.calls.policy import Policy
from mockdrift._core.evidence.columns import Column, Table
from mockdrift._core.evidence.counting import split_by_tag
from mockdrift._core.evidence.shapes import (
    MAX_FIELDS,
    MAX_PLACES,
    MAX_VARIANTS,
    MIN_MAP_KEYS,
    TooManyPlaces,
)
from mockdrift._core.values.json import MAX_DEPTH, Json, parse_nested_json
from mockdrift._core.values.key_names import is_data_key, tag_keys
from mockdrift._core.values.paths import Each, Path, Tag, is_covered, is_named, untag
from mockdrift._core.values.regex import regex

_MAY_HOLD_JSON = regex(r"\s*[{[]")


class Kind(StrEnum):
    TOOL = "tool"
    ERROR = "error"
    VARIANT = "variant"
    NULL = "null"
    ABSENT = "absent"
    EMPTY = "empty"


class Feature(NamedTuple):
    """One that no scenario holds is a gap."""

    kind: Kind
    path: Path = ()
    value: str | None = None
    """The type of an error, or the tag of a variant."""
    key: str | None = None
    """Where a variant has its tag."""


@dataclass
class ObjectStats:
    """All that stood at one place. Only many results show whether keys and tags are data."""

    keys: set[str]
    common: set[str]
    """The keys that each one has."""
    tags: set[Tag] = field(default_factory=set)

    def merge(self, other: "ObjectStats") -> None:
        self.common &= other.common
        self.keys |= other.keys if len(self.keys) <= MAX_FIELDS else set()
        self.tags |= other.tags if len(self.tags) <= MAX_VARIANTS else set()

    @property
    def are_maps(self) -> bool:
        return len(self.keys) > MAX_FIELDS or (len(self.keys) >= MIN_MAP_KEYS and not self.common)


class Survey:
    """One walk over some results, a place at a time."""

    def __init__(
        self,
        results: Mapping[int, Json],
        policy: Policy,
        expected: Mapping[Path, Set[str]] = {},
        objects: dict[Path, ObjectStats] | None = None,
    ) -> None:
        """A key is absent where it is `expected`. `objects` is of earlier walks, and grows."""
        self._policy, self._expected = policy, expected
        self.objects = {} if objects is None else objects
        self.shown: defaultdict[Feature, set[Any]] = defaultdict(set)
        """The results that show each, by their numbers."""
        self.common: dict[Path, set[str]] = {}
        """The keys that all objects have, by a path that names their variant."""
        self._visit(Column.of(list(results.values()), list(results)), ())

    def _show(
        self, kind: Kind, path: Path, owners: Iterable[Hashable], tag: Tag | None = None
    ) -> None:
        if found := set(owners):
            key, word = tag or (None, None)
            self.shown[Feature(kind, untag(path), word, key)] |= found

    def _is_ignored(self, path: Path) -> bool:
        return bool(self._policy.ignore) and is_named(self._policy.ignore, path)

    def _visit(self, column: Column, path: Path) -> None:
        if not column.values or len(path) > 2 * MAX_DEPTH or self._is_ignored(path):
            return
        parts = _by_type(column)
        if (texts := parts.get(str)) and any(map(_MAY_HOLD_JSON.match, texts.values)):
            column = column.holding(list(map(parse_nested_json, column.values)))
            parts = _by_type(column)
        if nulls := parts.get(type(None)):
            self._show(Kind.NULL, path, nulls.owners or ())
        if lists := parts.get(list):
            self._show(Kind.EMPTY, path, compress(lists.owners or (), map(not_, lists.values)))
            self._visit(lists.items(), (*path, Each.ITEM))
        if objects := parts.get(dict):
            self._visit_objects(Table(objects), path)

    def _visit_objects(self, table: Table, path: Path) -> None:
        policy, column = self._policy, table.objects
        if is_named(policy.maps, path) or is_covered(policy.redact, path):
            self._visit(_entries(column, table.keys), (*path, Each.VALUE))
            return
        names = set(filterfalse(is_data_key, table.keys))
        hidden = (*policy.ignore, *policy.redact)
        keys = [key for key in tag_keys(names) if not is_named(hidden, (*path, key))]
        variants = dict(split_by_tag(column, keys))
        here = ObjectStats(names, names.intersection(*column.values), set(filter(None, variants)))
        (known := self.objects.setdefault(untag(path), here)).merge(here)
        if len(self.objects) > MAX_PLACES:
            raise TooManyPlaces
        if len(names) < len(table.keys):
            self._visit(_entries(column, table.keys - names), (*path, Each.VALUE))
        for tag, part in variants.items() if len(known.keys) <= MAX_FIELDS else ():
            if tag and len(known.tags) <= MAX_VARIANTS:
                self._show(Kind.VARIANT, path, part.owners or (), tag)
            own = table if part is column else Table(part)
            self._visit_fields(own, own.keys & names, (*path, tag) if tag else path)

    def _visit_fields(self, table: Table, names: set[str], path: Path) -> None:
        objects, fields = table.objects, table.fields(names)
        common = {key for key, part in fields.items() if len(part.values) == len(objects.values)}
        self.common[path] = common
        for key in self._expected.get(path, set()) - common:
            if not self._is_ignored((*path, key)):
                lacks = (key not in each for each in objects.values)
                self._show(Kind.ABSENT, (*path, key), compress(objects.owners or (), lacks))
        for key, part in fields.items():
            self._visit(part, (*path, key))


def _by_type(column: Column) -> Mapping[type, Column]:
    types = set(map(type, column.values))
    return {types.pop(): column} if len(types) == 1 else column.split(map(type, column.values))


def _entries(objects: Column, keys: Set[str]) -> Column:
    """The values under these keys, each still its own result's."""
    kept = [[value for key, value in each.items() if key in keys] for each in objects.values]
    return objects.holding(kept).items()
