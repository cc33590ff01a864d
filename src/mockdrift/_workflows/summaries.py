"""The map of a trace check: one share of the traces, folded into a summary of each tool.

A `Summariser` lives where its share is read. It keeps each tool's last calls there and answers
questions about them, so that of the traces' values only the paired results ever travel.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Any, NamedTuple, TypeAlias, TypeVar

from mockdrift._core.calls import Call
from mockdrift._core.changes import Change
from mockdrift._core.evidence import Evidence, evidence_of
from mockdrift._core.findings import concerns
from mockdrift._core.forms import Forms
from mockdrift._core.outcomes import judged_value, outcome_of
from mockdrift._core.paths import select
from mockdrift._core.policy import Policy
from mockdrift._core.shapes import MAX_PLACES, TooManyPlaces
from mockdrift._core.veils import Veil
from mockdrift._traces import (
    Account,
    Found,
    Options,
    Reading,
    Seam,
    Share,
    Skipped,
    admitted,
    weight,
)
from mockdrift.errors import InputError

MAX_TOOLS = 10_000
_CALL_BYTES = 500
"""What a call weighs besides its answer."""
_BATCH_BYTES = 2**20
"""Enough to spread the cost of each place in the results, and decoded, still within the cache."""
_PENDING_BYTES = 2**23
_LATEST, _LATEST_BYTES = 200, 2**23

Mark: TypeAlias = tuple[float, int, int, int, int, int]
"""A call's time, file, range, line and turn, by which it sorts, and last its weight."""

_T = TypeVar("_T")


class Job(NamedTuple):
    """What a reader needs to know of the project."""

    options: Options
    recordings: Mapping[str, Sequence[Call]]
    policies: Mapping[str, Policy]
    tools: frozenset[str] | None
    """The only ones to summarise, if not all."""
    horizon: float = math.inf
    """The latest time that a call can really have."""


@dataclass
class Summary:
    account: Account = field(default_factory=Account)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    latest: dict[str, list[Mark]] = field(default_factory=dict)
    """Each tool's last calls, the newest first."""

    def merge(self, later: "Summary") -> "Summary":
        """Add the next share's summary, which is used up."""
        self.account.merge(later.account)
        for tool, evidence in later.evidence.items():
            own = self.evidence.get(tool)
            self.evidence[tool] = own.merge(evidence) if own else evidence
            self.latest[tool] = _latest([*self.latest.get(tool, ()), *later.latest[tool]])
        return self


def _latest(marks: Iterable[Mark]) -> list[Mark]:
    newest = sorted(marks, reverse=True)[:_LATEST]
    weights = accumulate(mark[-1] for mark in newest[:-1])
    return newest[: 1 + sum(map(_LATEST_BYTES.__gt__, weights))]


@dataclass(slots=True)
class _Batch:
    """One tool's calls that are yet to be counted."""

    found: list[Found] = field(default_factory=list)
    weights: list[int] = field(default_factory=list)
    size: int = 0


class Tally:
    """One tool's calls in one share."""

    def __init__(self, tool: str, job: Job) -> None:
        self.evidence = Evidence()
        self.latest: dict[Mark, Found] = {}
        self._tool, self._since, self._horizon = tool, job.options.since, job.horizon
        self._recordings = job.recordings.get(tool, ())
        self._policy = job.policies.get(tool) or Policy()
        self._forms = Forms(self._recordings, self._policy)
        self._keys = {call.key for call in self._recordings}
        self._turns = count()
        self._recalled: dict[Mark, Call] = {}

    @cached_property
    def veil(self) -> Veil:
        return Veil(self._recordings)

    def fold(self, batch: _Batch, skipped: Skipped) -> None:
        calls = admitted(batch.found, self._since, skipped, self._forms.conform)
        fresh = self._evidence_of(calls.values())
        self.evidence = self.evidence.merge(fresh) if self.latest else fresh
        for (position, call), turn in zip(calls.items(), self._turns, strict=False):
            at, _ = found = batch.found[position]
            mark = call.at or 0, at.file, at.start, at.line, turn, batch.weights[position]
            self.latest[mark] = found
        self.latest = {mark: self.latest[mark] for mark in _latest(self.latest)}

    def sides(self, changes: Sequence[Change]) -> list[dict[Mark, bool]]:
        """For each change: whether the last calls have the old shape, until one of them differs."""
        return list(map(self._sides, changes))

    def evidence_since(self, oldest: Mark) -> Evidence:
        evidence = self._evidence_of(self._since_mark(oldest).values())
        self.veil.cover(evidence)
        return evidence

    def specimens_since(self, oldest: Mark) -> dict[Mark, Call]:
        """Specimens of the last calls, less any whose error showed only in its words."""
        specimens = {}
        for mark, call in self._since_mark(oldest).items():
            specimen = self.veil.specimen(call)
            if outcome_of(specimen, self._policy) == outcome_of(call, self._policy):
                specimens[mark] = specimen
        return specimens

    def _sides(self, change: Change) -> dict[Mark, bool]:
        sides = {}
        for mark in self.latest:
            call = self._recall(mark)
            places = select(judged_value(call), change.path[:-1])
            if any(True for _ in places) and outcome_of(call, self._policy) == change.outcome:
                sides[mark] = concerns(change, call, self._policy)
                if sides[mark] != next(iter(sides.values())):
                    break
        return sides

    def _since_mark(self, oldest: Mark) -> dict[Mark, Call]:
        return {mark: self._recall(mark) for mark in reversed(self.latest) if mark >= oldest}

    def _recall(self, mark: Mark) -> Call:
        if mark not in self._recalled:
            calls = admitted([self.latest[mark]], None, Skipped(), self._forms.conform)
            self._recalled[mark] = calls[0]
        return self._recalled[mark]

    def _evidence_of(self, calls: Iterable[Call]) -> Evidence:
        return evidence_of(calls, self._policy, self._keys, self._horizon)


class Summariser:
    """Reads its share once, whatever it is asked and in whichever order."""

    def __init__(self, job: Job, share: Share) -> None:
        self.share = share
        self._job = job
        self._account = Account()
        self._reading = Reading(job.options, self._account)
        self._tallies: dict[str, Tally] = {}
        self._places: dict[str, int] = {}
        self._is_read = False
        self._summary: Summary | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """What was read stays behind. Moved elsewhere, or to disk, it has to read again."""
        return Summariser, (self._job, self.share)

    def read(self, progress: Callable[[int], None] | None = None) -> None:
        if not self._is_read:
            files = (self._reading.read(source, progress) for source in self.share)
            self._take(chain.from_iterable(files))
            self._is_read = True

    def seam(self) -> Seam:
        self.read()
        return self._reading.seam()

    def summary(self, covered: frozenset[int]) -> Summary:
        if self._summary is None:
            self.read()
            self._take(self._reading.finish(covered))
            self._summary = Summary(self._account)
            for tool, tally in self._tallies.items():
                if tally.latest:
                    tally.veil.cover(tally.evidence)
                    self._summary.evidence[tool] = tally.evidence
                    self._summary.latest[tool] = list(tally.latest)
        return self._summary

    def about_latest(
        self,
        covered: frozenset[int],
        question: Callable[[Tally, Any], _T],
        asked: Mapping[str, Any],
    ) -> dict[str, _T]:
        """The answer of each tool's tally to a question, with what is `asked` of that tool."""
        self.summary(covered)
        tools = self._tallies.keys() & asked.keys()
        return {tool: question(self._tallies[tool], asked[tool]) for tool in tools}

    def _take(self, items: Iterable[Found]) -> None:
        """Gather the calls by tool, since a batch of like results is counted much faster."""
        batches: defaultdict[str, _Batch] = defaultdict(_Batch)
        tools, pending = self._job.tools, 0
        for found in items:
            tool = found[1].tool
            if tools is None or tool in tools:
                batch, size = batches[tool], weight(found[1]) + _CALL_BYTES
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

    def _fold(self, tool: str, batch: _Batch) -> None:
        if tool not in self._tallies:
            if len(self._tallies) == MAX_TOOLS:
                raise InputError(
                    f"the traces name more than the limit of {MAX_TOOLS:,} tools",
                    file=batch.found[0][0].name,
                    next_step="Keep ids out of the names of tools and of their spans.",
                )
            self._tallies[tool] = Tally(tool, self._job)
        tally = self._tallies[tool]
        try:
            tally.fold(batch, self._account.skipped)
            self._places[tool] = sum(1 for _ in tally.evidence.places())
            if sum(self._places.values()) > MAX_PLACES:
                raise TooManyPlaces
        except TooManyPlaces as error:
            error.file = batch.found[0][0].name
            raise
