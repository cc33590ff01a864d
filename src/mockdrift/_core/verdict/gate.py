"""The release decision for one tool: is its evidence clean, recent and about these files?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from mockdrift._core.compare.changes import Severity
from mockdrift._core.values import paths
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.history import ToolRun, runs_of
from mockdrift._core.verdict.report import Report, Source, Status
from mockdrift._core.verdict.waivers import Waiver

EVIDENCE = (Source.LIVE, Source.TRACES)


class GateDecision(NamedTuple):
    status: Status
    reason: str
    findings: Sequence[Finding] = ()
    run: ToolRun | None = None


class ToolState(NamedTuple):
    """What evidence of a tool must be about."""

    files: str
    """Today's hash of its recordings and contract."""
    settings: Mapping[tuple[Source, str | None], str]
    """Today's hash of its settings, for each source and environment."""
    is_served: bool
    """Whether it has a service, without which no live check can verify it."""
    is_recorded: bool = True
    is_pinned: bool = False

    def has_settings_of(self, run: ToolRun) -> bool:
        """A report that does not say what its settings were is taken at its word."""
        ours = self.settings.get((run.report.source, run.report.env), "")
        return run.tool.settings_hash in (None, ours)

    def change_since(self, run: ToolRun) -> str | None:
        if run.tool.hash != self.files:
            return "its recordings or contract changed"
        return None if self.has_settings_of(run) else "its configuration changed"


class Unreadable(NamedTuple):
    """A report that cannot be used, and so may have shown drift in any tool."""

    file: str
    at: datetime
    earlier: Sequence[Report]
    """Of the runs that came before it. Times alone do not order those of one second."""


@dataclass(frozen=True)
class GateRules:
    now: datetime
    max_age_days: float
    env: str | None
    fail_on: Severity
    waivers: Sequence[Waiver]
    """Those that have run out too."""
    unreadable: Sequence[Unreadable]

    def decide(self, tool: str, today: ToolState, reports: Sequence[Report]) -> GateDecision:
        runs = runs_of(reports, tool)
        parts = (
            [self._on_evidence(today, list(map(_of_results, runs)))] if today.is_recorded else []
        )
        parts += [self._on_the_pin(today, runs)] if today.is_pinned else []
        findings = {f.fingerprint: f for part in parts for f in part.findings}
        decision = min(parts, key=lambda part: list(Status).index(part.status))
        decision = decision._replace(findings=[*findings.values()])
        whole = [w for w in self.waivers if w.tool == tool and not w.rule and not w.path]
        waiver = max(whole, key=lambda waiver: waiver.until, default=None)
        if decision.status is not Status.UNVERIFIED or not waiver:
            return decision
        if self.now.date() <= waiver.until:
            return GateDecision(Status.SKIPPED, f"waived until {waiver.until}: {waiver.reason}")
        return decision._replace(reason=f"its waiver expired on {waiver.until}; {decision.reason}")

    def _on_the_pin(self, today: ToolState, seen: list[ToolRun]) -> GateDecision:
        """Traces hold no definitions, so clean ones say nothing of it."""
        live = [_of_the_pin(run) for run in seen if run.report.source is Source.LIVE]
        if not live:
            return GateDecision(
                Status.UNVERIFIED, "no evidence of its pin; run `drift check --live`"
            )
        return self._on_evidence(today, live)

    def _on_evidence(self, today: ToolState, seen: list[ToolRun]) -> GateDecision:
        real = [r for r in seen if r.report.source in EVIDENCE]
        local = [r for r in real if self.env in (None, r.report.env)]
        conclusive = [r for r in local if r.is_conclusive]
        if not conclusive:
            return GateDecision(Status.UNVERIFIED, self._lack(seen, real, local))
        # Undated traces may be of any age, so they cannot show that recent drift has ended.
        certain = [r for r in conclusive if not r.is_undated and self._is_recent(r.at)][-1:]
        if any(r.failing and not today.change_since(r) for r in certain):
            conclusive = [r for r in conclusive if r.failing or not r.is_undated]
        for run in reversed(conclusive):
            findings = list(map(self._as_of_today, run.findings))
            failing = [finding for finding in findings if finding.fails(self.fail_on)]
            is_about_today = not today.change_since(run)
            if is_about_today and failing:
                return GateDecision(Status.STALE, self._drift(run, failing), findings, run)
            # A run that met drift and outages, and whose drift is waived, has not seen it all.
            if is_about_today and not run.tool.reason:
                return self._unless_doubted(
                    self._clean(run, findings), today, local[local.index(run) + 1 :]
                )
            if failing:  # Whatever it was about, an older run cannot vouch for the tool now.
                break
        newest = conclusive[-1]
        if change := today.change_since(newest):
            reason = f"{change} since {self._name(newest)}; check again"
        else:
            reason = f"no full evidence: {self._name(newest)} says that {newest.tool.reason}"
        return GateDecision(Status.UNVERIFIED, reason)

    def _unless_doubted(
        self, clean: GateDecision, today: ToolState, later: list[ToolRun]
    ) -> GateDecision:
        """A later run that could not verify the tool may have met a tool that is dead."""
        failed = [
            run
            for run in later
            if run.tool.reason and run.tool.status is not Status.SKIPPED
            if today.has_settings_of(run)
            and (today.is_served or run.report.source is Source.TRACES)
        ]
        if not failed or clean.status is not Status.CURRENT:
            return clean
        reason = f"{clean.reason}, but {self._name(failed[-1])} could not verify it"
        return GateDecision(Status.UNVERIFIED, f"{reason}: {failed[-1].tool.reason}", (), clean.run)

    def _is_recent(self, moment: datetime) -> bool:
        return days_between(moment, self.now) <= self.max_age_days

    def _outranks(self, lost: Unreadable, run: ToolRun) -> bool:
        """Whether drift in that report would have decided in place of this evidence."""
        is_earlier = run.at < lost.at or run.report in lost.earlier
        return is_earlier or (run.is_undated and self._is_recent(lost.at))

    def _clean(self, run: ToolRun, findings: list[Finding]) -> GateDecision:
        if not self._is_recent(run.at):
            limit = f"max_age_days is {self.max_age_days:g}"
            reason = f"its evidence is too old: {self._name(run)}, and {limit}"
            return GateDecision(Status.UNVERIFIED, reason, (), run)
        if files := [lost.file for lost in self.unreadable if self._outranks(lost, run)]:
            cause = f"a report that may be newer than {self._name(run)} cannot be used"
            reason = f"{cause}; check again, or delete {' and '.join(files)}"
            return GateDecision(Status.UNVERIFIED, reason, (), run)
        waived = [f.waiver.until for f in findings if f.waiver and f.severity is not Severity.INFO]
        rest = f", but for drift that is waived until {min(waived)}" if waived else ""
        warned = {f.rule for f in findings if f.severity is Severity.WARNING and not f.waiver}
        rest += f", with a warning of {', '.join(sorted(warned))}" if warned else ""
        return GateDecision(Status.CURRENT, f"clean in {self._name(run)}{rest}", findings, run)

    def _drift(self, run: ToolRun, failing: list[Finding]) -> str:
        ended = [waiver.until for finding in failing for waiver in self._covering(finding)]
        drift = f"drift in {self._name(run)}"
        return f"its waiver expired on {max(ended)}, and there is {drift}" if ended else drift

    def _lack(self, seen: list[ToolRun], real: list[ToolRun], local: list[ToolRun]) -> str:
        if local:
            tried = [r for r in local if r.tool.status is Status.UNVERIFIED] or local
            return f"no evidence, as {self._name(tried[-1])} left it out: {tried[-1].tool.reason}"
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
        return [w for w in self.waivers if w.covers(finding.tool, finding.rule, path)]

    def _name(self, run: ToolRun) -> str:
        report = run.report
        kind = "the live check" if report.source is Source.LIVE else "the traces"
        if run.is_undated:
            kind = "the check of undated traces"
        where = f" in {report.env}" if report.env else ""
        return f"{kind} of {format_day(run.at, self.now)}{where}"


def _of_results(run: ToolRun) -> ToolRun:
    """A run that saw only the definition is stale at most, and never clean."""
    tool = run.tool
    is_shallow = tool.is_definition_only and not tool.reason
    return (
        run._replace(tool=tool._replace(reason=f"its check was {tool.note}")) if is_shallow else run
    )


def _of_the_pin(run: ToolRun) -> ToolRun:
    """Whatever became of the calls, a definition that was compared is fully checked."""
    tool = run.tool
    if tool.pinned:
        tool = tool._replace(status=Status.CURRENT, reason=None)
    elif run.is_conclusive:
        tool = tool._replace(status=Status.SKIPPED, reason="it compared no pin")
    return ToolRun(run.report, tool, of_the_pin=True)


def days_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier) / timedelta(days=1)


def format_day(moment: datetime, now: datetime) -> str:
    days = (now.date() - moment.date()).days
    age = "today" if days < 1 else "yesterday" if days == 1 else f"{days:,} days ago"
    return f"{moment:%Y-%m-%d} ({age})"
