"""One tool's calls in one share of the traces: their counts, and the last of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple, TypeAlias

from mockdrift._core.calls.calls import Call
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change
from mockdrift._core.evidence.evidence import Evidence, evidence_of
from mockdrift._core.evidence.veils import Veil
from mockdrift._core.protocols.forms import Forms
from mockdrift._core.values.paths import select
from mockdrift._core.verdict.findings import concerns
from mockdrift._traces import Found, Options, Skipped, admitted

_LATEST, _LATEST_BYTES = 200, 2**23

Mark: TypeAlias = tuple[float, int, int, int, int, int]
"""A call's time, file, range, line and turn, by which it sorts, and last its weight."""


class Job(NamedTuple):
    """What a reader needs to know of the project."""

    options: Options
    recordings: Mapping[str, Sequence[Call]]
    policies: Mapping[str, Policy]
    tools: frozenset[str] | None
    """The only ones to summarise, if not all."""
    horizon: float = math.inf
    """The latest time that a call can really have."""


def newest(marks: Iterable[Mark]) -> list[Mark]:
    """The last calls that are worth their memory, the newest first."""
    kept = sorted(marks, reverse=True)[:_LATEST]
    weights = accumulate(mark[-1] for mark in kept[:-1])
    return kept[: 1 + sum(map(_LATEST_BYTES.__gt__, weights))]


@dataclass(slots=True)
class Batch:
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

    def fold(self, batch: Batch, skipped: Skipped) -> None:
        calls = admitted(batch.found, self._since, skipped, self._forms.conform)
        fresh = self._evidence_of(calls.values())
        self.evidence = self.evidence.merge(fresh) if self.latest else fresh
        for (position, call), turn in zip(calls.items(), self._turns, strict=False):
            at, _ = found = batch.found[position]
            mark = call.at or 0, at.file, at.start, at.line, turn, batch.weights[position]
            self.latest[mark] = found
        self.latest = {mark: self.latest[mark] for mark in newest(self.latest)}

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
