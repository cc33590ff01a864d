"""The outcome of a check: findings, and the status of each tool and scenario."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from mockdrift._core.findings import Finding
from mockdrift._core.rules import RULES, Severity
from mockdrift._core.scenarios import Scenario


class Source(StrEnum):
    """What the recordings were held against."""

    CONTRACTS = "contracts"
    LIVE = "live"
    OFFLINE = "offline"
    TRACES = "traces"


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
    """Covers the recordings and the contract that it was judged on."""


class Passed(NamedTuple):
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
    skipped_records: Sequence[Passed] = ()
    notes: Sequence[str] = ()
    repair: str | None = None
    """The command that refreshes from the same source."""

    def can_repair(self, finding: Finding) -> bool:
        return bool(self.repair) and finding.fails(self.fail_on) and RULES[finding.rule].refreshable

    def next_command(self, finding: Finding) -> str:
        if self.can_repair(finding):
            return f"{self.repair} --tool {shlex.quote(finding.tool)}"
        return f"drift explain {finding.rule}"

    @property
    def verdict(self) -> Verdict:
        statuses = {tool.status for tool in self.tools}
        if Status.STALE in statuses:
            return Verdict.DRIFT
        checked = Status.CURRENT in statuses and Status.UNVERIFIED not in statuses
        return Verdict.CLEAN if checked else Verdict.UNVERIFIED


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
