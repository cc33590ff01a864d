"""The outcome of a check: findings, and the status of each tool and scenario."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.compare.changes import Severity
from mockdrift._core.compare.rules import RULES
from mockdrift._core.coverage.report import Coverage
from mockdrift._core.verdict.findings import Finding

DEFINITION_ONLY, TEXT_ONLY, FILTERED_OUT = "definition only", "text only", "filtered out"


class Source(StrEnum):
    """What the recordings were held against."""

    CONTRACTS = "contracts"
    LIVE = "live"
    OFFLINE = "offline"
    TRACES = "traces"
    GATE = "gate"
    """The newest live or trace evidence of each tool."""


class Status(StrEnum):
    STALE = "stale"
    UNVERIFIED = "unverified"
    SKIPPED = "skipped"
    CURRENT = "current"


class Verdict(StrEnum):
    CLEAN = "clean"
    DRIFT = "drift"
    UNVERIFIED = "unverified"


class Gap(NamedTuple):
    """Why a tool was not checked, or not fully."""

    status: Status
    reason: str


class ToolStatus(NamedTuple):
    name: str
    status: Status
    reason: str | None
    hash: str
    """Of the recordings and the contract that it was judged on."""
    seen_at: datetime | None = None
    """When its newest traced call was made."""
    settings_hash: str | None = None
    """Of what the configuration said of how to call and judge it."""
    note: str | None = None
    """How shallow its check is, even at its best."""
    pinned: bool = False
    """Its definition was held against its pin."""

    @property
    def is_definition_only(self) -> bool:
        return (self.note or "").startswith(DEFINITION_ONLY)


class Impact(NamedTuple):
    """How the agent does on a stale scenario, given the fresh results."""

    outcome: Literal["passes", "fails"] | None
    """None if that could not be found out."""
    reason: str | None = None


class PassRate(NamedTuple):
    """Of the scenario suite, now and in the last release."""

    passed: int
    total: int
    release: str | None = None
    release_passed: int = 0
    release_total: int = 0

    @property
    def is_lower(self) -> bool:
        return self.passed * self.release_total < self.release_passed * self.total


class SkippedRecords(NamedTuple):
    """Records of a trace that were passed over for one cause."""

    cause: str
    records: int
    first: str


@dataclass(frozen=True)
class Report:
    source: Source
    env: str | None
    started_at: datetime
    fail_on: Severity
    findings: Sequence[Finding]
    tools: Sequence[ToolStatus]
    scenarios: dict[str, Status]
    skipped_records: Sequence[SkippedRecords] = ()
    notes: Sequence[str] = ()
    repair: str | None = None
    """The command that refreshes from the same source."""
    config_flag: str = ""
    """What another command needs to find the same configuration."""
    uses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tools of each scenario."""
    impacts: Mapping[str, Impact] = field(default_factory=dict)
    """By scenario."""
    run_id: str | None = None
    leftovers: Sequence[str] = ()
    """What writing tools made and no cleanup removed, in words."""
    undelivered: bool = False
    """The webhook did not take its findings, so no baseline may call them known."""
    pass_rate: PassRate | None = None
    past: Sequence["Report"] = ()
    """Earlier live and trace checks, oldest first."""
    coverage: Coverage | None = None

    def can_repair(self, finding: Finding) -> bool:
        rule = RULES.get(finding.rule)  # A later release's report may have others.
        return bool(self.repair and rule and rule.refreshable) and finding.fails(self.fail_on)

    def next_command(self, finding: Finding) -> str:
        if self.can_repair(finding):
            return f"{self.repair} --tool {shlex.quote(finding.tool)}"
        if finding.pinned:
            accept = " --accept" * (finding.severity is Severity.BREAKING)
            return f"drift infer --live{accept}{self.config_flag}"
        return f"drift explain {finding.rule}"

    @property
    def verdict(self) -> Verdict:
        return self._verdict(any(tool.status is Status.STALE for tool in self.tools))

    @property
    def news(self) -> list[Finding]:
        """The findings that fail the run: all that make a scenario stale, less the baseline's."""
        return [f for f in self.findings if f.fails(self.fail_on) and not f.known]

    @property
    def outcome(self) -> Verdict:
        """The verdict with known findings set aside, which the exit code follows."""
        return self._verdict(bool(self.news))

    def _verdict(self, drifts: bool) -> Verdict:
        if drifts or (self.pass_rate and self.pass_rate.is_lower):
            return Verdict.DRIFT
        # Beside drift, a reason says that some calls met an outage.
        unsure = self.leftovers or any(
            tool.status is Status.UNVERIFIED or (tool.status is Status.STALE and tool.reason)
            for tool in self.tools
        )
        checked = any(tool.status in (Status.CURRENT, Status.STALE) for tool in self.tools)
        if self.source is Source.GATE:  # It skips only what the user has excused.
            checked = bool(self.tools or self.pass_rate)
        return Verdict.CLEAN if checked and not unsure else Verdict.UNVERIFIED


def tool_status(findings: Iterable[Finding], gap: Gap | None, fail_on: Severity) -> Status:
    if any(finding.fails(fail_on) for finding in findings):
        return Status.STALE
    return gap.status if gap else Status.CURRENT


def scenario_statuses(
    scenarios: Iterable[Scenario],
    findings: Iterable[Finding],
    gaps: dict[str, Gap],
    fail_on: Severity,
) -> dict[str, Status]:
    """A scenario is stale only for its own recordings; otherwise it is as checked as its tools."""
    stale = {path for finding in findings if finding.fails(fail_on) for path in finding.scenarios}

    def status(scenario: Scenario) -> Status:
        own = {gaps[call.tool].status for call in scenario.calls if call.tool in gaps}
        worst = next((status for status in Status if status in own), Status.CURRENT)
        return Status.STALE if scenario.path in stale else worst

    return {scenario.path: status(scenario) for scenario in scenarios}
