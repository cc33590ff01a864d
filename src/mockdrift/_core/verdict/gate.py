"""The release decision for one tool: is its evidence clean, recent and about these files?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from mockdrift._core.compare.rules import Severity
from mockdrift._core.values import paths
from mockdrift._core.verdict.findings import Finding, Waiver
from mockdrift._core.verdict.history import Sighting, sightings
from mockdrift._core.verdict.report import Report, Source, Status

EVIDENCE = (Source.LIVE, Source.TRACES)


class Standing(NamedTuple):
    status: Status
    reason: str
    findings: Sequence[Finding] = ()
    sighting: Sighting | None = None


class Unreadable(NamedTuple):
    """A report that cannot be used, and so may have shown drift in any tool."""

    file: str
    at: datetime
    earlier: Sequence[Report]
    """Of the runs that came before it. Times alone do not order those of one second."""


@dataclass(frozen=True)
class Terms:
    now: datetime
    max_age_days: float
    env: str | None
    fail_on: Severity
    waivers: Sequence[Waiver]
    """Those that have run out too."""
    unreadable: Sequence[Unreadable]

    def standing(self, tool: str, files: str, reports: Sequence[Report]) -> Standing:
        """`files` is today's hash of the tool's recordings and contract."""
        standing = self._on_evidence(files, sightings(reports, tool))
        whole = [w for w in self.waivers if w.tool == tool and not w.rule and not w.path]
        waiver = max(whole, key=lambda waiver: waiver.until, default=None)
        if standing.status is not Status.UNVERIFIED or not waiver:
            return standing
        if self.now.date() <= waiver.until:
            return Standing(Status.SKIPPED, f"waived until {waiver.until}: {waiver.reason}")
        return standing._replace(reason=f"its waiver expired on {waiver.until}; {standing.reason}")

    def _on_evidence(self, files: str, seen: list[Sighting]) -> Standing:
        real = [s for s in seen if s.report.source in EVIDENCE]
        local = [s for s in real if self.env in (None, s.report.env)]
        conclusive = [s for s in local if s.is_conclusive]
        if not conclusive:
            return Standing(Status.UNVERIFIED, self._lack(seen, real, local))
        # Undated traces may be of any age, so they cannot show that recent drift has ended.
        certain = [s for s in conclusive if not s.is_undated and self._is_recent(s.at)][-1:]
        if any(s.failing and s.tool.hash == files for s in certain):
            conclusive = [s for s in conclusive if s.failing or not s.is_undated]
        for sighting in reversed(conclusive):
            findings = list(map(self._as_of_today, sighting.findings))
            failing = [finding for finding in findings if finding.fails(self.fail_on)]
            if sighting.tool.hash == files and failing:
                return Standing(Status.STALE, self._drift(sighting, failing), findings, sighting)
            # A run that met drift and outages, and whose drift is waived, has not seen it all.
            if sighting.tool.hash == files and not sighting.tool.reason:
                return self._clean(sighting, findings)
            if failing:  # Whatever it was about, an older run cannot vouch for the tool now.
                break
        newest = conclusive[-1]
        if newest.tool.hash == files:
            reason = f"no full evidence: {self._run(newest)} says that {newest.tool.reason}"
        else:
            reason = f"its recordings or contract changed since {self._run(newest)}; check again"
        return Standing(Status.UNVERIFIED, reason)

    def _is_recent(self, moment: datetime) -> bool:
        return days_between(moment, self.now) <= self.max_age_days

    def _outranks(self, lost: Unreadable, sighting: Sighting) -> bool:
        """Whether drift in that report would have decided in place of this evidence."""
        is_earlier = sighting.at < lost.at or sighting.report in lost.earlier
        return is_earlier or (sighting.is_undated and self._is_recent(lost.at))

    def _clean(self, sighting: Sighting, findings: list[Finding]) -> Standing:
        if not self._is_recent(sighting.at):
            limit = f"max_age_days is {self.max_age_days:g}"
            reason = f"its evidence is too old: {self._run(sighting)}, and {limit}"
            return Standing(Status.UNVERIFIED, reason, (), sighting)
        if doubts := [lost.file for lost in self.unreadable if self._outranks(lost, sighting)]:
            doubt = f"a report that may be newer than {self._run(sighting)} cannot be used"
            reason = f"{doubt}; check again, or delete {' and '.join(doubts)}"
            return Standing(Status.UNVERIFIED, reason, (), sighting)
        waived = [f.waiver.until for f in findings if f.waiver and f.severity is not Severity.INFO]
        rest = f", but for drift that is waived until {min(waived)}" if waived else ""
        return Standing(Status.CURRENT, f"clean in {self._run(sighting)}{rest}", findings, sighting)

    def _drift(self, sighting: Sighting, failing: list[Finding]) -> str:
        ended = [waiver.until for finding in failing for waiver in self._covering(finding)]
        drift = f"drift in {self._run(sighting)}"
        return f"its waiver expired on {max(ended)}, and there is {drift}" if ended else drift

    def _lack(self, seen: list[Sighting], real: list[Sighting], local: list[Sighting]) -> str:
        if local:
            tried = [s for s in local if s.tool.status is Status.UNVERIFIED] or local
            return f"no evidence, as {self._run(tried[-1])} left it out: {tried[-1].tool.reason}"
        if real:
            return f"no evidence from {self.env}; check it with --env {self.env}"
        if seen:
            kind = "an offline" if seen[-1].report.source is Source.OFFLINE else "that"
            return f"{kind} check is no evidence of the real tool; run a live or trace check"
        return "no evidence; run `drift check --live` or `drift check --traces PATH`"

    def _as_of_today(self, finding: Finding) -> Finding:
        in_force = (w for w in self._covering(finding) if self.now.date() <= w.until)
        return replace(finding, waiver=next(in_force, None), known=False)

    def _covering(self, finding: Finding) -> list[Waiver]:
        path = paths.parse(finding.path)
        return [
            waiver for waiver in self.waivers if waiver.covers(finding.tool, finding.rule, path)
        ]

    def _run(self, sighting: Sighting) -> str:
        report = sighting.report
        kind = "the live check" if report.source is Source.LIVE else "the traces"
        if sighting.is_undated:
            kind = "the check of undated traces"
        return f"{kind} of {dated(sighting.at, self.now)}" + (
            f" in {report.env}" if report.env else ""
        )


def days_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier) / timedelta(days=1)


def dated(moment: datetime, now: datetime) -> str:
    days = (now.date() - moment.date()).days
    age = "today" if days < 1 else "yesterday" if days == 1 else f"{days:,} days ago"
    return f"{moment:%Y-%m-%d} ({age})"
