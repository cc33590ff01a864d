"""`drift gate`: the release decision."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.gate import GateDecision, GateRules
from mockdrift._core.verdict.history import histories_of
from mockdrift._core.verdict.report import (
    Gap,
    PassRate,
    Report,
    Source,
    Status,
    ToolStatus,
    scenario_statuses,
)
from mockdrift._store.files import display_path
from mockdrift._store.results import Releases, read_results
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import PastReports


def decide(
    project: Project,
    runs: PastReports,
    now: datetime,
    fail_on: Severity,
    rate: PassRate | None,
    notes: list[str],
) -> Report:
    config = project.config
    env = config.gate.env or config.env
    rules = GateRules(now, config.gate.max_age_days, env, fail_on, config.waivers, runs.unreadable)
    hashes = {tool: project.hash_of(tool) for tool in project.recordings}
    decisions = {
        tool: GateDecision(Status.SKIPPED, f"unchecked: {excuse}")
        if (excuse := config.tool(tool).unchecked)
        else rules.decide(tool, hashes[tool], runs.reports)
        for tool in project.recordings
    }
    found = (finding for decision in decisions.values() for finding in decision.findings)
    findings = [finding for finding in found if finding.severity is not Severity.INFO]
    gaps = {
        tool: Gap(decision.status, decision.reason)
        for tool, decision in decisions.items()
        if decision.status in (Status.UNVERIFIED, Status.SKIPPED)
    }
    tools = [
        ToolStatus(tool, d.status, d.reason, hashes[tool], d.run and d.run.at)
        for tool, d in decisions.items()
    ]
    drifting = [d.run.report for d in decisions.values() if d.run and d.status is Status.STALE]
    is_live = all(report.source is Source.LIVE and not report.env for report in drifting)
    elsewhere = [
        f"{history.tool} still drifts in {history.env}; `env` under [gate] says which one counts."
        for history in histories_of(runs.reports)
        if history.env and not rules.env and history.last.failing
        if history.tool in decisions and decisions[history.tool].status is Status.CURRENT
        if decisions[history.tool].run != history.last
    ]
    empty = [] if tools else [f"No recorded calls in {display_path(config.scenarios)}."]
    return Report(
        Source.GATE,
        rules.env,
        now,
        fail_on,
        findings,
        tools,
        scenario_statuses(project.scenarios, findings, gaps, fail_on),
        notes=[*runs.refused, *elsewhere, *empty, *notes],
        repair="drift refresh --live" if is_live else None,
        uses=project.uses,
        pass_rate=rate if tools else None,
        past=runs.reports,
    )


def pass_rate(project: Project, results_file: Path | None) -> tuple[PassRate | None, list[str]]:
    """The scenarios' pass rate beside the last release's, and what there is to remark on it."""
    last = Releases(project.config.contracts).load()[-1:]
    if not results_file:
        return None, [f"No --results, so no pass rate was compared with {r['name']}." for r in last]
    results = read_results(results_file)
    released = [release[key] for release in last for key in ("name", "passed", "total")]
    paths = {scenario.path for scenario in project.scenarios}
    missing = paths - results.scenarios if results.scenarios else ()
    note = f"{display_path(results_file)} lacks {len(missing)} of the scenarios; they did not pass."
    return PassRate(results.passed, results.total + len(missing), *released), [note] * bool(missing)


def mark_release(project: Project, name: str, report: Report) -> Report:
    assert report.pass_rate
    releases = Releases(project.config.contracts)
    releases.mark(name, report.pass_rate.passed, report.pass_rate.total)
    return replace(
        report, notes=[*report.notes, f"Marked {name}: commit {display_path(releases.path)}."]
    )
