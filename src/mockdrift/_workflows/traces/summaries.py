"""The map of a trace check: one shard of the traces, folded into a summary of each tool.

A `Summariser` lives where its shard is read. It keeps each tool's last calls there and answers
questions about them, so that of the traces' values only the paired results ever travel.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.evidence.shapes import MAX_PLACES, TooManyPlaces
from mockdrift._traces.formats.lines import Found, weigh
from mockdrift._traces.reading import Account, Reading
from mockdrift._traces.shard_boundaries import Boundary
from mockdrift._traces.shards import Shard
from mockdrift._workflows.traces.accumulators import (
    Accumulator,
    Batch,
    ReadingPlan,
    SortKey,
    newest,
)
from mockdrift.errors import InputError

MAX_TOOLS = 10_000
_CALL_BYTES = 500
"""What a call weighs besides its answer."""
_BATCH_BYTES = 2**18
"""Enough to spread the cost of each place in the results, and decoded, still within the cache."""
_PENDING_BYTES = 2**23
_T = TypeVar("_T")


@dataclass
class Summary:
    account: Account = field(default_factory=Account)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    latest: dict[str, list[SortKey]] = field(default_factory=dict)
    """Each tool's last calls, the newest first."""

    def merge(self, later: "Summary") -> "Summary":
        """Add the next shard's summary, which is used up."""
        self.account.merge(later.account)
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
        self._account = Account()
        self._reading = Reading(plan.options, self._account)
        self._accumulators: dict[str, Accumulator] = {}
        self._places: dict[str, int] = {}
        self._is_read = False
        self._summary: Summary | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """What was read stays behind. Moved elsewhere, or to disk, it has to read again."""
        return Summariser, (self._plan, self.shard)

    def read(self, progress: Callable[[int], None] | None = None) -> None:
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
            self._summary = Summary(self._account)
            for tool, accumulator in self._accumulators.items():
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
        tools, pending = self._plan.tools, 0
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
            accumulator.fold(batch, self._account.skipped)
            self._places[tool] = sum(1 for _ in accumulator.evidence.places())
            if sum(self._places.values()) > MAX_PLACES:
                raise TooManyPlaces
        except TooManyPlaces as error:
            error.file = batch.found[0][0].name
            raise
