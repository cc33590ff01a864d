"""Whether two results for the same arguments describe the same record.

A list may hold other records by now, and on a staging system the same id is another one. A field
that differs between two records proves nothing.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from mockdrift._core import priors
from mockdrift._core.values.json import MAX_DEPTH, Json, JsonObject, kind_of, parse_nested_json
from mockdrift._core.values.key_names import is_id_key, is_state_key, normalize_key
from mockdrift._core.values.layouts import words_of
from mockdrift._core.values.regex import regex
from mockdrift._core.values.string_formats import epoch_unit, format_of, is_volatile

_VOLATILE = 0.25
"""The weight of a changed time or UUID: clocks and request ids move on by themselves."""
_SLIGHT_GROWTH = 0.3
"""A counter that moved by less than this share has only moved on, like a clock."""
_ALIGNED_ITEMS = 40
_ID = regex(r"(?=\D*\d)\S+")
"""A word with a digit in it: an id, or a name or a link that holds one."""
_STATE = regex(r"[A-Za-z][A-Za-z_.-]*(?: [a-z]+)?")
_MORE = regex(r"(?:has|is)?(?:more|next|truncated)(?:pages?|results|items)?")
_TOTAL = regex(r"count|total(?:count|results|items|size|hits)?")

_Leaves = dict[tuple[tuple[str, ...], str], set[Json]]


class PlaceMatch(NamedTuple):
    """A place that both sides hold in one form."""

    key: str
    weight: float
    differing: float
    is_generated: bool = False
    """It holds ids, times or numbers, which every create and every day make anew."""


@dataclass(frozen=True)
class RecordMatch:
    places: tuple[PlaceMatch, ...]
    _shares: dict[tuple[str | None, bool], float] = field(default_factory=dict, compare=False)
    """A cache of `differing`, without which a map would take quadratic time."""

    def differing(self, apart_from: str | None = None, *, stable: bool = False) -> float:
        """The share of values that differ. With `stable`, generated ones count only if equal."""
        if (asked := (apart_from, stable)) not in self._shares:
            places = [r for r in self.places if r.key != apart_from]
            places = [r for r in places if not (stable and r.is_generated and r.differing)]
            total = max(sum(place.weight for place in places), 1)
            self._shares[asked] = sum(place.weight * place.differing for place in places) / total
        return self._shares[asked]

    def is_of_another_record(self) -> bool:
        """Whether most values differ. One record that moved on changes only a value or two."""
        differing = sum(place.weight * place.differing for place in self.places)
        return self.differing() > 0.5 and differing > 2.5


class Pair(NamedTuple):
    """What stands at one place in a recording and in the fresh result for its arguments."""

    old: Json
    new: Json
    call: str
    """The key of the arguments."""
    within: tuple[RecordMatch, ...]
    """How well the whole results agree, and each list item on the way here.

    Empty where the same arguments are enough, whatever the values.
    """
    has_moved_on: bool = False
    """The state of an object on the way here has changed. Fields come and go with it."""
    has_more: bool = False
    """An object on the way here says that the fresh result is not the last page."""

    def factor(self, apart_from: str | None = None) -> float:
        """The factor, up to 1, by which the pair makes chance a worse explanation."""
        differing = max((level.differing(apart_from) for level in self.within), default=0)
        factor: float = priors.IDENTICAL_PAIR ** max(0, 1 - differing / priors.UNRELATED_SHARE)
        return max(factor, priors.MOVED_ON) if self.has_moved_on else factor

    def is_same_record(self, *, on_another_system: bool) -> bool:
        """In the same state. Only in a list, or on another system, is a new id another record."""
        stable = len(self.within) == 1 and not on_another_system
        differing = self.within[-1].differing(stable=stable) if self.within else 0
        return differing < priors.UNRELATED_SHARE and not self.has_moved_on

    def entered(self) -> "Pair":
        """A pair of objects, with what they say of all that is in them."""
        return self._replace(
            has_moved_on=self.has_moved_on or _has_moved_on(self.old, self.new),
            has_more=self.has_more or _has_more(self.old, self.new),
        )

    def at(self, old: Json, new: Json) -> "Pair":
        return self._replace(old=old, new=new)

    def items(self) -> Iterator["Pair"]:
        """The items of two lists, each with its closest partner. The same records choose first."""
        old, new = self.old[:_ALIGNED_ITEMS], self.new[:_ALIGNED_ITEMS]
        if not any(isinstance(item, dict) for item in old):
            if len(self.old) == len(self.new):
                yield from map(self.at, old, new)
            return
        ours, theirs = (dict(enumerate(map(_collect_leaves, side))) for side in (old, new))
        for limit in (priors.UNRELATED_SHARE, math.inf):
            for position in (position for position in list(ours) if theirs):
                order = sorted(theirs, key=lambda index: abs(index - position))
                index, fit = _find_closest(
                    ours[position], {index: theirs[index] for index in order}
                )
                if fit.differing() < limit:
                    del ours[position], theirs[index]
                    within = self.within and (*self.within, fit)
                    yield self.at(old[position], new[index])._replace(within=within)


def match_records(old: Json, new: Json) -> RecordMatch:
    return _compare(_collect_leaves(old), _collect_leaves(new))


def _has_moved_on(old: JsonObject, new: JsonObject) -> bool:
    """Whether a state has another word: `status`, or a word within it, as `State.Name`."""
    for key in filter(is_state_key, old.keys() & new.keys()):
        was, now = old[key], new[key]
        both = isinstance(was, dict) and isinstance(now, dict)
        for sides in [(was[k], now[k]) for k in was.keys() & now.keys()] if both else [(was, now)]:
            words = [side for side in sides if isinstance(side, str) and _STATE.fullmatch(side)]
            if len(set(map(normalize_key, words))) == 2:
                return True
    return False


def _has_more(old: JsonObject, new: JsonObject) -> bool:
    """By a flag, or by a total that is past what the page holds and has not shrunk."""
    size = max((len(value) for value in new.values() if isinstance(value, list)), default=0)
    return any(
        _MORE.fullmatch(normalize_key(key))
        if value is True
        else _TOTAL.fullmatch(normalize_key(key)) and size < old[key] <= value
        for key, value in new.items()
        if value is True or type(value) is int is type(old.get(key))
    )


def _find_closest(leaves: _Leaves, others: dict[int, _Leaves]) -> tuple[int, RecordMatch]:
    fits = {}
    for index, other in others.items():
        fits[index] = _compare(leaves, other)
        if fits[index].places and not fits[index].differing():
            return index, fits[index]
    return min(fits.items(), key=lambda fit: fit[1].differing() if fit[1].places else 0.99)


def _compare(old: _Leaves, new: _Leaves) -> RecordMatch:
    places = []
    for place in sorted(old.keys() & new.keys()):
        share = 1 - len(old[place] & new[place]) / max(len(old[place]), len(new[place]))
        (*_, key), form = place
        if form == "boolean" or old[place] | new[place] == {0}:
            weight = share  # Flags and zeros agree by accident.
        else:
            is_count = form == "number" and not is_id_key(key)
            grew = is_count and _grew_slightly(old[place], new[place])
            weight = _VOLATILE if share and (grew or form.startswith("volatile")) else 1.0
        is_generated = form != "string" or is_id_key(key)
        places.append(PlaceMatch(key, weight, share, is_generated))
    # Two results with next to nothing in common do not agree, unless their values only moved.
    unshared = min(_count_unshared(old, new), _count_unshared(new, old)) if len(places) < 3 else 0
    if unshared > max(len(places), 1):
        places.append(PlaceMatch("", unshared, 1.0))
    return RecordMatch(tuple(places))


def _grew_slightly(old: set[Json], new: set[Json]) -> bool:
    ours, theirs = min(old), min(new)
    counts = len(old) == len(new) == 1 and isinstance(ours, int) and isinstance(theirs, int)
    return counts and 0 < theirs - ours < Fraction(_SLIGHT_GROWTH) * ours


def _count_unshared(ours: _Leaves, theirs: _Leaves) -> int:
    """How many of our keys are not theirs, and hold nothing that they hold."""
    keys, values = {keys for keys, _ in theirs}, set().union(*theirs.values())
    return sum(place[0] not in keys and values.isdisjoint(ours[place]) for place in ours)


def _collect_leaves(value: Json) -> _Leaves:
    """Scalars by their place and form, so that one that moved or changed form is not compared."""
    leaves: _Leaves = defaultdict(set)
    pending: list[tuple[tuple[str, ...], Json, int]] = [(("",), value, 0)]
    while pending:
        key, value, depth = pending.pop()
        value = parse_nested_json(value)
        if isinstance(value, dict) and depth <= MAX_DEPTH:
            pending += [((*key, name), child, depth + 1) for name, child in value.items()]
        elif isinstance(value, list) and depth <= MAX_DEPTH:
            pending += [(key, item, depth + 1) for item in value]
        elif isinstance(value, str) and value:
            name = format_of(value)
            if is_volatile(value):
                leaves[key, f"volatile {name}"].add(value)
            elif name != "redacted":
                words = words_of(value) if "\n" in value else [normalize_key(value)]
                leaves[key, "id" if _ID.fullmatch(value) else "string"].update(words)
        elif isinstance(value, int | float) and value == value:
            unit = epoch_unit(value)
            leaves[key, f"volatile {unit}" if unit else kind_of(value)].add(value)
    return {place: values for place, values in leaves.items() if values}
