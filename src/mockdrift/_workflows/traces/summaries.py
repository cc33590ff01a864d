"""The map step of a trace check: one shard of the traces, folded into a summary of each tool.

A `Summariser` lives where its shard is read. It keeps each tool's last calls there and answers
questions about them, so that of the traces' values only the paired results ever travel.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Any, NamedTuple, TypeAlias, TypeVar

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change
from mockdrift._core.coverage.gaps import GapCounts, RecordedFeatures
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.masking import Masker
from mockdrift._core.evidence.shapes import MAX_PLACES, TooManyPlaces
from mockdrift._core.protocols.normalizing import Normalizer
from mockdrift._core.values.paths import select
from mockdrift._core.verdict.findings import concerns
from mockdrift._traces.containers.sources import Advance
from mockdrift._traces.formats.lines import Found, admit, weigh
from mockdrift._traces.reading import Options, Reading, ReadingStats
from mockdrift._traces.shard_boundaries import Boundary
from mockdrift._traces.shards import Shard
from mockdrift._traces.skipped import Skipped
from mockdrift.errors import InputError

MAX_TOOLS = 10_000
_CALL_BYTES = 500
"""What a call weighs besides its answer."""
_BATCH_BYTES = 2**18
"""Enough to spread the cost of each place in the results, and decoded, still within the cache."""
_PENDING_BYTES = 2**23
_T = TypeVar("_T")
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
    counts_gaps: bool = False
    """Of every tool, summarised or not."""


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
        self._summarises = plan.tools is None or tool in plan.tools
        self._held = RecordedFeatures(self._recordings, self._policy) if plan.counts_gaps else None
        self.gaps = GapCounts()

    @cached_property
    def masker(self) -> Masker:
        return Masker(self._recordings)

    def fold(self, batch: Batch, skipped: Skipped) -> None:
        calls = admit(batch.found, self._since, skipped, self._normalizer.normalize)
        if self._held:
            self.gaps.add(calls.values(), self._held)
        if not self._summarises:
            return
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


@dataclass
class Summary:
    stats: ReadingStats = field(default_factory=ReadingStats)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    latest: dict[str, list[SortKey]] = field(default_factory=dict)
    """Each tool's last calls, the newest first."""
    gaps: dict[str, GapCounts] = field(default_factory=dict)

    def merge(self, later: "Summary") -> "Summary":
        """Add the next shard's summary, which is used up."""
        self.stats.merge(later.stats)
        for tool, counts in later.gaps.items():
            self.gaps.setdefault(tool, GapCounts()).merge(counts)
        for tool, evidence in later.evidence.items():
            own = self.evidence.get(tool)
            self.evidence[tool] = own.merge(evidence) if own else evidence
            self.latest[tool] = newest([*self.latest.get(tool, ()), *later.latest[tool]])
        return self


class Summariser:
    """Reads its shard once, whatever it is asked and in whichever order."""

    def __init__(self, plan: ReadingPlan, shard: Shard) -> None:
        self.shard = shard
        self._plan = plan
        self._stats = ReadingStats()
        self._reading = Reading(plan.options, self._stats)
        self._accumulators: dict[str, Accumulator] = {}
        self._places: dict[str, int] = {}
        self._is_read = False
        self._summary: Summary | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """What was read stays behind. Moved elsewhere, or to disk, it has to read again."""
        return Summariser, (self._plan, self.shard)

    def read(self, progress: Advance = None) -> None:
        if not self._is_read:
            files = (self._reading.read(source, progress) for source in self.shard)
            self._take(chain.from_iterable(files))
            self._is_read = True

    def boundary(self) -> Boundary:
        self.read()
        return self._reading.boundary()

    def summary(self, covered: frozenset[int]) -> Summary:
        if self._summary is None:
            self.read()
            self._take(self._reading.finish(covered))
            self._summary = Summary(self._stats)
            for tool, accumulator in self._accumulators.items():
                self._summary.gaps[tool] = accumulator.gaps
                if accumulator.latest:
                    accumulator.masker.mask_words(accumulator.evidence)
                    self._summary.evidence[tool] = accumulator.evidence
                    self._summary.latest[tool] = list(accumulator.latest)
        return self._summary

    def about_latest(
        self,
        covered: frozenset[int],
        question: Callable[[Accumulator, Any], _T],
        asked: Mapping[str, Any],
    ) -> dict[str, _T]:
        """What each tool's accumulator answers, given what is `asked` of that tool."""
        self.summary(covered)
        tools = self._accumulators.keys() & asked.keys()
        return {tool: question(self._accumulators[tool], asked[tool]) for tool in tools}

    def _take(self, items: Iterable[Found]) -> None:
        """Gather the calls by tool, since a batch of like results is counted much faster."""
        batches: defaultdict[str, Batch] = defaultdict(Batch)
        tools, pending = None if self._plan.counts_gaps else self._plan.tools, 0
        for found in items:
            tool = found[1].tool
            if tools is None or tool in tools:
                batch, size = batches[tool], weigh(found[1]) + _CALL_BYTES
                batch.found.append(found)
                batch.weights.append(size)
                batch.size += size
                pending += size
                if batch.size > _BATCH_BYTES or pending > _PENDING_BYTES:
                    tool = max(batches, key=lambda name: batches[name].size)
                    pending -= batches[tool].size
                    self._fold(tool, batches.pop(tool))
        while batches:
            self._fold(*batches.popitem())

    def _fold(self, tool: str, batch: Batch) -> None:
        if tool not in self._accumulators:
            if len(self._accumulators) == MAX_TOOLS:
                raise InputError(
                    f"the traces name more than the limit of {MAX_TOOLS:,} tools",
                    file=batch.found[0][0].name,
                    next_step="Keep ids out of the names of tools and of their spans.",
                )
            self._accumulators[tool] = Accumulator(tool, self._plan)
        accumulator = self._accumulators[tool]
        try:
            accumulator.fold(batch, self._stats.skipped)
            self._places[tool] = sum(1 for _ in accumulator.evidence.places())
            if sum(self._places.values()) > MAX_PLACES:
                raise TooManyPlaces
        except TooManyPlaces as error:
            error.file = batch.found[0][0].name
            raise
