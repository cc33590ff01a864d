"""Whether two results for the same arguments describe the same record.

The same id on a staging system is another record, and a field that differs between two records
proves nothing. So a pair counts for as much as its other values agree.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mockdrift._core.traits import FORMATS, epoch_unit, folded, format_of
from mockdrift._core.values import MAX_DEPTH, Json, kind_of, opened

CERTAIN = 0.001
"""What is left of a doubt when every other value of a pair agrees."""
_UNRELATED = 0.4
"""The share of differing values at which a pair says no more than any two results."""
_VOLATILE = 0.25
"""The weight of a changed time or UUID: clocks and request ids move on by themselves."""
_ALIGNED_ITEMS = 40

_Leaves = dict[tuple[str, str], set[Json]]


class Agreement(NamedTuple):
    """For each key that both sides hold in the same form: its weight, and how much of it differs."""

    keys: dict[tuple[str, str], tuple[float, float]]

    def differing(self, apart_from: str | None = None) -> float:
        """The share of values that differ, from 0 to 1."""
        rows = [row for (key, _), row in self.keys.items() if key != apart_from]
        return sum(weight * share for weight, share in rows) / max(sum(w for w, _ in rows), 1)

    def doubt(self, apart_from: str | None = None) -> float:
        """The factor, up to 1, by which the pair makes chance a worse explanation."""
        return float(CERTAIN ** max(0.0, 1 - self.differing(apart_from) / _UNRELATED))


class Pair(NamedTuple):
    """What stands at one place in a recording and in the fresh result for its arguments."""

    old: Json
    new: Json
    call: str
    """The key of the arguments."""
    within: tuple[Agreement, ...]
    """How well the whole results agree, and each list item on the way here."""

    def doubt(self, apart_from: str | None = None) -> float:
        return max((level.doubt(apart_from) for level in self.within), default=CERTAIN)

    def at(self, old: Json, new: Json) -> "Pair":
        return self._replace(old=old, new=new)

    def items(self) -> Iterator["Pair"]:
        """The items of two lists, each with its likest partner."""
        old, new = self.old[:_ALIGNED_ITEMS], self.new[:_ALIGNED_ITEMS]
        if not any(isinstance(item, dict) for item in old):
            if len(self.old) == len(self.new):
                yield from map(self.at, old, new)
            return
        others = dict(enumerate(map(_leaves, new)))
        for position, item in enumerate(old):
            if not others:
                return
            leaves = _leaves(item)
            order = sorted(others, key=lambda index: abs(index - position))
            index, fit = _likest(leaves, {index: others[index] for index in order})
            if fit.differing() < 1:
                del others[index]
                yield Pair(item, new[index], self.call, (*self.within, fit))


def agreement(old: Json, new: Json) -> Agreement:
    return _compare(_leaves(old), _leaves(new))


def _likest(leaves: _Leaves, others: dict[int, _Leaves]) -> tuple[int, Agreement]:
    fits = {}
    for index, other in others.items():
        fits[index] = _compare(leaves, other)
        if fits[index].keys and not fits[index].differing():
            return index, fits[index]
    return min(fits.items(), key=lambda fit: fit[1].differing() if fit[1].keys else 0.99)


def _compare(old: _Leaves, new: _Leaves) -> Agreement:
    keys = {}
    for place in old.keys() & new.keys():
        share = 1 - len(old[place] & new[place]) / max(len(old[place]), len(new[place]))
        form = place[1]
        if form == "boolean" or old[place] | new[place] == {0}:
            weight = share  # Flags and zeros agree by accident.
        else:
            weight = _VOLATILE if share and form.startswith("volatile") else 1.0
        keys[place] = (weight, share)
    return Agreement(dict(sorted(keys.items())))


def _leaves(value: Json) -> _Leaves:
    """Scalars by their key and form, so that a field that moved or changed form is no quarrel."""
    leaves: _Leaves = defaultdict(set)
    pending = [("", value, 0)]
    while pending:
        key, value, depth = pending.pop()
        value = opened(value)
        if isinstance(value, dict | list) and depth <= MAX_DEPTH:
            children = value.items() if isinstance(value, dict) else ((key, v) for v in value)
            pending += [(name, child, depth + 1) for name, child in children]
        elif isinstance(value, str) and value:
            name = format_of(value)
            if FORMATS[name].family in ("time", "uuid"):
                leaves[key, f"volatile {name}"].add(value)
            elif name != "redacted":
                leaves[key, "string"].update(_tokens(value) if "\n" in value else [folded(value)])
        elif isinstance(value, int | float) and value == value:
            unit = epoch_unit(value)
            leaves[key, f"volatile {unit}" if unit else kind_of(value)].add(value)
    return {place: values for place, values in leaves.items() if values}


def _tokens(text: str) -> list[str]:
    """The words of a text, less its labels."""
    return re.findall(r"\b\w+\b(?!:\s)", text[:2000].casefold()) or [text]
