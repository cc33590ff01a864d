"""`drift check`: hold the recordings against contracts, live tools, fixtures or traces."""

from collections.abc import Mapping
from datetime import UTC, datetime

from mockdrift._core.compare.changes import Severity
from mockdrift._core.contracts.contract import find_breaches
from mockdrift._core.values.json import shorten
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import (
    Gap,
    Report,
    Source,
    Status,
    ToolStatus,
    scenario_statuses,
    tool_status,
)
from mockdrift._store.files import display_path
from mockdrift._workflows.shared.evaluate import Observation, evaluate, findings_of
from mockdrift._workflows.shared.project import Project

_LONGEST_REASON = 300


def check_contracts(project: Project) -> dict[str, Observation]:
    """What the committed contracts say of each tool's recordings."""
    return {tool: _against_contract(project, tool) for tool in project.to_check}


def build_report(
    project: Project,
    source: Source,
    observations: Mapping[str, Observation],
    started_at: datetime,
    fail_on: Severity,
) -> Report:
    findings: list[Finding] = []
    tools, gaps = [], {}
    for tool in project.recordings:
        seen = observations.get(tool) or Observation(gap=left_out(project, tool))
        changes, gap = evaluate(project, tool, seen)
        own = findings_of(
            project, tool, seen, changes, project.chosen.get(tool, []), started_at.date()
        )
        findings += own
        if gap:
            gaps[tool] = gap = redact_gap(project, gap)
        status = tool_status(own, gap, fail_on)
        # That a stale tool's answers showed little else is no news.
        reason = gap.reason if gap and (seen.gap or status is not Status.STALE) else None
        seen_at = None if seen.seen_at is None else datetime.fromtimestamp(seen.seen_at, UTC)
        tools.append(ToolStatus(tool, status, reason, project.hash_of(tool), seen_at))
    scenarios = scenario_statuses(project.scenarios, findings, gaps, fail_on)
    uncalled = sorted({path for seen in observations.values() for path in seen.uncalled})
    scenarios |= {path: Status.SKIPPED for path in uncalled if scenarios[path] is Status.CURRENT}
    scenarios |= dict.fromkeys(scenarios.keys() - project.chosen_scenarios, Status.SKIPPED)
    notes = [
        f"The waiver for {waiver.tool} ran out on {waiver.until}."
        for waiver in project.config.waivers
        if waiver.until < started_at.date()
    ]
    notes += [
        f"{path} has a call with redacted arguments, or one that needs a skipped write."
        for path in uncalled
    ]
    unused = {waiver.tool for waiver in project.config.waivers} - project.recordings.keys()
    notes += [f"A waiver names {tool}, which no scenario uses." for tool in sorted(unused)]
    if not project.recordings:
        notes.append(f"No recorded calls in {display_path(project.config.scenarios)}.")
    return Report(
        source,
        project.config.env,
        started_at,
        fail_on,
        findings,
        tools,
        scenarios,
        notes=notes,
        uses=project.uses,
    )


def left_out(project: Project, tool: str) -> Gap:
    excuse = project.config.tool(tool).unchecked
    return Gap(Status.SKIPPED, f"unchecked: {excuse}" if excuse else "filtered out")


def redact_gap(project: Project, gap: Gap) -> Gap:
    """A gap fit for a report: its reason may quote a server or an exception."""
    if gap.status is Status.SKIPPED:
        return gap
    reason = project.redactor.text(" ".join(gap.reason[:5000].split()))
    return gap._replace(reason=shorten(reason, _LONGEST_REASON))


def _against_contract(project: Project, tool: str) -> Observation:
    contract = project.contracts.load(tool)
    if contract is None:
        return Observation(gap=Gap(Status.UNVERIFIED, "it has no contract; run `drift infer`"))
    calls = [recording.call for recording in project.chosen[tool]]
    with project.contracts.using(tool):
        return Observation(
            changes=list(find_breaches(contract, calls, project.config.tool(tool).policy))
        )
