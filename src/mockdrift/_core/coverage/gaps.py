"""The gaps in one tool's calls, counted. The counts of shards merge, in any order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from mockdrift._core.calls.call import NOT_FOUND, UNKNOWN_ERROR, Call, NotCaptured
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.coverage.features import Feature, Kind, ObjectStats, Survey
from mockdrift._core.evidence.shapes import MAX_VARIANTS
from mockdrift._core.values.paths import Path

_DRIFT_FROM = 5
"""A field that so many results lack, and none has, has more likely gone than been left out."""


class RecordedFeatures:
    """What a tool's recordings show."""

    def __init__(self, recordings: Sequence[Call], policy: Policy) -> None:
        outcomes = [outcome_of(call._replace(cause=""), policy) for call in recordings]
        results = {n: c.result for n, c in enumerate(recordings) if outcomes[n] == SUCCESS}
        survey = Survey(results, policy)
        self.policy, self.keys = policy, survey.common
        self.outcomes = set(outcomes) - {OUTAGE}
        self.features = set(survey.shown)


@dataclass
class GapCounts:
    calls: int = 0
    """Less the outages, which no scenario is recorded for."""
    successes: int = 0
    outages: int = 0
    _gaps: Counter[Feature] = field(default_factory=Counter)
    _objects: dict[Path, ObjectStats] = field(default_factory=dict)
    _uncovered: Counter[frozenset[Feature]] = field(default_factory=Counter)
    """Calls by where their gaps are, since a place may later turn out to hold data."""

    def add(self, calls: Iterable[Call], held: RecordedFeatures) -> Mapping[Feature, set[int]]:
        """Count more calls, and return those that show each gap, by their position."""
        shown: defaultdict[Feature, set[int]] = defaultdict(set)
        results, sparse = {}, set()
        for position, call in enumerate(calls):
            # A result that found nothing is a null or an empty list like any other.
            call = call._replace(cause="") if call.cause == NOT_FOUND else call
            if (outcome := outcome_of(call, held.policy)) == OUTAGE:
                self.outages += 1
                continue
            self.calls += 1
            if not held.outcomes or (outcome == SUCCESS and SUCCESS not in held.outcomes):
                value = SUCCESS if held.outcomes else None
                shown[Feature(Kind.TOOL, value=value)].add(position)
            elif outcome == SUCCESS:
                results[position] = call.result
                if NotCaptured.NULLS in call.omitted:
                    sparse.add(position)
            elif outcome not in held.outcomes and not _may_be_held(call, outcome, held):
                shown[Feature(Kind.ERROR, value=outcome)].add(position)
        self.successes += len(results)
        survey = Survey(results, held.policy, held.keys, self._objects)
        shown.update({f: owners for f, owners in survey.shown.items() if f not in held.features})
        places = defaultdict(list)
        for gap, owners in list(shown.items()):
            # What a struct lacks may have been the null that is recorded.
            if gap.kind is Kind.ABSENT and gap._replace(kind=Kind.NULL) in held.features:
                shown[gap] = owners = owners - sparse
            if not owners:
                del shown[gap]
                continue
            self._gaps[gap] += len(owners)
            place = _place_of(gap)
            for owner in owners:
                places[owner].append(place)
        self._uncovered.update(map(frozenset, places.values()))
        return shown

    def merge(self, other: "GapCounts") -> Self:
        self.calls += other.calls
        self.successes += other.successes
        self.outages += other.outages
        self._gaps.update(other._gaps)
        self._uncovered.update(other._uncovered)
        for path, objects in other._objects.items():
            self._objects.setdefault(path, objects).merge(objects)
        return self

    @property
    def gaps(self) -> Mapping[Feature, int]:
        """The calls that show each."""
        return {gap: calls for gap, calls in self._gaps.items() if not self._is_data(gap)}

    @property
    def uncovered(self) -> int:
        return sum(n for own, n in self._uncovered.items() if not all(map(self._is_data, own)))

    def _is_data(self, gap: Feature) -> bool:
        """Whether it is under a key of a map, or is one of too many tags to be a variant."""
        path, objects = gap.path, self._objects
        if gap.kind is Kind.VARIANT and len(objects[path].tags) > MAX_VARIANTS:
            return True
        return any(isinstance(s, str) and objects[path[:n]].are_maps for n, s in enumerate(path))


def looks_like_drift(gap: Feature, calls: int, successes: int) -> bool:
    return gap.kind is Kind.ABSENT and calls == successes >= _DRIFT_FROM


def _may_be_held(call: Call, outcome: str, held: RecordedFeatures) -> bool:
    """An error whose type the tracer did not keep may be any of the recorded ones."""
    is_unknown = outcome == UNKNOWN_ERROR or NotCaptured.ERROR_DETAIL in call.omitted
    return is_unknown and bool(held.outcomes - {SUCCESS})


def _place_of(gap: Feature) -> Feature:
    """As little of a gap as says whether it is data."""
    if gap.kind is Kind.VARIANT:
        return Feature(gap.kind, gap.path)
    is_field = gap.path and isinstance(gap.path[-1], str)
    return Feature(Kind.NULL, (*gap.path[:-1], "") if is_field else gap.path)
