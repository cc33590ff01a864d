"""One tool's calls in one shard of the traces: their counts, and the last of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple, TypeAlias

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.masking import Masker
from mockdrift._core.protocols.normalizing import Normalizer
from mockdrift._core.values.paths import select
from mockdrift._core.verdict.findings import concerns
from mockdrift._traces.formats.lines import Found, admit
from mockdrift._traces.reading import Options
from mockdrift._traces.skipped import Skipped

_LATEST, _LATEST_BYTES = 200, 2**23

SortKey: TypeAlias = tuple[float, int, int, int, int, int]
"""A call's time, file, range, line and turn, by which it sorts, and last its weight."""


class ReadingPlan(NamedTuple):
    """What a reader needs to know of the project."""

    options: Options
    recordings: Mapping[str, Sequence[Call]]
    policies: Mapping[str, Policy]
    tools: frozenset[str] | None
    """The only ones to summarise, if not all."""
    horizon: float = math.inf
    """The latest time that a call can really have."""


def newest(keys: Iterable[SortKey]) -> list[SortKey]:
    """The last calls that are worth their memory, the newest first."""
    kept = sorted(keys, reverse=True)[:_LATEST]
    weights = accumulate(key[-1] for key in kept[:-1])
    return kept[: 1 + sum(map(_LATEST_BYTES.__gt__, weights))]


@dataclass(slots=True)
class Batch:
    """One tool's calls that are yet to be counted."""

    found: list[Found] = field(default_factory=list)
    weights: list[int] = field(default_factory=list)
    size: int = 0


class Accumulator:
    """One tool's calls in one shard."""

    def __init__(self, tool: str, plan: ReadingPlan) -> None:
        self.evidence = Evidence()
        self.latest: dict[SortKey, Found] = {}
        self._tool, self._since, self._horizon = tool, plan.options.since, plan.horizon
        self._recordings = plan.recordings.get(tool, ())
        self._policy = plan.policies.get(tool) or Policy()
        self._normalizer = Normalizer(self._recordings, self._policy)
        self._keys = {call.key for call in self._recordings}
        self._turns = count()
        self._recalled: dict[SortKey, Call] = {}

    @cached_property
    def masker(self) -> Masker:
        return Masker(self._recordings)

    def fold(self, batch: Batch, skipped: Skipped) -> None:
        calls = admit(batch.found, self._since, skipped, self._normalizer.normalize)
        fresh = self._evidence_of(calls.values())
        self.evidence = self.evidence.merge(fresh) if self.latest else fresh
        for (position, call), turn in zip(calls.items(), self._turns, strict=False):
            at, _ = found = batch.found[position]
            key = call.at or 0, at.file, at.start, at.line, turn, batch.weights[position]
            self.latest[key] = found
        self.latest = {key: self.latest[key] for key in newest(self.latest)}

    def sides(self, changes: Sequence[Change]) -> list[dict[SortKey, bool]]:
        """For each change: whether the last calls have the old shape, until one of them differs."""
        return list(map(self._sides, changes))

    def evidence_since(self, oldest: SortKey) -> Evidence:
        evidence = self._evidence_of(self._since_key(oldest).values())
        self.masker.mask_words(evidence)
        return evidence

    def samples_since(self, oldest: SortKey) -> dict[SortKey, Call]:
        """Masked samples of the last calls, less any whose error showed only in its words."""
        samples = {}
        for key, call in self._since_key(oldest).items():
            sample = self.masker.masked_sample(call)
            if outcome_of(sample, self._policy) == outcome_of(call, self._policy):
                samples[key] = sample
        return samples

    def _sides(self, change: Change) -> dict[SortKey, bool]:
        sides = {}
        for key in self.latest:
            call = self._recall(key)
            places = select(judged_value(call), change.path[:-1])
            if any(True for _ in places) and outcome_of(call, self._policy) == change.outcome:
                sides[key] = concerns(change, call, self._policy)
                if sides[key] != next(iter(sides.values())):
                    break
        return sides

    def _since_key(self, oldest: SortKey) -> dict[SortKey, Call]:
        return {key: self._recall(key) for key in reversed(self.latest) if key >= oldest}

    def _recall(self, key: SortKey) -> Call:
        if key not in self._recalled:
            calls = admit([self.latest[key]], None, Skipped(), self._normalizer.normalize)
            self._recalled[key] = calls[0]
        return self._recalled[key]

    def _evidence_of(self, calls: Iterable[Call]) -> Evidence:
        return collect_evidence(calls, self._policy, self._keys, self._horizon)
