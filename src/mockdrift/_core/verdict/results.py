"""What `infer`, `refresh`, `record --again` and `coverage` come to."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.coverage.report import Coverage
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Gap, SkippedRecords, Status, Verdict


class Inferred(NamedTuple):
    tool: str
    path: str
    state: str
    """`new`, `updated`, `unchanged`, `removed` or `refused`."""
    differences: Sequence[str]
    breaks: Sequence[str]
    findings: Sequence[Finding] = ()
    """How its pin changed."""


class Inference(NamedTuple):
    contracts: Sequence[Inferred]
    skipped: Sequence[SkippedRecords]
    notes: Sequence[str]
    gaps: Mapping[str, Gap]
    """The servers that could not be asked."""
    check: str
    """The command that uses new contracts."""


class Rewrite(NamedTuple):
    """One recording before and after a refresh."""

    scenario: str
    position: int
    old: Call
    new: Call
    how: str


class Refreshed(NamedTuple):
    rewrites: Sequence[Rewrite]
    contracts: int
    fixtures: int
    left: Sequence[Finding]
    """What is still stale afterwards."""
    refusals: Mapping[str, Mapping[str, Sequence[str]]]
    """For each tool, the scenarios that need `--accept`, by the reason."""
    gaps: dict[str, Gap]
    has_evidence: bool
    has_leftovers: bool
    skipped: Sequence[SkippedRecords]
    notes: Sequence[str]
    repinned: Sequence[Finding] = ()
    """The changes to definitions that are now pinned."""

    @property
    def is_verified(self) -> bool:
        unverified = any(gap.status is Status.UNVERIFIED for gap in self.gaps.values())
        return self.has_evidence and not (unverified or self.has_leftovers)


class Behaviour(NamedTuple):
    """What an agent did in one run, in words."""

    calls: Sequence[str]
    answer: str


class Rerecorded(NamedTuple):
    """What came of running the real model on one scenario."""

    scenario: str
    remarks: Sequence[str] = ()
    behaviours: Sequence[Behaviour] = ()
    """Before and now."""
    has_changed: bool = False
    """`expected` did not hold."""
    turns: int = 0
    """That were saved."""
    still_unmet: Sequence[str] = ()
    trouble: str | None = None


class CoverageReport(NamedTuple):
    coverage: Coverage
    started_at: datetime
    fail_under: float | None
    skipped_records: Sequence[SkippedRecords]
    notes: Sequence[str]
    closing: str
    """The command that writes the missing scenarios."""

    @property
    def verdict(self) -> Verdict:
        calls, covered = self.coverage.calls, self.coverage.covered
        if not calls:
            return Verdict.UNVERIFIED
        is_short = 100 * covered < Fraction(str(self.fail_under or 0)) * calls
        return Verdict.DRIFT if is_short else Verdict.CLEAN
