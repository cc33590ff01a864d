"""Which few of many traced runs close the gaps. That is set cover, so it is done greedily."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.coverage.features import Feature
from mockdrift._core.coverage.gaps import GapCounts, RecordedFeatures, looks_like_drift
from mockdrift._core.values.json import Json, parse_nested_json
from mockdrift._core.values.key_names import is_data_key, tag_of

_Run = TypeVar("_Run")
_Gap: TypeAlias = tuple[str, Feature]
"""A tool, and a feature of its results."""
_MOST_KEPT = 3_000
"""Past so many forms of call, or of run, only one that shows a new gap is kept."""


class Choice(NamedTuple, Generic[_Run]):
    closing: list[tuple[_Run, dict[_Gap, int]]]
    """Each run with the gaps that it closes, and their calls."""
    left: dict[_Gap, int]
    drifting: dict[_Gap, int]
    """Left on purpose: a scenario in the new shape would make a lost field pass for optional."""


@dataclass
class _Form:
    """The calls that show the same features."""

    call: Call
    is_success: bool
    gaps: set[_Gap]
    count: int = 0


class Candidates(Generic[_Run]):
    """One call of each form, and the smallest run of each set of forms."""

    def __init__(
        self, recordings: Mapping[str, Sequence[Call]], policy_of: Callable[[str], Policy]
    ) -> None:
        self._recordings, self._policy_of = recordings, policy_of
        self._held: dict[str, RecordedFeatures] = {}
        self._numbers: dict[Hashable, int] = {}
        self._forms: list[_Form] = []
        self._runs: dict[frozenset[int], tuple[int, _Run]] = {}
        """By set of forms: the number of calls in the smallest run, and that run."""
        self._closable: set[_Gap] = set()

    def add(self, calls: Sequence[Call], run: _Run | None) -> None:
        """The calls of a run. Without `run` they count, but cannot be chosen."""
        numbers = list(map(self._count, calls))
        key = frozenset(number for number in numbers if number is not None)
        gaps = {gap for number in key for gap in self._forms[number].gaps}
        if run is None:
            return
        has_room = len(self._runs) < _MOST_KEPT or not gaps <= self._closable
        if len(calls) < self._runs[key][0] if key in self._runs else has_room:
            self._runs[key] = len(calls), run
            self._closable |= gaps

    def choose(self, limit: int) -> Choice[_Run]:
        """For the largest gap, the run that closes most; and again, since that may open others."""
        first, successes = self._gaps(()), Counter[str]()
        for form in self._forms:
            successes[form.call.tool] += form.count * form.is_success
        sizes = self._sized(first).items()
        drifting = {gap: n for gap, n in sizes if looks_like_drift(gap[1], n, successes[gap[0]])}
        barred = {number for gap in drifting for number in first.get(gap, ())}
        free = [key for key in self._runs if key.isdisjoint(barred)]
        chosen: list[frozenset[int]] = []
        while len(chosen) < limit and (best := self._best(self._gaps(chosen), free)):
            chosen.append(best)
            free.remove(best)
        left = self._gaps(chosen).keys()
        for key in reversed(chosen[:]):
            if self._gaps(others := [other for other in chosen if other != key]).keys() <= left:
                chosen = others
        opened = [self._gaps(chosen[:count]) for count in range(len(chosen) + 1)]
        closing = [
            (self._runs[key][1], self._sized({g: n for g, n in before.items() if g not in after}))
            for key, before, after in zip(chosen, opened, opened[1:], strict=False)
        ]
        rest = {gap: numbers for gap, numbers in opened[-1].items() if gap not in drifting}
        return Choice(closing, self._sized(rest), drifting)

    def _count(self, call: Call) -> int | None:
        """The number of its form, if that is kept."""
        if (tool := call.tool) not in self._held:
            self._held[tool] = RecordedFeatures(
                self._recordings.get(tool, ()), self._policy_of(tool)
            )
        outcome = outcome_of(call, self._held[tool].policy)
        if (key := (tool, outcome, call.omitted, _outline(call.result))) not in self._numbers:
            gaps = {(tool, gap) for gap in GapCounts().add([call], self._held[tool])}
            if len(self._forms) >= _MOST_KEPT and gaps <= self._closable:
                return None
            self._numbers[key] = len(self._forms)
            self._forms.append(_Form(call, outcome == SUCCESS, gaps))
        self._forms[self._numbers[key]].count += 1
        return self._numbers[key]

    def _gaps(self, chosen: Sequence[frozenset[int]]) -> dict[_Gap, set[int]]:
        """The forms that show each gap, once these runs are scenarios."""
        taken, gaps = frozenset[int]().union(*chosen), dict[_Gap, set[int]]()
        for tool in self._held:
            own = {n: form.call for n, form in enumerate(self._forms) if form.call.tool == tool}
            recorded = [*self._recordings.get(tool, ()), *(own[n] for n in own.keys() & taken)]
            counts, numbers = GapCounts(), list(own)
            shown = counts.add(own.values(), RecordedFeatures(recorded, self._policy_of(tool)))
            gaps |= {(tool, gap): {numbers[n] for n in shown[gap]} for gap in counts.gaps}
        return gaps

    def _sized(self, gaps: Mapping[_Gap, set[int]]) -> dict[_Gap, int]:
        sizes = {gap: sum(self._forms[n].count for n in numbers) for gap, numbers in gaps.items()}
        return dict(sorted(sizes.items(), key=lambda item: (-item[1], repr(item[0]))))

    def _best(
        self, gaps: Mapping[_Gap, set[int]], free: Sequence[frozenset[int]]
    ) -> frozenset[int] | None:
        sizes = self._sized(gaps)

        def worth(key: frozenset[int]) -> tuple[int, ...]:
            closed = [sizes[gap] for gap, numbers in gaps.items() if not key.isdisjoint(numbers)]
            usual = sum(self._forms[number].count for number in key)
            return len(closed), sum(closed), -self._runs[key][0], usual

        for gap in sizes:
            if closing := [key for key in free if not key.isdisjoint(gaps[gap])]:
                return max(closing, key=worth)
        return None


def _outline(value: Json) -> Hashable:
    """Equal for results that show the same features, whatever their other values."""
    value = parse_nested_json(value)
    if isinstance(value, dict):
        fields = (("" if is_data_key(key) else key, _outline(part)) for key, part in value.items())
        return tag_of(value), frozenset(fields)
    return frozenset(map(_outline, value)) if isinstance(value, list) else value is None
